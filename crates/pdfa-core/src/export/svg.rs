//! Scalable vector graphics, laid out here and not by Graphviz.

use std::f64::consts::TAU;
use std::fmt;
use std::io::{self, Write};

use super::layout::{Curve, Layout, Point, Room, Wire, arrange};
use super::scene::{FONT, INK, Link, MUTED, Node, STOP_RING, STOP_TEXT, Scene};
use super::text::{figure, markup, percent, width};
use super::{MAX_DRAWN_EDGES, Picture};

const RADIUS: f64 = 16.0;
/// The rim of a state with its ring, where edges meet it.
const RIM: f64 = RADIUS + 3.0;
const LOOP_REACH: f64 = 24.0;
const LABEL_SIZE: f64 = 15.0;
const SMALL_SIZE: f64 = 12.5;
const LINE_HEIGHT: f64 = 18.0;
const MARGIN: f64 = 24.0;
/// The room above the initial state, for the arrow into it.
const ENTRY: f64 = 26.0;

impl Picture<'_> {
    /// Writes an SVG picture, with at most [`MAX_DRAWN_EDGES`] edges.
    pub fn write_svg(&self, out: &mut impl Write) -> io::Result<()> {
        let scene = self.scene(self.shown.min(MAX_DRAWN_EDGES));
        let drawing = Drawing::new(&scene);
        let size = drawing.size();
        let widest = scene.caption.iter().map(|line| SMALL_SIZE * width(line)).fold(0.0, f64::max);
        let across = size.x.max(widest + 2.0 * MARGIN).ceil();
        let down = (size.y + LINE_HEIGHT * scene.caption.len() as f64 + MARGIN / 2.0).ceil();
        write!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {across} {down}" "#)?;
        writeln!(out, r#"width="{across}" height="{down}" font-family="{FONT}">"#)?;
        writeln!(out, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        let indent = (across - size.x) / 2.0;
        writeln!(out, "<g transform=\"translate({indent:.1})\">\n{drawing}</g>")?;
        for (index, line) in scene.caption.iter().enumerate() {
            let y = size.y + LINE_HEIGHT * (index as f64 + 0.5);
            let (line, fill) = (markup(line), if index == 0 { INK } else { MUTED });
            write!(out, r#"<text x="{MARGIN}" y="{y:.1}" font-size="{SMALL_SIZE}" "#)?;
            writeln!(out, r#"fill="{fill}">{line}</text>"#)?;
        }
        writeln!(out, "</svg>")
    }
}

/// A scene, laid out. It displays as an SVG group.
pub struct Drawing<'a> {
    scene: &'a Scene,
    layout: Layout,
}

impl<'a> Drawing<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        // The stop probability stands to a state's left, and its loop to its right.
        let room = |node: &Node| {
            let words = node.stop_label().map_or(0.0, |words| 5.0 + SMALL_SIZE * width(&words));
            Room { left: RIM + words, right: RIM, height: 2.0 * RIM }
        };
        let mut rooms: Vec<Room> = scene.nodes.iter().map(room).collect();
        let mut wires = Vec::new();
        for link in &scene.links {
            let (source, target, label) = (link.source, link.target, label_room(link));
            if source == target {
                rooms[source].right += LOOP_REACH + label.left + label.right;
                rooms[source].height = label.height.max(2.0 * RIM);
            } else {
                let (weight, in_tree) = (link.heat * link.heat, link.is_way_in);
                wires.push(Wire { source, target, weight, in_tree, label });
            }
        }
        Self { scene, layout: arrange(&rooms, RIM, &wires) }
    }

    /// The size with the margins.
    pub fn size(&self) -> Point {
        Point { x: self.layout.size.x + 2.0 * MARGIN, y: self.layout.size.y + ENTRY + 2.0 * MARGIN }
    }

    /// How far the initial state is from the left.
    pub fn start_x(&self) -> f64 {
        MARGIN + self.layout.nodes[0].x
    }

    /// The start of a group that the HTML page can find by its edge's ends.
    fn open_edge(&self, f: &mut fmt::Formatter<'_>, link: &Link) -> fmt::Result {
        let [from, to] = [link.source, link.target].map(|node| self.scene.nodes[node].state);
        write!(f, r#"<g class="edge" data-from="{from}" data-to="{to}">"#)?;
        write!(f, "<title>{from} to {to}: taken {} times a trace</title>", figure(link.flow))
    }
}

impl fmt::Display for Drawing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#"<g transform="translate({MARGIN} {})" "#, MARGIN + ENTRY)?;
        writeln!(f, r#"font-size="{LABEL_SIZE}" text-anchor="middle">"#)?;
        let (looped, wired): (Vec<&Link>, Vec<&Link>) =
            self.scene.links.iter().partition(|link| link.source == link.target);
        let loops: Vec<_> =
            looped.iter().map(|link| self_loop(link, self.layout.nodes[link.source])).collect();
        let mut links: Vec<_> =
            wired.iter().zip(&self.layout.wires).chain(looped.iter().zip(&loops)).collect();
        // Heavy edges lie over light ones, and labels over both.
        links.sort_by(|a, b| a.0.heat.total_cmp(&b.0.heat));
        for (link, (_, curve)) in &links {
            self.open_edge(f, link)?;
            arrow(f, curve, link.width(), &link.colour())?;
            writeln!(f, "</g>")?;
        }
        for (link, (centre, _)) in &links {
            self.open_edge(f, link)?;
            label(f, link, *centre)?;
            writeln!(f, "</g>")?;
        }
        entry(f, self.layout.nodes[0])?;
        for (node, &centre) in self.scene.nodes.iter().zip(&self.layout.nodes) {
            state(f, node, centre)?;
        }
        writeln!(f, "</g>")
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} {:.1}", self.x, self.y)
    }
}

fn label_room(link: &Link) -> Room {
    let line = |(name, share): &(String, String)| {
        LABEL_SIZE * (width(name) + width(" ")) + SMALL_SIZE * width(share)
    };
    let half = link.lines.iter().map(line).fold(0.0, f64::max) / 2.0 + 8.0;
    Room { left: half, right: half, height: LINE_HEIGHT * link.lines.len() as f64 + 4.0 }
}

/// The centre of a loop's label, and its curve.
fn self_loop(link: &Link, centre: Point) -> (Point, Curve) {
    let at = |x: f64, y: f64| Point { x: centre.x + x, y: centre.y + y };
    let far = RIM + LOOP_REACH;
    let pieces = vec![
        [at(far - 12.0, -16.0), at(far, -14.0), at(far, 0.0)],
        [at(far, 12.0), at(far - 7.0, 14.0), at(RIM + 7.0, 10.5)],
    ];
    let curve = Curve { start: at(RIM - 1.5, -7.0), pieces, tip: at(RIM - 1.5, 7.0) };
    (at(far + label_room(link).left, 0.0), curve)
}

fn arrow(f: &mut fmt::Formatter<'_>, curve: &Curve, width: f64, colour: &str) -> fmt::Result {
    write!(
        f,
        r#"<path fill="none" stroke="{colour}" stroke-width="{width:.1}" d="M{}"#,
        curve.start
    )?;
    curve.pieces.iter().try_for_each(|[a, b, end]| write!(f, "C{a} {b} {end}"))?;
    let end = curve.pieces.last().map_or(curve.start, |piece| piece[2]);
    let along = end.towards(curve.tip);
    let (base, across) = (end.moved(along, -0.7), Point { x: -along.y, y: along.x });
    let [left, right] = [1.0, -1.0].map(|side| base.moved(across, side * (2.8 + 0.62 * width)));
    write!(f, r#""/><path fill="{colour}" d="M{}L{left}L{right}Z"/>"#, curve.tip)
}

fn label(f: &mut fmt::Formatter<'_>, link: &Link, centre: Point) -> fmt::Result {
    let Room { left, right, height } = label_room(link);
    let (x, top) = (centre.x, centre.y - height / 2.0);
    write!(f, r#"<rect x="{:.1}" y="{top:.1}" width="{:.1}" "#, x - left, left + right)?;
    write!(f, r#"height="{height}" rx="6" fill="white" stroke="{}" "#, link.colour())?;
    write!(f, r#"stroke-opacity="0.55"/>"#)?;
    for (index, (name, share)) in link.lines.iter().enumerate() {
        let (y, name, share) =
            (top + 16.0 + LINE_HEIGHT * index as f64, markup(name), markup(share));
        // The left-to-right mark keeps the percentage after a name in Arabic or Hebrew.
        let mark = if name.is_ascii() { "" } else { "&#x200E;" };
        write!(f, r#"<text x="{x:.1}" y="{y:.1}" fill="{INK}">{name}{mark} "#)?;
        write!(
            f,
            r#"<tspan dx="3" font-size="{SMALL_SIZE}" fill="{MUTED}">{share}</tspan></text>"#
        )?;
    }
    Ok(())
}

/// The arrow into the initial state.
fn entry(f: &mut fmt::Formatter<'_>, centre: Point) -> fmt::Result {
    let above = |distance: f64| Point { x: centre.x, y: centre.y - RIM - distance };
    let (start, end) = (above(ENTRY), above(8.0));
    write!(f, r#"<circle cx="{:.1}" cy="{:.1}" r="5" fill="{INK}"/>"#, start.x, start.y)?;
    arrow(f, &Curve { start, pieces: vec![[start, end, end]], tip: above(0.0) }, 2.0, INK)
}

fn state(f: &mut fmt::Formatter<'_>, node: &Node, centre: Point) -> fmt::Result {
    let (id, (fill, ink)) = (node.state.to_string(), node.colours());
    write!(f, r#"<g class="state" data-state="{id}" transform="translate({centre})">"#)?;
    let (visits, stop) = (figure(node.visits), markup(&percent(node.stop)));
    write!(f, "<title>State {id}: {visits} visits a trace, stops in {stop}</title>")?;
    let dashes = if node.goes_on { r#" stroke-dasharray="3 3""# } else { "" };
    write!(f, r#"<circle r="{RADIUS}" fill="{fill}" stroke="{MUTED}"{dashes}/>"#)?;
    if let Some(words) = node.stop_label() {
        // The ring is as long as the stop probability, and is centred on the left.
        let (radius, turn) = (RADIUS + 1.0, 180.0 - 180.0 * node.stop);
        write!(f, r#"<circle r="{radius}" fill="none" stroke="{STOP_RING}" stroke-width="4" "#)?;
        let length = node.stop * TAU * radius;
        write!(f, r#"stroke-dasharray="{length:.1} 999" transform="rotate({turn:.1})"/>"#)?;
        write!(f, r#"<text x="{}" y="4" text-anchor="end" font-size="{SMALL_SIZE}" "#, -RIM - 4.0)?;
        write!(f, r#"fill="{STOP_TEXT}">{}</text>"#, markup(&words))?;
    }
    let size = (1.7 * RADIUS / width(&id)).min(13.0);
    write!(f, r#"<text y="{:.1}" font-size="{size:.1}" font-weight="bold" "#, 0.36 * size)?;
    writeln!(f, r#"fill="{ink}">{id}</text></g>"#)
}
