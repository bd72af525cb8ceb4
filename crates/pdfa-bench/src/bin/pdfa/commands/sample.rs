//! `pdfa sample`.

use std::path::PathBuf;

use anyhow::Result;
use pdfa_core::escape::{EMPTY, escape};
use pdfa_core::{Sampler, seeded};
use std::io::Write;

use crate::output::Output;
use crate::{input, terminal};

/// Draw random traces
#[derive(clap::Args)]
pub struct Args {
    /// A model file
    source: PathBuf,
    /// How many traces to draw
    #[arg(short = 'n', long, default_value_t = 10, value_name = "N")]
    count: u64,
    /// The same seed gives the same traces
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Where to write them [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let output = Output::new(self.output.as_deref(), &[&self.source])?;
        let model = input::model(&self.source)?;
        let (sampler, mut random, mut trace) =
            (Sampler::new(&model), seeded(self.seed), Vec::new());
        let bar = terminal::progress("sampling", Some(self.count));
        output.write(|out| {
            for _ in 0..self.count {
                sampler.draw(&mut random, 10_000_000, &mut trace)?;
                let words: Vec<_> =
                    trace.iter().map(|&s| escape(model.alphabet().name(s))).collect();
                writeln!(out, "{}", if trace.is_empty() { EMPTY.into() } else { words.join(" ") })?;
                bar.inc(1);
            }
            Ok(())
        })
    }
}
