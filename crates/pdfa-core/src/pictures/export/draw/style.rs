//! The colours and widths that DOT and SVG share.

use crate::export::picture::graph::{Arrow, DrawnState, Shape};

pub const INK: &str = "#1c2733";
pub const MUTED: &str = "#55657a";
pub const STOP_RING: &str = "#f08a24";
const STOP_FILL: &str = "#fdebd5";
pub const STOP_TEXT: &str = "#9c4606";
pub const WARNING: &str = "#b3202c";
const WARNING_FILL: &str = "#fdf0f1";
const RUNNING: &str = "#5b3fa8";
const RUNNING_FILL: &str = "#efeafb";
pub const FONT: &str = "Helvetica, Arial, sans-serif";

/// The fill, the border and the text of a band at the foot of a box.
pub type BandColours = [&'static str; 3];

impl DrawnState {
    /// The words under its names, from the top.
    pub fn bands(&self) -> impl Iterator<Item = (&String, BandColours)> + Clone {
        let bands = [
            (&self.warning, [WARNING_FILL, WARNING, WARNING]),
            (&self.ending_label, [STOP_FILL, STOP_RING, STOP_TEXT]),
            (&self.running_label, [RUNNING_FILL, RUNNING, RUNNING]),
        ];
        bands.into_iter().filter_map(|(words, colours)| Some((words.as_ref()?, colours)))
    }

    /// Its fill, and a colour for text on it.
    pub fn colours(&self) -> (String, &'static str) {
        let (heat, pale) = (self.weight.powf(0.75), [0xf3, 0xf7, 0xfc]);
        match self.shape {
            Shape::Box(_) if self.number == 0 => ("#14304f".to_owned(), "#ffffff"),
            Shape::Box(_) => (blend(pale, [0xa9, 0xc8, 0xee], heat), INK),
            Shape::Circle { .. } => {
                (blend(pale, [0x17, 0x4a, 0x8c], heat), if heat > 0.6 { "#ffffff" } else { INK })
            }
        }
    }
}

impl Arrow {
    pub fn width(&self) -> f64 {
        let widest = if self.source == self.target { 4.0 } else { 6.5 };
        1.1 + (widest - 1.1) * self.weight.powf(0.75)
    }

    pub fn colour(&self) -> String {
        blend([0xa9, 0xb8, 0xc9], [0x2f, 0x62, 0xa3], self.weight.sqrt())
    }

    /// The colour for its waiting, if the log has times.
    pub fn waiting_colour(&self) -> Option<String> {
        Some(blend([0xcd, 0xd2, 0xd9], [0xc8, 0x16, 0x26], self.waiting?.sqrt()))
    }
}

fn blend(from: [u8; 3], to: [u8; 3], share: f64) -> String {
    let [red, green, blue] = std::array::from_fn(|channel| {
        (f64::from(from[channel]) * (1.0 - share) + f64::from(to[channel]) * share) as u8
    });
    format!("#{red:02x}{green:02x}{blue:02x}")
}
