//! `pdfa learn`.

mod published;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use pdfa_core::traces::Report;
use pdfa_core::{Pdfa, Sample};
use pdfa_sq_learner::traces::{Config, HeldOut, Learned, Stage, learn_with_progress};

use self::published::{PublishedOptions, Run, learn_sample};
use crate::options::traces::TraceOptions;
use crate::options::values::at_least_one;
use crate::system::output::Output;
use crate::system::{input, terminal};
use pdfa_core::internal::counted;

/// The summary of a larger model says how to get a small one.
const MANY_STATES: usize = 200;

/// Learn a model from traces, or from a known target through queries
#[derive(clap::Args)]
pub struct Args {
    /// The traces to learn from, or - for standard input
    #[arg(required_unless_present = "target")]
    traces: Option<PathBuf>,
    /// Where to write the model [default: standard output]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Look for the best model with at most N states, for reading
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    max_states: Option<NonZeroUsize>,
    /// Keep to the edges seen, so that any other step is impossible
    #[arg(long)]
    no_smoothing: bool,
    /// Chooses the tenth of the traces that is held out to measure the model
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write the model's size, the time taken and the held-out figures, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    reading: TraceOptions,
    #[command(flatten)]
    published: PublishedOptions,
}

/// A finished run, as `--stats` has it.
#[derive(serde::Serialize)]
struct Stats {
    states: usize,
    transitions: usize,
    seconds: f64,
    skeleton_states: usize,
    traces: u64,
    symbols: u64,
    held_out_traces: u64,
    held_out_impossible: u64,
    held_out_bits_per_symbol: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unlimited_states: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unlimited_held_out_bits_per_symbol: Option<f64>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let start = Instant::now();
        let path = self.traces.as_ref().or(self.published.target.as_ref());
        let path = path.expect("the traces or a target are required");
        let (output, stats_file) =
            Output::with_stats(self.output.as_deref(), self.stats.as_deref(), &[path])?;

        let finish = |run: Run| {
            output.write_model(&run.model)?;
            stats_file.as_ref().map(|file| file.write_json(&run.stats)).transpose()?;
            terminal::say(run.summary);
            Ok(())
        };
        if self.traces.is_none() {
            return finish(self.published.learn_target(path, start)?);
        }
        let (sample, report) = self.reading.sample(path)?;
        if let Some(settings) = self.published.for_sample() {
            return finish(
                learn_sample(settings, &sample, &report, start)
                    .with_context(|| input::name(path))?,
            );
        }
        let mut learned = self.learn(&sample, path)?;
        learned.model = learned.model.with_separator(report.format.separator());
        output.write_model(&learned.model)?;
        let stats = Stats::new(&sample, &learned, start);
        stats_file.map(|file| file.write_json(&stats)).transpose()?;
        terminal::say(stats.summary(&learned.model, &report));
        Ok(())
    }

    fn learn(&self, sample: &Sample, path: &Path) -> Result<Learned> {
        let config = Config {
            max_states: self.max_states,
            smoothing: !self.no_smoothing,
            seed: self.seed,
            ..Config::default()
        };
        let bar = terminal::progress("learning from", None).with_position(sample.trace_count());
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        let show = |stage| {
            bar.set_message(match stage {
                Stage::Trial => "traces: trying nine tenths",
                Stage::Shrinking => "traces: looking for a smaller model",
                _ => "traces: using them all",
            });
        };
        learn_with_progress(sample, &config, show).with_context(|| input::name(path))
    }
}

impl Stats {
    fn new(sample: &Sample, learned: &Learned, start: Instant) -> Self {
        let bits = |held_out: Option<HeldOut>| held_out?.bits_per_symbol;
        Self {
            states: learned.model.state_count(),
            transitions: learned.model.transition_count(),
            seconds: start.elapsed().as_secs_f64(),
            skeleton_states: learned.skeleton_states,
            traces: sample.trace_count(),
            symbols: sample.symbol_count(),
            held_out_traces: learned.held_out.map_or(0, |held_out| held_out.traces),
            held_out_impossible: learned.held_out.map_or(0, |held_out| held_out.impossible),
            held_out_bits_per_symbol: bits(learned.held_out),
            unlimited_states: learned.unlimited.map(|model| model.states),
            unlimited_held_out_bits_per_symbol: learned
                .unlimited
                .and_then(|model| bits(model.held_out)),
        }
    }

    fn summary(&self, model: &Pdfa, report: &Report) -> String {
        let (traces, symbols) = (counted(self.traces, "trace"), counted(self.symbols, "symbol"));
        let (states, seconds) = (counted(self.states, "state"), self.seconds);
        let transitions = counted(self.transitions, "transition");
        let kinds = counted(model.alphabet().len(), "kind");
        let mut lines = vec![
            format!("read {traces}, with {symbols} of {kinds} ({report})"),
            format!("learned {states} and {transitions} in {seconds:.2} s"),
            self.held_out_line(),
        ];
        if let Some(states) = self.unlimited_states {
            let both = self.held_out_bits_per_symbol.zip(self.unlimited_held_out_bits_per_symbol);
            let cost = both.map_or("an unknown number of".to_owned(), |(limited, unlimited)| {
                format!("{:.3}", limited - unlimited)
            });
            lines.push(format!("--max-states costs {cost} bits a symbol, against {states} states"));
        } else if self.states > MANY_STATES {
            lines.push("for a model to read, learn again with --max-states 50".to_owned());
        }
        lines.join("\n")
    }

    fn held_out_line(&self) -> String {
        let Self { held_out_traces: traces, held_out_impossible: impossible, .. } = *self;
        let caveat = "a measurement, with no guarantee";
        match self.held_out_bits_per_symbol {
            _ if traces == 0 => {
                "held-out: none, and so no anomaly threshold: that takes 10 traces".to_owned()
            }
            None => format!("held-out: all {traces} traces impossible, so no bits a symbol"),
            Some(bits) if impossible == 0 => {
                format!(
                    "held-out: {bits:.3} bits a symbol on {} ({caveat})",
                    counted(traces, "trace")
                )
            }
            Some(bits) => format!(
                "held-out: {impossible} of {traces} traces impossible, and {bits:.3} bits a symbol on the rest ({caveat})"
            ),
        }
    }
}
