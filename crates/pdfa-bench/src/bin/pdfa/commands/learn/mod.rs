//! `pdfa learn`.

mod published;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use pdfa_bench::jobs::{
    self, LearnParams, LearnStats, LearnedModel, PublishedStats, Spelling, Stats,
};

use self::published::PublishedOptions;
use crate::options::traces::TraceOptions;
use crate::options::values::at_least_one;
use crate::system::input;
use crate::system::output::Output;
use crate::system::terminal::{self, OnSignal};

/// Learn a model from traces, or from a known target through queries
#[derive(clap::Args)]
pub struct Args {
    /// The files of traces to learn from, or - for standard input
    #[arg(required_unless_present = "target")]
    traces: Vec<PathBuf>,
    /// Where to write the model [default: standard output]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Also try hidden states. This takes some seconds, and gives a larger and more accurate model
    /// of a source with noise, mixed populations or hidden causes
    #[arg(long, conflicts_with = "no_smoothing")]
    thorough: bool,
    /// Look for the best model with at most N states, for reading
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    max_states: Option<NonZeroUsize>,
    /// Keep to the edges seen, so that any other step is impossible
    #[arg(long)]
    no_smoothing: bool,
    /// The share of these traces that may be abnormal, which the anomaly rule then sets aside
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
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

/// A model, with the figures of the learner that made it.
#[allow(clippy::large_enum_variant, reason = "there is only one")]
pub enum Learned {
    Usual(LearnedModel<LearnStats>),
    Published(LearnedModel<PublishedStats>),
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (start, inputs) = (Instant::now(), self.inputs());
        let outputs = Output::with_stats(self.output.as_deref(), self.stats.as_deref(), &inputs)?;
        match self.learn()? {
            Learned::Usual(learned) => save(learned, outputs, start),
            Learned::Published(learned) => save(learned, outputs, start),
        }
    }

    pub fn learn(&self) -> Result<Learned> {
        let params = LearnParams {
            max_states: self.max_states,
            smoothing: !self.no_smoothing,
            seed: self.seed,
            anomaly_rule: !self.no_anomaly_rule,
            contamination: self.contamination,
            discount_copies: !self.keep_copies,
            thorough: self.thorough,
        };
        let published = self.published.for_target();
        params.check().and(published.check())?;
        let (inputs, run) = (self.inputs(), terminal::run(OnSignal::Abort));
        if let Some(target) = &self.published.target {
            let learned = jobs::learn_target(&input::model(target)?, &published, &run);
            return input::blame(learned, &inputs).map(Learned::Published);
        }
        let log = self.reading.read_to_learn(&self.traces)?;
        match self.published.for_sample() {
            Some(params) => input::blame(jobs::learn_published(&log, &params, &run), &inputs)
                .map(Learned::Published),
            None => input::blame(jobs::learn(&log, &params, &run), &inputs).map(Learned::Usual),
        }
    }

    fn inputs(&self) -> Vec<&Path> {
        self.traces.iter().chain(&self.published.target).map(PathBuf::as_path).collect()
    }
}

fn save(
    mut learned: LearnedModel<impl Stats>,
    (output, stats_file): (Output, Option<Output>),
    start: Instant,
) -> Result<()> {
    output.write_model(&learned.model)?;
    learned.stats.set_duration(start.elapsed());
    stats_file.map(|file| file.write_json(&learned.stats)).transpose()?;
    terminal::say(learned.summary(Spelling::Flags));
    Ok(())
}
