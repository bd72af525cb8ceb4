//! What a picture says at one level of detail: the words and colours that DOT and SVG share.

use super::picture::{Arrow, Picture};
use super::text::{IN_LABEL, counted, percent, short};
use crate::StateId;

pub const INK: &str = "#1c2733";
pub const MUTED: &str = "#5f6f81";
pub const STOP_RING: &str = "#f08a24";
pub const STOP_TEXT: &str = "#b4530a";
pub const FONT: &str = "Helvetica, Arial, sans-serif";

/// The most lines in an edge's label.
const LABEL_LINES: usize = 4;
/// Unless the model is small, a symbol with less than this share of its edge gets no line.
const NEGLIGIBLE: f64 = 0.04;

/// The first arrows of a picture, and the states that they join.
pub struct Scene {
    /// The initial state comes first.
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    /// Sentences on how to read the picture, and on what it leaves out.
    pub caption: Vec<String>,
}

pub struct Node {
    pub state: StateId,
    pub visits: f64,
    pub stop: f64,
    /// From 0 to 1, for the most visited state.
    heat: f64,
    /// Whether most of what leaves this state is not drawn.
    pub goes_on: bool,
}

pub struct Link {
    pub source: usize,
    pub target: usize,
    pub flow: f64,
    /// From 0 to 1, for the edge with the most flow.
    pub heat: f64,
    /// Whether the likeliest prefix that reaches its target ends with it.
    pub is_way_in: bool,
    /// Each line's symbol and probability.
    pub lines: Vec<(String, String)>,
}

impl Picture<'_> {
    /// One sentence on how much of the model the picture shows.
    pub fn summary(&self) -> String {
        self.summary_of(self.shown)
    }

    fn summary_of(&self, count: usize) -> String {
        let (drawn, all) = (self.state_count(count), self.model.state_count());
        let size = format!("{} and {}", counted(drawn, "state"), counted(count, "edge"));
        let missing = counted(all - drawn, "state");
        if self.complete && count == self.arrows.len() {
            return match all - drawn {
                0 => format!("The whole model: {size}."),
                _ => format!("{size}. Left out: {missing} that no trace reaches."),
            };
        }
        let rest = percent((1.0 - self.coverage(count)).max(f64::MIN_POSITIVE));
        match all - drawn {
            0 => format!("{size}. Left out: rarer edges, with {rest} of all steps."),
            _ => format!("{size}. Left out: {missing} and rarer edges, with {rest} of all steps."),
        }
    }

    pub(super) fn scene(&self, count: usize) -> Scene {
        let (arrows, states) = (&self.arrows[..count], &self.states[..self.state_count(count)]);
        let heat = |value: f64, most: f64| (value / most.max(f64::MIN_POSITIVE)).sqrt();
        let most_visits = states.iter().map(|state| self.visits[state.index()]).fold(0.0, f64::max);
        let most_flow = arrows.iter().map(|arrow| arrow.flow).fold(0.0, f64::max);
        let mut drawn: Vec<f64> = states.iter().map(|&state| self.model.stop(state)).collect();
        arrows.iter().for_each(|arrow| drawn[arrow.source] += arrow.probability);

        let node = |(&state, &drawn): (&StateId, &f64)| {
            let (visits, stop) = (self.visits[state.index()], self.model.stop(state));
            Node { state, visits, stop, heat: heat(visits, most_visits), goes_on: drawn < 0.5 }
        };
        let nodes: Vec<Node> = states.iter().zip(&drawn).map(node).collect();
        let negligible = if self.is_small() { 0.0 } else { NEGLIGIBLE };
        let ways_in = self.ways_in(count);
        let link = |(index, arrow): (usize, &Arrow)| Link {
            source: arrow.source,
            target: arrow.target,
            flow: arrow.flow,
            heat: heat(arrow.flow, most_flow),
            is_way_in: ways_in[arrow.target] == Some(index),
            lines: self.label(arrow, negligible * arrow.probability),
        };

        let mut caption = vec![self.summary_of(count)];
        caption.push(
            "Wider edges carry more flow. Percentages are probabilities in a state.".to_owned(),
        );
        if nodes.iter().any(|node| node.goes_on) {
            caption.push("Dashed states mostly go on by edges not drawn.".to_owned());
        }
        if !self.flow.terminates() {
            caption.push("Traces may never stop, so flow counts their early steps.".to_owned());
        }
        Scene { nodes, links: arrows.iter().enumerate().map(link).collect(), caption }
    }

    fn label(&self, arrow: &Arrow, least: f64) -> Vec<(String, String)> {
        let worthy = arrow.transitions.partition_point(|edge| edge.probability >= least).max(1);
        let (named, others) =
            arrow.transitions.split_at(if worthy > LABEL_LINES { LABEL_LINES - 1 } else { worthy });
        let name = |symbol| short(self.model.alphabet().name(symbol), IN_LABEL);
        let mut lines: Vec<_> =
            named.iter().map(|edge| (name(edge.symbol), percent(edge.probability))).collect();
        let rest: f64 = others.iter().map(|edge| edge.probability).sum();
        if rest > least {
            lines.push((format!("+ {}", counted(others.len(), "other")), percent(rest)));
        }
        lines
    }
}

impl Node {
    /// The words beside a state, unless it all but never stops.
    pub fn stop_label(&self) -> Option<String> {
        (self.stop >= 0.005).then(|| format!("stop {}", percent(self.stop)))
    }

    /// The fill, and a colour for text on it.
    pub fn colours(&self) -> (String, &'static str) {
        let fill = blend([0xee, 0xf4, 0xfb], [0x17, 0x4a, 0x8c], self.heat * self.heat.sqrt());
        (fill, if self.heat > 0.72 { "#ffffff" } else { INK })
    }
}

impl Link {
    pub fn width(&self) -> f64 {
        let widest = if self.source == self.target { 4.5 } else { 7.0 };
        1.0 + (widest - 1.0) * self.heat * self.heat.sqrt()
    }

    pub fn colour(&self) -> String {
        blend([0xb4, 0xc1, 0xd0], [0x2f, 0x62, 0xa3], self.heat)
    }
}

fn blend(from: [u8; 3], to: [u8; 3], share: f64) -> String {
    let [red, green, blue] = std::array::from_fn(|channel| {
        (f64::from(from[channel]) * (1.0 - share) + f64::from(to[channel]) * share) as u8
    });
    format!("#{red:02x}{green:02x}{blue:02x}")
}
