//! How long the cases of a log wait, for judging the ends of a later log that is too short to show it.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::Case;
use crate::Symbol;

/// The fewest waits next to a symbol that say what is usual there.
const MIN_WAITS: usize = 30;
/// Added to the cases that ended at each symbol, so that it takes three longer waits to call a case
/// running. A handful of cases then cannot excuse each other.
pub(super) const PRIOR_ENDINGS: f64 = 2.0;

/// For each symbol, the longest silence in which a case is more likely under way than not. Symbols
/// are given by their indices, in order. One at which most cases begin or end is left out.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Pace {
    /// The silences before a symbol.
    pub(super) before: Vec<(u32, f64)>,
    /// The silences after it.
    pub(super) after: Vec<(u32, f64)>,
}

/// The waits on one side of a symbol, and how many cases have nothing on that side.
#[derive(Default)]
struct Side {
    waits: Vec<f64>,
    endings: u64,
}

impl Pace {
    /// The pace of some cases. The longest waits, up to `rare_share` of them, excuse no silence.
    pub(crate) fn of<'a>(cases: impl Iterator<Item = Case<'a>>, rare_share: f64) -> Self {
        let [mut before, mut after]: [HashMap<Symbol, Side>; 2] = Default::default();
        for case in cases.filter(|case| !case.times.is_empty()) {
            let Some((&first, &last)) = case.symbols.first().zip(case.symbols.last()) else {
                continue;
            };
            before.entry(first).or_default().endings += u64::from(!case.cut.start);
            after.entry(last).or_default().endings += u64::from(!case.cut.end);
            for (pair, wait) in case.symbols.windows(2).zip(case.waits()) {
                after.entry(pair[0]).or_default().waits.extend(wait);
                before.entry(pair[1]).or_default().waits.extend(wait);
            }
        }
        let [before, after] = [before, after].map(|sides| {
            let longest = |(symbol, side): (Symbol, Side)| {
                Some((symbol.index() as u32, side.longest_silence(rare_share)?))
            };
            let mut silences: Vec<_> = sides.into_iter().filter_map(longest).collect();
            silences.sort_unstable_by_key(|entry| entry.0);
            silences
        });
        Self { before, after }
    }

    /// Whether it knows of no symbol.
    pub fn is_empty(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }

    /// Whether its symbols are in order.
    pub(crate) fn is_valid(&self) -> bool {
        [&self.before, &self.after].iter().all(|side| side.is_sorted_by(|a, b| a.0 < b.0))
    }
}

impl Side {
    /// The longest silence that more waits reach than cases end here.
    fn longest_silence(mut self, rare_share: f64) -> Option<f64> {
        let count = self.waits.len();
        let longer = (self.endings as f64 + PRIOR_ENDINGS).max(rare_share * count as f64) as usize;
        (count >= MIN_WAITS && longer < count)
            .then(|| *self.waits.select_nth_unstable_by(longer, |a, b| b.total_cmp(a)).1)
            .filter(|&seconds| seconds > 0.0)
    }
}
