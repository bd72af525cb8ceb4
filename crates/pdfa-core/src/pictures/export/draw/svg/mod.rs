//! Scalable vector graphics, laid out here and not by Graphviz.
//!
//! The markup is written directly: it has a handful of elements, and an SVG crate would only hold them
//! in a tree first.

mod marks;
mod text;

use std::fmt;
use std::io::{self, Write};

use super::MAX_DRAWN_EDGES;
use super::layout::{Curve, Layout, Point, Room, Wire, arrange};
use super::style::{FONT, INK, MUTED};
use crate::export::picture::Picture;
use crate::export::picture::graph::View;
use crate::internal::markup;
pub use marks::place;
use marks::{LABEL_SIZE, LINE_HEIGHT, SMALL_SIZE};
use text::{width, wrapped};

const MARGIN: f64 = 24.0;
/// The room above a model's initial state, for the arrow into it.
const ENTRY: f64 = 26.0;
/// A caption may be this wide, even under a narrower picture.
const CAPTION_WIDTH: f64 = 560.0;

impl Picture<'_> {
    /// Writes an SVG picture, with at most [`MAX_DRAWN_EDGES`] edges.
    pub fn write_svg(&self, out: &mut impl Write) -> io::Result<()> {
        let view = self.view(self.shown.min(MAX_DRAWN_EDGES));
        let drawing = Drawing::new(&view);
        let size = drawing.size();
        let room = CAPTION_WIDTH.max(size.x - 2.0 * MARGIN) / SMALL_SIZE;
        let mut caption = Vec::new();
        for (index, sentence) in self.caption(&view).iter().enumerate() {
            let fill = if index == 0 { INK } else { MUTED };
            caption.extend(wrapped(sentence, room).into_iter().map(|line| (line, fill)));
        }
        let widest = caption.iter().map(|(line, _)| SMALL_SIZE * width(line)).fold(0.0, f64::max);
        let across = size.x.max(widest + 2.0 * MARGIN).ceil();
        let down = (size.y + LINE_HEIGHT * caption.len() as f64 + MARGIN / 2.0).ceil();
        write!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {across} {down}" "#)?;
        writeln!(out, r#"width="{across}" height="{down}" font-family="{FONT}">"#)?;
        writeln!(out, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        let indent = (across - size.x) / 2.0 + MARGIN;
        let top = size.y - drawing.layout.size.y - MARGIN;
        writeln!(out, "<g transform=\"translate({indent:.1} {top:.1})\">\n{drawing}</g>")?;
        for (index, (line, fill)) in caption.iter().enumerate() {
            let y = size.y + LINE_HEIGHT * (index as f64 + 0.5);
            write!(out, r#"<text x="{MARGIN}" y="{y:.1}" font-size="{SMALL_SIZE}" "#)?;
            writeln!(out, r#"fill="{fill}">{}</text>"#, markup(line))?;
        }
        writeln!(out, "</svg>")
    }
}

/// A view, laid out. It displays as an SVG group.
pub struct Drawing<'a> {
    view: &'a View<'a>,
    layout: Layout,
    /// Each arrow with the centre of its label and its curve. Heavy ones come last, to lie on top.
    arrows: Vec<(usize, (Point, Curve))>,
}

impl<'a> Drawing<'a> {
    pub fn new(view: &'a View<'a>) -> Self {
        let graph = view.graph;
        let mut nodes = vec![0; graph.places.len()];
        view.places.iter().zip(0..).for_each(|(&place, node)| nodes[place] = node);
        let places = || view.places.iter().map(|&place| &graph.places[place]);
        let outlines: Vec<_> = places().map(marks::outline).collect();
        let mut rooms: Vec<Room> = places().map(marks::place_room).collect();

        let (loops, wired): (Vec<usize>, Vec<usize>) =
            view.arrows.iter().partition(|&&arrow| graph.is_loop(arrow));
        for arrow in loops.iter().map(|&arrow| &graph.arrows[arrow]) {
            marks::make_room_for_loop(arrow, &mut rooms[nodes[arrow.source]]);
        }
        let mut reached = 0;
        let wire = |&arrow: &usize| {
            let arrow = &graph.arrows[arrow];
            let (source, target) = (nodes[arrow.source], nodes[arrow.target]);
            let in_tree = target > reached;
            reached = reached.max(target);
            Wire { source, target, weight: arrow.weight, in_tree, label: marks::label_room(arrow) }
        };
        let mut layout = arrange(&rooms, &outlines, &wired.iter().map(wire).collect::<Vec<_>>());

        let mut arrows: Vec<_> = wired.into_iter().zip(std::mem::take(&mut layout.wires)).collect();
        arrows.extend(loops.into_iter().map(|index| {
            let (arrow, node) = (&graph.arrows[index], nodes[graph.arrows[index].source]);
            (index, marks::self_loop(arrow, layout.nodes[node], outlines[node]))
        }));
        arrows.sort_by_key(|&(arrow, _)| std::cmp::Reverse(arrow));
        Self { view, layout, arrows }
    }

    /// The size with the margins.
    fn size(&self) -> Point {
        let entry = if self.view.graph.has_entry() { ENTRY } else { 0.0 };
        Point { x: self.layout.size.x + 2.0 * MARGIN, y: self.layout.size.y + entry + 2.0 * MARGIN }
    }

    /// The start of a group that the HTML page can find and colour.
    fn open_edge(&self, f: &mut fmt::Formatter<'_>, index: usize) -> fmt::Result {
        let arrow = &self.view.graph.arrows[index];
        write!(f, r#"<g class="edge" data-arrow="{index}""#)?;
        if let Some(colour) = arrow.waiting_colour() {
            write!(f, r#" style="--waiting:{colour}""#)?;
        }
        write!(f, "><title>{}</title>", markup(&arrow.tooltip))
    }
}

impl fmt::Display for Drawing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let graph = self.view.graph;
        writeln!(f, r#"<g font-size="{LABEL_SIZE}" text-anchor="middle">"#)?;
        for (index, (_, curve)) in &self.arrows {
            let arrow = &graph.arrows[*index];
            self.open_edge(f, *index)?;
            marks::arrow(f, curve, arrow.width(), &arrow.colour())?;
            writeln!(f, "</g>")?;
        }
        for (index, (centre, _)) in &self.arrows {
            self.open_edge(f, *index)?;
            marks::label(f, &graph.arrows[*index], *centre)?;
            writeln!(f, "</g>")?;
        }
        if graph.has_entry() {
            marks::entry(f, self.layout.nodes[0], ENTRY)?;
        }
        for (&index, &centre) in self.view.places.iter().zip(&self.layout.nodes) {
            write!(f, "{}", place(graph, index, centre))?;
        }
        writeln!(f, "</g>")
    }
}
