//! How often each state is followed by each group of activities, and how tangled that looks.

use super::SHOWN_SHARE;

/// The outcome that ends a trace. Group 0 is the start, which follows nothing, so 0 is free.
pub const END: usize = 0;

/// A row for each state, and a column for each outcome: [`END`], or the group that comes next.
#[derive(Clone, Debug)]
pub struct Counts {
    pub rows: Vec<Vec<f64>>,
}

impl Counts {
    pub fn new(states: usize, outcomes: usize) -> Self {
        Self { rows: vec![vec![0.0; outcomes]; states] }
    }

    /// The visits to each state.
    pub fn totals(&self) -> Vec<f64> {
        self.rows.iter().map(|row| row.iter().sum()).collect()
    }

    /// The fewest `(state, group)` pairs that hold the share of all steps that a picture shows.
    pub fn main_steps(&self) -> Vec<(usize, usize)> {
        main_share(self.rows.iter().enumerate().flat_map(|(state, row)| {
            (END + 1..row.len()).map(move |group| (row[group], (state, group)))
        }))
    }

    /// Whether the main steps are too many to follow by eye, for the number of boxes that they
    /// leave. `share` scales the number that is allowed. Loops cross nothing, so they are free.
    pub fn is_tangle(&self, group_of: impl Fn(usize) -> usize, share: f64) -> bool {
        let mut steps = self.main_steps();
        steps.retain(|&(state, group)| group_of(state) != group);
        let edges = steps.len();
        steps.sort_unstable();
        steps.dedup_by_key(|step| step.0);
        let allowed = share * (10 + 5 * steps.len() / 2).min(64) as f64;
        // A large map may always have three edges for two boxes.
        edges > (allowed as usize).max(3 * steps.len() / 2)
    }
}

/// The fewest of some weighted items that hold more than the share that a picture must show,
/// heaviest first.
pub fn main_share<T>(items: impl Iterator<Item = (f64, T)>) -> Vec<T> {
    let mut items: Vec<_> = items.filter(|item| item.0 > 0.0).collect();
    items.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut missing = SHOWN_SHARE * items.iter().map(|item| item.0).sum::<f64>();
    let needed = items.into_iter().take_while(|item| {
        let is_needed = missing >= 0.0;
        missing -= item.0;
        is_needed
    });
    needed.map(|item| item.1).collect()
}

/// x ln x, of which log-likelihoods at the observed shares are made.
pub fn x_log_x(x: f64) -> f64 {
    if x > 0.0 { x * x.ln() } else { 0.0 }
}

/// The log-likelihood of some counts, under their own shares.
pub fn log_likelihood(counts: impl Iterator<Item = f64>) -> f64 {
    let add = |(sum, total), count| (sum + x_log_x(count), total + count);
    let (sum, total) = counts.fold((0.0, 0.0), add);
    sum - x_log_x(total)
}
