//! What a model was extracted from, and how that went.

use serde::{Deserialize, Serialize};

/// What a model was extracted from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Origin {
    /// The source's name.
    pub source: String,
    /// What the source read before each text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// The constraint, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constraint: Option<String>,
    /// A regular expression that every text of the constrained source matches. It tightens the bounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// The temperature, top-k and top-p, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decoding: Option<String>,
    /// Whether the source was conditioned on the constraint, and not masked a step at a time.
    pub conditioned: bool,
    /// If so, what follows an allowed text: `end`, which is also what none means, or `anything`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub then: Option<String>,
}

/// How an extraction ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The model is equivalent to the source, up to the partition.
    Exact,
    /// It passed a check on some of the source's strings.
    Sampled,
    /// A budget ran out.
    Budget,
    /// It passed its check, but the source's answers left some probability unaccounted for.
    Partial,
}

impl Status {
    /// The word for it in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Sampled => "sampled",
            Self::Budget => "budget",
            Self::Partial => "partial",
        }
    }
}

/// What an extraction achieved.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Run {
    /// How it ended.
    pub status: Status,
    /// Which distributions counted as the same.
    pub partition: String,
    /// The prefixes that the source evaluated for it.
    pub queries: usize,
    /// An estimate of the L1 distance from the source, from 0 to 2.
    pub l1: f64,
    /// An interval around that estimate.
    pub l1_interval: [f64; 2],
    /// Whether the interval always holds. Otherwise it does 95 times in 100.
    pub l1_is_certain: bool,
}

impl Run {
    /// A run of which only the end is known.
    pub fn new(status: Status) -> Self {
        let (partition, l1_interval) = ("exact".to_owned(), [0.0, 2.0]);
        Self { status, partition, queries: 0, l1: 1.0, l1_interval, l1_is_certain: true }
    }

    /// The run that is this one and then another, which had this one's result as its source.
    pub fn followed_by(&self, later: &Self) -> Self {
        Self {
            status: if self.status == Status::Exact { later.status } else { self.status },
            partition: format!("{}, then {}", self.partition, later.partition),
            queries: self.queries,
            l1: (self.l1 + later.l1).min(2.0),
            l1_interval: [0.0, (self.l1_interval[1] + later.l1_interval[1]).min(2.0)],
            l1_is_certain: self.l1_is_certain && later.l1_is_certain,
        }
    }

    /// The most that the L1 distance can be.
    pub(crate) fn certain_l1(&self) -> f64 {
        if self.l1_is_certain { self.l1_interval[1] } else { 2.0 }
    }
}
