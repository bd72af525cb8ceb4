//! The page's bars. A bar is solid up to the lower bound and pale up to the upper one, and a mark
//! shows an estimate from draws.

use pdfa_core::internal::percent;

use crate::audit::results::{Bin, Probability, Sides};

/// The marks of the scale that every [`bar`] is on.
pub(super) const SCALE: &str =
    "<span class=scale><span>0</span><span>0.5</span><span>1</span></span>";

/// One column of figures: its class, its heading, and the side that it shows.
pub(super) type Column = (&'static str, &'static str, fn(&Sides) -> Probability);

pub(super) fn bar(p: Probability) -> String {
    let [low, high] = [p.low, p.high].map(|x| 100.0 * x);
    let mark = p.drawn_estimate().map_or(String::new(), |(estimate, [from, to])| {
        let [at, from, to] = [estimate, from, to].map(|x| 100.0 * x);
        format!(
            "<line class=mark x1={from:.2}% x2={to:.2}% y1=50% y2=50% />\
             <line class=mark x1={at:.2}% x2={at:.2}% y2=100% />"
        )
    });
    format!(
        "<svg aria-hidden=true><rect class=open width={high:.2}% height=100% />\
         <rect width={low:.2}% height=100% />{mark}</svg>"
    )
}

/// A histogram for each column, one above the other, on one scale.
pub(super) fn histograms(bins: &[Bin], columns: &[Column]) -> String {
    const HEIGHT: f64 = 130.0;
    let Some(first) = bins.first() else { return String::new() };
    let likely = |p: Probability| p.drawn_estimate().map_or(p.low, |drawn| drawn.0);
    let all = bins.iter().flat_map(|bin| columns.iter().map(|column| column.2(&bin.sides)));
    let tallest = all.map(likely).fold(0.0, f64::max);
    let scale =
        [0.01, 0.02, 0.05, 0.1, 0.2, 0.5].into_iter().find(|&top| top >= tallest).unwrap_or(1.0);
    let height = |value: f64| HEIGHT * (value / scale).min(1.0);

    let (step, width) = (first.to - first.from, 100.0 / bins.len() as f64);
    let decimals = (-step.log10() - 1e-6).ceil().max(0.0) as usize;
    let is_single = step == 1.0;
    let label = |bin: &Bin| match is_single {
        true => format!("{:.0}", bin.from),
        false => format!("{:.decimals$} to under {:.decimals$}", bin.from, bin.to),
    };
    let every = [1, 2, 5, 10, 20].into_iter().find(|every| bins.len() <= 11 * every).unwrap_or(20);
    let mut html = "<h2>The texts as numbers</h2>\n".to_owned();
    for (class, heading, side) in columns {
        let shown = percent(bins.iter().map(|bin| side(&bin.sides).low).sum::<f64>().min(1.0));
        html += &format!(
            "<figure class={class}><figcaption><b>{heading}</b>: the solid bars come to {shown}\
             </figcaption>\n<svg height={} role=img aria-label=\"{heading} histogram\">\
             <text y=-4>{scale}</text><line x2=100% /><line x2=100% y1={HEIGHT} y2={HEIGHT} />\n",
            HEIGHT + 30.0
        );
        for (at, bin) in bins.iter().enumerate() {
            let (p, x, width) = (side(&bin.sides), at as f64 * width, 0.85 * width);
            html += &format!("<g><title>{}: {p}</title>", label(bin));
            for (class, height) in [(" class=open", height(p.high)), ("", height(p.low))] {
                let y = HEIGHT - height;
                html += &format!(
                    "<rect{class} x={x:.2}% y={y:.1} width={width:.2}% height={height:.1} />"
                );
            }
            if let Some((estimate, _)) = p.drawn_estimate() {
                let (y, end) = (HEIGHT - height(estimate), x + width);
                html += &format!("<line class=mark x1={x:.2}% x2={end:.2}% y1={y:.1} y2={y:.1} />");
            }
            if (bin.from / step).round() as i64 % every as i64 == 0 {
                let (x, y) = (x + if is_single { width / 2.0 } else { 0.0 }, HEIGHT + 15.0);
                let from = format!("{:.decimals$}", bin.from);
                html += &format!("<text x={x:.2}% y={y} text-anchor=middle>{from}</text>");
            }
            html += "</g>\n";
        }
        html += "</svg></figure>\n";
    }
    html
}
