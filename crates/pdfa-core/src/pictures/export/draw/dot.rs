//! Graphviz's DOT language.

use std::io::{self, Write};

use super::style::{INK, MUTED, STOP_RING, WARNING};
use crate::export::picture::Picture;
use crate::export::picture::graph::{Line, Shape};

impl Picture<'_> {
    /// Writes a graph for Graphviz to lay out.
    pub fn write_dot(&self, out: &mut impl Write) -> io::Result<()> {
        let (view, places) = (self.view(self.shown), &self.graph.places);
        let font = "fontname=\"Helvetica\", fontsize=11";
        writeln!(out, "digraph pdfa {{")?;
        let caption = quoted(self.caption(&view));
        writeln!(out, "  graph [{font}, fontcolor=\"{MUTED}\", label={caption}, ranksep=0.3];")?;
        writeln!(out, "  node [{font}, color=\"{MUTED}\", width=0.3, height=0.3];")?;
        writeln!(out, "  edge [{font}, fontcolor=\"{INK}\", arrowsize=0.6];")?;
        if self.graph.has_entry() {
            writeln!(out, "  start [shape=point, width=0.1];\n  start -> {};", places[0].number)?;
        }
        for place in view.places.iter().map(|&place| &places[place]) {
            let (lines, shape): (Vec<_>, _) = match &place.shape {
                Shape::Circle { numbered } => {
                    let number = numbered.then(|| place.number.to_string());
                    (number.into_iter().collect(), "style=filled, margin=0.04")
                }
                Shape::Box(lines) => {
                    (lines.iter().map(spaced).collect(), "shape=box, style=\"filled,rounded\"")
                }
            };
            let label = quoted(lines.into_iter().chain(place.bands().map(|band| band.0.clone())));
            let (fill, ink) = place.colours();
            write!(out, "  {} [label={label}, {shape}", place.number)?;
            write!(out, ", fillcolor=\"{fill}\", fontcolor=\"{ink}\"")?;
            if place.ending_label.is_some() {
                let width = 1.5 + 2.5 * place.stop();
                write!(out, ", color=\"{STOP_RING}\", penwidth={width:.1}")?;
            }
            writeln!(out, ", tooltip={}];", tooltip(&place.tooltip))?;
        }
        for arrow in view.arrows.iter().map(|&arrow| &self.graph.arrows[arrow]) {
            let (source, target) = (places[arrow.source].number, places[arrow.target].number);
            let label = quoted(arrow.lines.iter().map(spaced).chain(arrow.warning.clone()));
            let colour = if arrow.warning.is_some() { WARNING } else { &arrow.colour() };
            let (width, weight) = (arrow.width(), 1.0 + 9.0 * arrow.weight.sqrt());
            write!(out, "  {source} -> {target} [label={label}, color=\"{colour}\"")?;
            write!(out, ", penwidth={width:.1}, weight={weight:.0}")?;
            writeln!(out, ", tooltip={}];", tooltip(&arrow.tooltip))?;
        }
        writeln!(out, "}}")
    }
}

fn spaced(line: &Line) -> String {
    format!(" {} {} ", line.name, line.figure)
}

/// Graphviz reads a tooltip's escapes twice.
fn tooltip(text: &str) -> String {
    quoted([text.replace('\\', "\\\\")])
}

/// Lines as a quoted label. Graphviz reads both backslash escapes and entities there.
fn quoted(lines: impl IntoIterator<Item = String>) -> String {
    let plain =
        |line: String| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.into_iter().map(plain).collect::<Vec<_>>().join("\\n"))
}
