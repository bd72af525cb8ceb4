//! Constraints as people have them.
