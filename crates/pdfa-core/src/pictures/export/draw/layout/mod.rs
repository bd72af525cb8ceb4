//! A layered drawing of a weighted graph, top to bottom, in which heavy paths run straight.
//!
//! Nodes stand in the even rows of a grid, and labels in the odd ones. Each edge holds a slot in
//! every row that it passes. The steps are those of Sugiyama's method: [`ranks`] chooses the
//! rows, [`order`] reduces the crossings, [`place`] finds the coordinates, and [`route`] the curves.
//! Last, [`fold`] breaks a tall drawing into columns.
//!
//! It is written here so that a picture needs no Graphviz, and because the layout must weigh each
//! edge by its flow and keep room for its label.

mod fold;
mod order;
mod place;
mod ranks;
mod route;

pub use route::Curve;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    /// The point this many steps along a direction.
    pub fn moved(self, direction: Point, steps: f64) -> Point {
        Point { x: self.x + steps * direction.x, y: self.y + steps * direction.y }
    }

    /// The direction to another point, with length 1.
    pub fn towards(self, other: Point) -> Point {
        let length = self.distance(other).max(1e-9);
        Point { x: (other.x - self.x) / length, y: (other.y - self.y) / length }
    }

    fn distance(self, other: Point) -> f64 {
        (other.x - self.x).hypot(other.y - self.y)
    }
}

/// The room that something needs on each side of its centre, and from top to bottom.
#[derive(Clone, Copy, Debug, Default)]
pub struct Room {
    pub left: f64,
    pub right: f64,
    pub height: f64,
}

/// The border of a node, where edges meet it.
#[derive(Clone, Copy, Debug)]
pub enum Outline {
    /// With this radius.
    Circle(f64),
    /// With its lower right corner this far from its centre.
    Box(Point),
}

/// An edge between two different nodes.
#[derive(Clone, Copy, Debug)]
pub struct Wire {
    pub source: usize,
    pub target: usize,
    /// From 0 to 1: how much it matters that this edge is short, straight and not crossed.
    pub weight: f64,
    /// Whether it belongs to a tree that reaches every node from node 0.
    pub in_tree: bool,
    pub label: Room,
}

/// Where everything goes, in a box from the origin to `size`.
pub struct Layout {
    pub size: Point,
    pub nodes: Vec<Point>,
    /// For each wire, the centre of its label and its curve.
    pub wires: Vec<(Point, Curve)>,
}

/// A node, a label, or a place that an edge passes.
#[derive(Clone, Debug, Default)]
struct Slot {
    row: usize,
    room: Room,
    /// The slots that it is joined to in the row above and in the row below, with the weights.
    above: Vec<(usize, f64)>,
    below: Vec<(usize, f64)>,
}

/// The slots, of which the first are the nodes.
struct Grid {
    slots: Vec<Slot>,
    /// Each row's slots from left to right.
    rows: Vec<Vec<usize>>,
    /// Each wire's slots from its source to its target. The second is its label.
    chains: Vec<Vec<usize>>,
}

/// Lays out nodes that need this room and have these outlines. Node 0 goes on top.
pub fn arrange(nodes: &[Room], outlines: &[Outline], wires: &[Wire]) -> Layout {
    let mut grid = Grid::new(nodes, wires);
    order::untangle(&mut grid);
    let (centres, size) = place::centres(&grid);
    let curves = route::curves(&grid, &centres, outlines);
    let labels = grid.chains.iter().map(|chain| centres[chain[1]]);
    let (nodes, wires) = (centres[..nodes.len()].to_vec(), labels.zip(curves).collect());
    let mut layout = Layout { size, nodes, wires };
    fold::fold(&mut layout, &grid, &centres);
    layout
}

impl Grid {
    fn new(nodes: &[Room], wires: &[Wire]) -> Self {
        let mut grid = Self { slots: Vec::new(), rows: Vec::new(), chains: Vec::new() };
        for (&room, rank) in nodes.iter().zip(ranks::ranks(nodes.len(), wires)) {
            grid.add(2 * rank, room);
        }
        for wire in wires {
            let (from, to) = (grid.slots[wire.source].row, grid.slots[wire.target].row);
            let rows: Vec<usize> = match from.cmp(&to) {
                std::cmp::Ordering::Less => (from + 1..to).collect(),
                std::cmp::Ordering::Equal => vec![from + 1],
                std::cmp::Ordering::Greater => (to + 1..from).rev().collect(),
            };
            let mut chain = vec![wire.source, grid.add(rows[0], wire.label)];
            chain.extend(rows[1..].iter().map(|&row| grid.add(row, Room::default())));
            chain.push(wire.target);
            // An edge that goes back should give way to those that go on.
            let weight = (0.03 + wire.weight) * if from < to { 1.0 } else { 0.3 };
            for pair in chain.windows(2) {
                grid.join(pair[0], pair[1], weight);
            }
            grid.chains.push(chain);
        }
        grid
    }

    fn add(&mut self, row: usize, room: Room) -> usize {
        self.rows.resize(self.rows.len().max(row + 1), Vec::new());
        self.rows[row].push(self.slots.len());
        self.slots.push(Slot { row, room, ..Slot::default() });
        self.slots.len() - 1
    }

    fn join(&mut self, a: usize, b: usize, weight: f64) {
        let (upper, lower) = if self.slots[a].row < self.slots[b].row { (a, b) } else { (b, a) };
        self.slots[upper].below.push((lower, weight));
        self.slots[lower].above.push((upper, weight));
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::seeded;

    #[test]
    fn nothing_overlaps_or_leaves_the_box() {
        for seed in 0..40 {
            let random = &mut seeded(seed);
            // Every other graph is long and thin, so that it is folded.
            let (count, reach) =
                if seed % 2 == 0 { (random.random_range(2..14), 14) } else { (40, 2) };
            let mut near = |to: usize| random.random_range(to.saturating_sub(reach)..to);
            let mut ends: Vec<_> = (1..count).map(|to| (near(to), to)).collect();
            ends.extend((1..count).step_by(4).map(|from| (from, near(from))));
            ends.extend((1..count).step_by(3).map(|to| (near(to), to)));
            ends.retain(|(source, target)| source != target);
            let mut room = || Room {
                left: random.random_range(20.0..80.0),
                right: random.random_range(20.0..80.0),
                height: random.random_range(40.0..60.0),
            };
            let nodes: Vec<Room> = (0..count).map(|_| room()).collect();
            let wire = |(&(source, target), index)| Wire {
                source,
                target,
                weight: 0.5,
                in_tree: index < count,
                label: room(),
            };
            let wires: Vec<Wire> = ends.iter().zip(1..).map(wire).collect();

            let layout = arrange(&nodes, &vec![Outline::Circle(20.0); count], &wires);
            assert!(layout.size.y < 3_000.0, "seed {seed}");
            let labels = layout.wires.iter().zip(&wires).map(|(laid, wire)| (laid.0, wire.label));
            let boxes: Vec<[f64; 4]> = (layout.nodes.iter().copied().zip(nodes).chain(labels))
                .map(|(Point { x, y }, Room { left, right, height })| {
                    [x - left, x + right, y - height / 2.0, y + height / 2.0]
                })
                .collect();
            for (index, a) in boxes.iter().enumerate() {
                assert!(a[0] > -0.01 && a[1] < layout.size.x + 0.01, "seed {seed}");
                assert!(a[2] > -0.01 && a[3] < layout.size.y + 0.01, "seed {seed}");
                for b in &boxes[..index] {
                    assert!(
                        a[1] < b[0] || b[1] < a[0] || a[3] < b[2] || b[3] < a[2],
                        "seed {seed}"
                    );
                }
            }
        }
    }
}
