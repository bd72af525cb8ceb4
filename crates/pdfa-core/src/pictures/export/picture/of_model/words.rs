//! Joining an automaton's characters into words, so that it has a state only where there is a
//! choice between words, or where texts meet.

use crate::{Alphabet, Edge, Pdfa, PdfaBuilder, StateId, Symbol};

/// A state within a word stays if more words than this go on from it.
const MOST_WORDS: usize = 12;
/// A phrase with no choice in it is cut between words once it has this many bytes.
const LONG_PHRASE: usize = 20;
/// With this many, it is cut even within a word.
const LONGEST_PHRASE: usize = 40;

/// A way from one state to the next that stays.
#[derive(Clone)]
struct Word {
    text: Vec<u8>,
    probability: f64,
    target: StateId,
}

/// The same distribution over texts, with words and phrases as the symbols.
pub fn join(model: &Pdfa) -> Pdfa {
    let mut arrivals = vec![0; model.state_count()];
    for edge in model.states().flat_map(|state| model.row(state)) {
        arrivals[edge.target.index()] += 1;
    }
    // A state is skipped by joining each word that leads to it with each of its own.
    let mut words: Vec<Vec<Word>> = vec![Vec::new(); model.state_count()];
    let mut is_skipped = vec![false; model.state_count()];
    let (order, closes_cycle) = targets_first(model);
    for &state in &order {
        let mut own = Vec::new();
        for Edge { symbol, target, probability } in model.row(state) {
            let text = model.alphabet().text(symbol);
            if is_skipped[target.index()] {
                own.extend(words[target.index()].iter().map(|rest| Word {
                    text: [text, &rest.text].concat(),
                    probability: probability * rest.probability,
                    target: rest.target,
                }));
            } else {
                own.push(Word { text: text.to_vec(), probability, target });
            }
        }
        let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
        let in_word = own.iter().all(|word| word.text.first().is_some_and(is_letter));
        let longest = own.iter().map(|word| word.text.len()).max().unwrap_or(0);
        let may_skip = match in_word {
            true => own.len() <= MOST_WORDS && longest < LONGEST_PHRASE,
            false => own.len() == 1 && arrivals[state.index()] == 1 && longest < LONG_PHRASE,
        };
        let must_stay = state == model.initial() || closes_cycle[state.index()];
        is_skipped[state.index()] = may_skip && !must_stay && model.stop(state) == 0.0;
        words[state.index()] = own;
    }

    let kept: Vec<_> = order.into_iter().rev().filter(|state| !is_skipped[state.index()]).collect();
    let mut numbers = vec![StateId::default(); model.state_count()];
    kept.iter().enumerate().for_each(|(at, state)| numbers[state.index()] = StateId::new(at));
    let all = kept.iter().flat_map(|state| &words[state.index()]);
    let mut texts: Vec<&[u8]> = all.map(|word| &word.text[..]).collect();
    texts.sort_unstable();
    texts.dedup();
    let mut builder = PdfaBuilder::new(Alphabet::from_texts(&texts));
    for state in kept {
        let edge = |word: &Word| Edge {
            symbol: Symbol::new(texts.partition_point(|text| *text < &word.text[..])),
            target: numbers[word.target.index()],
            probability: word.probability,
        };
        builder.add_state(model.stop(state), words[state.index()].iter().map(edge), None);
    }
    builder.build_unchecked().with_separator("")
}

/// The reachable states in depth-first postorder, and for each state whether an edge leads back to
/// it from below. Every cycle has such a state.
fn targets_first(model: &Pdfa) -> (Vec<StateId>, Vec<bool>) {
    let none = || vec![false; model.state_count()];
    let (mut entered, mut left, mut closes_cycle) = (none(), none(), none());
    let (mut order, mut stack) = (Vec::new(), vec![(model.initial(), model.row(model.initial()))]);
    entered[model.initial().index()] = true;
    while let Some((state, edges)) = stack.last_mut() {
        match edges.pop().map(|edge| edge.target) {
            Some(next) if entered[next.index()] => {
                closes_cycle[next.index()] |= !left[next.index()]
            }
            Some(next) => {
                entered[next.index()] = true;
                stack.push((next, model.row(next)));
            }
            None => {
                left[state.index()] = true;
                order.push(*state);
                stack.pop();
            }
        }
    }
    (order, closes_cycle)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::{Sampler, Scorer, seeded};

    #[test]
    fn every_text_keeps_its_probability() {
        for seed in 0..40 {
            let random = &mut seeded(seed);
            let mut builder = PdfaBuilder::new(Alphabet::from_texts(["a", "b", " ", "."]));
            for state in 0..12 {
                let (stop, first) =
                    (if state % 4 == 3 { 0.5 } else { 0.0 }, random.random_range(0..4));
                let targets = [(state + 1) % 12, random.random_range(0..12)];
                let targets = &targets[..random.random_range(1..=2)];
                let edge = |(&target, at): (&usize, usize)| Edge {
                    symbol: Symbol::new(at % 4),
                    target: StateId::new(target),
                    probability: (1.0 - stop) / targets.len() as f64,
                };
                builder.add_state(stop, targets.iter().zip(first..).map(edge), None);
            }
            let letters = builder.build().unwrap().with_separator("");
            let words = join(&letters);
            let (sampler, mut trace) = (Sampler::new(&words), Vec::new());
            for _ in 0..20 {
                sampler.draw(random, 10_000, &mut trace).unwrap();
                let expected = letters.text_log_probability(&words.text(&trace));
                assert!((Scorer::new(&words).log_probability(&trace) - expected).abs() < 1e-9);
            }
        }
    }
}
