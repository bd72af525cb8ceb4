//! What an audit finds. It serialises as `pdfa audit --json` prints it.

use pdfa_core::analysis::Bounds;
use serde::Serialize;

use crate::budget::Limit;
use crate::source::Description;

/// Bounds that are further apart than this give no estimate by themselves.
const WIDEST_BOUNDS: f64 = 0.1;
/// Nor do draws whose interval is wider than this.
const WIDEST_INTERVAL: f64 = 0.75;

/// A figure with bounds that always hold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Probability {
    /// It is at least this.
    pub low: f64,
    /// It is at most this.
    pub high: f64,
    /// The best guess between the two. There is none if they are far apart, and too few draws say
    /// where in between it lies.
    pub estimate: Option<f64>,
    /// If the estimate rests on draws, an interval that covers the figure 95 times in 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<[f64; 2]>,
}

impl Probability {
    /// The bounds alone.
    pub fn bounds(&self) -> Bounds {
        Bounds { lower: self.low, upper: self.high }
    }

    /// The estimate, or else the lower bound, for putting figures in order.
    pub fn estimate_or_low(&self) -> f64 {
        self.estimate.unwrap_or(self.low)
    }

    /// A guess that is not a number becomes the middle of the bounds.
    pub(super) fn new(low: f64, high: f64, guess: f64) -> Self {
        let high = high.max(low);
        let estimate = if guess.is_nan() { (low + high) / 2.0 } else { guess.clamp(low, high) };
        Self {
            low,
            high,
            estimate: (high - low <= WIDEST_BOUNDS).then_some(estimate),
            interval: None,
        }
    }

    /// The same bounds, with an estimate from draws, unless that could be almost anything.
    pub(super) fn drawn(self, guess: f64, [from, to]: [f64; 2]) -> Self {
        let estimate = guess.clamp(self.low, self.high);
        let [from, to] = [from.max(self.low).min(estimate), to.min(self.high).max(estimate)];
        match !guess.is_nan() && to - from <= WIDEST_INTERVAL {
            true => Self { estimate: Some(estimate), interval: Some([from, to]), ..self },
            false => self,
        }
    }
}

/// One thing's probability under both distributions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Sides {
    /// As a decoder samples, with each step masked and normalised.
    pub constrained: Probability,
    /// Under the unmasked model, given that its text is allowed.
    pub conditioned: Probability,
}

/// The result of [`audit`](super::audit). It displays as tables.
#[derive(Clone, Debug, Serialize)]
pub struct Audit {
    /// The likeliest texts found on either side, in the order of the constrained one. For events
    /// in free text, the search follows the events, so only texts that are surely among the
    /// likeliest are listed.
    pub texts: Vec<Text>,
    /// The most probability that any one text that is not listed can have, on either side.
    pub unlisted: f64,
    /// The events that were asked about, in order.
    pub events: Vec<EventProbability>,
    /// The probability that the unmasked model writes an allowed text, and [then](crate::source::Then)
    /// what was asked. With no constraint it is 1.
    pub valid: Probability,
    /// The L1 distance between the two distributions of texts, from 0 to 2.
    pub distance: Probability,
    /// How many prefixes the model was asked about.
    pub queries: usize,
    /// How many draws the estimates rest on.
    pub draws: usize,
    /// How the run ended.
    #[serde(flatten)]
    pub status: Status,
    /// A schema's fields.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
    /// The steps where the mask bends the model most.
    pub bends: Vec<Bend>,
    /// The distribution of the texts as numbers, if that is what they are.
    #[serde(skip)]
    pub histogram: Vec<Bin>,
    /// The model, prompt, constraint and decoding.
    #[serde(flatten)]
    pub description: Description,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "status", content = "budget", rename_all = "snake_case")]
pub enum Status {
    /// The bounds are within the tolerance. For events in free text, that means the events' bounds.
    Settled,
    /// They are wider, but there are draws enough.
    Sampled,
    /// A budget ran out.
    Budget(Limit),
    /// What is still open lies in texts past the longest allowed, or the model's context window.
    TooLong,
    /// What is still open is what the source left out of its answers, as a server may, or what
    /// is too small for a float.
    Incomplete,
}

/// A whole text, over all the ways of splitting it into symbols.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Text {
    /// The text. A byte that is not UTF-8 is written `<0xHH>`.
    pub text: String,
    /// Its probability as a decoder samples.
    pub constrained: Probability,
    /// Its probability under the unmasked model, among the allowed texts.
    pub conditioned: Probability,
}

/// That the whole text matches a pattern.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EventProbability {
    /// The regular expression.
    pub pattern: String,
    /// Its probability.
    #[serde(flatten)]
    pub sides: Sides,
}

/// A field of a JSON schema.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Field {
    /// The keys that lead to it, joined by points.
    pub name: String,
    /// Whether its distribution is known to within the tolerance, on both sides.
    pub settled: bool,
    /// The most that any value's bounds are apart, on the constrained side.
    pub open_constrained: f64,
    /// The same on the conditioned side.
    pub open_conditioned: f64,
    /// The likeliest values found.
    pub values: Vec<FieldValue>,
}

/// One value of a [`Field`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FieldValue {
    /// The value, or `None` for the texts that leave the field out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<serde_json::Value>,
    /// Its probability.
    #[serde(flatten)]
    pub sides: Sides,
}

/// A step that the mask makes likelier than it should be, or after which it removes most of what
/// the model would say. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Bend {
    /// The text before the step.
    pub after: String,
    /// The symbol of the step, or `None` for the very start.
    pub symbol: Option<String>,
    /// The probability of beginning with the same symbols, this one included.
    #[serde(flatten)]
    pub sides: Sides,
    /// The share of the model's next step that the mask keeps, or that may follow a whole text.
    pub kept: Probability,
    /// What the model likes best as its next step, if the mask rules that out.
    pub wanted: Option<String>,
    /// The whole text, if only one is left.
    pub forced: Option<String>,
}

/// The numbers from `from` up to, but without, `to`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    /// The least number in it.
    pub from: f64,
    /// Where the next one starts.
    pub to: f64,
    /// The probability that the text is such a number.
    pub sides: Sides,
}
