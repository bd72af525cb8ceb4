//! The waits and the values that differ between two logs.
//!
//! Each case gives one observation of a wait or a slot, its first, so that observations are as
//! independent as cases are. Everything is then a share of cases: those with a value, or with a wait
//! over some threshold. Its p-value is the Chernoff bound of its two-by-two table, times the number
//! of shares that were looked at.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde::Serialize;

use super::Change;
use crate::anomaly::closed_slots;
use crate::job::checkpoint;
use crate::log::{Log, Value};

/// A change is listed if its p-value is at most this.
const LEVEL: f64 = 0.01;
/// The quantiles of both logs' waits together that serve as thresholds.
const THRESHOLDS: [f64; 9] = [0.03, 0.1, 0.25, 0.5, 0.7, 0.85, 0.95, 0.99, 0.998];
/// A wait has changed only if one of these quantiles has, by this factor.
const SIZES: [f64; 5] = [0.25, 0.5, 0.75, 0.95, 0.995];
const LEAST_FACTOR: f64 = 1.2;

/// The cases that wait for longer than some time between two activities, among those with that step.
/// Times are in seconds if the logs have dates, and else in their own unit.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Wait {
    /// The activity before the wait.
    pub after: String,
    /// The activity that ends it.
    pub next: String,
    /// The threshold at which the logs differ most.
    pub over: f64,
    /// The median wait in each log.
    pub median: [f64; 2],
    /// The 95th percentile in each log.
    pub p95: [f64; 2],
}

/// The cases in which an activity has one value in a slot, among those in which it has any. The slot
/// is closed in one of the logs at least: it holds a few words or codes, as a status does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SlotValue {
    /// The activity.
    pub activity: String,
    /// The slot's name.
    pub slot: String,
    /// The value.
    pub value: String,
}

/// For pairs of names, the observations in each log, with the cases that each stands for.
type Observed<'a, T> = BTreeMap<[&'a str; 2], [Vec<(T, u64)>; 2]>;

/// The waits that differ by more than chance, with the strongest evidence first.
pub(super) fn waits(logs: [&Log; 2]) -> Vec<Change<Wait>> {
    if logs[0].report().has_dates != logs[1].report().has_dates {
        return Vec::new();
    }
    let mut observed = Observed::new();
    for (side, log) in logs.into_iter().enumerate() {
        let mut firsts = Firsts::default();
        for (number, case) in log.cases().enumerate().filter(|(_, case)| !case.times.is_empty()) {
            checkpoint();
            for (pair, wait) in case.symbols.windows(2).zip(case.waits()) {
                let Some(wait) = wait else { continue };
                firsts.add([pair[0], pair[1]], number, (wait.max(0.0), case.count));
            }
        }
        for (pair, (_, mut waits)) in firsts.0 {
            waits.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            observed.entry(pair.map(|it| log.alphabet().name(it))).or_default()[side] = waits;
        }
    }
    observed.retain(|_, sides| sides.iter().all(|side| !side.is_empty()));
    let change = |([after, next], sides): (&[&str; 2], &[Vec<_>; 2])| {
        let each = |share| sides.each_ref().map(|waits| quantile(waits, share));
        let has_moved = |[a, b]: [f64; 2]| a.max(b) > LEAST_FACTOR * a.min(b);
        SIZES.into_iter().any(|share| has_moved(each(share))).then_some(())?;
        let mut both = sides.concat();
        both.sort_by(|a, b| a.0.total_cmp(&b.0));
        let count = |over| sides.each_ref().map(|waits| cases(waits, |&wait| wait > over));
        let totals = count(-1.0);
        let tables = THRESHOLDS.map(|share| quantile(&both, share)).map(|over| (over, count(over)));
        let by_evidence = |table: &(f64, _)| evidence(table.1, totals);
        let (over, counts) =
            tables.into_iter().max_by(|a, b| by_evidence(a).total_cmp(&by_evidence(b)))?;
        let (after, next) = (after.to_string(), next.to_string());
        Some((Wait { after, next, over, median: each(0.5), p95: each(0.95) }, counts, totals))
    };
    significant(observed.iter().filter_map(change), observed.len() * THRESHOLDS.len())
}

/// The values of closed slots whose shares differ by more than chance, likewise.
pub(super) fn values(logs: [&Log; 2]) -> Vec<Change<SlotValue>> {
    let closed = logs.map(closed_slots).concat();
    let mut observed: Observed<'_, Value<'_>> =
        closed.into_iter().map(|names| (names, Default::default())).collect();
    for (side, log) in logs.into_iter().enumerate() {
        let (mut firsts, mut is_closed) = (Firsts::default(), HashMap::new());
        let names = |(symbol, slot)| [log.alphabet().name(symbol), log.slots().name(slot)];
        for (number, case) in log.cases().enumerate() {
            checkpoint();
            for (step, &symbol) in case.symbols.iter().enumerate() {
                for (key, value) in case.values(step).map(|(slot, value)| ((symbol, slot), value)) {
                    if *is_closed.entry(key).or_insert_with(|| observed.contains_key(&names(key))) {
                        firsts.add(key, number, (value, case.count));
                    }
                }
            }
        }
        for (key, (_, values)) in firsts.0 {
            observed.entry(names(key)).or_default()[side] = values;
        }
    }
    let mut shares = Vec::new();
    for ([activity, slot], sides) in observed {
        let mut counts = BTreeMap::<String, [u64; 2]>::new();
        for (side, values) in sides.iter().enumerate() {
            for run in values.chunk_by(|a, b| a.0 == b.0) {
                let text = match run[0].0 {
                    Value::Text(text) => text.to_owned(),
                    Value::Number(number) => number.to_string(),
                };
                counts.entry(text).or_default()[side] += cases(run, |_| true);
            }
        }
        let totals = sides.each_ref().map(|values| cases(values, |_| true));
        for (value, counts) in counts.into_iter().filter(|_| !totals.contains(&0)) {
            let (activity, slot) = (activity.to_owned(), slot.to_owned());
            shares.push((SlotValue { activity, slot, value }, counts, totals));
        }
    }
    let looked_at = shares.len();
    significant(shares.into_iter(), looked_at)
}

/// For each key, the number of the last case that had it, and each case's first observation.
struct Firsts<K, T>(HashMap<K, (usize, Vec<T>)>);

impl<K, T> Default for Firsts<K, T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: std::hash::Hash + Eq, T> Firsts<K, T> {
    fn add(&mut self, key: K, case: usize, observation: T) {
        let (last, observations) = self.0.entry(key).or_insert((usize::MAX, Vec::new()));
        if std::mem::replace(last, case) != case {
            observations.push(observation);
        }
    }
}

/// The cases that the observations of some kind stand for.
fn cases<T>(observations: &[(T, u64)], counts: impl Fn(&T) -> bool) -> u64 {
    observations.iter().filter(|it| counts(&it.0)).map(|it| it.1).sum()
}

/// The least of some sorted waits that this share of the cases do not exceed.
fn quantile(waits: &[(f64, u64)], share: f64) -> f64 {
    let mut left = share * cases(waits, |_| true) as f64;
    let reaches = |wait: &&(f64, u64)| {
        left -= wait.1 as f64;
        left <= 0.0
    };
    waits.iter().find(reaches).map_or(0.0, |wait| wait.0)
}

/// Half the G statistic of two shares.
fn evidence(counts: [u64; 2], totals: [u64; 2]) -> f64 {
    let pooled = (counts[0] + counts[1]) as f64 / (totals[0] + totals[1]) as f64;
    let term = |count: u64, expected: f64| match count {
        0 => 0.0,
        _ => count as f64 * (count as f64 / expected).ln(),
    };
    let side = |side: usize| {
        let total = totals[side] as f64;
        term(counts[side], pooled * total)
            + term(totals[side] - counts[side], (1.0 - pooled) * total)
    };
    side(0) + side(1)
}

/// Takes things with their counts and totals, out of so many that were looked at.
fn significant<T>(
    shares: impl Iterator<Item = (T, [u64; 2], [u64; 2])>,
    looked_at: usize,
) -> Vec<Change<T>> {
    let change = |(of, counts, totals): (T, [u64; 2], [u64; 2])| {
        let evidence = evidence(counts, totals);
        let p = (2.0 * looked_at as f64 * (-evidence).exp()).max(f64::MIN_POSITIVE);
        let [a, b] = [0, 1].map(|side| counts[side] as f64 / totals[side] as f64);
        (p <= LEVEL).then_some((evidence, Change { of, a, b, counts, p_value: Some(p) }))
    };
    let mut changes: Vec<_> = shares.filter_map(change).collect();
    changes.sort_by(|a, b| b.0.total_cmp(&a.0));
    changes.into_iter().map(|(_, change)| change).collect()
}
