//! Asking the model, in two phases that share one budget.
//!
//! The first grows a tree of prefixes, the most probable first. Its leaves divide all the probability
//! among them, which gives bounds that always hold. A leaf is *open* while more queries could change
//! what it adds to a figure. The second phase draws random texts from the open leaves, which gives
//! estimates where the bounds have stayed wide.

mod best_first;
mod draws;
mod json;
mod model;
mod patterns;
mod step;
mod tree;

pub use best_first::Doubt;
pub use draws::{Draw, Draws, Point, is_drawn_from};
pub use json::read_fields;
pub use model::Goal;
pub use step::Mass;
pub use tree::{Kind, Leaf, Node, SearchTree};

use super::AuditError;
use crate::budget::Limit;

/// Runs both phases. Gives the draws, and the limit that ended the run if one did.
pub fn explore(tree: &mut SearchTree<'_>) -> Result<(Draws, Option<Limit>), AuditError> {
    let searched = best_first::grow(tree)?;
    let (draws, limit) = match searched {
        Some(Limit::States) => Default::default(),
        _ => draws::draw(tree)?,
    };
    Ok((draws, limit.or(searched)))
}
