//! The answers in a cache, as the record that an extracted model keeps.

use hashbrown::HashMap;
use pdfa_core::provenance::{Measured, Measurement};

use super::{Answer, Asking, Mass, PrefixCache, Slot};
use crate::language_model::PrefixId;

impl PrefixCache<'_> {
    /// Whether it asks for [unmasked](Asking::Unmasked) probabilities.
    pub fn is_unmasked(&self) -> bool {
        matches!(self.asking, Asking::Unmasked { .. })
    }

    /// All that the model has said after defined prefixes. Prefixes below which it has said the
    /// same share one entry.
    pub fn measured(&self) -> Measured {
        let (mut prefixes, mut numbers) = (Vec::new(), HashMap::new());
        let mut children = HashMap::<PrefixId, Vec<_>>::new();
        // A prefix is numbered after its parent, so this meets the children first.
        for (at, slot) in self.slots.iter().enumerate().rev() {
            let Slot::Answered { answer, defined: true } = *slot else { continue };
            let Some(Answer { next, mass }) = &self.answers[answer.index()] else { continue };
            let mut own = children.remove(&PrefixId::new(at)).unwrap_or_default();
            own.sort_unstable();
            let number = *numbers.entry((answer, own)).or_insert_with_key(|(_, own)| {
                let Mass { known, open } = *mass;
                prefixes.push(Measurement {
                    next: next.clone(),
                    known,
                    open,
                    children: own.clone(),
                });
                prefixes.len() - 1
            });
            if let Some((parent, symbol)) = self.trie.split_last(PrefixId::new(at)) {
                children.entry(parent).or_default().push((symbol, number));
            }
        }
        // The empty prefix came last, and must come first.
        prefixes.reverse();
        let count = prefixes.len();
        let links = prefixes.iter_mut().flat_map(|prefix| &mut prefix.children);
        links.for_each(|link| link.1 = count - 1 - link.1);
        let is_conditioned = self.is_unmasked();
        let separator = Some(self.model.separator().to_owned());
        Measured {
            is_conditioned,
            separator,
            ..Measured::new(self.model.alphabet().clone(), prefixes)
        }
    }
}
