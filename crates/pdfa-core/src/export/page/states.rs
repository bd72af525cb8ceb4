//! What the page tells about a state that is clicked.

use std::collections::BTreeMap;
use std::iter::successors;

use serde::Serialize;

use super::trace::TraceRow;
use crate::export::Picture;
use crate::export::text::{IN_LIST, counted, figure, percent, short};
use crate::{Outcome, Pdfa, Sampler, StateId, Symbol, seeded};

const LISTED_OUTCOMES: usize = 12;
const TYPICAL_TRACES: usize = 3;
const DRAWS: usize = 100;
const LONGEST_DRAW: usize = 24;

#[derive(Serialize)]
pub struct StateCard {
    /// The first position of the slider that shows the state.
    level: usize,
    visits: String,
    next: Vec<OutcomeRow>,
    typical: Vec<TraceRow>,
}

#[derive(Serialize)]
struct OutcomeRow {
    /// The row's class in the style sheet.
    kind: &'static str,
    name: String,
    probability: f64,
    share: String,
    target: Option<usize>,
}

/// A card for each state that is drawn with one of these numbers of edges, by the state's number.
pub fn cards(picture: &Picture<'_>, counts: &[usize]) -> BTreeMap<usize, StateCard> {
    let model = picture.model;
    let sampler = Sampler::new(model);
    let most = counts.last().copied().unwrap_or(0);
    let sizes: Vec<_> = counts.iter().map(|&count| picture.state_count(count)).collect();
    let ways_in = picture.ways_in(most);
    let card = |position: usize| {
        let state = picture.states[position];
        let arrow_into = |position: usize| ways_in[position].map(|index| &picture.arrows[index]);
        let way_back = successors(arrow_into(position), |arrow| arrow_into(arrow.source));
        let mut prefix: Vec<_> = way_back.map(|arrow| arrow.transitions[0].symbol).collect();
        prefix.reverse();
        let trace = |ending: &Ending| {
            let trace = [&prefix[..], &ending.symbols].concat();
            TraceRow::new(model, &trace, ending.stops, Some(prefix.len()))
        };
        let card = StateCard {
            level: sizes.partition_point(|&size| size <= position),
            visits: match picture.flow.visits()[state.index()] {
                f64::INFINITY => "An endless trace visits it again and again.".to_owned(),
                visits => format!("A trace visits it {} times, on average.", figure(visits)),
            },
            next: outcomes(model, state),
            typical: endings(model, &sampler, state).iter().map(trace).collect(),
        };
        (state.index(), card)
    };
    (0..ways_in.len()).map(card).collect()
}

fn outcomes(model: &Pdfa, state: StateId) -> Vec<OutcomeRow> {
    let row = |kind, name, probability, target| OutcomeRow {
        kind,
        name,
        probability,
        share: percent(probability),
        target,
    };
    let ranked = model.distribution(state).ranked();
    let (listed, others) = ranked.split_at(ranked.len().min(LISTED_OUTCOMES));
    let listing = |&(outcome, probability): &(Outcome, f64)| match outcome {
        Outcome::Stop => row("stop", "stop".to_owned(), probability, None),
        Outcome::Symbol(symbol) => {
            let target = model.step(state, symbol).map(|edge| edge.target.index());
            row("", short(model.alphabet().name(symbol), IN_LIST), probability, target)
        }
    };
    let rest = (!others.is_empty()).then(|| {
        let probability = others.iter().map(|other| other.1).sum();
        row("others", counted(others.len(), "other"), probability, None)
    });
    listed.iter().map(listing).chain(rest).collect()
}

/// A way to go on from a state.
#[derive(PartialEq)]
struct Ending {
    symbols: Vec<Symbol>,
    /// Whether it ends by itself, and not at the cap on its length.
    stops: bool,
    probability: f64,
}

/// The likeliest of some draws from a state, with those that stop first.
fn endings(model: &Pdfa, sampler: &Sampler<'_>, start: StateId) -> Vec<Ending> {
    let mut random = seeded(start.index() as u64);
    let draw = |_| {
        let (mut state, mut symbols, mut probability) = (start, Vec::new(), 1.0);
        while symbols.len() < LONGEST_DRAW {
            let Some((symbol, target)) = sampler.step(&mut random, state) else {
                return Ending {
                    symbols,
                    stops: true,
                    probability: probability * model.stop(state),
                };
            };
            probability *= model.step(state, symbol).map_or(0.0, |edge| edge.probability);
            symbols.push(symbol);
            state = target;
        }
        Ending { symbols, stops: false, probability }
    };
    let mut endings: Vec<Ending> = (0..DRAWS).map(draw).collect();
    endings.sort_by(|a, b| {
        let likelier = b.probability.total_cmp(&a.probability);
        b.stops.cmp(&a.stops).then(likelier).then_with(|| a.symbols.cmp(&b.symbols))
    });
    endings.dedup();
    endings.truncate(TYPICAL_TRACES);
    endings
}
