//! Questions about one model.

pub(super) mod flow;
mod lengths;
pub(super) mod likeliest;
pub(super) mod matching;
pub(super) mod question;
pub(super) mod source;
pub(super) mod summary;
pub(super) mod texts;
