//! Writing the `lines`, `chars` and `jsonl` formats.

use std::io::{self, Write};

use super::Format;
use super::ReadOptions;
use super::input::{BLOCK_BYTES, Head, LEADING_ROWS};
use super::recognize;
use crate::escape::{EMPTY, escape, escape_also};
use crate::log::{Case, Slot, Slots, Value};
use crate::{Alphabet, Symbol};

/// Writes traces a line each, so that they read back unchanged. It does its own buffering, so end with
/// [`finish`](Self::finish).
///
/// If the first traces would pass for another format, their very first character is escaped.
///
/// ```
/// use pdfa_core::{Alphabet, traces::LinesWriter};
///
/// let mut alphabet = Alphabet::default();
/// let one = alphabet.intern("1");
/// let mut writer = LinesWriter::new(Vec::new(), &alphabet);
/// writer.write(&[one, one])?;
/// writer.write(&[one, one])?;
/// assert_eq!(writer.finish()?, b"<0x31> 1\n1 1\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct LinesWriter<W> {
    out: W,
    /// Each symbol's word, with a space or a comma after it.
    words: Vec<Box<[u8]>>,
    style: Style,
    pending: Vec<u8>,
    rows: usize,
    started: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Lines,
    /// Lines for a model over tokens, which takes unmarked rows for plain text.
    Tokens,
    Json,
}

impl<W: Write> LinesWriter<W> {
    /// A writer of `lines` over this alphabet.
    pub fn new(out: W, alphabet: &Alphabet) -> Self {
        Self::in_style(out, alphabet, Style::Lines)
    }

    /// A writer of `lines` that the model with this alphabet and separator reads back unchanged.
    /// A model over tokens would otherwise take rows with no escape for plain text. It still does
    /// for a short output of one token a row, where that gives the same texts.
    pub fn for_model(out: W, alphabet: &Alphabet, separator: &str) -> Self {
        let has_tokens = alphabet.has_tokens(separator);
        Self::in_style(out, alphabet, if has_tokens { Style::Tokens } else { Style::Lines })
    }

    /// A writer of JSON lines, with an array for each trace.
    pub fn json(out: W, alphabet: &Alphabet) -> Self {
        Self::in_style(out, alphabet, Style::Json)
    }

    fn in_style(out: W, alphabet: &Alphabet, style: Style) -> Self {
        let word = |name| match style {
            Style::Json => format!("{},", serde_json::Value::from(name)),
            _ => format!("{} ", escape(name)),
        };
        let words = alphabet.names().map(|name| word(name).into_bytes().into()).collect();
        Self { out, words, style, pending: Vec::new(), rows: 0, started: false }
    }

    /// Adds a trace. Panics if a symbol is not in the alphabet.
    #[inline]
    pub fn write(&mut self, trace: &[Symbol]) -> io::Result<()> {
        if self.style == Style::Json {
            self.pending.push(b'[');
        }
        for symbol in trace {
            self.pending.extend_from_slice(&self.words[symbol.index()]);
        }
        if !trace.is_empty() {
            self.pending.pop();
        }
        if self.style == Style::Json {
            self.pending.push(b']');
        } else if trace.is_empty() {
            self.pending.extend_from_slice(EMPTY.as_bytes());
        }
        self.pending.push(b'\n');
        self.rows += 1;
        if self.rows > LEADING_ROWS && self.pending.len() >= BLOCK_BYTES {
            self.send()?;
        }
        Ok(())
    }

    /// Writes what is left, and gives the output back.
    pub fn finish(mut self) -> io::Result<W> {
        // Rows of one plain token each are their own texts, and a mark would only spoil them.
        if self.style == Style::Tokens && !self.pending.iter().any(|byte| b" <".contains(byte)) {
            self.style = Style::Lines;
        }
        self.send()?;
        Ok(self.out)
    }

    fn needs_mark(&self, head: &Head) -> bool {
        (self.style == Style::Tokens && self.rows > 0 && !recognize::lists_tokens(head))
            || recognize::format(head, &ReadOptions::default()).ok() != Some(Format::Lines)
    }

    fn send(&mut self) -> io::Result<()> {
        let mut rest = &self.pending[..];
        if !std::mem::replace(&mut self.started, true)
            && self.style != Style::Json
            && self.needs_mark(&Head::new(rest, true))
        {
            let first = rest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
            let first = first.expect("a row was recognised").to_string();
            self.out.write_all(escape_also(&first, |_, _| true).as_bytes())?;
            rest = &rest[first.len()..];
        }
        self.out.write_all(rest)?;
        self.pending.clear();
        Ok(())
    }
}

/// Writes a text as one line that reads back as its characters: in the `chars` format, or as JSON.
///
/// ```
/// let mut file = Vec::new();
/// for (text, as_json) in [("a b\nc", false), ("", false), ("a ", true)] {
///     pdfa_core::traces::write_text_line(&mut file, text, as_json)?;
/// }
/// assert_eq!(file, b"a b<0x0A>c\n<empty>\n[\"a\",\" \"]\n");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn write_text_line(mut out: impl Write, text: &str, as_json: bool) -> io::Result<()> {
    let line = match text {
        _ if as_json => serde_json::to_string(&Vec::from_iter(text.chars()))?,
        "" => EMPTY.to_owned(),
        _ => text.replace('\n', "<0x0A>").replace('\r', "<0x0D>"),
    };
    writeln!(out, "{line}")
}

/// Writes a case as a line of JSON that reads back as that case, such as
/// `{"id": "o1", "trace": ["order", "pay"]}`. One with no id has its number.
///
/// What else it has follows: a `count` other than 1, the `label`, `"open": true` and which end is
/// `cut`, and each event's `times`, `starts` and `values`. Times are in seconds since 1970, unless
/// the line says `"dates": false`.
pub fn write_json_line(
    mut out: impl Write,
    case: Case<'_>,
    label: Option<i64>,
    names: CaseNames<'_>,
) -> io::Result<()> {
    out.write_all(b"{\"id\": ")?;
    match case.id {
        "" => write!(out, "\"{}\"", case.number)?,
        id => serde_json::to_writer(&mut out, id)?,
    }
    write_list(&mut out, "trace", case.symbols, |out, &symbol| {
        Ok(serde_json::to_writer(out, names.alphabet.name(symbol))?)
    })?;
    if case.count != 1 {
        write!(out, ", \"count\": {}", case.count)?;
    }
    if let Some(label) = label {
        write!(out, ", \"label\": {label}")?;
    }
    if let Some(ends) = case.cut.name() {
        write!(out, ", \"open\": true, \"cut\": \"{ends}\"")?;
    }
    for (key, times) in [("times", case.times), ("starts", case.starts)] {
        if times.iter().any(Option::is_some) {
            write_list(&mut out, key, times, |out, time| match time {
                Some(time) => write!(out, "{time}"),
                None => out.write_all(b"null"),
            })?;
        }
    }
    if !names.has_dates && case.times.iter().any(Option::is_some) {
        out.write_all(b", \"dates\": false")?;
    }
    let steps = 0..case.symbols.len();
    if steps.clone().any(|step| case.values(step).next().is_some()) {
        write_list(&mut out, "values", steps, |out, step| {
            write_values(out, case.values(step), names.slots)
        })?;
    }
    out.write_all(b"}\n")
}

/// What the numbers in the cases of a log or a reader stand for.
#[derive(Clone, Copy, Debug)]
pub struct CaseNames<'a> {
    /// The names of the symbols.
    pub alphabet: &'a Alphabet,
    /// The names of the slots.
    pub slots: &'a Slots,
    /// Whether the times are dates.
    pub has_dates: bool,
}

/// Writes one more field of an object, with an array in it.
fn write_list<W: Write, T>(
    out: &mut W,
    key: &str,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    write!(out, ", \"{key}\": [")?;
    for (index, item) in items.into_iter().enumerate() {
        out.write_all(if index == 0 { b"" } else { b", " })?;
        write(out, item)?;
    }
    out.write_all(b"]")
}

fn write_values<'a>(
    out: &mut impl Write,
    values: impl Iterator<Item = (Slot, Value<'a>)>,
    slots: &Slots,
) -> io::Result<()> {
    out.write_all(b"{")?;
    for (index, (slot, value)) in values.enumerate() {
        out.write_all(if index == 0 { b"" } else { b", " })?;
        serde_json::to_writer(&mut *out, slots.name(slot))?;
        out.write_all(b": ")?;
        match value {
            Value::Text(text) => serde_json::to_writer(&mut *out, text)?,
            Value::Number(number) if number.is_finite() => {
                let mut buffer = zmij::Buffer::new();
                let digits = buffer.format(number);
                out.write_all(digits.strip_suffix(".0").unwrap_or(digits).as_bytes())?;
            }
            Value::Number(_) => out.write_all(b"null")?,
        }
    }
    out.write_all(b"}")
}
