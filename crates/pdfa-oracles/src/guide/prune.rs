//! Removing the moves that lead only to dead ends.

use pdfa_core::internal::Groups;

use super::{GuideRow, GuideState};

/// Keeps the states that can reach a stop, or can run on for ever among states that are meant to,
/// and the moves between them. Tells whether the start is kept.
pub(super) fn prune(rows: &mut [GuideRow]) -> bool {
    let links = rows
        .iter()
        .enumerate()
        .flat_map(|(source, row)| row.moves.iter().map(move |step| (step.1.index(), source)));
    let sources = Groups::new(rows.len(), links);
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
fn spread(mut marked: Vec<bool>, sources: &Groups<usize>) -> Vec<bool> {
    let mut pending: Vec<usize> = (0..marked.len()).filter(|&state| marked[state]).collect();
    while let Some(state) = pending.pop() {
        pending.extend(
            sources[state].iter().filter(|&&source| !std::mem::replace(&mut marked[source], true)),
        );
    }
    marked
}
