//! What a picture is made of, whether it shows a model or a log.

use crate::internal::Groups;

/// The most characters of a name that a label shows, and that a list on the page shows.
pub const IN_LABEL: usize = 48;
pub const IN_LIST: usize = 200;

/// Everything that could be drawn. Place 0 is the start, and reaches all the others. The arrows are
/// numbered from the heaviest flow down.
#[derive(Clone, Debug)]
pub struct Graph {
    pub places: Vec<DrawnState>,
    pub arrows: Vec<Arrow>,
    /// The number of traces that the visits and flows count. For a model it is 1.
    pub traces: f64,
    leaving: Groups<usize>,
    entering: Groups<usize>,
}

/// A state, as it is drawn.
#[derive(Clone, Debug)]
pub struct DrawnState {
    /// Its name in DOT and in the SVG's markup.
    pub number: usize,
    pub shape: Shape,
    pub tooltip: String,
    pub visits: f64,
    /// What its shade stands for. In a graph, the largest is 1.
    pub weight: f64,
    /// How many of the visits end the trace.
    pub endings: f64,
    /// The words for those, unless they are too few to mention.
    pub ending_label: Option<String>,
    /// The words for the cases that are here and still running.
    pub running_label: Option<String>,
    /// The words that mark it as a bottleneck.
    pub warning: Option<String>,
    /// Whether the default picture must have it.
    pub essential: bool,
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// A model's state. Only a state of the model file shows its number.
    Circle { numbered: bool },
    /// Activities of a log.
    Box(Vec<Line>),
}

/// A line of a label: a name, and a smaller figure after it.
#[derive(Clone, Debug)]
pub struct Line {
    pub name: String,
    pub figure: String,
}

/// All the transitions from one place to another.
#[derive(Clone, Debug)]
pub struct Arrow {
    pub source: usize,
    pub target: usize,
    /// How often it is taken.
    pub flow: f64,
    /// How many of those times are steps of a trace, and how many of these it shows. It does not
    /// show a step whose name has no line in a label or a box.
    pub steps: f64,
    pub shown_steps: f64,
    /// What its width stands for. In a graph, the largest is 1.
    pub weight: f64,
    pub lines: Vec<Line>,
    pub tooltip: String,
    /// The waiting on it, if the log has times. In a graph, the largest is 1.
    pub waiting: Option<f64>,
    /// The words that mark it as a bottleneck.
    pub warning: Option<String>,
    pub need: Need,
}

/// How much a picture needs an arrow, whatever its flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Essential,
    Ordinary,
    /// It is so unlikely that it may be there only because the model is smoothed.
    Smoothing,
}

/// The part of a graph that is drawn: some arrows, and the places that they join.
pub struct View<'a> {
    pub graph: &'a Graph,
    pub arrows: &'a [usize],
    /// In the order in which the arrows reach them.
    pub places: Vec<usize>,
}

impl Graph {
    pub fn new(mut places: Vec<DrawnState>, mut arrows: Vec<Arrow>, traces: f64) -> Self {
        arrows.sort_by(|a, b| b.flow.total_cmp(&a.flow));
        divide_by_largest(places.iter_mut().map(|place| &mut place.weight).collect());
        divide_by_largest(arrows.iter_mut().map(|arrow| &mut arrow.weight).collect());
        divide_by_largest(arrows.iter_mut().filter_map(|arrow| arrow.waiting.as_mut()).collect());
        let by =
            |end: fn(&Arrow) -> usize| Groups::new(places.len(), arrows.iter().map(end).zip(0..));
        let (leaving, entering) = (by(|arrow| arrow.source), by(|arrow| arrow.target));
        Self { places, arrows, traces, leaving, entering }
    }

    /// The view of these arrows, each of which starts at place 0 or where an earlier one ends.
    pub fn view<'a>(&'a self, arrows: &'a [usize]) -> View<'a> {
        let mut seen = vec![false; self.places.len()];
        let ends = [0].into_iter().chain(arrows.iter().map(|&arrow| self.arrows[arrow].target));
        let places = ends.filter(|&place| !std::mem::replace(&mut seen[place], true)).collect();
        View { graph: self, arrows, places }
    }

    /// Whether an arrow from nowhere marks the start. A log's start is a box that says so.
    pub fn has_entry(&self) -> bool {
        matches!(self.places[0].shape, Shape::Circle { .. })
    }

    /// The arrows out of a place, heaviest first.
    pub fn leaving(&self, place: usize) -> &[usize] {
        &self.leaving[place]
    }

    /// The arrows into a place, heaviest first.
    pub fn entering(&self, place: usize) -> &[usize] {
        &self.entering[place]
    }

    /// The arrow between two places.
    pub fn between(&self, source: usize, target: usize) -> Option<usize> {
        self.leaving(source).iter().copied().find(|&arrow| self.arrows[arrow].target == target)
    }

    /// The arrows along a path of places, each once.
    pub fn along(&self, path: &[usize]) -> Vec<usize> {
        let mut steps: Vec<_> = path.windows(2).collect();
        steps.sort_unstable();
        steps.dedup();
        steps.iter().filter_map(|step| self.between(step[0], step[1])).collect()
    }

    pub fn is_loop(&self, arrow: usize) -> bool {
        self.arrows[arrow].source == self.arrows[arrow].target
    }

    /// The steps of all traces.
    pub fn steps(&self) -> f64 {
        self.arrows.iter().map(|arrow| arrow.steps).sum()
    }

    /// The total flow of some arrows.
    pub fn flow(&self, arrows: impl IntoIterator<Item = usize>) -> f64 {
        arrows.into_iter().map(|arrow| self.arrows[arrow].flow).sum()
    }
}

fn divide_by_largest(values: Vec<&mut f64>) {
    let largest = values.iter().fold(1e-300, |largest, value| value.max(largest));
    values.into_iter().for_each(|value| *value /= largest);
}

impl View<'_> {
    /// The share of all steps that the arrows show.
    pub fn steps_shown(&self) -> f64 {
        let shown = self.arrows.iter().map(|&arrow| self.graph.arrows[arrow].shown_steps);
        share(shown.sum(), self.graph.steps())
    }

    /// The share of all endings that one of the places has words for.
    pub fn endings_shown(&self) -> f64 {
        let shown = self.places.iter().map(|&place| &self.graph.places[place]);
        let labelled = shown.filter(|place| place.ending_label.is_some());
        let all = self.graph.places.iter().map(|place| place.endings).sum();
        share(labelled.map(|place| place.endings).sum(), all)
    }
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole).clamp(0.0, 1.0) } else { 1.0 }
}

impl DrawnState {
    /// The share of its visits that end the trace.
    pub fn stop(&self) -> f64 {
        self.endings / self.visits.max(f64::MIN_POSITIVE)
    }
}

impl Line {
    pub fn new(name: impl Into<String>, figure: impl Into<String>) -> Self {
        Self { name: name.into(), figure: figure.into() }
    }
}
