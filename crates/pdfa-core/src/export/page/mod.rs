//! One self-contained HTML page. Its script only shows what is worked out here.

mod overview;
mod states;
mod trace;

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::svg::Drawing;
use super::text::markup;
use super::{MAX_DRAWN_EDGES, Picture};
use overview::Overview;
use states::StateCard;

/// The browser is told to load nothing from anywhere.
const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">"#;

/// Each step of the slider adds about this many times the edges.
const LEVEL_RATIO: f64 = 1.5;
const FEWEST_EDGES: usize = 6;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    #[serde(flatten)]
    overview: Overview,
    levels: Vec<Level>,
    first_level: usize,
    states: BTreeMap<usize, StateCard>,
}

/// A position of the slider. Its drawing is in a template of the page.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Level {
    width: f64,
    height: f64,
    start_x: f64,
    caption: Vec<String>,
}

impl Picture<'_> {
    /// Writes a page on which to explore the model. It opens on this picture, and its slider goes
    /// up to [`MAX_DRAWN_EDGES`] at most.
    pub fn write_html(&self, title: &str, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{HEAD}\n<title>{}</title>", markup(title))?;
        writeln!(
            out,
            "<style>\n{}</style>\n{}",
            include_str!("page.css"),
            include_str!("page.html")
        )?;
        let (first, most) =
            (self.shown.min(MAX_DRAWN_EDGES), self.arrows.len().min(MAX_DRAWN_EDGES));
        let counts = edge_counts(first, most);
        let mut levels = Vec::new();
        for &count in &counts {
            let scene = self.scene(count);
            let drawing = Drawing::new(&scene);
            writeln!(out, "<template><svg>{drawing}</svg></template>")?;
            let (size, start_x) = (drawing.size(), drawing.start_x());
            levels.push(Level { width: size.x, height: size.y, start_x, caption: scene.caption });
        }
        let data = Data {
            overview: Overview::new(self).map_err(io::Error::other)?,
            levels,
            first_level: counts.partition_point(|&count| count < first),
            states: states::cards(self, &counts),
        };
        // With no `<` in it, no name can end the element.
        let json = serde_json::to_string(&data)?.replace('<', "\\u003c");
        writeln!(out, r#"<script id="data" type="application/json">{json}</script>"#)?;
        writeln!(out, "<script>\n{}</script>\n</html>", include_str!("page.js"))
    }
}

/// The number of edges at each position of the slider, in rising order.
fn edge_counts(first: usize, most: usize) -> Vec<usize> {
    let steps = (-20..20).map(|step| (first.max(1) as f64 * LEVEL_RATIO.powi(step)) as usize);
    let mut counts: Vec<_> =
        steps.filter(|count| (FEWEST_EDGES..most * 4 / 5).contains(count)).collect();
    counts.extend([first, most]);
    counts.sort_unstable();
    counts.dedup();
    counts
}
