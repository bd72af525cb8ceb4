//! The prefix cache and its budgets, and equivalence queries on it.

use std::time::Instant;

use pdfa_core::Pdfa;
use pdfa_core::internal::targets::Family;
use pdfa_oracles::budget::{Budget, Halt, Limit, Run};
use pdfa_oracles::cache::PrefixCache;
use pdfa_oracles::equivalence::{ExactEquivalence, Hypothesis, Teacher, Verdict};
use pdfa_oracles::{
    AutomatonModel, EquivalenceOracle, PrefixTrie, SampledEquivalence, StandardPartition,
};

/// Asks about defined prefixes, breadth first, until the budget runs out.
fn exhaust(target: &Pdfa, run: Run) -> (Limit, usize) {
    let mut cache = PrefixCache::new(AutomatonModel::new(target));
    cache.run = run;
    let mut level = vec![PrefixTrie::ROOT];
    loop {
        // The second copy of each prefix costs nothing.
        if let Err(halt) = cache.fill(&[&level[..], &level[..]].concat()) {
            let Halt::Budget(limit) = halt else { panic!("{halt}") };
            assert_eq!(cache.undefined_queries(), 0);
            return (limit, cache.queries());
        }
        for prefix in std::mem::take(&mut level) {
            let next = cache.distribution(prefix).unwrap().next().to_vec();
            level.extend(next.into_iter().map(|(symbol, _)| cache.child(prefix, symbol)));
        }
    }
}

#[test]
fn each_limit_ends_the_questions() {
    let target = Family::Ergodic.generate(1_000, 4, 0);
    let run = |budget: Budget| exhaust(&target, budget.into());
    assert_eq!(run(Budget { queries: Some(77), ..Budget::default() }), (Limit::Queries, 77));
    let late = Budget { deadline: Some(Instant::now()), ..Budget::default() };
    assert_eq!(run(late), (Limit::Time, 0));
    let (limit, queries) = run(Budget { probabilities: Some(100), ..Budget::default() });
    assert!(limit == Limit::Probabilities && (20..=40).contains(&queries), "{queries}");
    let interrupted = Run::default();
    interrupted.cancel();
    assert_eq!(exhaust(&target, interrupted), (Limit::Interrupt, 0));
}

#[test]
fn a_deadline_never_buys_memory() {
    let usual = Budget::default().or_defaults().probabilities;
    for queries in [None, Some(1_000_000)] {
        let timed =
            Budget { deadline: Some(Instant::now()), queries, ..Budget::default() }.or_defaults();
        assert_eq!((timed.probabilities, timed.queries), (usual, queries));
    }
}

#[test]
fn both_oracles_refute_a_hypothesis_of_one_state_unless_it_is_right() {
    for (states, seed) in
        [1, 20].into_iter().flat_map(|states| (1..4).map(move |seed| (states, seed)))
    {
        let target = Family::Ergodic.generate(states, 4, seed);
        let cache = PrefixCache::new(AutomatonModel::new(&target));
        let mut teacher = Teacher::new(cache, StandardPartition::default());
        teacher.cache.fill(&[PrefixTrie::ROOT]).unwrap();
        let symbols = target.row(target.initial()).into_iter().map(|edge| edge.symbol);
        let (mut hypothesis, class) = (Hypothesis::default(), teacher.class(PrefixTrie::ROOT));
        let only = hypothesis.add_state(PrefixTrie::ROOT, class.unwrap(), symbols);
        hypothesis.edges(only).for_each(|edge| hypothesis.set_target(edge, Some(only)));
        let oracles: [&mut dyn EquivalenceOracle; 2] =
            [&mut ExactEquivalence::new(&target), &mut SampledEquivalence::default()];
        for oracle in oracles {
            match oracle.compare(&hypothesis, &mut teacher).unwrap() {
                Verdict::Differs(found) => {
                    assert_ne!(target.state_after(&found[0].suffix).unwrap(), target.initial());
                }
                _ => assert_eq!(states, 1),
            }
        }
    }
}
