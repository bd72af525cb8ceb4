//! Joining the bytes of each character into one symbol.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::assemble;
use crate::{Alphabet, Edge, Pdfa, StateId, Symbol};

/// Joining may multiply the edges by this much, and add this many more.
const GROWTH: (usize, usize) = (4, 50_000);

/// Whether no further byte belongs to these. A byte that cannot continue a character ends it.
fn is_whole(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).err().is_none_or(|error| error.error_len().is_some())
}

/// A model over bytes as one over characters, unless it is that already or would be too large.
pub(super) fn join(bytes: &Pdfa) -> Option<Pdfa> {
    let alphabet = bytes.alphabet();
    if alphabet.symbols().all(|symbol| alphabet.text(symbol).is_ascii()) {
        return None;
    }
    let mut room = GROWTH.0 * bytes.transition_count() + GROWTH.1;
    // `None` is the state after a text that ends inside a character.
    let mut order = vec![Some(bytes.initial())];
    let mut numbers = HashMap::<_, _>::from([(order[0], StateId::new(0))]);
    let mut rows = Vec::new();
    while let Some(&state) = order.get(rows.len()) {
        let (mut pending, mut row) =
            (Vec::from_iter(state.map(|at| (at, vec![], 1.0))), Vec::new());
        while let Some((at, text, probability)) = pending.pop() {
            if !text.is_empty() && bytes.stop(at) > 0.0 {
                row.push((text.clone(), probability * bytes.stop(at), None));
            }
            for edge in bytes.edges(at) {
                room = room.checked_sub(1)?;
                let longer = [&text, alphabet.text(edge.symbol)].concat();
                if is_whole(&longer) {
                    row.push((longer, probability * edge.probability, Some(edge.target)));
                } else {
                    pending.push((edge.target, longer, probability * edge.probability));
                }
            }
        }
        let numbered = row.into_iter().map(|(text, probability, target)| {
            let target = numbers.entry(target).or_insert_with(|| {
                order.push(target);
                StateId::new(order.len() - 1)
            });
            (text, probability, *target)
        });
        rows.push((state.map_or(1.0, |state| bytes.stop(state)), numbered.collect::<Vec<_>>()));
    }
    let texts = rows.iter().flat_map(|row| &row.1).map(|edge| &edge.0);
    let texts = Vec::from_iter(texts.collect::<BTreeSet<_>>());
    let edge = |(text, probability, target): &(Vec<u8>, f64, StateId)| Edge {
        symbol: Symbol::new(texts.partition_point(|&other| other < text)),
        target: *target,
        probability: *probability,
    };
    let rows = rows.iter().map(|(stop, row)| (*stop, row.iter().map(edge).collect()));
    Some(assemble(Alphabet::from_texts(&texts), rows))
}
