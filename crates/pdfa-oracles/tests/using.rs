//! An automaton gives the same answers whether it is known whole or can only be asked.

use pdfa_core::{Alphabet, Pdfa, Symbol};
use pdfa_oracles::AutomatonModel;
use pdfa_oracles::source::Constrained;
use pdfa_oracles::using::{self, Length, SampleError};

fn both() -> [Constrained; 2] {
    let model = Pdfa::from_json(
        r#"{"format": "pdfa", "version": 1, "alphabet": ["4", "é", "4é"], "separator": "",
            "initial": 0, "states": [{"stop": 0.5, "next": {"4": [0.2, 1], "4é": [0.3, 0]}},
                                     {"stop": 0.5, "next": {"é": [0.5, 0]}}]}"#
            .as_bytes(),
    )
    .unwrap();
    let asked = Constrained::Model(Box::new(AutomatonModel::new(model.clone())));
    [Constrained::Automaton { model: Box::new(model), guide: None }, asked]
}

#[test]
fn a_text_has_the_probability_of_all_its_splits() {
    let characters = Alphabet::new(["4", "é", "x"]).unwrap();
    let traces = [["4", "é"], ["4", "x"]].map(|names| characters.trace(names).unwrap());
    for mut model in both() {
        let scores = using::score_texts(&mut model, &traces, &characters).unwrap();
        assert!((scores[0].log_probability.exp() - (0.3 + 0.2 * 0.5) * 0.5).abs() < 1e-12);
        assert_eq!((scores[1].log_probability, scores[1].worst.position), (f64::NEG_INFINITY, 1));
        let tokens = using::score(&mut model, &[[Symbol::new(2)]]).unwrap();
        assert!((tokens[0].log_probability.exp() - 0.3 * 0.5).abs() < 1e-12);
    }
}

#[test]
fn a_prediction_lists_the_likeliest_unless_its_prefix_is_impossible() {
    for mut model in both() {
        let next = using::predict(&mut model, &[[Symbol::new(2)], [Symbol::new(1)]], 1).unwrap();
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
        using::sample(&mut model, 1_000, Length::CutAt(1), 0, count).unwrap();
        assert!((200..300).contains(&cut), "a quarter go on past one symbol, and {cut} did");
        let refused = using::sample(&mut model, 100, Length::AtMost(1), 0, |_| Ok(()));
        assert!(matches!(refused, Err(SampleError::TooLong { length: 1, .. })));
    }
}
