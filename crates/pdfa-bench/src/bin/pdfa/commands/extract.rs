//! `pdfa extract`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use pdfa_omit_zero::{Algorithm, Config, Extraction, Fidelity, Learner, Statistics, Status};
use pdfa_oracles::budget::{Budget, Limit};
use pdfa_oracles::cache::{CacheFile, PrefixCache};
use pdfa_oracles::equivalence::ExactEquivalence;
use pdfa_oracles::{
    AutomatonModel, EquivalenceOracle, LanguageModel, SampledEquivalence, StandardPartition,
};

use crate::Usage;
use crate::options::source::{Source, SourceOptions};
use crate::options::values::{at_least_one, seconds};
use crate::system::output::Output;
use crate::system::{signals, terminal};
use pdfa_core::internal::counted;

const BUDGETS: &str = "Budgets (each gives a valid model, as does Ctrl-C)";
const CHECKS: &str = "Checking a source that is not a model file";

/// Under a minute of GPT-2 on two cores.
const DEFAULT_QUERIES: usize = 40_000;
/// Keeps a model over a whole vocabulary to a size that can be loaded at once.
const DEFAULT_PROBABILITIES: usize = 3_000_000;
/// What keeps memory in bounds when the user has set the budget.
const MOST_PROBABILITIES: usize = 100_000_000;

/// Extract an automaton from a language model, with Omit-Zero
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pdfa extract hf:openai-community/gpt2 --pattern '\\.[0-9]+' --max-seconds 10 -o digits.json
  pdfa extract 'cmd:python3 serve.py' --cache answers.jsonl -o model.json
  pdfa extract model.json --partition quantize:10 -o coarser.json")]
pub struct Args {
    /// Where to write the model [default: standard output]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Which distributions count as the same: exact, relative:R, quantize:K, top:K or rank:K
    #[arg(long, default_value_t)]
    partition: StandardPartition,
    /// The learner, or one of its paper's baselines
    #[arg(long, value_enum, default_value_t = AlgorithmName::OmitZero)]
    algorithm: AlgorithmName,
    /// Keep the source's answers in this file, and use those that are in it
    #[arg(long, value_name = "FILE")]
    cache: Option<PathBuf>,
    /// The same seed gives the same model
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write the run's figures to this file, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    source: SourceOptions,

    /// The most states in the result
    #[arg(long, value_name = "N", help_heading = BUDGETS, value_parser = at_least_one)]
    max_states: Option<NonZeroUsize>,
    /// The most prefixes to ask about [default: 40000, except for a model file or with --max-seconds]
    #[arg(long, value_name = "N", help_heading = BUDGETS, value_parser = at_least_one)]
    max_queries: Option<NonZeroUsize>,
    /// The most time to learn for, from the start. Measuring L1 may add a fifth, or a second
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = BUDGETS)]
    max_seconds: Option<Duration>,
    /// The most probabilities to hold, at about 100 bytes each [default: 3 million; 100 million with
    /// another budget; none for a model file]
    #[arg(long, value_name = "N", help_heading = BUDGETS, value_parser = at_least_one)]
    max_probabilities: Option<NonZeroUsize>,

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

/// A finished run, as `--stats` has it.
#[derive(serde::Serialize)]
struct Report {
    states: usize,
    transitions: usize,
    seconds: f64,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    budget: Option<Limit>,
    queries: usize,
    fidelity_queries: usize,
    undefined_queries: usize,
    equivalence_queries: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    cached_answers: Option<usize>,
    l1: f64,
    l1_interval: [f64; 2],
    l1_draws: usize,
    l1_cut_draws: usize,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let start = Instant::now();
        let oracle = SampledEquivalence::new(self.epsilon, self.delta, self.max_length, self.seed);
        let oracle = oracle.map_err(|error| Usage(error.to_string()))?;
        let mut files = self.source.files();
        files.extend(self.cache.as_deref());
        let (output, stats) =
            Output::with_stats(self.output.as_deref(), self.stats.as_deref(), &files)?;

        let budget = self.budget(start);
        let ((extraction, fidelity), cached_answers) = match self.source.open_to_extract(&budget)? {
            Source::Automaton { model: mut target, guide } => {
                // Only QNT looks behind zero-probability edges, and the rest fits in cache better.
                if !matches!(self.algorithm, AlgorithmName::Qnt) {
                    *target = target.trim();
                }
                self.with_cache(AutomatonModel::new(&*target).keeping_to(guide), |model| {
                    let (extraction, _) =
                        self.learn(model, ExactEquivalence::new(&target), &budget)?;
                    let fidelity =
                        Fidelity::against_automaton(&extraction.model, &target, self.seed);
                    Ok((extraction, fidelity))
                })?
            }
            Source::Model(model) => self.with_cache(model, |model| {
                let (extraction, cache) = self.learn(model, oracle, &budget)?;
                let fidelity = self.measure(&extraction, cache, start)?;
                Ok((extraction, fidelity))
            })?,
        };
        output.write_model(&extraction.model)?;
        let report = Report::new(&extraction, fidelity, cached_answers, start);
        stats.map(|stats| stats.write_json(&report)).transpose()?;
        terminal::say(self.summary(&report, extraction.status));
        Ok(())
    }

    fn budget(&self, start: Instant) -> Budget {
        let mut budget = Budget {
            states: self.max_states.map(NonZeroUsize::get),
            queries: self.max_queries.map(NonZeroUsize::get),
            probabilities: self.max_probabilities.map(NonZeroUsize::get),
            deadline: self.max_seconds.map(|seconds| start + seconds),
            ..Budget::default()
        };
        if !self.source.is_model_file() {
            let probabilities =
                if budget.is_limited() { MOST_PROBABILITIES } else { DEFAULT_PROBABILITIES };
            budget.probabilities.get_or_insert(probabilities);
            budget.queries =
                budget.queries.or(self.max_seconds.is_none().then_some(DEFAULT_QUERIES));
        }
        budget
    }

    /// Does the work through the cache file, if there is one, and counts the answers found in it.
    fn with_cache<T>(
        &self,
        mut model: impl LanguageModel,
        work: impl FnOnce(&mut dyn LanguageModel) -> Result<T>,
    ) -> Result<(T, Option<usize>)> {
        let Some(path) = &self.cache else { return Ok((work(&mut model)?, None)) };
        let mut cached = CacheFile::open(model, path)?;
        Ok((work(&mut cached)?, Some(cached.hits())))
    }

    fn learn<'m>(
        &self,
        model: &'m mut dyn LanguageModel,
        oracle: impl EquivalenceOracle + 'm,
        budget: &Budget,
    ) -> Result<(Extraction, PrefixCache<'m>)> {
        let algorithm = match self.algorithm {
            AlgorithmName::OmitZero => Algorithm::OmitZero,
            AlgorithmName::Qnt => Algorithm::Qnt,
            AlgorithmName::TeacherFilter => Algorithm::TeacherFilter,
        };
        signals::next_raises(&budget.interrupt);
        let bar = terminal::progress("queries", budget.queries.map(|queries| queries as u64));
        let mut learner = Learner::new(
            model,
            self.partition,
            oracle,
            Config { algorithm, budget: budget.clone() },
        )?;
        while learner.step()?.is_none() {
            let Statistics { states, open_edges, queries, .. } = learner.statistics();
            bar.set_position(queries as u64);
            bar.set_message(format!("{states} states, {open_edges} open edges"));
        }
        Ok((learner.run()?, learner.into_cache()))
    }

    fn measure(
        &self,
        extraction: &Extraction,
        cache: PrefixCache<'_>,
        start: Instant,
    ) -> Result<Fidelity> {
        let is_hurried =
            self.max_seconds.is_some() || extraction.status == Status::Budget(Limit::Interrupt);
        let allowance = (start.elapsed() / 5).max(Duration::from_secs(1));
        let clock = Budget {
            deadline: is_hurried.then(|| Instant::now() + allowance),
            ..Budget::default()
        };
        signals::next_raises(&clock.interrupt);
        let share = if matches!(extraction.status, Status::Budget(_)) { 10 } else { 1 };
        let queries =
            self.fidelity_queries.unwrap_or((extraction.statistics.queries / share).max(200));
        let bar = terminal::progress("measuring L1", None);
        bar.tick();
        Ok(Fidelity::against_model(&extraction.model, cache, queries, clock, self.seed)?)
    }

    fn summary(&self, report: &Report, status: Status) -> String {
        let Report { seconds, l1, l1_interval: [low, high], .. } = report;
        let (states, transitions) =
            (counted(report.states, "state"), counted(report.transitions, "transition"));
        let queries = counted(report.queries, "query");
        let cached = report
            .cached_answers
            .map_or(String::new(), |hits| format!("; the cache file gave {hits} answers"));
        let (partition, Self { epsilon, delta, max_length, .. }) = (self.partition, self);
        let meaning = match status {
            Status::Exact => format!("equivalent to the source up to {partition}"),
            Status::Sampled => format!(
                "passed a sampled check up to {partition} (epsilon {epsilon}, delta {delta}, up to {max_length} symbols)"
            ),
            Status::Budget(limit) => {
                let option = match limit {
                    Limit::States => " (see --max-states)",
                    Limit::Queries => " (see --max-queries)",
                    Limit::Probabilities => " (see --max-probabilities)",
                    Limit::Time => " (see --max-seconds)",
                    Limit::Interrupt => "",
                };
                format!("{limit}{option}")
            }
        };
        let evidence = match (report.l1_draws, report.l1_cut_draws) {
            (0, _) if *high == 0.0 => "0, the probabilities are the same".to_owned(),
            (0, _) => format!("{l1:.4} (certainly {low:.4} to {high:.4})"),
            (draws, 0) => format!("{l1:.4} (95%: {low:.4} to {high:.4}; {draws} draws)"),
            (draws, cut) => format!(
                "{low:.4} to {high:.4} (95%; {cut} of {draws} draws were cut short, and as far as they went it is {l1:.4})"
            ),
        };
        format!(
            "{states} and {transitions} from {queries} in {seconds:.2} s{cached}\n\
             status: {}, {meaning}\n\
             L1 from the source: {evidence}",
            report.status
        )
    }
}

impl Report {
    fn new(
        extraction: &Extraction,
        fidelity: Fidelity,
        cached_answers: Option<usize>,
        start: Instant,
    ) -> Self {
        let Extraction { model, status, statistics } = extraction;
        let (status, budget) = match *status {
            Status::Exact => ("exact", None),
            Status::Sampled => ("sampled", None),
            Status::Budget(limit) => ("budget", Some(limit)),
        };
        Self {
            states: model.state_count(),
            transitions: model.transition_count(),
            seconds: start.elapsed().as_secs_f64(),
            status,
            budget,
            queries: statistics.queries,
            fidelity_queries: fidelity.queries,
            undefined_queries: statistics.undefined_queries,
            equivalence_queries: statistics.equivalence_queries,
            cached_answers,
            l1: fidelity.l1,
            l1_interval: fidelity.interval,
            l1_draws: fidelity.draws,
            l1_cut_draws: fidelity.cut_draws,
        }
    }
}
