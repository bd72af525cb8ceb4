//! Replaying a log's times on its map, for the work and the waits.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use hashbrown::HashMap;

use super::{Bottleneck, Durations, ProcessMap, Spent};
use crate::StateId;
use crate::log::{Case, Log, Time};

impl ProcessMap {
    /// Adds the work and the waits, if the log has times.
    pub(super) fn time(&mut self, log: &Log) {
        let mut spent: HashMap<(Spent, [StateId; 2]), Vec<f64>> = HashMap::new();
        let mut durations = Vec::new();
        for case in log.cases().filter(|case| !case.times.is_empty()) {
            let (path, symbols) = (self.path_of_cut(case.symbols, case.cut), case.symbols);
            let mut add = |what, places, time| spent.entry((what, places)).or_default().push(time);
            for (wait, step) in waits(case).zip(1..) {
                let what = Spent::Waiting(symbols[step - 1], symbols[step]);
                wait.into_iter().for_each(|wait| add(what, [path[step], path[step + 1]], wait));
            }
            for step in 0..case.starts.len() {
                let Some(work) = case.work(step) else { continue };
                add(Spent::Working(symbols[step]), [path[step + 1]; 2], work);
                if case.suspended(step) > 0.0 {
                    add(Spent::Suspended(symbols[step]), [path[step + 1]; 2], case.suspended(step));
                }
            }
            durations.extend(duration(case));
        }
        let mut spent: Vec<_> = spent.into_iter().collect();
        spent.sort_unstable_by_key(|entry| entry.0);
        let all: f64 = spent.iter().flat_map(|entry| &entry.1).sum();
        // Times that are all the same say nothing about work or waiting.
        if !all.is_normal() {
            return;
        }
        let summed = |parts: &[&[f64]]| Durations::of(parts.concat(), all);
        self.median_duration = summed(&[&durations]).map(|time| time.median);

        let [mut waits, mut work]: [BTreeMap<_, Vec<&[f64]>>; 2] = Default::default();
        let mut activities = HashMap::new();
        for &((what, places), ref times) in &spent {
            match what {
                Spent::Waiting(..) => waits.entry(places).or_default().push(times),
                Spent::Working(symbol) => {
                    work.entry(places).or_default().push(times);
                    activities.insert((places[0], symbol), summed(&[times]));
                }
                Spent::Suspended(_) => {}
            }
        }
        for step in &mut self.transitions {
            step.wait = waits.get(&[step.source, step.target]).and_then(|parts| summed(parts));
        }
        for ([id, _], parts) in work {
            let state = &mut self.states[id.index()];
            state.work = summed(&parts);
            for activity in &mut state.activities {
                activity.work = activities.get(&(id, activity.symbol)).copied().flatten();
            }
        }
        self.bottlenecks.extend(spent.chunk_by(|a, b| a.0.0 == b.0.0).filter_map(|copies| {
            let time = summed(&copies.iter().map(|copy| &copy.1[..]).collect::<Vec<_>>())?;
            let places = copies.iter().map(|copy| copy.0.1).collect();
            (time.total > 0.0).then_some(Bottleneck { spent: copies[0].0.0, places, time })
        }));
        self.bottlenecks.sort_by(|a, b| b.time.total.total_cmp(&a.time.total));
    }
}

/// How long each activity but the first waited, as [`Durations`] defines it.
fn waits(case: Case<'_>) -> impl Iterator<Item = Option<f64>> {
    // The ends of the activities that were still going on when a later one began.
    let mut ongoing: BinaryHeap<Reverse<Time>> = BinaryHeap::new();
    (1..case.symbols.len()).map(move |step| {
        let (mut ended, began) = (case.times[step - 1]?, case.began(step)?);
        if ended > began {
            ongoing.extend((!case.starts.is_empty()).then_some(Reverse(ended)));
            return Some(0.0);
        }
        while let Some(&Reverse(end)) = ongoing.peek().filter(|end| end.0 <= began) {
            ended = ended.max(end);
            ongoing.pop();
        }
        Some(began.since(ended))
    })
}

/// It is known if the case is whole, and its first and last activities have times.
fn duration(case: Case<'_>) -> Option<f64> {
    let (first, _) = case.began(0).zip(*case.times.last()?).filter(|_| !case.cut.any())?;
    Some(case.times.iter().flatten().max()?.since(first).max(0.0))
}

impl Durations {
    /// Sums up some times, given the sum of all those in the log.
    fn of(mut times: Vec<f64>, all: f64) -> Option<Self> {
        let (count, total) = (times.len(), times.iter().sum());
        let middle = count.checked_sub(1)? / 2;
        let (_, &mut lower, above) = times.select_nth_unstable_by(middle, f64::total_cmp);
        let upper =
            if count % 2 == 0 { above.iter().copied().fold(f64::MAX, f64::min) } else { lower };
        Some(Self { count, median: lower.midpoint(upper), total, share: total / all })
    }
}
