//! `id,s1 s2 s3` lines.

use hashbrown::HashSet;

use super::splitter::{Splitter, is_list};
use super::words::letters;
use crate::log::{Report, Trace};
use crate::traces::error::{Setting, TraceError, ambiguous, malformed, quote};
use crate::traces::input::{Patience, TextLines};
use crate::traces::source::{Names, Next, Source};

const SEPARATORS: [char; 2] = [',', ';'];

/// What a header may call the second column, as [`letters`] gives it.
const HEADINGS: [&str; 7] =
    ["sequence", "eventsequence", "seq", "events", "trace", "symbols", "activities"];
/// And the first.
const ID_HEADINGS: [&str; 5] = ["id", "case", "caseid", "session", "sessionid"];

/// A row's id and its symbols, each without any quotes around it.
pub fn fields(row: &str) -> Option<(&str, &str)> {
    fn unquoted(field: &str) -> &str {
        let field = field.trim();
        field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field)
    }
    let (id, symbols) = row.split_once([',', ';', '\t'])?;
    Some((unquoted(id), unquoted(symbols.trim_end_matches(SEPARATORS))))
}

pub fn is_header(row: &str) -> bool {
    fields(row).is_some_and(|(_, heading)| HEADINGS.contains(&letters(heading).as_str()))
}

/// Whether these leading rows have this form, in which no id comes twice. In a file that is named
/// as a table, they must not be able to pass for a header and events. In any other, a tab may be
/// just white space.
pub fn fits(rows: &[&str], named_as_table: bool) -> Result<bool, TraceError> {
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
    let problem =
        format!("the rows seem to start with ids, but {} comes more than once", quote(repeated));
    Err(ambiguous(problem)
        .or_set(Setting::Format, "csv", "reads an event a row")
        .or_set(Setting::Format, "id-lines", "reads an id and a trace")
        .or_set(Setting::Separator, ",", "reads symbols with commas between them")
        .or_lines())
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

pub(super) struct IdLines<'a> {
    text: TextLines<'a>,
    splitter: Splitter,
    /// Whether a space follows each id, as the first row shows.
    is_spaced: Option<bool>,
}

impl<'a> IdLines<'a> {
    pub fn new(text: TextLines<'a>, splitter: Splitter) -> Self {
        Self { text, splitter, is_spaced: None }
    }
}

impl Source<'_> for IdLines<'_> {
    fn read(
        &mut self,
        trace: &mut Trace,
        names: &mut Names,
        _: &mut Report,
        patience: Patience,
    ) -> Result<Next, TraceError> {
        while self.text.wait(patience) {
            let Some((line, row)) = self.text.next_row()? else { return Ok(Next::End) };
            let is_first = self.is_spaced.is_none();
            let (id, symbols) = if *self.is_spaced.get_or_insert_with(|| fields(row).is_none()) {
                row.split_once(char::is_whitespace).unwrap_or((row, ""))
            } else {
                fields(row).ok_or_else(|| {
                    malformed("the row has no comma after its id").at(line).or_lines()
                })?
            };
            if (is_first && is_header(row)) || (id.is_empty() && symbols.is_empty()) {
                continue;
            }
            if matches!(self.splitter, Splitter::Words(..))
                && memchr::memchr2(b',', b';', symbols.as_bytes()).is_some()
                && !is_list(symbols)
            {
                let problem = "the row has more than an id and symbols with spaces between them";
                return Err(malformed(problem)
                    .at(line)
                    .or_set(Setting::Trace, "", "names a table's column of traces")
                    .or_set(Setting::Separator, "", "says what stands between symbols"));
            }
            trace.line = line;
            trace.id.push_str(id);
            if is_list(symbols) {
                // In a quoted cell, the quotes of a JSON list are doubled.
                let list = symbols.replace("\"\"", "\"");
                self.splitter.split_cell(&list, names, &mut trace.symbols);
            } else {
                self.splitter.split(symbols, names, &mut trace.symbols);
            }
            return Ok(Next::Trace);
        }
        Ok(Next::Waiting)
    }
}
