//! The two states that are hardest to tell apart, found without trying every pair.

use super::Suffixes;
use crate::analysis::AnalysisError;
use crate::{Pdfa, StateId, Symbol};

/// The most steps for one model.
const MAX_STEPS: usize = 1_000_000_000;
/// In a group this small, every pair is tried.
const FEW: usize = 4;

impl Suffixes {
    /// The least L∞ distance between two states of the minimal model, or 1 if it has one state.
    ///
    /// A suffix that tells two states apart also splits the group that they are in. Only the
    /// states near the cut, by less than the least distance so far, go to both halves.
    pub fn distinguishability(&mut self) -> Result<f64, AnalysisError> {
        let (mut least, mut steps) = (1.0, 0);
        let mut groups = vec![self.model().states().collect::<Vec<_>>()];
        while let Some(mut group) = groups.pop().filter(|_| least > 0.0) {
            let [one, .., last] = group[..] else { continue };
            if group.len() > FEW {
                let pair = [one, group[group.len() / 2]];
                least = self.apart(pair, 16.0 * least, &mut steps)?.min(least);
                if let Some(halves) = self.split(&group, pair, least, &mut steps) {
                    groups.extend(halves);
                    continue;
                }
            }
            group.pop();
            for &other in &group {
                least = self.apart([other, last], least, &mut steps)?.min(least);
            }
            groups.push(group);
        }
        Ok(least)
    }

    fn apart(
        &mut self,
        [a, b]: [StateId; 2],
        enough: f64,
        steps: &mut usize,
    ) -> Result<f64, AnalysisError> {
        let distance = self.search(&[(a, 1.0)], &[(b, 1.0)], 0.0, enough)?;
        // An edge costs a search a few times as much as it costs a plain walk.
        *steps += 3 * self.search.work;
        if *steps > MAX_STEPS { Err(AnalysisError::SearchTooLong) } else { Ok(distance) }
    }

    /// Two groups with fewer pairs, which hold each pair closer than `least`, if the last search's
    /// witness gives such.
    fn split(
        &self,
        group: &[StateId],
        pair: [StateId; 2],
        least: f64,
        steps: &mut usize,
    ) -> Option<[Vec<StateId>; 2]> {
        let witness = (least > 0.0).then(|| self.witness())?;
        let mut probability = |state| suffix_probability(self.model(), state, &witness, steps);
        let cut = (probability(pair[0]) + probability(pair[1])) / 2.0;
        let (mut below, mut above) = (Vec::new(), Vec::new());
        for &state in group {
            let height = probability(state) - cut;
            below.extend((height < least / 2.0).then_some(state));
            above.extend((height > -least / 2.0).then_some(state));
        }
        let smaller = below.len().pow(2) + above.len().pow(2) < group.len().pow(2);
        smaller.then_some([below, above])
    }
}

fn suffix_probability(model: &Pdfa, start: StateId, suffix: &[Symbol], steps: &mut usize) -> f64 {
    let end = suffix.iter().try_fold((start, 1.0), |(state, probability), &symbol| {
        *steps += 1;
        model.step(state, symbol).map(|edge| (edge.target, probability * edge.probability))
    });
    end.map_or(0.0, |(state, probability)| probability * model.stop(state))
}
