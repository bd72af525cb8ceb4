//! The ways in which a text that has begun can still turn out.

use hashbrown::HashMap;

use crate::internal::Groups;
use crate::{Pattern, PatternError, PatternState};

/// A set of the three ways, as bits.
pub(super) type Endings = usize;
/// The text matches the condition and the pattern.
pub(super) const MATCHED: Endings = 1;
/// It matches the condition alone.
pub(super) const UNMATCHED: Endings = 2;
/// It fails the condition, or never ends.
pub(super) const OUTSIDE: Endings = 4;

/// The most combinations of the patterns' states whose continuations are searched.
const MAX_SEARCHED: usize = 20_000;

/// The state of each of the three patterns, for as long as it can still match.
pub(super) type Progress = [Option<PatternState>; 3];

/// The source's constraint, the condition and the pattern. One that is absent matches everything.
pub(super) struct Patterns<'a>(pub [Option<&'a mut Pattern>; 3]);

impl Patterns<'_> {
    pub const START: Progress = [Some(Pattern::START); 3];

    /// Advances each pattern that is there and can still match.
    pub fn advance(
        &mut self,
        mut progress: Progress,
        step: impl Fn(&mut Pattern, PatternState) -> Result<Option<PatternState>, PatternError>,
    ) -> Result<Progress, PatternError> {
        for (pattern, slot) in self.0.iter_mut().zip(&mut progress) {
            if let (Some(pattern), Some(state)) = (pattern, *slot) {
                *slot = step(pattern, state)?;
            }
        }
        Ok(progress)
    }

    fn accepted(&mut self, progress: Progress) -> Result<[bool; 3], PatternError> {
        let ended = self.advance(progress, |pattern, at| Ok(pattern.accepts(at)?.then_some(at)))?;
        Ok(ended.map(|state| state.is_some()))
    }

    /// How a text that ends here turns out.
    pub fn ending(&mut self, progress: Progress) -> Result<Endings, PatternError> {
        Ok(match self.accepted(progress)? {
            [_, false, _] => OUTSIDE,
            [_, true, true] => MATCHED,
            [_, true, false] => UNMATCHED,
        })
    }

    /// What can be told with no search.
    fn at_a_glance(&self, [_, given, pattern]: Progress) -> Endings {
        let outside = if self.0[1].is_some() { OUTSIDE } else { 0 };
        match (given, pattern) {
            (None, _) => OUTSIDE,
            (Some(_), None) => UNMATCHED | outside,
            (Some(_), Some(_)) => MATCHED | UNMATCHED | outside,
        }
    }

    /// For each start, the endings of the texts from there that keep to the constraint. The first
    /// starts are searched first; past the limit, the sets are wider than they need be.
    pub fn possible_endings(&mut self, starts: &[Progress]) -> Vec<Endings> {
        let mut order = starts.to_vec();
        let mut numbers: HashMap<Progress, usize> = order.iter().copied().zip(0..).collect();
        let (mut endings, mut links) = (vec![0; order.len()], Vec::new());
        let mut bytes: Vec<u8> = self.0.iter().flatten().flat_map(|p| p.byte_classes()).collect();
        bytes.sort_unstable();
        bytes.dedup();
        let (mut pending, mut searched): (Vec<usize>, _) = ((0..order.len()).rev().collect(), 0);
        while let Some(at) = pending.pop() {
            searched += 1;
            let (progress, rough) = (order[at], self.at_a_glance(order[at]));
            let is_open = rough.count_ones() > 1 && searched <= MAX_SEARCHED;
            let Some(Ok((own, next))) = is_open.then(|| self.branch(progress, &bytes)) else {
                endings[at] = rough;
                continue;
            };
            endings[at] = own;
            for after in next {
                let number = *numbers.entry(after).or_insert_with(|| {
                    pending.push(order.len());
                    order.push(after);
                    endings.push(0);
                    order.len() - 1
                });
                links.push((number, at));
            }
        }
        let before = Groups::new(order.len(), links.iter().copied());
        pending.extend(0..order.len());
        while let Some(at) = pending.pop() {
            for &earlier in &before[at] {
                if endings[at] & !endings[earlier] != 0 {
                    endings[earlier] |= endings[at];
                    pending.push(earlier);
                }
            }
        }
        // A text that the constraint does not allow after all says nothing about what is possible.
        let or_rough = |(&start, own)| if own == 0 { self.at_a_glance(start) } else { own };
        starts.iter().zip(endings).map(or_rough).collect()
    }

    /// The ending here, if the constraint allows one, and where one more byte can lead.
    fn branch(
        &mut self,
        progress: Progress,
        bytes: &[u8],
    ) -> Result<(Endings, Vec<Progress>), PatternError> {
        let own = if self.accepted(progress)?[0] { self.ending(progress)? } else { 0 };
        let mut next = Vec::new();
        for &byte in bytes {
            let after = self.advance(progress, |pattern, at| pattern.step_bytes(at, [byte]))?;
            next.extend(after[0].map(|_| after));
        }
        next.sort_unstable();
        next.dedup();
        Ok((own, next))
    }
}
