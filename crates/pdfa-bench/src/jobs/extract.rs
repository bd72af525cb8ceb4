//! Extracting an automaton from a source.

use std::time::Instant;

use pdfa_core::Pdfa;
use pdfa_core::internal::counted;
use pdfa_core::job::{Limit, Message, Run, Spelling};
pub use pdfa_omit_zero::Options as ExtractParams;
use pdfa_omit_zero::{Extracted, Status};
use pdfa_oracles::StandardPartition;
use pdfa_oracles::source::Source;

use super::Error;
use super::source::{advice, count_cache_hits};

/// What [`extract`] gives.
#[derive(Clone, Debug)]
pub struct Extraction {
    /// The automaton, which knows its source.
    pub model: Pdfa,
    /// The run's figures.
    pub stats: ExtractionStats,
    status: Status,
    partition: StandardPartition,
    /// The ε, δ and length cap of a sampled check.
    check: (f64, f64, usize),
}

/// A run's figures, as `pdfa extract --stats` writes them. `docs/extraction.md` explains each.
#[derive(Clone, Debug, serde::Serialize)]
#[allow(missing_docs)]
pub struct ExtractionStats {
    pub states: usize,
    pub transitions: usize,
    pub seconds: f64,
    pub status: pdfa_core::provenance::Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Limit>,
    pub queries: usize,
    pub fidelity_queries: usize,
    pub undefined_queries: usize,
    pub equivalence_queries: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub merged_directly: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached_answers: Option<usize>,
    pub l1: f64,
    pub l1_interval: [f64; 2],
    pub l1_draws: usize,
    pub l1_cut_draws: usize,
}

/// Extracts an automaton, and measures how far it is from its source.
pub fn extract(
    source: &mut Source,
    params: &ExtractParams,
    run: &Run,
) -> Result<Extraction, Error> {
    let (start, cache_hits) = (Instant::now(), count_cache_hits(source));
    let Extracted { model, status, statistics, fidelity, .. } =
        match pdfa_omit_zero::extract(source, params, run) {
            Err(pdfa_omit_zero::Error::OutOfTime) if run.is_cancelled() => Err(Error::Cancelled)?,
            result => result?,
        };
    let stats = ExtractionStats {
        states: model.state_count(),
        transitions: model.transition_count(),
        seconds: start.elapsed().as_secs_f64(),
        status: status.into(),
        budget: if let Status::Budget(limit) = status { Some(limit) } else { None },
        queries: statistics.queries,
        fidelity_queries: fidelity.queries,
        undefined_queries: statistics.undefined_queries,
        equivalence_queries: statistics.equivalence_queries,
        merged_directly: statistics.merged_directly,
        cached_answers: cache_hits(),
        l1: fidelity.l1,
        l1_interval: fidelity.interval,
        l1_draws: fidelity.draws,
        l1_cut_draws: fidelity.cut_draws,
    };
    let (partition, check) = (params.partition, params.check.parameters());
    Ok(Extraction { model, stats, status, partition, check })
}

impl From<pdfa_omit_zero::Error> for Error {
    fn from(error: pdfa_omit_zero::Error) -> Self {
        use pdfa_omit_zero::Error::{Model, OutOfTime, Parameter, TooFewStates};
        let limit = match error {
            Model(error) => return error.into(),
            Parameter(error) => return error.into(),
            TooFewStates(_) => Limit::States,
            OutOfTime => Limit::Time,
            _ => return Self::input(error),
        };
        Self::Input(Message::new(|spelling| format!("{error}{}", advice(limit, spelling))))
    }
}

impl Extraction {
    /// The size of the result, how the run ended, and how far the result is from its source.
    pub fn summary(&self, spelling: Spelling) -> String {
        let Self { stats, status, partition, check: (epsilon, delta, max_length), .. } = self;
        let ExtractionStats { seconds, l1, l1_interval: [low, high], .. } = stats;
        let (states, transitions) =
            (counted(stats.states, "state"), counted(stats.transitions, "transition"));
        let queries = counted(stats.queries, "query");
        let merged =
            if stats.merged_directly { " and a direct merge of the source's states" } else { "" };
        let cached = stats
            .cached_answers
            .map_or(String::new(), |hits| format!("; the cache file gave {hits} answers"));
        let meaning = match *status {
            Status::Exact => format!("equivalent to the source up to {partition}"),
            Status::Sampled => format!(
                "passed a sampled check up to {partition} (epsilon {epsilon}, delta {delta}, up to {max_length} symbols)"
            ),
            Status::Budget(limit) => format!("{limit}{}", advice(limit, spelling)),
            Status::Partial => {
                "the source left some probability unaccounted for; `pdfa probability` gives bounds"
                    .to_owned()
            }
        };
        let evidence = match (stats.l1_draws, stats.l1_cut_draws) {
            (0, _) if *high == 0.0 => "0, the probabilities are the same".to_owned(),
            (0, _) => format!("{l1:.4} (certainly {low:.4} to {high:.4})"),
            (draws, 0) if *status == Status::Partial => {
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
            stats.status.name()
        )
    }
}
