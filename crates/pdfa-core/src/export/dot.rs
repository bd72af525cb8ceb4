//! Graphviz's DOT language.

use std::io::{self, Write};

use super::Picture;
use super::scene::{INK, MUTED, STOP_RING, STOP_TEXT};
use super::text::percent;

impl Picture<'_> {
    /// Writes a graph for Graphviz to lay out.
    pub fn write_dot(&self, out: &mut impl Write) -> io::Result<()> {
        let scene = self.scene(self.shown);
        let font = "fontname=\"Helvetica\", fontsize=11";
        writeln!(out, "digraph pdfa {{")?;
        let caption = quoted(scene.caption.iter().cloned());
        writeln!(out, "  graph [{font}, fontcolor=\"{MUTED}\", label={caption}, ranksep=0.3];")?;
        writeln!(out, "  node [{font}, color=\"{MUTED}\", margin=0.04, width=0.5];")?;
        writeln!(out, "  edge [{font}, fontcolor=\"{INK}\", arrowsize=0.6];")?;
        writeln!(out, "  start [shape=point, width=0.1];\n  start -> {};", self.model.initial())?;
        for node in &scene.nodes {
            let (fill, ink) = node.colours();
            let style = if node.goes_on { "filled,dashed" } else { "filled" };
            let label = quoted([node.state.to_string()].into_iter().chain(node.stop_label()));
            write!(out, "  {} [label={label}, style=\"{style}\"", node.state)?;
            write!(out, ", fillcolor=\"{fill}\", fontcolor=\"{ink}\"")?;
            if node.stop_label().is_some() {
                let colour = if node.stop > 0.5 { STOP_TEXT } else { STOP_RING };
                write!(out, ", color=\"{colour}\", penwidth={:.1}", 1.5 + 2.5 * node.stop)?;
            }
            writeln!(out, ", tooltip=\"stop {}\"];", percent(node.stop))?;
        }
        for link in &scene.links {
            let (source, target) = (scene.nodes[link.source].state, scene.nodes[link.target].state);
            let label = quoted(link.lines.iter().map(|(name, share)| format!(" {name} {share} ")));
            let (colour, width, weight) = (link.colour(), link.width(), 1.0 + 9.0 * link.heat);
            write!(out, "  {source} -> {target} [label={label}, color=\"{colour}\"")?;
            writeln!(out, ", penwidth={width:.1}, weight={weight:.0}];")?;
        }
        writeln!(out, "}}")
    }
}

/// Lines as a quoted label. Graphviz reads both backslash escapes and entities there.
fn quoted(lines: impl Iterator<Item = String>) -> String {
    let plain =
        |line: String| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.map(plain).collect::<Vec<_>>().join("\\n"))
}
