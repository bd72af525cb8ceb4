//! One self-contained HTML page. Its script only shows what is worked out here.

use std::io::{self, Write};

use serde::Serialize;

use super::MAX_DRAWN_EDGES;
use super::layout::Point;
use super::svg::{self, Drawing};
use crate::export::picture::Picture;
use crate::export::picture::graph::Arrow;
use crate::export::picture::sidebar::Sidebar;
use crate::internal::markup;

/// The browser is told to load nothing from anywhere.
const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">"#;

const STYLE: &str = include_str!("page.css");
const BODY: &str = include_str!("page.html");
const SCRIPT: &str = concat!(
    include_str!("camera.js"),
    include_str!("routes.js"),
    include_str!("drawing.js"),
    include_str!("sidebar.js"),
    include_str!("search.js"),
    include_str!("start.js")
);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    #[serde(flatten)]
    sidebar: Sidebar,
    /// The caption at each position of the slider. Its drawing is in a template of the page.
    captions: Vec<Vec<String>>,
    first_level: usize,
    has_times: bool,
    /// Each arrow's source, target and first line, for when it is lit but not in the drawing.
    arrows: Vec<(usize, usize, String)>,
}

impl Picture<'_> {
    /// Writes a page on which to explore the picture. Its slider goes up to [`MAX_DRAWN_EDGES`] at
    /// most, and a picture of more states than that is refused.
    pub fn write_html(&self, title: &str, out: &mut impl Write) -> io::Result<()> {
        let graph = &self.graph;
        if graph.places.len() > MAX_DRAWN_EDGES {
            let problem = format!("a page holds {MAX_DRAWN_EDGES} states at most");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        }
        let first = self.shown.min(MAX_DRAWN_EDGES);
        let counts = self.detail.levels(first);
        let views: Vec<_> = counts.iter().map(|&count| self.view(count)).collect();
        let (drawings, sidebar) = std::thread::scope(|scope| {
            let draw = |view| scope.spawn(move || Drawing::new(view).to_string());
            let threads: Vec<_> = views.iter().map(draw).collect();
            let sidebar = self.sidebar();
            let drawings =
                threads.into_iter().map(|thread| thread.join().expect("layout does not panic"));
            (drawings.collect::<Vec<_>>(), sidebar)
        });
        let brief = |arrow: &Arrow| {
            let (line, more) = (&arrow.lines[0], if arrow.lines.len() > 1 { " …" } else { "" });
            (arrow.source, arrow.target, format!("{} {}{more}", line.name, line.figure))
        };
        let data = Data {
            sidebar: sidebar.map_err(io::Error::other)?,
            captions: views.iter().map(|view| self.caption(view)).collect(),
            first_level: counts.partition_point(|&count| count < first),
            has_times: graph.arrows.iter().any(|arrow| arrow.waiting.is_some()),
            arrows: graph.arrows.iter().map(brief).collect(),
        };

        writeln!(out, "{HEAD}\n<title>{}</title>", markup(title))?;
        writeln!(out, "<style>\n{STYLE}</style>\n{BODY}")?;
        for drawing in drawings {
            writeln!(out, r#"<template class="level"><svg>{drawing}</svg></template>"#)?;
        }
        write!(out, r#"<template id="places"><svg>"#)?;
        for place in 0..graph.places.len() {
            write!(out, "{}", svg::place(graph, place, Point::default()))?;
        }
        writeln!(out, "</svg></template>")?;
        // With no `<` in it, no name can end the element.
        let json = serde_json::to_string(&data)?.replace('<', "\\u003c");
        writeln!(out, r#"<script id="data" type="application/json">{json}</script>"#)?;
        writeln!(out, "<script>\n{SCRIPT}</script>\n</html>")
    }
}
