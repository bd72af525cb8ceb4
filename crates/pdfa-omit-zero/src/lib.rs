//! Extracts a probabilistic deterministic finite automaton from a language model with Omit-Zero.
