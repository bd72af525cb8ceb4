//! Noticing that the clocks went forward or back in a log whose times have no zone.

use crate::log::{ClockChange, FileLine, Report, Time};

const HOUR: i64 = 3_600;
/// A log has a steady flow once it has had so many times, over so many seconds, with no silence
/// longer than that. A job that sleeps for an hour between short runs never has.
const STEADY_TIMES: u64 = 100;
const STEADY_SECONDS: f64 = 300.0;

#[derive(Default)]
pub struct ChangeFinder {
    /// Whether to take the hour out of the times, and not only report it.
    corrects: bool,
    /// By how many seconds the clocks have gone forward.
    offset: i64,
    last: Option<Time>,
    /// The steady flow up to the last time: its start, its number of times, and its longest silence.
    flow: Option<(Time, u64, f64)>,
}

impl ChangeFinder {
    pub fn new(corrects: bool) -> Self {
        Self { corrects, ..Self::default() }
    }

    /// Takes a log's next time, and gives the seconds to add to it.
    #[inline]
    pub fn correction(&mut self, time: Time, line: FileLine, report: &mut Report) -> i64 {
        let last = self.last.replace(time).unwrap_or(time);
        let (step, (start, times, silence)) =
            (time.since(last), self.flow.unwrap_or((time, 0, 1.0)));
        if step.abs() <= STEADY_SECONDS {
            self.flow = Some((start, times + 1, silence.max(step.abs())));
        } else {
            let jump = if step > 0.0 { HOUR } else { -HOUR };
            let is_an_hour = (-silence..=2.0 * silence).contains(&(step - jump as f64));
            let is_steady = times >= STEADY_TIMES && last.since(start) >= STEADY_SECONDS;
            if is_an_hour && self.offset == -jump {
                self.offset = 0;
                // One stray time is no change.
                report.clock_change.take_if(|_| times == 0);
            } else if is_an_hour && is_steady && self.offset == 0 {
                self.offset = jump;
                report
                    .clock_change
                    .get_or_insert(ClockChange { line, is_corrected: self.corrects });
            }
            self.flow = Some((time, 0, silence));
        }
        if self.corrects { -self.offset } else { 0 }
    }
}
