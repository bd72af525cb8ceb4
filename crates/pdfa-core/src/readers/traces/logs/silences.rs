//! The windows of time in which a log has no line. Each is an empty trace.

use std::collections::VecDeque;
use std::ops::Range;

/// Of a longer gap, only so many windows come out.
const LONGEST_GAP: u64 = 1_000;
/// Only one does, once there are more empty windows than this, and this for each other window.
const ALLOWANCE: u64 = 100_000;
const ALLOWANCE_A_WINDOW: u64 = 100;

/// Keeps the empty windows in proportion to the log, whatever its times are.
#[derive(Default)]
pub(super) struct Allowance {
    earned: u64,
    spent: u64,
    /// The empty windows that were left out.
    pub left_out: u64,
    /// The windows of the longest gap.
    pub longest: u64,
}

impl Allowance {
    /// A window has lines.
    pub fn earn(&mut self) {
        self.earned += ALLOWANCE_A_WINDOW;
    }

    /// The windows of a gap that are to come out. A long gap that has a single window on its far side
    /// is likelier a stray time than a silence, and so is hardly learned from.
    pub fn limit(&mut self, gap: Range<i64>, is_at_edge: bool) -> Range<i64> {
        let length = gap.end.abs_diff(gap.start);
        let is_stray = is_at_edge && length > LONGEST_GAP;
        let is_spent = self.spent > ALLOWANCE + self.earned;
        let kept = length.min(if is_stray || is_spent { 1 } else { LONGEST_GAP });
        self.spent += kept;
        self.left_out = self.left_out.saturating_add(length - kept);
        self.longest = self.longest.max(if is_stray { kept } else { length });
        gap.start..gap.start + kept as i64
    }
}

/// The gaps of a log that is held whole, given the window and the file of each line. The time
/// between two files is no gap, since the file for it may not have been given.
pub(super) fn gaps(mut seen: Vec<(i64, usize)>) -> Vec<Range<i64>> {
    seen.sort_unstable();
    let mut last_of_file = vec![i64::MIN; seen.iter().map(|it| it.1 + 1).max().unwrap_or(0)];
    seen.iter().for_each(|&(window, file)| last_of_file[file] = window);
    let mut covered = i64::MIN;
    let gap = |pair: &[(i64, usize)]| {
        let [(window, file), (next, _)] = [pair[0], pair[1]];
        covered = covered.max(last_of_file[file]);
        (next.abs_diff(window) > 1 && next <= covered).then(|| window + 1..next)
    };
    seen.windows(2).filter_map(gap).collect()
}

/// Follows the windows of a live log, to find its gaps and the windows that come again.
#[derive(Default)]
pub(super) struct Follower {
    /// The first window, and the latest that has had a line.
    reached: Option<(i64, i64)>,
    /// The latest window that has come out as empty.
    filled: Option<i64>,
    /// A window after a gap. It counts once the next line shows that its time is not a stray one.
    jump: Option<i64>,
    previous: i64,
    /// The gaps that are yet to come out.
    pub gaps: VecDeque<Range<i64>>,
    /// The windows that came again: in all, and one after the other since time last went back.
    pub repeats: u64,
    pub repeats_in_a_row: u64,
    /// By how many windows it then went back.
    pub setback: u64,
}

impl Follower {
    /// A line of this window has come. The first of a file follows no gap.
    #[inline]
    pub fn see(&mut self, window: i64, starts_file: bool) {
        if self.jump.is_some_and(|jump| window >= jump.saturating_sub(1)) {
            self.settle();
        }
        self.jump = None;
        let previous = std::mem::replace(&mut self.previous, window);
        let Some((first, latest)) = &mut self.reached else {
            self.reached = Some((window, window));
            return;
        };
        if window >= *latest {
            self.repeats_in_a_row = 0;
            match window.abs_diff(*latest) > 1 && !starts_file {
                true => self.jump = Some(window),
                false => *latest = window,
            }
        } else if window != previous && window >= *first {
            self.repeats += 1;
            if window < previous {
                (self.repeats_in_a_row, self.setback) = (0, previous.abs_diff(window));
            }
            self.repeats_in_a_row += 1;
        }
    }

    /// Takes a jump for real.
    pub fn settle(&mut self) {
        if let Some(jump) = self.jump.take() {
            self.fill_until(jump);
            self.reached = self.reached.map(|(first, _)| (first, jump));
        }
    }

    /// No window between the latest and this one has had a line.
    pub fn fill_until(&mut self, window: i64) {
        let Some((_, latest)) = self.reached else { return };
        let gap = self.filled.map_or(latest, |it| it.max(latest)).saturating_add(1)..window;
        if !gap.is_empty() {
            self.filled = Some(window - 1);
            self.gaps.push_back(gap);
        }
    }
}
