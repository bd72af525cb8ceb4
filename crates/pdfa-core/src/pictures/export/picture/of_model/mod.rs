//! The picture of a model: a circle for each state, and symbols on the arrows.

mod bounds;
mod sidebar;
mod small;
mod words;

use std::borrow::Cow;

use hashbrown::HashMap;

use super::graph::{Arrow, DrawnState, Graph, IN_LABEL, IN_LIST, Line, Need, Shape, View};
use crate::analysis::{AnalysisError, Flow};
use crate::internal::{counted, figure, percent, short};
use crate::reduce::Reduction;
use crate::{Edge, Pdfa, PdfaBuilder, StateId};

/// A transition less likely than this may be there only because of smoothing.
const SMOOTHING: f64 = 0.002;
/// So may an arrow that fewer traces take than this share.
const TRIFLE: f64 = 1e-4;
/// A model with no more transitions than this, and no smoothing, is drawn with all of them.
const FEW_TRANSITIONS: usize = 50;
/// With no more arrows than this apart from smoothing, all of those are drawn.
const FEW_ARROWS: usize = 40;
/// In a model that may never stop, each step counts this much of the one before it.
const SURVIVAL: f64 = 0.99;
/// The most lines in an arrow's label, if the model has few transitions and if it has many.
const LABEL_LINES: (usize, usize) = (12, 6);
/// In the latter, a symbol with less than this share of its arrow gets no line.
const NEGLIGIBLE: f64 = 0.04;

/// A model, as the subject of a picture.
#[derive(Clone, Debug)]
pub struct OfModel<'a> {
    /// The model that was given.
    given: &'a Pdfa,
    /// The same, or for a model of tokens, its form over words.
    whole: Cow<'a, Pdfa>,
    /// The chance that a text takes an edge that was guessed in finding that form.
    guessed: f64,
    /// What is drawn in its place, if it is too large.
    reduction: Option<Reduction>,
    /// The drawn model's state at each place, and the reverse.
    states: Vec<StateId>,
    places: HashMap<StateId, usize>,
    terminates: bool,
}

impl OfModel<'_> {
    fn drawn(&self) -> &Pdfa {
        self.reduction.as_ref().map_or(&self.whole, |reduction| &reduction.model)
    }

    fn is_over_words(&self) -> bool {
        matches!(self.whole, Cow::Owned(_))
    }

    fn is_text(&self) -> bool {
        self.given.separator().is_empty()
    }

    /// A probability in the drawn model, marked if it is not the source's or the given model's own.
    fn share(&self, probability: f64) -> String {
        let is_rough = self.is_guessed() || self.reduction.is_some();
        let share = percent(probability.max(f64::MIN_POSITIVE));
        if is_rough && !share.starts_with(['<', '>']) { format!("≈{share}") } else { share }
    }

    /// What a reader calls a trace.
    fn noun(&self) -> &'static str {
        if self.is_text() { "text" } else { "case" }
    }

    /// A state's transitions, likeliest first.
    fn ranked_row(&self, place: usize) -> Vec<Edge> {
        let mut row = self.drawn().row(self.states[place]);
        row.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        row
    }

    /// Takes these states of the drawn model as the places.
    fn graph(&mut self, states: Vec<StateId>) -> Result<Graph, AnalysisError> {
        self.places = states.iter().copied().zip(0..).collect();
        self.states = states;
        let mut flow = Flow::new(self.drawn())?;
        self.terminates = flow.terminates();
        if !self.terminates {
            flow = Flow::new(&cut_short(self.drawn()))?;
        }
        let visits: Vec<_> = self.states.iter().map(|state| flow.visits()[state.index()]).collect();
        let rows = || (0..self.states.len()).map(|place| self.ranked_row(place));
        let few: Vec<_> = rows().flatten().take(FEW_TRANSITIONS + 1).collect();
        let is_small =
            few.len() <= FEW_TRANSITIONS && few.iter().all(|edge| edge.probability >= SMOOTHING);
        let mut arrows = Vec::new();
        for (source, mut row) in rows().enumerate() {
            row.sort_by_key(|edge| edge.target);
            let groups = row.chunk_by(|a, b| a.target == b.target);
            arrows.extend(groups.map(|edges| self.arrow(source, visits[source], edges, is_small)));
        }
        let ordinary: Vec<_> =
            arrows.iter_mut().filter(|arrow| arrow.need == Need::Ordinary).collect();
        if ordinary.len() <= FEW_ARROWS {
            ordinary.into_iter().for_each(|arrow| arrow.need = Need::Essential);
        }
        let places = visits.iter().enumerate().map(|(place, &visits)| self.place(place, visits));
        Ok(Graph::new(places.collect(), arrows, 1.0))
    }

    fn place(&self, place: usize, visits: f64) -> DrawnState {
        let (state, numbered) =
            (self.states[place], !self.is_over_words() && self.reduction.is_none());
        let stop = self.drawn().stop(state);
        let mut tooltip =
            format!("A {} comes here {} times, on average", self.noun(), figure(visits));
        if numbered {
            tooltip = format!("{tooltip}. In the model file, this is state {state}");
        }
        DrawnState {
            number: state.index(),
            shape: Shape::Circle { numbered },
            tooltip,
            visits,
            weight: visits,
            endings: visits * stop,
            ending_label: (stop >= 0.005).then(|| format!("stop {}", self.share(stop))),
            running_label: None,
            warning: None,
            essential: visits >= SMOOTHING,
        }
    }

    /// The arrow for transitions with one target, which come likeliest first.
    fn arrow(&self, source: usize, visits: f64, edges: &[Edge], is_small: bool) -> Arrow {
        let total = |edges: &[Edge]| edges.iter().map(|edge| edge.probability).sum::<f64>();
        let (probability, flow) = (total(edges), visits * total(edges));
        let (most, least) =
            if is_small { (LABEL_LINES.0, 0.0) } else { (LABEL_LINES.1, NEGLIGIBLE * probability) };
        let worthy = edges.partition_point(|edge| edge.probability >= least).max(1);
        let lines = if worthy > most { most - 1 } else { worthy };
        // A line for a learned model's smoothing would only mislead. The caption counts it as left out.
        let is_smoothing = !is_small
            && self.given.provenance().is_none()
            && total(&edges[lines..]) < SMOOTHING.min(least);
        let (edges, left_out) = edges.split_at(if is_smoothing { lines } else { edges.len() });
        // A line that says "+ 1 other" may as well name it.
        let (named, others) =
            edges.split_at(if lines + 1 == edges.len() { edges.len() } else { lines });
        let name = |edge: &Edge| short(self.drawn().alphabet().name(edge.symbol), IN_LABEL);
        let mut lines: Vec<_> =
            named.iter().map(|edge| Line::new(name(edge), self.share(edge.probability))).collect();
        if !others.is_empty() {
            let name = format!("+ {}", counted(others.len(), "other"));
            lines.push(Line::new(name, self.share(total(others))));
        }
        Arrow {
            source,
            target: self.places[&edges[0].target],
            flow,
            steps: flow,
            shown_steps: flow - visits * total(left_out),
            weight: flow,
            lines,
            tooltip: format!("A {} goes this way {} times, on average", self.noun(), figure(flow)),
            waiting: None,
            warning: None,
            need: match probability < SMOOTHING || flow < TRIFLE {
                _ if is_small => Need::Essential,
                true => Need::Smoothing,
                false => Need::Ordinary,
            },
        }
    }

    pub fn summary(&self, view: &View<'_>) -> String {
        let (drawn, edges) = (view.places.len(), view.arrows.len());
        let size = format!("{} and {}", counted(drawn, "state"), counted(edges, "edge"));
        let (rest, missing) = (1.0 - view.steps_shown(), view.graph.places.len() - drawn);
        let rest = percent(rest.max(f64::MIN_POSITIVE));
        let unreached = self.drawn().state_count() - view.graph.places.len();
        let shown = if edges < view.graph.arrows.len() {
            let states = format!("{} and ", counted(missing, "state"));
            let states = if missing == 0 { "" } else { &states };
            format!("{size}. Left out: {states}rarer edges, with {rest} of all steps.")
        } else if view.graph.arrows.iter().any(|arrow| arrow.shown_steps < arrow.steps) {
            format!("{size}. Left out: rarer transitions, with {rest} of all steps.")
        } else if self.reduction.is_some() {
            format!("{size}.")
        } else if unreached == 0 {
            format!("The whole model: {size}.")
        } else {
            format!("{size}. Left out: {} that no trace reaches.", counted(unreached, "state"))
        };
        let Some(Reduction { extra_bits, bits, missing_steps, .. }) = self.reduction else {
            return shown;
        };
        let lacks = format!(", and lacks about {} of its steps", percent(missing_steps));
        format!(
            "Reduced from {}, which costs about {extra_bits:.2} bits a {} on top of the model's \
             {bits:.2}{}. Drawn: {shown}",
            counted(self.whole.state_count(), "state"),
            if self.is_over_words() { "word" } else { "symbol" },
            if missing_steps >= 0.001 { &lacks } else { "" },
        )
    }

    pub fn legend(&self) -> Vec<String> {
        let noun = self.noun();
        let mut legend = vec![format!(
            "Wider edges carry more {noun}s. A percentage is the share of those at a circle that \
             go that way."
        )];
        if self.is_guessed() {
            legend.push(self.guess_in_words());
        } else if self.reduction.is_some() {
            legend.push("≈ marks a figure of the reduced model.".to_owned());
        }
        if !self.terminates {
            legend.push(format!("A {noun} may never stop, so widths count its early steps."));
        }
        if self.guessed >= TRIFLE {
            let share = percent(self.guessed);
            legend.push(format!("In spelling out the tokens, {share} of texts were approximated."));
        }
        if let Some(provenance) = self.given.provenance() {
            let fact =
                |(label, value): (&str, String)| format!("{label}: {}.", short(&value, IN_LIST));
            legend.push(provenance.describe().into_iter().map(fact).collect::<Vec<_>>().join(" "));
        }
        legend
    }
}

/// The same model, except that each step may also end the trace, so that all visits are finite.
fn cut_short(model: &Pdfa) -> Pdfa {
    let mut builder = PdfaBuilder::like(model);
    builder.set_initial(model.initial());
    let scaled = |edge: &Edge| Edge { probability: SURVIVAL * edge.probability, ..*edge };
    for state in model.states() {
        let stop = 1.0 - SURVIVAL * (1.0 - model.stop(state));
        builder.add_state(stop, model.edges(state).iter().map(scaled), model.backoff(state));
    }
    builder.build_unchecked()
}
