//! The cases that a rule is calibrated on. Those with the same trace differ in waits and values.

use pdfa_core::log::Log;

use super::Folds;

/// Some draws of a held-out trace.
#[derive(Clone, Copy)]
pub(super) struct HeldCase {
    /// The trace's index in [`Folds::held_out`].
    pub trace: usize,
    /// The index of the log's case whose waits and values they have, if any.
    pub case: Option<usize>,
    pub draws: u64,
}

/// Shares each held-out trace's draws evenly among the log's cases with that trace. Draws that are
/// left over belong to cut cases that were completed, and get the waits and values of such a case.
pub(super) fn held_cases(folds: &Folds<'_>, log: Option<&Log>) -> Vec<HeldCase> {
    let (mut held, mut cut) = (Vec::new(), Vec::new());
    let mut met = vec![0; folds.held_out.len()];
    let due = |trace: usize, met: u64| {
        let (index, draws) = folds.held_out[trace];
        (u128::from(met) * u128::from(draws) / u128::from(folds.sample.count(index))) as u64
    };
    for (index, case) in log.into_iter().flat_map(Log::cases).enumerate() {
        if case.cut.any() {
            cut.push(index);
        } else if let Some(position) = folds.sample.position(case.symbols)
            && let Ok(trace) = folds.held_out.binary_search_by_key(&position, |held| held.0)
        {
            let draws = due(trace, met[trace] + case.count) - due(trace, met[trace]);
            met[trace] += case.count;
            held.extend((draws > 0).then_some(HeldCase { trace, case: Some(index), draws }));
        }
    }
    for (trace, &(_, draws)) in folds.held_out.iter().enumerate() {
        let mut left = draws - due(trace, met[trace]);
        while left > 0 {
            let case = cut.pop();
            let draws = if case.is_some() { 1 } else { left };
            held.push(HeldCase { trace, case, draws });
            left -= draws;
        }
    }
    held
}
