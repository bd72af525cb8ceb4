//! `pdfa traces`.

use std::path::PathBuf;

use anyhow::Result;
use pdfa_bench::jobs;

use crate::options::traces::TraceOptions;
use crate::system::input;
use crate::system::output::Output;
use crate::system::terminal::{self, OnSignal};

/// Show the traces of files as they were read, as JSON lines
///
/// Each line is {"id": "o1", "trace": ["order", "pay"]}. A trace with no id of its own has its number.
/// "count", "label", and each event's "times" and "values" follow if the file gives them. A case that
/// the log's start or end has cut has "open": true, and "cut" says which end. Every command can read these lines.
#[derive(clap::Args)]
pub struct Args {
    /// The files, in any format for traces, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub traces: Vec<PathBuf>,
    /// Read them as `score` would for this model: with its templates, and cut as its log was
    #[arg(long, value_name = "MODEL")]
    pub model: Option<PathBuf>,
    /// Where to write the lines [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub reading: TraceOptions,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let inputs: Vec<_> = self.traces.iter().chain(&self.model).map(PathBuf::as_path).collect();
        let output = Output::new(self.output.as_deref(), &inputs)?;
        let model = self.model.as_deref().map(input::model).transpose()?;
        let mut file = self.reading.stream(&self.traces, model.as_ref().map(Into::into))?;
        let run = terminal::run(OnSignal::Abort);
        let summary = output.write(|out| Ok(jobs::traces(&mut file.reader, &run, out)?))?;
        drop(file);
        terminal::say(summary);
        Ok(())
    }
}
