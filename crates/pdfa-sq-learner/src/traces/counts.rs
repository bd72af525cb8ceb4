//! The counts in the formula of [`smoothing`](super::smoothing).

use super::contexts::{Contexts, Level, NONE};

/// Counts as the formula takes them.
pub(super) struct Counts {
    /// For each entry, the weight that no deeper context has.
    pub own: Vec<f64>,
    /// For each entry, n and t(n).
    pub entries: Vec<(f64, f64)>,
    /// For each context, N and Σt.
    pub contexts: Vec<(f64, f64)>,
    exponent: f64,
    /// The exponent in t(n).
    table_exponent: f64,
}

#[inline]
fn power(count: f64, exponent: f64) -> f64 {
    match exponent {
        _ if count < 0.5 => 0.0,
        _ if count == 1.0 => 1.0,
        0.0 => 1.0,
        1.0 => count,
        _ => count.powf(exponent),
    }
}

impl Counts {
    /// The counts in the tree's first `levels` levels, as if it had no others.
    pub fn new(tree: &Contexts, levels: usize, exponent: f64) -> Self {
        let Level { contexts, entries: ids, .. } = &tree.levels[levels - 1];
        let seen = &tree.entries[..ids.end];
        let table_exponent = if exponent == 1.0 { 0.0 } else { exponent };
        let mut own: Vec<f64> = seen.iter().map(|entry| entry.weight).collect();
        let mut entries = vec![(0.0, 0.0); own.len()];
        let mut contexts = vec![(0.0, 0.0); contexts.end];
        for (id, entry) in seen.iter().enumerate().rev() {
            let count = entries[id].0 + own[id];
            let tables = power(count, table_exponent);
            entries[id] = (count, tables);
            contexts[entry.context as usize].0 += count;
            contexts[entry.context as usize].1 += tables;
            if entry.parent != NONE {
                own[entry.parent as usize] -= entry.weight;
                entries[entry.parent as usize].0 += power(count, exponent);
            }
        }
        Self { own, entries, contexts, exponent, table_exponent }
    }

    /// Appends the terms for an entry and its ancestors, without one of its observations.
    pub fn leave_out(&self, tree: &Contexts, mut entry: u32, terms: &mut Vec<Terms>) {
        let mut removed = 1.0;
        while entry != NONE {
            let (count, tables) = self.entries[entry as usize];
            let (total, all_tables) = self.contexts[tree.entries[entry as usize].context as usize];
            let (left, tables_left) =
                (count - removed, power(count - removed, self.table_exponent));
            terms.push(Terms {
                count: left.max(0.0) as f32,
                tables: tables_left as f32,
                total: (total - removed).max(0.0) as f32,
                all_tables: (all_tables - tables + tables_left).max(0.0) as f32,
            });
            removed = power(count, self.exponent) - power(left, self.exponent);
            entry = tree.entries[entry as usize].parent;
        }
    }
}

/// The formula's n, t(n), N and Σt.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub count: f32,
    pub tables: f32,
    pub total: f32,
    pub all_tables: f32,
}

impl Terms {
    #[inline]
    pub fn probability(self, strength: f64, discount: f64, in_parent: f64) -> f64 {
        let kept = f64::from(self.count) - discount * f64::from(self.tables);
        let lent = strength + discount * f64::from(self.all_tables);
        (kept + lent * in_parent) * (1.0 / (f64::from(self.total) + strength))
    }
}
