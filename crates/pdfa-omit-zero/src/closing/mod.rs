//! Closing: turning the hypothesis into a model, with no further query.
//!
//! A budget leaves edges open. Each goes to the [`nearest`] learned state that has the right state
//! of the guide or, if the run left that state [`unreached`], to a stand-in for it.

mod nearest;
mod unreached;

use pdfa_core::{Edge, Outcome, Pdfa, PdfaBuilder, StateId};
use pdfa_oracles::ModelError;
use pdfa_oracles::guide::reweigh;

use crate::algorithm::sift::Sifter;
use crate::{Algorithm, Error};
use nearest::Neighbours;
use unreached::StandIns;

pub(crate) fn close(sifter: &mut Sifter<'_>) -> Result<Pdfa, Error> {
    let Sifter { hypothesis, teacher, algorithm, .. } = &*sifter;
    let (learned, distributions): (Vec<_>, Vec<_>) =
        hypothesis.states().filter_map(|state| Some((state, sifter.distribution(state)?))).unzip();
    let mut renamed = vec![None; hypothesis.state_count()];
    for (index, state) in learned.iter().enumerate() {
        renamed[state.index()] = Some(StateId::new(index));
    }
    let rename = |state: Option<StateId>| renamed[state?.index()];
    let mut builder = PdfaBuilder::new(teacher.cache.model().alphabet().clone());
    let mut stand_ins = StandIns::new(learned.iter().map(|at| sifter.states[at.index()].guide));
    let mut neighbours = None;
    for (&state, next) in learned.iter().zip(&distributions) {
        let edges = hypothesis.edges(state).filter_map(|edge| {
            let symbol = hypothesis.symbol(edge);
            let probability = next.probability(Outcome::Symbol(symbol));
            let target = match rename(hypothesis.target(edge)) {
                target if probability == 0.0 => target.filter(|_| *algorithm == Algorithm::Qnt)?,
                Some(target) => target,
                None => {
                    let all = neighbours.get_or_insert_with(|| Neighbours::new(sifter, &learned));
                    let guide = sifter.edges[edge.index()].guide;
                    rename(all.nearest(edge)).unwrap_or_else(|| stand_ins.state_for(guide))
                }
            };
            Some(Edge { symbol, target, probability })
        });
        builder.add_state(next.stop(), edges, None);
    }
    let has_guesses = neighbours.is_some();
    drop(neighbours);
    stand_ins.average(&distributions);
    let mut classes: Vec<_> = learned.iter().map(|&state| hypothesis.class(state)).collect();

    let Sifter { teacher, algorithm, .. } = sifter;
    if let Some(guide) = teacher.cache.guide() {
        let added = stand_ins.add_to(&mut builder, guide)?;
        classes.extend(added.iter().map(|distribution| teacher.classify(distribution)));
    }
    let model = builder.build().map_err(ModelError::failed)?;
    let model = model.with_separator(teacher.cache.model().separator());
    if teacher.cache.is_unmasked() {
        return condition(sifter, &learned, &model);
    }
    // The tree tells all its leaves apart, but by the guide's states too, and by edges that are open.
    if *algorithm == Algorithm::Qnt || !(teacher.cache.guide().is_some() || has_guesses) {
        return Ok(model);
    }
    Ok(model.quotient(|state| classes[state.index()]).map_err(ModelError::failed)?)
}

/// Pushes the chance of keeping to the constraint back along the edges of the masked model, whose
/// first states are the learned ones. A stand-in keeps to it as often as those do on average.
fn condition(sifter: &mut Sifter<'_>, learned: &[StateId], masked: &Pdfa) -> Result<Pdfa, Error> {
    let known = |&state: &StateId| sifter.teacher.cache.mass(sifter.hypothesis.access(state)).known;
    let mut valid: Vec<f64> = learned.iter().map(known).collect();
    let logs: Vec<f64> =
        valid.iter().filter(|&&share| share > 0.0).map(|share| share.ln()).collect();
    valid.resize(masked.state_count(), (logs.iter().sum::<f64>() / logs.len().max(1) as f64).exp());
    let model = reweigh(masked, &valid).map_err(|error| match error {
        ModelError::NothingAllowed(_) => Error::NothingValid,
        error => error.into(),
    })?;
    let class = |state| sifter.teacher.classify(&model.distribution(state));
    Ok(model.quotient(class).map_err(ModelError::failed)?)
}
