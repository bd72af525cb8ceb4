//! The three views' automata, and what they would say of a training trace if it were new.

use std::cmp::Reverse;

use pdfa_core::anomaly::parts::{Measure, View, Views, Vocabulary};
use pdfa_core::{Pdfa, Sample, Symbol};

use super::counted::Counted;

/// The views tell at most this many symbols apart.
const MAX_RANKED: usize = 1_000;
/// An automaton may have an entry for so many steps of the distinct traces, within these bounds.
const STEPS_AN_ENTRY: u64 = 20;
const ENTRIES: (u64, u64) = (2_000, 20_000);
/// New symbols are routine if there is one in this many traces.
const ROUTINE: u64 = 10;

/// The vocabulary of some traces of a sample, each with its draws, and the least spread at which a
/// symbol gets a code of its own.
///
/// Where new symbols are routine, those that only one trace has share the code of unseen ones.
/// That teaches the automata how often a new symbol comes, and where.
pub(super) fn vocabulary<'a>(
    sample: &Sample,
    traces: impl Iterator<Item = (&'a [Symbol], &'a u64)>,
) -> (Vocabulary, u64) {
    let alphabet = sample.alphabet();
    let (mut spreads, mut last_in) = (vec![0; alphabet.len()], vec![usize::MAX; alphabet.len()]);
    let mut total = 0;
    for (at, (trace, draws)) in traces.enumerate() {
        total += draws;
        for symbol in trace {
            let is_first = std::mem::replace(&mut last_in[symbol.index()], at) != at;
            spreads[symbol.index()] += draws * u64::from(is_first);
        }
    }
    let singles = spreads.iter().filter(|&&spread| spread == 1).count() as u64;
    let spread = |symbol: &Symbol| spreads[symbol.index()];
    let mut ranked: Vec<_> = alphabet.symbols().collect();
    ranked.sort_by_key(|symbol| Reverse(spread(symbol)));
    let too_rare = ranked.get(MAX_RANKED).map_or(0, spread).max((singles * ROUTINE > total).into());
    ranked.retain(|symbol| spread(symbol) > too_rare);
    (Vocabulary::new(ranked, total, spreads), too_rare + 1)
}

pub(super) struct Automata<'a> {
    vocabulary: &'a Vocabulary,
    least_spread: u64,
    counted: [Counted; 3],
    /// The trace at hand, and whether it is among those counted.
    views: Views,
    was_counted: bool,
    /// The same with unseen symbols for those that owe their code to it, if there are any.
    as_new: Option<Views>,
    logs: Vec<f64>,
}

impl<'a> Automata<'a> {
    pub fn new<'t>(
        vocabulary: &'a Vocabulary,
        least_spread: u64,
        traces: impl Iterator<Item = (&'t [Symbol], &'t u64)>,
    ) -> Self {
        let mut counted = View::ALL.map(|view| Counted::new(view, vocabulary));
        let (mut views, mut steps) = (Views::default(), 0);
        for (trace, &draws) in traces {
            steps += trace.len() as u64 + 1;
            views.arrange(trace, vocabulary);
            for (counted, view) in counted.iter_mut().zip(View::ALL) {
                counted.add(views.of(view), draws);
            }
        }
        let max_entries = (steps / STEPS_AN_ENTRY).clamp(ENTRIES.0, ENTRIES.1);
        counted.iter_mut().for_each(|counted| counted.finish(max_entries));
        Self {
            vocabulary,
            least_spread,
            counted,
            views,
            was_counted: false,
            as_new: None,
            logs: Vec::new(),
        }
    }

    /// Chooses the trace to measure.
    pub fn take(&mut self, trace: &[Symbol], was_counted: bool) {
        self.views.arrange(trace, self.vocabulary);
        self.was_counted = was_counted;
        let is_own =
            |symbol: Symbol| was_counted && self.vocabulary.spread(symbol) == self.least_spread;
        self.as_new = trace.iter().any(|&symbol| is_own(symbol)).then(|| {
            let unseen = Symbol::new(u32::MAX as usize);
            let as_new = trace.iter().map(|&symbol| if is_own(symbol) { unseen } else { symbol });
            let mut views = Views::default();
            views.arrange(&as_new.collect::<Vec<_>>(), self.vocabulary);
            views
        });
    }

    /// Any measure but the model's.
    pub fn measure(&mut self, measure: Measure) -> f64 {
        let Some(view) = measure.view() else {
            return self.vocabulary.presence(&self.views, self.was_counted.into(), false);
        };
        let views = self.as_new.as_ref().unwrap_or(&self.views);
        let left_out = self.was_counted.then(|| self.views.of(view));
        self.counted[view as usize].steps(views.of(view), left_out, &mut self.logs);
        measure.of_steps(views, self.logs.iter().copied())
    }

    pub fn finish(self) -> [Pdfa; 3] {
        self.counted.map(|mut counted| counted.automaton(self.vocabulary))
    }
}
