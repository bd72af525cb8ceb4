//! An audit as people read it.

pub mod page;
mod text;
mod wording;
