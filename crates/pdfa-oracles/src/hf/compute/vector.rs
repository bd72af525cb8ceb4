//! Functions of one token's vector. They are inlined into [`vectorized`], where the compiler
//! turns their loops into the CPU's widest instructions.

use std::f32::consts::LOG2_E;

const LANES: usize = 16;

/// Evaluates an expression with the CPU's widest vector instructions enabled.
macro_rules! vectorized {
    ($body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), _simd => $body)
    };
}
pub(in crate::hf) use vectorized;

/// Combines the `term` of each value in [`LANES`] independent runs, and then the runs.
#[inline(always)]
fn reduce(
    values: &[f32],
    start: f32,
    term: impl Fn(f32) -> f32,
    combine: impl Fn(f32, f32) -> f32,
) -> f32 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut runs = [start; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            runs[lane] = combine(runs[lane], term(chunk[lane]));
        }
    }
    let total = runs.into_iter().fold(start, &combine);
    rest.iter().fold(total, |total, &value| combine(total, term(value)))
}

#[inline(always)]
fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    reduce(values, 0.0, term, |a, b| a + b)
}

#[inline(always)]
fn max(values: &[f32]) -> f32 {
    reduce(values, f32::NEG_INFINITY, |value| value, |a, b| if a > b { a } else { b })
}

/// `sums += factor * values`
#[inline(always)]
pub fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// e to the `x`, to a few units in the last place, without a branch or a call.
#[inline(always)]
fn exp(x: f32) -> f32 {
    /// Adding this rounds a number to an integer, and leaves it in the lowest bits.
    const ROUND: f32 = 12_582_912.0;
    /// ln 2 in two parts, of which the first has exact multiples.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    const TAYLOR: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];

    // Far enough inside the range of `f32` that products with the result are not subnormal.
    let x = x.clamp(-60.0, 60.0);
    let rounded = x * LOG2_E + ROUND;
    let twos = rounded - ROUND;
    let rest = x - twos * LN_2[0] - twos * LN_2[1];
    let series = TAYLOR.into_iter().fold(1.0 / 5040.0, |sum, term| sum * rest + term);
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

#[inline(always)]
pub fn softmax(values: &mut [f32]) {
    let max = max(values);
    values.iter_mut().for_each(|value| *value = exp(*value - max));
    let scale = 1.0 / sum(values, |value| value);
    values.iter_mut().for_each(|value| *value *= scale);
}

/// The largest value, and ln Σ exp((value − largest) / `temperature`).
#[inline(always)]
pub fn log_sum_exp(values: &[f32], temperature: f64) -> (f64, f64) {
    let (max, scale) = (max(values), (temperature.recip() as f32).min(f32::MAX));
    let mut total = 0.0;
    let mut terms = [0.0; 512];
    for part in values.chunks(terms.len()) {
        terms.iter_mut().zip(part).for_each(|(term, value)| *term = exp((value - max) * scale));
        total += f64::from(sum(&terms[..part.len()], |term| term));
    }
    (f64::from(max), total.ln())
}

/// GELU in its tanh form, using (1 + tanh u) / 2 = 1 / (1 + e^(−2u)).
#[inline(always)]
pub fn gelu(input: &[f32], output: &mut [f32]) {
    const SQRT_8_OVER_PI: f32 = 1.595_769_2;
    for (output, &x) in output.iter_mut().zip(input) {
        *output = x / (1.0 + exp(-SQRT_8_OVER_PI * (x + 0.044_715 * x * x * x)));
    }
}

/// SiLU of the first half of `input`, times its second half.
#[inline(always)]
pub fn gated_silu(input: &[f32], output: &mut [f32]) {
    let (gates, values) = input.split_at(output.len());
    for ((output, &gate), value) in output.iter_mut().zip(gates).zip(values) {
        *output = gate / (1.0 + exp(-gate)) * value;
    }
}

/// Layer norm if it has a bias, and RMS norm otherwise.
pub struct Norm {
    pub weight: Vec<f32>,
    pub bias: Option<Vec<f32>>,
    pub epsilon: f32,
}

impl Norm {
    #[inline(always)]
    pub fn apply(&self, input: &[f32], output: &mut [f32]) {
        let len = input.len() as f32;
        let mean = if self.bias.is_some() { sum(input, |x| x) / len } else { 0.0 };
        let scale = 1.0 / (sum(input, |x| (x - mean) * (x - mean)) / len + self.epsilon).sqrt();
        for ((output, x), weight) in output.iter_mut().zip(input).zip(&self.weight) {
            *output = (x - mean) * scale * weight;
        }
        if let Some(bias) = &self.bias {
            add_scaled(output, 1.0, bias);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_is_accurate_over_its_range() {
        for x in (-60_000..60_000).map(|step| step as f32 / 1000.0) {
            assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 3e-7, "{x}");
        }
        assert!(exp(f32::NAN).is_nan());
    }

    #[test]
    fn log_sum_exp_is_accurate_over_a_vocabulary() {
        let logits: Vec<_> = (0..50_257).map(|i| (i * 7919 % 1000) as f32 / 50.0 - 110.0).collect();
        for temperature in [1.0, 0.7, 3.0] {
            let terms = logits.iter().map(|&x| (f64::from(x) / temperature).exp());
            let (top, log_total) = log_sum_exp(&logits, temperature);
            assert!((top / temperature + log_total - terms.sum::<f64>().ln()).abs() < 1e-6);
        }
    }
}
