//! Equivalence queries (EQ): where does a hypothesis differ from the model?

mod exact;
mod hypothesis;
mod sampled;
mod teacher;

use pdfa_core::{StateId, Symbol};

pub use exact::ExactEquivalence;
pub use hypothesis::{EdgeId, Hypothesis};
pub use sampled::SampledEquivalence;
pub use teacher::{ClassId, Teacher};

use crate::budget::Halt;

/// A string after which the hypothesis and the model are in different classes: a state's access
/// string, and then a suffix along the hypothesis's edges.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    /// The state whose access string comes first. Use the initial state for a plain string.
    pub from: StateId,
    /// The rest of the string.
    pub suffix: Vec<Symbol>,
}

/// The answer to an equivalence query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The two agree on every string along the hypothesis's edges.
    Equivalent,
    /// The two agree on every string that was tried.
    Passed,
    /// They differ. There is at least one counterexample.
    Differs(Vec<Counterexample>),
}

impl Verdict {
    /// This verdict of agreement, unless there are counterexamples.
    fn unless(self, counterexamples: Vec<Counterexample>) -> Self {
        if counterexamples.is_empty() { self } else { Self::Differs(counterexamples) }
    }
}

/// Compares hypotheses with a model.
pub trait EquivalenceOracle {
    /// Compares a hypothesis in which every edge has a target.
    fn compare(
        &mut self,
        hypothesis: &Hypothesis,
        teacher: &mut Teacher<'_>,
    ) -> Result<Verdict, Halt>;

    /// Whether [`compare`](Self::compare) finds a counterexample whenever there is one.
    fn is_exact(&self) -> bool {
        false
    }

    /// Looks for likely errors in a hypothesis that still has open edges, with this many strings
    /// and about this many queries. A learner on a budget calls this, since its hypothesis may
    /// never be complete.
    fn spot_check(
        &mut self,
        hypothesis: &Hypothesis,
        teacher: &mut Teacher<'_>,
        strings: usize,
        queries: usize,
    ) -> Result<Vec<Counterexample>, Halt> {
        _ = (hypothesis, teacher, strings, queries);
        Ok(Vec::new())
    }
}
