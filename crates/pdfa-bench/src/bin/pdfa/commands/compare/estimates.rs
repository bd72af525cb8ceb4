//! Distances by random draws, for models that are too large and unlike to run side by side.

use pdfa_core::{Alphabet, Edge, Pdfa, PdfaBuilder, Sampler, Scorer, seeded};
use pdfa_omit_zero::Fidelity;

/// Draws go on until they have this many symbols and ends in all. No one draw may have more.
const SYMBOLS: usize = 2_000_000;

pub fn l1(first: &Pdfa, second: &Pdfa, seed: u64) -> Fidelity {
    Fidelity::against_automaton(first, &renumbered(second, first.alphabet()), seed)
}

/// The mean log-ratio over draws from `first`, unless one of them is too long.
pub fn kl(first: &Pdfa, second: &Pdfa, seed: u64) -> Option<f64> {
    let second = renumbered(second, first.alphabet());
    let (sampler, scorers) = (Sampler::new(first), [first, &second].map(Scorer::new));
    let (mut random, mut trace) = (seeded(seed), Vec::new());
    let (mut sum, mut draws, mut symbols) = (0.0, 0.0, 0);
    while symbols < SYMBOLS {
        sampler.draw(&mut random, SYMBOLS, &mut trace).ok()?;
        sum += scorers[0].log_probability(&trace) - scorers[1].log_probability(&trace);
        (draws, symbols) = (draws + 1.0, symbols + trace.len() + 1);
    }
    Some(f64::max(sum / draws, 0.0))
}

/// The same model, over an alphabet that starts with `start`.
fn renumbered(model: &Pdfa, start: &Alphabet) -> Pdfa {
    let mut alphabet = start.clone();
    let symbols: Vec<_> = model.alphabet().names().map(|name| alphabet.intern(name)).collect();
    let mut builder = PdfaBuilder::new(alphabet);
    builder.set_initial(model.initial());
    for state in model.states() {
        let rename = |edge: &Edge| Edge { symbol: symbols[edge.symbol.index()], ..*edge };
        builder.add_state(
            model.stop(state),
            model.edges(state).iter().map(rename),
            model.backoff(state),
        );
    }
    builder.build().expect("only the symbols' numbers changed")
}
