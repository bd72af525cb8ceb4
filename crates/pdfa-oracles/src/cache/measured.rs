//! The answers in a cache, as the record that an extracted model keeps.

use hashbrown::HashMap;
use pdfa_core::provenance::{Measured, Measurement};

use super::{Asking, Mass, PrefixCache};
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
        for prefix in (0..self.by_prefix.len()).rev().map(PrefixId::new) {
            let Some(answer) = self.answer(prefix).filter(|_| !self.was_undefined(prefix)) else {
                continue;
            };
            let mut own = children.remove(&prefix).unwrap_or_default();
            own.sort_unstable();
            let number = *numbers.entry((self.answer_id(prefix), own)).or_insert_with_key(|key| {
                let (next, Mass { known, open }) = (answer.next.clone(), answer.mass);
                prefixes.push(Measurement { next, known, open, children: key.1.clone() });
                prefixes.len() - 1
            });
            if let Some((parent, symbol)) = self.trie.split_last(prefix) {
                children.entry(parent).or_default().push((symbol, number));
            }
        }
        // The empty prefix came last, and must come first.
        prefixes.reverse();
        let count = prefixes.len();
        let links = prefixes.iter_mut().flat_map(|prefix| &mut prefix.children);
        links.for_each(|link| link.1 = count - 1 - link.1);
        let (is_conditioned, separator) = (self.is_unmasked(), Some(self.model.separator().into()));
        let measured = Measured::new(self.model.alphabet().clone(), prefixes);
        Measured { is_conditioned, separator, ..measured }
    }
}
