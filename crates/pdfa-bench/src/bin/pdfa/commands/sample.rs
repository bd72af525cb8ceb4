//! `pdfa sample`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use pdfa_core::traces::{Format, LinesWriter};
use pdfa_core::{Pdfa, Sampler, Symbol, seeded};
use pdfa_oracles::LanguageModel;
use pdfa_oracles::using::generate;

use crate::Usage;
use crate::options::source::{Source, SourceOptions};
use crate::system::output::Output;
use crate::system::terminal;

const AUTOMATON_MAX_LENGTH: usize = 100_000_000;
const MODEL_MAX_LENGTH: usize = 1_000;

/// Draw random traces, one a line
#[derive(clap::Args)]
pub struct Args {
    /// How many traces to draw
    #[arg(short = 'n', long, default_value_t = 10, value_name = "N")]
    count: u64,
    /// The same seed gives the same traces
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Fail if a draw has not stopped after N symbols [default: 100 million for a model file, else 1000]
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,
    /// Cut a draw after N symbols and write that prefix, as for a model that never stops
    #[arg(long, value_name = "N", conflicts_with = "max_length")]
    truncate: Option<usize>,
    /// Where to write them; a name in .jsonl gives JSON lines [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    source: SourceOptions,
}

/// Takes a draw, and whether it stopped.
trait Sink: FnMut(&[Symbol], bool) -> Result<()> {}
impl<F: FnMut(&[Symbol], bool) -> Result<()>> Sink for F {}

impl Args {
    pub fn run(self) -> Result<()> {
        let output = Output::new(self.output.as_deref(), &self.source.files())?;
        let wants_json = self.wants_json()?;
        let source = self.source.open()?;
        let bar = terminal::progress("sampling", Some(self.count));
        let (mut drawn, mut cut) = (0u64, 0u64);
        output.write(|out| {
            let writer = if wants_json { LinesWriter::json } else { LinesWriter::new };
            let mut lines = writer(out, source.alphabet());
            let sink = |trace: &[Symbol], stopped: bool| {
                (drawn, cut) = (drawn + 1, cut + u64::from(!stopped));
                ensure!(
                    stopped || self.truncate.is_some(),
                    "draw {drawn} had not stopped after {} symbols; raise --max-length, or draw prefixes with --truncate N",
                    trace.len()
                );
                if drawn % 256 == 0 {
                    bar.set_position(drawn);
                }
                Ok(lines.write(trace)?)
            };
            match source {
                Source::Automaton { model, .. } => self.by_automaton(&model, sink)?,
                Source::Model(mut model) => self.by_asking(&mut model, sink)?,
            }
            lines.finish()?;
            Ok(())
        })?;
        drop(bar);
        if cut > 0 {
            terminal::say(format_args!(
                "{cut} of {drawn} draws were cut: they are prefixes, not whole traces"
            ));
        }
        Ok(())
    }

    /// The file must read back in the format that its name stands for.
    fn wants_json(&self) -> Result<bool, Usage> {
        match self.output.as_deref().and_then(Format::from_path) {
            None | Some(Format::Lines) => Ok(false),
            Some(Format::Jsonl) => Ok(true),
            Some(format) => Err(Usage(format!(
                "a file of that name would be read as {format}; sample writes .txt or .jsonl"
            ))),
        }
    }

    fn by_automaton(&self, model: &Pdfa, mut sink: impl Sink) -> Result<()> {
        let cap = self.truncate.or(self.max_length);
        let always_may_stop = || model.states().all(|state| model.stop(state) > 0.0);
        ensure!(
            cap.is_some() || always_may_stop() || model.terminates()?,
            "this model may never stop; draw prefixes of up to N symbols with --truncate N"
        );
        let (sampler, mut random, mut trace) = (Sampler::new(model), seeded(self.seed), Vec::new());
        (0..self.count).try_for_each(|_| {
            let stopped =
                sampler.draw(&mut random, cap.unwrap_or(AUTOMATON_MAX_LENGTH), &mut trace).is_ok();
            sink(&trace, stopped)
        })
    }

    fn by_asking(&self, model: &mut dyn LanguageModel, mut sink: impl Sink) -> Result<()> {
        let cap = self.truncate.or(self.max_length).unwrap_or(MODEL_MAX_LENGTH);
        let (mut random, mut left) = (seeded(self.seed), self.count);
        // A small first round shows cheaply if the model never stops; large ones share more prefixes.
        let mut round = 16;
        while left > 0 {
            let draws = generate(model, left.min(round) as usize, cap, &mut random)?;
            draws.iter().try_for_each(|draw| sink(&draw.symbols, draw.stopped))?;
            (left, round) = (left.saturating_sub(round), 8_192);
        }
        Ok(())
    }
}
