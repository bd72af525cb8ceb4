//! Pictures, and the formats of other tools. This module needs the feature `export`.
//!
//! A [`Picture`] draws a model, or the [map](crate::map) of a log, as a whole, small automaton. A
//! [`Listing`] writes all of a model.
//!
//! ```
//! use pdfa_core::Pdfa;
//! use pdfa_core::export::{Listing, Picture};
//!
//! let model = Pdfa::from_json(
//!     br#"{"format": "pdfa", "version": 1, "alphabet": ["retry"], "initial": 0,
//!          "states": [{"stop": 0.6, "next": {"retry": [0.4, 0]}}]}"#,
//! )?;
//!
//! let mut svg = Vec::new();
//! Picture::new(&model, None)?.write_svg(&mut svg)?;
//! assert!(String::from_utf8(svg)?.contains("stop 60%"));
//!
//! let mut sdfa = Vec::new();
//! Listing::new(&model)?.write_sdfa(&mut sdfa)?;
//! assert!(String::from_utf8(sdfa)?.contains(r#""label":"retry","prob":"2/5""#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `of_model` and `of_log` each make a `graph` and a `sidebar`. `detail` chooses the arrows to
//! show, and `dot`, `svg` and `page` write them.

mod detail;
mod dot;
mod exact;
mod graph;
mod layout;
mod listing;
mod of_log;
mod of_model;
mod openfst;
mod page;
mod pautomac;
mod picture;
mod prism;
mod sdfa;
mod sidebar;
mod style;
mod svg;
#[cfg(test)]
mod tests;
mod text;

pub use listing::Listing;
pub use picture::{Coverage, MAX_DRAWN_EDGES, Picture};
