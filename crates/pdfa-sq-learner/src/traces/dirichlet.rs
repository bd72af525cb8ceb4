//! Dirichlet marginal likelihoods, each of which is a ratio of products of rising factorials.

/// A product that takes a logarithm only when it is about to leave the range of an `f64`.
#[derive(Clone, Copy)]
pub(super) struct RisingProduct {
    factor: f64,
    log: f64,
}

impl RisingProduct {
    pub const ONE: Self = Self { factor: 1.0, log: 0.0 };

    /// Multiplies by Γ(base + count) / Γ(base). A small count is rounded down.
    #[inline]
    pub fn rise(&mut self, base: f64, count: f64) {
        if count <= 12.0 {
            let mut term = base;
            for _ in 0..count as u32 {
                self.factor *= term;
                term += 1.0;
            }
        } else {
            // Stirling's series, from where it is accurate.
            self.factor *= base * (base + 1.0);
            let (from, to) = (base + 2.0, base + count);
            let steps = count - 2.0;
            // The short form loses every digit when the base is huge.
            let growth = if from > 1e9 { (steps / from).ln_1p() } else { (to / from).ln() };
            self.log += (from - 0.5) * growth + steps * (to.ln() - 1.0 - 1.0 / (12.0 * from * to));
        }
        if !(1e-100..1e100).contains(&self.factor) {
            *self = Self { factor: 1.0, log: self.ln_over(Self::ONE) };
        }
    }

    /// The logarithm of this product divided by another.
    #[inline]
    pub fn ln_over(self, other: Self) -> f64 {
        self.log - other.log + (self.factor / other.factor).ln()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_plain_product() {
        for base in [1e-9, 0.3, 5.0, 1e7, 9e15] {
            for count in [0, 1, 12, 13, 500] {
                let mut product = RisingProduct::ONE;
                product.rise(base, f64::from(count));
                let plain: f64 = (0..count).map(|step| (base + f64::from(step)).ln()).sum();
                assert!(
                    (product.ln_over(RisingProduct::ONE) - plain).abs() < 1e-3,
                    "{base}, {count}"
                );
            }
        }
    }
}
