//! Making cut cases whole, so that a learner of whole traces can use their steps.
//!
//! A case whose end is cut borrows the rest of a *donor*: a case, drawn at random, that went on
//! from the same last symbols. The donor may be cut too, and then another one is drawn. So each
//! step keeps the probability that it has among all the cases that were seen to get so far, as in
//! the Kaplan-Meier estimate, and no stop is made up. A cut start is the mirror image.

use hashbrown::HashMap;
use rand::RngExt;

use super::Cuts;
use crate::job::checkpoint;
use crate::{Random, Sample, SampleBuilder, Symbol, seeded};

/// The most symbols that a donor must share.
const CONTEXT: usize = 16;
/// The most donors of one end of a case. The last of them must be whole at that end.
const DONORS: usize = 5;
/// A case that stands for more than so many cases is completed in only so many ways.
const WAYS: u64 = 16;

/// The symbols of a cut case.
#[derive(Clone, Debug)]
pub(super) struct Fragment {
    pub symbols: Vec<Symbol>,
    pub count: u64,
    pub cut: Cuts,
}

/// The whole traces, and each fragment for which they have a beginning and an ending.
pub(super) fn complete(whole: &Sample, fragments: &[Fragment]) -> Sample {
    // Sorted, so that the result does not depend on the order of the cases.
    let mut seen = fragments.to_vec();
    seen.sort_unstable_by(|a, b| (&a.symbols, a.cut, a.count).cmp(&(&b.symbols, b.cut, b.count)));
    let ways = |fragment: &Fragment| {
        let (fragment, ways) = (fragment.clone(), fragment.count.min(WAYS));
        (0..ways)
            .map(move |way| Fragment { count: (fragment.count + way) / ways, ..fragment.clone() })
    };
    let mut growing: Vec<_> = seen.iter().flat_map(ways).collect();
    let mut random = seeded(0);
    for side in [Side::End, Side::Start] {
        for round in 1..=DONORS {
            let whole = whole.iter().map(|(trace, count)| (trace, count, Cuts::default()));
            let cut = seen.iter().map(|it| (&it.symbols[..], it.count, it.cut));
            let donors = whole.chain(cut.filter(|it| round < DONORS || !side.of(it.2)));
            extend(&mut growing, side, donors, &mut random);
        }
    }

    let mut builder = SampleBuilder::default();
    let completed = growing.iter().filter(|it| !it.cut.any()).map(|it| (&it.symbols[..], it.count));
    let fits =
        whole.iter().chain(completed).all(|(trace, count)| builder.add(trace, count).is_ok());
    if !fits {
        return whole.clone();
    }
    let sample = builder.build(whole.alphabet());
    sample.with_separator(whole.separator()).with_reading(whole.reading().cloned())
}

/// The end of a trace at which it grows.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Start,
    End,
}

impl Side {
    fn of(self, cut: Cuts) -> bool {
        if self == Self::End { cut.end } else { cut.start }
    }

    /// What leads up to the gap before the symbol with this index, the nearest first. After the
    /// symbols comes `None` if the trace's other end is reached, and is not cut.
    fn context(
        self,
        trace: &[Symbol],
        gap: usize,
        cut: Cuts,
    ) -> impl Iterator<Item = Option<Symbol>> {
        let (length, is_cut) =
            if self == Self::End { (gap, cut.start) } else { (trace.len() - gap, cut.end) };
        let symbol = move |back| trace[if self == Self::End { gap - 1 - back } else { gap + back }];
        let symbols = (0..length).map(move |back| Some(symbol(back)));
        symbols.chain((!is_cut).then_some(None)).take(CONTEXT)
    }
}

/// A trace, its count, and its cuts.
type Donor<'a> = (&'a [Symbol], u64, Cuts);

/// A trie of the contexts in which fragments stop. Its root is node 0.
#[derive(Default)]
struct Contexts(HashMap<(usize, Option<Symbol>), usize>);

impl Contexts {
    /// The nodes on a context's path, which is added.
    fn insert(&mut self, context: impl Iterator<Item = Option<Symbol>>) -> Vec<usize> {
        let step = |node: &mut usize, symbol| {
            let new = self.0.len() + 1;
            *node = *self.0.entry((*node, symbol)).or_insert(new);
            Some(*node)
        };
        context.scan(0, step).collect()
    }

    /// Calls `visit` with each node whose context leads up to a gap after which a donor goes on.
    fn find<'a>(
        &self,
        side: Side,
        donors: impl Iterator<Item = Donor<'a>>,
        mut visit: impl FnMut(usize, Donor<'a>, usize),
    ) {
        for donor @ (trace, _, cut) in donors {
            for gap in (0..trace.len()).map(|at| at + usize::from(side == Side::Start)) {
                let step = |node: &mut usize, symbol| {
                    *node = *self.0.get(&(*node, symbol))?;
                    Some(*node)
                };
                side.context(trace, gap, cut)
                    .scan(0, step)
                    .for_each(|node| visit(node, donor, gap));
            }
        }
    }
}

/// Gives each fragment that is cut at this side the rest of a donor with the longest shared context.
fn extend<'a>(
    fragments: &mut [Fragment],
    side: Side,
    donors: impl Iterator<Item = Donor<'a>> + Clone,
    random: &mut Random,
) {
    checkpoint();
    let (mut contexts, mut paths) = (Contexts::default(), Vec::new());
    for (index, it) in fragments.iter().enumerate().filter(|(_, it)| side.of(it.cut)) {
        let gap = if side == Side::End { it.symbols.len() } else { 0 };
        paths.push((index, contexts.insert(side.context(&it.symbols, gap, it.cut))));
    }
    if paths.is_empty() {
        return;
    }
    let mut weights = vec![0_u64; contexts.0.len() + 1];
    contexts.find(side, donors.clone(), |node, (_, count, _), _| {
        weights[node] = weights[node].saturating_add(count);
    });

    // Each fragment draws a rank among its context's donors, and a second pass finds that donor.
    let mut ranks = vec![Vec::new(); weights.len()];
    for (index, path) in paths {
        if let Some(node) = path.into_iter().rfind(|&node| weights[node] > 0) {
            ranks[node].push((random.random_range(0..weights[node]), index));
        }
    }
    ranks.iter_mut().for_each(|ranks| ranks.sort_unstable());
    contexts.find(side, donors, |node, (trace, count, cut), gap| {
        weights[node] = weights[node].saturating_sub(count);
        while let Some((_, index)) = ranks[node].pop_if(|rank| rank.0 >= weights[node]) {
            let fragment = &mut fragments[index];
            if side == Side::End {
                fragment.symbols.extend_from_slice(&trace[gap..]);
                fragment.cut.end = cut.end;
            } else {
                fragment.symbols.splice(..0, trace[..gap].iter().copied());
                fragment.cut.start = cut.start;
            }
        }
    });
}
