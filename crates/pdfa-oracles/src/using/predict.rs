//! What may come after a prefix.

use hashbrown::HashMap;
use pdfa_core::traces::{Trace, TraceError, TraceReader};
use pdfa_core::{Alphabet, Distribution, StateId, Symbol};

use super::text::{are_texts, byte_symbols, spell};
use crate::ModelError;
use crate::budget::Run;
use crate::cache::PrefixCache;
use crate::characters::Characters;
use crate::source::Constrained;

/// The most prefixes in a batch.
const BATCH: usize = 4_096;
/// About the most probabilities that a batch adds, and that are kept from earlier ones.
const BATCH_PROBABILITIES: usize = 4_000_000;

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
    model: &mut Constrained<'_>,
    prefixes: &[impl AsRef<[Symbol]>],
    top: usize,
    run: &Run,
) -> Result<Vec<Option<Prediction>>, ModelError> {
    let mut shared = Shared::default();
    let indices = shared.add(model, prefixes, top, run)?;
    Ok(indices.into_iter().map(|index| Some(shared.predictions[index?].clone())).collect())
}

/// Some prefixes of a stream, with what may come after them.
#[derive(Clone, Copy, Debug)]
pub struct Predicted<'a> {
    /// The prefixes, in the order in which they were read.
    pub prefixes: &'a [Trace],
    /// For each, the index of its prediction, or `None` if it is impossible.
    pub indices: &'a [Option<usize>],
    /// The predictions. Prefixes that lead to one state of an automaton share one.
    pub predictions: &'a [Prediction],
    /// How many of those, from the first on, were in the last batch too.
    pub kept: usize,
    /// The names of the predicted symbols. They are the same in every batch.
    pub alphabet: &'a Alphabet,
}

/// Predicts the `top` likeliest symbols after every prefix of a reader that was
/// [opened for](TraceReader::open_for) the model, and hands them to `report` in batches.
///
/// If the model has tokens and the reader [reads text](TraceReader::reads_text), it predicts the
/// next byte, whichever way the text is split.
pub fn predict_all<E: From<TraceError> + From<ModelError>>(
    mut model: Constrained<'_>,
    reader: &mut TraceReader<'_>,
    top: usize,
    run: &Run,
    mut report: impl FnMut(Predicted<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let as_texts = are_texts(&model, reader);
    if as_texts {
        let bytes = Characters::new(model.into_model(), &run.clock())?;
        model = Constrained::Model(Box::new(bytes));
    }
    let most = (BATCH_PROBABILITIES / (model.alphabet().len().min(top) + 1)).max(1);
    let (mut prefixes, mut shared) = (Vec::new(), Shared::default());
    while reader.read_batch(&mut prefixes, most.min(BATCH))? {
        // Only a state's prediction can serve again.
        if shared.by_state.is_empty() || shared.predictions.len() >= most {
            shared = Shared::default();
        }
        let kept = shared.predictions.len();
        let symbols = prefixes.iter().map(|prefix| &prefix.symbols);
        let indices = &if as_texts {
            let texts = symbols.map(|symbols| byte_symbols(&spell(symbols, reader.alphabet())));
            shared.add(&mut model, &Vec::from_iter(texts), top, run)?
        } else {
            shared.add(&mut model, &Vec::from_iter(symbols), top, run)?
        };
        let (predictions, alphabet) = (&shared.predictions, model.alphabet());
        report(Predicted { prefixes: &prefixes, indices, predictions, kept, alphabet })?;
    }
    Ok(())
}

/// Predictions, with only one for each state of an automaton.
#[derive(Default)]
struct Shared {
    predictions: Vec<Prediction>,
    by_state: HashMap<StateId, usize>,
}

impl Shared {
    /// Adds what these prefixes need, and gives the index of each possible one's prediction.
    fn add(
        &mut self,
        model: &mut Constrained<'_>,
        prefixes: &[impl AsRef<[Symbol]>],
        top: usize,
        run: &Run,
    ) -> Result<Vec<Option<usize>>, ModelError> {
        let mut indices = vec![None; prefixes.len()];
        let mut push = |next: &Distribution| {
            self.predictions.push(Prediction::new(next, top));
            self.predictions.len() - 1
        };
        match model {
            Constrained::Automaton { model, .. } => {
                for (prefix, index) in prefixes.iter().zip(&mut indices) {
                    *index = model.state_after(prefix.as_ref()).map(|state| {
                        let known = self.by_state.entry(state);
                        *known.or_insert_with(|| push(&model.distribution(state)))
                    });
                }
            }
            Constrained::Model(model) => {
                PrefixCache::new(model).within(run.clock()).follow(
                    prefixes,
                    |prefix, length, next| {
                        if length == prefixes[prefix].as_ref().len() {
                            indices[prefix] = Some(push(next));
                        }
                    },
                )?;
            }
        }
        // A prefix that the run did not get to would look impossible.
        run.check()?;
        Ok(indices)
    }
}
