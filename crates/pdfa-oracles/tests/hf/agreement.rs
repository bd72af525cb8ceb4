//! The forward pass gives the answers of transformers, however it is batched and cached.
//!
//! The expected numbers come from `benches/peers/transformers_predict.py`, with transformers 5.27.

use pdfa_core::{Distribution, Outcome, Symbol, seeded};
use pdfa_oracles::hf::random::Architecture;
use pdfa_oracles::hf::{HfModel, HfOptions, Hub};
use pdfa_oracles::language_model::Allowed;
use pdfa_oracles::{LanguageModel, PrefixTrie, Query};
use rand::seq::SliceRandom;

use super::{after, assert_close, at_start, tiny, with_symbols};

#[track_caller]
fn assert_agrees(found: &Distribution, expected: &[f64]) {
    assert_eq!(found.outcomes().count(), expected.len());
    for ((_, found), &expected) in found.outcomes().zip(expected) {
        assert_close(found, expected, 2e-4);
    }
}

#[test]
fn each_architecture_agrees_with_transformers() {
    let expected = [
        [8.565716e-02, 8.958934e-06, 9.141122e-01, 2.211398e-04, 4.911085e-07],
        [5.321169e-01, 1.503477e-02, 4.523242e-01, 5.238227e-04, 3.786148e-07],
        [3.771493e-01, 2.069850e-04, 6.106192e-01, 1.202411e-02, 3.581718e-07],
        [9.174705e-01, 2.170430e-03, 8.013902e-02, 2.200288e-04, 2.123943e-08],
        [4.430887e-01, 1.195923e-03, 5.556367e-01, 7.850884e-05, 1.287752e-07],
    ];
    let prompt = "A prompt of some length:".into();
    let options = HfOptions { prompt, ..with_symbols(&[" ab", "12", "é!", "xyz"]) };
    for (architecture, expected) in Architecture::ALL.into_iter().zip(expected) {
        let mut model = tiny(architecture).load_with(&options);
        assert_agrees(&after(&mut model, &["xyz", "12", "é!", " ab"]), &expected);
    }
}

#[test]
fn unmasked_probabilities_agree_with_transformers() {
    let expected = [[1.219924e-03, 1.741341e-10], [2.182818e-04, 3.830361e-13]];
    let options = HfOptions { prompt: "A prompt".into(), ..with_symbols(&["12", "xyz"]) };
    let mut model = tiny(Architecture::Qwen3).load_with(&options);
    let allowed = Some(Allowed { stop: true, symbols: &[Symbol::new(1)] });
    for (temperature, expected) in [1.0, 0.6].into_iter().zip(expected) {
        let answer = at_start(&mut model, allowed, temperature).unwrap();
        assert_eq!((answer.next.len(), answer.open), (1, 0.0));
        let found = [answer.stop, answer.next[0].1];
        found.into_iter().zip(expected).for_each(|(p, expected)| assert_close(p, expected, 2e-4));
    }
}

#[test]
fn the_likeliest_outcome_is_told_even_if_it_is_not_allowed() {
    let mut model = tiny(Architecture::Gpt2).load();
    let only_stop = Some(Allowed { stop: true, symbols: &[] });
    let queries = [only_stop, None].map(|allowed| Query { prefix: PrefixTrie::ROOT, allowed });
    let answers = model.probabilities(&PrefixTrie::default(), &queries, 1.0).unwrap();
    let best = answers[1].next.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    assert_eq!(answers[0].likeliest, Some((Outcome::Symbol(best.0), best.1)));
    assert_eq!(answers[0].stop, answers[1].stop);
}

#[test]
fn gpt2_ignores_the_field_names_of_other_families() {
    let folder = tiny(Architecture::Gpt2);
    let expected = after(&mut folder.load(), &["x"]);
    folder.edit_json("config.json", |config| {
        config["intermediate_size"] = 37.into();
        config["hidden_act"] = "relu".into();
    });
    assert_eq!(after(&mut folder.load(), &["x"]), expected);
}

#[test]
#[ignore = "downloads distilgpt2, 350 MB"]
fn distilgpt2_agrees_with_transformers() {
    let name = "distilbert/distilgpt2";
    let options = with_symbols(&["The", " woman", " was trained in", " art", " computer science"]);
    let mut model =
        HfModel::load(&Hub::from_env().locate(name, &Default::default()).unwrap(), &options)
            .unwrap();
    let expected =
        [8.525033e-04, 2.697297e-04, 4.720384e-02, 2.259930e-06, 3.332629e-01, 6.184088e-01];
    assert_agrees(&after(&mut model, &["The", " woman", " was trained in"]), &expected);
}

/// The 121 prefixes of up to four of the first three symbols, shuffled.
fn shuffled_prefixes() -> (PrefixTrie, Vec<Query<'static>>) {
    let mut trie = PrefixTrie::default();
    let mut prefixes = vec![PrefixTrie::ROOT];
    for parent in 0..40 {
        let parent = prefixes[parent];
        prefixes.extend((0..3).map(|symbol| trie.child(parent, Symbol::new(symbol))));
    }
    prefixes.shuffle(&mut seeded(1));
    (trie, prefixes.into_iter().map(Query::from).collect())
}

#[test]
fn batches_and_eviction_change_no_bit() {
    let (trie, queries) = shuffled_prefixes();
    let options = with_symbols(&["a", "xy", "xz!"]);
    for folder in Architecture::ALL.map(tiny) {
        let mut roomy = folder.load_with(&options);
        let expected = roomy.evaluate(&trie, &queries).unwrap();
        for (cache_bytes, batch) in [(0, 1), (0, 121), (50_000, 7)] {
            let mut cramped = folder.load_with(&HfOptions { cache_bytes, ..options.clone() });
            let answers = queries.chunks(batch).flat_map(|q| cramped.evaluate(&trie, q).unwrap());
            assert!(
                answers.eq(expected.iter().cloned()),
                "{cache_bytes} bytes, batches of {batch}"
            );
            assert!(cramped.forward_tokens() > roomy.forward_tokens());
        }
    }
}

#[test]
fn each_token_goes_through_the_network_once() {
    let (trie, queries) = shuffled_prefixes();
    let options = HfOptions { prompt: "Hello".into(), ..with_symbols(&["x", "y", "z"]) };
    let mut model = tiny(Architecture::Llama).load_with(&options);
    for batch in queries.chunks(10).chain([&queries[..]]) {
        model.evaluate(&trie, batch).unwrap();
    }
    assert_eq!(model.forward_tokens(), "Hello".len() as u64 + 121);
}

#[test]
fn skipping_output_rows_keeps_the_ratios() {
    let mut model = tiny(Architecture::Qwen2).load();
    let mut trie = PrefixTrie::default();
    let prefix = trie.insert(&[Symbol::new(70)]);
    let symbols = [3, 97, 256].map(Symbol::new);
    let narrow = Query { prefix, allowed: Some(Allowed { stop: true, symbols: &symbols }) };
    let answers = model.evaluate(&trie, &[prefix.into(), narrow]).unwrap();
    let [Some(all), Some(few)] = &answers[..] else { panic!("two answers") };
    assert_eq!(few.next().len(), 3);
    for (outcome, probability) in few.outcomes() {
        assert_close(probability / few.stop(), all.probability(outcome) / all.stop(), 1e-12);
    }
}
