//! What goes into a run.

use pdfa_oracles::budget::Budget;

/// Omit-Zero, or one of the two baselines of its paper.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Algorithm {
    /// Follows only the symbols with a positive probability.
    #[default]
    OmitZero,
    /// Follows every symbol. The result keeps its zero-probability edges, and the states that
    /// differ only behind them.
    Qnt,
    /// Follows every symbol, but answers undefined strings with one special class, whose state is
    /// dropped from the result. An exact oracle for it needs a target with no zero-probability edge.
    TeacherFilter,
}

/// How to learn. The default is Omit-Zero with no limits, which never ends on a model whose
/// quotient is infinite: give a real language model a budget.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Which learner.
    pub algorithm: Algorithm,
    /// What it may spend.
    pub budget: Budget,
}
