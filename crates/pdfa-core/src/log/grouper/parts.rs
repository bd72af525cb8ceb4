//! Finding the parts of a text log that was made by joining several files, as `cat` does.

use std::ops::RangeInclusive;

use crate::log::{FileLine, Time};

/// A new part starts where so many lines in a row are over so many seconds older than the log has
/// been. Less than that is a request that was logged when it ended, or a host's clock that is off.
const LINES_BEHIND: u32 = 8;
const SECONDS_BEHIND: f64 = 5.0;
/// They must also go back over this share of the part so far. A clock that is set goes back by less.
const SHARE_BEHIND: f64 = 0.5;
/// A clock of twelve hours, with no AM or PM, goes back by about so many seconds.
const AT_ONE_O_CLOCK: RangeInclusive<f64> = 11.5 * 3_600.0..=12.0 * 3_600.0;

/// The stretches of some files in which time runs forward.
#[derive(Default)]
pub(crate) struct Parts {
    /// The first line of each part that does not start a file.
    pub starts: Vec<FileLine>,
    /// The last line's time and file.
    last: Option<(Time, usize)>,
    /// The part's first time, and the latest that two lines in a row have reached, so that one stray
    /// time does not count.
    span: Option<(Time, Time)>,
    /// The first of the last lines that were all behind it, and their number.
    behind: Option<(FileLine, u32)>,
}

impl Parts {
    /// Takes the next line's time.
    #[inline]
    pub fn see(&mut self, time: Time, line: FileLine) {
        let before = self.last.replace((time, line.file())).filter(|last| last.1 == line.file());
        let Some((before, _)) = before else {
            (self.span, self.behind) = (None, None);
            return;
        };
        let (start, latest) = self.span.get_or_insert((time.max(before), time.min(before)));
        let step_back = latest.since(time);
        if step_back <= SECONDS_BEHIND.max(SHARE_BEHIND * latest.since(*start)) {
            (*latest, self.behind) = (time.min(before).max(*latest), None);
            return;
        }
        let (first, count) = self.behind.get_or_insert((line, 0));
        *count += 1;
        if *count == LINES_BEHIND {
            self.starts.extend((!AT_ONE_O_CLOCK.contains(&step_back)).then_some(*first));
            (self.span, self.behind) = (None, None);
        }
    }

    /// Whether two lines are in one part of one file.
    #[inline]
    pub fn are_together(&self, a: FileLine, b: FileLine) -> bool {
        let part = |line| self.starts.partition_point(|&start| start <= line);
        a.file() == b.file() && part(a) == part(b)
    }
}
