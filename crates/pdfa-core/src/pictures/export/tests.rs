use std::num::NonZeroUsize;

use serde_json::json;

use super::{Listing, Picture};
use crate::analysis::tests::{guessed, written};
use crate::internal::targets::Family;

fn output(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_prism_row_sums_to_exactly_one() {
    let next = json!({"a": [1.0 / 3.0, 0], "b": [1.0 / 3.0, 0], "c": [1e-20, 0]});
    let model = written(&["a", "b", "c"], " ", json!([{"stop": 1.0 / 3.0, "next": next}]));
    let row = Listing::new(&model).unwrap().rows().next().unwrap();
    let third = "0.3333333333333333";
    assert_eq!(row.decimals(), [third, third, "1e-20", "0.33333333333333339999"]);
}

#[test]
fn a_large_model_is_reduced_and_not_cut() {
    let large = Family::Sparse.generate(300, 6, 1).trim();
    let picture = Picture::new(&large, None).unwrap();
    let coverage = picture.coverage();
    assert!(coverage.states <= 40 && coverage.steps_shown >= 0.9, "{coverage:?}");
    assert!(picture.summary().starts_with(&format!("Reduced from {} states", large.state_count())));

    let whole = Picture::with_max_states(&large, NonZeroUsize::new(300), Some(usize::MAX)).unwrap();
    assert_eq!((whole.coverage().states, whole.coverage().steps_shown), (large.state_count(), 1.0));
}

#[test]
fn a_whole_model_counts_the_symbols_that_have_no_line() {
    let names: Vec<_> = (0..60).map(|at| format!("s{at}")).collect();
    let edge = |(name, at): (&String, _)| {
        (name.clone(), json!([if at == 0 { 0.9705 } else { 0.0005 }, 1]))
    };
    let next: serde_json::Map<_, _> = names.iter().zip(0..).map(edge).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let model = written(&names, " ", json!([{"stop": 0, "next": next}, {"stop": 1, "next": {}}]));
    let dot = output(|out| Picture::new(&model, None).unwrap().write_dot(out));
    assert!(dot.contains("The whole model") && dot.contains("+ 59 others"), "{dot}");
}

#[test]
fn tokens_are_drawn_as_words_and_listed_as_texts() {
    let tokens =
        [" The", " man", " m", "an", "usic", " woman", " studied", " st", "udied", " medicine"];
    let states = json!([
        {"stop": 0, "next": {" The": [1, 1]}},
        {"stop": 0, "next": {" man": [0.4, 3], " m": [0.4, 2], " woman": [0.2, 3]}},
        {"stop": 0, "next": {"an": [1, 3]}},
        {"stop": 0, "next": {" studied": [0.5, 5], " st": [0.5, 4]}},
        {"stop": 0, "next": {"udied": [1, 5]}},
        {"stop": 0, "next": {" medicine": [0.25, 7], " m": [0.75, 6]}},
        {"stop": 0, "next": {"usic": [1, 7]}},
        {"stop": 1, "next": {}},
    ]);
    let model = guessed(written(&tokens, "", states));
    let picture = Picture::new(&model, None).unwrap();
    assert!(picture.coverage().states <= 4, "{}", picture.summary());
    let dot = output(|out| picture.write_dot(out));
    let words = ["man studied ≈80%", "woman studied ≈20%", "music ≈75%", "medicine ≈25%"];
    for part in words.into_iter().chain(["hf:tiny", "budget", "L1"]) {
        assert!(dot.contains(part), "{part} is not in {dot}");
    }
    let page = output(|out| picture.write_html("", out));
    assert!(page.contains(r#"{"figure":"≈60%","names":["␣The man studied music"]"#));
}
