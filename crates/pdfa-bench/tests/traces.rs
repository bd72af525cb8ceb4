//! The learner from traces, against targets whose truth is known.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;

use pdfa_bench::kneser_ney::KneserNey;
use pdfa_bench::targets::Family;
use pdfa_core::{Alphabet, Pdfa, Sample, SampleBuilder, Sampler, Scorer, Symbol, seeded};
use pdfa_sq_learner::traces::{Config, Learned, NoTraces, learn};
use rand::RngExt;

type Names = Vec<String>;

fn draw(target: &Pdfa, traces: usize, seed: u64) -> Vec<Names> {
    let (sampler, mut random, mut trace) = (Sampler::new(target), seeded(seed), Vec::new());
    let mut draw = || {
        sampler.draw(&mut random, 100_000, &mut trace).unwrap();
        trace.iter().map(|&symbol| target.alphabet().name(symbol).to_owned()).collect()
    };
    (0..traces).map(|_| draw()).collect()
}

fn words(text: &str) -> Names {
    text.split_whitespace().map(str::to_owned).collect()
}

fn learn_with(traces: &[Names], config: &Config) -> Learned {
    learn(&Sample::from_traces(traces).unwrap(), config).unwrap()
}

fn model_of(traces: &[Names]) -> Pdfa {
    learn_with(traces, &Config::default()).model
}

fn at_most(states: usize) -> Config {
    Config { max_states: NonZeroUsize::new(states), ..Config::default() }
}

fn symbols(alphabet: &Alphabet, trace: &Names) -> Vec<Symbol> {
    trace.iter().map(|name| alphabet.get(name).unwrap_or(Symbol::new(alphabet.len()))).collect()
}

fn bits_by(traces: &[Names], log_probability: impl Fn(&Names) -> f64) -> f64 {
    let steps: usize = traces.iter().map(|trace| trace.len() + 1).sum();
    -traces.iter().map(log_probability).sum::<f64>() / std::f64::consts::LN_2 / steps as f64
}

fn bits(model: &Pdfa, traces: &[Names]) -> f64 {
    let scorer = Scorer::new(model);
    bits_by(traces, |trace| scorer.log_probability(&symbols(model.alphabet(), trace)))
}

#[test]
fn a_true_automaton_comes_back_with_its_states() {
    for seed in 0..5 {
        let target = Family::Ergodic.generate(15, 6, seed);
        let learned = learn_with(&draw(&target, 30_000, 1), &Config::default());
        let states = target.minimize().unwrap().state_count();
        assert_eq!(learned.model.reachable().len(), states, "seed {seed}");
        assert!(learned.model.state_count() <= states + 1);
        let fresh = draw(&target, 5_000, 2);
        let best = bits(&target, &fresh);
        assert!(bits(&learned.model, &fresh) < best + 0.002);
        assert!((learned.held_out.unwrap().bits_per_symbol.unwrap() - best).abs() < 0.04);
    }
}

/// Sentences that mostly copy a stretch of an earlier one, over words with Zipf's frequencies.
fn text(sentences: usize) -> Vec<Names> {
    let (mut random, mut text) = (seeded(3), Vec::<Names>::new());
    while text.len() < sentences {
        let mut sentence = Names::new();
        while sentence.is_empty() || random.random_bool(0.7) {
            if text.is_empty() || random.random_bool(0.5) {
                sentence.push(format!("w{}", 400f64.powf(random.random()) as u32));
            } else {
                let earlier = &text[random.random_range(0..text.len())];
                let stretch = &earlier[random.random_range(0..earlier.len())..];
                sentence.extend(stretch.iter().take(4).cloned());
            }
        }
        text.push(sentence);
    }
    text
}

#[test]
fn text_is_predicted_as_well_as_by_kneser_ney() {
    let mut text = text(8_000);
    let mut fresh: Vec<_> = (0..800).rev().map(|index| text.swap_remove(10 * index)).collect();
    let sample = Sample::from_traces(&text).unwrap();
    fresh.retain(|trace| trace.iter().all(|name| sample.alphabet().get(name).is_some()));
    let ours = bits(&model_of(&text), &fresh);
    for order in 2..=5 {
        let baseline = KneserNey::new(&sample, order);
        let theirs =
            bits_by(&fresh, |trace| baseline.log_probability(&symbols(sample.alphabet(), trace)));
        assert!(ours < theirs, "{ours} against {theirs} at order {order}");
    }
}

#[test]
fn the_order_of_the_traces_does_not_matter() {
    let mut traces = text(1_000);
    let forward = model_of(&traces).to_json();
    traces.reverse();
    assert_eq!(model_of(&traces).to_json(), forward);
}

#[test]
fn the_final_model_uses_the_held_out_traces() {
    let traces: Vec<_> = (0..40).map(|index| words(&format!("a own{index}"))).collect();
    for seed in 0..10 {
        let learned = learn_with(&traces, &Config { smoothing: false, seed, ..Config::default() });
        assert_eq!(learned.held_out.unwrap().impossible, 4);
        assert!(bits(&learned.model, &traces).is_finite());
    }
}

#[test]
fn without_smoothing_only_what_was_seen_is_possible() {
    let traces = vec![words("a b c"); 100];
    let model = learn_with(&traces, &Config { smoothing: false, ..Config::default() }).model;
    assert_eq!((model.state_count(), model.transition_count(), bits(&model, &traces)), (4, 3, 0.0));
    assert!(bits(&model_of(&traces), &[words("c b a a")]).is_finite());
}

#[test]
fn small_models_keep_to_their_limit_and_improve_with_it() {
    let target = Family::Ergodic.generate(30, 6, 1);
    let (traces, fresh) = (draw(&target, 10_000, 1), draw(&target, 3_000, 2));
    let mut before = f64::INFINITY;
    for limit in [1, 3, 8, 16] {
        let learned = learn_with(&traces, &at_most(limit));
        assert!(learned.model.state_count() <= limit);
        assert!(learned.unlimited.unwrap().states > limit);
        let now = bits(&learned.model, &fresh);
        assert!(now < before, "{now} bits with {limit} states, and {before} with fewer");
        before = now;
    }
    assert_eq!(learn_with(&traces, &at_most(1_000)).model, model_of(&traces));
}

#[test]
fn any_small_sample_gives_a_model_of_its_traces_within_any_limit() {
    let mut random = seeded(0);
    for round in 0..400 {
        let (kinds, longest) = (random.random_range(1..60), random.random_range(1..12));
        let alphabet = Alphabet::new((0..kinds).map(|kind| kind.to_string())).unwrap();
        let mut builder = SampleBuilder::default();
        for _ in 0..random.random_range(1..60) {
            let length = random.random_range(0..longest);
            let trace: Vec<_> =
                (0..length).map(|_| Symbol::new(random.random_range(0..kinds))).collect();
            let count = 1 << if round % 2 == 0 { 0 } else { random.random_range(0..43) };
            builder.add(&trace, count).unwrap();
        }
        let sample = builder.build(&alphabet);
        let limit = [1, 2, 5, 40, usize::MAX][round % 5];
        let config = Config { smoothing: round % 3 > 0, ..at_most(limit) };
        let model = learn(&sample, &config).unwrap().model;
        assert!(model.state_count() <= limit);
        assert_eq!(Pdfa::from_json(model.to_json().as_bytes()).unwrap(), model);
        let scorer = Scorer::new(&model);
        assert!(sample.iter().all(|(trace, _)| scorer.log_probability(trace).is_finite()));
    }
}

#[test]
fn a_few_noisy_traces_add_few_states() {
    let target = Family::Ergodic.generate(10, 6, 2);
    let (mut traces, mut random) = (draw(&target, 10_000, 1), seeded(5));
    let clean = model_of(&traces).state_count();
    let mut noise = || target.alphabet().name(Symbol::new(random.random_range(0..6))).to_owned();
    traces.extend((0..20).map(|_| (0..12).map(|_| noise()).collect::<Names>()));
    let noisy = model_of(&traces).state_count();
    assert!(noisy <= clean + 3, "{clean} states became {noisy}");
}

#[test]
fn a_few_slips_in_a_strict_process_add_few_states() {
    let mut random = seeded(1);
    let mut traces = Vec::new();
    for number in 0..5_000 {
        let branch = if random.random_bool(0.3) { "c d" } else { "e" };
        let rounds = (0..).take_while(|_| random.random_bool(0.4)).count();
        let mut trace = words(&format!("a b {branch} {} h", "f g ".repeat(rounds)));
        let at = random.random_range(1..trace.len());
        match number % 1_000 {
            0 => trace.swap(at - 1, at),
            1 => trace.insert(at, format!("odd{number}")),
            2 => _ = trace.remove(at),
            _ => {}
        }
        traces.push(trace);
    }
    let sample = Sample::from_traces(&traces).unwrap();
    for seed in 0..10 {
        let model = learn(&sample, &Config { seed, ..Config::default() }).unwrap().model;
        assert!(model.state_count() <= 25, "{} states with seed {seed}", model.state_count());
    }
}

#[test]
fn characters_are_predicted_as_well_as_by_kneser_ney() {
    let letters = |word: &Names| word.concat().chars().map(String::from).collect::<Names>();
    let mut traces: Vec<_> = text(6_000).iter().map(letters).collect();
    let fresh: Vec<_> = (0..600).rev().map(|index| traces.swap_remove(10 * index)).collect();
    let sample = Sample::from_traces(&traces).unwrap();
    let baseline = KneserNey::new(&sample, 6);
    let theirs =
        bits_by(&fresh, |trace| baseline.log_probability(&symbols(sample.alphabet(), trace)));
    let ours = bits(&model_of(&traces), &fresh);
    assert!(ours < theirs, "{ours} against {theirs}");
}

#[test]
fn degenerate_samples() {
    let none = Sample::from_traces(Vec::<Names>::new()).unwrap();
    assert_eq!(learn(&none, &Config::default()).unwrap_err(), NoTraces);

    let empty = model_of(&vec![Names::new(); 50]);
    assert!(empty.state_count() == 1 && empty.stop(empty.initial()) > 1.0 - 1e-12);

    let one = learn_with(&[words("a b")], &Config::default());
    assert!(one.held_out.is_none() && one.model.anomaly_rule().is_none());

    let alike = vec![words("a b a a c"); 1_000];
    assert!(bits(&model_of(&alike), &alike) < 0.001);

    let distinct: Vec<_> = (0..5_000).map(|n| words(&format!("a{n} b{n} c{n}"))).collect();
    assert!(model_of(&distinct).transition_count() <= 2 * 15_000);
}

#[test]
fn one_long_trace_is_enough_to_find_a_cycle() {
    let trace = [words(&"a a b a c ".repeat(40_000))];
    let model = model_of(&trace);
    assert!(model.state_count() <= 12 && bits(&model, &trace) < 0.001);
}

/// Random strings over some letters, with lengths drawn evenly from a range.
fn codes(letters: &str, lengths: RangeInclusive<usize>, traces: usize, seed: u64) -> Vec<Names> {
    let (letters, mut random) = (letters.as_bytes(), seeded(seed));
    let mut code = || {
        let length = random.random_range(lengths.clone());
        let mut letter = || char::from(letters[random.random_range(0..letters.len())]).to_string();
        (0..length).map(|_| letter()).collect()
    };
    (0..traces).map(|_| code()).collect()
}

#[test]
fn the_saved_model_is_as_good_as_the_one_measured() {
    for (letters, lengths) in
        [("abcd", 5..=5), ("0123456789", 4..=4), ("abcd", 5..=6), ("abcd", 5..=10)]
    {
        for seed in 0..3 {
            let traces = codes(letters, lengths.clone(), 5_000, seed);
            let learned = learn_with(&traces, &Config::default());
            let measured = learned.held_out.unwrap().bits_per_symbol.unwrap();
            let saved = bits(&learned.model, &traces);
            assert!((saved - measured).abs() < 0.02, "{saved} against {measured} for {lengths:?}");
        }
    }
}

#[test]
fn a_repeated_symbol_is_counted() {
    for length in [14, 200, 1_000] {
        let traces = vec![words(&"a ".repeat(length)); 1_000];
        let model = model_of(&traces);
        let log_probability =
            Scorer::new(&model).log_probability(&symbols(model.alphabet(), &traces[0]));
        assert!(log_probability.exp() > 0.97, "{log_probability} at length {length}");
        assert!(learn_with(&traces, &at_most(10)).model.state_count() <= 10);
    }
}

/// Checks that a model of 5,000 traces has its source's states, and costs about `best` bits a trace.
fn assert_recovered(source: impl Fn(u64) -> Vec<Names>, states: usize, best: f64) {
    let (learned, fresh) = (learn_with(&source(1), &Config::default()), source(2));
    assert_eq!(learned.skeleton_states, states);
    assert!(learned.model.state_count() <= states + 3, "{}", learned.model.state_count());
    let steps: usize = fresh.iter().map(|trace| trace.len() + 1).sum();
    let cost = bits(&learned.model, &fresh) * steps as f64 / fresh.len() as f64;
    assert!(cost < best + 0.1, "{cost} bits a trace, where {best} would do");
}

#[test]
fn codes_of_a_fixed_length_get_a_state_for_each_position() {
    assert_recovered(|seed| codes("abcd", 8..=8, 5_000, seed), 9, 16.0);
    assert_recovered(|seed| codes("01", 10..=10, 5_000, seed), 11, 10.0);
    assert_recovered(|seed| codes("abcd", 5..=10, 5_000, seed), 11, 15.0 + 6f64.log2());
}

#[test]
fn a_code_is_counted_after_a_part_of_varying_length() {
    let source = |seed| {
        let (mut traces, mut random) = (codes("abcd", 16..=16, 5_000, seed), seeded(seed + 10));
        for trace in &mut traces {
            let waits = (0..).take_while(|_| random.random_bool(0.5)).count();
            trace.splice(..0, words(&format!("{}go", "wait ".repeat(waits))));
        }
        traces
    };
    assert_recovered(source, 18, 34.0);
}

#[test]
fn a_repeated_field_of_a_fixed_width_is_counted() {
    let (mut random, mut traces) = (seeded(1), vec![Names::new()]);
    for field in codes("abcd", 10..=10, 10_000, 2) {
        traces.last_mut().unwrap().extend(field.into_iter().chain(words(";")));
        if random.random_bool(0.5) {
            traces.push(Names::new());
        }
    }
    traces.pop();
    let learned = learn_with(&traces, &Config::default());
    // Two fields, of 20 bits each and one for going on, take 23 steps with the end.
    assert!(learned.held_out.unwrap().bits_per_symbol.unwrap() < 42.0 / 23.0 + 0.01);
    assert!(learned.model.state_count() < 200, "{}", learned.model.state_count());
}

#[test]
fn without_smoothing_a_few_traces_keep_their_order() {
    let plain = Config { smoothing: false, ..Config::default() };
    for copies in [1, 9, 10] {
        let traces = vec![words("open read close"); copies];
        let model = learn_with(&traces, &plain).model;
        assert_eq!((model.state_count(), bits(&model, &traces)), (4, 0.0), "{copies} copies");
    }
    let pairs = |trace: &Names| {
        let bounded = [&words("^")[..], trace, &words("$")].concat();
        bounded.windows(2).map(<[String]>::to_vec).collect::<Vec<_>>()
    };
    for seed in 0..30 {
        let traces = codes("abcdefg", 0..=5, 1 + seed as usize, seed);
        let seen: Vec<_> = traces.iter().flat_map(pairs).collect();
        let drawn = draw(&learn_with(&traces, &plain).model, 300, seed);
        assert!(drawn.iter().flat_map(pairs).all(|pair| seen.contains(&pair)), "seed {seed}");
    }
}
