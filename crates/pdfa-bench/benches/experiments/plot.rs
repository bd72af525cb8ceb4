//! Plots, as SVG.

use std::path::Path;

use anyhow::Result;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

/// Some series of values, against evenly spaced ticks.
pub struct Plot<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    pub y_label: &'a str,
    pub ticks: Vec<String>,
    /// Whether the ticks are steps of one quantity, so that lines may join the points.
    pub joined: bool,
    /// Each one's name, and its values with the positions of their ticks.
    pub series: Vec<(&'a str, Vec<(usize, f64)>)>,
}

impl Plot<'_> {
    /// Draws the plot, unless it has no points. Values of many sizes get a logarithmic axis.
    pub fn save(&self, path: &Path) -> Result<()> {
        let values = || self.series.iter().flat_map(|series| &series.1).map(|point| point.1);
        let Some((low, high)) = values().reduce(f64::min).zip(values().reduce(f64::max)) else {
            return Ok(());
        };
        if low > 0.0 && high > 30.0 * low {
            self.draw(path, (low / 2.0..high * 2.0).log_scale())
        } else {
            self.draw(path, 1.1 * low.min(0.0)..if high > 0.0 { 1.1 * high } else { 1.0 })
        }
    }

    fn draw<Y>(&self, path: &Path, range: Y) -> Result<()>
    where
        Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let page = SVGBackend::new(path, (900, 500)).into_drawing_area();
        page.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&page)
            .caption(self.title, ("sans-serif", 18))
            .margin(16)
            .x_label_area_size(48)
            .y_label_area_size(80)
            .build_cartesian_2d(-1..self.ticks.len() as i32, range)?;
        let tick = |at: &i32| self.ticks.get(usize::try_from(*at).ok()?).cloned();
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .label_style(("sans-serif", 15))
            .x_labels(self.ticks.len() + 2)
            .x_label_formatter(&|at| tick(at).unwrap_or_default())
            .y_label_formatter(&|&value| format!("{}", value as f32))
            .x_desc(self.x_label)
            .y_desc(self.y_label)
            .draw()?;
        for ((name, values), colour) in self.series.iter().zip(COLOURS.iter().cycle()) {
            let points = values.iter().map(|&(at, value)| (at as i32, value));
            if self.joined {
                chart.draw_series(LineSeries::new(points.clone(), colour.stroke_width(2)))?;
            }
            let dots = chart.draw_series(points.map(|at| Circle::new(at, 4, colour.filled())))?;
            dots.label(*name).legend(|(x, y)| Circle::new((x + 12, y), 4, colour.filled()));
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperLeft)
            .label_font(("sans-serif", 15))
            .background_style(WHITE.mix(0.8))
            .draw()?;
        Ok(page.present()?)
    }
}
