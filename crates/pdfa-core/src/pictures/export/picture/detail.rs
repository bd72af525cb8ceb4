//! Levels of detail: the order in which arrows join a picture, and how many it has by default.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::{Arrow, DrawnState, Graph, Need};
use crate::internal::Priority;
use crate::map::{SHOWN_SHARE, main_share};

/// Of what enters and leaves a place in the default picture, this share is drawn.
const BALANCE: f64 = 0.6;
/// A picture with this many arrows takes no more for the sake of that balance.
const CROWDED: usize = 60;
/// A default picture with fewer arrows than this takes more, if they are common.
const SPARSE: usize = 24;
/// An arrow is common if this share of the traces take it.
const COMMON: f64 = 0.02;
/// A page's slider goes up to this many arrows.
const EXPLORABLE: usize = 250;
/// Each position of the slider has about this many times the arrows of the one before.
const LEVEL_RATIO: f64 = 1.7;
const FEWEST_ARROWS: usize = 4;
/// Even the first position of a map's slider has the boxes at which this share of the cases end.
const FIRST_ENDINGS: f64 = 0.5;

/// Every arrow, in an order in which each starts at place 0 or where an earlier one ends.
#[derive(Clone, Debug)]
pub struct Detail {
    pub order: Vec<usize>,
    /// The numbers of arrows at which every place leads to an ending, if it can.
    rests: Vec<usize>,
    /// The fewest arrows that a slider shows.
    fewest: usize,
    /// The number of arrows in the default picture.
    pub readable: usize,
    /// The number of arrows before the first that is mere smoothing.
    supported: usize,
}

impl Detail {
    pub fn new(graph: &Graph) -> Self {
        let mut growth = Growth::new(graph);
        let arrows = || 0..graph.arrows.len();
        let needed = |need| arrows().filter(move |&arrow| graph.arrows[arrow].need == need);

        let endings = main_share(graph.places.iter().map(|place| place.endings).zip(0..));
        if !graph.has_entry() {
            arrows().take(1).for_each(|heaviest| growth.admit(heaviest));
            let mut missing =
                FIRST_ENDINGS * graph.places.iter().map(|place| place.endings).sum::<f64>();
            for &place in &endings {
                if missing > 0.0 {
                    growth.admit_place(place);
                }
                missing -= graph.places[place].endings;
            }
        }
        let fewest = growth.order.len();

        // If even all arrows show too few of the steps, the aim is that share of the flow.
        let enough = SHOWN_SHARE * graph.steps();
        let can_show = graph.arrows.iter().map(|arrow| arrow.shown_steps).sum::<f64>() > enough;
        for arrow in arrows() {
            let drawn = if can_show { growth.shown_steps } else { growth.steps };
            if drawn > enough || growth.order.len() >= EXPLORABLE.max(graph.places.len()) {
                break;
            }
            growth.admit(arrow);
        }
        let essential = (0..graph.places.len()).filter(|&place| graph.places[place].essential);
        essential.chain(endings).for_each(|place| growth.admit_place(place));
        needed(Need::Essential).for_each(|arrow| growth.admit(arrow));
        growth.balance();
        for arrow in needed(Need::Ordinary) {
            if growth.is_common(arrow) && growth.order.len() < SPARSE {
                growth.admit(arrow);
            }
        }
        let readable = growth.order.len();
        needed(Need::Ordinary).for_each(|arrow| growth.admit(arrow));
        let supported = growth.order.len();
        arrows().for_each(|arrow| growth.admit(arrow));
        Self { order: growth.order, rests: growth.rests, fewest, readable, supported }
    }

    /// Makes a picture of at most so many arrows one with no dead end, and gives its number of
    /// arrows. What the last whole path leaves of the number goes to arrows between its places.
    pub fn rest_within(&mut self, graph: &Graph, most: usize) -> usize {
        let Some(&rest) = self.rests.iter().rfind(|&&rest| rest <= most) else { return most };
        let places = graph.view(&self.order[..rest]).places;
        let mut count = rest;
        for at in rest..self.order.len() {
            let Arrow { source, target, .. } = graph.arrows[self.order[at]];
            if count < most && places.contains(&source) && places.contains(&target) {
                self.order[count..=at].rotate_right(1);
                self.rests
                    .iter_mut()
                    .filter(|later| (rest + 1..=at).contains(later))
                    .for_each(|later| *later += 1);
                count += 1;
            }
        }
        count
    }

    /// The number of arrows at each position of a slider that passes through `first`, rising.
    pub fn levels(&self, first: usize) -> Vec<usize> {
        let last = self.rests.iter().rfind(|&&rest| rest <= self.supported.min(EXPLORABLE));
        let most = last.map_or(first, |&last| last.max(first));
        let rest = |power| {
            let wish = first.max(1) as f64 * LEVEL_RATIO.powi(power);
            self.rests.iter().copied().find(|&rest| rest as f64 >= wish && rest >= self.fewest)
        };
        let between = (-3..12).filter(|&power| power != 0).filter_map(rest);
        let mut counts: Vec<_> =
            between.filter(|count| (FEWEST_ARROWS..most * 4 / 5).contains(count)).collect();
        counts.extend([first, most]);
        counts.sort_unstable();
        counts.dedup();
        counts
    }
}

/// For each place, the first arrow of its likeliest way to an ending that has a label, unless that
/// is to end there. Where no case ever ends, the way leads to cases that are still running.
fn ways_out(graph: &Graph) -> Vec<Option<usize>> {
    let (mut ways, mut is_settled) =
        (vec![None; graph.places.len()], vec![false; graph.places.len()]);
    let ending: fn(&DrawnState) -> _ = |place| place.ending_label.as_ref().map(|_| place.stop());
    for share in [ending, |place| place.running_label.as_ref().map(|_| 1.0)] {
        // Dijkstra's method, backwards, on the logarithms of the shares.
        let last = |(place, at)| Some((Priority(f64::ln(share(place)?)), at, None));
        let mut open: BinaryHeap<_> = graph.places.iter().zip(0..).filter_map(last).collect();
        while let Some((Priority(onward), place, way)) = open.pop() {
            if std::mem::replace(&mut is_settled[place], true) {
                continue;
            }
            ways[place] = way;
            open.extend(graph.entering(place).iter().map(|&arrow| {
                let Arrow { source, flow, .. } = graph.arrows[arrow];
                let share = flow / graph.places[source].visits.max(f64::MIN_POSITIVE);
                (Priority(onward + share.ln()), source, Some(arrow))
            }));
        }
    }
    ways
}

/// A picture that takes in arrows. Each of its places has a way from the start and one to an ending.
struct Growth<'a> {
    graph: &'a Graph,
    /// For each place, the last arrow of the path to it whose lightest arrow is heaviest.
    ways_in: Vec<Option<usize>>,
    ways_out: Vec<Option<usize>>,
    /// For each place, whether its way out is drawn.
    has_way_out: Vec<bool>,
    order: Vec<usize>,
    rests: Vec<usize>,
    steps: f64,
    shown_steps: f64,
    has_arrow: Vec<bool>,
    has_place: Vec<bool>,
}

impl<'a> Growth<'a> {
    fn new(graph: &'a Graph) -> Self {
        // Prim's method. Arrows are numbered from the heaviest.
        let mut ways_in = vec![None; graph.places.len()];
        let mut open: BinaryHeap<_> = graph.leaving(0).iter().copied().map(Reverse).collect();
        while let Some(Reverse(arrow)) = open.pop() {
            let target = graph.arrows[arrow].target;
            if target != 0 && ways_in[target].is_none() {
                ways_in[target] = Some(arrow);
                open.extend(graph.leaving(target).iter().copied().map(Reverse));
            }
        }
        let has_place = (0..graph.places.len()).map(|place| place == 0).collect();
        let (order, rests, has_arrow) = (Vec::new(), Vec::new(), vec![false; graph.arrows.len()]);
        let (ways_out, has_way_out) = (ways_out(graph), vec![false; graph.places.len()]);
        Self {
            graph,
            ways_in,
            ways_out,
            has_way_out,
            order,
            rests,
            steps: 0.0,
            shown_steps: 0.0,
            has_arrow,
            has_place,
        }
    }

    fn is_common(&self, arrow: usize) -> bool {
        self.graph.arrows[arrow].flow >= COMMON * self.graph.traces
    }

    /// Takes in an arrow, with a way to it from the start, and a way on to an ending.
    fn admit(&mut self, arrow: usize) {
        let graph = self.graph;
        let way_in = |&arrow: &usize| {
            let source = graph.arrows[arrow].source;
            self.ways_in[source].filter(|_| !self.has_place[source])
        };
        let mut pending: Vec<_> = std::iter::successors(Some(arrow), way_in).collect();
        let before = self.order.len();
        while let Some(arrow) = pending.pop() {
            let target = graph.arrows[arrow].target;
            let is_new = !self.has_place[target];
            self.take(arrow);
            // From a new place, the commonest step is drawn even if it leads away from the ending.
            if is_new && pending.is_empty() {
                let onward = graph.leaving(target).iter().find(|&&arrow| !graph.is_loop(arrow));
                let endings = graph.places[target].endings;
                pending.extend(onward.filter(|&&arrow| graph.arrows[arrow].flow > endings));
            }
        }
        // The new arrows are one path, so a way out from its end serves all its places.
        let Some(&last) = self.order[before..].last() else { return };
        let mut place = graph.arrows[last].target;
        while !std::mem::replace(&mut self.has_way_out[place], true)
            && let Some(arrow) = self.ways_out[place]
        {
            self.take(arrow);
            place = graph.arrows[arrow].target;
        }
        for &arrow in &self.order[before..] {
            self.has_way_out[graph.arrows[arrow].source] = true;
        }
        self.rests.push(self.order.len());
    }

    fn take(&mut self, index: usize) {
        let arrow = &self.graph.arrows[index];
        if !std::mem::replace(&mut self.has_arrow[index], true) {
            self.order.push(index);
            self.steps += arrow.steps;
            self.shown_steps += arrow.shown_steps;
            self.has_place[arrow.target] = true;
        }
    }

    fn admit_place(&mut self, place: usize) {
        if let Some(arrow) = self.ways_in[place].filter(|_| !self.has_place[place]) {
            self.admit(arrow);
        }
    }

    /// Adds arrows at each place whose figures would otherwise be far from adding up.
    fn balance(&mut self) {
        let graph = self.graph;
        let most = (self.order.len() * 5 / 4 + 4).min(CROWDED);
        let mut places: Vec<_> = (0..graph.places.len()).filter(|&at| self.has_place[at]).collect();
        places.sort_by(|&a, &b| graph.places[b].visits.total_cmp(&graph.places[a].visits));
        for place in places {
            let endings = graph.places[place].endings;
            for (side, beside) in [(graph.leaving(place), endings), (graph.entering(place), 0.0)] {
                let side = side.iter().copied().filter(|&arrow| !graph.is_loop(arrow));
                let enough = BALANCE * (graph.flow(side.clone()) + beside) - beside;
                for arrow in side.clone() {
                    let drawn = graph.flow(side.clone().filter(|&arrow| self.has_arrow[arrow]));
                    if drawn >= enough || !self.is_common(arrow) || self.order.len() >= most {
                        break;
                    }
                    self.admit(arrow);
                }
            }
        }
    }
}
