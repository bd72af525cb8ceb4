//! The colours and widths that DOT and SVG share.

use super::graph::{Arrow, Graph, Place, Shape};

pub const INK: &str = "#1c2733";
pub const MUTED: &str = "#55657a";
pub const STOP_RING: &str = "#f08a24";
pub const STOP_FILL: &str = "#fdebd5";
pub const STOP_TEXT: &str = "#9c4606";
pub const WARNING: &str = "#b3202c";
pub const FONT: &str = "Helvetica, Arial, sans-serif";

/// Scales each mark by the largest of its kind.
pub struct Style {
    shade: f64,
    weight: f64,
    waiting: f64,
}

impl Style {
    pub fn new(graph: &Graph) -> Self {
        let most = |of: fn(&Arrow) -> f64| graph.arrows.iter().map(of).fold(1e-300, f64::max);
        Self {
            shade: graph.places.iter().map(|place| place.weight).fold(1e-300, f64::max),
            weight: most(|arrow| arrow.weight),
            waiting: most(|arrow| arrow.waiting.unwrap_or(0.0)),
        }
    }

    /// A place's fill, and a colour for text on it.
    pub fn place_colours(&self, place: &Place) -> (String, &'static str) {
        let (heat, pale) = ((place.weight / self.shade).powf(0.75), [0xf3, 0xf7, 0xfc]);
        match place.shape {
            Shape::Box(_) if place.number == 0 => ("#14304f".to_owned(), "#ffffff"),
            Shape::Box(_) => (blend(pale, [0xa9, 0xc8, 0xee], heat), INK),
            Shape::Circle { .. } => {
                (blend(pale, [0x17, 0x4a, 0x8c], heat), if heat > 0.6 { "#ffffff" } else { INK })
            }
        }
    }

    /// From 0 to 1, for the heaviest arrow.
    pub fn heat(&self, arrow: &Arrow) -> f64 {
        arrow.weight / self.weight
    }

    pub fn width(&self, arrow: &Arrow) -> f64 {
        let widest = if arrow.source == arrow.target { 4.0 } else { 6.5 };
        1.1 + (widest - 1.1) * self.heat(arrow).powf(0.75)
    }

    pub fn colour(&self, arrow: &Arrow) -> String {
        blend([0xa9, 0xb8, 0xc9], [0x2f, 0x62, 0xa3], self.heat(arrow).sqrt())
    }

    /// The colour for an arrow's share of all waiting, if the log has times.
    pub fn waiting_colour(&self, arrow: &Arrow) -> Option<String> {
        let heat = (arrow.waiting? / self.waiting).sqrt();
        Some(blend([0xcd, 0xd2, 0xd9], [0xc8, 0x16, 0x26], heat))
    }
}

fn blend(from: [u8; 3], to: [u8; 3], share: f64) -> String {
    let [red, green, blue] = std::array::from_fn(|channel| {
        (f64::from(from[channel]) * (1.0 - share) + f64::from(to[channel]) * share) as u8
    });
    format!("#{red:02x}{green:02x}{blue:02x}")
}
