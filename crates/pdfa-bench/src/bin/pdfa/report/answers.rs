//! The parts that the answers of `info`, `probability` and `compare` share, as JSON and as text.

use std::fmt;
use std::io::{self, Write};

use pdfa_core::analysis::LikelyTexts;
use pdfa_core::escape::{EMPTY, name_of_bytes};
use pdfa_core::internal::{counted, figure, short};
use pdfa_core::{Alphabet, Symbol};
use serde::{Serialize, Serializer};

/// The most characters of a name or a text, and the most symbols of a trace, that a line shows.
const LONGEST_TEXT: usize = 100;
const LONGEST_TRACE: usize = 40;

/// Parses `--top`.
pub fn top_parser() -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(..=10_000)
}

/// Does two jobs at once.
pub fn both<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        (first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}

/// A figure that may be infinite. JSON has no such number, so there it is the string `"inf"`.
#[derive(Clone, Copy)]
pub struct Figure(pub f64);

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        if self.0.is_finite() { json.serialize_f64(self.0) } else { json.serialize_str("inf") }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&figure(self.0))
    }
}

/// A trace, by the names of its symbols.
#[derive(Serialize)]
pub struct Names<'a>(Vec<&'a str>);

impl<'a> Names<'a> {
    pub fn new(alphabet: &'a Alphabet, trace: &[Symbol]) -> Self {
        Self(trace.iter().map(|&symbol| alphabet.name(symbol)).collect())
    }
}

impl fmt::Display for Names<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> = self.0.iter().take(LONGEST_TRACE).map(|name| visible(name)).collect();
        let separator = if words.iter().any(|word| word.contains(' ')) { " → " } else { " " };
        match self.0.len() {
            0 => formatter.write_str(EMPTY),
            1..=LONGEST_TRACE => formatter.write_str(&words.join(separator)),
            length => {
                write!(formatter, "{} … ({})", words.join(separator), counted(length, "symbol"))
            }
        }
    }
}

/// A name or a text with nothing in it that a terminal would hide or act on.
pub fn visible(text: &str) -> String {
    short(text, LONGEST_TEXT)
}

/// The likeliest texts.
#[derive(Serialize)]
pub struct Texts {
    likeliest_texts: Vec<Text>,
    likeliest_texts_cut_short: bool,
}

#[derive(Serialize)]
struct Text {
    text: String,
    probability: f64,
    log_probability: f64,
}

impl Texts {
    /// The texts, with their probabilities as shares of `whole`.
    pub fn new(found: LikelyTexts, whole: f64) -> Self {
        let texts = found.texts.iter().map(|text| {
            let log_probability = (text.log_probability - whole.ln()).min(0.0);
            Text {
                text: name_of_bytes(&text.bytes),
                probability: log_probability.exp(),
                log_probability,
            }
        });
        Self { likeliest_texts: texts.collect(), likeliest_texts_cut_short: found.cut_short }
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "\nLikeliest texts")?;
        for Text { text, probability, .. } in &self.likeliest_texts {
            let text = if text.is_empty() { EMPTY.to_owned() } else { visible(text) };
            writeln!(out, "  {:>9}  {text}", Figure(*probability))?;
        }
        if self.likeliest_texts_cut_short {
            writeln!(out, "  The search reached its limit of work before it found any more.")?;
        }
        Ok(())
    }
}
