//! What a page says beside its picture. Rows name places and arrows by their index in the graph.

use serde::Serialize;

use super::graph::{Graph, IN_LIST};
use crate::internal::{counted, percent, short};
use crate::{Alphabet, Symbol};

/// A listed trace shows this many names, and counts the rest. All of it lights up.
const LISTED_NAMES: usize = 30;
/// It also shows so many on each side of an odd step.
const AROUND_ODD: usize = 3;
/// A card has a typical trace for each way in that has this share of the arrivals.
const WAY_IN: f64 = 0.1;

#[derive(Serialize)]
pub struct Sidebar {
    pub facts: Vec<(&'static str, String)>,
    pub hint: &'static str,
    /// What the colours mean: a class in the style sheet, and its words.
    pub key: Vec<(&'static str, &'static str)>,
    /// Whether names follow each other as one text, which the search then looks through.
    pub spells: bool,
    /// What the search box finds.
    pub sought: &'static str,
    pub sections: Vec<Section>,
    /// One for each place.
    pub cards: Vec<Card>,
    /// Each name, and where it happens.
    pub index: Vec<(String, Vec<Spot>)>,
}

/// A place, the arrow out of it if the name stands on one, how often it happens there, and words
/// that tell it from the name's other places.
#[derive(Serialize)]
pub struct Spot(pub usize, pub Option<usize>, pub String, pub String);

/// What the page tells about a place that is chosen.
#[derive(Serialize)]
pub struct Card {
    pub title: String,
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
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub figure: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// A trace's names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    /// The indices of those names that are remarks, such as "12 more steps".
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<usize>,
    /// The odd steps: their indices in the names, their arrows and their places.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub odd_names: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub odd_arrows: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub odd_places: Vec<usize>,
    /// Its class in the style sheet, if it differs from others in its section.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<&'static str>,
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

    /// A card's ways on: the `steps`, largest share first, with the `endings` in their places among them.
    pub fn next(mut steps: Vec<Row>, endings: impl IntoIterator<Item = Row>) -> Self {
        for ending in endings {
            steps.insert(steps.partition_point(|step| step.bar > ending.bar), ending);
        }
        Self::new("next", "What comes next", 4, steps)
    }

    /// A card's ways in, largest share first.
    pub fn before(steps: Vec<Row>) -> Self {
        Self::new("before", "What came before", 3, steps)
    }

    /// A card's typical traces. `row` gives the one for an arrow, if it has one.
    pub fn typical(
        graph: &Graph,
        place: usize,
        noun: &str,
        row: impl Fn(usize) -> Option<Row>,
    ) -> Self {
        let ways = ways_in(graph, place).enumerate();
        let main = ways.take_while(|&(rank, (_, share))| rank == 0 || share >= WAY_IN);
        let rows = main.filter_map(|(_, (arrow, _))| row(arrow));
        Self::new("typical", &format!("Typical {noun}s"), 10, rows.collect())
    }
}

impl Row {
    /// A share, with its bar.
    pub fn share(share: f64, text: impl Into<String>) -> Self {
        let figure = percent(share.max(f64::MIN_POSITIVE));
        Self { figure, text: text.into(), bar: Some(share as f32), ..Self::default() }
    }

    /// A trace that passes these places. A name that repeats is listed once, with its count. The
    /// `odd` steps are marked, and listed however long the trace is. Its length stands for its end.
    pub fn trace(
        graph: &Graph,
        alphabet: &Alphabet,
        trace: &[Symbol],
        path: &[usize],
        odd: &[usize],
    ) -> Self {
        let mut row =
            Self { arrows: graph.along(path), places: path[..1].to_vec(), ..Self::default() };
        let runs: Vec<_> = trace.chunk_by(|a, b| a == b).collect();
        let run_of = |&step: &usize| match trace.get(..=step) {
            Some(so_far) => so_far.chunk_by(|a, b| a == b).count() - 1,
            None => runs.len(),
        };
        let odd_runs: Vec<_> = odd.iter().map(run_of).collect();
        let is_listed = |run: usize| {
            run < LISTED_NAMES || odd_runs.iter().any(|odd| odd.abs_diff(run) <= AROUND_ODD)
        };
        let mut skipped = 0;
        for (index, run) in runs.iter().enumerate() {
            if is_listed(index) {
                row.odd_names.extend(odd_runs.contains(&index).then_some(row.names.len()));
                row.names.push(match (short(alphabet.name(run[0]), IN_LIST), run.len()) {
                    (name, 1) => name,
                    (name, count) => format!("{name} ×{count}"),
                });
                continue;
            }
            skipped += run.len();
            if index + 1 == runs.len() || is_listed(index + 1) {
                row.remark(counted(std::mem::take(&mut skipped), "more step"));
            }
        }
        if odd_runs.contains(&runs.len()) {
            row.odd_names.push(row.names.len());
            row.remark("ends here".to_owned());
        } else if trace.is_empty() {
            row.text = "(empty)".to_owned();
        }
        for &step in odd {
            row.odd_places.push(path[(step + 1).min(path.len() - 1)]);
            row.odd_arrows.extend(path.get(step + 1).and_then(|&to| graph.between(path[step], to)));
        }
        row
    }

    fn remark(&mut self, words: String) {
        self.remarks.push(self.names.len());
        self.names.push(words);
    }
}

/// The arrows into a place from others, heaviest first, with their shares of those arrivals.
pub fn ways_in(graph: &Graph, place: usize) -> impl Iterator<Item = (usize, f64)> {
    let arrows = graph.entering(place).iter().copied().filter(|&arrow| !graph.is_loop(arrow));
    let all = graph.flow(arrows.clone()).max(f64::MIN_POSITIVE);
    arrows.map(move |arrow| (arrow, graph.arrows[arrow].flow / all))
}
