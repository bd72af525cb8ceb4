//! Pictures, and the formats of other tools. This module needs the feature `export`.
//!
//! A [`Picture`] draws a model, or the [map](crate::map) of a log, as a whole, small automaton. A
//! [`Listing`] writes all of a model, and [`MapData`] all of a map.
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
//! | Folder | Job |
//! |---|---|
//! | `picture/` | what is shown: a graph with its words, made from a model or from a log |
//! | `draw/` | how it looks: as DOT, as SVG with a layout of its own, or as a page |
//! | `listing/` | the formats of other tools, a file for each |

mod data;
mod draw;
mod listing;
mod picture;
#[cfg(test)]
mod tests;

pub use data::{BoxRow, Boxes, MapData, StepRow, Steps};
pub use draw::MAX_DRAWN_EDGES;
pub use listing::Listing;
pub use picture::{Coverage, Picture};
