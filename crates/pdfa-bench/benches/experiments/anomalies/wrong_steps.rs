//! Real process logs, with one wrong step or one slow step put into some of their cases.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context as _, Result};
use pdfa_core::anomaly::{Detector, Names, Verdict};
use pdfa_core::log::{Log, LogBuilder, Time};
use pdfa_core::{Pdfa, Random, Symbol, seeded};
use pdfa_sq_learner::traces::{Config, learn_log};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::detection::average_precision;
use crate::row;
use crate::table::Table;

const LOGS: [&str; 5] =
    ["SEPSIS", "Helpdesk", "BPI_Challenge_2012_Complete", "bpi_challenge_2013_incidents", "nasa"];
/// Each log is split so many times, and each split gets so many faults of either kind.
const SPLITS: u64 = 3;
const FAULTS: usize = 1_000;
/// Only a step that came this often in training is slowed.
const COMMON: usize = 200;

/// A case's symbols, each with its second if that is known.
type Events = Vec<(Symbol, Option<f64>)>;

pub fn run(folder: &Path) -> Result<Table> {
    let title = "Wrong and slow steps in process logs, as means over random splits";
    let columns =
        ["log", "wrong steps: average precision", "slow flagged %", "normal flagged %", "stated %"];
    let mut table = Table::new("anomalies-processes", title, &columns);
    for name in LOGS {
        let log = Log::read(&[folder.join(format!("{name}.xes.gz"))], &Default::default())?;
        let splits: Vec<_> =
            (0..SPLITS).map(|seed| split(&log, &mut seeded(seed))).collect::<Result<_>>()?;
        let mean =
            |at: usize| splits.iter().map(|figures| figures[at]).sum::<f64>() / SPLITS as f64;
        table.push(row![name, mean(0), 100.0 * mean(1), 100.0 * mean(2), 100.0 * mean(3)]);
    }
    Ok(table)
}

/// The table's figures, with half of the cases for training.
fn split(log: &Log, random: &mut Random) -> Result<[f64; 4]> {
    let events = log.cases().map(|case| {
        let time = |step| case.times.get(step).copied().flatten().map(Time::as_f64);
        case.symbols.iter().zip(0..).map(|(&symbol, step)| (symbol, time(step))).collect()
    });
    let mut cases: Vec<Events> = events.filter(|case: &Events| !case.is_empty()).collect();
    cases.shuffle(random);
    let (train, normal) = cases.split_at(cases.len() / 2);
    let learn =
        |cases: &[Events]| anyhow::Ok(learn_log(&build(log, cases)?, &Config::default())?.model);
    let untimed = |cases: &[Events]| -> Vec<Events> {
        cases.iter().map(|case| case.iter().map(|event| (event.0, None)).collect()).collect()
    };

    let (plain, fresh) = (learn(&untimed(train))?, untimed(normal));
    let wrong =
        (0..FAULTS).map(|at| with_fault(&fresh[at % fresh.len()], log.alphabet().len(), random));
    let verdicts = judge(&plain, &build(log, &wrong.chain(fresh.clone()).collect::<Vec<_>>())?);
    let ids: Vec<_> = (0..verdicts.len()).map(|id| id.to_string()).collect();
    let scores = ids.iter().zip(verdicts.iter().map(|verdict| -verdict.p_value.unwrap_or(1.0)));
    let precision = average_precision(scores, &ids[..FAULTS].iter().cloned().collect());

    let timed = learn(train)?;
    let flagged = |cases: &[Events]| {
        let verdicts = judge(&timed, &build(log, cases)?);
        anyhow::Ok(
            verdicts.iter().filter(|verdict| verdict.anomalous).count() as f64 / cases.len() as f64,
        )
    };
    let rate = timed.anomaly_rule().context("the model has no rule")?.false_positive_rate();
    Ok([precision, flagged(&slowed(normal, train, random))?, flagged(normal)?, rate])
}

fn build(names: &Log, cases: &[Events]) -> Result<Log> {
    let mut builder = LogBuilder::default().complete();
    for (id, case) in cases.iter().enumerate() {
        for &(symbol, second) in case {
            let time = second.map(|second| Time::from_milliseconds((1e3 * second).round() as i64));
            builder.add(&id.to_string(), names.alphabet().name(symbol), time)?;
        }
    }
    Ok(builder.build()?)
}

fn judge(model: &Pdfa, log: &Log) -> Vec<Verdict> {
    let (alphabet, renamed) = model.alphabet().union(log.alphabet());
    let mut detector = Detector::new(model, None);
    let verdict = |index| {
        let mut case = log.case(index);
        let symbols: Vec<_> = case.symbols.iter().map(|symbol| renamed[symbol.index()]).collect();
        case.symbols = &symbols;
        detector.judge_case(case, Names { alphabet: &alphabet, slots: log.slots() })
    };
    (0..log.cases().len()).map(verdict).collect()
}

/// A case with one or two steps skipped, repeated or moved, or with one inserted. These are the
/// kinds of fault in Nolle et al., "BINet" (2019).
fn with_fault(case: &Events, symbols: usize, random: &mut Random) -> Events {
    loop {
        let (mut wrong, size) = (case.clone(), random.random_range(1..=2).min(case.len()));
        let at = random.random_range(0..=case.len() - size);
        let part = &case[at..at + size];
        let (removed, to, added) = match if case.len() > 2 { random.random_range(0..5) } else { 0 }
        {
            0 => (0, at, vec![(Symbol::new(random.random_range(0..symbols)), None)]),
            1 => (size, at, Vec::new()),
            2 => (0, at + size + random.random_range(0..=5), part.to_vec()),
            _ => (size, (at + random.random_range(0..=10)).saturating_sub(5), part.to_vec()),
        };
        wrong.drain(at..at + removed);
        let to = to.min(wrong.len());
        wrong.splice(to..to, added);
        if wrong != *case {
            return wrong;
        }
    }
}

/// Cases in each of which one common step takes ten times its longest wait in training.
fn slowed(cases: &[Events], train: &[Events], random: &mut Random) -> Vec<Events> {
    let step =
        |pair: &[(Symbol, Option<f64>)]| Some(((pair[0].0, pair[1].0), pair[1].1? - pair[0].1?));
    let mut seen: HashMap<_, (usize, f64)> = HashMap::new();
    for (pair, wait) in train.iter().flat_map(|case| case.windows(2)).filter_map(step) {
        let (count, longest) = seen.entry(pair).or_default();
        (*count, *longest) = (*count + 1, longest.max(wait));
    }
    seen.retain(|_, &mut (count, longest)| count >= COMMON && longest > 0.0);
    let slow = |case: &Events| {
        let delays = case.windows(2).zip(1..).filter_map(|(events, at)| {
            let (pair, wait) = step(events)?;
            Some((at, 10.0 * seen.get(&pair)?.1 - wait))
        });
        let &(at, delay): &(usize, f64) = delays.collect::<Vec<_>>().choose(random)?;
        let mut case = case.clone();
        case[at..].iter_mut().for_each(|event| event.1 = event.1.map(|second| second + delay));
        Some(case)
    };
    cases.iter().take(FAULTS).filter_map(slow).collect()
}
