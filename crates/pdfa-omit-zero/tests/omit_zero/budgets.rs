use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Instant;

use pdfa_core::analysis::{Comparison, Effort};
use pdfa_core::internal::targets::Family;
use pdfa_core::{Pattern, Pdfa, Scorer};
use pdfa_omit_zero::{Algorithm, Config, Error, Extraction, Fidelity, Learner, Status};
use pdfa_oracles::budget::{Budget, Limit, Run};
use pdfa_oracles::cache::CacheFile;
use pdfa_oracles::{AutomatonModel, Guided, LanguageModel, PatternGuide, SampledEquivalence};

use crate::fixtures::*;

fn learner(regex: &str, partition_name: &str, config: Config) -> Result<Learner<'static>, Error> {
    let babbler = babbler(&["a", "b", "c", "d"]);
    let guide = PatternGuide::new(regex, babbler.alphabet(), "")?;
    let model = Guided::new(babbler, Box::new(guide))?;
    Learner::new(model, partition(partition_name), SampledEquivalence::default(), config)
}

fn exact_learner(regex: &str, budget: Budget) -> Result<Learner<'static>, Error> {
    learner(regex, "exact", within(budget))
}

/// Follows every edge beside the pattern.
fn assert_keeps_to(model: &Pdfa, regex: &str) {
    let mut pattern = Pattern::new(regex, "").unwrap();
    let (mut pending, mut seen) = (vec![(model.initial(), Pattern::START)], BTreeSet::new());
    while let Some((state, at)) = pending.pop() {
        assert!(model.stop(state) == 0.0 || pattern.accepts(at).unwrap());
        for edge in model.row(state) {
            let after = pattern.step(at, model.alphabet().text(edge.symbol)).unwrap();
            let next = (edge.target, after.unwrap());
            pending.extend(seen.insert(next).then_some(next));
        }
    }
    assert!(model.terminates().unwrap());
}

#[test]
fn every_budget_gives_a_model_that_keeps_to_its_guide() {
    let budgets = [
        (queries(1), Limit::Queries),
        (queries(40), Limit::Queries),
        (states(25), Limit::States),
        (Budget { probabilities: Some(50), ..Budget::default() }, Limit::Probabilities),
        (Budget { deadline: Some(Instant::now()), ..Budget::default() }, Limit::Time),
        (Budget::default(), Limit::Interrupt),
    ];
    for regex in ["[abc]{3,12}d", "(ab|cd)+[ab]{4}", "a[a-d]*ddc"] {
        for (budget, limit) in &budgets {
            let run = Run::default();
            if *limit == Limit::Interrupt {
                run.cancel();
            }
            for algorithm in [Algorithm::OmitZero, Algorithm::Qnt, Algorithm::TeacherFilter] {
                for name in ["relative:0.01", "top:1"] {
                    let config = Config { algorithm, budget: budget.clone() };
                    let Extraction { model, status, statistics } =
                        learner(regex, name, config).unwrap().cancelled_by(&run).run().unwrap();
                    assert_eq!(status, Status::Budget(*limit));
                    assert!(statistics.queries <= budget.queries.unwrap_or(usize::MAX));
                    assert!(model.state_count() <= budget.states.unwrap_or(usize::MAX));
                    assert_keeps_to(&model, regex);
                }
            }
        }
    }
}

#[test]
fn a_vast_guide_is_closed_by_short_ways_out() {
    let regex = "[a-d]*a[a-d]{24}";
    let model = exact_learner(regex, queries(20)).unwrap().run().unwrap().model;
    assert_keeps_to(&model, regex);
}

#[test]
fn too_few_states_for_the_guide_are_refused() {
    assert!(matches!(exact_learner("[ab]{9}", states(9)), Err(Error::TooFewStates(9))));
    assert_eq!(
        exact_learner("[ab]{9}", states(10)).unwrap().run().unwrap().model.state_count(),
        10
    );
}

#[test]
fn a_small_finite_language_comes_out_exact() {
    let (result, fidelity) =
        measure(exact_learner("[ab]cccc[a-d]", queries(1_000)).unwrap(), 10, 0);
    assert_eq!((result.status, result.model.state_count()), (Status::Exact, 12));
    assert_eq!((fidelity.l1, fidelity.queries), (0.0, 0));
}

#[test]
fn likely_merges_are_checked_though_the_hypothesis_is_never_complete() {
    // The two branches look alike for four symbols, so at first they are one.
    let mut learner = exact_learner("[ab]cccc[a-d]+", queries(1_000)).unwrap();
    let model = learner.run().unwrap().model;
    let after = |text: &str| {
        let prefix = model.alphabet().trace(text.split(' ')).unwrap();
        model.distribution(model.state_after(&prefix).unwrap())
    };
    assert_ne!(after("a c c c c"), after("b c c c c"));
}

#[test]
fn the_budget_goes_to_the_likeliest_prefixes() {
    let (target, batches) = (Family::Ergodic.generate(100_000, 4, 1), RefCell::default());
    sampling(spy(&target, &batches), queries(500)).run().unwrap();
    let (asked, scorer) = (batches.borrow().concat(), Scorer::new(&target));
    let mass = |prefix: &[_]| scorer.steps(prefix).take(prefix.len()).sum::<f64>().exp();
    let mut masses: Vec<f64> = asked.iter().map(|prefix| mass(prefix)).collect();
    masses.sort_by(f64::total_cmp);
    let child = |prefix: &Vec<_>, symbol| [&prefix[..], &[symbol]].concat();
    let children = asked.iter().flat_map(|at| target.alphabet().symbols().map(|s| child(at, s)));
    let best_left =
        children.filter(|it| !asked.contains(it)).map(|it| mass(&it)).fold(0.0, f64::max);
    assert!(best_left < masses[masses.len() / 2]);
}

#[test]
fn the_interval_holds_the_true_distance() {
    let mut misses = 0;
    for (seed, target) in (0..20).map(|seed| (seed, Family::Ergodic.generate(30, 4, seed))) {
        let learner = sampling(AutomatonModel::new(&target), states(20));
        let (Extraction { model, .. }, asked) = measure(learner, 5_000, seed);
        let effort = Effort { width: 1e-2, steps: 100_000 };
        let truth = Comparison::new(&model, &target).unwrap().l1(effort).unwrap();
        for fidelity in [asked, Fidelity::against_automaton(&model, &target, seed)] {
            let [low, high] = fidelity.interval;
            assert!(high - low < 0.3);
            misses += usize::from(high < truth.lower || low > truth.upper);
        }
    }
    assert!(misses <= 1);
}

#[test]
fn a_budget_that_is_just_enough_changes_nothing() {
    for target in targets(20, 3) {
        let free = exactly(&target, Budget::default()).model.state_count();
        let limited = exactly(&target, states(free));
        assert_eq!((limited.status, limited.model.state_count()), (Status::Exact, free));
    }
}

#[test]
fn a_cache_file_survives_being_cut_anywhere() {
    let (target, folder) = (Family::Lookalike.generate(8, 3, 2), tempfile::tempdir().unwrap());
    let path = folder.path().join("cache");
    let run = || {
        let batches = RefCell::default();
        let file = CacheFile::open(spy(&target, &batches), &path).unwrap();
        let model = sampling(file, queries(60)).run().unwrap().model;
        (model, batches.take().concat().len())
    };
    let (expected, paid) = run();
    let whole = std::fs::read(&path).unwrap();
    for length in (0..whole.len()).step_by(37).chain([whole.len()]) {
        std::fs::write(&path, &whole[..length]).unwrap();
        let kept = whole[..length].iter().filter(|&&byte| byte == b'\n').count().saturating_sub(1);
        assert_eq!(run(), (expected.clone(), paid - kept));
        assert_eq!(std::fs::read(&path).unwrap(), whole);
    }
}
