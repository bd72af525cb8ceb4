//! What an extracted model says of its source, against sums over all of the source's texts.

use std::collections::BTreeMap;

use pdfa_core::analysis::Bounds;
use pdfa_core::internal::targets::Family;
use pdfa_core::provenance::Provenance;
use pdfa_core::{Alphabet, Distribution, Pattern, PatternError, Pdfa, Symbol};
use pdfa_omit_zero::{Extracted, Fidelity, Options, Status, extract};
use pdfa_oracles::budget::{Budget, Limit};
use pdfa_oracles::constraint::Constraint;
use pdfa_oracles::language_model::Probabilities;
use pdfa_oracles::source::{Request, Settings, Source};
use pdfa_oracles::{
    AutomatonModel, Guide, LanguageModel, ModelError, PatternGuide, PrefixTrie, Query,
};

use crate::fixtures::{babbler, partition};

const CONSTRAINTS: [&str; 3] = ["[ab]{1,4}c?", "c(abba|ab|bca)[ab]", "(a|bb|cab){0,2}"];
const TOKENS: &[&str] = &["a", "b", "c", "ab", "bb"];
const EVENTS: [&str; 5] = ["a.*", ".*b", ".*ab.*", "cabbaa|bb|", "z"];

type Texts = BTreeMap<String, f64>;

/// Each constraint, masked and conditioned on.
fn cases() -> impl Iterator<Item = (&'static str, bool)> {
    CONSTRAINTS.into_iter().flat_map(|regex| [(regex, false), (regex, true)])
}

/// Each trace's text and probability, by the definitions.
fn truth(regex: &str, conditioned: bool) -> Vec<(Vec<Symbol>, String, f64)> {
    let mut model = babbler(TOKENS);
    let mut guide = PatternGuide::new(regex, model.alphabet(), "").unwrap();
    let (mut traces, mut pending) = (Vec::new(), vec![(vec![], Default::default(), 1.0)]);
    while let Some((prefix, state, mass)) = pending.pop() {
        let (next, row) = (model.after(&prefix).unwrap().unwrap(), guide.row(state).unwrap());
        let allowed =
            next.next().iter().filter_map(|&(symbol, p)| Some((symbol, p, row.step(symbol)?.1)));
        let valid = row.stop * next.stop() + allowed.clone().map(|step| step.1).sum::<f64>();
        let mass: f64 = if conditioned { mass } else { mass / valid };
        pending.extend(
            allowed.map(|(symbol, p, to)| ([&prefix[..], &[symbol]].concat(), to, mass * p)),
        );
        if row.stop > 0.0 {
            let text = prefix.iter().map(|&symbol| model.alphabet().name(symbol)).collect();
            traces.push((prefix, text, mass * next.stop()));
        }
    }
    let total: f64 = traces.iter().map(|trace| trace.2).sum();
    traces.into_iter().map(|(trace, text, mass)| (trace, text, mass / total)).collect()
}

fn texts(regex: &str, conditioned: bool) -> Texts {
    let mut texts = Texts::new();
    for (_, text, probability) in truth(regex, conditioned) {
        *texts.entry(text).or_default() += probability;
    }
    texts
}

fn probability(texts: &Texts, regexes: &[&str]) -> f64 {
    let mut patterns: Vec<_> =
        regexes.iter().map(|regex| Pattern::new(regex, "").unwrap()).collect();
    let mut matches = |text: &str| {
        patterns.iter_mut().all(|pattern| {
            let end = pattern.step(Pattern::START, text.as_bytes()).unwrap();
            end.is_some_and(|end| pattern.accepts(end).unwrap())
        })
    };
    texts.iter().filter(|text| matches(text.0)).map(|text| text.1).sum()
}

#[track_caller]
fn assert_holds(Bounds { lower, upper }: Bounds, truth: f64) {
    assert!(lower - 1e-9 <= truth && truth <= upper + 1e-9, "{truth} is not in {lower} to {upper}");
}

/// Checks every event, alone and given another, and gives the widest bounds on one alone.
fn check(model: &Pdfa, texts: &Texts) -> f64 {
    // The record must outlive minimising and saving.
    let model = Pdfa::from_json(model.minimize().unwrap().to_json().as_bytes()).unwrap();
    let (pattern, mut widest) = (|regex| Pattern::new(regex, "").unwrap(), 0.0);
    for (event, given) in EVENTS.into_iter().zip(EVENTS.into_iter().cycle().skip(2)) {
        let alone = model.source_probability_of(&mut pattern(event)).unwrap().unwrap();
        assert_holds(alone, probability(texts, &[event]));
        widest = alone.width().max(widest);
        let answer = model.source_probability_given(&mut pattern(event), Some(&mut pattern(given)));
        let (answer, condition) = (answer.unwrap().unwrap(), probability(texts, &[given]));
        assert_holds(answer.given(), condition);
        if condition > 0.0 {
            let share = probability(texts, &[event, given]) / condition;
            assert_holds(answer.probability().unwrap(), share);
            assert_holds(answer.negated().probability().unwrap(), 1.0 - share);
        }
    }
    widest
}

/// What an extraction asks, and what it may spend.
type Task = (Request, Budget);

fn task(regex: &str, queries: Option<usize>) -> Task {
    let request = Request { constraint: Constraint::pattern(regex).ok(), ..Request::default() };
    (request, Budget { queries, ..Budget::default() })
}

fn over_characters(regex: &str, queries: Option<usize>) -> Task {
    let (request, budget) = task(regex, queries);
    (Request { characters: true, ..request }, budget)
}

fn run_on(mut source: Source, (request, budget): &Task, options: &Options) -> Extracted {
    let options = Options { request: request.clone(), ..options.clone() };
    extract(&mut source, &options, &budget.clone().into()).unwrap()
}

fn run(model: impl LanguageModel + Send + 'static, task: &Task, options: &Options) -> Extracted {
    run_on(Source::from_model(model, "babbler", &Settings::default()), task, options)
}

fn options(conditioned: bool, partition_name: &str) -> Options {
    Options { conditioned, partition: partition(partition_name), ..Options::default() }
}

fn run_on_file(file: &Pdfa, task: &Task, options: &Options) -> Pdfa {
    run_on(Source::from_automaton(file.clone(), "file", &Settings::default()), task, options).model
}

#[test]
fn the_bounds_hold_at_every_budget() {
    for (regex, conditioned) in cases() {
        let (traces, texts) = (truth(regex, conditioned), texts(regex, conditioned));
        let (mut misses, mut runs) = (0, 0);
        for (queries, name) in
            (1..).zip(["relative:0.01", "top:1", "quantize:3"].into_iter().cycle())
        {
            let options = Options { fidelity_queries: Some(1), ..options(conditioned, name) };
            let Extracted { model, status, fidelity, .. } =
                run(babbler(TOKENS), &task(regex, Some(queries)), &options);
            let widest = check(&model, &texts);
            let scorer = pdfa_core::Scorer::new(&model);
            let excess = |(trace, _, p): &(Vec<Symbol>, _, f64)| {
                (p - scorer.log_probability(trace).exp()).max(0.0)
            };
            let l1 = 2.0 * traces.iter().map(excess).sum::<f64>();
            assert!(l1 <= model.distance_from_source().unwrap() + 1e-9);
            let [low, high] = fidelity.interval;
            (misses, runs) = (misses + usize::from(l1 < low || l1 > high), runs + 1);
            if status == Status::Exact {
                assert!(widest < 1e-9, "{regex}: every text was measured");
                break;
            }
        }
        assert!(runs > 10 && misses * 20 <= runs, "{regex}: {misses} of {runs}");
    }
}

#[test]
fn a_finished_run_gives_the_conditioned_distribution() {
    for regex in CONSTRAINTS {
        let options = options(true, "exact");
        let Extracted { model, fidelity, .. } = run(babbler(TOKENS), &task(regex, None), &options);
        for (text, probability) in texts(regex, true) {
            assert!((model.text_log_probability(text.as_bytes()) - probability.ln()).abs() < 1e-9);
        }
        assert!(fidelity.l1 < 1e-9 && model.distance_from_source().unwrap() < 1e-9);
    }
}

#[test]
fn over_characters_the_bounds_hold_too() {
    for (regex, conditioned) in cases() {
        let texts = texts(regex, conditioned);
        for queries in [1, 3, 10, 30, 10_000] {
            let task = over_characters(regex, Some(queries));
            let model =
                run(babbler(TOKENS), &task, &Options { conditioned, ..Options::default() }).model;
            assert!(check(&model, &texts) < 1e-9 || queries < 10_000);
            assert!(model.alphabet().names().all(|name| name.len() == 1));
        }
    }
}

#[test]
fn the_queries_about_tokens_keep_to_the_budget() {
    for queries in [2, 7, 30, 100, 300, 1_000] {
        let task = over_characters("[abc]+", Some(queries));
        let result = run(babbler(TOKENS), &task, &Options::default());
        assert_eq!(result.status, Status::Budget(Limit::Queries));
        let spent = result.statistics.queries;
        // The byte that did not fit would have taken one query, and at most 64 about tokens.
        assert!(spent <= queries && queries <= spent + 64, "{spent} of {queries}");
    }
}

#[test]
fn an_exact_model_over_characters_is_known_to_be_its_source() {
    for conditioned in [false, true] {
        let task = over_characters("a?é{1,2}", None);
        let source = babbler(&["a", "é", "aé"]);
        let result = run(source, &task, &Options { conditioned, ..Options::default() });
        assert_eq!(result.status, Status::Exact);
        assert!(result.model.alphabet().names().eq(["a", "é"]));
        assert!(result.model.distance_from_source().unwrap() < 1e-9);
    }
}

#[test]
fn a_file_that_is_extracted_again_still_stands_for_its_source() {
    let regex = CONSTRAINTS[0];
    let file = run(babbler(TOKENS), &task(regex, Some(20)), &Options::default()).model;
    for characters in [false, true] {
        let task = (Request { characters, ..Request::default() }, Budget::default());
        let model = run_on_file(&file, &task, &options(false, "top:1"));
        let Provenance { origin, run, .. } = model.provenance().unwrap();
        assert_eq!((&origin.source[..], run.status.name()), ("babbler", "budget"));
        assert!(check(&model, &texts(regex, false)) < 0.5);
    }
}

#[test]
fn the_bounds_over_characters_count_the_separators() {
    let source = Family::Ergodic.generate(5, 3, 1);
    let (regex, pattern) =
        ("s[0-2]( s[0-2]){0,2}", |regex, separator| Pattern::new(regex, separator).unwrap());
    let task = over_characters(regex, None);
    let options = Options { conditioned: true, ..Options::default() };
    let model = run(AutomatonModel::new(source.clone()), &task, &options).model;
    let expected =
        source.probability_given(&mut pattern(".* .*", " "), &mut pattern(regex, " ")).unwrap();
    let bounds = model.source_probability_of(&mut pattern(".* .*", "")).unwrap().unwrap();
    assert_holds(bounds, expected.probability().unwrap().unwrap());
    assert!(bounds.lower > 0.1 && bounds.width() < 1e-9);
}

#[test]
fn a_pattern_too_large_for_its_deadline_is_refused() {
    let budget = Budget { deadline: Some(std::time::Instant::now()), ..Budget::default() };
    let mut source = Source::from_model(babbler(TOKENS), "babbler", &Settings::default());
    let error = source.constrained(&task("[abc]*a[abc]{200}z", None).0, &budget.into()).err();
    assert!(matches!(error, Some(ModelError::Pattern(PatternError::OutOfTime))), "{error:?}");
}

/// Lists only its three likeliest symbols, as a server may.
struct Terse<M>(M);

impl<M: LanguageModel> LanguageModel for Terse<M> {
    fn alphabet(&self) -> &Alphabet {
        self.0.alphabet()
    }

    fn separator(&self) -> &str {
        ""
    }

    fn identity(&self) -> String {
        "terse".to_owned()
    }

    fn evaluate(
        &mut self,
        _: &PrefixTrie,
        _: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        Err(ModelError::failed("it has no whole distribution"))
    }

    fn probabilities(
        &mut self,
        trie: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<Probabilities>, ModelError> {
        let whole: Vec<_> = queries.iter().map(|query| query.prefix.into()).collect();
        let all = self.0.probabilities(trie, &whole, temperature)?;
        let mut answers = self.0.probabilities(trie, queries, temperature)?;
        for (answer, mut all) in answers.iter_mut().zip(all) {
            all.next.sort_by(|a, b| b.1.total_cmp(&a.1));
            answer.next.retain(|entry| all.next[..3].contains(entry));
            answer.open = all.next[3..].iter().map(|entry| entry.1).sum();
        }
        Ok(answers)
    }

    fn is_partial(&self) -> bool {
        true
    }
}

#[test]
fn open_mass_widens_the_bounds_and_is_never_exact() {
    for (regex, conditioned) in cases() {
        let options = Options { conditioned, ..Options::default() };
        let Extracted { model, status, fidelity, .. } =
            run(Terse(babbler(TOKENS)), &task(regex, None), &options);
        assert_eq!(status, Status::Partial);
        assert!(check(&model, &texts(regex, conditioned)) > 1e-3 && fidelity.interval[1] > 1e-3);
    }
}

#[test]
fn a_model_file_is_bounded_at_any_size_and_copied_exactly() {
    let sources = (0..4).flat_map(|seed| Family::ALL.map(|family| family.generate(12, 3, seed)));
    for (source, states) in sources.zip([Some(1), Some(3), None].into_iter().cycle()) {
        let task = (Request::default(), Budget { states, ..Budget::default() });
        let model = run_on_file(&source, &task, &Options::default());
        for regex in ["s0.*", ".*s1 s2", "(s[01] ?)*", "(?s).*"] {
            let pattern = || Pattern::new(regex, " ").unwrap();
            let bounds = model.source_probability_of(&mut pattern()).unwrap().unwrap();
            assert_holds(bounds, source.probability_of(&mut pattern()).unwrap());
            assert!(bounds.width() < 1e-9, "a small source is recorded whole");
        }
    }
}

#[test]
fn a_conditioned_model_file_has_the_ratios_of_its_source() {
    let source = Family::Ergodic.generate(10, 3, 1);
    let (regex, pattern) = (".*s1 s[02].*", |regex| Pattern::new(regex, " ").unwrap());
    let model = run_on_file(&source, &task(regex, None), &options(true, "exact"));
    for event in ["s0.*", ".*s2", "(?s).*"] {
        let expected = source.probability_given(&mut pattern(event), &mut pattern(regex)).unwrap();
        let found = model.probability_of(&mut pattern(event)).unwrap();
        assert!((found - expected.probability().unwrap().unwrap()).abs() < 1e-9);
    }
}

#[test]
fn only_the_symbols_in_use_are_kept_of_a_vocabulary() {
    let vocabulary = babbler(&Vec::from_iter((0..5_000).map(|number| number.to_string())));
    let model = run(vocabulary, &task("[1-6]", None), &Options::default()).model;
    assert_eq!(model.alphabet().len(), 6);
    assert!(model.to_json().len() < 1_500);
}

#[test]
fn automata_are_compared_by_the_names_of_their_symbols() {
    let coin = |names: &str, first: f64| {
        let next = format!(r#"{{"h": [{first}, 1], "t": [{}, 1]}}"#, 1.0 - first);
        let states = format!(r#"{{"stop": 0, "next": {next}}}, {{"stop": 1}}"#);
        let head = format!(r#""format": "pdfa", "version": 1, "alphabet": {names}, "initial": 0"#);
        Pdfa::from_json(format!(r#"{{{head}, "states": [{states}]}}"#).as_bytes()).unwrap()
    };
    let l1 = |other| Fidelity::against_automaton(&coin(r#"["h", "t"]"#, 0.9), &other, 0).l1;
    assert_eq!(l1(coin(r#"["x", "t", "h"]"#, 0.9)), 0.0);
    assert!((l1(coin(r#"["t", "h"]"#, 0.1)) - 1.6).abs() < 0.03);
}
