//! A skeleton's states, split by the way in which they were reached.
//!
//! Level 0 is one context for the whole corpus, and level 1 has the skeleton's states. A context
//! of a deeper level is an *entry* of the level above: a context together with the symbol that
//! came there. Its parent is the context that forgets the oldest step.

mod assemble;
mod deepen;
mod prune;

use std::ops::Range;

pub(super) use assemble::assemble;
pub(super) use deepen::Deepener;
use pdfa_core::define_id;
pub(super) use prune::prune;

use super::tables::OutcomeId;

define_id! {
    /// A node of the tree of contexts.
    pub struct ContextId
}

define_id! {
    /// An outcome in a context.
    pub struct EntryId
}

// An `Option` would double the size of the largest tables.
impl ContextId {
    pub const NONE: Self = Self::new(u32::MAX as usize);
}

impl EntryId {
    pub const NONE: Self = Self::new(u32::MAX as usize);
}

/// The context of level 0.
pub(super) const ROOT: ContextId = ContextId::new(0);
/// The entry that stands before a trace: stopping, at level 0.
const START: EntryId = EntryId::new(0);
/// The level of the skeleton's states. State q is context q + 1.
pub(super) const SKELETON: usize = 1;

#[derive(Clone, Copy)]
pub(super) struct Context {
    pub parent: ContextId,
    /// The context one step earlier, or `NONE` if it needs none to be reached.
    pub predecessor: ContextId,
    pub weight: f64,
}

/// An outcome seen in a context.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub context: ContextId,
    pub outcome: OutcomeId,
    /// The same outcome in the parent context, or `NONE` at level 0.
    pub parent: EntryId,
    /// The deeper context that is made of this context and this outcome, or `NONE`. Its level may
    /// have been cut off.
    pub extension: ContextId,
    pub weight: f64,
}

/// Where a level stands in the two tables.
pub(super) struct Level {
    pub contexts: Range<usize>,
    pub entries: Range<usize>,
}

/// Contexts and their counts. Each comes after its parent and its predecessor.
pub(super) struct ContextTree {
    pub levels: Vec<Level>,
    pub contexts: Vec<Context>,
    /// Level 0 has an entry for every outcome, in order, seen or not.
    pub entries: Vec<Entry>,
    /// For the entries of level 0 and of the skeleton, the state that follows.
    targets: Vec<ContextId>,
}

/// The probabilities in each context.
pub(super) struct Rows {
    /// For each entry.
    pub probabilities: Vec<f64>,
    /// For each context, the factor on its parent's probabilities of the outcomes that it lacks.
    pub backoffs: Vec<f64>,
    /// Each level's discount d: an entry that came n times is expected n − d times in as much new data.
    pub discounts: Vec<f64>,
}

impl ContextTree {
    /// The probability of an outcome before anything has been seen.
    pub fn uniform(&self) -> f64 {
        1.0 / self.levels[0].entries.len() as f64
    }
}
