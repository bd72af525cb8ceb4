//! Questions about two models.
//!
//! A `comparison` holds their `product`, from which come the figures of `kl`, `l1` and `states`.
//! `traces` and `estimate` need no product. `compare` chooses among them all, and gives `findings`.

pub(super) mod compare;
pub(super) mod comparison;
pub(super) mod estimate;
pub(super) mod findings;
mod kl;
pub(super) mod l1;
mod product;
pub(super) mod states;
pub(super) mod traces;
