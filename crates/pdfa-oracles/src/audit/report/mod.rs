//! Audits as people and programs read them.

mod bars;
mod json;
mod overview;
mod page;
mod text;
mod wording;
