//! Counts the pairs of neighbours in a sample, and decides how much an odd one says.

use hashbrown::HashMap;
use pdfa_core::Symbol;
use pdfa_core::anomaly::parts::{Family, Pairs, Vocabulary};
use pdfa_core::log::Cuts;

use super::counted::rounded;
use super::curves::{self, Shape, ranks};

/// A sample with more distinct pairs has no use for them.
const MAX_PAIRS: usize = 20_000;
/// An odd pair says less where normal traces make odd pairs by chance: by this many times the square of the
/// order's [`looseness`],
const FOR_LOOSENESS: f64 = 0.6;
/// and by this many times the share of traces that have a pair which no other has.
const FOR_NEW_PAIRS: f64 = 10.0;
/// A family that is held back by more than this would hardly ever speak, and is left out.
const LEAST_OFFSET: f64 = -4.0;

/// The pairs of some traces, each with its draws. `None` if they are too many.
pub(super) fn count<'t>(
    vocabulary: &Vocabulary,
    traces: impl Iterator<Item = (&'t [Symbol], &'t u64)>,
) -> Option<Pairs> {
    let width = vocabulary.code_count() + 1;
    let mut pairs = Pairs { spreads: vec![0; width], counts: Vec::new() };
    // Each tally has the draws so far, and the number of the last trace that it counted, from 1.
    let (mut singles, mut doubles) = (vec![(0, 0); width], vec![(0, 0); width * width]);
    for ((trace, draws), number) in traces.zip(1_usize..) {
        let codes: Vec<_> = trace.iter().map(|&symbol| vocabulary.code(symbol)).collect();
        for (_, [a, b]) in pairs.of(&codes, Cuts::default()) {
            for tally in [&mut singles[a], &mut doubles[a * width + b]] {
                *tally = (tally.0 + draws * u64::from(tally.1 != number), number);
            }
        }
    }
    pairs.spreads = singles.into_iter().map(|tally| tally.0).collect();
    let seen = doubles.into_iter().zip(0..).filter(|(tally, _)| tally.0 > 0);
    let width = width as u32;
    pairs.counts = seen.map(|(tally, cell)| (cell / width, cell % width, tally.0)).collect();
    (pairs.counts.len() <= MAX_PAIRS).then_some(pairs)
}

/// The family of the oddest pair, and the evidence that it gives each of some traces as if that
/// were new. Where the order is strict, `head_start` is added to it. `None` if it would say too
/// little.
pub(super) fn family<'t>(
    pairs: &Pairs,
    vocabulary: &Vocabulary,
    traces: impl Iterator<Item = (&'t [Symbol], &'t u64)> + Clone,
    head_start: f64,
) -> Option<(Family, Vec<f64>)> {
    let (mut total, mut with_new_pair) = (0, 0);
    let mut known: HashMap<([usize; 2], u64), (f64, bool)> = HashMap::new();
    let measure = |(trace, &draws): (&[Symbol], &u64)| {
        let codes: Vec<_> = trace.iter().map(|&symbol| vocabulary.code(symbol)).collect();
        let (own, mut oddest, mut is_new) = (draws.min(1), 0.0_f64, false);
        for (_, pair) in pairs.of(&codes, Cuts::default()) {
            let judge = || (pairs.oddness(pair, own), pairs.count(pair) <= own);
            let judged = *known.entry((pair, own)).or_insert_with(judge);
            (oddest, is_new) = (oddest.max(judged.0), is_new || judged.1);
        }
        total += draws;
        with_new_pair += draws * u64::from(is_new);
        (oddest.ln(), draws)
    };
    let measures: Vec<_> = traces.clone().map(measure).collect();
    let new_share = with_new_pair as f64 / total as f64;
    let loose = looseness(traces);
    let offset = rounded(head_start - FOR_LOOSENESS * loose * loose - FOR_NEW_PAIRS * new_share);
    let shape = Shape { least_scale: 0.1, fixed_scale: Some(1.0), ..Shape::default() };
    let curve = curves::evidence(shape, &ranks(measures.iter().copied()));
    let family = Family { curve, offset };
    let evidence = measures.iter().map(|measure| family.evidence(measure.0)).collect();
    (offset > LEAST_OFFSET).then_some((family, evidence))
}

/// How freely the same events change places, as concurrent ones do: the entropy, in nats, of a
/// trace's order given how often it has each symbol.
fn looseness<'t>(traces: impl Iterator<Item = (&'t [Symbol], &'t u64)> + Clone) -> f64 {
    // A sum of scrambled symbols is the same in any order.
    let scrambled = |symbol: &Symbol| {
        let bits = (symbol.index() as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (bits ^ bits >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9)
    };
    let key = |trace: &[Symbol]| trace.iter().map(scrambled).fold(0, u64::wrapping_add);
    let keyed: Vec<_> =
        traces.filter(|one| *one.1 > 0).map(|(trace, &draws)| (key(trace), draws as f64)).collect();
    let mut alike: HashMap<u64, f64> = HashMap::new();
    keyed.iter().for_each(|&(key, draws)| *alike.entry(key).or_default() += draws);
    let entropy: f64 = keyed.iter().map(|(key, draws)| draws * (alike[key] / draws).ln()).sum();
    entropy / keyed.iter().map(|one| one.1).sum::<f64>()
}
