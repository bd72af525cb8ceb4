//! Guides: automata that multiply a model's weights, most often by 0 or 1.

mod condition;
mod guided;
mod pattern;
mod product;
mod prune;
mod weighted;

pub use condition::{condition, reweigh};
pub use guided::Guided;
pub use pattern::PatternGuide;
pub use product::constrain;
pub(crate) use product::constrain_within;
pub use weighted::WeightedGuide;

pub use crate::language_model::guide::{Guide, GuideRow, GuideState};
