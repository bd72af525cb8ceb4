//! The size and the markup of each thing in a picture.

use std::f64::consts::TAU;
use std::fmt::{self, Formatter};

use super::text::width;
use crate::export::draw::layout::{Curve, Outline, Point, Room};
use crate::export::draw::style::{INK, MUTED, STOP_RING, STOP_TEXT, WARNING};
use crate::export::picture::graph::{Arrow, DrawnState, Graph, Line, Shape};
use crate::internal::markup;

pub const LABEL_SIZE: f64 = 15.0;
pub const SMALL_SIZE: f64 = 13.0;
pub const LINE_HEIGHT: f64 = 18.0;
const RADIUS: f64 = 13.0;
/// The rim of a circle with its ring, where edges meet it.
const RIM: f64 = RADIUS + 3.0;
/// The space between the text of a box and its border.
const PADDING: Point = Point { x: 12.0, y: 6.0 };
const LOOP_REACH: f64 = 27.0;

impl fmt::Display for Point {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} {:.1}", self.x, self.y)
    }
}

/// Half the width and half the height of some lines, and of small ones under them.
fn extent<'a>(lines: &[Line], last: impl Iterator<Item = &'a String> + Clone) -> Point {
    let across = |line: &Line| {
        let gap = if line.name.is_empty() || line.figure.is_empty() { 0.0 } else { 7.0 };
        LABEL_SIZE * width(&line.name) + gap + SMALL_SIZE * width(&line.figure)
    };
    let widths = lines.iter().map(across).chain(last.map(|last| 1.07 * SMALL_SIZE * width(last)));
    let count = widths.clone().count() as f64;
    Point { x: widths.fold(0.0, f64::max) / 2.0, y: LINE_HEIGHT * count / 2.0 }
}

pub fn outline(place: &DrawnState) -> Outline {
    match &place.shape {
        Shape::Circle { .. } => Outline::Circle(RIM),
        Shape::Box(lines) => {
            Outline::Box(extent(lines, place.bands().map(|band| band.0)).moved(PADDING, 1.0))
        }
    }
}

/// A circle's ending stands to its left.
pub fn place_room(place: &DrawnState) -> Room {
    match outline(place) {
        Outline::Box(corner) => Room { left: corner.x, right: corner.x, height: 2.0 * corner.y },
        Outline::Circle(rim) => {
            let words = place.ending_label.as_ref().map_or(0.0, |l| 5.0 + SMALL_SIZE * width(l));
            Room { left: rim + words, right: rim, height: 2.0 * rim }
        }
    }
}

pub fn label_room(arrow: &Arrow) -> Room {
    let half = extent(&arrow.lines, arrow.warning.iter());
    Room { left: half.x + 6.0, right: half.x + 6.0, height: 2.0 * half.y + 2.0 }
}

/// A loop stands to the right of its place.
pub fn make_room_for_loop(arrow: &Arrow, room: &mut Room) {
    let label = label_room(arrow);
    room.right += LOOP_REACH + label.left + label.right;
    room.height = room.height.max(label.height);
}

/// The centre of a loop's label, and its curve.
pub fn self_loop(arrow: &Arrow, centre: Point, outline: Outline) -> (Point, Curve) {
    let side = match outline {
        Outline::Circle(rim) => rim - 1.5,
        Outline::Box(corner) => corner.x,
    };
    let at = |x: f64, y: f64| Point { x: centre.x + side + x, y: centre.y + y };
    let far = LOOP_REACH - 3.0;
    let pieces = vec![
        [at(far - 12.0, -16.0), at(far, -14.0), at(far, 0.0)],
        [at(far, 12.0), at(far - 7.0, 14.0), at(8.5, 10.5)],
    ];
    let curve = Curve { start: at(0.0, -7.0), pieces, tip: at(0.0, 7.0) };
    (at(LOOP_REACH + label_room(arrow).left, 0.0), curve)
}

pub fn arrow(f: &mut Formatter<'_>, curve: &Curve, width: f64, colour: &str) -> fmt::Result {
    write!(f, r#"<path class="line" fill="none" stroke="{colour}" stroke-width="{width:.1}" "#)?;
    write!(f, r#"d="M{}"#, curve.start)?;
    curve.pieces.iter().try_for_each(|[a, b, end]| write!(f, "C{a} {b} {end}"))?;
    let end = curve.pieces.last().map_or(curve.start, |piece| piece[2]);
    let along = end.towards(curve.tip);
    let (base, across) = (end.moved(along, -0.7), Point { x: -along.y, y: along.x });
    let [left, right] = [1.0, -1.0].map(|side| base.moved(across, side * (2.8 + 0.62 * width)));
    write!(f, r#""/><path class="head" fill="{colour}" d="M{}L{left}L{right}Z"/>"#, curve.tip)
}

pub fn label(f: &mut Formatter<'_>, arrow: &Arrow, centre: Point) -> fmt::Result {
    let Room { left, right, height } = label_room(arrow);
    let top = centre.y - height / 2.0;
    write!(f, r#"<rect x="{:.1}" y="{top:.1}" width="{:.1}" "#, centre.x - left, left + right)?;
    // Bare figures need no frame, which leaves the frames to the names.
    let frame = match arrow.warning {
        Some(_) => WARNING,
        None if arrow.lines.iter().all(|line| line.name.is_empty()) => "none",
        None => &arrow.colour(),
    };
    write!(f, r#"height="{height}" rx="6" fill="white" stroke="{frame}" stroke-opacity="0.6"/>"#)?;
    let next = text(f, &arrow.lines, Point { x: centre.x, y: top + 1.0 }, [INK, MUTED])?;
    arrow.warning.iter().try_for_each(|warning| emphasis(f, warning, next, WARNING))
}

/// Writes centred lines from `top` down, with a colour for the names and one for the figures.
/// Gives the top of the next line.
fn text(
    f: &mut Formatter<'_>,
    lines: &[Line],
    mut top: Point,
    [ink, muted]: [&str; 2],
) -> Result<Point, fmt::Error> {
    for Line { name, figure } in lines {
        write!(f, r#"<text x="{:.1}" y="{:.1}" fill="{ink}">"#, top.x, top.y + 14.0)?;
        // The left-to-right mark keeps the figure after a name in Arabic or Hebrew.
        let mark = if name.is_ascii() { "" } else { "&#x200E;" };
        let (space, gap) = if name.is_empty() { ("", 0) } else { (" ", 3) };
        write!(f, r#"{}{mark}{space}<tspan dx="{gap}" font-size="{SMALL_SIZE}" "#, markup(name))?;
        write!(f, r#"fill="{muted}">{}</tspan></text>"#, markup(figure))?;
        top.y += LINE_HEIGHT;
    }
    Ok(top)
}

fn emphasis(f: &mut Formatter<'_>, words: &str, top: Point, colour: &str) -> fmt::Result {
    write!(f, r#"<text x="{:.1}" y="{:.1}" font-size="{SMALL_SIZE}" "#, top.x, top.y + 13.5)?;
    write!(f, r#"font-weight="bold" fill="{colour}">{}</text>"#, markup(words))
}

/// The arrow into a model's initial state.
pub fn entry(f: &mut Formatter<'_>, centre: Point, length: f64) -> fmt::Result {
    let above = |distance: f64| Point { x: centre.x, y: centre.y - RIM - distance };
    let (start, end) = (above(length), above(8.0));
    write!(f, r#"<circle cx="{:.1}" cy="{:.1}" r="5" fill="{INK}"/>"#, start.x, start.y)?;
    arrow(f, &Curve { start, pieces: vec![[start, end, end]], tip: above(0.0) }, 2.0, INK)
}

/// A place, as a group that the HTML page can find and move.
pub fn place(graph: &Graph, index: usize, centre: Point) -> impl fmt::Display {
    let place = &graph.places[index];
    fmt::from_fn(move |f| {
        write!(f, r#"<g class="state" data-place="{index}" data-state="{}" "#, place.number)?;
        write!(f, r#"transform="translate({centre})"><title>{}</title>"#, markup(&place.tooltip))?;
        match (&place.shape, outline(place)) {
            (Shape::Box(lines), Outline::Box(corner)) => boxed(f, place, lines, corner)?,
            _ => circle(f, place)?,
        }
        writeln!(f, "</g>")
    })
}

fn boxed(f: &mut Formatter<'_>, place: &DrawnState, lines: &[Line], corner: Point) -> fmt::Result {
    let (Point { x, y }, (fill, ink)) = (corner, place.colours());
    let size = format!(r#"x="{:.1}" width="{:.1}" rx="7""#, -x, 2.0 * x);
    write!(f, r#"<rect class="body" {size} y="{}" height="{}" "#, -y, 2.0 * y)?;
    write!(f, r##"fill="{fill}" stroke="#3f6ba3"/>"##)?;
    let figures = if ink == INK { "#34465c" } else { ink };
    let lift = if place.bands().count() > 0 { 2.0 } else { 0.0 };
    text(f, lines, Point { x: 0.0, y: PADDING.y - y - lift }, [ink, figures])?;
    let mut top = y - LINE_HEIGHT * place.bands().count() as f64 - 2.0;
    // Each band reaches the foot of the box, and the next one covers its lower part.
    for (words, [fill, border, ink]) in place.bands() {
        write!(f, r#"<rect {size} y="{top}" height="{}" "#, y - top)?;
        write!(f, r#"fill="{fill}" stroke="{border}"/>"#)?;
        emphasis(f, words, Point { x: 0.0, y: top + 0.5 }, ink)?;
        top += LINE_HEIGHT;
    }
    Ok(())
}

fn circle(f: &mut Formatter<'_>, place: &DrawnState) -> fmt::Result {
    let (fill, ink) = place.colours();
    write!(f, r#"<circle class="body" r="{RADIUS}" fill="{fill}" stroke="{MUTED}"/>"#)?;
    if let Some(words) = &place.ending_label {
        // The ring is as long as the stop probability, and is centred on the left.
        let (radius, turn) = (RADIUS + 1.0, 180.0 - 180.0 * place.stop());
        write!(f, r#"<circle r="{radius}" fill="none" stroke="{STOP_RING}" stroke-width="4" "#)?;
        let length = place.stop() * TAU * radius;
        write!(f, r#"stroke-dasharray="{length:.1} 999" transform="rotate({turn:.1})"/>"#)?;
        write!(f, r#"<text x="{}" y="4" text-anchor="end" font-size="{SMALL_SIZE}" "#, -RIM - 4.0)?;
        write!(f, r#"fill="{STOP_TEXT}">{}</text>"#, markup(words))?;
    }
    if let Shape::Circle { numbered: true } = place.shape {
        let number = place.number.to_string();
        let size = (1.7 * RADIUS / width(&number)).min(12.0);
        write!(f, r#"<text class="number" y="{:.1}" font-size="{size:.1}" "#, 0.36 * size)?;
        write!(f, r#"font-weight="bold" fill="{ink}">{number}</text>"#)?;
    }
    Ok(())
}
