//! A picture in each of its formats. Graphviz lays out `dot`; `svg` uses `layout`, and a `page` holds
//! an SVG drawing for each level of detail.

mod dot;
mod layout;
mod page;
mod style;
mod svg;

/// The most edges that an SVG picture or an HTML page draws.
pub const MAX_DRAWN_EDGES: usize = 1_000;
