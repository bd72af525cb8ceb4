//! Folding a tall drawing into columns, as a newspaper does, so that it fills a screen.
//!
//! A cut goes under a row of labels that few wires pass. Each of those wires then runs along the
//! bottom of its column, up beside it, and along the top of the next one.

use super::{Curve, Grid, Layout, Point};

/// The screen that a drawing is fitted to, and the scale from which it is left as it is.
const SCREEN: Point = Point { x: 1100.0, y: 780.0 };
const LEGIBLE: f64 = 0.66;
/// Each further column must make the drawing this much larger on that screen.
const WORTH: f64 = 1.3;
const MOST_COLUMNS: usize = 12;
const MOST_WIRES: usize = 3;
/// A cut moves by this share of a column's height to save a wire.
const WIRE_COST: f64 = 0.12;
/// The space between the wires that go round, and the radius of their turns.
const LANE: f64 = 14.0;
const TURN: f64 = 12.0;
/// The room that they take below, beside and above the columns.
const GUTTER: f64 = 2.0 * TURN + MOST_WIRES as f64 * LANE;

/// Some rows, with their lower right corner before they move by `shift`.
struct Column {
    rows: std::ops::Range<usize>,
    most: Point,
    shift: Point,
}

/// Folds a layout if that makes it larger on a screen. `centres` are those of the grid's slots.
pub fn fold(layout: &mut Layout, grid: &Grid, centres: &[Point]) {
    let scale = |size: Point| (SCREEN.x / size.x).min(SCREEN.y / size.y);
    let mut best = None;
    for count in 2..=MOST_COLUMNS {
        let (columns, size) = columns(grid, centres, count);
        if scale(layout.size) < LEGIBLE && scale(size) > WORTH * scale(layout.size) {
            (best, layout.size) = (Some(columns), size);
        }
    }
    let Some(columns) = best else { return };
    let column_of = |slot: usize| columns.partition_point(|at| at.rows.end <= grid.slots[slot].row);
    let moved = |point: Point, slot: usize| point.moved(columns[column_of(slot)].shift, 1.0);
    layout.nodes.iter_mut().enumerate().for_each(|(node, centre)| *centre = moved(*centre, node));
    for ((label, curve), chain) in layout.wires.iter_mut().zip(&grid.chains) {
        *label = moved(*label, chain[1]);
        let start = moved(curve.start, chain[0]);
        let mut folded =
            Curve { start, pieces: Vec::new(), tip: moved(curve.tip, chain[chain.len() - 1]) };
        for (piece, ends) in curve.pieces.iter().zip(chain.windows(2)) {
            let piece = piece.map(|point| moved(point, ends[1]));
            let (from, to) = (column_of(ends[0]), column_of(ends[1]));
            if from == to {
                folded.pieces.push(piece);
                continue;
            }
            let (upper, lower) = if from < to { (ends[0], ends[1]) } else { (ends[1], ends[0]) };
            let key = |(upper, lower): (usize, usize)| (centres[upper].x, centres[lower].x);
            let passing = passing(grid, grid.slots[upper].row);
            let lane = passing.filter(|&other| key(other) > key((upper, lower))).count() as f64;
            let here = folded.pieces.last().map_or(start, |last| last[2]);
            let (out, back) = if from < to { (here, piece[2]) } else { (piece[2], here) };
            let mut corners = detour(&columns[from.min(to)], out, back, lane);
            if from > to {
                corners.reverse();
            }
            folded.pieces.extend(rounded(&corners));
        }
        *curve = folded;
    }
}

/// The pairs of slots that join a row to the next.
fn passing(grid: &Grid, row: usize) -> impl Iterator<Item = (usize, usize)> {
    let joins = |&slot: &usize| grid.slots[slot].below.iter().map(move |join| (slot, join.0));
    grid.rows[row].iter().flat_map(joins)
}

/// About so many columns of like height, and the size of the whole.
fn columns(grid: &Grid, centres: &[Point], count: usize) -> (Vec<Column>, Point) {
    let y = |row: usize| centres[grid.rows[row][0]].y;
    let height = y(grid.rows.len() - 1) / count as f64;
    let mut starts = vec![0];
    for cut in 1..count {
        let rows = (starts[starts.len() - 1] + 1..grid.rows.len() - 1).step_by(2);
        let cost = |&row: &usize| {
            (y(row) / height - cut as f64).abs() + WIRE_COST * passing(grid, row).count() as f64
        };
        let narrow = rows.filter(|&row| passing(grid, row).count() <= MOST_WIRES);
        starts.extend(narrow.min_by(|a, b| cost(a).total_cmp(&cost(b))).map(|row| row + 1));
    }
    starts.push(grid.rows.len());
    let mut size = Point::default();
    let column = |ends: &[usize]| {
        let (mut least, mut most) = (Point { x: f64::MAX, y: f64::MAX }, Point::default());
        for &slot in grid.rows[ends[0]..ends[1]].iter().flatten() {
            let (Point { x, y }, room) = (centres[slot], grid.slots[slot].room);
            least = Point { x: least.x.min(x - room.left), y: least.y.min(y - room.height / 2.0) };
            most = Point { x: most.x.max(x + room.right), y: most.y.max(y + room.height / 2.0) };
        }
        let gutter = |is_needed: bool| if is_needed { GUTTER } else { 0.0 };
        let (before, after) = (gutter(ends[0] > 0), gutter(ends[1] < grid.rows.len()));
        let shift = Point { x: size.x - least.x, y: before - least.y };
        size = Point { x: most.x + shift.x + after, y: size.y.max(most.y + shift.y + after) };
        Column { rows: ends[0]..ends[1], most, shift }
    };
    (starts.windows(2).map(column).collect(), size)
}

/// The corners of the way from the bottom of a column to the top of the next. Lane 0 is for the
/// rightmost wire.
fn detour(column: &Column, out: Point, back: Point, lane: f64) -> Vec<Point> {
    let corner = column.most.moved(column.shift, 1.0);
    let (right, bottom) = (corner.x + TURN + (lane + 0.5) * LANE, corner.y + TURN + lane * LANE);
    let corners = [(out.x, bottom), (right, bottom), (right, lane * LANE), (back.x, lane * LANE)];
    [out].into_iter().chain(corners.map(|(x, y)| Point { x, y })).chain([back]).collect()
}

/// Straight pieces between points, with a turn at each inner one.
fn rounded(points: &[Point]) -> Vec<[Point; 3]> {
    let mut pieces = Vec::new();
    for three in points.windows(3) {
        let corner = three[1];
        let [before, after] = [three[0], three[2]].map(|to| corner.moved(corner.towards(to), TURN));
        pieces.extend([[before; 3], [corner, corner, after]]);
    }
    pieces.push([points[points.len() - 1]; 3]);
    pieces
}
