//! Learns a probabilistic deterministic finite automaton from traces or statistical queries.

pub mod merging;
pub mod published;
pub mod traces;
