//! Questions about one model.
//!
//! `summary` and `question` are the two whole jobs. They draw on `flow`, `lengths`, `likeliest`,
//! `texts` and `matching`, and on `source` for what an extracted model can say of its source.
//! Both list texts as `ranked` has them.

pub(super) mod flow;
mod lengths;
pub(super) mod likeliest;
pub(super) mod matching;
pub(super) mod question;
pub(super) mod ranked;
pub(super) mod source;
pub(super) mod summary;
pub(super) mod texts;
