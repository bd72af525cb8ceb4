//! `pdfa extract`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use pdfa_bench::jobs::{ExtractParams, Spelling, extract};
use pdfa_omit_zero::Algorithm;
use pdfa_oracles::source::Request;
use pdfa_oracles::{SampledEquivalence, StandardPartition};

use crate::options::budget::BudgetOptions;
use crate::options::source::{SourceOptions, ThenOption};
use crate::system::output::Output;
use crate::system::terminal::{self, OnSignal};

const CHECKS: &str = "Checking a source that is not a model file";

/// Extract an automaton from a language model, with Omit-Zero
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pdfa extract hf:openai-community/gpt2 --pattern '\\.[0-9]+' --max-seconds 10 -o digits.json
  pdfa extract hf:openai-community/gpt2 --prompt 'I rolled a' --pattern ' [1-6]' --conditioned
  pdfa extract 'cmd:python3 serve.py' --cache answers.jsonl -o model.json
  pdfa extract model.json --partition quantize:10 -o coarser.json")]
pub struct Args {
    /// Where to write the model [default: standard output]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Condition the source on its constraint, instead of masking it a step at a time
    #[arg(long, conflicts_with_all = ["top_k", "top_p"])]
    conditioned: bool,
    /// Which distributions count as the same: exact, relative:R, quantize:K, top:K or rank:K
    #[arg(long, default_value_t)]
    partition: StandardPartition,
    /// The learner, or one of its paper's baselines
    #[arg(long, value_enum, default_value_t = AlgorithmName::OmitZero)]
    algorithm: AlgorithmName,
    /// The same seed gives the same model
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write the run's figures to this file, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    pub source: SourceOptions,
    #[command(flatten)]
    then: ThenOption,
    #[command(flatten)]
    pub budget: BudgetOptions,

    /// Accept a result once its draws differ from the source with at most this probability
    #[arg(long, value_name = "E", default_value_t = SampledEquivalence::EPSILON, help_heading = CHECKS)]
    epsilon: f64,
    /// The chance of accepting one that does not meet that
    #[arg(long, value_name = "D", default_value_t = SampledEquivalence::DELTA, help_heading = CHECKS)]
    delta: f64,
    /// Compare only this many symbols of each draw
    #[arg(long, value_name = "N", default_value_t = SampledEquivalence::MAX_LENGTH, help_heading = CHECKS)]
    max_length: usize,
    /// About how many more prefixes to ask about, to measure L1 [default: as many again, or a
    /// tenth if a budget ran out; at least 200]
    #[arg(long, value_name = "N", help_heading = CHECKS)]
    fidelity_queries: Option<usize>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum AlgorithmName {
    OmitZero,
    Qnt,
    TeacherFilter,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (start, budget) = (Instant::now(), self.budget.budget()?);
        let params = self.params()?;
        let (model_path, stats_path) = (self.output.as_deref(), self.stats.as_deref());
        let (output, stats) = Output::with_stats(model_path, stats_path, &self.source.files())?;
        let mut source = self.source.open(&budget)?;

        let run = terminal::run(OnSignal::Cancel).with_budget(budget);
        let mut result = self.source.named(extract(&mut source, &params, &run))?;
        output.write_model(&result.model)?;
        result.stats.seconds = start.elapsed().as_secs_f64();
        stats.map(|stats| stats.write_json(&result.stats)).transpose()?;
        terminal::say(result.summary(Spelling::Flags));
        Ok(())
    }

    pub fn params(&self) -> Result<ExtractParams> {
        let Self { partition, conditioned, fidelity_queries, seed, .. } = *self;
        let check = SampledEquivalence::new(self.epsilon, self.delta, self.max_length, seed)?;
        let algorithm = match self.algorithm {
            AlgorithmName::OmitZero => Algorithm::OmitZero,
            AlgorithmName::Qnt => Algorithm::Qnt,
            AlgorithmName::TeacherFilter => Algorithm::TeacherFilter,
        };
        let request = Request { then: self.then.then, ..self.source.request()? };
        request.check_conditioning(conditioned)?;
        Ok(ExtractParams {
            request,
            partition,
            algorithm,
            conditioned,
            check,
            fidelity_queries,
            seed,
        })
    }
}
