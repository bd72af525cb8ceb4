//! Whether a text that has begun can still match a pattern, and whether it can still fail to.
//!
//! Under the constraint ` art| medicine`, the text ` a` is sure to match `.*art`, whatever a model
//! would say next. So audits ask no more about it, and an extracted model's bounds count it as
//! settled. The search goes a byte at a time. Bytes can spell whatever symbols can, so what holds for
//! every continuation in bytes holds for every model.

use hashbrown::HashMap;

use crate::internal::Groups;
use crate::{Pattern, PatternError, PatternState};

/// A set of the ways in which a text can turn out, as bits.
pub type Endings = usize;
/// The text matches the condition and the pattern.
pub const MATCHED: Endings = 1;
/// It matches the condition alone.
pub const UNMATCHED: Endings = 2;
/// It fails the condition, or never ends.
pub const OUTSIDE: Endings = 4;

/// The states of the constraint, the condition and the pattern. One that can no longer match has none.
pub type PatternStates = [Option<PatternState>; 3];

/// The constraint, the condition and the pattern, read side by side. One that is absent matches
/// everything.
pub struct Patterns<'a>(pub [Option<&'a mut Pattern>; 3]);

impl Patterns<'_> {
    /// Before the first byte.
    pub const START: PatternStates = [Some(Pattern::START); 3];

    /// Advances each pattern that is there and can still match.
    pub fn advance(
        &mut self,
        mut states: PatternStates,
        step: impl Fn(&mut Pattern, PatternState) -> Result<Option<PatternState>, PatternError>,
    ) -> Result<PatternStates, PatternError> {
        for (pattern, slot) in self.0.iter_mut().zip(&mut states) {
            if let (Some(pattern), Some(state)) = (pattern, *slot) {
                *slot = step(pattern, state)?;
            }
        }
        Ok(states)
    }

    fn accepted(&mut self, states: PatternStates) -> Result<[bool; 3], PatternError> {
        let ended = self.advance(states, |pattern, at| Ok(pattern.accepts(at)?.then_some(at)))?;
        Ok(ended.map(|state| state.is_some()))
    }

    /// How a text that ends here turns out.
    pub fn ending(&mut self, states: PatternStates) -> Result<Endings, PatternError> {
        Ok(match self.accepted(states)? {
            [_, false, _] => OUTSIDE,
            [_, true, true] => MATCHED,
            [_, true, false] => UNMATCHED,
        })
    }

    /// The endings that cannot be ruled out without a search.
    fn conceivable(&self, [_, given, pattern]: PatternStates) -> Endings {
        let outside = if self.0[1].is_some() { OUTSIDE } else { 0 };
        match (given, pattern) {
            (None, _) => OUTSIDE,
            (Some(_), None) => UNMATCHED | outside,
            (Some(_), Some(_)) => MATCHED | UNMATCHED | outside,
        }
    }

    /// The ending here, if the constraint allows one, and where one of these bytes can lead.
    fn branch(
        &mut self,
        states: PatternStates,
        bytes: &[u8],
    ) -> Result<(Endings, Vec<PatternStates>), PatternError> {
        let own = if self.accepted(states)?[0] { self.ending(states)? } else { 0 };
        let mut next = Vec::new();
        for &byte in bytes {
            let after = self.advance(states, |pattern, at| pattern.step_bytes(at, [byte]))?;
            next.extend(after[0].map(|_| after));
        }
        next.sort_unstable();
        next.dedup();
        Ok((own, next))
    }
}

/// What has been found out about one set of [`Patterns`].
#[derive(Debug, Default)]
pub struct LookAhead {
    known: HashMap<PatternStates, Endings>,
    /// One byte for each class of bytes that the patterns tell apart.
    bytes: Vec<u8>,
}

/// The endings of the texts that go on from some point.
#[derive(Clone, Copy, Default, PartialEq)]
struct Reach {
    found: Endings,
    /// Those that may lie past the points that were not searched.
    unsearched: Endings,
}

impl LookAhead {
    /// The endings of the texts that go on from `start` and keep to the constraint. Each point that is
    /// searched takes one from `steps`. If they run out, the set is wider than it need be.
    pub fn endings(
        &mut self,
        patterns: &mut Patterns<'_>,
        start: PatternStates,
        steps: &mut usize,
    ) -> Endings {
        let endings = match self.known.get(&start) {
            Some(&known) => known,
            None => self.search(patterns, start, steps),
        };
        // A text that the constraint does not allow after all says nothing about what is possible.
        if endings == 0 { patterns.conceivable(start) } else { endings }
    }

    /// Searches depth first, until every conceivable ending has been found or nothing is left.
    fn search(
        &mut self,
        patterns: &mut Patterns<'_>,
        start: PatternStates,
        steps: &mut usize,
    ) -> Endings {
        if self.bytes.is_empty() {
            self.bytes = patterns.0.iter().flatten().flat_map(|own| own.byte_classes()).collect();
            self.bytes.sort_unstable();
            self.bytes.dedup();
        }
        let (mut points, mut numbers) = (vec![start], HashMap::<_, _>::from([(start, 0)]));
        let (mut reaches, mut links) = (vec![Reach::default()], Vec::new());
        let (mut pending, mut missing) = (vec![0], patterns.conceivable(start));
        while let Some(at) = pending.pop() {
            let conceivable = patterns.conceivable(points[at]);
            if let Some(&known) = self.known.get(&points[at]) {
                reaches[at].found = known;
            } else if conceivable.count_ones() == 1 {
                reaches[at].found = conceivable;
            } else if missing != 0
                && *steps > 0
                && let Ok((own, next)) = patterns.branch(points[at], &self.bytes)
            {
                *steps -= 1;
                reaches[at].found = own;
                for after in next {
                    let number = *numbers.entry(after).or_insert_with(|| {
                        pending.push(points.len());
                        points.push(after);
                        reaches.push(Reach::default());
                        points.len() - 1
                    });
                    links.push((number, at));
                }
            } else {
                reaches[at].unsearched = conceivable;
            }
            missing &= !reaches[at].found;
        }
        spread_back(&mut reaches, &links);
        // Keep only what a longer search could not change.
        let settled =
            points.into_iter().zip(&reaches).filter(|(_, own)| own.unsearched & !own.found == 0);
        self.known.extend(settled.map(|(point, own)| (point, own.found)));
        *self.known.entry(start).or_insert(reaches[0].found | reaches[0].unsearched)
    }
}

/// Gives each point the endings of all those after it. A link is a point and one just before it.
fn spread_back(reaches: &mut [Reach], links: &[(usize, usize)]) {
    let before = Groups::new(reaches.len(), links.iter().copied());
    let mut pending: Vec<_> = (0..reaches.len()).collect();
    while let Some(at) = pending.pop() {
        for &earlier in &before[at] {
            let (own, old) = (reaches[at], reaches[earlier]);
            reaches[earlier] =
                Reach { found: old.found | own.found, unsearched: old.unsearched | own.unsearched };
            if reaches[earlier] != old {
                pending.push(earlier);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every text of up to `most` of the letters a and b.
    fn texts(most: u32) -> impl Iterator<Item = Vec<u8>> {
        let text = |n: u32| (0..n.ilog2()).map(|bit| b'a' + (n >> bit & 1) as u8).collect();
        (1..2 << most).map(text)
    }

    #[test]
    fn the_endings_are_those_of_all_continuations_or_wider_if_cut_short() {
        for regex in [".*ab", "a.*", ".*bb.*", "(ab)*", "[ab]{2,}"] {
            for budget in [usize::MAX, 6] {
                let [mut constraint, mut pattern] =
                    ["a[ab]{3}|bab?|bb[ab]b", regex].map(|own| Pattern::new(own, "").unwrap());
                let mut patterns = Patterns([Some(&mut constraint), None, Some(&mut pattern)]);
                let (mut look_ahead, mut steps) = (LookAhead::default(), budget);
                let after = |patterns: &mut Patterns<'_>, text: &[u8]| {
                    patterns.advance(Patterns::START, |own, at| own.step(at, text)).unwrap()
                };
                for start in texts(4) {
                    let mut truth = 0;
                    for text in texts(4).filter(|text| text.starts_with(&start)) {
                        let end = after(&mut patterns, &text);
                        truth |= patterns.branch(end, &[]).unwrap().0;
                    }
                    let states = after(&mut patterns, &start);
                    let found = look_ahead.endings(&mut patterns, states, &mut steps);
                    assert_eq!(found & truth, truth, "{regex} after {start:?}");
                    assert!(found == truth || truth == 0 || steps == 0, "{regex} after {start:?}");
                }
            }
        }
    }
}
