//! `pdfa compare`.

mod estimates;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use pdfa_core::Pdfa;
use pdfa_core::analysis::{
    AnalysisError, Comparison, Effort, StateDifference, TraceDifference, TraceDifferences,
};
use pdfa_core::escape::STOP;
use serde::Serialize;

use crate::Usage;
use crate::report::answers::{Figure, Names, both, top_parser, visible};
use crate::system::output::Output;
use crate::system::{input, terminal};

/// Bounds on L1 that are further apart than this get an estimate from draws beside them.
const WIDE: f64 = 0.05;

/// Measure how far apart two models are, and show where they differ most
#[derive(clap::Args)]
pub struct Args {
    /// A model file
    a: PathBuf,
    /// Another. Symbols are matched by name, and the alphabets may differ
    b: PathBuf,
    /// How many traces and states to list
    #[arg(long, default_value_t = 10, value_name = "N", value_parser = top_parser())]
    top: usize,
    /// Work this many times as hard for tight bounds
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    effort: u16,
    /// For the estimates that very large, unlike models need
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print JSON, with every digit
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Answer<'a> {
    /// Whether every pair of states was followed. If not, a finite KL divergence is from draws.
    exact: bool,
    l1: f64,
    l1_bounds: [f64; 2],
    /// At 95% confidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    l1_interval: Option<[f64; 2]>,
    kl_a_b: Option<Figure>,
    kl_b_a: Option<Figure>,
    traces: Vec<TraceRow<'a>>,
    other_traces_differ_at_most: f64,
    states: Vec<StateRow<'a>>,
}

#[derive(Serialize)]
struct TraceRow<'a> {
    trace: Names<'a>,
    a: f64,
    b: f64,
}

#[derive(Serialize)]
struct StateRow<'a> {
    states: [usize; 2],
    prefix: Names<'a>,
    visits: [Figure; 2],
    hellinger: f64,
    /// The symbol whose probability differs most there, or none for stopping.
    next: Option<&'a str>,
    a: f64,
    b: f64,
}

impl Args {
    pub fn run(self) -> Result<()> {
        if input::is_standard(&self.a) && input::is_standard(&self.b) {
            return Err(Usage("only one model can come from standard input".to_owned()).into());
        }
        let models = [&input::model(&self.a)?, &input::model(&self.b)?];
        let spinner = terminal::spinner("comparing");
        let (differences, answer) = both(
            || TraceDifferences::new(models[0], models[1], self.top),
            || self.distances(models),
        );
        let (differences, mut answer) = (differences?, answer?);
        answer.add_traces(&differences);
        answer.estimate_l1(models, self.seed);
        drop(spinner);
        if self.json {
            return Output::Standard.write_json(&answer);
        }
        Output::Standard.write(|out| Ok(answer.write(out)?))
    }

    fn distances<'a>(&self, [a, b]: [&'a Pdfa; 2]) -> Result<Answer<'a>> {
        let edges = Comparison::allowance(a, b) * usize::from(self.effort);
        let whole = Some(Comparison::within(a, b, edges)?).filter(Comparison::is_complete);
        // If some pairs must be left out, the likeliest tenth gives nearly as good bounds.
        let comparison = whole.map_or_else(|| Comparison::within(a, b, edges / 10), Ok)?;
        let steps = Effort::default().steps * u64::from(self.effort);
        let or_drawn = |kl, from, to| match kl {
            Err(AnalysisError::TooManyPairs(_)) => {
                Ok(estimates::kl(from, to, self.seed).map(Figure))
            }
            known => known.map(|kl| Some(Figure(kl))),
        };
        let (bounds, rest) = both(
            || comparison.l1(Effort { steps, ..Effort::default() }),
            || (comparison.kl(), comparison.reverse_kl(), comparison.differing_states(self.top)),
        );
        let (bounds, (kl, reverse_kl, states)) = (bounds?, rest);
        Ok(Answer {
            exact: comparison.is_complete(),
            l1_bounds: [bounds.lower, bounds.upper],
            kl_a_b: or_drawn(kl, a, b)?,
            kl_b_a: or_drawn(reverse_kl, b, a)?,
            states: states?.iter().map(|state| StateRow::new([a, b], state)).collect(),
            ..Answer::default()
        })
    }
}

impl<'a> StateRow<'a> {
    fn new(models: [&'a Pdfa; 2], difference: &StateDifference) -> Self {
        let states = difference.pair.states;
        let stops = [0, 1].map(|side| models[side].stop(states[side]));
        let mut outcomes = BTreeMap::from([(None, stops)]);
        for (side, model) in models.iter().enumerate() {
            for edge in model.row(states[side]) {
                let name = model.alphabet().name(edge.symbol);
                outcomes.entry(Some(name)).or_default()[side] = edge.probability;
            }
        }
        let gap = |(_, [a, b]): &(_, [f64; 2])| (a - b).abs();
        let widest = outcomes.into_iter().max_by(|x, y| gap(x).total_cmp(&gap(y)));
        let (next, [a, b]) = widest.unwrap_or((None, stops));
        Self {
            states: states.map(|state| state.index()),
            prefix: Names::new(models[0].alphabet(), &difference.prefix),
            visits: difference.pair.visits.map(Figure),
            hellinger: difference.distance,
            next,
            a,
            b,
        }
    }
}

impl<'a> Answer<'a> {
    fn add_traces(&mut self, found: &'a TraceDifferences) {
        let row = |trace: &TraceDifference| TraceRow {
            trace: Names::new(&found.alphabet, &trace.symbols),
            a: trace.probabilities[0],
            b: trace.probabilities[1],
        };
        self.traces = found.traces.iter().map(row).collect();
        self.other_traces_differ_at_most = found.others_at_most;
        let listed: f64 = found.traces.iter().map(TraceDifference::size).sum();
        if listed > self.l1_bounds[0] {
            self.l1_bounds[0] = listed.min(self.l1_bounds[1]);
        }
    }

    fn estimate_l1(&mut self, [a, b]: [&Pdfa; 2], seed: u64) {
        let [lower, upper] = self.l1_bounds;
        self.l1 = lower.midpoint(upper);
        if upper - lower > WIDE {
            let (drawn, bounded) = (estimates::l1(a, b, seed), |l1: f64| l1.clamp(lower, upper));
            (self.l1, self.l1_interval) = (bounded(drawn.l1), Some(drawn.interval.map(bounded)));
        }
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        self.write_distances(out)?;
        if !self.traces.is_empty() {
            writeln!(out, "\nTraces that differ most\n  {:>9}  {:>9}", "A", "B")?;
        }
        for TraceRow { trace, a, b } in &self.traces {
            writeln!(out, "  {:>9}  {:>9}  {trace}", Figure(*a), Figure(*b))?;
        }
        if self
            .traces
            .last()
            .is_some_and(|last| self.other_traces_differ_at_most > (last.a - last.b).abs())
        {
            let most = Figure(self.other_traces_differ_at_most);
            writeln!(
                out,
                "  The search reached its limit; other traces may differ by up to {most}."
            )?;
        }
        if !self.states.is_empty() {
            writeln!(out, "\nStates that differ most, weighted by how often they are visited")?;
            writeln!(out, "  {:>9}  {:>9}", "A", "B")?;
        }
        for StateRow { states: [p, q], prefix, next, a, b, .. } in &self.states {
            let (a, b, next) = (Figure(*a), Figure(*b), next.map_or(STOP.to_owned(), visible));
            writeln!(out, "  {a:>9}  {b:>9}  {next}  after  {prefix}  (states {p} and {q})")?;
        }
        Ok(())
    }

    fn write_distances(&self, out: &mut impl Write) -> io::Result<()> {
        let [lower, upper] = self.l1_bounds.map(|bound| Figure(bound).to_string());
        let bounds = if lower == upper { lower } else { format!("{lower} to {upper}") };
        writeln!(out, "L1 distance  {bounds} (0 is the same, 2 is nothing in common)")?;
        if let Some(interval) = self.l1_interval {
            let (l1, [low, high]) = (Figure(self.l1), interval.map(Figure));
            writeln!(
                out,
                "             about {l1} by random draws; {low} to {high} at 95% confidence"
            )?;
        }
        for (name, kl) in [("KL(A ‖ B)", self.kl_a_b), ("KL(B ‖ A)", self.kl_b_a)] {
            match kl {
                Some(kl) if self.exact || kl.0.is_infinite() => {
                    writeln!(out, "{name}    {kl} nats a trace")?
                }
                Some(kl) => writeln!(out, "{name}    about {kl} nats a trace, by random draws")?,
                None => writeln!(out, "{name}    unknown: the traces are too long to draw")?,
            }
        }
        if !self.exact {
            writeln!(
                out,
                "The models have too many pairs of states for exact figures; --effort allows more."
            )?;
        }
        Ok(())
    }
}
