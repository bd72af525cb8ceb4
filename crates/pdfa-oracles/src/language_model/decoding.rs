//! Temperature, top-k and top-p, on one distribution.

use std::fmt;
use std::num::NonZeroUsize;

use pdfa_core::Distribution;
use pdfa_core::job::InvalidParameter;

/// A sum that should reach top-p exactly may fall short by rounding.
const ROUNDING: f64 = 1e-12;

/// How each distribution is reshaped: temperature, then top-k, then top-p. Stopping is an entry
/// like any other, and wins ties; other ties go by alphabet order. The default changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Decoding {
    temperature: Option<f64>,
    top_k: Option<NonZeroUsize>,
    top_p: Option<f64>,
}

/// Fails unless a temperature is a positive number.
pub(crate) fn check_temperature(temperature: f64) -> Result<(), InvalidParameter> {
    let is_valid = temperature > 0.0 && temperature.is_finite();
    let expected = "a positive number; for greedy decoding, use top-k 1";
    InvalidParameter::check("temperature", is_valid, expected)
}

impl Decoding {
    /// The decoding with those of these settings that are given.
    pub fn new(
        temperature: Option<f64>,
        top_k: Option<usize>,
        top_p: Option<f64>,
    ) -> Result<Self, InvalidParameter> {
        InvalidParameter::at_least_one("top_k", top_k)?;
        Self { top_k: top_k.and_then(NonZeroUsize::new), ..Self::default() }
            .with_temperature(temperature.unwrap_or(1.0))?
            .with_top_p(top_p.unwrap_or(1.0))
    }

    /// Raises each probability to the power 1 / `temperature`.
    pub fn with_temperature(self, temperature: f64) -> Result<Self, InvalidParameter> {
        check_temperature(temperature)?;
        Ok(Self { temperature: (temperature != 1.0).then_some(temperature), ..self })
    }

    /// Keeps the `k` likeliest outcomes.
    pub fn with_top_k(self, k: NonZeroUsize) -> Self {
        Self { top_k: Some(k), ..self }
    }

    /// Keeps the fewest likeliest outcomes whose probabilities reach `p`.
    pub fn with_top_p(self, p: f64) -> Result<Self, InvalidParameter> {
        InvalidParameter::check("top_p", p > 0.0 && p <= 1.0, "above 0 and at most 1")?;
        Ok(Self { top_p: (p < 1.0).then_some(p), ..self })
    }

    /// The temperature, which is 1 unless one was given.
    pub fn temperature(&self) -> f64 {
        self.temperature.unwrap_or(1.0)
    }

    /// How many outcomes top-k keeps, if it is on.
    pub fn top_k(&self) -> Option<usize> {
        self.top_k.map(NonZeroUsize::get)
    }

    /// The probability that top-p keeps, if it is on.
    pub fn top_p(&self) -> Option<f64> {
        self.top_p
    }

    /// Top-k and top-p alone, for probabilities that have the temperature already.
    pub fn without_temperature(self) -> Self {
        Self { temperature: None, ..self }
    }

    /// Whether top-k or top-p may drop outcomes.
    pub fn cuts(&self) -> bool {
        self.top_k.is_some() || self.top_p.is_some()
    }

    /// Whether it changes nothing.
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    /// Reshapes one distribution.
    pub fn apply(&self, distribution: Distribution) -> Distribution {
        if self.is_plain() {
            return distribution;
        }
        let mut weights = match (self.top_k, self.top_p) {
            (None, None) => distribution.outcomes().collect(),
            _ => distribution.ranked(),
        };
        // Temperature keeps the order, so cutting first gives the same result for less work.
        weights.truncate(self.top_k.map_or(usize::MAX, NonZeroUsize::get));
        if let Some(temperature) = self.temperature {
            let top = weights.iter().map(|entry| entry.1).fold(0.0, f64::max);
            weights
                .iter_mut()
                .for_each(|entry| entry.1 = (entry.1 / top).powf(temperature.recip()));
        }
        if let Some(p) = self.top_p {
            let mut missing = (p - ROUNDING) * weights.iter().map(|entry| entry.1).sum::<f64>();
            let last = weights.iter().position(|entry| {
                missing -= entry.1;
                missing <= 0.0
            });
            weights.truncate(last.map_or(usize::MAX, |last| last + 1));
        }
        Distribution::from_outcomes(weights).expect("the likeliest outcome always stays")
    }
}

/// The settings that change something, as in `temperature 0.7, top-k 50`.
impl fmt::Display for Decoding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let settings = [
            self.temperature.map(|temperature| format!("temperature {temperature}")),
            self.top_k.map(|k| format!("top-k {k}")),
            self.top_p.map(|p| format!("top-p {p}")),
        ];
        let settings = settings.into_iter().flatten().collect::<Vec<_>>().join(", ");
        formatter.write_str(if self.is_plain() { "temperature 1" } else { &settings })
    }
}
