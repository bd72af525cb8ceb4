//! Smooth curves through the slots.

use std::collections::BTreeMap;

use super::place::spread;
use super::{Grid, Point};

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

pub fn curves(grid: &Grid, centres: &[Point], radius: f64) -> Vec<Curve> {
    let curve = |(chain, [out, back]): (&Vec<usize>, [Point; 2])| {
        let mut points: Vec<Point> = chain.iter().map(|&slot| centres[slot]).collect();
        let last = points.len() - 1;
        let tip = points[last].moved(back, radius);
        points[0] = points[0].moved(out, radius);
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
    grid.chains.iter().zip(ports(grid, centres)).map(curve).collect()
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

/// For each wire, the directions in which it leaves the centres of its source and its target.
fn ports(grid: &Grid, centres: &[Point]) -> Vec<[Point; 2]> {
    // For the upper and the lower side of each node, the angle that each end of a wire would like.
    let mut sides: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (wire, chain) in grid.chains.iter().enumerate() {
        let last = chain.len() - 1;
        for (end, node, next) in [(0, chain[0], chain[1]), (1, chain[last], chain[last - 1])] {
            let direction = centres[node].towards(centres[next]);
            let angle = direction.x.atan2(direction.y.abs());
            sides.entry((node, direction.y > 0.0)).or_default().push((angle, wire, end));
        }
    }
    let mut ports = vec![[Point::default(); 2]; grid.chains.len()];
    for ((_, is_below), mut ends) in sides {
        ends.sort_by(|a, b| a.0.total_cmp(&b.0));
        let gap = LEAST_ANGLE.min(2.0 * WIDEST_ANGLE / ends.len() as f64);
        let wishes: Vec<_> =
            ends.iter().map(|end| (end.0.clamp(-WIDEST_ANGLE, WIDEST_ANGLE), 1.0)).collect();
        for (place, angle) in spread(&wishes, |_| gap).into_iter().enumerate() {
            let (before, after) = (place as f64 * gap, (ends.len() - 1 - place) as f64 * gap);
            let (x, y) = angle.clamp(before - WIDEST_ANGLE, WIDEST_ANGLE - after).sin_cos();
            let (_, wire, end) = ends[place];
            ports[wire][end] = Point { x, y: if is_below { y } else { -y } };
        }
    }
    ports
}
