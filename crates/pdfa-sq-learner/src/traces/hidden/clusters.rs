//! Clustering a mixture's beliefs, so that each cluster can be a state of a PDFA.
//!
//! A cluster is a state of the ordinary model, its *base*, with a belief for each automaton of the
//! mixture. There is one for each base at first. An edge leads to the cluster of the right base whose
//! beliefs are nearest to its own, by the Hellinger distance. The edges that are worst served get
//! clusters of their own. A cluster's beliefs are the mean of those that its edges bring.

use fearless_simd::{Level, dispatch, prelude::*};
use pdfa_core::internal::Groups;
use pdfa_core::job::checkpoint;
use pdfa_core::{Pdfa, StateId, Symbol};

use super::automaton::{Automaton, Passes};
use super::batch::Batch;
use super::constants::*;
use super::matrix::*;

/// The target of an edge that is too rare to follow.
const RARE: u32 = u32::MAX;
/// So many edges are followed at once.
const EDGES_AT_ONCE: usize = 96;

/// An automaton of the mixture.
struct Member {
    automaton: Automaton,
    weight: f32,
    /// For each cluster, a belief, and the probability of each outcome that follows from it.
    beliefs: Matrix,
    outcomes: Vec<f32>,
}

/// An edge, and what it loses by its target: its flow times its squared distance from that.
struct Misfit {
    cluster: usize,
    symbol: Symbol,
    distance: f32,
    loss: f32,
}

/// Tables by outcome have a value for each symbol, and then one for stopping. Cluster q has base q,
/// for each state of the ordinary model, and the clusters that were split off follow.
pub struct Clusters<'a> {
    pub ordinary: &'a Pdfa,
    members: Vec<Member>,
    symbols: usize,
    traces: f32,
    /// For each base and outcome, its target and its probability in the ordinary model.
    ordinary_rows: Vec<(StateId, f32)>,
    pub bases: Vec<StateId>,
    /// For each cluster, its expected visits in the whole corpus.
    pub visits: Vec<f32>,
    /// For each cluster and outcome, the mixture's probability, and the target.
    probabilities: Vec<f32>,
    targets: Vec<u32>,
}

impl<'a> Clusters<'a> {
    /// A cluster for each state of the ordinary model, with the beliefs that the batches bring there.
    pub fn new(ordinary: &'a Pdfa, mixture: Vec<(Automaton, f32)>, batches: &[Batch]) -> Self {
        let (bases, symbols) = (ordinary.state_count(), ordinary.alphabet().len());
        let mut ordinary_rows = Vec::with_capacity(bases * (symbols + 1));
        for state in ordinary.states() {
            checkpoint();
            let edges = ordinary.alphabet().symbols().map(|symbol| ordinary.step(state, symbol));
            let edges = edges.map(|edge| edge.expect("a smoothed model allows every symbol"));
            ordinary_rows.extend(edges.map(|edge| (edge.target, edge.probability as f32)));
            ordinary_rows.push((state, ordinary.stop(state) as f32));
        }
        let member = |(automaton, weight): (Automaton, f32)| {
            let beliefs = Matrix::zeros(bases, automaton.states());
            Member { automaton, weight, beliefs, outcomes: Vec::new() }
        };
        let mut members: Vec<_> = mixture.into_iter().map(member).collect();
        let mut passes = Passes::default();
        for batch in batches {
            let (states, _) = batch.follow(ordinary);
            for member in &mut members {
                let beliefs = passes.beliefs(&member.automaton, batch);
                dispatch!(Level::new(), simd => {
                    for (index, (node, state)) in batch.nodes.iter().zip(&states).enumerate() {
                        let sum = member.beliefs.row_mut(state.index());
                        add_scaled(simd, sum, node.weight, beliefs.row(index));
                    }
                });
            }
        }
        let mut clusters = Self {
            ordinary,
            members,
            symbols,
            traces: batches.iter().map(Batch::weight).sum(),
            targets: ordinary_rows.iter().map(|(target, _)| target.index() as u32).collect(),
            ordinary_rows,
            bases: ordinary.states().collect(),
            visits: Vec::new(),
            probabilities: Vec::new(),
        };
        dispatch!(Level::new(), simd => clusters.normalise(simd));
        clusters
    }

    /// Splits clusters for as long as that pays, until there are at most `room`.
    pub fn refine(&mut self, room: usize) {
        let room = room.min(self.bases.len() + MAX_SPLITS);
        let (mut gained, mut added) = (0.0, 0);
        loop {
            (0..SWEEPS).for_each(|_| dispatch!(Level::new(), simd => self.sweep(simd)));
            let (misfits, work) = dispatch!(Level::new(), simd => self.choose_targets(simd));
            let (gain, code_length) = self.gain();
            let price = MIN_NATS_PER_STATE.max(MIN_SHARE_PER_STATE * code_length);
            let is_paying =
                (added == 0 || gain - gained >= price * added as f64) && work <= MAX_ROUND_WORK;
            let wanted = ((self.bases.len() as f64 * GROWTH) as usize).max(64);
            let wanted = if is_paying { wanted.min(room - self.bases.len()) } else { 0 };
            let worth = |misfit: &Misfit| f64::from(misfit.loss) >= price;
            let misfits = misfits.into_iter().filter(worth).collect();
            added = dispatch!(Level::new(), simd => self.split(simd, misfits, wanted));
            gained = gain;
            if added == 0 {
                break;
            }
        }
        (0..2 * SWEEPS).for_each(|_| dispatch!(Level::new(), simd => self.sweep(simd)));
    }

    /// A cluster's probability of each outcome.
    pub fn row(&self, cluster: usize) -> &[f32] {
        &self.probabilities[self.cell(cluster, 0)..][..=self.symbols]
    }

    /// Where an edge leads, unless it is too rare to have been followed.
    pub fn target(&self, cluster: usize, symbol: Symbol) -> Option<usize> {
        let target = self.targets[self.cell(cluster, symbol.index())];
        (target != RARE).then_some(target as usize)
    }

    #[inline(always)]
    fn cell(&self, cluster: usize, outcome: usize) -> usize {
        cluster * (self.symbols + 1) + outcome
    }

    /// How often the whole corpus is expected to take an edge.
    #[inline(always)]
    fn flow(&self, cluster: usize, symbol: Symbol) -> f32 {
        self.visits[cluster] * self.probabilities[self.cell(cluster, symbol.index())]
    }

    #[inline(always)]
    fn next_base(&self, cluster: usize, symbol: Symbol) -> StateId {
        self.ordinary_rows[self.cell(self.bases[cluster].index(), symbol.index())].0
    }

    /// Turns each cluster's sums of beliefs into its visits, its beliefs and its probabilities.
    #[inline(always)]
    fn normalise<S: Simd>(&mut self, simd: S) {
        let (clusters, outcomes) = (self.bases.len(), self.symbols + 1);
        let rest = (1.0 - self.members.iter().map(|member| member.weight).sum::<f32>()).max(0.0);
        let rows = self.bases.iter().map(|base| &self.ordinary_rows[base.index() * outcomes..]);
        self.probabilities.clear();
        rows.for_each(|row| {
            self.probabilities.extend(row[..outcomes].iter().map(|it| rest * it.1))
        });
        self.visits.resize(clusters, 0.0);
        for member in &mut self.members {
            checkpoint();
            member.outcomes.clear();
            for cluster in 0..clusters {
                let belief = member.beliefs.row_mut(cluster);
                rescale(simd, belief, 1.0, LEAST_COUNT);
                self.visits[cluster] = sum(simd, belief);
                rescale(simd, belief, self.visits[cluster].recip(), 0.0);
                for outcome in 0..outcomes {
                    member.outcomes.push(dot(simd, belief, member.automaton.table.row(outcome)));
                }
            }
            let pairs = self.probabilities.iter_mut().zip(&member.outcomes);
            pairs.for_each(|(mixed, own)| *mixed += member.weight * own);
        }
    }

    /// Carries the visits one step along the edges.
    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S) {
        let clusters = self.bases.len();
        let zeros = |member: &Member| Matrix::zeros(clusters, member.automaton.states());
        let mut sums: Vec<_> = self.members.iter().map(zeros).collect();
        let (mut sources, mut arrivals) = (Matrix::default(), Matrix::default());
        let mut slots = vec![usize::MAX; clusters];
        for symbol in self.ordinary.alphabet().symbols() {
            checkpoint();
            // Edges with one target are added up before they are multiplied by the symbol's matrix.
            let (mut targets, mut edges) = (Vec::new(), Vec::new());
            for cluster in 0..clusters {
                let flow = self.flow(cluster, symbol);
                if let Some(target) =
                    self.target(cluster, symbol).filter(|_| flow > MIN_FLOW / 16.0)
                {
                    if targets.get(slots[target]) != Some(&target) {
                        slots[target] = targets.len();
                        targets.push(target);
                    }
                    edges.push((cluster, slots[target], flow));
                }
            }
            for (member, sums) in self.members.iter().zip(&mut sums) {
                self.follow(
                    simd,
                    member,
                    symbol,
                    &edges,
                    targets.len(),
                    [&mut sources, &mut arrivals],
                );
                for (slot, &target) in targets.iter().enumerate() {
                    add_scaled(simd, sums.row_mut(target), 1.0, arrivals.row(slot));
                }
            }
        }
        for (member, mut sums) in self.members.iter_mut().zip(sums) {
            let start = member.automaton.table.row(member.automaton.start_row());
            add_scaled(simd, sums.row_mut(self.ordinary.initial().index()), self.traces, start);
            member.beliefs = sums;
        }
        self.normalise(simd);
    }

    /// Takes edges with one symbol, each as its cluster, a slot and a weight. Sets each slot's row of
    /// `arrivals` to the weighted sum of the beliefs that its edges bring.
    #[inline(always)]
    fn follow<S: Simd>(
        &self,
        simd: S,
        member: &Member,
        symbol: Symbol,
        edges: &[(usize, usize, f32)],
        slots: usize,
        [sources, arrivals]: [&mut Matrix; 2],
    ) {
        let (table, states) = (&member.automaton.table, member.automaton.states());
        sources.reshape(slots, states);
        arrivals.reshape(slots, states);
        sources.all_mut().fill(0.0);
        for &(cluster, slot, weight) in edges {
            let scale = weight / member.outcomes[self.cell(cluster, symbol.index())];
            let (belief, emissions) = (member.beliefs.row(cluster), table.row(symbol.index()));
            add_product(simd, sources.row_mut(slot), scale, belief, emissions);
        }
        let matrix = table.rows(member.automaton.transition_rows(symbol));
        multiply(sources.all(), matrix, arrivals.all_mut(), states);
    }

    /// For each member, the beliefs after a symbol from some clusters.
    #[inline(always)]
    fn beliefs_after<S: Simd>(&self, simd: S, clusters: &[usize], symbol: Symbol) -> Vec<Matrix> {
        let edges: Vec<_> =
            clusters.iter().zip(0..).map(|(&from, slot)| (from, slot, 1.0)).collect();
        let (mut sources, mut all) =
            (Matrix::default(), vec![Matrix::default(); self.members.len()]);
        for (member, arrivals) in self.members.iter().zip(&mut all) {
            self.follow(simd, member, symbol, &edges, edges.len(), [&mut sources, arrivals]);
        }
        all
    }

    /// The square roots of the members' weighted beliefs, side by side. These are points on a
    /// sphere, where the squared Hellinger distance is the greatest dot product less the actual one.
    #[inline(always)]
    fn points<'b, S: Simd>(&self, simd: S, beliefs: impl Iterator<Item = &'b Matrix>) -> Matrix {
        let beliefs: Vec<_> = beliefs.collect();
        let width = beliefs.iter().map(|beliefs| beliefs.width()).sum();
        let (mut points, mut column) = (Matrix::zeros(beliefs[0].height(), width), 0);
        for (member, beliefs) in self.members.iter().zip(beliefs) {
            for row in 0..beliefs.height() {
                set_root(simd, &mut points.row_mut(row)[column..], member.weight, beliefs.row(row));
            }
            column += beliefs.width();
        }
        points
    }

    /// Sends each edge to its nearest cluster. Also gives the multiplications that this took.
    #[inline(always)]
    fn choose_targets<S: Simd>(&mut self, simd: S) -> (Vec<Misfit>, usize) {
        let centres = self.points(simd, self.members.iter().map(|member| &member.beliefs));
        let visited =
            (0..self.bases.len()).filter(|&cluster| self.visits[cluster] > MIN_FLOW / 16.0);
        let by_base = visited.map(|cluster| (self.bases[cluster].index(), cluster));
        let by_base = Groups::new(self.ordinary.state_count(), by_base);
        let greatest: f32 = self.members.iter().map(|member| member.weight).sum();
        let (mut misfits, mut work, min_flow) = (Vec::new(), 0, MIN_FLOW);
        self.targets.fill(RARE);
        for symbol in self.ordinary.alphabet().symbols() {
            let is_followed = |&cluster: &usize| self.flow(cluster, symbol) >= min_flow;
            let mut sources: Vec<_> = (0..self.bases.len()).filter(is_followed).collect();
            // Edges with one base are compared with the same centres, which then stay in the cache.
            sources.sort_by_key(|&cluster| self.next_base(cluster, symbol));
            for sources in sources.chunks(EDGES_AT_ONCE) {
                checkpoint();
                let points = self.points(simd, self.beliefs_after(simd, sources, symbol).iter());
                for (row, &cluster) in sources.iter().enumerate() {
                    let base = self.next_base(cluster, symbol).index();
                    let (mut nearest, mut likeness) = (base, 0.0);
                    for &other in &by_base[base] {
                        let product = dot(simd, points.row(row), centres.row(other));
                        if product > likeness {
                            (nearest, likeness) = (other, product);
                        }
                    }
                    work += by_base[base].len() * centres.width();
                    let (cell, distance) =
                        (self.cell(cluster, symbol.index()), greatest - likeness);
                    self.targets[cell] = nearest as u32;
                    let loss = self.flow(cluster, symbol) * distance;
                    misfits.push(Misfit { cluster, symbol, distance, loss });
                }
            }
        }
        (misfits, work)
    }

    /// Gives up to `wanted` of the worst served edges new clusters, and says how many. An edge that
    /// is much nearer to one of the new clusters than to its target goes there instead.
    #[inline(always)]
    fn split<S: Simd>(&mut self, simd: S, mut misfits: Vec<Misfit>, wanted: usize) -> usize {
        misfits.sort_by(|a, b| b.loss.total_cmp(&a.loss));
        let greatest: f32 = self.members.iter().map(|member| member.weight).sum();
        let mut by_base = vec![Vec::<(usize, Matrix)>::new(); self.ordinary.state_count()];
        let (first, mut origins, mut moves) = (self.bases.len(), Vec::new(), Vec::new());
        for Misfit { cluster, symbol, distance, .. } in misfits.into_iter().take(4 * wanted) {
            checkpoint();
            let point = self.points(simd, self.beliefs_after(simd, &[cluster], symbol).iter());
            let base = self.next_base(cluster, symbol);
            let (mut target, mut least) = (first + origins.len(), distance / 2.0);
            for (other, centre) in &by_base[base] {
                let distance = greatest - dot(simd, point.all(), centre.all());
                if distance < least {
                    (target, least) = (*other, distance);
                }
            }
            if target == first + origins.len() {
                if origins.len() == wanted {
                    break;
                }
                by_base[base].push((target, point));
                origins.push(self.targets[self.cell(cluster, symbol.index())] as usize);
            }
            moves.push((self.cell(cluster, symbol.index()), target as u32));
        }
        // A new cluster starts with no visits, and with the edges of the one that it is split from.
        for &origin in &origins {
            self.bases.push(self.bases[origin]);
            self.visits.push(0.0);
            let row = self.cell(origin, 0)..self.cell(origin + 1, 0);
            self.targets.extend_from_within(row.clone());
            self.probabilities.extend_from_within(row);
        }
        moves.into_iter().for_each(|(cell, target)| self.targets[cell] = target);
        origins.len()
    }

    /// The nats that the clusters expect to save on the corpus over one cluster for each base, and
    /// the nats that they expect to spend on it.
    fn gain(&self) -> (f64, f64) {
        let outcomes = self.symbols + 1;
        let nats = |counts: &[f64]| {
            let all: f64 = counts.iter().sum();
            counts.iter().filter(|&&n| n > 0.0).map(|count| count * (all / count).ln()).sum::<f64>()
        };
        let (mut by_base, mut apart) = (vec![0.0; self.ordinary_rows.len()], 0.0);
        for (cluster, base) in self.bases.iter().enumerate() {
            let count = |probability: &f32| f64::from(self.visits[cluster] * probability);
            let counts: Vec<_> = self.row(cluster).iter().map(count).collect();
            let sums = by_base[base.index() * outcomes..].iter_mut();
            sums.zip(&counts).for_each(|(sum, count)| *sum += count);
            apart += nats(&counts);
        }
        (by_base.chunks(outcomes).map(nats).sum::<f64>() - apart, apart)
    }
}
