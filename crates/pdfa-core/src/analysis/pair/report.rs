//! All that there is to say about two models, by the best method that their size allows.

use std::collections::BTreeMap;

use super::comparison::{Comparison, LIKELIEST_EDGES};
use super::differences::{StateDifference, TraceDifference, TraceDifferences};
use super::estimate::{Estimate, WIDE, are_equal, draw_texts, draw_traces};
use super::findings::{CompareOptions, ComparedState, ComparedTrace, ModelDifferences, neither};
use super::l1::{Effort, from_kl};
use super::product::aligned;
use crate::analysis::single::source::Extraction;
use crate::analysis::threads::both;
use crate::analysis::{AnalysisError, Bounds, MatchingError};
use crate::characters::{MAX_STATES, TextScorer};
use crate::escape::name_of_bytes;
use crate::{Pdfa, Symbol};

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
    let spell = |model: &Pdfa| model.to_bytes(MAX_STATES * usize::from(options.effort));
    let spelled = match characters.then(|| both(|| spell(a), || spell(b))) {
        Some((Ok(a), Ok(b))) => Some([a, b]),
        Some(_) => return Err(AnalysisError::TooLarge.into()),
        None => None,
    };
    // The automata that are run side by side, and the probability that is misplaced in them.
    let (first, second, error) =
        spelled.as_ref().map_or((a, b, 0.0), |[a, b]| (&a.model, &b.model, a.error + b.error));
    let models = [first, &aligned(first, second)];
    let (traces, found) =
        both(|| TraceDifferences::new(models[0], models[1], options.top), || run(models, options));
    let (traces, Found { l1, kl, states, is_complete }) = (traces?, found?);

    let listed: f64 = traces.traces.iter().map(TraceDifference::size).sum();
    let l1_bounds = l1.and(Bounds { lower: listed, upper: 2.0 }).widened(2.0 * error, 2.0);
    let (kl, is_wide) = (if error > 0.0 { [None; 2] } else { kl }, l1_bounds.width() > WIDE);
    let draw = |side: usize, is_needed: bool| match is_needed || kl[side].is_none() {
        false => Vec::new(),
        true if error > 0.0 => draw_texts(originals[side], originals[1 - side], options.seed),
        true => draw_traces(models[side], models[1 - side], options.seed),
    };
    let draws: [_; 2] = both(|| draw(0, is_wide), || draw(1, false)).into();
    let l1 = if is_wide {
        Estimate::l1_from_draws(draws[0].iter().copied())
    } else {
        Estimate::certain(l1_bounds)
    };
    let [kl_a_b, kl_b_a] = [0, 1].map(|side| {
        let known = kl[side].map(|kl| Estimate::certain(Bounds::exactly(kl)));
        known.or_else(|| Estimate::kl_from_draws(&draws[side]))
    });
    let interval = |figure: Option<Estimate>| Some(figure.filter(|from| from.draws > 0)?.interval);
    let bounded = |l1: f64| l1.clamp(l1_bounds.lower, l1_bounds.upper);

    let provenance = [Extraction::of(originals[0])?, Extraction::of(originals[1])?];
    let slack: f64 = provenance.iter().flatten().map(|from| from.l1_at_most).sum();
    let scorers = (error > 0.0).then(|| originals.map(TextScorer::new));
    let names = |trace: &[Symbol]| match characters {
        true => name_of_bytes(&models[1].text(trace)).chars().map(String::from).collect(),
        false => models[1].alphabet().names_of(trace),
    };
    let is_whole_text = characters || (a.separator() == b.separator() && !b.may_share_texts());
    let compared = |(rank, trace): (usize, &TraceDifference)| {
        let text = models[1].text(&trace.symbols);
        let rescored = |scorers: &[TextScorer<'_>; 2]| {
            scorers.each_ref().map(|of| of.log_probability(&text).exp())
        };
        let own = scorers.as_ref().map_or(trace.probabilities, rescored);
        let [of_a, of_b] = [0, 1].map(|side| {
            let text = is_whole_text.then_some(&text[..]);
            provenance[side]
                .as_ref()
                .map(|from| from.bounds(originals[side], own[side], text, rank))
        });
        let bounds = [of_a.transpose()?, of_b.transpose()?];
        Ok(ComparedTrace { trace: names(&trace.symbols), a: own[0], b: own[1], bounds })
    };
    Ok(ModelDifferences {
        exact: is_complete && error == 0.0,
        characters,
        l1: bounded(l1.value),
        l1_bounds,
        l1_interval: interval(Some(l1)).map(|ends| ends.map(bounded)),
        source_l1_bounds: (!neither(&provenance)).then(|| l1_bounds.widened(slack, 2.0)),
        kl_a_b: kl_a_b.map(|kl| kl.value),
        kl_a_b_interval: interval(kl_a_b),
        kl_b_a: kl_b_a.map(|kl| kl.value),
        kl_b_a_interval: interval(kl_b_a),
        traces: traces
            .traces
            .iter()
            .enumerate()
            .map(compared)
            .collect::<Result<_, MatchingError>>()?,
        other_traces_differ_at_most: traces.others_at_most + error,
        states: states.iter().map(|at| ComparedState::new(models, at, names(&at.prefix))).collect(),
        provenance,
    })
}

/// What running two models side by side gives.
struct Found {
    l1: Bounds,
    /// Each way, if it is known.
    kl: [Option<f64>; 2],
    states: Vec<StateDifference>,
    is_complete: bool,
}

fn run([a, b]: [&Pdfa; 2], options: &CompareOptions) -> Result<Found, AnalysisError> {
    let effort = usize::from(options.effort);
    let part = Comparison::within(a, b, LIKELIEST_EDGES * effort)?;
    // Bounds that lack some pairs soon stop narrowing.
    let steps = Effort::default().steps * effort as u64 / if part.is_complete() { 1 } else { 10 };
    let rest = || {
        let most_edges = Comparison::allowance(a, b) * effort;
        let whole = (!part.is_complete()).then(|| Comparison::whole(a, b, most_edges));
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

impl ComparedState {
    fn new(models: [&Pdfa; 2], difference: &StateDifference, prefix: Vec<String>) -> Self {
        let states = difference.pair.states;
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
        Self {
            states,
            prefix,
            visits: difference.pair.visits,
            hellinger: difference.distance,
            next,
            a,
            b,
        }
    }
}
