//! All that there is to say about two models, by the best method that their size allows.

use std::collections::BTreeMap;

use super::comparison::{Comparison, LIKELIEST_EDGES, StatePair};
use super::estimate::{Estimate, are_equal, draw_texts, draw_traces};
use super::findings::{CompareOptions, ComparedState, ComparedTrace, ModelDifferences, neither};
use super::l1::{Effort, from_kl, from_traces};
use super::product::aligned;
use super::states::StateDifference;
use super::traces::{TraceDifference, TraceDifferences};
use crate::analysis::choices::Choices;
use crate::analysis::single::source::Extraction;
use crate::analysis::{AnalysisError, Bounds, MatchingError};
use crate::characters::{MAX_STATES, Spelled, TextScorer};
use crate::escape::name_of_bytes;
use crate::internal::both;
use crate::{Pdfa, Symbol};

/// Bounds on L1 that are further apart than this get an estimate from draws beside them.
const WORTH_DRAWS: f64 = 0.01;

/// Measures how far apart two models are, and finds where they differ most. It uses a few threads.
///
/// Symbols are matched by name. Models with no separator are compared by their texts, so it does not
/// matter how those were cut into tokens. What cannot be worked out exactly is estimated from draws,
/// and then comes with an interval.
pub fn compare(
    a: &Pdfa,
    b: &Pdfa,
    options: &CompareOptions,
) -> Result<ModelDifferences, MatchingError> {
    let (originals, b) = ([a, b], &*aligned(a, b));
    let are_tokens = a.separator().is_empty() && b.separator().is_empty() && b.may_share_texts();
    let characters = are_tokens && !options.tokens && !are_equal(a, b);
    let spelled = characters.then(|| both(|| spell(a, options), || spell(b, options)));
    let spelled = spelled.map(|(a, b)| a.and_then(|a| Ok([a, b?]))).transpose()?;
    let (first, second, error) =
        spelled.as_ref().map_or((a, b, 0.0), |[a, b]| (&a.model, &b.model, a.error + b.error));
    let sides = Sides { originals, models: [first, &aligned(first, second)], characters, error };
    let (traces, found) = both(
        || TraceDifferences::new(sides.models[0], sides.models[1], options.top),
        || run(sides.models, options, error == 0.0),
    );
    let (traces, Found { l1, kl, states, is_complete }) = (traces?, found?);
    let listed =
        from_traces(traces.traces.iter().map(|trace| trace.probabilities.map(Bounds::exactly)));
    let l1_bounds = l1.and(Bounds { upper: 2.0, ..listed }).widened(2.0 * error, 2.0);
    let (l1, [kl_a_b, kl_b_a]) = sides.complete_by_draws(l1_bounds, kl, options.seed);
    let interval = |figure: Option<Estimate>| Some(figure.filter(|from| from.draws > 0)?.interval);
    let bounded = |l1: f64| l1.clamp(l1_bounds.lower, l1_bounds.upper);

    let provenance = [Extraction::of(originals[0])?, Extraction::of(originals[1])?];
    let rows = sides.rows(&traces.traces, &provenance)?;
    let slack: f64 = provenance.iter().flatten().map(|from| from.l1_at_most).sum();
    let in_sources = from_traces(rows.iter().map(|row| {
        [0, 1].map(|side| row.bounds[side].unwrap_or(Bounds::exactly([row.a, row.b][side])))
    }));
    Ok(ModelDifferences {
        exact: is_complete && error == 0.0,
        characters,
        l1: bounded(l1.value),
        l1_bounds,
        l1_interval: interval(Some(l1)).map(|ends| ends.map(bounded)),
        source_l1_bounds: (!neither(&provenance))
            .then(|| l1_bounds.widened(slack, 2.0).and(in_sources)),
        kl_a_b: kl_a_b.map(|kl| kl.value),
        kl_a_b_interval: interval(kl_a_b),
        kl_b_a: kl_b_a.map(|kl| kl.value),
        kl_b_a_interval: interval(kl_b_a),
        traces: rows,
        other_traces_differ_at_most: traces.others_at_most + error,
        states: states.iter().map(|difference| sides.state(difference)).collect(),
        provenance,
    })
}

/// Two models, and the automata that are run side by side in their place.
struct Sides<'a> {
    originals: [&'a Pdfa; 2],
    /// The second is over the union of the alphabets.
    models: [&'a Pdfa; 2],
    /// Whether those are over the bytes of the originals' texts.
    characters: bool,
    /// The probability that is misplaced in them, because they were cut short.
    error: f64,
}

impl Sides<'_> {
    /// L1 and both KL divergences, from draws where too little is known.
    fn complete_by_draws(
        &self,
        l1: Bounds,
        kl: [Option<f64>; 2],
        seed: u64,
    ) -> (Estimate, [Option<Estimate>; 2]) {
        let Self { originals, models, error, .. } = *self;
        let (kl, is_wide) = (if error > 0.0 { [None; 2] } else { kl }, l1.width() > WORTH_DRAWS);
        let draw = |side: usize, is_needed: bool| match is_needed || kl[side].is_none() {
            false => Vec::new(),
            true if error > 0.0 => draw_texts(originals[side], originals[1 - side], seed),
            true => draw_traces(models[side], models[1 - side], seed),
        };
        let draws: [_; 2] = both(|| draw(0, is_wide), || draw(1, false)).into();
        let kl = [0, 1].map(|side| {
            let known = kl[side].map(|kl| Estimate::certain(Bounds::exactly(kl)));
            known.or_else(|| Estimate::kl_from_draws(&draws[side]))
        });
        let [draws, _] = draws;
        (if is_wide { Estimate::l1_from_draws(draws) } else { Estimate::certain(l1) }, kl)
    }

    fn names(&self, trace: &[Symbol]) -> Vec<String> {
        match self.characters {
            true => name_of_bytes(&self.models[1].text(trace)).chars().map(String::from).collect(),
            false => self.models[1].alphabet().names_of(trace),
        }
    }

    fn rows(
        &self,
        traces: &[TraceDifference],
        provenance: &[Option<Extraction>; 2],
    ) -> Result<Vec<ComparedTrace>, MatchingError> {
        let Self { originals, models: [first, second], error, .. } = *self;
        let scorers = (error > 0.0).then(|| originals.map(TextScorer::new));
        let is_whole_text = first.separator() == second.separator() && !second.may_share_texts();
        let row = |(rank, trace): (usize, &TraceDifference)| {
            let text = second.text(&trace.symbols);
            let own = scorers.as_ref().map_or(trace.probabilities, |scorers| {
                scorers.each_ref().map(|scorer| scorer.log_probability(&text).exp())
            });
            let [of_a, of_b] = [0, 1].map(|side| {
                let (from, text) = (provenance[side].as_ref()?, is_whole_text.then_some(&text[..]));
                Some(from.bounds(originals[side], own[side], text, rank))
            });
            let bounds = [of_a.transpose()?, of_b.transpose()?];
            Ok(ComparedTrace { trace: self.names(&trace.symbols), a: own[0], b: own[1], bounds })
        };
        traces.iter().enumerate().map(row).collect()
    }

    fn state(&self, difference: &StateDifference) -> ComparedState {
        let StateDifference { pair: StatePair { states, visits }, ref prefix, distance } =
            *difference;
        let (models, prefix) = (self.models, self.names(prefix));
        let stops = [0, 1].map(|side| models[side].stop(states[side]));
        let mut outcomes = BTreeMap::from([(None, stops)]);
        for (side, model) in models.iter().enumerate() {
            for edge in model.row(states[side]) {
                let name = model.alphabet().name(edge.symbol);
                outcomes.entry(Some(name)).or_default()[side] = edge.probability;
            }
        }
        let gap = |(_, [a, b]): &(_, [f64; 2])| (a - b).abs();
        let widest = outcomes.into_iter().max_by(|x, y| gap(x).total_cmp(&gap(y)));
        let (next, [a, b]) = widest.unwrap_or((None, stops));
        let (states, next) = (states.map(|state| state.index()), next.map(str::to_owned));
        ComparedState { states, prefix, visits, hellinger: distance, next, a, b }
    }
}

/// A model's texts, byte by byte.
fn spell(model: &Pdfa, options: &CompareOptions) -> Result<Spelled, AnalysisError> {
    // With a cycle, an exact automaton that is not small is usually infinite, and draws say more.
    let has_cycle = Choices::of(model)?.chain().has_cycle(model.initial());
    let states = if has_cycle { MAX_STATES / 25 } else { MAX_STATES };
    model.to_bytes(states * usize::from(options.effort)).map_err(|_| AnalysisError::TooLarge)
}

/// What running two models side by side gives.
struct Found {
    l1: Bounds,
    /// Each way, if it is known.
    kl: [Option<f64>; 2],
    states: Vec<StateDifference>,
    is_complete: bool,
}

/// The whole product is tried only for models that are `exact`, since it serves the KL divergence.
fn run([a, b]: [&Pdfa; 2], options: &CompareOptions, exact: bool) -> Result<Found, AnalysisError> {
    let effort = usize::from(options.effort);
    let part = Comparison::within(a, b, LIKELIEST_EDGES * effort)?;
    // Bounds that lack some pairs soon stop narrowing.
    let steps =
        Effort::default().steps * effort as u64 / if exact && part.is_complete() { 1 } else { 10 };
    let rest = || {
        let most_edges = Comparison::allowance(a, b) * effort;
        let whole = (exact && !part.is_complete()).then(|| Comparison::whole([a, b], most_edges));
        let whole = whole.transpose()?.flatten();
        let best = whole.as_ref().unwrap_or(&part);
        let known = |kl| match kl {
            Err(AnalysisError::TooManyPairs(_)) => Ok(None),
            kl => kl.map(Some),
        };
        let (kl, (reverse_kl, states)) =
            both(|| best.kl(), || (best.reverse_kl(), best.differing_states(options.top)));
        Ok::<_, AnalysisError>(([known(kl)?, known(reverse_kl)?], states?, best.is_complete()))
    };
    let (l1, rest) = both(|| part.l1(Effort { steps, ..Effort::default() }), rest);
    let (kl, states, is_complete) = rest?;
    let l1 = kl.into_iter().flatten().map(from_kl).fold(l1?, Bounds::and);
    Ok(Found { l1, kl, states, is_complete })
}
