//! The steps of a trace whose start is cut off, so that the model's state there is unknown.

use crate::internal::Groups;
use crate::{Pdfa, StateId, Symbol};

/// The most states that are followed at once.
const BEAM: usize = 64;

/// For each symbol, the states that it can lead to.
#[derive(Clone, Debug)]
pub(super) struct Entrances(Groups<StateId>);

impl Entrances {
    pub fn new(model: &Pdfa) -> Self {
        let possible = model.edges.iter().filter(|edge| edge.probability > 0.0);
        let mut entrances: Vec<_> =
            possible.map(|edge| (edge.symbol.index(), edge.target)).collect();
        entrances.sort_unstable();
        entrances.dedup();
        Self(Groups::new(model.alphabet().len(), entrances.into_iter()))
    }

    /// The log-probability of each step, with the stop last, by the likeliest way from any state.
    /// The first symbol is taken as given. They end early at an impossible step.
    pub fn steps(&self, model: &Pdfa, trace: &[Symbol]) -> Vec<f64> {
        let Some((first, rest)) = trace.split_first() else { return vec![0.0] };
        let known = |symbol: &Symbol| symbol.index() < model.alphabet().len();
        let entrances = if known(first) { &self.0[first.index()] } else { &[] };
        // Each way is a state, and its probability relative to that of the likeliest way.
        let mut ways: Vec<_> = entrances.iter().map(|&state| (state, 1.0)).collect();
        let likeliest =
            |ways: &[(StateId, f64)]| ways.iter().fold(0.0, |best, way| way.1.max(best));
        let mut steps = vec![likeliest(&ways).ln()];
        for symbol in rest {
            ways.retain_mut(|way| {
                let edge = known(symbol).then(|| model.step(way.0, *symbol)).flatten();
                *way = edge.map_or((way.0, 0.0), |edge| (edge.target, way.1 * edge.probability));
                way.1 > 0.0
            });
            ways.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
            ways.dedup_by_key(|way| way.0);
            ways.sort_by(|a, b| b.1.total_cmp(&a.1));
            ways.truncate(BEAM);
            let best = likeliest(&ways);
            steps.push(best.ln());
            ways.iter_mut().for_each(|way| way.1 /= best);
        }
        ways.iter_mut().for_each(|way| way.1 *= model.stop(way.0));
        steps.push(likeliest(&ways).ln());
        steps
    }
}
