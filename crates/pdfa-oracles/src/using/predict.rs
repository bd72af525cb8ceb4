//! What may come after a prefix.

use pdfa_core::{Distribution, Symbol};

use crate::ModelError;
use crate::cache::PrefixCache;
use crate::source::Constrained;

/// What may come next.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// The probability of stopping.
    pub stop: f64,
    /// The likeliest symbols with their probabilities, in that order. Ties go by alphabet order.
    pub symbols: Vec<(Symbol, f64)>,
}

impl Prediction {
    /// The `top` likeliest symbols of a distribution.
    pub fn new(distribution: &Distribution, top: usize) -> Self {
        let mut symbols = distribution.next().to_vec();
        let likelier =
            |a: &(Symbol, f64), b: &(Symbol, f64)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if symbols.len() > top {
            symbols.select_nth_unstable_by(top, likelier);
            symbols = symbols[..top].to_vec();
        }
        symbols.sort_unstable_by(likelier);
        Self { stop: distribution.stop(), symbols }
    }
}

/// The `top` likeliest symbols after each prefix, or `None` for a prefix that is impossible.
pub fn predict(
    model: &mut Constrained,
    prefixes: &[impl AsRef<[Symbol]>],
    top: usize,
) -> Result<Vec<Option<Prediction>>, ModelError> {
    let mut predictions = vec![None; prefixes.len()];
    match model {
        Constrained::Automaton { model, .. } => {
            for (prefix, prediction) in prefixes.iter().zip(&mut predictions) {
                let state = model.state_after(prefix.as_ref());
                *prediction = state.map(|state| Prediction::new(&model.distribution(state), top));
            }
        }
        Constrained::Model(model) => {
            PrefixCache::new(model).follow(prefixes, |prefix, length, next| {
                if length == prefixes[prefix].as_ref().len() {
                    predictions[prefix] = Some(Prediction::new(next, top));
                }
            })?;
        }
    }
    Ok(predictions)
}
