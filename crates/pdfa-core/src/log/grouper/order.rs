//! The order of a case's events.

use super::{CaseKey, Grouper, HeldCase, NO_EVENT};
use crate::log::Time;

/// What the events' times do to their order. Events with equal times keep theirs.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Sorting {
    #[default]
    Never,
    ByTime,
    /// Each file, or each [part](super::parts) of one, keeps its own order, and the times interleave them.
    MergeFiles,
}

impl Grouper {
    /// Decides whether the rows are newest first: time falls within cases and hardly ever rises. One
    /// case that is out of order among many with equal times shows nothing, unless time falls from
    /// case to case too.
    pub fn settle_direction(&mut self) {
        let times = &self.details.times;
        if self.sorting != Sorting::ByTime {
            return;
        }
        let (mut falls, mut rises) = (0, 0);
        for (before, &(mut next)) in times.iter().zip(&self.links).filter(|pair| pair.0.is_some()) {
            while next != NO_EVENT && times[next as usize].is_none() {
                next = self.links[next as usize];
            }
            let after = times.get(next as usize).unwrap_or(before);
            falls += usize::from(after < before);
            rises += usize::from(after > before);
        }
        let long_cases = self.cases.iter().filter(|case| case.first != case.last).count();
        let always_falls = || times.iter().rev().flatten().is_sorted();
        self.is_newest_first = falls > 20 * rises && (2 * falls >= long_cases || always_falls());
    }

    /// Fills `events` with the indices of a case's events in order, each after the time that it is
    /// sorted by. An event with no time is sorted by that of the one before it.
    pub fn arrange(
        &self,
        key: CaseKey,
        sorting: Sorting,
        time_of: impl Fn(usize) -> Option<Time>,
        events: &mut Vec<(Option<Time>, u32)>,
    ) {
        events.clear();
        events.extend(self.events(key).map(|event| (time_of(event), event as u32)));
        if self.is_newest_first {
            events.reverse();
        }
        let HeldCase { line: first, last, .. } = self.cases[key];
        let line = |event: u32| self.details.lines.get(event as usize).copied().unwrap_or(first);
        let merges = sorting == Sorting::MergeFiles && !self.parts.are_together(first, line(last));
        let mut before = events.iter().find_map(|event| event.0);
        for at in 0..events.len() {
            let keeps_order = merges
                && at > 0
                && self.parts.are_together(line(events[at].1), line(events[at - 1].1));
            before = if keeps_order { events[at].0.max(before) } else { events[at].0.or(before) };
            events[at].0 = before;
        }
        if (merges || sorting == Sorting::ByTime) && !events.is_sorted_by_key(|event| event.0) {
            events.sort_by_key(|event| event.0);
        }
    }

    /// In a log that is held whole: how many of these events come before a silence that ends their
    /// case, and whether the log ends before such a silence does.
    pub(super) fn until_silence(&self, events: &[(Option<Time>, u32)]) -> (usize, bool) {
        let Some((idle, last_time)) = self.idle.zip(self.last_time) else {
            return (events.len(), false);
        };
        let is_silence = |from: Option<Time>, to: Option<Time>| {
            from.zip(to).is_some_and(|(from, to)| to.since(from) > idle.as_secs_f64())
        };
        let mut latest = None;
        for (at, &(time, _)) in events.iter().enumerate() {
            // A time counts only if the next does not go back, so that a stray one ends nothing.
            let time = events.get(at + 1).map_or(time, |next| time.min(next.0));
            if is_silence(latest, time) {
                return (at, false);
            }
            latest = latest.max(time);
        }
        (events.len(), !is_silence(latest, Some(last_time)))
    }
}
