//! Telling copies of a trace from independent draws of it.
//!
//! Retries, overlapping exports and weights make copies, which a learner would take for evidence
//! and memorise. They show in the *rare* traces: those so unlikely that chance would give each once.
//! How often those came is how often a draw is copied.

mod copying;

use pdfa_core::job::checkpoint;
use pdfa_core::{Pdfa, Sample, Scorer};

use super::constants::*;
use super::corpus::Corpus;
use super::skeleton::{Futures, best_skeleton};
use super::training::{rough_model, train};
use copying::Copying;

/// For each distinct trace of a sample, how many independent draws its count stands for.
///
/// These are the counts themselves, unless many rare traces clearly repeat more than chance explains.
///
/// ```
/// use pdfa_sq_learner::pdfa_core::Sample;
/// use pdfa_sq_learner::traces::independent_draws;
///
/// // An export of 200 orders, all different, was read three times.
/// let orders = (0..200_u64).map(|order| format!("{:x}", (order + 1000).pow(6)));
/// let traces = orders.cycle().take(600).map(|id| id.chars().map(String::from).collect::<Vec<_>>());
/// assert_eq!(independent_draws(&Sample::from_traces(traces)?), [1; 200]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn independent_draws(sample: &Sample) -> Vec<u64> {
    discounted(sample).unwrap_or_else(|| sample.iter().map(|(_, count)| count).collect())
}

/// The draws, or `None` if there is no clear evidence of copies.
fn discounted(sample: &Sample) -> Option<Vec<u64>> {
    let (distinct, total) = (sample.distinct_count(), sample.trace_count() as f64);
    if distinct < MIN_RARE_TRACES || total < MIN_COPY_RATE * distinct as f64 {
        return None;
    }
    let (mut draws, routines) = (vec![1; distinct], fixed_routines(sample));
    let expected_by = |model: Pdfa, draws: &[u64]| {
        let mut expected = expected_counts(sample, draws, &model);
        routines.iter().for_each(|&routine| expected[routine] = f64::INFINITY);
        expected
    };
    // The first model is of a few traces, so that a sample without copies costs little.
    let rough = rough_model(Corpus::new(sample, &draws).thinned(SUBSAMPLE_SIZE), None).model;
    Copying::of(sample, &expected_by(rough, &draws))?;

    // A model that counts each trace once underrates the frequent ones. So each round lets a trace
    // count for many times what the last round's model expects, until any count is in reach.
    let greatest = sample.iter().map(|(_, count)| count).max()?;
    for _ in 0..(greatest as f64).log(MAX_UNDERESTIMATE).ceil() as u32 {
        let corpus = Corpus::new(sample, &draws);
        let (_, replay) = best_skeleton(corpus, &Futures::new(corpus));
        let expected = expected_by(train(replay, None, usize::MAX).model, &draws);
        let copying = Copying::of(sample, &expected)?;
        for ((draws, (_, count)), expected) in draws.iter_mut().zip(sample.iter()).zip(expected) {
            let likeliest = copying.draws(count, expected);
            *draws =
                (likeliest.min(1.0 + MAX_UNDERESTIMATE * expected).round() as u64).clamp(1, count);
        }
    }
    Some(draws)
}

/// The frequent traces that are the source's own, however unlikely the others make them seem: a
/// health check with symbols of its own, or a few fixed routines among a little noise.
fn fixed_routines(sample: &Sample) -> Vec<usize> {
    let mut counts: Vec<u64> = sample.iter().map(|(_, count)| count).collect();
    let (total, median) = (sample.trace_count() as f64, counts.len() / 2);
    let least = (STANDS_OUT.1 * *counts.select_nth_unstable(median).1) as f64;
    let stands_out = |&index: &usize| sample.count(index) as f64 >= least.max(STANDS_OUT.0 * total);
    let mut routines: Vec<usize> = (0..counts.len()).filter(stands_out).collect();
    if (routines.iter().map(|&index| sample.count(index)).sum::<u64>() as f64) < NEARLY_ALL * total
    {
        let mut is_common = vec![false; sample.alphabet().len()];
        for index in (0..counts.len()).filter(|index| !stands_out(index)) {
            sample.trace(index).iter().for_each(|&symbol| is_common[symbol] = true);
        }
        routines.retain(|&index| sample.trace(index).iter().any(|&symbol| !is_common[symbol]));
    }
    routines
}

/// How often each distinct trace should come in so many draws. A model may underrate a prefix that
/// other traces share, so the prefix is expected at least as often as a neighbour that has it.
fn expected_counts(sample: &Sample, draws: &[u64], model: &Pdfa) -> Vec<f64> {
    let (scorer, total) = (Scorer::new(model), draws.iter().sum::<u64>() as f64);
    let expected = |index: usize| {
        checkpoint();
        let trace = sample.trace(index);
        let shared = |other| trace.iter().zip(sample.trace(other)).take_while(|(a, b)| a == b);
        let neighbours = [index.wrapping_sub(1), index + 1].into_iter();
        let neighbours =
            neighbours.filter_map(|at| draws.get(at).map(|&n| (shared(at).count(), n)));
        let (length, at_least) = neighbours.max().unwrap_or_default();
        let mut steps = scorer.steps(trace);
        let prefix = total * steps.by_ref().take(length).sum::<f64>().exp();
        prefix.max(at_least as f64) * steps.sum::<f64>().exp()
    };
    (0..draws.len()).map(expected).collect()
}
