//! What draws and budgets do to an audit.

use std::time::{Duration, Instant};

use pdfa_core::{Distribution, Symbol};
use pdfa_oracles::{LanguageModel, ModelError, PrefixTrie, Query};

use super::*;

/// A model that is a function of the text so far, and takes `delay` over its first answer.
struct Scripted {
    alphabet: Alphabet,
    weight: fn(&str, Option<&str>) -> f64,
    delay: Duration,
}

impl LanguageModel for Scripted {
    fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    fn separator(&self) -> &str {
        ""
    }

    fn identity(&self) -> String {
        "scripted".to_owned()
    }

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        std::thread::sleep(std::mem::take(&mut self.delay));
        let answer = |query: &Query<'_>| {
            let text = self.alphabet.names_of(&prefixes.symbols(query.prefix)).concat();
            let weigh =
                |symbol: Symbol| (symbol, (self.weight)(&text, Some(self.alphabet.name(symbol))));
            Distribution::from_weights(
                (self.weight)(&text, None),
                self.alphabet.symbols().map(weigh),
            )
        };
        Ok(queries.iter().map(answer).collect())
    }
}

fn scripted(
    symbols: impl IntoIterator<Item: AsRef<str>>,
    weight: fn(&str, Option<&str>) -> f64,
    delay: Duration,
    constraint: Option<Constraint>,
) -> Subject {
    let model = Scripted { alphabet: Alphabet::new(symbols).unwrap(), weight, delay };
    (
        Source::from_model(model, "scripted", &Settings::default()),
        Request { constraint, ..Request::default() },
    )
}

#[test]
fn a_deadline_that_is_not_reached_changes_nothing() {
    let found = |deadline| {
        let (choices, delay) = (
            Constraint::choices(["aaab", "aaba", "bbbb", "cacc"]).ok(),
            Duration::from_millis(200),
        );
        let mut subject = scripted(["a", "b", "c", "aa"], |_, _| 1.0, delay, choices);
        let run = Budget { deadline, ..Budget::default() }.into();
        let audit = audit(&mut subject, &options(&EVENTS, 0), &run).unwrap();
        assert_eq!(audit.status, Status::Settled);
        serde_json::to_string(&audit).unwrap()
    };
    assert_eq!(found(Some(Instant::now() + Duration::from_secs(30))), found(None));
}

#[test]
fn with_no_evidence_there_is_no_estimate() {
    for queries in [1, 2, 5, 12] {
        let audit = audit(&mut free(&Toy::new(3, 20)), &options(&EVENTS[2..], 0), &within(queries))
            .unwrap();
        let event = serde_json::to_value(audit.events[0].sides.constrained).unwrap();
        assert!(
            event["estimate"].is_null() && event.get("interval").is_none(),
            "{queries}: {event}"
        );
    }
}

#[test]
fn a_rare_event_is_estimated_though_no_draw_has_it() {
    let weight = |text: &str, next: Option<&str>| match next {
        Some("!") if text.ends_with('a') => 4e-5,
        Some("!") | None => 0.0,
        _ => 0.25,
    };
    // Each of the 11 steps after the first follows an "a" one time in four.
    let truth = 11.0 * 4e-5 / 4.0;
    for seed in 0..4 {
        let mut subject = scripted(["a", "b", "c", "d", "!"], weight, Duration::ZERO, None);
        // The second event must not keep the first from being counted.
        let events = ["(?s).*!.*", ".*ab"].map(String::from).to_vec();
        let options = Options { events, truncate: Some(12), seed, ..Options::default() };
        let p = audit(&mut subject, &options, &within(2_000)).unwrap().events[0].sides.constrained;
        let [from, to] = p.interval.unwrap();
        assert!(
            (p.estimate.unwrap() / truth - 1.0).abs() < 0.2 && from <= truth && truth <= to,
            "{p:?}"
        );
    }
}

#[cfg(feature = "json-schema")]
#[test]
fn fields_on_both_sides_of_free_text_are_found() {
    let schema = br#"{"properties": {"n": {"enum": [1, 2]}, "why": {"type": "string"}, "ok": {"type": "boolean"}},
                      "required": ["n", "why", "ok"]}"#;
    let parts =
        ["{\"n\":", "1", "2", ",\"why\":\"", "\",\"ok\":", "true}", "false}"].map(String::from);
    let weight = |text: &str, next: Option<&str>| {
        let (is_last, is_free) =
            (text.ends_with("k\":"), text.contains("why") && !text.contains("ok"));
        match next {
            None => f64::from(text.ends_with('}')),
            Some("{\"n\":") => f64::from(text.is_empty()),
            Some("1") if text.ends_with("n\":") => 1.0,
            Some("2") if text.ends_with("n\":") => 999.0,
            Some(",\"why\":\"") => f64::from(text.ends_with(['1', '2'])),
            Some("\",\"ok\":") if is_free => 30.0,
            Some("true}") if is_last => 0.3,
            Some("false}") if is_last => 0.7,
            Some(word) => f64::from(is_free && word.starts_with(['a', 'b', 'c'])),
        }
    };
    let symbols = parts.into_iter().chain(six_letters().take(300));
    let mut subject =
        scripted(symbols, weight, Duration::ZERO, Constraint::json_schema(schema).ok());
    let fields = audit(&mut subject, &Options::default(), &within(1_500)).unwrap().fields;
    let of = |field: usize, json: &str| {
        let mut values = fields[field].values.iter();
        values.find(|it| it.value == serde_json::from_str(json).ok()).unwrap().sides
    };
    assert!((of(0, "1").constrained.low - 0.001).abs() < 1e-9 && fields[0].open_constrained < 1e-9);
    // Every draw shows the label's whole distribution, so counting hits would do far worse.
    let Sides { constrained, conditioned } = of(2, "true");
    let ([from, to], [low, high]) = (constrained.interval.unwrap(), conditioned.interval.unwrap());
    assert!(
        (constrained.estimate.unwrap() - 0.3).abs() < 1e-6 && to - from < 0.1,
        "{constrained:?}"
    );
    assert!(low < 0.3 && 0.3 < high && high - low < 0.3, "{conditioned:?}");
}
