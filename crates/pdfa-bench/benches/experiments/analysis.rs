//! The analysis of large models, in shapes that are hard for a linear solver, and the test of two logs.

use std::ffi::OsStr;
use std::iter::repeat_n;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context as _, Result};
use pdfa_core::analysis::{CompareOptions, Comparison, Effort, Flow, Suffixes, compare_logs};
use pdfa_core::{
    Alphabet, Backoff, Edge, Pdfa, PdfaBuilder, Random, Sample, SampleBuilder, StateId, Symbol,
    seeded,
};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom, index};

use crate::table::{Cell, Table};
use crate::{Context, row};

/// Makes a model with about so many states, whose stop probabilities are scaled by a factor.
pub type Shape = fn(usize, f64) -> Pdfa;

pub const SHAPES: [(&str, Shape); 6] = [
    ("random", |size, factor| random_graph(size, 0.1 * factor)),
    ("random, stop 1e-9", |size, factor| random_graph(size, 1e-9 * factor)),
    ("cycle, stop 1e-9", |size, factor| {
        plain(size, 1e-9 * factor, |state, _| vec![(state + 1, 1.0)])
    }),
    ("grid, stop 1e-9", |size, factor| {
        let steps = [1, size - 1, size.isqrt(), size - size.isqrt()];
        plain(size, 1e-9 * factor, |state, _| steps.map(|step| (state + step, 1.0)).into())
    }),
    ("clusters linked by 1e-8, stop 1e-9", |size, factor| {
        plain(size, 1e-9 * factor, |state, random| {
            let far = (random.random_range(0..size), 1e-8);
            let near = (0..4).map(|_| (state / 100 * 100 + random.random_range(0..100), 1.0));
            near.chain([far]).collect()
        })
    }),
    ("back-off, 6 symbols for each 100 states", smoothed),
];

pub fn run(context: &Context) -> Result<Vec<Table>> {
    let size = if context.full { 100_000 } else { 2_000 };
    let mut table = Table::new(
        "analysis",
        &format!("Seconds for {size} states; KL and L1 are to a copy that stops 5% more often"),
        &["shape", "visits and entropy", "KL", "L1", "L1 at least", "L1 at most", "µ"],
    );
    for (name, shape) in SHAPES {
        let (model, other) = (shape(size, 1.0), shape(size, 1.05));
        let (_, flow) = timed(|| Ok(Flow::new(&model)?))?;
        let (_, kl) = timed(|| Ok(Comparison::new(&model, &other)?.kl()?))?;
        let (bounds, l1) = timed(|| Ok(Comparison::new(&model, &other)?.l1(Effort::default())?))?;
        let mu = timed(|| Ok(Suffixes::new(&model)?.distinguishability()?));
        let mu = mu.map_or(Cell::from("past a limit"), |(_, seconds)| seconds.into());
        table.push(row![name, flow, kl, l1, bounds.lower, bounds.upper, mu]);
    }
    Ok(vec![table, largest(context)?, logs(context)?])
}

/// The commands on the largest files, and on two back-off models that have little in common.
fn largest(context: &Context) -> Result<Table> {
    let scale = if context.full { 100 } else { 1 };
    let mut table = Table::new(
        "analysis-largest",
        "Whole runs on large models",
        &["command", "models", "MB read", "seconds", "peak MB"],
    );
    let runs = [
        ("info", "random", vec![random_graph(10_000 * scale, 0.02)]),
        ("info", "back-off", vec![smoothed(1_000 * scale, 1.0)]),
        ("compare", "back-off, alike", [1.0, 1.05].map(|by| smoothed(400 * scale, by)).into()),
        ("compare", "back-off, unlike", [400, 401].map(|size| smoothed(size * scale, 1.0)).into()),
    ];
    for (command, shape, models) in runs {
        let paths: Vec<_> =
            (0..models.len()).map(|at| context.scratch(&format!("{at}.json"))).collect();
        let (mut arguments, mut bytes): (Vec<&dyn AsRef<OsStr>>, _) = (vec![&command], 0);
        for (model, path) in models.iter().zip(&paths) {
            model.save(path)?;
            bytes += path.metadata()?.len();
            arguments.push(path);
        }
        let used = context.pdfa(&arguments)?;
        let shape = format!("{shape}, {} states", models[0].state_count());
        table.push(row![
            command,
            shape,
            bytes as f64 / 1e6,
            used.wall_seconds,
            used.peak_megabytes
        ]);
    }
    Ok(table)
}

/// Changes a trace, given a place in it and an activity that is the same for the whole log.
type Change = fn(&mut Vec<Symbol>, usize, Symbol);

/// How often two random parts of one log are said to differ: as they are, and with one part changed.
fn logs(context: &Context) -> Result<Table> {
    const PUBLIC: [&str; 4] = [
        "event-logs/SEPSIS.xes.gz",
        "event-logs/Helpdesk.xes.gz",
        "event-logs/BPI_Challenge_2012_Complete.xes.gz",
        "hdfs/train.txt",
    ];
    let mut table = Table::new(
        "analysis-logs",
        "Share of random pairs of 300 cases with p ≤ 0.05; a change hits a tenth of one side's cases",
        &[
            "log",
            "unchanged",
            "unchanged, 30 against 570",
            "an activity skipped",
            "any step dropped",
            "any two swapped",
        ],
    );
    let shop = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/shop.txt");
    let public = context.data.iter().flat_map(|data| PUBLIC.map(|name| data.join(name)));
    let random = &mut seeded(1);
    for path in [shop].into_iter().chain(public) {
        let (log, _) = Sample::read(std::slice::from_ref(&path), &Default::default())?;
        let mut cases: Vec<_> =
            log.iter().flat_map(|(trace, n)| repeat_n(trace, n as usize)).collect();
        let mut alarms = |first: usize, rounds: u64, change: Change| -> Result<f64> {
            let (rounds, mut alarms) = (if context.full { rounds } else { 2 }, 0.0);
            for seed in 0..rounds {
                let activity = *cases
                    .choose(random)
                    .and_then(|case| case.choose(random))
                    .context("an empty case")?;
                let mut sides = [(); 2].map(|()| SampleBuilder::default());
                for (at, case) in cases.partial_shuffle(random, 600).0.iter().enumerate() {
                    let mut trace = case.to_vec();
                    if at >= first && trace.len() > 1 && random.random_bool(0.1) {
                        change(&mut trace, random.random_range(1..case.len()), activity);
                    }
                    sides[usize::from(at >= first)].add(&trace, 1)?;
                }
                let [a, b] = sides.map(|side| side.build(log.alphabet()));
                let found = compare_logs(&a, &b, &CompareOptions { seed, ..Default::default() })?;
                alarms += f64::from(found.p_value <= 0.05);
            }
            Ok(alarms / rounds as f64)
        };
        table.push(row![
            path.file_name().unwrap_or_default().display().to_string(),
            alarms(300, 200, |_, _, _| {})?,
            alarms(30, 200, |_, _, _| {})?,
            alarms(300, 50, |trace, _, skipped| trace.retain(|&step| step != skipped))?,
            alarms(300, 50, |trace, at, _| _ = trace.remove(at))?,
            alarms(300, 50, |trace, at, _| trace.swap(at - 1, at))?
        ]);
    }
    Ok(table)
}

pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}

fn builder(symbols: usize) -> PdfaBuilder {
    PdfaBuilder::new(Alphabet::from_texts((0..symbols).map(|index| format!("s{index}"))))
}

fn edge(symbol: usize, target: usize, probability: f64) -> Edge {
    Edge { symbol: Symbol::new(symbol), target: StateId::new(target), probability }
}

fn random_graph(size: usize, stop: f64) -> Pdfa {
    plain(size, stop, |_, random| (0..4).map(|_| (random.random_range(0..size), 1.0)).collect())
}

/// `successors` gives a state's targets, which wrap around, each with a rough weight.
fn plain(
    size: usize,
    stop: f64,
    successors: impl Fn(usize, &mut Random) -> Vec<(usize, f64)>,
) -> Pdfa {
    let (mut builder, random) = (builder(5), &mut seeded(1));
    for state in 0..size {
        let mut row = successors(state, random);
        row.iter_mut().for_each(|entry| entry.1 *= random.random_range(0.2..1.0));
        let stop = stop * random.random_range(0.5..1.5);
        let scale = (1.0 - stop) / row.iter().map(|entry| entry.1).sum::<f64>();
        let edges = row.iter().enumerate();
        builder.add_state(
            stop,
            edges.map(|(symbol, &(to, weight))| edge(symbol, to % size, weight * scale)),
            None,
        );
    }
    builder.build().expect("each row is normalised")
}

/// Each state has a few edges, and backs off to one that has them all.
fn smoothed(size: usize, factor: f64) -> Pdfa {
    let (symbols, own, stop) = (size * 6 / 100, 8, 0.05 * factor);
    let (mut builder, random) = (builder(symbols), &mut seeded(1));
    let each = (1.0 - stop) / symbols as f64;
    let root =
        builder.add_state(stop, (0..symbols).map(|symbol| edge(symbol, symbol + 1, each)), None);
    for _ in 1..size {
        let chosen = index::sample(random, symbols, own).into_iter();
        let edges: Vec<_> = chosen
            .map(|symbol| {
                edge(symbol, random.random_range(1..size), random.random_range(0.02..0.1))
            })
            .collect();
        let left = 1.0 - stop - edges.iter().map(|edge| edge.probability).sum::<f64>();
        let weight = left / (each * (symbols - own) as f64);
        builder.add_state(stop, edges, Some(Backoff { weight, target: root }));
    }
    builder.build().expect("each row is normalised")
}
