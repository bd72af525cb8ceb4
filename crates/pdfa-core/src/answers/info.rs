//! The job `info`.

use std::io::{self, Write};

use super::wording::{trace, write_origin, write_texts};
use super::{Explained, check_top};
use crate::Pdfa;
use crate::analysis::{Extraction, Summary};
use crate::internal::{figure, grouped};
use crate::job::{JobError, Run};

/// The chart stops at this share of the traces that end, so that a long tail does not flatten it.
const CHARTED: f64 = 0.99;
const MOST_BARS: usize = 12;
const LONGEST_BAR: f64 = 40.0;

/// What to say of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InfoParams {
    /// How many of the likeliest traces to list.
    pub top: usize,
}

impl Default for InfoParams {
    fn default() -> Self {
        Self { top: 10 }
    }
}

/// Describes a model: its size, lengths, entropy and likeliest traces.
pub fn info(model: &Pdfa, params: &InfoParams, run: &Run) -> Result<Explained<Summary>, JobError> {
    check_top(params.top)?;
    run.begin("analysing")?;
    let summary = run.watch(|| Summary::new(model, params.top))?.map_err(JobError::input)?;
    Ok(Explained::new(summary, |out, summary, _| write(out, model, summary)))
}

fn write(out: &mut impl Write, model: &Pdfa, summary: &Summary) -> io::Result<()> {
    write_origin(out, model)?;
    match summary.provenance.as_ref().map(Extraction::is_partly_guessed) {
        Some(true) => writeln!(
            out,
            "\nThe automaton is partly guessed. Only the texts' probabilities hold for the source.\n"
        )?,
        Some(false) => writeln!(out)?,
        None => {}
    }
    writeln!(out, "States           {}", grouped(summary.states))?;
    writeln!(out, "Transitions      {}", grouped(summary.transitions))?;
    writeln!(out, "Symbols          {}", grouped(summary.symbols))?;
    match summary.termination_probability {
        _ if summary.terminates => writeln!(out, "Termination      1")?,
        0.0 => writeln!(out, "Termination      0 (no trace ends)")?,
        ending => {
            let (ending, endless) = (figure(ending), figure(1.0 - ending));
            writeln!(
                out,
                "Termination      {ending} (a trace never ends with probability {endless})"
            )?;
        }
    }
    writeln!(out, "Expected length  {}", figure(summary.expected_length))?;
    write!(out, "Entropy          {} bits a trace", figure(summary.entropy_bits))?;
    if summary.terminates {
        let per_symbol = figure(summary.entropy_bits / (summary.expected_length + 1.0));
        write!(out, ", {per_symbol} a symbol (the end counts as one)")?;
    }
    writeln!(out)?;
    write_lengths(out, summary)?;
    // One way to cut a text into tokens has only a part of that text's probability.
    let texts_suffice = model.separator().is_empty() || summary.provenance.is_some();
    if !texts_suffice && !summary.likeliest_traces.is_empty() {
        writeln!(out, "\nLikeliest traces")?;
        for likely in &summary.likeliest_traces {
            writeln!(out, "  {:>9}  {}", figure(likely.probability), trace(&likely.trace))?;
        }
    }
    summary.texts.iter().try_for_each(|texts| write_texts(out, texts))
}

fn write_lengths(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    let lengths = &summary.length_distribution;
    let Some(first) = lengths.iter().position(|&p| p > 0.0) else { return Ok(()) };
    let (mut end, mut charted) = (first, 0.0);
    while end < lengths.len() && charted < CHARTED * summary.termination_probability {
        (end, charted) = (end + 1, charted + lengths[end]);
    }
    let width = (end - first).div_ceil(MOST_BARS).max(1);
    let label = |from: usize, count: usize| match count {
        1 => from.to_string(),
        _ => format!("{from}-{}", from + count - 1),
    };
    let chunks = lengths[first..end].chunks(width).zip((first..).step_by(width));
    let mut bars: Vec<(String, f64)> =
        chunks.map(|(chunk, from)| (label(from, chunk.len()), chunk.iter().sum())).collect();
    if summary.termination_probability - charted > 1e-12 {
        bars.push((format!("{end}+"), summary.termination_probability - charted));
    }
    let highest = bars.iter().map(|bar| bar.1).fold(0.0, f64::max);
    let label_width = bars.iter().map(|bar| bar.0.len()).max().unwrap_or(0);
    writeln!(out, "\nLengths")?;
    for (label, probability) in bars {
        let bar = "█".repeat((LONGEST_BAR * probability / highest).round() as usize);
        let line = format!("  {:>9}  {label:label_width$}  {bar}", figure(probability));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
