//! What a page says beside its picture. Rows name places and arrows by their index in the graph.

use serde::Serialize;

use super::graph::Graph;
use super::text::{IN_LIST, counted, percent, short};
use crate::{Alphabet, Symbol};

/// A listed trace shows this many names, and counts the rest. All of it lights up.
const LISTED_NAMES: usize = 30;
/// A card has a typical trace for each way in that has this share of the arrivals.
const WAY_IN: f64 = 0.1;

#[derive(Serialize)]
pub struct Sidebar {
    pub facts: Vec<(&'static str, String)>,
    pub hint: &'static str,
    /// What the search box finds.
    pub sought: &'static str,
    pub sections: Vec<Section>,
    /// One for each place.
    pub cards: Vec<Card>,
    /// Each name, and where it happens.
    pub index: Vec<(String, Vec<Spot>)>,
}

/// A place, the arrow out of it if the name stands on one, and how often it happens there.
#[derive(Serialize)]
pub struct Spot(pub usize, pub Option<usize>, pub String);

/// What the page tells about a place that is chosen.
#[derive(Serialize)]
pub struct Card {
    pub title: String,
    /// Words that tell it from other places with the same activity.
    pub context: String,
    pub note: String,
    pub sections: Vec<Section>,
}

#[derive(Serialize)]
pub struct Section {
    /// Its class in the style sheet.
    pub kind: &'static str,
    pub title: String,
    pub note: String,
    /// How many rows show until the reader asks for the rest.
    pub open: usize,
    pub rows: Vec<Row>,
}

#[derive(Default, Serialize)]
pub struct Row {
    pub figure: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// A trace's names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// The length of its bar, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bar: Option<f32>,
    /// What lights up when it is chosen.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub arrows: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<usize>,
    /// The place whose card it opens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<usize>,
}

impl Section {
    pub fn new(kind: &'static str, title: &str, open: usize, rows: Vec<Row>) -> Self {
        Self { kind, title: title.to_owned(), note: String::new(), open, rows }
    }

    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }
}

impl Row {
    /// A share, with its bar.
    pub fn share(share: f64, text: impl Into<String>) -> Self {
        let figure = percent(share.max(f64::MIN_POSITIVE));
        Self { figure, text: text.into(), bar: Some(share as f32), ..Self::default() }
    }

    /// A trace that passes these places. A name that repeats is listed once, with its count.
    pub fn trace(graph: &Graph, alphabet: &Alphabet, trace: &[Symbol], path: &[usize]) -> Self {
        let mut runs = trace.chunk_by(|a, b| a == b);
        let name = |run: &[Symbol]| match (short(alphabet.name(run[0]), IN_LIST), run.len()) {
            (name, 1) => name,
            (name, count) => format!("{name} ×{count}"),
        };
        let names = runs.by_ref().take(LISTED_NAMES).map(name).collect();
        let text = match runs.map(<[_]>::len).sum() {
            _ if trace.is_empty() => "(empty)".to_owned(),
            0 => String::new(),
            rest => format!("and {}", counted(rest, "more step")),
        };
        Self { names, text, arrows: graph.along(path), places: vec![0], ..Self::default() }
    }
}

/// The arrows into a place from others, heaviest first, with their shares of those arrivals.
pub fn ways_in(graph: &Graph, place: usize) -> impl Iterator<Item = (usize, f64)> {
    let arrows = graph.entering(place).iter().copied().filter(|&arrow| !graph.is_loop(arrow));
    let all = graph.flow(arrows.clone()).max(f64::MIN_POSITIVE);
    arrows.map(move |arrow| (arrow, graph.arrows[arrow].flow / all))
}

/// Those of them that deserve a typical trace.
pub fn main_ways_in(graph: &Graph, place: usize) -> impl Iterator<Item = (usize, f64)> {
    let ways = ways_in(graph, place).enumerate();
    ways.take_while(|&(rank, (_, share))| rank == 0 || share >= WAY_IN).map(|(_, way)| way)
}
