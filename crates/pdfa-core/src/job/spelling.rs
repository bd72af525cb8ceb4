//! Messages that name options, in the spelling of the interface that shows them.

use std::fmt::{self, Display};

/// How an interface writes an option. A name is always given with underscores, as `max_states`.
///
/// ```
/// use pdfa_core::job::Spelling;
///
/// assert_eq!(Spelling::Flags.text("case_pattern", r"req-\d+"), r"--case-pattern 'req-\d+'");
/// assert_eq!(Spelling::Keywords.text("case_pattern", r"req-\d+"), r"case_pattern='req-\\d+'");
/// assert_eq!(Spelling::Flags.number("max_states", 50), "--max-states 50");
/// assert_eq!(Spelling::Keywords.switch("explain"), "explain=True");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// As options of the command, which can be pasted into a shell.
    Flags,
    /// As keyword arguments, which can be pasted into Python.
    Keywords,
}

impl Spelling {
    /// An option's name alone.
    pub fn option(self, name: &str) -> String {
        match self {
            Self::Flags => format!("--{}", name.replace('_', "-")),
            Self::Keywords => name.to_owned(),
        }
    }

    /// An option that is turned on.
    pub fn switch(self, name: &str) -> String {
        self.option(name) + if self == Self::Keywords { "=True" } else { "" }
    }

    /// An option with a number, or another value that needs no quotes.
    pub fn number(self, name: &str, value: impl Display) -> String {
        format!("{}{}{value}", self.option(name), if self == Self::Flags { ' ' } else { '=' })
    }

    /// An option with a text, quoted as the interface needs it.
    pub fn text(self, name: &str, value: &str) -> String {
        let is_plain = |c: char| c.is_alphanumeric() || "-_.:".contains(c);
        let inside = match self {
            Self::Flags if !value.is_empty() && value.chars().all(is_plain) => {
                return self.number(name, value);
            }
            Self::Flags if value == "\t" => r"\t".to_owned(),
            Self::Flags => value.replace('\'', r"'\''"),
            Self::Keywords => {
                let escaped = value.replace('\\', r"\\").replace('\'', r"\'");
                escaped.replace('\t', r"\t").replace('\n', r"\n").replace('\r', r"\r")
            }
        };
        self.number(name, format_args!("'{inside}'"))
    }
}

/// A text in both spellings, for an error or a note that is made before anyone shows it. It
/// displays with keywords, which are also the names of the fields in Rust.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    flags: String,
    keywords: String,
}

impl Message {
    /// The text that `write` gives for each spelling.
    pub fn new(write: impl Fn(Spelling) -> String) -> Self {
        Self { flags: write(Spelling::Flags), keywords: write(Spelling::Keywords) }
    }

    /// A text that names no option.
    pub fn plain(text: impl Display) -> Self {
        Self::new(|_| text.to_string())
    }

    /// The text, for one interface.
    pub fn explain(&self, spelling: Spelling) -> &str {
        if spelling == Spelling::Flags { &self.flags } else { &self.keywords }
    }
}

impl Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.keywords)
    }
}

impl std::error::Error for Message {}
