//! What a page says beside its picture. Rows name places and arrows by their index in the graph.

use serde::Serialize;

use super::graph::{Graph, IN_LIST};
use crate::internal::{counted, percent, short};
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

    /// A card's ways on: the `steps`, largest share first, with the `ending` in its place among them.
    pub fn next(mut steps: Vec<Row>, ending: Option<Row>) -> Self {
        if let Some(ending) = ending {
            steps.insert(steps.partition_point(|step| step.bar > ending.bar), ending);
        }
        Self::new("next", "What comes next", 4, steps)
    }

    /// A card's ways in, down to the `least` share of the arrivals. `words` gives the text and the
    /// note for an arrow.
    pub fn before(
        graph: &Graph,
        place: usize,
        least: f64,
        words: impl Fn(usize) -> (String, String),
    ) -> Self {
        let row = |(arrow, share): (usize, f64)| {
            let ((text, note), link) = (words(arrow), Some(graph.arrows[arrow].source));
            Row { note, arrows: vec![arrow], link, ..Row::share(share, text) }
        };
        let rows = ways_in(graph, place).filter(|way| way.1 >= least).map(row);
        Self::new("before", "What came before", 3, rows.collect())
    }

    /// A card's typical traces. `row` gives the one for an arrow with its share of the arrivals.
    pub fn typical(
        graph: &Graph,
        place: usize,
        noun: &str,
        row: impl Fn(usize, f64) -> Row,
    ) -> Self {
        let ways = ways_in(graph, place).enumerate();
        let main = ways.take_while(|&(rank, (_, share))| rank == 0 || share >= WAY_IN);
        let rows = main.map(|(_, (arrow, share))| row(arrow, share));
        Self::new("typical", &format!("Typical {noun}s"), 10, rows.collect())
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
