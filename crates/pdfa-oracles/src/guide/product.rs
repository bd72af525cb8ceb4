//! An automaton under a guide and a decoding, as one automaton.

use hashbrown::HashMap;
use pdfa_core::{Distribution, Edge, MAX_EXPANDED_EDGES, Pdfa, PdfaBuilder, StateId};

use super::prune::{endless_states, prune};
use super::{Guide, GuideRow, GuideState};
use crate::{Decoding, ModelError};

const MAX_PRODUCT_STATES: usize = 10_000_000;

/// The automaton that generates what `model` does under a guide and then a decoding.
///
/// Where the model has zeros, the guide may allow a symbol after which the two together can never
/// stop. Such symbols are ruled out too, unless the model or the guide could not stop there anyway.
pub fn constrain(
    model: &Pdfa,
    guide: Option<&mut (dyn Guide + '_)>,
    decoding: Decoding,
) -> Result<Pdfa, ModelError> {
    let mut rows = product(model, guide)?;
    if !prune(&mut rows) {
        let problem = "the model gives probability 0 to every trace that is allowed";
        return Err(ModelError::NothingAllowed(problem.to_owned()));
    }
    let mut builder = PdfaBuilder::like(model);
    for row in rows {
        let weights = row.iter().map(|(symbol, weight, _)| (symbol, weight));
        let Some(distribution) = Distribution::from_weights(row.stop, weights) else {
            // A pruned state keeps its number until the trimming below.
            builder.add_state(1.0, [], None);
            continue;
        };
        let distribution = decoding.apply(distribution);
        let edges = distribution.next().iter().filter_map(|&(symbol, probability)| {
            Some(Edge { symbol, probability, target: StateId::new(row.step(symbol)?.1.index()) })
        });
        builder.add_state(distribution.stop(), edges, None);
    }
    Ok(builder.build().map_err(ModelError::failed)?.trim())
}

/// The reachable pairs of a model's and a guide's states, with their weights multiplied.
fn product(
    model: &Pdfa,
    mut guide: Option<&mut (dyn Guide + '_)>,
) -> Result<Vec<GuideRow>, ModelError> {
    let endless = endless_states(model);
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
        if edges > MAX_EXPANDED_EDGES || pairs.len() > MAX_PRODUCT_STATES {
            return Err(ModelError::failed(format!(
                "the constrained model has more than {MAX_PRODUCT_STATES} states or \
                 {MAX_EXPANDED_EDGES} edges, which is the limit"
            )));
        }
    }
    Ok(rows)
}
