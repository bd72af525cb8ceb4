//! `pdfa learn`.

mod published;
mod summary;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use pdfa_core::Sample;
use pdfa_sq_learner::traces::{Config, Learned, NoTraces, Stage, learn_with_progress};

use self::published::{PublishedOptions, Run, learn_sample};
use self::summary::Stats;
use super::score::share;
use crate::options::traces::TraceOptions;
use crate::options::values::at_least_one;
use crate::system::output::Output;
use crate::system::{input, terminal};

/// Learn a model from traces, or from a known target through queries
#[derive(clap::Args)]
pub struct Args {
    /// The files of traces to learn from, or - for standard input
    #[arg(required_unless_present = "target")]
    traces: Vec<PathBuf>,
    /// Where to write the model [default: standard output]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Look for the best model with at most N states, for reading
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    max_states: Option<NonZeroUsize>,
    /// Keep to the edges seen, so that any other step is impossible
    #[arg(long)]
    no_smoothing: bool,
    /// The share of these traces that may be abnormal, which the anomaly rule then sets aside
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = share)]
    contamination: f64,
    /// Write a model alone, with which `score` flags only impossible traces. This is quicker
    #[arg(long, conflicts_with = "contamination")]
    no_anomaly_rule: bool,
    /// Count every repeat of a trace as independent, even where the repeats look like copies
    #[arg(long)]
    keep_copies: bool,
    /// Chooses the tenth of the traces that is held out to measure the model
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write the summary's figures, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    reading: TraceOptions,
    #[command(flatten)]
    published: PublishedOptions,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let start = Instant::now();
        let inputs = self.traces.iter().chain(&self.published.target);
        let inputs: Vec<_> = inputs.map(PathBuf::as_path).collect();
        let names = || inputs.iter().map(|path| input::name(path)).collect::<Vec<_>>().join(", ");
        let (output, stats_file) =
            Output::with_stats(self.output.as_deref(), self.stats.as_deref(), &inputs)?;

        let finish = |run: Run| {
            output.write_model(&run.model)?;
            stats_file.as_ref().map(|file| file.write_json(&run.stats)).transpose()?;
            terminal::say(run.summary);
            Ok(())
        };
        if let Some(target) = &self.published.target {
            return finish(self.published.learn_target(target, start)?);
        }
        let (sample, report) = self.reading.read_sample(&self.traces)?;
        if let Some(settings) = self.published.for_sample() {
            return finish(learn_sample(settings, &sample, &report, start).with_context(names)?);
        }
        let config = Config {
            max_states: self.max_states,
            smoothing: !self.no_smoothing,
            seed: self.seed,
            anomaly_rule: !self.no_anomaly_rule,
            contamination: self.contamination,
            discount_copies: !self.keep_copies,
        };
        let learned = learn_showing_progress(&sample, &config).with_context(names)?;
        output.write_model(&learned.model)?;
        let stats = Stats::new(&sample, &learned, start);
        stats_file.map(|file| file.write_json(&stats)).transpose()?;
        terminal::say(stats.summary(&learned.model, &report, &config));
        Ok(())
    }
}

fn learn_showing_progress(sample: &Sample, config: &Config) -> Result<Learned, NoTraces> {
    let bar = terminal::progress("learning from", None).with_position(sample.trace_count());
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    learn_with_progress(sample, config, |stage| {
        bar.set_message(match stage {
            Stage::Trial => "traces: trying nine tenths",
            Stage::Shrinking => "traces: looking for a smaller model",
            _ => "traces: using them all",
        });
    })
}
