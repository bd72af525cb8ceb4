//! The wording that the answers share.

use std::io::{self, Write};

use crate::Pdfa;
use crate::analysis::{Bounds, RankedTexts};
use crate::escape::EMPTY;
use crate::internal::{counted, figure, short};

/// The most characters of a name or a text, and the most symbols of a trace, that a line shows.
const LONGEST_TEXT: usize = 100;
const LONGEST_TRACE: usize = 40;

/// A name or a text with nothing in it that a terminal would hide or act on.
pub(super) fn visible(text: &str) -> String {
    if text.is_empty() { EMPTY.to_owned() } else { short(text, LONGEST_TEXT) }
}

/// A trace, from the names of its symbols.
pub(super) fn trace(names: &[String]) -> String {
    let words: Vec<_> =
        names.iter().take(LONGEST_TRACE).map(|name| short(name, LONGEST_TEXT)).collect();
    let line = words.join(if words.iter().any(|word| word.contains(' ')) { " → " } else { " " });
    match names.len() {
        0 => EMPTY.to_owned(),
        1..=LONGEST_TRACE => line,
        length => format!("{line} … ({})", counted(length, "symbol")),
    }
}

/// Bounds to three digits, rounded outwards so that they still hold; one figure if they round alike.
pub fn range(Bounds { lower, upper }: Bounds) -> String {
    let rounded = |bound: f64, round: fn(f64) -> f64| {
        let unit = 10f64.powf(bound.log10().floor() - 2.0);
        figure(if unit.is_normal() { round(bound / unit) * unit } else { bound })
    };
    if figure(lower) == figure(upper) {
        return figure(lower);
    }
    // The margins keep a bound such as 0.25, which is a little off in binary, from moving.
    let ends = [rounded(lower, |x| (x + 1e-9).floor()), rounded(upper, |x| (x - 1e-9).ceil())];
    ends.join(" to ")
}

/// A model's probability, or for an extracted model the bounds on its source's.
pub(super) fn supported(probability: f64, bounds: Option<Bounds>) -> String {
    bounds.map_or_else(|| figure(probability), range)
}

/// The width of a column of figures.
pub(super) fn width<'a>(cells: impl IntoIterator<Item = &'a String>) -> usize {
    cells.into_iter().map(|cell| cell.chars().count()).fold(9, usize::max)
}

/// Where a model came from, if it was extracted.
pub(super) fn write_origin(out: &mut impl Write, model: &Pdfa) -> io::Result<()> {
    for (label, value) in model.provenance().iter().flat_map(|record| record.describe()) {
        writeln!(out, "{label:20}{}", short(&value, 3 * LONGEST_TEXT))?;
    }
    Ok(())
}

pub(super) fn write_texts(out: &mut impl Write, texts: &RankedTexts) -> io::Result<()> {
    writeln!(out, "\nLikeliest texts")?;
    let listed = &texts.likeliest_texts;
    let figures: Vec<_> =
        listed.iter().map(|text| supported(text.probability, text.bounds)).collect();
    let width = width(&figures);
    for (text, figure) in listed.iter().zip(figures) {
        writeln!(out, "  {figure:>width$}  {}", visible(&text.text))?;
    }
    if texts.likeliest_texts_cut_short {
        writeln!(out, "  The search reached its limit of work before it found any more.")?;
    }
    Ok(())
}
