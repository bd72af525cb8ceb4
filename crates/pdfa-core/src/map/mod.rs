//! A log replayed on a small automaton.
