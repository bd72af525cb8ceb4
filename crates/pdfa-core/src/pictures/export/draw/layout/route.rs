//! Smooth curves through the slots.

use std::collections::BTreeMap;

use super::place::spread;
use super::{Grid, Outline, Point};

/// How far from the vertical an edge may meet a node, and how far from the next edge, in radians.
const WIDEST_ANGLE: f64 = 1.05;
const LEAST_ANGLE: f64 = 0.55;
/// A curve ends this far from its target, to leave room for the arrowhead.
const HEAD_ROOM: f64 = 9.0;

/// A path of cubic Bézier pieces, and the point on the target's rim that it aims at.
pub struct Curve {
    pub start: Point,
    /// Each piece's two control points and its end.
    pub pieces: Vec<[Point; 3]>,
    pub tip: Point,
}

/// Edges meet a box this far from its corners, and from each other.
const CORNER: f64 = 9.0;
const LEAST_GAP: f64 = 15.0;

/// A side of a node has positions: angles from the vertical for a circle, and offsets for a box.
impl Outline {
    /// The farthest position from the middle, and the gap that two edges would like.
    fn range(self) -> (f64, f64) {
        match self {
            Self::Circle(_) => (WIDEST_ANGLE, LEAST_ANGLE),
            Self::Box(corner) => (corner.x - CORNER, LEAST_GAP),
        }
    }

    /// The position that suits an edge to a point at this offset from the centre.
    fn facing(self, offset: Point) -> f64 {
        match self {
            Self::Circle(_) => offset.x.atan2(offset.y.abs()),
            Self::Box(_) => offset.x,
        }
    }

    /// The point of a position, on the side of that offset, and the edge's direction there.
    fn port(self, centre: Point, offset: Point, position: f64) -> Port {
        let down = offset.y.signum();
        let slanted = |angle: f64| Point { x: angle.sin(), y: down * angle.cos() };
        match self {
            Self::Circle(radius) => (centre.moved(slanted(position), radius), slanted(position)),
            Self::Box(corner) => {
                let angle = (offset.x - position).atan2(offset.y.abs() - corner.y);
                let point = Point { x: centre.x + position, y: centre.y + down * corner.y };
                (point, slanted(0.55 * angle))
            }
        }
    }
}

/// Where an edge meets a node, and its direction away from it.
type Port = (Point, Point);

pub fn curves(grid: &Grid, centres: &[Point], outlines: &[Outline]) -> Vec<Curve> {
    let curve = |(chain, [(start, out), (tip, back)]): (&Vec<usize>, [Port; 2])| {
        let mut points: Vec<Point> = chain.iter().map(|&slot| centres[slot]).collect();
        let last = points.len() - 1;
        points[0] = start;
        points[last] = tip.moved(back, HEAD_ROOM);
        // The handle at a point, for the piece that joins it to its neighbour `other`.
        let handle = |at: usize, other: usize| {
            let (here, there) = (points[at], points[other]);
            let reach = (0.3 * here.distance(there)).min(0.8 * (there.y - here.y).abs());
            match at {
                0 => here.moved(out, reach),
                _ if at == last => here.moved(back, reach),
                _ => inner_handle(points[2 * at - other], here, there, at == 1),
            }
        };
        let piece = |at: usize| [handle(at, at + 1), handle(at + 1, at), points[at + 1]];
        Curve { start: points[0], pieces: (0..last).map(piece).collect(), tip }
    };
    grid.chains.iter().zip(ports(grid, centres, outlines)).map(curve).collect()
}

/// The handle at `here` on the way to `next`. Its slope is the harmonic mean of those on either
/// side, so that the curve does not swing out past its points.
fn inner_handle(previous: Point, here: Point, next: Point, is_label: bool) -> Point {
    let (rise, fall) = (here.y - previous.y, next.y - here.y);
    if rise * fall <= 0.0 {
        return Point { x: here.x + 0.5 * (next.x - here.x), y: here.y };
    }
    let (before, after) = ((here.x - previous.x) / rise, (next.x - here.x) / fall);
    let slope = if before * after > 0.0 { 2.0 * before * after / (before + after) } else { 0.0 };
    // An edge crosses its label steeply, to stay clear of the labels beside it.
    let (slope, share) = if is_label { (slope.clamp(-1.5, 1.5), 0.55) } else { (slope, 0.35) };
    here.moved(Point { x: slope, y: 1.0 }, share * fall)
}

/// For each wire, the ports at its source and its target. Heavy wires come nearest to their wish.
fn ports(grid: &Grid, centres: &[Point], outlines: &[Outline]) -> Vec<[Port; 2]> {
    // For the upper and the lower side of each node, where each end of a wire is heading.
    let mut sides: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (wire, chain) in grid.chains.iter().enumerate() {
        let last = chain.len() - 1;
        for (end, node, next) in [(0, chain[0], chain[1]), (1, chain[last], chain[last - 1])] {
            let offset = centres[next].moved(centres[node], -1.0);
            let label = &grid.slots[chain[1]];
            let weight = label.above.iter().chain(&label.below).map(|join| join.1).sum::<f64>();
            sides.entry((node, offset.y > 0.0)).or_default().push((offset, weight, wire, end));
        }
    }
    let mut ports = vec![[Port::default(); 2]; grid.chains.len()];
    for ((node, _), mut ends) in sides {
        ends.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
        let (outline, count) = (outlines[node], ends.len());
        let (most, gap) = outline.range();
        let gap = gap.min(2.0 * most / count as f64);
        let wishes: Vec<_> =
            ends.iter().map(|end| (outline.facing(end.0).clamp(-most, most), end.1)).collect();
        for (place, position) in spread(&wishes, |_| gap).into_iter().enumerate() {
            let (before, after) = (place as f64 * gap, (count - 1 - place) as f64 * gap);
            let (offset, _, wire, end) = ends[place];
            let position = position.clamp(before - most, most - after);
            ports[wire][end] = outline.port(centres[node], offset, position);
        }
    }
    ports
}
