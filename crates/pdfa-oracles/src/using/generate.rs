//! Drawing traces from a language model itself.

use pdfa_core::{Outcome, Symbol};
use rand::Rng;

use crate::cache::MAX_BATCH;
use crate::language_model::ask;
use crate::{LanguageModel, ModelError, PrefixTrie};

/// A trace drawn from a model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Draw {
    /// Its symbols.
    pub symbols: Vec<Symbol>,
    /// Whether the model stopped there. If not, the draw was cut at the length cap.
    pub stopped: bool,
}

/// Draws `count` traces of at most `max_length` symbols. They grow together, so the model sees
/// batches, and no prefix twice.
pub fn generate(
    model: &mut dyn LanguageModel,
    count: usize,
    max_length: usize,
    random: &mut impl Rng,
) -> Result<Vec<Draw>, ModelError> {
    let mut trie = PrefixTrie::default();
    let mut draws = vec![Draw::default(); count];
    let mut level: Vec<_> = (0..count).map(|draw| (PrefixTrie::ROOT, draw)).collect();
    while !level.is_empty() {
        let mut current = std::mem::take(&mut level);
        current.sort_unstable();
        let groups: Vec<_> = current.chunk_by(|a, b| a.0 == b.0).collect();
        for groups in groups.chunks(MAX_BATCH) {
            let batch: Vec<_> = groups.iter().map(|group| group[0].0).collect();
            for (group, answer) in groups.iter().zip(ask(model, &trie, &batch)?) {
                let dead_end = || ModelError::dead_end(model.alphabet(), &trie.symbols(group[0].0));
                let next = answer.ok_or_else(dead_end)?;
                for &(prefix, index) in *group {
                    let draw = &mut draws[index];
                    match next.draw(random) {
                        Outcome::Stop => draw.stopped = true,
                        Outcome::Symbol(_) if draw.symbols.len() == max_length => {}
                        Outcome::Symbol(symbol) => {
                            draw.symbols.push(symbol);
                            level.push((trie.child(prefix, symbol), index));
                        }
                    }
                }
            }
        }
    }
    Ok(draws)
}
