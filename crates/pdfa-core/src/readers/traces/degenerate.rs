//! The check of a reading that nobody asked for.
//!
//! Almost any text can be read as `lines`, and a heading such as `id` may mean anything. Rather than
//! tell every other kind of file apart beforehand, the reader goes ahead and then looks at what came
//! out. Traces that nobody can have meant are refused, with the settings that would read the file.

use super::Format;
use super::error::{Setting, TraceError, degenerate, quote};
use super::logs::refuse_raw_log;
use super::recognize::is_marked_as_lines;
use super::rows::splitter::SEPARATORS;
use super::source::{Guesses, Names, Plan};
use crate::log::Trace;

/// The first traces are judged, up to this many symbols and ends.
pub(super) const STEPS_JUDGED: usize = 100_000;
/// With fewer traces, or fewer events, a sign may well be chance.
const ENOUGH_TRACES: usize = 8;
const ENOUGH_EVENTS: usize = 30;

enum Sign {
    /// Most rows have this between or inside their symbols.
    Separator(&'static str),
    /// Every trace starts with a symbol of its own.
    Ids,
    UniqueSymbols,
    SingleEvents,
    /// The first trace shares no symbol with the others, while they do share theirs.
    Header,
}

/// What is needed to judge a file's first traces.
pub(super) struct Suspicion {
    /// The leading rows, if they are split on white space for want of anything better.
    rows: Vec<String>,
    format: Format,
}

impl Suspicion {
    /// Refuses a raw log at once, since its lines may not even parse as traces.
    pub fn new(plan: &Plan, names: &Names) -> Result<Self, TraceError> {
        let options = &plan.options;
        let is_asked = options.format.is_some()
            || options.extension == Some(plan.format)
            || options.separator.is_some()
            || is_marked_as_lines(&plan.head);
        let is_guess = !is_asked && matches!(plan.format, Format::Lines | Format::IdLines);
        let rows = if is_guess { plan.head.rows() } else { Vec::new() };
        let words = || rows.iter().flat_map(|row| row.split_whitespace().take(100));
        let is_known = names.known > 0
            && 2 * words().filter(|word| names.knows(word)).count() > words().count();
        if is_guess && !is_known && table_heading(&rows).is_none() {
            refuse_raw_log(&plan.head, plan.format)?;
        }
        let rows = rows.into_iter().filter(|_| !is_known).map(str::to_owned).collect();
        Ok(Self { rows, format: plan.format })
    }

    pub fn judge(
        &self,
        traces: &[Trace],
        names: &Names,
        guesses: &Guesses,
    ) -> Result<(), TraceError> {
        let Some(sign) = self.sign(traces, names, guesses) else { return Ok(()) };
        let alphabet = &names.alphabet;
        let example = traces.iter().find_map(|trace| trace.symbols.first());
        let example = quote(example.map_or("", |&symbol| alphabet.name(symbol)));
        let seen = match sign {
            Sign::Separator(separator) => format!("most rows have {separator:?} inside or between their symbols"),
            Sign::Ids => format!("every trace starts with a symbol of its own, such as {example}"),
            Sign::UniqueSymbols => format!("nearly every symbol comes only once, such as {example}"),
            Sign::SingleEvents => "every trace has one event".to_owned(),
            Sign::Header => "the first row seems to be a header or a title, to be removed: no other has any of its symbols".to_owned(),
        };
        let error = if self.rows.is_empty() {
            blame_column(&sign, &seen, guesses)
        } else {
            self.blame_format(&sign, &seen)
        };
        Err(if matches!(sign, Sign::Header) { error.at(traces[0].line) } else { error })
    }

    fn sign(&self, traces: &[Trace], names: &Names, guesses: &Guesses) -> Option<Sign> {
        let is_text = !self.rows.is_empty();
        let mut counts = vec![0_usize; names.alphabet.len()];
        let symbols = || traces.iter().flat_map(|trace| &trace.symbols);
        symbols().for_each(|symbol| counts[symbol.index()] += 1);
        let is_unique = |symbol: &crate::Symbol| counts[symbol.index()] == 1;
        let (events, unique) =
            (symbols().count(), symbols().filter(|symbol| is_unique(symbol)).count());
        let is_foreign =
            |trace: &Trace| !trace.symbols.is_empty() && trace.symbols.iter().all(is_unique);
        let is_many = traces.len() >= ENOUGH_TRACES;
        let has_single_events = traces.iter().all(|trace| trace.symbols.len() == 1);
        let separator =
            self.separator().filter(|_| has_single_events || traces.len() >= ENOUGH_TRACES / 2);
        if names.known > 0 {
            // Short or unheard-of traces are what a model is there to judge.
            let known = symbols().filter(|symbol| symbol.index() < names.known).count();
            let has_better_case = guesses.case.is_some() && guesses.other_case.is_some();
            let has_row_keys = has_better_case && is_many && has_single_events;
            let misread = separator.filter(|_| 2 * known < events).map(Sign::Separator);
            return misread.or(has_row_keys.then_some(Sign::SingleEvents));
        }
        let starts_with_id = |trace: &Trace| trace.symbols.first().is_some_and(is_unique);
        // A list of single characters has no other reading.
        let has_words = || symbols().any(|&symbol| names.alphabet.name(symbol).chars().count() > 1);
        let has_long_rows = is_text && is_many && !has_single_events;
        let has_ids = has_long_rows
            && self.format != Format::IdLines
            && traces.iter().all(starts_with_id)
            && 2 * unique < events + traces.len();
        let has_header = has_long_rows
            && is_foreign(&traces[0])
            && 20 * (unique - traces[0].symbols.len()) < traces.len();
        let are_unique = (is_text || guesses.symbol.is_some())
            && events >= ENOUGH_EVENTS
            && 10 * unique >= 9 * events;
        let are_single =
            is_many && has_single_events && (guesses.case.is_some() || (is_text && has_words()));
        match separator {
            None | Some("\t") if has_ids => Some(Sign::Ids),
            Some(separator) => Some(Sign::Separator(separator)),
            None if are_unique => Some(Sign::UniqueSymbols),
            None if are_single => Some(Sign::SingleEvents),
            None => has_header.then_some(Sign::Header),
        }
    }

    /// The separator that most rows have, about as often as between every few words. Prose has fewer.
    fn separator(&self) -> Option<&'static str> {
        let words: usize = self.rows.iter().map(|row| row.split_whitespace().count()).sum();
        SEPARATORS.into_iter().filter(|_| self.format != Format::IdLines).find(|separator| {
            let counts = self.rows.iter().map(|row| loose_separators(row, separator));
            2 * counts.clone().filter(|&count| count > 0).count() > self.rows.len()
                && 5 * counts.sum::<usize>() >= words
        })
    }

    fn blame_format(&self, sign: &Sign, seen: &str) -> TraceError {
        let rows: Vec<_> = self.rows.iter().map(String::as_str).collect();
        let format = self.format;
        let table = table_heading(&rows).filter(|_| !matches!(sign, Sign::Ids));
        let cause = table.map_or(String::new(), |first| {
            format!("; it may be a table, whose first row is {}", quote(first))
        });
        let mut error = degenerate(format!("read as {format}, {seen}{cause}"));
        if table.is_some() {
            error = error
                .or_set(Setting::Format, "csv", "reads it as a table, with an event a row")
                .or_set(Setting::Case, "", "names its column of cases, by heading or number")
                .or_set(Setting::Symbol, "", "names its column of symbols");
        }
        match sign {
            Sign::Separator(separator) => {
                error.or_set(Setting::Separator, separator, "splits each row there")
            }
            Sign::Ids => error.or_set(Setting::Format, "id-lines", "reads an id and then a trace"),
            Sign::SingleEvents | Sign::UniqueSymbols => error
                .or_set(Setting::Format, "chars", "reads a symbol a character")
                .or_set(Setting::Separator, "", "says what stands between symbols")
                .or_set(Setting::Window, "100", "reads an event a line, and cuts them into traces"),
            Sign::Header => error,
        }
        .or_set(Setting::Format, format.name(), "reads the file this way all the same")
    }
}

fn blame_column(sign: &Sign, seen: &str, guesses: &Guesses) -> TraceError {
    let (role, setting, column) = match sign {
        Sign::SingleEvents => ("case", Setting::Case, &guesses.case),
        _ => ("symbol", Setting::Symbol, &guesses.symbol),
    };
    let column = column.as_deref().unwrap_or_default();
    let error = degenerate(format!("with {} as the {role}, {seen}", quote(column)));
    match (sign, &guesses.other_case) {
        (Sign::SingleEvents, Some(other)) => {
            error.or_set(setting, other, "takes the column that looks most like case ids")
        }
        (Sign::SingleEvents, None) => {
            error.or_set(Setting::Trace, "", "names a column that holds whole traces")
        }
        _ => error.or_set(Setting::Message, column, "makes templates of its text"),
    }
    .or_set(setting, column, "reads the file this way all the same")
}

/// How often a row has a separator that is no symbol on its own, and is not inside one's brackets.
fn loose_separators(row: &str, separator: &str) -> usize {
    // A tab is white space like any other, unless the row has spaces too.
    if separator == "\t" && !row.contains(' ') {
        return 0;
    }
    let mut depth = 0_usize;
    let is_loose = |&(at, c): &(usize, char)| {
        match c {
            '(' | '[' | '{' | '<' if at > 0 => depth += 1,
            ')' | ']' | '}' | '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let is_attached = at > 0 && (separator == "->" || !row[..at].ends_with(' '));
        depth == 0 && is_attached && row[at..].starts_with(separator)
    };
    row.char_indices().filter(is_loose).count()
}

/// The first row, if all have equally many cells, with few words in each.
fn table_heading<'a>(rows: &[&'a str]) -> Option<&'a str> {
    let is_delimiter = |delimiter| {
        let count = |row: &str| row.matches(delimiter).count();
        let is_regular = |row: &&str| {
            count(row) == count(rows[0])
                && row.split(delimiter).all(|cell| cell.split_whitespace().count() <= 3)
        };
        count(rows[0]) > 0 && rows.iter().all(is_regular)
    };
    (rows.len() > 2 && [',', ';', '\t', '|'].into_iter().any(is_delimiter)).then(|| rows[0])
}
