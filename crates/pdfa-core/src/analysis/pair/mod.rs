//! Questions about two models.

pub(super) mod comparison;
pub(super) mod differences;
pub(super) mod estimate;
pub(super) mod findings;
pub(super) mod l1;
mod product;
pub(super) mod report;
