//! An automaton gives the same answers whether it is known whole or can only be asked.

use std::error::Error;

use pdfa_core::job::{InvalidParameter, Run};
use pdfa_core::log::Trace;
use pdfa_core::traces::{Format, ReadOptions, TraceReader};
use pdfa_core::{Alphabet, Pdfa, Symbol};
use pdfa_oracles::AutomatonModel;
use pdfa_oracles::source::Constrained;
use pdfa_oracles::using::{self, Length, SampleError, ScoreOptions};

type Outcome = Result<(), Box<dyn Error>>;

fn both() -> [Constrained<'static>; 2] {
    let model = Pdfa::from_json(
        r#"{"format": "pdfa", "version": 1, "alphabet": ["4", "é", "4é"], "separator": "",
            "initial": 0, "states": [{"stop": 0.5, "next": {"4": [0.2, 1], "4é": [0.3, 0]}},
                                     {"stop": 0.5, "next": {"é": [0.5, 0]}}]}"#
            .as_bytes(),
    )
    .unwrap();
    let asked = Constrained::Model(Box::new(AutomatonModel::new(model.clone())));
    [Constrained::Automaton { model: model.into(), guide: None }, asked]
}

fn reader(
    file: &'static str,
    format: Option<Format>,
    model: &Constrained<'_>,
) -> TraceReader<'static> {
    let options = ReadOptions { format, ..ReadOptions::default() };
    TraceReader::new_for(file.as_bytes(), &options, model).unwrap()
}

#[test]
fn a_file_is_scored_as_text_unless_it_names_tokens() {
    for (mut model, is_asked) in both().into_iter().zip([false, true]) {
        for (format, probability, reason) in [
            (None, (0.3 + 0.2 * 0.5) * 0.5, "impossible step: x at 1"),
            (Some(Format::Lines), 0.3 * 0.5, "unknown symbol: x at 1"),
        ] {
            let (mut file, mut rows) = (reader("4é\nx\n", format, &model), Vec::new());
            let summary = using::score_all(
                &mut model,
                &mut file,
                ScoreOptions::default(),
                &Run::default(),
                |batch| {
                    for (_, verdict, reason) in batch.rows() {
                        let words = reason.map(|reason| reason.describe(batch.judged.alphabet));
                        rows.push((verdict.score.log_probability.exp(), words));
                    }
                    Outcome::Ok(())
                },
            );
            assert_eq!(summary.unwrap().are_estimates, is_asked && format.is_none());
            assert!((rows[0].0 - probability).abs() < 1e-12 && rows[0].1.is_none(), "{rows:?}");
            assert_eq!(rows[1], (0.0, Some(reason.to_owned())));
        }
    }
}

#[test]
fn an_open_case_is_scored_without_its_stop() {
    for mut model in both() {
        let (alphabet, run) = (model.alphabet().clone(), Run::default());
        let mut trace = Trace { symbols: alphabet.trace(["4é"]).unwrap(), ..Trace::default() };
        for (is_open, stop) in [(false, 0.5), (true, 1.0)] {
            trace.cut.end = is_open;
            for (texts, probability) in [(None, 0.3), (Some(&alphabet), 0.3 + 0.2 * 0.5)] {
                let score =
                    using::score_cases(&mut model, &[trace.case()], texts, &run).unwrap()[0];
                assert!((score.log_probability.exp() - probability * stop).abs() < 1e-12);
            }
        }
    }
}

#[test]
fn a_rate_of_false_alarms_needs_a_rule() {
    for mut model in both() {
        let options = ScoreOptions { false_positive_rate: Some(0.01), explain: false };
        let mut file = reader("4é\n", Some(Format::Lines), &model);
        let refused =
            using::score_all(&mut model, &mut file, options, &Run::default(), |_| Outcome::Ok(()));
        assert!(refused.unwrap_err().is::<InvalidParameter>());
    }
}

#[test]
fn after_a_file_of_text_come_bytes_and_after_tokens_come_tokens() {
    for (format, likeliest) in [(None, "4"), (Some(Format::Lines), "4é")] {
        for model in both() {
            let (mut file, mut next) = (reader("4é\nx\n4é4é\n", format, &model), Vec::new());
            using::predict_all(model, &mut file, 1, &Run::default(), |batch| {
                let first = |index: usize| batch.predictions[index].symbols[0].0;
                let name = |index| batch.alphabet.name(first(index)).to_owned();
                next.extend(batch.indices.iter().map(|index| index.map(name)));
                Outcome::Ok(())
            })
            .unwrap();
            // The last line is a text, but the name of no token.
            let expected = [Some(likeliest), None, format.is_none().then_some(likeliest)];
            assert_eq!(next, expected.map(|name| name.map(str::to_owned)));
        }
    }
}

#[test]
fn a_text_has_the_probability_of_all_its_splits() {
    let characters = Alphabet::new(["4", "é", "x"]).unwrap();
    let traces = [["4", "é"], ["4", "x"]].map(|names| characters.trace(names).unwrap());
    for mut model in both() {
        let scores = using::score_texts(&mut model, &traces, &characters, &Run::default()).unwrap();
        assert!((scores[0].log_probability.exp() - (0.3 + 0.2 * 0.5) * 0.5).abs() < 1e-12);
        assert_eq!((scores[1].log_probability, scores[1].worst.position), (f64::NEG_INFINITY, 1));
        let tokens = using::score(&mut model, &[[Symbol::new(2)]], &Run::default()).unwrap();
        assert!((tokens[0].log_probability.exp() - 0.3 * 0.5).abs() < 1e-12);
    }
}

#[test]
fn a_prediction_lists_the_likeliest_unless_its_prefix_is_impossible() {
    for mut model in both() {
        let next =
            using::predict(&mut model, &[[Symbol::new(2)], [Symbol::new(1)]], 1, &Run::default())
                .unwrap();
        let first = next[0].as_ref().unwrap();
        assert_eq!((first.stop, &first.symbols[..]), (0.5, &[(Symbol::new(2), 0.3)][..]));
        assert_eq!(next[1], None);
    }
}

#[test]
fn a_long_draw_is_cut_or_refused() {
    for mut model in both() {
        let mut cut = 0;
        let count = |draw: &using::Draw| {
            cut += usize::from(!draw.stopped);
            Ok::<_, SampleError>(())
        };
        using::sample(&mut model, 1_000, Length::CutAt(1), 0, &Run::default(), count).unwrap();
        assert!((200..300).contains(&cut), "a quarter go on past one symbol, and {cut} did");
        let refused =
            using::sample(&mut model, 100, Length::AtMost(1), 0, &Run::default(), |_| Ok(()));
        assert!(matches!(refused, Err(SampleError::TooLong { length: 1, .. })));
    }
}
