//! The probabilities in each context.

use super::contexts::{Contexts, Level, NONE, SKELETON, WHOLE};
use super::counts::Counts;
use super::rising::RisingProduct;
use super::smoothing::Smoothing;

/// A context's strength is its level's times one of these, or something in between.
const FACTORS: [f64; 5] = [1.0 / 16.0, 1.0 / 4.0, 1.0, 4.0, 32.0];
/// A lighter context cannot tell the factors apart.
const MIN_TELLING_COUNT: f64 = 20.0;
const EM_ROUNDS: usize = 12;

type PerFactor<T> = [T; FACTORS.len()];

pub(super) struct Estimate {
    /// For each entry.
    pub probabilities: Vec<f64>,
    /// For each context, the factor on its parent's probabilities of the outcomes that it lacks.
    pub backoffs: Vec<f64>,
    /// For each context, the nats that it expects to gain over its parent on as much new data.
    pub benefits: Vec<f64>,
}

impl Estimate {
    /// The plain frequencies.
    pub fn unsmoothed(tree: &Contexts) -> Self {
        let total = |context: u32| tree.contexts[context as usize].weight;
        let probabilities = tree.entries.iter().map(|entry| entry.weight / total(entry.context));
        let zeros = vec![0.0; tree.contexts.len()];
        Self { probabilities: probabilities.collect(), backoffs: zeros.clone(), benefits: zeros }
    }

    pub fn smoothed(tree: &Contexts, smoothing: &Smoothing) -> Self {
        let counts = Counts::new(tree, tree.levels.len(), smoothing.exponent);
        let uniform = 1.0 / tree.levels[WHOLE].entries.len() as f64;
        let (mut probabilities, mut backoffs) =
            (Vec::<f64>::with_capacity(tree.entries.len()), Vec::new());
        let mut benefits = vec![0.0; tree.contexts.len()];
        for (depth, (level, (strength, discount))) in
            tree.levels.iter().zip(smoothing.settings()).enumerate()
        {
            let strengths = if depth >= SKELETON {
                own_strengths(tree, &counts, level, &probabilities, (strength, discount))
            } else {
                vec![strength; level.contexts.len()]
            };
            for (&(total, tables), strength) in
                counts.contexts[level.contexts.clone()].iter().zip(&strengths)
            {
                backoffs.push((strength + discount * tables) / (total + strength));
            }
            // What was seen will come again less often, by about the discount of the level above.
            let luck = smoothing.levels[depth.saturating_sub(1)].discount();
            let mut unseen = vec![1.0; level.contexts.len()];
            for id in level.entries.clone() {
                let (entry, (count, tables)) = (tree.entries[id], counts.entries[id]);
                let (context, row) =
                    (entry.context as usize, entry.context as usize - level.contexts.start);
                let above = if entry.parent == NONE {
                    uniform
                } else {
                    probabilities[entry.parent as usize]
                };
                let kept =
                    (count - discount * tables) / (counts.contexts[context].0 + strengths[row]);
                let probability = kept + backoffs[context] * above;
                probabilities.push(probability);
                benefits[context] += probability * (probability / above).ln();
                unseen[row] -= above;
            }
            for (context, unseen) in level.contexts.clone().zip(unseen) {
                let divergence =
                    benefits[context] + unseen * backoffs[context] * backoffs[context].ln();
                benefits[context] = (tree.contexts[context].weight - luck) * divergence;
            }
        }
        Self { probabilities, backoffs, benefits }
    }
}

/// In one level, many contexts are just like their parents and a few are far from them. This fits
/// the share of each kind, and gives each context the strength that its own counts then suggest.
fn own_strengths(
    tree: &Contexts,
    counts: &Counts,
    level: &Level,
    probabilities: &[f64],
    (strength, discount): (f64, f64),
) -> Vec<f64> {
    let options = FACTORS.map(|factor| factor * strength);
    let totals = &counts.contexts[level.contexts.clone()];
    let (mut telling, mut rows) = (Vec::new(), vec![NONE; totals.len()]);
    for row in (0..totals.len()).filter(|&row| totals[row].0 >= MIN_TELLING_COUNT) {
        rows[row] = telling.len() as u32;
        telling.push(Marginal { row, products: [RisingProduct::ONE; _], tables: 0.0, total: 0.0 });
    }
    for id in level.entries.clone() {
        let (entry, (count, tables)) = (tree.entries[id], counts.entries[id]);
        let row = entry.context as usize - level.contexts.start;
        let Some(marginal) = telling.get_mut(rows[row] as usize) else { continue };
        let (above, count) = (probabilities[entry.parent as usize], count.round());
        for (product, option) in marginal.products.iter_mut().zip(options) {
            product.rise((option + discount * marginal.tables) * above, 1.0);
            product.rise(1.0 - discount + (option + discount * totals[row].1) * above, count - 1.0);
        }
        marginal.tables += tables;
        marginal.total += count;
    }
    let likelihoods: Vec<_> =
        telling.iter().map(|marginal| marginal.likelihoods(options)).collect();
    let mut shares = [1.0; _];
    for _ in 0..EM_ROUNDS {
        shares = likelihoods.iter().fold([0.3; _], |sums: PerFactor<f64>, likelihoods| {
            let posterior = posterior(&shares, likelihoods);
            std::array::from_fn(|option| sums[option] + posterior[option])
        });
    }
    let mut strengths = vec![strength; totals.len()];
    for (marginal, likelihoods) in telling.iter().zip(&likelihoods) {
        // The strength that gives the parent its mean share of the say.
        let (mut lent, mut kept) = (0.0, 0.0);
        for (chance, option) in posterior(&shares, likelihoods).into_iter().zip(options) {
            lent += chance * option / (option + marginal.total);
            kept += chance / (option + marginal.total);
        }
        strengths[marginal.row] = lent / kept;
    }
    strengths
}

/// The marginal likelihood of one context's counts under each strength, while it is worked out.
struct Marginal {
    row: usize,
    products: PerFactor<RisingProduct>,
    tables: f64,
    total: f64,
}

impl Marginal {
    fn likelihoods(&self, options: PerFactor<f64>) -> PerFactor<f64> {
        let logs: PerFactor<f64> = std::array::from_fn(|option| {
            let mut normaliser = RisingProduct::ONE;
            normaliser.rise(options[option], self.total);
            self.products[option].ln() - normaliser.ln()
        });
        let greatest = logs.into_iter().fold(f64::MIN, f64::max);
        logs.map(|log| (log - greatest).exp())
    }
}

fn posterior(shares: &PerFactor<f64>, likelihoods: &PerFactor<f64>) -> PerFactor<f64> {
    let joint: PerFactor<f64> = std::array::from_fn(|option| shares[option] * likelihoods[option]);
    let scale = 1.0 / joint.iter().sum::<f64>();
    joint.map(|joint| joint * scale)
}
