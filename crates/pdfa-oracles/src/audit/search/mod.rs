//! Asking the model: a best-first search of the prefixes, and then draws below what it left open.

mod best_first;
mod draws;
mod json;
mod model;
mod patterns;
mod step;
mod tree;

pub use best_first::{Doubt, grow};
pub use draws::{Draw, Draws, draw, is_drawn_from};
pub use json::read_fields;
pub use step::Mass;
pub use tree::{Kind, Leaf, Node, Tree};
