//! `pdfa info`.

use std::f64::consts::LN_2;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use pdfa_core::Pdfa;
use pdfa_core::analysis::{Flow, LikelyTrace};
use pdfa_core::internal::grouped;
use serde::Serialize;

use crate::report::answers::{Figure, Names, Texts, both, top_parser};
use crate::system::output::Output;
use crate::system::{input, terminal};

/// The lengths go on until they have this share of the traces that end.
const COVERED: f64 = 0.999;
/// The chart stops sooner, so that a long tail does not flatten it.
const CHARTED: f64 = 0.99;
const MOST_BARS: usize = 12;
const LONGEST_BAR: f64 = 40.0;

/// Describe a model: its size, lengths, entropy and likeliest traces
#[derive(clap::Args)]
pub struct Args {
    /// A model file
    model: PathBuf,
    /// How many of the likeliest traces to list
    #[arg(long, default_value_t = 10, value_name = "N", value_parser = top_parser())]
    top: usize,
    /// Print JSON, with every digit
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Info<'a> {
    states: usize,
    transitions: usize,
    symbols: usize,
    terminates: bool,
    termination_probability: f64,
    expected_length: Figure,
    entropy: Figure,
    entropy_bits: Figure,
    length_distribution: Vec<f64>,
    /// The probability of ending after more symbols than the distribution lists.
    longer: f64,
    likeliest_traces: Vec<Likely<'a>>,
    /// Only if traces may share a text.
    #[serde(flatten)]
    texts: Option<Texts>,
}

#[derive(Serialize)]
struct Likely<'a> {
    trace: Names<'a>,
    probability: f64,
    log_probability: f64,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let model = input::model(&self.model)?;
        let info = Info::new(&model, self.top)?;
        if self.json {
            return Output::Standard.write_json(&info);
        }
        Output::Standard.write(|out| Ok(info.write(out)?))
    }
}

impl<'a> Info<'a> {
    fn new(model: &'a Pdfa, top: usize) -> Result<Self> {
        let _spinner = terminal::spinner("analysing");
        let (traces, figures) = both(
            || model.likeliest_traces(top),
            || -> Result<_> {
                let flow = Flow::new(model)?;
                Ok((model.length_distribution(COVERED * flow.termination_probability())?, flow))
            },
        );
        let (lengths, flow) = figures?;
        let ending = flow.termination_probability();
        let likely = |LikelyTrace { symbols, log_probability }| Likely {
            trace: Names::new(model.alphabet(), &symbols),
            probability: log_probability.exp(),
            log_probability,
        };
        let wants_texts = top > 0 && ending > 0.0 && model.may_share_texts();
        let texts = wants_texts.then(|| model.likeliest_texts(top)).transpose()?;
        Ok(Self {
            states: model.state_count(),
            transitions: model.transition_count(),
            symbols: model.alphabet().len(),
            terminates: flow.terminates(),
            // An empty sum is -0.
            termination_probability: ending + 0.0,
            expected_length: Figure(flow.expected_length()),
            entropy: Figure(flow.entropy() + 0.0),
            entropy_bits: Figure(flow.entropy() / LN_2 + 0.0),
            longer: (ending - lengths.iter().sum::<f64>()).max(0.0),
            length_distribution: lengths,
            likeliest_traces: traces?.into_iter().map(likely).collect(),
            texts: texts.map(|texts| Texts::new(texts, 1.0)),
        })
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "States           {}", grouped(self.states))?;
        writeln!(out, "Transitions      {}", grouped(self.transitions))?;
        writeln!(out, "Symbols          {}", grouped(self.symbols))?;
        match self.termination_probability {
            _ if self.terminates => writeln!(out, "Termination      1")?,
            0.0 => writeln!(out, "Termination      0 (no trace ends)")?,
            ending => {
                let (ending, endless) = (Figure(ending), Figure(1.0 - ending));
                writeln!(
                    out,
                    "Termination      {ending} (a trace never ends with probability {endless})"
                )?;
            }
        }
        writeln!(out, "Expected length  {}", self.expected_length)?;
        write!(out, "Entropy          {} bits a trace", self.entropy_bits)?;
        if self.terminates {
            let per_symbol = Figure(self.entropy_bits.0 / (self.expected_length.0 + 1.0));
            write!(out, ", {per_symbol} a symbol (the end counts as one)")?;
        }
        writeln!(out)?;
        self.write_lengths(out)?;
        if !self.likeliest_traces.is_empty() {
            writeln!(out, "\nLikeliest traces")?;
        }
        for Likely { trace, probability, .. } in &self.likeliest_traces {
            writeln!(out, "  {:>9}  {trace}", Figure(*probability))?;
        }
        self.texts.iter().try_for_each(|texts| texts.write(out))
    }

    fn write_lengths(&self, out: &mut impl Write) -> io::Result<()> {
        let lengths = &self.length_distribution;
        let Some(first) = lengths.iter().position(|&p| p > 0.0) else { return Ok(()) };
        let (mut end, mut charted) = (first, 0.0);
        while end < lengths.len() && charted < CHARTED * self.termination_probability {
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
        if self.termination_probability - charted > 1e-12 {
            bars.push((format!("{end}+"), self.termination_probability - charted));
        }
        let highest = bars.iter().map(|bar| bar.1).fold(0.0, f64::max);
        let label_width = bars.iter().map(|bar| bar.0.len()).max().unwrap_or(0);
        writeln!(out, "\nLengths")?;
        for (label, probability) in bars {
            let bar = "█".repeat((LONGEST_BAR * probability / highest).round() as usize);
            let line = format!("  {:>9}  {label:label_width$}  {bar}", Figure(probability));
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
