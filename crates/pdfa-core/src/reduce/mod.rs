//! The best automaton with few states.
