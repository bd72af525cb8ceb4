//! Audits against brute force.

mod conditioned;
mod estimates;
mod evaluation;
mod toy;

use std::collections::HashSet;
use std::num::NonZeroUsize;

use pdfa_core::{Alphabet, Outcome, Pdfa, seeded};
use pdfa_oracles::Decoding;
use pdfa_oracles::audit::{
    Audit, AuditError, Options, Probability, Sides, Status, Text, audit_prompts,
};
use pdfa_oracles::budget::{Budget, Limit, Run};
use pdfa_oracles::constraint::Constraint;
use pdfa_oracles::source::{Request, Settings, Source};
use rand::RngExt;
use toy::{Toy, Truth};

type Event = (&'static str, fn(&str) -> bool);
const EVENTS: [Event; 3] = [
    (".*ab.*", |text| text.contains("ab")),
    ("a.*", |text| text.starts_with('a')),
    (".*c", |text| text.ends_with('c')),
];

/// A source, and what each audit asks of it.
type Subject = (Source, Request);

fn source(toy: &Toy, constraint: Option<Constraint>, decoding: Decoding) -> Subject {
    let source = Source::from_model(toy.clone(), "toy", &Settings::default());
    (source, Request { constraint, decoding, ..Request::default() })
}

fn audit(
    (source, request): &mut Subject,
    options: &Options,
    run: &Run,
) -> Result<Audit, AuditError> {
    pdfa_oracles::audit::audit(
        source,
        &Options { request: request.clone(), ..options.clone() },
        run,
    )
}

fn within(queries: usize) -> Run {
    Budget { queries: Some(queries), ..Budget::default() }.into()
}

fn free(toy: &Toy) -> Subject {
    source(toy, None, Decoding::default())
}

/// A toy that must write one of these texts, and the truth about it.
fn choosing(toy: Toy, texts: &[String], constraint: Option<Constraint>) -> (Subject, Truth) {
    (
        source(&toy, constraint, Decoding::default()),
        toy.brute_force(Some(texts), Decoding::default()),
    )
}

/// The texts of six letters, in order.
fn six_letters() -> impl Iterator<Item = String> {
    let letter = |index: usize, at| ['a', 'b', 'c'][index / 3usize.pow(at) % 3];
    (0..729).map(move |index| (0..6).map(|at| letter(index, at)).collect())
}

fn options(events: &[Event], seed: u64) -> Options {
    Options {
        events: events.iter().map(|event| event.0.to_owned()).collect(),
        top: usize::MAX,
        seed,
        ..Options::default()
    }
}

fn random_texts(seed: u64, count: usize, longest: usize) -> Vec<String> {
    let mut random = seeded(seed);
    let mut text = |_| {
        let length = random.random_range(0..=longest);
        (0..length).map(|_| ['a', 'a', 'b', 'c'][random.random_range(0..4)]).collect()
    };
    (0..count).map(&mut text).collect()
}

fn decodings() -> [Decoding; 4] {
    let (plain, two) = (Decoding::default(), NonZeroUsize::new(2).unwrap());
    let hot = plain.with_temperature(1.7).unwrap();
    [plain, hot, plain.with_top_k(two), hot.with_top_p(0.8).unwrap()]
}

/// Both sides of a figure, beside their true values.
fn both(sides: Sides, [constrained, conditioned]: [f64; 2]) -> [(Probability, f64); 2] {
    [(sides.constrained, constrained), (sides.conditioned, conditioned)]
}

/// Every figure of an audit, beside its true value.
fn figures(audit: &Audit, truth: &Truth) -> Vec<(Probability, f64)> {
    let mut figures = vec![(audit.valid, truth.valid), (audit.distance, truth.distance())];
    for &Text { ref text, constrained, conditioned } in &audit.texts {
        figures.extend(both(Sides { constrained, conditioned }, truth.texts[text]));
    }
    let listed: HashSet<_> = audit.texts.iter().map(|text| &text.text).collect();
    for (text, p) in truth.texts.iter().filter(|text| !listed.contains(text.0)) {
        assert!(p[0].max(p[1]) <= audit.unlisted + 1e-9, "{text}: {p:?} > {}", audit.unlisted);
    }
    for (event, (_, holds)) in audit.events.iter().zip(EVENTS) {
        figures.extend(both(event.sides, truth.of(holds)));
    }
    figures
}

#[track_caller]
fn assert_holds(figures: &[(Probability, f64)], case: &str) {
    for (index, &(p, truth)) in figures.iter().enumerate() {
        let holds = p.low - 1e-9 <= truth && truth <= p.high + 1e-9;
        assert!(holds, "{case}: figure {index} is {truth}, outside {p:?}");
        let estimate = p.estimate_or_low();
        let [from, to] = p.interval.unwrap_or([estimate; 2]);
        assert!([0.0, p.low, from, estimate, to, p.high, 2.0].is_sorted(), "{case}: {p:?}");
    }
}

#[test]
fn bounds_hold_at_every_budget_and_close_at_last() {
    for seed in 0..8 {
        let texts = random_texts(seed, 1 + seed as usize, 5);
        let constraint = Constraint::choices(&texts).unwrap();
        for (decoding, listed) in decodings().into_iter().flat_map(|d| [(d, 7), (d, 5), (d, 2)]) {
            let toy = Toy { listed, ..Toy::new(seed, 9) };
            let truth = toy.brute_force(Some(&texts), decoding);
            let mut source = source(&toy, Some(constraint.clone()), decoding);
            for queries in (1..40).chain([5_000]) {
                let audit = audit(&mut source, &options(&EVENTS, seed), &within(queries)).unwrap();
                let case = format!("seed {seed}, {decoding}, {listed} listed, {queries} queries");
                assert_holds(&figures(&audit, &truth), &case);
                assert!(audit.queries <= queries, "{case}");
                if queries == 5_000 && listed == 7 {
                    assert_eq!(audit.status, Status::Settled, "{case}");
                    let widths = figures(&audit, &truth).into_iter().map(|f| f.0.bounds().width());
                    let widest = widths.fold(0.0, f64::max);
                    assert!(widest <= 0.002, "{case}: {widest}");
                }
            }
        }
    }
}

#[test]
fn bounds_hold_in_free_text() {
    for seed in 0..6 {
        for (decoding, listed) in decodings().into_iter().flat_map(|d| [(d, 7), (d, 4)]) {
            let toy = Toy { listed, ..Toy::new(seed, 4) };
            let truth = toy.brute_force(None, decoding);
            for (queries, events) in
                [1, 2, 3, 5, 9, 30, 100, 2_000].into_iter().flat_map(|q| [(q, 0), (q, 2), (q, 3)])
            {
                let options = options(&EVENTS[..events], seed);
                let audit =
                    audit(&mut source(&toy, None, decoding), &options, &within(queries)).unwrap();
                let case = format!("seed {seed}, {decoding}, {listed} listed, {queries} queries");
                assert_holds(&figures(&audit, &truth), &case);
            }
        }
    }
}

#[test]
fn a_wide_vocabulary_loses_no_mass() {
    let toy = Toy { alphabet: Alphabet::new(six_letters().take(400)).unwrap(), ..Toy::new(1, 2) };
    let truth = toy.brute_force(None, Decoding::default());
    for queries in [1, 10, 100, 450, 3_000] {
        let options = Options { top: 50, tolerance: 1e-9, ..options(&EVENTS, 0) };
        let audit = audit(&mut free(&toy), &options, &within(queries)).unwrap();
        assert_holds(&figures(&audit, &truth), &format!("{queries} queries"));
    }
    // The unlikely symbols share leaves, and still count for or against an event.
    let options = Options { tolerance: 1e-9, truncate: Some(1), ..options(&EVENTS, 0) };
    let audit = audit(&mut free(&toy), &options, &within(100)).unwrap();
    assert_eq!((audit.status, audit.queries), (Status::Settled, 1));
}

#[test]
fn beside_events_only_the_surely_likeliest_texts_are_listed() {
    let mut listed = 0;
    for seed in 0..20 {
        let toy = Toy::new(seed, 3);
        let truth = toy.brute_force(None, Decoding::default());
        let options = Options { top: 2, ..options(&EVENTS[1..2 + seed as usize % 2], 0) };
        for text in audit(&mut free(&toy), &options, &within(500)).unwrap().texts {
            let own = truth.texts[&text.text][0];
            assert!(truth.texts.values().filter(|p| p[0] > own).count() < 2, "seed {seed}");
            listed += 1;
        }
    }
    assert!(listed >= 10, "{listed}");
}

#[test]
fn intervals_cover_and_beat_plain_sampling() {
    const RUNS: u64 = 300;
    const QUERIES: usize = 400;
    // Cut short, this model's texts are those of one that stops there.
    let truth = Toy::new(3, 7).brute_force(None, Decoding::default());
    let mut source = free(&Toy::new(3, 20));
    let (mut covered, mut width) = (0, 0.0);
    let p = truth.of(EVENTS[2].1)[0];
    for seed in 0..RUNS {
        let options = Options { truncate: Some(7), top: 0, ..options(&EVENTS[2..], seed) };
        let event =
            audit(&mut source, &options, &within(QUERIES)).unwrap().events[0].sides.constrained;
        let [from, to] = event.interval.unwrap();
        covered += u64::from((from..=to).contains(&p));
        width += (to - from) / RUNS as f64;
    }
    assert!(covered >= RUNS * 94 / 100, "{covered} of {RUNS}");

    let (toy, mut random) = (Toy::new(3, 7), seeded(0));
    let mut asked = HashSet::new();
    let plain_draws = (0..).take_while(|_| {
        let mut prefix = Vec::new();
        while prefix.len() < 7 {
            asked.insert(prefix.clone());
            let Outcome::Symbol(symbol) = toy.next(&prefix).draw(&mut random) else { break };
            prefix.push(symbol);
        }
        asked.len() <= QUERIES
    });
    let plain = 2.0 * 1.96 * (p * (1.0 - p) / plain_draws.count() as f64).sqrt();
    assert!(width <= plain, "{width} against {plain}");
}

#[test]
fn drawn_estimates_cover_on_both_sides_of_a_constraint() {
    let (texts, constraint) = (Vec::from_iter(six_letters()), Constraint::pattern("[abc]{6}").ok());
    let (mut source, truth) = choosing(Toy::new(5, 20), &texts, constraint);
    let (mut intervals, mut covered) = ([0; 8], [0; 8]);
    for seed in 0..100 {
        let audit = audit(&mut source, &Options { top: 0, ..options(&EVENTS, seed) }, &within(120))
            .unwrap();
        for (at, (p, truth)) in figures(&audit, &truth).into_iter().enumerate() {
            let Some([from, to]) = p.interval else { continue };
            intervals[at] += 1;
            covered[at] += usize::from((from..=to).contains(&truth));
        }
    }
    assert!(intervals.iter().filter(|&&count| count > 50).count() >= 6, "{intervals:?}");
    let is_covered = |at: usize| covered[at] * 100 >= intervals[at] * 93;
    assert!((0..8).all(is_covered), "{covered:?} of {intervals:?}");
}

#[test]
fn a_text_with_many_splits_is_estimated_from_its_draws() {
    let texts = ["aabaabaabaaba", "aabaabaabaabc"].map(String::from);
    let (mut source, truth) = choosing(Toy::new(4, 20), &texts, Constraint::choices(&texts).ok());
    let (mut intervals, mut covered) = (0, 0);
    for seed in 0..400 {
        let budget = Budget { queries: Some(200), probabilities: Some(8), ..Budget::default() };
        for text in audit(&mut source, &options(&[], seed), &budget.into()).unwrap().texts {
            let Some([from, to]) = text.constrained.interval else { continue };
            intervals += 1;
            covered += usize::from((from..=to).contains(&truth.texts[&text.text][0]));
        }
    }
    assert!(intervals >= 200 && covered * 100 >= intervals * 93, "{covered} of {intervals}");
}

#[test]
fn what_cannot_be_asked_stays_open_and_is_named() {
    let toy = Toy::new(2, 5);
    let truth = toy.brute_force(None, Decoding::default());
    let one_state = Budget { states: Some(1), ..Budget::default() };
    let giving_up = Toy { window: 1, gives_up: true, ..toy.clone() };
    let interrupted = Run::default();
    interrupted.cancel();
    for (toy, max_length, run, status) in [
        (Toy { window: 2, ..toy.clone() }, None, Run::default(), Status::TooLong),
        (toy.clone(), Some(2), Run::default(), Status::TooLong),
        (Toy { listed: 2, ..toy.clone() }, None, Run::default(), Status::Incomplete),
        (giving_up, None, Run::default(), Status::Budget(Limit::Interrupt)),
        (toy.clone(), None, one_state.into(), Status::Budget(Limit::States)),
        (toy.clone(), None, interrupted, Status::Budget(Limit::Interrupt)),
    ] {
        let options = Options { max_length, ..Options::default() };
        let audit = audit(&mut free(&toy), &options, &run).unwrap();
        assert_eq!(audit.status, status);
        assert_holds(&figures(&audit, &truth), &format!("{status:?}"));
    }
}

/// Audits an automaton that has these states and then a last one, under these choices.
fn audit_automaton(states: &str, choices: &[&str]) -> Result<Audit, AuditError> {
    let json = format!(
        r#"{{"format": "pdfa", "version": 1, "alphabet": ["a", "rt", "law", "<b>"], "separator": "",
            "initial": 0, "states": [{states}, {{"stop": 1}}]}}"#
    );
    let request = Request { constraint: Constraint::choices(choices).ok(), ..Request::default() };
    let model = Pdfa::from_json(json.as_bytes()).unwrap();
    let source = Source::from_automaton(model, "<i>", &Settings::default());
    audit(&mut (source, request), &Options::default(), &Run::default())
}

#[test]
fn a_forced_word_is_named() {
    let states = r#"{"stop": 0, "next": {"a": [0.9, 1], "law": [0.1, 2]}},
                    {"stop": 0, "next": {"rt": [0.01, 2], "<b>": [0.99, 2]}}"#;
    let audit = audit_automaton(states, &["art", "law"]).unwrap();
    assert_eq!(
        audit.bends[0].to_string(),
        "`a` at the start gets 90% constrained, 8.3% conditioned. Then the mask keeps 1.0% of what \
         the model would say (it wants `<b>`), and it is forced into `art`."
    );
}

#[test]
fn an_automatons_dead_ends_are_ruled_out() {
    let states = r#"{"stop": 0, "next": {"a": [0.9, 1], "law": [0.1, 2]}},
                    {"stop": 0, "next": {"<b>": [1, 2]}}"#;
    let found = audit_automaton(states, &["art", "law"]).unwrap();
    assert_eq!(found.texts.len(), 1);
    assert_eq!((found.texts[0].constrained.low, found.valid.high), (1.0, 0.1));
    let error = audit_automaton(states, &["art"]).unwrap_err();
    assert!(error.to_string().contains("probability 0 to every trace that is allowed"));
}

#[test]
fn events_see_the_decoded_text() {
    let alphabet = Alphabet::from_texts([&b"a"[..], b"\xC3", b"\xA9", b"\xFF"]);
    let toy = Toy { alphabet, ..Toy::new(0, 3) };
    let events = ["(?s).*", "é.*"].map(String::from).to_vec();
    let options = Options { events, tolerance: 0.0, ..Options::default() };
    let audit = audit(&mut free(&toy), &options, &Run::default()).unwrap();
    let [lead, tail] = [1, 2].map(pdfa_core::Symbol::new);
    let step = |prefix: &[_], symbol| toy.next(prefix).probability(Outcome::Symbol(symbol));
    for (event, truth) in audit.events.iter().zip([1.0, step(&[], lead) * step(&[lead], tail)]) {
        let p = event.sides.constrained;
        assert!((p.low - truth).abs() < 1e-12 && (p.high - truth).abs() < 1e-12, "{p:?}");
    }
}

#[test]
fn each_prompt_gets_the_audit_that_it_gets_alone() {
    let constraint = Constraint::pattern("[ab]{1,4}").ok();
    let with_seed = |seed| source(&Toy::new(seed, 9), constraint.clone(), Decoding::default());
    let ((mut source, request), prompts) = (with_seed(0), ["4", "5"].map(Into::into));
    let options = Options::from(request);
    let together: Vec<_> =
        audit_prompts(&mut source, &prompts, &options, &Run::default()).collect();
    let alone =
        [4, 5].map(|seed| audit(&mut with_seed(seed), &options, &Run::default()).unwrap().texts);
    assert_eq!(together.into_iter().map(|audit| audit.unwrap().texts).collect::<Vec<_>>(), alone);
}

#[test]
fn a_parameter_out_of_its_range_is_named() {
    let with_tolerance = |tolerance| Options { tolerance, ..Options::default() };
    for (options, queries, name) in [
        (with_tolerance(-0.1), 10, "tolerance"),
        (with_tolerance(f64::NAN), 10, "tolerance"),
        (Options { truncate: Some(0), ..Options::default() }, 10, "truncate"),
        (Options { events: vec!["(".to_owned()], ..Options::default() }, 10, "event"),
        (Options::default(), 0, "max_queries"),
    ] {
        let result = audit(&mut free(&Toy::new(0, 3)), &options, &within(queries));
        assert!(
            matches!(result, Err(AuditError::Parameter(error)) if error.name == name),
            "{name}"
        );
    }
}

#[test]
fn numbers_get_a_histogram() {
    let alphabet = Alphabet::new(["1", "2", "0", "12"]).unwrap();
    let texts: Vec<_> = ["1", "2", "10", "12", "20"].map(String::from).to_vec();
    let toy = Toy { alphabet, ..Toy::new(0, 9) };
    let (mut source, truth) = choosing(toy, &texts, Constraint::choices(&texts).ok());
    let bins = audit(&mut source, &Options::default(), &Run::default()).unwrap().histogram;
    assert_eq!(bins.len(), 20);
    for bin in bins {
        assert_holds(&both(bin.sides, truth.of(|text| text == bin.from.to_string())), "bin");
    }
}

#[cfg(feature = "json-schema")]
#[test]
fn each_field_has_bounds_that_hold() {
    let schema =
        br#"{"properties": {"a": {"enum": [1, 12]}, "b": {"type": "boolean"}}, "required": ["a"]}"#;
    let tokens = ["{\"a\":", "1", "2", "12", "}", ",\"b\":", "true", "false}"];
    let toy = Toy { alphabet: Alphabet::new(tokens).unwrap(), ..Toy::new(1, 9) };
    let ends = ["}", ",\"b\":true}", ",\"b\":false}"];
    let texts: Vec<_> =
        [1, 12].iter().flat_map(|a| ends.map(|end| format!("{{\"a\":{a}{end}"))).collect();
    let (mut source, truth) = choosing(toy, &texts, Constraint::json_schema(schema).ok());
    for queries in (1..30).chain([1_000]) {
        let Audit { fields, texts, .. } =
            audit(&mut source, &options(&[], 0), &within(queries)).unwrap();
        let proven: f64 = texts.iter().map(|text| text.constrained.low).sum();
        assert!(fields.iter().all(|field| field.open_constrained <= 1.0 - proven + 1e-9));
        for (field, value) in
            fields.iter().flat_map(|field| field.values.iter().map(move |v| (field, v)))
        {
            let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
            let truth = truth.of(|text| parse(text).get(&field.name) == value.value.as_ref());
            assert_holds(&both(value.sides, truth), &format!("{queries} queries"));
        }
        let shape: Vec<_> =
            fields.iter().map(|field| (field.settled, field.values.len())).collect();
        match queries {
            1 => assert!(!shape[0].0 && !shape[1].0),
            1_000 => assert_eq!(shape, [(true, 2), (true, 3)]),
            _ => {}
        }
    }
}
