//! The counts in the [formula](super).

use super::Count;
use crate::traces::contexts::{ContextTree, EntryId};

/// An outcome's count and its context's, in half the memory: fitting needs no more digits.
#[derive(Clone, Copy)]
pub(super) struct Packed([f32; 4]);

impl Packed {
    #[inline]
    pub fn unpack(&self) -> [Count; 2] {
        [0, 2].map(|at| Count { observations: self.0[at].into(), tables: self.0[at + 1].into() })
    }
}

/// Counts as the formula takes them.
pub(super) struct Counts {
    /// For each entry, the weight that no deeper context has.
    pub own: Vec<f64>,
    pub entries: Vec<Count>,
    pub contexts: Vec<Count>,
    exponent: f64,
}

#[inline]
fn power(count: f64, exponent: f64) -> f64 {
    match exponent {
        _ if count < 0.5 => 0.0,
        _ if count == 1.0 => 1.0,
        1.0 => count,
        _ => count.powf(exponent),
    }
}

/// An outcome's count with its tables, and what it adds to the parent's count.
#[inline]
fn with_tables(observations: f64, exponent: f64) -> (Count, f64) {
    let passed_on = power(observations, exponent);
    let tables = if exponent == 1.0 { passed_on.min(1.0) } else { passed_on };
    (Count { observations, tables }, passed_on)
}

impl Counts {
    /// The counts as if the tree had only its first `levels` levels.
    pub fn new(tree: &ContextTree, levels: usize, exponent: f64) -> Self {
        let deepest = &tree.levels[levels - 1];
        let seen = &tree.entries[..deepest.entries.end];
        let mut own: Vec<f64> = seen.iter().map(|entry| entry.weight).collect();
        let mut entries = vec![Count::default(); own.len()];
        let mut contexts = vec![Count::default(); deepest.contexts.end];
        for (id, entry) in seen.iter().enumerate().rev() {
            let (count, passed_on) = with_tables(entries[id].observations + own[id], exponent);
            entries[id] = count;
            contexts[entry.context].observations += count.observations;
            contexts[entry.context].tables += count.tables;
            if entry.parent != EntryId::NONE {
                own[entry.parent] -= entry.weight;
                entries[entry.parent].observations += passed_on;
            }
        }
        Self { own, entries, contexts, exponent }
    }

    /// Appends the counts of an entry and its context, and then those of each ancestor, without
    /// one of the entry's observations.
    pub fn leave_out(&self, tree: &ContextTree, mut entry: EntryId, out: &mut Vec<Packed>) {
        let mut removed = 1.0;
        while entry != EntryId::NONE {
            let (count, all) = (self.entries[entry], self.contexts[tree.entries[entry].context]);
            let (left, passed_on) =
                with_tables((count.observations - removed).max(0.0), self.exponent);
            let observations = (all.observations - removed).max(0.0);
            let tables = (all.tables - count.tables + left.tables).max(0.0);
            out.push(Packed(
                [left.observations, left.tables, observations, tables].map(|count| count as f32),
            ));
            let passed_before =
                if self.exponent == 1.0 { count.observations } else { count.tables };
            removed = passed_before - passed_on;
            entry = tree.entries[entry].parent;
        }
    }
}
