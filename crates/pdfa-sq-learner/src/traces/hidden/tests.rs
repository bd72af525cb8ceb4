//! The products and the passes, against their definitions.

use pdfa_core::{Symbol, seeded};

use super::automaton::{Automaton, Kind, Passes};
use super::batch::{Batch, Draw};
use super::fit::Fit;
use super::matrix::{add_transposed_product, multiply};

#[test]
fn products_equal_the_definition_at_every_edge_of_a_tile() {
    // Small integers are exact in every order of summation.
    let filled =
        |len: usize, seed| Vec::from_iter((0..len).map(|at| ((at * at + seed) % 7) as f32));
    for width in [16, 32, 48, 112] {
        for rows in (0..15).chain([200]) {
            let (left, right) = (filled(rows * width, 1), filled(rows * width, 2));
            let square = filled(width * width, 3);
            let (mut product, mut sums) = (right.clone(), square.clone());
            multiply(&left, &square, &mut product, width);
            add_transposed_product(&left, &right, &mut sums, width);
            for (at, &value) in product.iter().enumerate() {
                let term = |k| left[at / width * width + k] * square[k * width + at % width];
                assert_eq!(value, (0..width).map(term).sum::<f32>());
            }
            for (at, &value) in sums.iter().enumerate() {
                let term = |k| left[k * width + at / width] * right[k * width + at % width];
                assert_eq!(value, square[at] + (0..rows).map(term).sum::<f32>());
            }
        }
    }
}

/// A draw's probability, and the expected count of each choice, from every path of states.
fn by_every_path(automaton: &Automaton, draw: Draw<'_>) -> (f64, Vec<f64>) {
    let (states, table) = (automaton.states(), automaton.table.all());
    let (mut total, mut counts) = (0.0, vec![0.0; table.len()]);
    for path in 0..states.pow(draw.symbols.len() as u32 + 1) {
        let state = |step: usize| path / states.pow(step as u32) % states;
        let mut choices = vec![automaton.start_row() * states + state(0)];
        for (step, &symbol) in draw.symbols.iter().enumerate() {
            let row = automaton.transition_rows(symbol).start + state(step);
            choices.extend([symbol.index() * states + state(step), row * states + state(step + 1)]);
        }
        choices
            .extend(draw.stops.then(|| automaton.stop_row() * states + state(draw.symbols.len())));
        let probability: f64 = choices.iter().map(|&choice| f64::from(table[choice])).product();
        choices.iter().for_each(|&choice| counts[choice] += probability);
        total += probability;
    }
    (total, counts.into_iter().map(|count| count / total).collect())
}

#[test]
fn the_passes_agree_with_a_sum_over_every_path() {
    let traces: [&[usize]; 8] =
        [&[], &[0], &[0, 1], &[0, 1], &[0, 1, 1], &[1, 0], &[2, 1, 0], &[2, 2]];
    let traces = traces.map(|trace| Vec::from_iter(trace.iter().map(|&index| Symbol::new(index))));
    let draws = traces.each_ref().map(|symbols| Draw { symbols, stops: *symbols != traces[5] });
    let (batch, mut passes) = (Batch::new(&draws), Passes::default());
    for kind in [Kind::Markov, Kind::Free] {
        let automaton = Fit::random(kind, 16, 4, &mut seeded(1)).automaton();
        let exact = draws.map(|draw| by_every_path(&automaton, draw));

        let steps = passes.predict(&automaton, &batch).into_iter().zip(batch.step_weights());
        let log_likelihood: f32 = steps.map(|(step, weight)| weight * step.ln()).sum();
        let expected: f64 = exact.iter().map(|(probability, _)| probability.ln()).sum();
        assert!((f64::from(log_likelihood) - expected).abs() < 1e-4, "{kind:?}");

        let mut counts = automaton.clone();
        passes.count(&automaton, &batch, &mut counts);
        for (choice, &count) in counts.table.all().iter().enumerate() {
            let expected: f64 = exact.iter().map(|(_, counts)| counts[choice]).sum();
            assert!((f64::from(count) - expected).abs() <= 1e-4 * expected, "{kind:?}, {choice}");
        }
    }
}
