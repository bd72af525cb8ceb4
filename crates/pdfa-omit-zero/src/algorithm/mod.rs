//! The parts of the paper's algorithm, which the [`Learner`](crate::Learner) calls in turn.

pub mod counterexample;
mod prefetch;
pub mod sift;
pub mod teacher_filter;
pub mod tree;
