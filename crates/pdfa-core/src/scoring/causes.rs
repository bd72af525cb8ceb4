//! What was flagged, grouped by cause.

use std::cmp::Reverse;

use hashbrown::HashMap;

use crate::Alphabet;
use crate::anomaly::{CauseKey, Finding, Reason};
use crate::internal::{counted, grouped, percent, short};
use crate::job::Spelling;
use crate::log::{Case, FileLine};

/// The most causes that are told apart, so that an endless stream takes bounded memory.
const MOST_KEPT: usize = 10_000;
/// The most causes that a summary lists, and the most characters of each.
const MOST_LISTED: usize = 10;
const LONGEST: usize = 110;
/// With fewer flagged traces than this, the list alone shows how they are spread.
const MANY: u64 = 10;

/// The flagged cases that have one cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CauseGroup {
    /// The cause.
    pub key: CauseKey,
    /// The number of cases.
    pub cases: u64,
    /// The first line that is blamed for it.
    pub line: FileLine,
    /// The id of that line's case, or else its number.
    pub id: String,
    /// The words of the symbol that an option could leave out, if the cause is a new symbol and no error.
    new_words: Option<String>,
}

/// Counts cases, and the flagged ones by their causes. A case with several causes counts under each.
#[derive(Clone, Debug, Default)]
pub struct Causes {
    groups: HashMap<CauseKey, CauseGroup>,
    /// Whether there were more causes than are kept.
    has_more: bool,
    cases: u64,
    flagged: u64,
    events: u64,
    /// The events whose symbols the model does not know, and the cases with one.
    unknown_events: u64,
    unknown_cases: u64,
}

impl Causes {
    /// Counts some cases, flagged or not, with so many events in all.
    pub fn count(&mut self, cases: usize, events: usize) {
        self.cases += cases as u64;
        self.events += events as u64;
    }

    /// Notes the symbols of a counted case that are past the `known` ones of the model.
    pub fn add_unknown(&mut self, case: Case<'_>, known: usize) {
        let unknown = case.symbols.iter().filter(|symbol| symbol.index() >= known).count();
        self.unknown_events += unknown as u64;
        self.unknown_cases += u64::from(unknown > 0);
    }

    /// Notes that a counted case was flagged. The alphabet is the one that it was read in.
    pub fn add_flagged(&mut self, case: Case<'_>, reason: &Reason, alphabet: &Alphabet) {
        self.flagged += 1;
        let id = || if case.id.is_empty() { case.number.to_string() } else { case.id.to_owned() };
        for (at, cause) in reason.causes.iter().enumerate() {
            let (key, line) = (cause.key(), cause.line);
            if reason.causes[..at].iter().any(|earlier| earlier.key() == key) {
                continue;
            }
            if let Some(group) = self.groups.get_mut(&key) {
                group.cases += 1;
                if line < group.line {
                    (group.line, group.id) = (line, id());
                }
            } else if self.groups.len() < MOST_KEPT {
                let new_words = match cause.finding {
                    Finding::Unknown(symbol) => fixed_words(alphabet.name(symbol)),
                    _ => None,
                };
                self.groups
                    .insert(key.clone(), CauseGroup { key, cases: 1, line, id: id(), new_words });
            } else {
                self.has_more = true;
            }
        }
    }

    /// The number of cases that were flagged.
    pub fn flagged(&self) -> u64 {
        self.flagged
    }

    /// The causes, with the commonest first.
    pub fn groups(&self) -> Vec<&CauseGroup> {
        let mut groups: Vec<_> = self.groups.values().collect();
        groups.sort_by_key(|group| (Reverse(group.cases), group.line, &group.key));
        groups
    }

    /// The lines of a summary: the commonest causes, and what to do if they are most of the input.
    pub fn lines(&self, alphabet: &Alphabet, files: &[String], spelling: Spelling) -> Vec<String> {
        let groups = self.groups();
        let place = |group: &CauseGroup| match files {
            [_, _, ..] => format!("{}:{}", files[group.line.file()], group.line.line()),
            _ => group.line.line().to_string(),
        };
        let row = |group: &&CauseGroup| {
            let cause = short(&group.key.describe(alphabet), LONGEST);
            [grouped(group.cases), place(group), short(&group.id, 40), cause]
        };
        let heading = ["traces", "first line", "in trace", "cause"].map(str::to_owned);
        let rows: Vec<_> =
            [heading].into_iter().chain(groups.iter().take(MOST_LISTED).map(row)).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
        let [a, b, c] = [0, 1, 2].map(|column| width(column).unwrap_or(0));
        let line = |[cases, place, id, cause]: &[String; 4]| {
            format!("  {cases:>a$}  {place:>b$}  {id:c$}  {cause}")
        };
        let mut lines: Vec<_> = rows.iter().filter(|_| !groups.is_empty()).map(line).collect();
        if groups.len() > MOST_LISTED {
            let more = counted(groups.len() - MOST_LISTED, "more cause");
            lines.push(format!("  and {}{more}", if self.has_more { "over " } else { "" }));
        }
        lines.extend(self.advice(groups.first().copied(), spelling));
        lines
    }

    fn advice(&self, commonest: Option<&CauseGroup>, spelling: Spelling) -> Option<String> {
        let share = |part: u64, whole: u64| percent(part as f64 / whole as f64);
        let is_most = |cases: u64| 2 * cases > self.cases && cases >= MANY;
        if 2 * self.unknown_events > self.events && self.events >= MANY {
            return Some(format!(
                "the model does not know the symbols of {} of all events, so most of the input is \
                 new to it: check that it is the model of this log, or learn again",
                share(self.unknown_events, self.events)
            ));
        }
        match commonest {
            Some(CauseGroup { cases, new_words: Some(words), .. }) if is_most(*cases) => {
                Some(format!(
                    "one new symbol, the first above, accounts for most of the input ({} of all traces): \
                 if it is expected, as after a release, learn again or add {}",
                    share(*cases, self.cases),
                    spelling.text("ignore", words)
                ))
            }
            Some(CauseGroup { cases, .. }) if is_most(*cases) => Some(format!(
                "one cause, the first above, accounts for most of the input ({} of all traces): look \
                 for one fault or change behind them, and learn again if it is the new normal",
                share(*cases, self.cases)
            )),
            _ if is_most(self.unknown_cases) => Some(format!(
                "most traces ({}) have symbols that the model does not know: if they are expected, \
                 as after a release, learn again or leave them out with {}",
                share(self.unknown_cases, self.cases),
                spelling.option("ignore")
            )),
            Some(CauseGroup { cases, .. })
                if 2 * cases > self.flagged && *cases >= MANY && self.groups.len() > 1 =>
            {
                Some(format!(
                    "one cause, the first above, accounts for {} of the {} flagged traces",
                    grouped(cases),
                    grouped(self.flagged)
                ))
            }
            _ => None,
        }
    }
}

/// The longest run of plain words in a template, which as a regular expression matches itself.
/// Nobody should be told to ignore an error, so that has none.
fn fixed_words(name: &str) -> Option<String> {
    let runs = name.split(|c: char| !(c.is_alphanumeric() || " _-".contains(c)));
    let longest = runs.map(|run| run.trim_matches([' ', '-'])).rev().max_by_key(|run| run.len())?;
    (!longest.is_empty() && !name.starts_with("ERROR ")).then(|| longest.to_owned())
}
