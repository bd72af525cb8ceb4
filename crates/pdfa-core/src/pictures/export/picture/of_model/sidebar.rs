//! What the page says about a model, and about each of its states.

use std::collections::BTreeMap;

use super::{OfModel, SMOOTHING, TRIFLE};
use crate::analysis::{AnalysisError, Flow};
use crate::automaton::solver::{Paths, cost};
use crate::export::picture::graph::{Graph, IN_LABEL, IN_LIST};
use crate::export::picture::sidebar::{Card, Row, Section, Sidebar, Spot};
use crate::internal::{Priority, counted, figure, grouped, percent, short};
use crate::{Edge, Pdfa, Scorer, Symbol};

const LIKELIEST_TRACES: usize = 20;
/// The lists of a model with more transitions than this are those of the small automaton.
const ANALYSED_TRANSITIONS: usize = 300_000;
/// The most symbols that a card lists. The search finds the others.
const LISTED_SYMBOLS: usize = 200;
/// The most that it shows at first, and gives bounds for.
const OPEN_SYMBOLS: usize = 6;
const MOST_BARS: usize = 60;
/// The chart of lengths goes on until it has this share of the traces that end.
const CHARTED: f64 = 0.99;

impl OfModel<'_> {
    pub fn sidebar(&self, graph: &Graph) -> Result<Sidebar, AnalysisError> {
        let is_vast =
            self.reduction.is_some() && self.whole.transition_count() > ANALYSED_TRANSITIONS;
        let model = if is_vast { self.drawn() } else { &self.whole };
        let flow = Flow::new(model)?;
        let ending = flow.termination_probability();
        let mut facts = Vec::new();
        let mut sections = vec![self.likeliest(graph, model)?];
        if !self.is_text() {
            facts.push(("Activities", grouped(model.alphabet().len())));
            let about = if is_vast { "about " } else { "" };
            let mean = figure(flow.expected_length());
            facts.push(("Mean steps in a case", format!("{about}{mean}")));
            sections.insert(0, lengths(&model.length_distribution(CHARTED * ending)?, ending));
        }
        if ending < 1.0 {
            facts.push(("Never end", percent(1.0 - ending)));
        }
        if is_vast {
            for section in &mut sections {
                section.note += " This is for the reduced model.";
            }
        }
        let paths = self.likeliest_paths();
        Ok(Sidebar {
            facts,
            key: vec![
                ("many", "darker: more visits"),
                ("ending", "may stop"),
                ("picked", "chosen"),
            ],
            spells: self.is_text(),
            hint: "Choose a circle for what comes next, or a row to see its path.",
            sought: if self.is_text() { "a word or a text" } else { "an activity" },
            sections,
            cards: (0..graph.places.len()).map(|place| self.card(graph, &paths, place)).collect(),
            index: self.index(graph, &paths[0]),
        })
    }

    /// The likeliest traces, as far as the drawn automaton has their steps.
    fn likeliest(&self, graph: &Graph, model: &Pdfa) -> Result<Section, AnalysisError> {
        let (mut rows, mut mass, mut note) = (Vec::new(), 0.0, "");
        for trace in model.likeliest_traces(LIKELIEST_TRACES)? {
            let probability = trace.log_probability.exp();
            // A smoothed model goes on to list traces that nobody has seen.
            if probability < TRIFLE && mass > 0.9 {
                break;
            }
            if self.drawn().state_after(&trace.symbols).is_none() {
                note = " Some are left out, as the reduced model lacks a step of theirs.";
                continue;
            }
            mass += probability;
            let note = self.bounds_of_trace(&trace.symbols).unwrap_or_default();
            let row = Row { note, ..self.trace(graph, &trace.symbols, probability) };
            // The list has the probabilities of the model before it was reduced.
            let is_exact = !self.is_guessed() && std::ptr::eq(model, &*self.whole);
            rows.push(if is_exact {
                Row { figure: percent(probability.max(f64::MIN_POSITIVE)), ..row }
            } else {
                row
            });
        }
        let (noun, share) = (self.noun(), percent(f64::max(mass, f64::MIN_POSITIVE)));
        let about = if self.is_guessed() { "about " } else { "" };
        let note = format!("The list holds {about}{share} of all {noun}s.{note}");
        Ok(Section { note, ..Section::new("variants", &format!("Likeliest {noun}s"), 10, rows) })
    }

    /// The row for a trace that the drawn automaton has.
    fn trace(&self, graph: &Graph, trace: &[Symbol], probability: f64) -> Row {
        let model = self.drawn();
        let places = trace.iter().scan(model.initial(), |state, &symbol| {
            *state = model.step(*state, symbol)?.target;
            self.places.get(state).copied()
        });
        let path: Vec<_> = [0].into_iter().chain(places).collect();
        let mut row = Row::trace(graph, model.alphabet(), trace, &path, &[]);
        if self.is_text() && !trace.is_empty() {
            (row.names, row.remarks) = (vec![self.spelled(trace, 2 * IN_LIST)], Vec::new());
        }
        Row { figure: self.share(probability), ..row }
    }

    fn spelled(&self, trace: &[Symbol], longest: usize) -> String {
        let names: Vec<_> = trace.iter().map(|&at| self.drawn().alphabet().name(at)).collect();
        short(&names.join(if self.is_text() { "" } else { " → " }), longest)
    }

    /// Each drawn state's likeliest prefix, and its likeliest ending.
    fn likeliest_paths(&self) -> [Paths<Symbol>; 2] {
        let model = self.drawn();
        let edges = |state| model.row(state).into_iter();
        let out = |state| edges(state).map(|e| (e.target, cost(e.probability), e.symbol));
        let arcs = |state| edges(state).map(move |e| (state, e.target, e.probability, e.symbol));
        let stops = model.states().map(|state| model.stop(state));
        [
            Paths::from_start(model.initial(), model.state_count(), out, |_, _| true),
            Paths::to_stops(stops, self.states.iter().copied().flat_map(arcs)),
        ]
    }

    /// A place's name, by the end of its likeliest prefix.
    fn title(&self, prefixes: &Paths<Symbol>, place: usize) -> String {
        let prefix = prefixes.prefix(self.states[place]);
        let (earlier, last) = prefix.split_at(prefix.len().saturating_sub(2));
        match (earlier, last) {
            (_, []) => "At the start".to_owned(),
            ([], _) => format!("After {}", self.spelled(last, 2 * IN_LABEL)),
            _ => format!("After … {}", self.spelled(last, 2 * IN_LABEL)),
        }
    }

    fn card(&self, graph: &Graph, paths: &[Paths<Symbol>; 2], place: usize) -> Card {
        let typical = |arrow| Some(self.likeliest_through(graph, paths, arrow));
        Card {
            title: self.title(&paths[0], place),
            note: format!("{}.", graph.places[place].tooltip),
            sections: vec![
                self.next(graph, &paths[0], place),
                self.before(graph, &paths[0], place),
                Section::typical(graph, place, self.noun(), typical),
            ],
        }
    }

    fn share_row(&self, share: f64, text: String) -> Row {
        Row { figure: self.share(share), ..Row::share(share, text) }
    }

    /// Each symbol that leads here, with its own share of the arrivals.
    fn before(&self, graph: &Graph, prefixes: &Paths<Symbol>, place: usize) -> Section {
        let arrivals = graph.flow(graph.entering(place).iter().copied());
        let mut steps = Vec::new();
        for &arrow in graph.entering(place) {
            let source = graph.arrows[arrow].source;
            let edges = self.drawn().row(self.states[source]).into_iter();
            let share = |edge: Edge| {
                (graph.places[source].visits * edge.probability / arrivals, edge.symbol, arrow)
            };
            steps.extend(edges.filter(|edge| edge.target == self.states[place]).map(share));
        }
        steps.retain(|step| step.0 >= SMOOTHING);
        steps.sort_by(|a, b| b.0.total_cmp(&a.0));
        let row = |(share, symbol, arrow): (f64, Symbol, usize)| {
            let source = graph.arrows[arrow].source;
            let row = self.share_row(share, short(self.drawn().alphabet().name(symbol), IN_LIST));
            Row {
                note: self.title(prefixes, source),
                arrows: vec![arrow],
                link: Some(source),
                ..row
            }
        };
        Section::before(steps.into_iter().map(row).collect())
    }

    fn next(&self, graph: &Graph, prefixes: &Paths<Symbol>, place: usize) -> Section {
        let prefix = prefixes.prefix(self.states[place]);
        let bounds = |next| self.bounds_of_step(&prefix, next).unwrap_or_default();
        let step = |(edge, rank): (&Edge, usize)| {
            let target = self.places[&edge.target];
            let name = short(self.drawn().alphabet().name(edge.symbol), IN_LIST);
            let arrows = graph.between(place, target).into_iter().collect();
            let note = if rank < OPEN_SYMBOLS { bounds(Some(edge.symbol)) } else { String::new() };
            Row { note, arrows, link: Some(target), ..self.share_row(edge.probability, name) }
        };
        let (row, stop) = (self.ranked_row(place), self.drawn().stop(self.states[place]));
        let ending = (stop > 0.0).then(|| Row {
            note: bounds(None),
            ..self.share_row(stop, format!("The {} ends", self.noun()))
        });
        let mut next = Section::next(row.iter().zip(0..LISTED_SYMBOLS).map(step).collect(), ending);
        next.open = next
            .rows
            .partition_point(|row| row.bar >= Some(SMOOTHING as f32))
            .clamp(1, OPEN_SYMBOLS);
        if !prefix.is_empty() && next.rows.iter().any(|row| !row.note.is_empty()) {
            next.note = format!(
                "The source's figures are those after “{}”. ",
                self.spelled(&prefix, IN_LIST)
            );
        }
        if row.len() > LISTED_SYMBOLS {
            next.note +=
                &format!("Search for the {} rarer ones.", grouped(row.len() - LISTED_SYMBOLS));
        }
        next
    }

    /// The likeliest trace that takes an arrow. Where no trace can end, it is cut after the arrow.
    fn likeliest_through(&self, graph: &Graph, paths: &[Paths<Symbol>; 2], arrow: usize) -> Row {
        let ([prefixes, endings], model, arrow) = (paths, self.drawn(), &graph.arrows[arrow]);
        let (source, target) = (self.states[arrow.source], self.states[arrow.target]);
        let edges = model.row(source).into_iter().filter(|edge| edge.target == target);
        let step = edges.min_by_key(|edge| Priority(-edge.probability)).map(|edge| edge.symbol);
        let mut trace = prefixes.prefix(source);
        trace.extend(step.into_iter().chain(endings.ending(target)));
        let row = self.trace(graph, &trace, Scorer::new(model).log_probability(&trace).exp());
        match endings.costs[target.index()].is_finite() {
            true => row,
            false => Row { figure: String::new(), text: "and never ends".to_owned(), ..row },
        }
    }

    /// Where each symbol is more than smoothing, and where it is commonest in any case.
    fn index(&self, graph: &Graph, prefixes: &Paths<Symbol>) -> Vec<(String, Vec<Spot>)> {
        let mut uses: BTreeMap<Symbol, Vec<(f64, usize, Edge)>> = BTreeMap::new();
        for (place, &state) in self.states.iter().enumerate() {
            for edge in self.drawn().row(state) {
                let flow = graph.places[place].visits * edge.probability;
                uses.entry(edge.symbol).or_default().push((flow, place, edge));
            }
        }
        let titles: Vec<_> =
            (0..self.states.len()).map(|place| self.title(prefixes, place)).collect();
        let entry = |(symbol, mut uses): (Symbol, Vec<(f64, usize, Edge)>)| {
            uses.sort_by(|a, b| b.0.total_cmp(&a.0));
            let most = uses[0].0;
            uses.retain(|&(flow, _, edge)| {
                (edge.probability >= SMOOTHING && flow >= TRIFLE) || flow >= 0.1 * most
            });
            let spot = |&(_, place, edge): &(f64, usize, Edge)| {
                let arrow = graph.between(place, self.places[&edge.target]);
                Spot(place, arrow, self.share(edge.probability), titles[place].clone())
            };
            (short(self.drawn().alphabet().name(symbol), IN_LIST), uses.iter().map(spot).collect())
        };
        uses.into_iter().map(entry).collect()
    }
}

/// A chart of the probability of each length. A row's figure is its first length.
fn lengths(lengths: &[f64], ending: f64) -> Section {
    let (charted, count) = (lengths.iter().sum::<f64>(), lengths.len());
    let width = count.div_ceil(MOST_BARS).max(1);
    let bar = |(index, chunk): (usize, &[f64])| {
        let (from, probability) = (index * width, chunk.iter().sum());
        let range = if chunk.len() == 1 { String::new() } else { format!("{from} to ") };
        let last = counted(from + chunk.len() - 1, "step");
        let text = format!("{range}{last}: {}", percent(probability));
        Row { figure: from.to_string(), ..Row::share(probability, text) }
    };
    let bars = lengths.chunks(width).enumerate().filter(|_| charted > 0.0).map(bar);
    let mut chart = Section::new("chart", "Steps in a case", MOST_BARS, bars.collect());
    if ending - charted > 1e-9 {
        let (share, last) = (percent(ending - charted), counted(count.max(1) - 1, "step"));
        chart.note = format!("{share} of cases end after more than {last}.");
    }
    chart
}
