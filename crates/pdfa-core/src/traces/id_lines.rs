//! `id,s1 s2 s3` lines.

use std::io::Read;

use hashbrown::HashSet;

use super::error::quote;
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
/// And the first.
const ID_HEADINGS: [&str; 5] = ["id", "case", "caseid", "session", "sessionid"];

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

/// Whether these leading rows have this form, in which no id comes twice. In a file that is named
/// as a table, they must not be able to pass for a header and events. In any other, a tab may be
/// just white space.
pub(super) fn fits(rows: &[&str], named_as_table: bool) -> Result<bool, Fault> {
    if !named_as_table && !rows.iter().all(|row| row.contains(SEPARATORS)) {
        return Ok(false);
    }
    let has_header = rows.first().is_some_and(|row| is_header(row));
    let rows: Vec<_> =
        rows.iter().map(|row| fields(row)).filter(|&f| f != Some(("", ""))).collect();
    let has_form = rows.iter().all(|row| row.is_some_and(is_plain))
        && rows.iter().flatten().any(|row| row.1.contains(char::is_whitespace));
    if !has_header && !has_form {
        return Ok(false);
    }
    let ids: Vec<_> = rows.iter().flatten().map(|row| row.0).filter(|id| !id.is_empty()).collect();
    let mut seen = HashSet::new();
    let Some(repeated) =
        ids[usize::from(has_header).min(ids.len())..].iter().find(|&&id| !seen.insert(id))
    else {
        return Ok(has_header || !named_as_table || has_digit(ids[0]));
    };
    if !has_header && (named_as_table || !may_be_cases(&ids)) {
        return Ok(false);
    }
    Err(Fault::Ambiguous(format!(
        "the rows seem to start with ids, but {} comes more than once; choose --format csv for an \
         event a row, --format id-lines for an id and a trace, or --format lines for a trace alone",
        quote(repeated)
    )))
}

/// Whether a row can be an id and symbols. The comma in `f(a,b)` ends no id.
fn is_plain((id, symbols): (&str, &str)) -> bool {
    !id.is_empty()
        && !id.contains(char::is_whitespace)
        && id.matches(['(', '[', '{', '<']).count() <= id.matches([')', ']', '}', '>']).count()
        && !symbols.contains([',', ';', '\t'])
}

fn has_digit(id: &str) -> bool {
    id.contains(|c: char| c.is_ascii_digit())
}

/// Whether first cells that repeat still look like ids: they stand below a heading, or are
/// numbered and mostly differ.
fn may_be_cases(ids: &[&str]) -> bool {
    let (first, rest) = (ids[0], &ids[1..]);
    let mostly_differ = 2 * ids.iter().collect::<HashSet<_>>().len() > ids.len();
    let is_numbered = rest.iter().all(|id| has_digit(id));
    (ID_HEADINGS.contains(&letters(first).as_str()) && !rest.contains(&first))
        || (is_numbered && (!has_digit(first) || mostly_differ))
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
