//! Models as pictures, and in the formats of other tools. This module needs the feature `export`.
//!
//! A [`Picture`] draws the part of a model that carries the most flow. A [`Listing`] writes all of it.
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

mod dot;
mod exact;
mod layout;
mod listing;
mod openfst;
mod page;
mod pautomac;
mod picture;
mod prism;
mod scene;
mod sdfa;
mod svg;
mod text;

pub use listing::Listing;
pub use picture::{MAX_DRAWN_EDGES, Picture};
