//! Merging the states that behave alike.

use std::hash::Hash;

use hashbrown::HashMap;

use crate::automaton::refine::{Arc, coarsest_partition};
use crate::{Edge, Pdfa, PdfaBuilder, StateId};

/// The most edges that spelling out a model's back-offs may add.
pub const MAX_EXPANDED_EDGES: usize = 100_000_000;

/// Spelling out a model's back-offs would add more than [`MAX_EXPANDED_EDGES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "spelling out the model's back-offs takes more than {MAX_EXPANDED_EDGES} edges, which is the limit"
)]
pub struct TooManyEdges;

impl Pdfa {
    /// The same distribution with every back-off spelled out and no zero-probability edge. Its
    /// states are those of [`reachable`](Self::reachable), in that order.
    pub fn expand(&self) -> Result<Pdfa, TooManyEdges> {
        Ok(self.expand_states(&self.reachable())?.with_records_of(self))
    }

    /// Whether the back-offs of these states can be spelled out within the limit.
    pub(crate) fn check_expansion(&self, states: &[StateId]) -> Result<(), TooManyEdges> {
        let widest = |&state: &StateId| {
            let inherited = self.chain(state).skip(1).map(|(parent, _)| self.edges(parent).len());
            inherited.sum::<usize>().min(self.alphabet().len())
        };
        if states.iter().map(widest).sum::<usize>() > MAX_EXPANDED_EDGES {
            return Err(TooManyEdges);
        }
        Ok(())
    }

    fn expand_states(&self, reachable: &[StateId]) -> Result<Pdfa, TooManyEdges> {
        self.check_expansion(reachable)?;
        let mut renamed = vec![StateId::default(); self.state_count()];
        for (index, state) in reachable.iter().enumerate() {
            renamed[state.index()] = StateId::new(index);
        }
        Ok(self.rebuild(reachable, &renamed))
    }

    /// The smallest model with the same probabilities, to the bit. It has no back-off.
    pub fn minimize(&self) -> Result<Pdfa, TooManyEdges> {
        let minimal = self.quotient(|state| {
            let distribution = self.distribution(state);
            distribution.outcomes().map(|(outcome, p)| (outcome, p.to_bits())).collect::<Vec<_>>()
        });
        Ok(minimal?.with_records_of(self))
    }

    /// Merges the reachable states that have the same class after every string with a positive
    /// probability. Each merged state has the probabilities of its first member in breadth-first
    /// order. The result has no back-off and, since its probabilities may differ, no anomaly rule.
    pub fn quotient<Class: Hash + Eq>(
        &self,
        mut class: impl FnMut(StateId) -> Class,
    ) -> Result<Pdfa, TooManyEdges> {
        let reachable = self.reachable();
        let plain = self.expand_states(&reachable)?;
        let mut numbers = HashMap::new();
        let number = |&state: &StateId| {
            let unused = numbers.len() as u32;
            *numbers.entry(class(state)).or_insert(unused)
        };
        let classes: Vec<u32> = reachable.iter().map(number).collect();
        let arcs = plain.states().flat_map(|source| {
            plain.edges(source).iter().map(move |edge| Arc {
                source: source.index() as u32,
                label: edge.symbol.index() as u32,
                target: edge.target.index() as u32,
            })
        });
        let blocks = coarsest_partition(&classes, arcs.collect());

        let mut firsts = Vec::new();
        let mut merged = vec![None; blocks.len()];
        let merge = |state: StateId| {
            *merged[blocks[state.index()] as usize].get_or_insert_with(|| {
                firsts.push(state);
                StateId::new(firsts.len() - 1)
            })
        };
        let renamed: Vec<StateId> = plain.states().map(merge).collect();
        Ok(if firsts.len() == plain.state_count() {
            plain
        } else {
            plain.rebuild(&firsts, &renamed)
        })
    }

    /// A model of the `kept` states' full rows, with their targets renamed. The first is initial.
    fn rebuild(&self, kept: &[StateId], renamed: &[StateId]) -> Pdfa {
        let mut builder = PdfaBuilder::like(self);
        for &state in kept {
            let rename = |edge: Edge| Edge { target: renamed[edge.target.index()], ..edge };
            builder.add_state(self.stop(state), self.row(state).into_iter().map(rename), None);
        }
        builder.build_unchecked()
    }
}
