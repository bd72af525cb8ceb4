//! Whether two logs' shares differ by more than those of a random split of their cases.
//!
//! Each share is scored by the G statistic of its two-by-two table. The steps of one case depend on
//! each other, so G is divided by how much more the share varies between cases than it would
//! between independent steps. The largest score shows one sharp change, and their sum many slight
//! ones. Both are ranked among the random splits, and the product of the ranks is ranked once more.
//!
//! Nothing but the split depends on which log a case is from, so the rate of false alarms is right
//! whatever the scores are worth.

use hashbrown::HashMap;
use rand::seq::{SliceRandom, index};

use super::counts::{CASES, Count, Logs, STEPS, key, walk};
use crate::internal::both;
use crate::job::checkpoint;
use crate::{Random, seeded};

/// The random splits. With the real one, the least p-value is 0.001.
pub(super) const SPLITS: usize = 999;
/// Cases are dealt into blocks of equal size, which are split in their place. The smaller log makes
/// up to the first number of blocks, and the larger one up to the second.
const BLOCKS: [u64; 2] = [1_000, 10_000];
/// The most steps in all the blocks. Past it, a random part of the cases is tested.
const MAX_STEPS: f64 = 2e7;
/// A rarer count can show nothing.
const LEAST_COUNT: u64 = 3;
/// The commonest counts are tested: so many at most, with so many entries in all the blocks.
const MAX_COUNTS: usize = 20_000;
const MAX_ENTRIES: u64 = 3_000_000;

/// The outcome of the test.
pub(super) struct Test {
    /// For the logs as a whole.
    pub p_value: f64,
    /// The tested counts' numbers, each with its p-value, from the highest score down.
    pub ranking: Vec<(usize, f64)>,
}

/// The counts that are not 0 in some cases: the place among the tested counts, and the value.
type Block = Vec<(u32, u32)>;

pub(super) fn test(logs: &Logs<'_>, seed: u64) -> Test {
    let counts = &logs.counts;
    let (size, blocks) = block_layout(counts);
    let tested = commonest(counts, blocks[0] + blocks[1]);
    let (random, smaller) = (&mut seeded(seed), usize::from(blocks[1] < blocks[0]));
    let sides =
        [smaller, 1 - smaller].map(|side| deal(logs, side, &tested, (size, blocks[side]), random));
    let place = |number| tested.binary_search(&number).expect("a whole is as common as its parts");
    let wholes = tested.iter().map(|&number| place(counts[number].whole)).collect();
    let pool = Pool::new(sides.into_iter().flatten().collect(), wholes);

    let scores = pool.scores(0..blocks[smaller]);
    let splits = |stream: u64, count: usize| -> Vec<[f64; 2]> {
        let (mut random, mut order) = (seeded(seed), Vec::from_iter(0..pool.blocks.len()));
        random.set_stream(stream);
        let split = |_| {
            checkpoint();
            let (chosen, _) = order.partial_shuffle(&mut random, blocks[smaller]);
            largest_and_sum(&pool.scores(chosen.iter().copied()))
        };
        (0..count).map(split).collect()
    };
    let (some, others) = both(|| splits(1, SPLITS / 2), || splits(2, SPLITS - SPLITS / 2));
    let all = [vec![largest_and_sum(&scores)], some, others].concat();
    let rank = |which: usize, value: f64| all.iter().filter(|split| split[which] >= value).count();
    let products: Vec<_> =
        all.iter().map(|&[largest, sum]| rank(0, largest) * rank(1, sum)).collect();
    let share = |count: usize| count as f64 / all.len() as f64;
    let p_value = share(products.iter().filter(|&&product| product <= products[0]).count());

    let mut ranking: Vec<_> = tested.into_iter().zip(scores).collect();
    ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
    // Against the splits' largest scores, a p-value allows for the search through all the shares.
    ranking.iter_mut().for_each(|entry| entry.1 = share(rank(0, entry.1)).max(p_value));
    Test { p_value, ranking }
}

fn largest_and_sum(scores: &[f64]) -> [f64; 2] {
    scores.iter().fold([0.0; 2], |[largest, sum], &score| [score.max(largest), sum + score])
}

/// The cases in a block, and the blocks from each log.
fn block_layout(counts: &[Count]) -> (usize, [usize; 2]) {
    let [cases, steps] = [CASES, STEPS].map(|number| counts[number].totals);
    let blocks = |size: u64| cases.map(|cases| (cases / size).min(BLOCKS[1]) as usize);
    let wanted = cases[0].min(cases[1]).div_ceil(BLOCKS[0]);
    let length = (steps[0] + steps[1]) as f64 / (cases[0] + cases[1]) as f64;
    let affordable = MAX_STEPS / length / blocks(wanted).iter().sum::<usize>() as f64;
    (wanted.min(affordable as u64).max(1) as usize, blocks(wanted))
}

/// The numbers of the counts to test, in order. Equally common ones are all in or all out, since
/// their order tells which log they first came in.
fn commonest(counts: &[Count], blocks: usize) -> Vec<usize> {
    let total = |count: &Count| count.totals[0] + count.totals[1];
    let mut totals: Vec<u64> = counts.iter().map(total).filter(|&n| n >= LEAST_COUNT).collect();
    totals.sort_unstable_by(|a, b| b.cmp(a));
    let mut entries = 0;
    let first_left_out = totals.iter().enumerate().find(|&(rank, &total)| {
        entries += total.min(blocks as u64);
        rank >= MAX_COUNTS || entries > MAX_ENTRIES
    });
    let least = first_left_out.map_or(LEAST_COUNT, |(_, total)| total + 1);
    (0..counts.len()).filter(|&number| number <= STEPS || total(&counts[number]) >= least).collect()
}

/// Deals a log's cases at random into blocks.
fn deal(
    logs: &Logs<'_>,
    side: usize,
    tested: &[usize],
    (size, blocks): (usize, usize),
    random: &mut Random,
) -> Vec<Block> {
    let key_of = |&number: &usize| key(logs.counts[number].whole, logs.counts[number].part);
    let places: HashMap<u64, usize> = tested.iter().map(key_of).zip(0..).skip(STEPS + 1).collect();
    let mut cases = 0;
    let ends = logs.samples[side].iter().map(|(_, count)| {
        cases += count as usize;
        cases
    });
    let (ends, mut values): (Vec<_>, _) = (ends.collect(), vec![0; tested.len()]);
    let block = |cases: &[usize]| {
        for &case in cases {
            let trace = logs.trace(side, ends.partition_point(|&end| end <= case));
            values[CASES] += 1;
            values[STEPS] += trace.len() as u32 + 1;
            walk(trace, |whole, part| {
                let place = *places.get(&key(whole, part))?;
                values[place] += 1;
                Some(tested[place])
            });
        }
        (0..).zip(values.iter_mut().map(std::mem::take)).filter(|entry| entry.1 > 0).collect()
    };
    index::sample(random, cases, size * blocks).into_vec().chunks(size).map(block).collect()
}

/// Both logs' blocks, and what the scores need of them. Its tables go by the tested counts.
struct Pool {
    blocks: Vec<Block>,
    wholes: Vec<usize>,
    totals: Vec<f64>,
    /// The log-likelihood of each share in the pool, and the factor on its G statistic.
    fits: Vec<(f64, f64)>,
}

impl Pool {
    fn new(blocks: Vec<Block>, wholes: Vec<usize>) -> Self {
        // Over the blocks: the sums of each count, of its square, and of it times its whole.
        let [mut totals, mut squares, mut products, mut values] =
            [(); 4].map(|()| vec![0.0; wholes.len()]);
        for block in &blocks {
            for (place, value) in block.iter().map(|&(place, n)| (place as usize, f64::from(n))) {
                values[place] = value;
                totals[place] += value;
                squares[place] += value * value;
                products[place] += value * values[wholes[place]];
            }
        }
        let fit = |(place, &whole): (usize, &usize)| {
            let share = totals[place] / totals[whole];
            let between_blocks =
                squares[place] - 2.0 * share * products[place] + share * share * squares[whole];
            let if_independent = totals[place] * (1.0 - share);
            let varies = between_blocks > 1e-12 * squares[place];
            let factor = if varies { 2.0 * if_independent / between_blocks } else { 0.0 };
            (log_likelihood(totals[place], totals[whole]), factor)
        };
        let fits = wholes.iter().enumerate().map(fit).collect();
        Self { blocks, wholes, totals, fits }
    }

    /// Each share's score, if one side has these blocks and the other side the rest.
    fn scores(&self, chosen: impl Iterator<Item = usize>) -> Vec<f64> {
        let mut sums = vec![0u64; self.wholes.len()];
        for block in chosen {
            self.blocks[block].iter().for_each(|&(place, n)| sums[place as usize] += u64::from(n));
        }
        let score = |(place, (&whole, &(pooled, factor))): (usize, (&usize, &(f64, f64)))| {
            let [part, all] = [place, whole].map(|at| sums[at] as f64);
            let rest = log_likelihood(self.totals[place] - part, self.totals[whole] - all);
            factor * (log_likelihood(part, all) + rest - pooled).max(0.0)
        };
        self.wholes.iter().zip(&self.fits).enumerate().map(score).collect()
    }
}

/// Of `part` successes in `whole` trials, at the rate that fits them best.
fn log_likelihood(part: f64, whole: f64) -> f64 {
    let term = |count: f64| if count > 0.0 { count * (count / whole).ln() } else { 0.0 };
    term(part) + term(whole - part)
}
