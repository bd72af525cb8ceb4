//! Removing the moves that lead only to dead ends.

use pdfa_core::Pdfa;

use super::{GuideRow, GuideState};

/// For each state of a model, whether no trace from it ever stops.
pub(super) fn endless_states(model: &Pdfa) -> Vec<bool> {
    let unstopping = model.states().filter(|&state| model.stop(state) == 0.0);
    let mut sources = vec![Vec::new(); model.state_count()];
    for state in unstopping {
        model.row(state).iter().for_each(|edge| sources[edge.target.index()].push(state.index()));
    }
    let stops = model.states().map(|state| model.stop(state) > 0.0).collect();
    spread(stops, &sources).into_iter().map(|can_stop| !can_stop).collect()
}

/// Keeps the states that can reach a stop, or can run on for ever among states that are meant to,
/// and the moves between them. Tells whether the start is kept.
pub(super) fn prune(rows: &mut [GuideRow]) -> bool {
    let mut sources = vec![Vec::new(); rows.len()];
    for (source, row) in rows.iter().enumerate() {
        row.moves.iter().for_each(|step| sources[step.1.index()].push(source));
    }
    // An endless state leads only to endless ones. Peel off those whose moves have all gone.
    let mut moves_left: Vec<usize> = rows.iter().map(|row| row.moves.len()).collect();
    let mut stuck: Vec<usize> =
        (0..rows.len()).filter(|&at| rows[at].endless && moves_left[at] == 0).collect();
    while let Some(state) = stuck.pop() {
        for &source in sources[state].iter().filter(|&&source| rows[source].endless) {
            moves_left[source] -= 1;
            stuck.extend((moves_left[source] == 0).then_some(source));
        }
    }
    let goals =
        rows.iter().zip(moves_left).map(|(row, left)| row.stop > 0.0 || (row.endless && left > 0));
    let kept = spread(goals.collect(), &sources);
    for row in rows {
        let moves = row.iter().filter(|step| kept[step.2.index()]);
        (row.symbols, row.moves) =
            moves.map(|(symbol, weight, target)| (symbol, (weight, target))).unzip();
    }
    kept[GuideState::START.index()]
}

/// Marks every state from which a marked one can be reached.
fn spread(mut marked: Vec<bool>, sources: &[Vec<usize>]) -> Vec<bool> {
    let mut pending: Vec<usize> = (0..marked.len()).filter(|&state| marked[state]).collect();
    while let Some(state) = pending.pop() {
        pending.extend(
            sources[state].iter().filter(|&&source| !std::mem::replace(&mut marked[source], true)),
        );
    }
    marked
}
