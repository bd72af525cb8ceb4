//! `id,s1 s2 s3` lines.

use std::io::Read;

use hashbrown::HashSet;

use super::reader::Source;
use super::text::TextLines;
use super::words::{Words, letters};
use super::{Fault, Report, Trace, TraceError};
use crate::Alphabet;
use crate::escape::EMPTY;

const SEPARATORS: [char; 2] = [',', ';'];

/// What a header may call the second column, as [`letters`] gives it.
const HEADINGS: [&str; 7] =
    ["sequence", "eventsequence", "seq", "events", "trace", "symbols", "activities"];

/// A row's id and its symbols, each without any quotes around it.
fn fields(row: &str) -> Option<(&str, &str)> {
    fn unquoted(field: &str) -> &str {
        let field = field.trim();
        field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field)
    }
    let (id, symbols) = row.split_once(SEPARATORS).or_else(|| row.split_once('\t'))?;
    Some((unquoted(id), unquoted(symbols.trim_end_matches(SEPARATORS))))
}

fn is_header(row: &str) -> bool {
    fields(row).is_some_and(|(_, heading)| HEADINGS.contains(&letters(heading).as_str()))
}

/// Whether these leading rows have this form. In a file that is named as a table, they must not
/// be able to pass for a header and events. In any other, a tab may be just white space.
pub(super) fn fits(rows: &[&str], named_as_table: bool) -> bool {
    if !named_as_table && !rows.iter().all(|row| row.contains(SEPARATORS)) {
        return false;
    }
    if rows.first().is_some_and(|row| is_header(row)) {
        return true;
    }
    let plain = |(id, symbols): &(&str, &str)| {
        !id.is_empty() && !id.contains(char::is_whitespace) && !symbols.contains([',', ';', '\t'])
    };
    let rows = rows.iter().map(|row| fields(row)).filter(|&fields| fields != Some(("", "")));
    let Some(rows) = rows.map(|fields| fields.filter(plain)).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let may_be_events = || {
        let distinct = rows.iter().map(|row| row.0).collect::<HashSet<_>>().len() == rows.len();
        !distinct || !rows[0].0.contains(|c: char| c.is_ascii_digit())
    };
    rows.iter().any(|row| row.1.contains(char::is_whitespace))
        && !(named_as_table && may_be_events())
}

pub(super) struct IdLines<R> {
    text: TextLines<R>,
    words: Words,
    started: bool,
}

impl<R: Read> IdLines<R> {
    pub fn new(input: R) -> Self {
        Self { text: TextLines::new(input), words: Words::new(), started: false }
    }
}

impl<R: Read> Source for IdLines<R> {
    fn read(
        &mut self,
        alphabet: &mut Alphabet,
        trace: &mut Trace,
        _: &mut Report,
    ) -> Result<bool, TraceError> {
        while let Some((line, row)) = self.text.next_row()? {
            let is_first = !std::mem::replace(&mut self.started, true);
            let Some((id, symbols)) = fields(row) else {
                let problem = "the row has no comma after its id; \
                               if the rows have no ids, use --format lines";
                return Err(Fault::Malformed(problem.to_owned()).at(line));
            };
            if (is_first && is_header(row)) || (id.is_empty() && symbols.is_empty()) {
                continue;
            }
            if memchr::memchr2(b',', b';', symbols.as_bytes()).is_some() {
                let problem = "the row has more than an id and symbols with spaces between them";
                return Err(Fault::Malformed(problem.to_owned()).at(line));
            }
            trace.line = line;
            trace.id.push_str(id);
            if symbols != EMPTY {
                self.words.split(symbols, alphabet, &mut trace.symbols);
            }
            return Ok(true);
        }
        Ok(false)
    }
}
