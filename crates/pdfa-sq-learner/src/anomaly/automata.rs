//! The three views' automata, and what they would say of a training trace if it were new.

use std::cmp::Reverse;

use pdfa_core::anomaly::parts::{Measure, View, Views, Vocabulary};
use pdfa_core::job::checkpoint;
use pdfa_core::{Pdfa, Sample, Scorer, Symbol};

use super::counted::Counted;

/// The views tell at most this many symbols apart.
const MAX_RANKED: usize = 1_000;
/// An automaton may have an entry for so many steps of the distinct traces, within these bounds.
const STEPS_AN_ENTRY: u64 = 20;
const ENTRIES: (u64, u64) = (2_000, 20_000);
/// Past this many steps, the automata count only every so many of the draws,
const MAX_STEPS: u64 = 400_000;
/// but about this many distinct traces at least.
const MIN_COUNTED: u64 = 1_000;
/// A symbol past the end of any alphabet.
const UNSEEN: Symbol = Symbol::new(u32::MAX as usize);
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
        for &symbol in trace {
            let is_first = std::mem::replace(&mut last_in[symbol], at) != at;
            spreads[symbol] += draws * u64::from(is_first);
        }
    }
    let singles = spreads.iter().filter(|&&spread| spread == 1).count() as u64;
    let spread = |&symbol: &Symbol| spreads[symbol];
    let mut ranked: Vec<_> = alphabet.symbols().collect();
    ranked.sort_by_key(|symbol| Reverse(spread(symbol)));
    let too_rare = ranked.get(MAX_RANKED).map_or(0, spread).max((singles * ROUTINE > total).into());
    ranked.retain(|symbol| spread(symbol) > too_rare);
    (Vocabulary::new(ranked, total, spreads), too_rare + 1)
}

/// The three automata, as counts and as they will be saved.
pub(super) struct Automata {
    counted: [Counted; 3],
    pub saved: [Pdfa; 3],
    /// How many draws of each trace they count.
    draws: Vec<u64>,
}

impl Automata {
    pub fn new<'t>(
        vocabulary: &Vocabulary,
        traces: impl Iterator<Item = (&'t [Symbol], &'t u64)> + Clone,
    ) -> Self {
        let steps: u64 = traces.clone().map(|(trace, _)| trace.len() as u64 + 1).sum();
        let stride =
            steps.div_ceil(MAX_STEPS).min(traces.clone().count() as u64 / MIN_COUNTED).max(1);
        let mut counted = View::ALL.map(|view| Counted::new(view, vocabulary));
        let (mut views, mut before) = (Views::default(), 0);
        let count = |(trace, &draws): (&[Symbol], &u64)| {
            checkpoint();
            before += draws;
            let draws = before / stride - (before - draws) / stride;
            if draws > 0 {
                views.arrange(trace, vocabulary);
                for (counted, view) in counted.iter_mut().zip(View::ALL) {
                    counted.add(views.of(view), draws);
                }
            }
            draws
        };
        let draws = traces.map(count).collect();
        let max_entries = (steps / STEPS_AN_ENTRY).clamp(ENTRIES.0, ENTRIES.1);
        let saved = counted.each_mut().map(|counted| {
            counted.finish(max_entries);
            counted.automaton(vocabulary)
        });
        Self { counted, saved, draws }
    }

    /// Measures each of the same traces as if it were new. The model's step is left at 0.
    pub fn measure<'t>(
        &mut self,
        vocabulary: &Vocabulary,
        least_spread: u64,
        traces: impl Iterator<Item = (&'t [Symbol], &'t u64)>,
        measures: [Measure; 5],
    ) -> Vec<[f64; 5]> {
        let scorers = self.saved.each_ref().map(Scorer::new);
        let (mut views, mut as_new, mut logs) = (Views::default(), Views::default(), Vec::new());
        let measure = |((trace, &draws), &counted): ((&[Symbol], &u64), &u64)| {
            checkpoint();
            views.arrange(trace, vocabulary);
            // Without this trace, a symbol at the least spread would have no code of its own.
            let owes = |symbol: &Symbol| draws > 0 && vocabulary.spread(*symbol) == least_spread;
            let loses_codes = counted > 0 && trace.iter().any(owes);
            if loses_codes {
                let renamed =
                    trace.iter().map(|symbol| if owes(symbol) { UNSEEN } else { *symbol });
                as_new.arrange(&renamed.collect::<Vec<_>>(), vocabulary);
            }
            measures.map(|measure| {
                if measure == Measure::Presence {
                    return vocabulary.presence(&views, draws.min(1), false);
                }
                let Some(view) = measure.view() else { return 0.0 };
                let of_a_copy =
                    || measure.of_steps(&views, scorers[view as usize].steps(views.of(view)));
                if counted == 0 {
                    return of_a_copy();
                }
                let new = if loses_codes { &as_new } else { &views };
                self.counted[view as usize].steps(new.of(view), views.of(view), &mut logs);
                let left_out = measure.of_steps(new, logs.iter().copied());
                // An unseen symbol may be the lesser surprise, but a copy must not outrank the trace.
                if loses_codes { left_out.max(of_a_copy()) } else { left_out }
            })
        };
        traces.zip(&self.draws).map(measure).collect()
    }
}
