//! A map as data.

use std::io::{self, Write};

use serde::Serialize;

use super::Picture;
use super::picture::box_name;
use crate::job::{Cell, ColumnType, Table};
use crate::map::{ProcessMap, State, Transition};

/// A map's boxes and steps, with all of its figures and no layout. Times are in seconds if the log
/// has dates, and else in its own unit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MapData {
    /// Every box, by its id.
    pub boxes: Boxes,
    /// Every step, by the ids of its two boxes.
    pub steps: Steps,
}

/// A map's boxes. In the [`Table`], a box's activities are joined by ` / `.
#[derive(Clone, Debug, Serialize)]
pub struct Boxes(pub Vec<BoxRow>);

/// A map's steps.
#[derive(Clone, Debug, Serialize)]
pub struct Steps(pub Vec<StepRow>);

/// A box of a map.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BoxRow {
    /// Its number. The start has 0.
    pub id: usize,
    /// Its title on the page.
    pub name: String,
    /// Its activities. The start has none, and nor has the box of what came before the log.
    pub activities: Vec<String>,
    /// The cases that come here.
    pub cases: u64,
    /// Their visits, with repeats.
    pub times: u64,
    /// The cases that end here.
    pub ends: u64,
    /// The cases that were here, and still running, when the log ended.
    pub running: u64,
    /// The median working time, if it is known.
    pub median_work: Option<f64>,
    /// The sum of the working times that are known.
    pub total_work: Option<f64>,
    /// Whether the picture has it.
    pub shown: bool,
}

/// The steps from one box to another.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StepRow {
    /// The id of the box that they leave.
    pub from: usize,
    /// The id of the box that they enter.
    pub to: usize,
    /// The cases that take it.
    pub cases: u64,
    /// How often they do, with repeats.
    pub times: u64,
    /// How many of those times a box does not name the activity before or after.
    pub unnamed: u64,
    /// The median wait, if it is known.
    pub median_wait: Option<f64>,
    /// The sum of the waits that are known.
    pub total_wait: Option<f64>,
    /// Whether the picture has it.
    pub shown: bool,
}

impl MapData {
    /// The data of a map. `max_edges` decides what is shown, as in [`Picture::of_map`].
    pub fn new(map: &ProcessMap, max_edges: Option<usize>) -> Self {
        let picture = Picture::of_map(map, max_edges);
        let view = picture.view(picture.shown);
        let ends = view.arrows.iter().map(|&arrow| &view.graph.arrows[arrow]);
        let mut shown: Vec<_> = ends.map(|arrow| (arrow.source, arrow.target)).collect();
        shown.sort_unstable();
        let alphabet = map.sample().alphabet();
        let box_row = |(id, state): (usize, &State)| BoxRow {
            id,
            name: box_name(map, id),
            activities: state.activities.iter().map(|it| alphabet.name(it.symbol).into()).collect(),
            cases: state.count.cases,
            times: state.count.times,
            ends: state.endings,
            running: state.running,
            median_work: state.work.map(|work| work.median),
            total_work: state.work.map(|work| work.total),
            shown: view.places.contains(&id),
        };
        let step_row =
            |&Transition { source, target, count, unnamed, wait, .. }: &Transition| StepRow {
                from: source.index(),
                to: target.index(),
                cases: count.cases,
                times: count.times,
                unnamed,
                median_wait: wait.map(|wait| wait.median),
                total_wait: wait.map(|wait| wait.total),
                shown: shown.binary_search(&(source.index(), target.index())).is_ok(),
            };
        Self {
            boxes: Boxes(map.states().iter().enumerate().map(box_row).collect()),
            steps: Steps(map.transitions().iter().map(step_row).collect()),
        }
    }

    /// Writes both tables as one JSON object.
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer(&mut *out, self)?;
        writeln!(out)
    }
}

fn time(time: Option<f64>) -> Cell<'static> {
    time.map_or(Cell::Missing, Cell::Number)
}

impl Table for Boxes {
    fn columns(&self) -> Vec<(&str, ColumnType)> {
        use ColumnType::{Bool, Count, Number, Text};
        vec![
            ("id", Count),
            ("name", Text),
            ("activities", Text),
            ("cases", Count),
            ("times", Count),
            ("ends", Count),
            ("running", Count),
            ("median_work", Number),
            ("total_work", Number),
            ("shown", Bool),
        ]
    }

    fn try_for_each_row<E>(
        &self,
        mut row: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.0.iter().try_for_each(|it| {
            row(&[
                Cell::Count(it.id as u64),
                Cell::Text(&it.name),
                Cell::Text(&it.activities.join(" / ")),
                Cell::Count(it.cases),
                Cell::Count(it.times),
                Cell::Count(it.ends),
                Cell::Count(it.running),
                time(it.median_work),
                time(it.total_work),
                Cell::Bool(it.shown),
            ])
        })
    }
}

impl Table for Steps {
    fn columns(&self) -> Vec<(&str, ColumnType)> {
        use ColumnType::{Bool, Count, Number};
        vec![
            ("from", Count),
            ("to", Count),
            ("cases", Count),
            ("times", Count),
            ("unnamed", Count),
            ("median_wait", Number),
            ("total_wait", Number),
            ("shown", Bool),
        ]
    }

    fn try_for_each_row<E>(
        &self,
        mut row: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.0.iter().try_for_each(|it| {
            row(&[
                Cell::Count(it.from as u64),
                Cell::Count(it.to as u64),
                Cell::Count(it.cases),
                Cell::Count(it.times),
                Cell::Count(it.unnamed),
                time(it.median_wait),
                time(it.total_wait),
                Cell::Bool(it.shown),
            ])
        })
    }
}
