//! Audits as one HTML page, with no script and nothing to fetch.

use pdfa_core::internal::{counted, markup, percent};

use super::wording::Rows;
use crate::audit::results::{Audit, Bin, Probability, Sides};

const SIDES: [&str; 2] = ["constrained", "conditioned"];

const LEGEND: &str = "<p><b class=constrained>Constrained</b> is what a decoder samples, with each \
    step masked and normalised. <b class=conditioned>Conditioned</b> is the model's own preference \
    among the allowed texts. A solid bar is the estimate, and a pale one reaches to the upper bound.";

/// A page with each audit's two distributions side by side.
pub fn page(audits: &[Audit]) -> String {
    let source = audits.first().map_or(String::new(), |at| markup(&at.description.source));
    let (style, articles) = (include_str!("page.css"), audits.iter().map(article));
    format!(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
         <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
         <title>Audit of {source}</title>\n<style>\n{style}</style>\n\
         <h1>What the model says</h1>\n{LEGEND}\n{}</html>\n",
        articles.collect::<String>()
    )
}

fn article(audit: &Audit) -> String {
    let Audit { description, valid, distance, .. } = audit;
    let facts = [
        ("Model", Some(description.source.clone())),
        ("Prompt", description.prompt.as_ref().map(ToString::to_string)),
        ("Constraint", description.constraint.clone().or(Some("none".to_owned()))),
        ("Decoding", description.decoding.clone()),
        ("Valid", Some(format!("{valid} of the unmasked model's probability"))),
        ("Distance", Some(format!("{distance} between the two, in L1 (0 to 2)"))),
    ];
    let fact =
        |(name, value): (_, Option<String>)| Some(format!("<dt>{name}<dd>{}\n", markup(&value?)));
    let facts = String::from_iter(facts.into_iter().filter_map(fact));
    let mut html = format!("<article>\n<dl>\n{facts}</dl>\n");
    html += &table("Events", audit.event_rows());
    for field in &audit.fields {
        html += &match field.values.is_empty() {
            true => format!("<h2>{}</h2>\n", prose(&field.to_string())),
            false => table(&field.to_string(), field.rows()),
        };
    }
    html += &histogram(&audit.histogram);
    html += &table("Likeliest texts found", audit.text_rows());
    html.extend(audit.caveat().map(|caveat| format!("<p>{caveat}.\n")));
    if !audit.bends.is_empty() {
        let bends = audit.bends.iter().map(|bend| format!("<li>{}\n", prose(&bend.to_string())));
        let bends = String::from_iter(bends);
        html += &format!("<h2>Where the mask bends most</h2>\n<ol>\n{bends}</ol>\n");
    }
    let queries = counted(audit.queries, "query");
    let draws = Some(audit.draws).filter(|&count| count > 0);
    let draws = draws.map_or(String::new(), |count| format!(" and {}", counted(count, "draw")));
    html + &format!("<footer>{queries}{draws}; {}.</footer>\n</article>\n", audit.status)
}

/// A sentence, with what it has between backticks as code.
fn prose(sentence: &str) -> String {
    let parts = sentence.split('`').map(markup).enumerate();
    parts
        .map(|(at, part)| if at % 2 == 1 { format!("<code>{part}</code>") } else { part })
        .collect()
}

/// The length of a solid bar.
fn solid(p: Probability) -> f64 {
    p.estimate_or_low()
}

fn both(sides: Sides) -> impl Iterator<Item = (&'static str, Probability)> {
    SIDES.into_iter().zip([sides.constrained, sides.conditioned])
}

/// The greatest estimate, which gets a bar of full length.
fn scale(all: impl Iterator<Item = Sides>) -> f64 {
    all.flat_map(both).map(|side| solid(side.1)).fold(f64::MIN_POSITIVE, f64::max)
}

fn table(title: &str, rows: Rows) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let scale = scale(rows.iter().map(|row| row.1)).max(0.01);
    let mut html = format!(
        "<h2>{}</h2>\n<table>\n<thead><tr><td><th class=constrained>Constrained\
         <th class=conditioned>Conditioned\n<tbody>\n",
        prose(title)
    );
    for (label, sides) in rows {
        html += &format!("<tr><th scope=row>{}", markup(&label));
        for (side, p) in both(sides) {
            let [likely, most] = [solid(p), p.high].map(|x| 100.0 * (x / scale).min(1.0));
            html += &format!(
                "<td class={side}><svg aria-hidden=true><rect class=open width={most:.2}% \
                 height=100% /><rect width={likely:.2}% height=100% /></svg>{p}\n"
            );
        }
    }
    html + "</table>\n"
}

/// The constrained side above the conditioned one, on one scale.
fn histogram(bins: &[Bin]) -> String {
    const HEIGHT: f64 = 130.0;
    let Some(first) = bins.first() else { return String::new() };
    let scale = scale(bins.iter().map(|bin| bin.sides));
    let (step, width) = (first.to - first.from, 100.0 / bins.len() as f64);
    let decimals = (-step.log10() - 1e-6).ceil().max(0.0) as usize;
    let is_single = step == 1.0;
    let label = |bin: &Bin| match is_single {
        true => format!("{:.0}", bin.from),
        false => format!("{:.decimals$} to under {:.decimals$}", bin.from, bin.to),
    };
    let mut html = "<h2>The texts as numbers</h2>\n".to_owned();
    for (index, side) in SIDES.into_iter().enumerate() {
        let of = |bin: &Bin| [bin.sides.constrained, bin.sides.conditioned][index];
        let shown = percent(bins.iter().map(|bin| solid(of(bin))).sum::<f64>().min(1.0));
        html += &format!(
            "<figure class={side}><figcaption><b>{side}</b>: the bars come to {shown}, and the \
             upper line is at {}</figcaption>\n<svg height={} role=img aria-label=\"{side} \
             histogram\"><line x2=100% /><line x2=100% y1={HEIGHT} y2={HEIGHT} />\n",
            percent(scale),
            HEIGHT + 30.0
        );
        let every =
            [1, 2, 5, 10, 20].into_iter().find(|every| bins.len() <= 11 * every).unwrap_or(20);
        for (at, bin) in bins.iter().enumerate() {
            let (p, x) = (of(bin), at as f64 * width);
            html += &format!("<g><title>{}: {p}</title>", label(bin));
            for (class, value) in [(" class=open", p.high), ("", solid(p))] {
                let height = HEIGHT * (value / scale).min(1.0);
                let (width, y) = (0.85 * width, HEIGHT - height);
                html += &format!(
                    "<rect{class} x={x:.2}% y={y:.1} width={width:.2}% height={height:.1} />"
                );
            }
            if (bin.from / step).round() as i64 % every as i64 == 0 {
                let (x, y) = (x + if is_single { 0.425 * width } else { 0.0 }, HEIGHT + 15.0);
                let from = format!("{:.decimals$}", bin.from);
                html += &format!("<text x={x:.2}% y={y} text-anchor=middle>{from}</text>");
            }
            html += "</g>\n";
        }
        html += "</svg></figure>\n";
    }
    html
}
