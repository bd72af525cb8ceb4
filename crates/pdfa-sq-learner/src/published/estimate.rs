//! From the graph to a model: the probabilities, and the sink.

use pdfa_core::{Edge, Pdfa, PdfaBuilder, StateId, TransitionGraph};
use pdfa_oracles::sq::{Event, Prefixes, StatisticalOracle};

use super::{LearnError, ask};

/// Estimates each safe's row from what follows the first visit to it.
pub(super) fn model(
    oracle: &mut impl StatisticalOracle,
    graph: &TransitionGraph,
    theta: f64,
    least_stop: f64,
) -> Result<Pdfa, LearnError> {
    let symbols = oracle.alphabet().symbols();
    let mut builder = PdfaBuilder::new(oracle.alphabet().clone());
    let (sink, mut needs_sink) = (StateId::new(graph.state_count()), false);
    for safe in graph.states() {
        let mut events =
            vec![Event::StartsWith(Prefixes::Reaching(safe)), Event::EndsOnReaching(safe)];
        events.extend(
            symbols.clone().map(|symbol| Event::StartsWith(Prefixes::Through(safe, symbol))),
        );
        let answers = ask(oracle, graph, &events, theta)?;
        // Normalising cancels the division by the safe's mass, except in the test against π.
        let (mass, ending, onward) = (answers[0], answers[1], &answers[2..]);
        let ending = if ending < mass * least_stop / 2.0 { 0.0 } else { ending.max(0.0) };
        let onward = symbols.clone().zip(onward).filter(|(_, mass)| **mass > 0.0);
        let total = ending + onward.clone().map(|(_, mass)| mass).sum::<f64>();
        if !total.is_normal() {
            return Err(LearnError::DeadEnd(safe));
        }
        let edges = onward.map(|(symbol, mass)| {
            let target = graph.target(safe, symbol).unwrap_or(sink);
            needs_sink |= target == sink;
            Edge { symbol, target, probability: mass / total }
        });
        builder.add_state(ending / total, edges, None);
    }
    if needs_sink {
        let probability = 1.0 / (symbols.len() + 1) as f64;
        let loops = symbols.map(|symbol| Edge { symbol, target: sink, probability });
        builder.add_state(probability, loops, None);
    }
    Ok(builder.build().expect("each row is normalised, and leads to safes or to the sink"))
}
