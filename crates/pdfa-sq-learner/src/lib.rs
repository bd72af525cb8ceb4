//! Learns a probabilistic deterministic finite automaton from traces or statistical queries.
//!
//! # From statistical queries, with a guarantee
//!
//! [`published::learn`] asks an oracle for the probabilities of events and for L∞ distances, and
//! gives a model within ε of the target. Its module has an example. The oracles are in
//! [`pdfa_oracles::sq`], and the `own_oracle` example plugs in a new one.

pub mod merging;
pub mod published;
pub mod traces;
