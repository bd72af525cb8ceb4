//! Questions about two models.
//!
//! A `comparison` holds their `product`, from which come the figures of `kl`, `l1` and `states`.
//! `traces` ranks whole traces, and `estimate` draws them where the product is too large. `compare`
//! chooses among these methods, and gives the `findings`.

pub(super) mod compare;
pub(super) mod comparison;
pub(super) mod estimate;
pub(super) mod findings;
mod kl;
pub(super) mod l1;
mod product;
pub(super) mod states;
pub(super) mod traces;
