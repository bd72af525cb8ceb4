//! `pdfa extract`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use pdfa_core::internal::counted;
use pdfa_omit_zero::{Algorithm, Error, Extracted, Options, Progress, Statistics, Status};
use pdfa_oracles::budget::Limit;
use pdfa_oracles::{SampledEquivalence, StandardPartition};

use crate::Usage;
use crate::options::budget::{BudgetOptions, advice};
use crate::options::source::SourceOptions;
use crate::system::output::Output;
use crate::system::{signals, terminal};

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
    source: SourceOptions,
    #[command(flatten)]
    budget: BudgetOptions,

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
    status: pdfa_core::provenance::Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    budget: Option<Limit>,
    queries: usize,
    fidelity_queries: usize,
    undefined_queries: usize,
    equivalence_queries: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    merged_directly: bool,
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
        let options = self.options()?;
        let (model_path, stats_path) = (self.output.as_deref(), self.stats.as_deref());
        let (output, stats) = Output::with_stats(model_path, stats_path, &self.source.files())?;
        let budget = self.budget.budget(start);
        let source = self.source.load(&budget)?;
        let cache = source.cache();

        let queries = match source.automaton() {
            Some(_) => budget.queries,
            None => budget.clone().or_defaults().queries,
        };
        let mut bar = terminal::progress("queries", queries.map(|queries| queries as u64));
        signals::next_raises(&budget.interrupt);
        let result =
            pdfa_omit_zero::extract_watching(source, &options, |progress| match progress {
                Progress::Learning(Statistics { states, open_edges, queries, .. }) => {
                    bar.set_position(queries as u64);
                    bar.set_message(format!("{states} states, {open_edges} open edges"));
                }
                Progress::Measuring(interrupt) => {
                    signals::next_raises(interrupt);
                    bar = terminal::progress("measuring L1", None);
                    bar.tick();
                }
                _ => {}
            });
        drop(bar);
        let result = match result {
            Err(Error::Model(error)) => self.source.named(Err(error))?,
            Err(error @ Error::TooFewStates(_)) => {
                anyhow::bail!("{error}{}", advice(Limit::States))
            }
            Err(error @ Error::OutOfTime) => anyhow::bail!("{error}{}", advice(Limit::Time)),
            result => result?,
        };
        output.write_model(&result.model)?;
        let report = Report::new(&result, cache.map(|cache| cache.hits()), start);
        stats.map(|stats| stats.write_json(&report)).transpose()?;
        terminal::say(self.summary(&report, result.status));
        Ok(())
    }

    fn options(&self) -> Result<Options, Usage> {
        let Self { partition, conditioned, fidelity_queries, seed, .. } = *self;
        let check = SampledEquivalence::new(self.epsilon, self.delta, self.max_length, seed);
        let check = check.map_err(|error| Usage(error.to_string()))?;
        let algorithm = match self.algorithm {
            AlgorithmName::OmitZero => Algorithm::OmitZero,
            AlgorithmName::Qnt => Algorithm::Qnt,
            AlgorithmName::TeacherFilter => Algorithm::TeacherFilter,
        };
        Ok(Options { partition, algorithm, conditioned, check, fidelity_queries, seed })
    }

    fn summary(&self, report: &Report, status: Status) -> String {
        let Report { seconds, l1, l1_interval: [low, high], .. } = report;
        let (states, transitions) =
            (counted(report.states, "state"), counted(report.transitions, "transition"));
        let queries = counted(report.queries, "query");
        let merged =
            if report.merged_directly { " and a direct merge of the source's states" } else { "" };
        let cached = report
            .cached_answers
            .map_or(String::new(), |hits| format!("; the cache file gave {hits} answers"));
        let (partition, Self { epsilon, delta, max_length, .. }) = (self.partition, self);
        let meaning = match status {
            Status::Exact => format!("equivalent to the source up to {partition}"),
            Status::Sampled => format!(
                "passed a sampled check up to {partition} (epsilon {epsilon}, delta {delta}, up to {max_length} symbols)"
            ),
            Status::Budget(limit) => format!("{limit}{}", advice(limit)),
            Status::Partial => {
                "the source left some probability unaccounted for; `pdfa probability` gives bounds"
                    .to_owned()
            }
        };
        let evidence = match (report.l1_draws, report.l1_cut_draws) {
            (0, _) if *high == 0.0 => "0, the probabilities are the same".to_owned(),
            (0, _) => format!("{l1:.4} (certainly {low:.4} to {high:.4})"),
            (draws, 0) if status == Status::Partial => {
                format!("{low:.4} to {high:.4} (95%; {draws} draws)")
            }
            (draws, 0) => format!("{l1:.4} (95%: {low:.4} to {high:.4}; {draws} draws)"),
            (draws, cut) => format!(
                "{low:.4} to {high:.4} (95%; {cut} of {draws} draws were cut short, and as far as they went it is {l1:.4})"
            ),
        };
        format!(
            "{states} and {transitions} from {queries}{merged} in {seconds:.2} s{cached}\n\
             status: {}, {meaning}\n\
             L1 from the source: {evidence}",
            report.status.name()
        )
    }
}

impl Report {
    fn new(result: &Extracted, cached_answers: Option<usize>, start: Instant) -> Self {
        let Extracted { model, status, statistics, fidelity, .. } = result;
        Self {
            states: model.state_count(),
            transitions: model.transition_count(),
            seconds: start.elapsed().as_secs_f64(),
            status: (*status).into(),
            budget: if let Status::Budget(limit) = *status { Some(limit) } else { None },
            queries: statistics.queries,
            fidelity_queries: fidelity.queries,
            undefined_queries: statistics.undefined_queries,
            equivalence_queries: statistics.equivalence_queries,
            merged_directly: statistics.merged_directly,
            cached_answers,
            l1: fidelity.l1,
            l1_interval: fidelity.interval,
            l1_draws: fidelity.draws,
            l1_cut_draws: fidelity.cut_draws,
        }
    }
}
