//! Finding the time in a line of text.
//!
//! A parser of dates must be told where one starts and ends, so a regular expression finds that.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::Input;
use regex_automata::meta::{Cache, Regex};

use super::fields::LEADING_LINES;
use super::stack_traces::{is_in_stack_trace, is_indented};
use crate::traces::ReadOptions;
use crate::traces::input::Head;
use crate::traces::logs::time::clock::{Clock, Times};
use crate::traces::logs::time::dates;

/// A line's time ends within so many bytes of its start.
const REACH: usize = 128;

static TIME: LazyLock<Regex> = LazyLock::new(|| {
    let clock = r"\d\d?:\d\d?:\d\d?([.,:]\d+)?( ?[AP]M\b)?( ?(Z|UTC|GMT|[+-]\d\d:?\d\d)\b)?";
    let month = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
    let forms = [
        format!(
            r"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}(,? +|[T_-])({clock}|\d\d[.-]\d\d[.-]\d\d(\.\d+)?|\d\d?:\d\d)"
        ),
        format!(r"\d\d?[-/ ]{month}[-/ ]\d{{2,4}}[ :]{clock}"),
        format!(r"{month} +\d\d?,? (\d{{4}} )?{clock}( (19|20)\d\d\b)?"),
        format!(r"\d{{8}}[ T-]{clock}|\d{{6}}(\d\d)?[ T][0-2]\d[0-5]\d[0-5]\d\b|{clock}"),
        r"1\d{9}(\.\d+|\d{3})?\b".to_owned(),
    ];
    let pattern = format!(r#"(?-u)(^|[\s\[("|=,;<])({})"#, forms.join("|"));
    Regex::new(&pattern).expect("the pattern is valid")
});

pub(super) struct StampFinder {
    cache: Cache,
    /// The start of the last line with a time, up to the end of that, with 0 for each digit.
    last_shape: Vec<u8>,
    last_start: usize,
    /// How many words this log puts before its times. A time much further on is only quoted.
    usual_words: usize,
}

impl Default for StampFinder {
    fn default() -> Self {
        Self {
            cache: TIME.create_cache(),
            last_shape: Vec::new(),
            last_start: 0,
            usual_words: REACH,
        }
    }
}

impl StampFinder {
    /// A finder that looks only about where nine in ten of a log's first entries have their times.
    pub fn of_log(head: &Head) -> Self {
        let mut finder = Self::default();
        let entries = head.lines().take(LEADING_LINES).filter(|line| !is_in_stack_trace(line));
        let mut words: Vec<_> =
            entries.filter_map(|line| Some(words_before(line, finder.find(line)?.start))).collect();
        words.sort_unstable();
        let usual_words =
            words.get(words.len().saturating_sub(1) * 9 / 10).copied().unwrap_or(REACH);
        Self { usual_words, last_shape: Vec::new(), ..finder }
    }

    /// Where a line's time stands.
    #[inline]
    pub fn find(&mut self, line: &str) -> Option<Range<usize>> {
        let shape = |byte: u8| if byte.is_ascii_digit() { b'0' } else { byte };
        // Most lines start as the last did but for their digits. The byte after the time counts too.
        let start = line.as_bytes().get(..self.last_shape.len()).unwrap_or_default();
        let bytes = start.iter().zip(&self.last_shape);
        if bytes.fold(!start.is_empty(), |same, (&byte, &last)| same & (shape(byte) == last)) {
            return Some(self.last_start..start.len() - 1);
        }
        let found =
            TIME.search_with(&mut self.cache, &Input::new(line).range(..line.len().min(REACH)))?;
        let start =
            found.start() + usize::from(!line.as_bytes()[found.start()].is_ascii_alphanumeric());
        let further = words_before(line, start).saturating_sub(self.usual_words);
        if further > 1 || (further == 1 && (is_indented(line) || is_in_stack_trace(line))) {
            return None;
        }
        self.last_start = start;
        let through_time = line.as_bytes().get(..=found.end()).unwrap_or_default();
        self.last_shape.splice(.., through_time.iter().copied().map(shape));
        Some(self.last_start..found.end())
    }
}

fn words_before(line: &str, at: usize) -> usize {
    line.as_bytes()[..at].windows(2).filter(|pair| pair[0] > b' ' && pair[1] <= b' ').count()
}

/// Whether the first entries' times fall, and hardly ever rise.
pub(super) fn is_newest_first(head: &Head, options: &ReadOptions) -> bool {
    let (mut finder, mut clock) = (StampFinder::of_log(head), Clock::new(options, Times::Live));
    let lines = head.lines().take(LEADING_LINES);
    let times: Vec<_> = lines
        .filter_map(|line| clock.read(&line[finder.find(line)?], Default::default()).ok()?)
        .map(|stamp| stamp.time())
        .collect();
    let falls = times.windows(2).filter(|pair| pair[1] < pair[0]).count();
    let rises = times.windows(2).filter(|pair| pair[1] > pair[0]).count();
    falls > 1 && falls > 20 * rises
}

/// Whether a log's entries have times. Stack traces may outnumber them, so fewer will do if the times
/// start their lines.
pub(super) fn is_timed(head: &Head) -> bool {
    let lines = head.lines().take(LEADING_LINES);
    let has_digit = |line: &&str| line.contains(|c: char| c.is_ascii_digit());
    if !lines.clone().filter(has_digit).any(|line| line.contains(char::is_alphabetic)) {
        return false;
    }
    let (mut finder, mut entries, mut timed) = (StampFinder::default(), 0, 0);
    for line in lines {
        let time = finder.find(line).filter(|span| dates::parse(&line[span.clone()]).is_some());
        entries += usize::from(time.is_some() || !is_indented(line));
        timed += time.map_or(0, |span| if span.start <= 1 { 3 } else { 1 });
    }
    2 * timed > entries
}
