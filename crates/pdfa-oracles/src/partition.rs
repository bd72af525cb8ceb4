//! Partitions: which next-symbol distributions count as the same.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use pdfa_core::{Distribution, Outcome};

/// Sorts distributions into classes.
///
/// Two distributions are in one class if they have the same support and the same key. The support
/// is compared for you, so a key need not include it.
///
/// ```
/// use pdfa_core::Distribution;
/// use pdfa_oracles::Partition;
///
/// /// Tells apart only whether stopping is more likely than not.
/// struct LikelyToStop;
///
/// impl Partition for LikelyToStop {
///     fn write_key(&self, distribution: &Distribution, key: &mut Vec<u64>) {
///         key.push(u64::from(distribution.stop() > 0.5));
///     }
/// }
/// ```
pub trait Partition {
    /// Appends the words that identify a distribution's class.
    fn write_key(&self, distribution: &Distribution, key: &mut Vec<u64>);
}

/// One of the five built-in partitions. Make one by parsing its name.
///
/// | Name | Distributions in a class have the same support, and |
/// |---|---|
/// | `exact` | the same probabilities |
/// | `relative:r` | the same ⌊ln p / ln(1 + r)⌋ for each probability p. The default is `relative:0.01` |
/// | `quantize:κ` | the same min(⌊pκ⌋, κ − 1) for each probability p |
/// | `top:k` | the same set of k likeliest outcomes |
/// | `rank:k` | the same k likeliest outcomes, in the same order |
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StandardPartition(Kind);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Exact,
    Relative(f64),
    Quantize(NonZeroUsize),
    Top(NonZeroUsize),
    Rank(NonZeroUsize),
}

impl Default for StandardPartition {
    fn default() -> Self {
        Self(Kind::Relative(0.01))
    }
}

impl Partition for StandardPartition {
    fn write_key(&self, distribution: &Distribution, key: &mut Vec<u64>) {
        let probabilities = distribution.outcomes().map(|(_, p)| p);
        let likeliest = |k: NonZeroUsize| {
            distribution.ranked().into_iter().take(k.get()).map(|entry| outcome_word(entry.0))
        };
        match self.0 {
            Kind::Exact => key.extend(probabilities.map(f64::to_bits)),
            Kind::Relative(r) => {
                let width = r.ln_1p();
                key.extend(probabilities.map(|p| (p.ln() / width).floor().to_bits()));
            }
            Kind::Quantize(levels) => {
                let levels = levels.get() as u64;
                key.extend(probabilities.map(|p| ((p * levels as f64) as u64).min(levels - 1)));
            }
            Kind::Top(k) => {
                let start = key.len();
                key.extend(likeliest(k));
                key[start..].sort_unstable();
            }
            Kind::Rank(k) => key.extend(likeliest(k)),
        }
    }
}

pub(crate) fn outcome_word(outcome: Outcome) -> u64 {
    match outcome {
        Outcome::Stop => 0,
        Outcome::Symbol(symbol) => symbol.index() as u64 + 1,
    }
}

/// A text that names no [`StandardPartition`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a partition is exact, relative:R with R a number of at least 1e-15, or quantize:K, top:K or \
     rank:K with K a whole number of at least 1"
)]
pub struct UnknownPartition;

impl FromStr for StandardPartition {
    type Err = UnknownPartition;

    fn from_str(text: &str) -> Result<Self, UnknownPartition> {
        let kind = match text.split_once(':') {
            None if text == "exact" => Some(Kind::Exact),
            Some(("relative", r)) => {
                r.parse().ok().filter(|r| (1e-15..f64::INFINITY).contains(r)).map(Kind::Relative)
            }
            Some(("quantize", levels)) => levels.parse().ok().map(Kind::Quantize),
            Some(("top", k)) => k.parse().ok().map(Kind::Top),
            Some(("rank", k)) => k.parse().ok().map(Kind::Rank),
            _ => None,
        };
        kind.map(Self).ok_or(UnknownPartition)
    }
}

impl fmt::Display for StandardPartition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Kind::Exact => write!(formatter, "exact"),
            Kind::Relative(r) => write!(formatter, "relative:{r}"),
            Kind::Quantize(levels) => write!(formatter, "quantize:{levels}"),
            Kind::Top(k) => write!(formatter, "top:{k}"),
            Kind::Rank(k) => write!(formatter, "rank:{k}"),
        }
    }
}
