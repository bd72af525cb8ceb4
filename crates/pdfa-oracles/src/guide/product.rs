//! An automaton under a guide and a decoding, as one automaton.

use std::time::{Duration, Instant};

use hashbrown::HashMap;
use pdfa_core::{Distribution, Edge, MAX_EXPANDED_EDGES, Pdfa, PdfaBuilder, StateId};

use super::prune::prune;
use super::{Guide, GuideRow, GuideState};
use crate::budget::Budget;
use crate::{Decoding, ModelError};

const MAX_PRODUCT_STATES: usize = 10_000_000;
/// The most states and edges of a product that is built under a deadline, which never buys memory.
const HURRIED_SIZE: usize = 10_000_000;
/// A product that is built this quickly is never refused.
const GRACE: Duration = Duration::from_millis(200);

#[derive(Debug, thiserror::Error)]
#[error("the constrained model is too large to build in the time allowed")]
struct TooLargeInTime;

/// The automaton that generates what `model` does under a guide and then a decoding.
///
/// Where the model has zeros, the guide may allow a symbol after which the two together can never
/// stop. Such symbols are ruled out too, unless the model or the guide could not stop there anyway.
pub fn constrain(
    model: &Pdfa,
    guide: Option<&mut (dyn Guide + '_)>,
    decoding: Decoding,
) -> Result<Pdfa, ModelError> {
    constrain_within(model, guide, decoding, &Budget::default())
}

/// Like [`constrain`], but refuses an automaton that is too large for the budget's deadline.
pub(crate) fn constrain_within(
    model: &Pdfa,
    guide: Option<&mut (dyn Guide + '_)>,
    decoding: Decoding,
    budget: &Budget,
) -> Result<Pdfa, ModelError> {
    let mut rows = product(model, guide, budget)?;
    if !prune(&mut rows) {
        return Err(nothing_allowed());
    }
    Ok(normalized(model, rows, decoding)?.trim())
}

pub(super) fn nothing_allowed() -> ModelError {
    let problem = "the model gives probability 0 to every trace that is allowed";
    ModelError::NothingAllowed(problem.to_owned())
}

/// The automaton with these rows, each scaled to sum to 1, over the symbols of `model`.
pub(super) fn normalized(
    model: &Pdfa,
    rows: impl IntoIterator<Item = GuideRow>,
    decoding: Decoding,
) -> Result<Pdfa, ModelError> {
    let mut builder = PdfaBuilder::like(model);
    for row in rows {
        let weights = row.iter().map(|(symbol, weight, _)| (symbol, weight));
        let Some(distribution) = Distribution::from_weights(row.stop, weights) else {
            // A state that nothing leads to any more keeps its number.
            builder.add_state(1.0, [], None);
            continue;
        };
        let distribution = decoding.apply(distribution);
        let edges = distribution.next().iter().filter_map(|&(symbol, probability)| {
            Some(Edge { symbol, probability, target: StateId::new(row.step(symbol)?.1.index()) })
        });
        builder.add_state(distribution.stop(), edges, None);
    }
    builder.build().map_err(ModelError::failed)
}

/// The reachable pairs of a model's and a guide's states, with their weights multiplied.
pub(super) fn product(
    model: &Pdfa,
    mut guide: Option<&mut (dyn Guide + '_)>,
    budget: &Budget,
) -> Result<Vec<GuideRow>, ModelError> {
    // Pruning, trimming and using the product take several times as long as building it.
    let now = Instant::now();
    let deadline = budget.deadline.map(|end| now + end.saturating_duration_since(now) / 6 + GRACE);
    let endless = model.endless_states().map_err(ModelError::failed)?;
    let mut pairs = vec![(model.initial(), GuideState::START)];
    let mut numbers: HashMap<_, _> = HashMap::from([(pairs[0], GuideState::START)]);
    let (mut rows, mut edges) = (Vec::new(), 0);
    while let Some(&(state, guide_state)) = pairs.get(rows.len()) {
        let allowed = guide.as_mut().map(|guide| guide.row(guide_state)).transpose()?;
        let mut row = GuideRow {
            stop: model.stop(state) * allowed.as_ref().map_or(1.0, |allowed| allowed.stop),
            endless: endless[state.index()]
                || allowed.as_ref().is_some_and(|allowed| allowed.endless),
            ..GuideRow::default()
        };
        for edge in model.row(state) {
            let step =
                allowed.as_ref().map_or(Some((1.0, guide_state)), |row| row.step(edge.symbol));
            let Some((weight, after)) = step.filter(|step| step.0 * edge.probability > 0.0) else {
                continue;
            };
            let target = *numbers.entry((edge.target, after)).or_insert_with(|| {
                pairs.push((edge.target, after));
                GuideState::new(pairs.len() - 1)
            });
            row.push(edge.symbol, weight * edge.probability, target);
        }
        edges += row.moves.len();
        rows.push(row);
        if deadline.is_some_and(|end| edges + pairs.len() > HURRIED_SIZE || Instant::now() > end) {
            return Err(ModelError::failed(TooLargeInTime));
        }
        if edges > MAX_EXPANDED_EDGES || pairs.len() > MAX_PRODUCT_STATES {
            return Err(ModelError::failed(format!(
                "the constrained model has more than {MAX_PRODUCT_STATES} states or \
                 {MAX_EXPANDED_EDGES} edges, which is the limit"
            )));
        }
    }
    Ok(rows)
}
