//! Cutting a log that has no cases into windows of so many events, or of so much time.

use std::collections::HashMap;
use std::mem;
use std::num::NonZeroU64;
use std::ops::Range;
use std::time::Duration;

use super::silences::{Allowance, Follower, gaps};
use super::time::stamp::DAY;
use crate::log::{Cuts, FileLine, Report, Time, Trace};
use crate::traces::Window;
use crate::traces::error::{TraceError, malformed};

/// The first window of time is cut if its log starts later than this share of the way into it.
const LATE_START: f64 = 0.1;
/// How late the lines of a live log may be, before a window with none is taken for empty.
const DELAY: Duration = Duration::from_secs(2);
/// When so many windows in a row have come before, the lines are out of order.
const MAX_REPEATS_IN_A_ROW: u64 = 10;
const HOUR_IN_MILLISECONDS: u64 = 3_600_000;

/// How a log is cut.
#[derive(Clone, Copy)]
pub(super) struct Cutting {
    pub size: Window,
    /// Whether the events come in order, so that one that is a little late stays in the current window.
    pub is_in_order: bool,
    /// Whether each window comes out as it ends.
    pub is_live: bool,
    /// Whether a window of time with no events is a trace.
    pub keeps_empty: bool,
    /// Whether each file is a log of its own.
    pub keeps_files_apart: bool,
}

/// Gives each event the id of its window: the time at which it starts if the log spells out its
/// days, and else a number that is 1 for the first.
pub(super) struct Windows {
    pub cutting: Cutting,
    log: OneLog,
    /// What is to be added to some windows as they come out, by their logs' last files and their ids.
    notes: HashMap<(usize, String), Note>,
    follower: Follower,
    allowance: Allowance,
    /// The empty windows that come out next, how they are named, and the last line before them.
    empty: Range<i64>,
    empty_naming: Naming,
    last_line: FileLine,
    /// How long a live reader has waited since the last line.
    waited: Duration,
}

/// What is known of the log that is being read.
#[derive(Default)]
struct OneLog {
    events: u64,
    naming: Naming,
    current: Option<i64>,
    id: String,
    /// Whether this file has had a time. Its first is not late, as it may start before the last file ends.
    file_has_time: bool,
    /// The earliest time, and that of the last line.
    earliest: Option<Time>,
    now: Option<Time>,
    /// In a log that is held whole, each window with its file, whenever it changes.
    seen: Vec<(i64, usize)>,
}

#[derive(Clone, Copy, Default)]
struct Naming {
    first: i64,
    knows_day: bool,
}

#[derive(Default)]
struct Note {
    cut: Cuts,
    /// The empty windows that follow.
    gap: Option<(Range<i64>, Naming)>,
}

impl Naming {
    fn id(self, window: i64, size: Window) -> String {
        match size {
            Window::Milliseconds(size)
                if self.knows_day
                    && let Ok(start) = jiff::Timestamp::from_millisecond(
                        window.saturating_mul(size.get() as i64),
                    ) =>
            {
                start.to_string().trim_end_matches('Z').to_owned()
            }
            _ => window.wrapping_sub(self.first).wrapping_add(1).to_string(),
        }
    }
}

impl Windows {
    pub fn new(cutting: Cutting) -> Self {
        let (log, notes, follower, allowance, empty, empty_naming, last_line, waited) =
            Default::default();
        Self { cutting, log, notes, follower, allowance, empty, empty_naming, last_line, waited }
    }

    /// The current window's id.
    pub fn id(&self) -> &str {
        &self.log.id
    }

    /// Whether the current window has all its events.
    pub fn is_full(&self) -> bool {
        matches!(self.cutting.size, Window::Events(size) if self.log.events % size == 0)
    }

    /// The next event's window, and whether it is another than the last one's. Before any time has
    /// come, a window of time has the empty id.
    pub fn of(&mut self, time: Option<Time>, knows_day: bool, file: usize) -> (&str, bool) {
        let (Cutting { size, is_in_order, is_live, .. }, log) = (self.cutting, &mut self.log);
        log.events += 1;
        let window = match (size, time) {
            (Window::Events(size), _) => ((log.events - 1) / size) as i64,
            (Window::Milliseconds(size), Some(time)) => window_at(time, size),
            (Window::Milliseconds(_), None) => return (&self.log.id, false),
        };
        let starts_file = !mem::replace(&mut log.file_has_time, true);
        let is_late = is_in_order && !starts_file && log.current == window.checked_add(1);
        let window = if is_late { window + 1 } else { window };
        let (is_first, is_new) = (log.current.is_none(), log.current != Some(window));
        (log.current, log.now, self.waited) = (Some(window), time, Duration::ZERO);
        log.earliest = log.earliest.min(time).or(time);
        if is_live {
            self.follower.see(window, starts_file);
        } else if is_new || starts_file {
            log.seen.push((window, file));
        }
        if is_new {
            log.naming =
                Naming { first: if is_first { window } else { log.naming.first }, knows_day };
            log.id = log.naming.id(window, size);
            self.allowance.earn();
        }
        if is_first && is_live {
            self.note_start(file);
        }
        (&self.log.id, is_new)
    }

    /// The file with this index has ended. If files are kept apart, so has its log.
    pub fn end_file(&mut self, file: usize) {
        self.log.file_has_time = false;
        if self.cutting.keeps_files_apart {
            self.end_log(file);
        }
    }

    /// A log has ended with this file.
    pub fn end_log(&mut self, file: usize) {
        self.follower.settle();
        let seen = mem::take(&mut self.log.seen);
        let edges = [seen.iter().min(), seen.iter().max()].map(|edge| edge.map(|it| it.0));
        if let [_, Some(last)] = edges {
            self.note_start(file);
            self.note(file, last).cut.end |= !self.is_full();
        }
        for gap in if self.keeps_empty() { gaps(seen) } else { Vec::new() } {
            let is_at_edge = edges[0] == Some(gap.start - 1) || edges[1] == Some(gap.end);
            let gap = self.allowance.limit(gap, is_at_edge);
            self.note(file, gap.start - 1).gap = Some((gap.clone(), self.log.naming));
        }
        if !self.cutting.is_live {
            self.log = OneLog::default();
        }
    }

    /// Once the log has ended, the most windows in a row that were empty, if empty ones are traces.
    pub fn longest_silence(&self) -> Option<u64> {
        self.keeps_empty().then_some(self.allowance.longest)
    }

    fn keeps_empty(&self) -> bool {
        self.cutting.keeps_empty && matches!(self.cutting.size, Window::Milliseconds(_))
    }

    fn note(&mut self, file: usize, window: i64) -> &mut Note {
        let log = if self.cutting.keeps_files_apart { file } else { 0 };
        self.notes.entry((log, self.log.naming.id(window, self.cutting.size))).or_default()
    }

    fn note_start(&mut self, file: usize) {
        if let (Window::Milliseconds(size), Some(time)) = (self.cutting.size, self.log.earliest) {
            let window = window_at(time, size);
            let start = Time::from_milliseconds(window.saturating_mul(size.get() as i64));
            self.note(file, window).cut.start =
                1e3 * time.since(start) > LATE_START * size.get() as f64;
        }
    }

    /// No line has come for so long.
    pub fn wait(&mut self, length: Duration) {
        self.waited += length;
        if let (Window::Milliseconds(size), Some(now)) = (self.cutting.size, self.log.now)
            && let Some(silence) = self.waited.checked_sub(DELAY).filter(|_| self.cutting.is_live)
        {
            self.follower.settle();
            let nanoseconds = now.nanoseconds() + silence.subsec_nanos();
            let now = Time::new(now.seconds(), nanoseconds).plus_seconds(silence.as_secs() as i64);
            self.follower.fill_until(window_at(now, size));
        }
    }

    /// A window with this id comes out. This marks it if it is cut, and lines up the gap after it.
    pub fn give(&mut self, id: &str, trace: &mut Trace) {
        self.last_line = trace.case().line_of(trace.symbols.len());
        let log = if self.cutting.keeps_files_apart { trace.file } else { 0 };
        if let Some(Note { cut, gap }) = self.notes.remove(&(log, id.to_owned())) {
            trace.cut = Cuts { start: cut.start, end: cut.end || trace.cut.end };
            (self.empty, self.empty_naming) = gap.unwrap_or_default();
        }
    }

    /// Makes a cleared trace the next empty window, if one is due. It has the last line before it.
    #[inline]
    pub fn give_empty(&mut self, trace: &mut Trace, report: &mut Report) -> bool {
        if self.empty.is_empty()
            && let Some(gap) = self.follower.gaps.pop_front().filter(|_| self.keeps_empty())
        {
            (self.empty, self.empty_naming) = (self.allowance.limit(gap, false), self.log.naming);
        }
        let Some(window) = self.empty.next() else { return false };
        trace.id = self.empty_naming.id(window, self.cutting.size);
        (trace.file, trace.line) = (self.last_line.file(), self.last_line.line());
        report.empty_windows += 1;
        report.skipped_windows = self.allowance.left_out;
        true
    }

    /// Counts the windows of a live log that came again, and fails if its times have started over.
    /// The hour that repeats when the clocks go back is no error.
    pub fn check_order(&self, report: &mut Report) -> Result<(), TraceError> {
        let Follower { repeats, repeats_in_a_row, setback, .. } = self.follower;
        report.repeated_windows = repeats;
        if let Window::Milliseconds(size) = self.cutting.size
            && repeats_in_a_row >= MAX_REPEATS_IN_A_ROW
            && setback.abs_diff(HOUR_IN_MILLISECONDS / size) > 1 + 60_000 / size
        {
            return Err(malformed(
                "the times go back to windows that have ended, as in files that were joined into one; give the files separately",
            ));
        }
        Ok(())
    }
}

/// The number of a time's window, where the one that starts in 1970 is 0.
pub(super) fn window_at(time: Time, milliseconds: NonZeroU64) -> i64 {
    let fraction = i64::from(time.nanoseconds() / 1_000_000);
    let elapsed = time.seconds().saturating_mul(1_000).saturating_add(fraction);
    elapsed.div_euclid(milliseconds.get().try_into().unwrap_or(i64::MAX))
}

/// Whether a date decides where such windows end.
pub(super) fn cuts_across_days(window: Window) -> bool {
    matches!(window, Window::Milliseconds(size) if DAY as u64 * 1_000 % size != 0)
}
