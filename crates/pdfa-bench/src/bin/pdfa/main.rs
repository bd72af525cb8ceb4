//! The `pdfa` command: a thin shell over the libraries, with a file for each subcommand.

mod commands;
mod options;
mod system;

use std::io;
use std::process::ExitCode;

use clap::Parser;
use pdfa_bench::jobs::{self, Spelling};
use pdfa_core::job::{InvalidParameter, JobError, Message};
use pdfa_core::traces::TraceError;

use system::terminal;

/// Learn small probabilistic automata from traces or from a language model, and use them.
#[derive(Parser)]
#[command(name = "pdfa", version, propagate_version = true, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Options that make no sense, found after they were parsed. The exit status is 2.
#[derive(Debug)]
struct Usage(String);

impl std::fmt::Display for Usage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

fn main() -> ExitCode {
    let result = Cli::parse().command.run();
    terminal::clear();
    let Some(error) = result.err().filter(|error| !is_closed_pipe(error)) else {
        return ExitCode::SUCCESS;
    };
    let error = as_job_error::<TraceError>(as_job_error::<InvalidParameter>(error));
    let error = as_job_error::<JobError>(error);
    let causes: Vec<_> = error.chain().map(with_flags).collect();
    terminal::say(format_args!("error: {}", causes.join(": ")));
    let is_usage =
        error.is::<Usage>() || matches!(error.downcast_ref(), Some(jobs::Error::Usage(_)));
    ExitCode::from(if is_usage { 2 } else { 1 })
}

/// Turns an error of the type `E` into a job's, which knows how to spell its options.
fn as_job_error<E>(error: anyhow::Error) -> anyhow::Error
where
    E: std::error::Error + Into<jobs::Error> + Send + Sync + 'static,
{
    error
        .downcast::<E>()
        .map_or_else(|other| other, |error| anyhow::Error::new::<jobs::Error>(error.into()))
}

fn with_flags(cause: &(dyn std::error::Error + 'static)) -> String {
    match (cause.downcast_ref::<jobs::Error>(), cause.downcast_ref::<Message>()) {
        (Some(error), _) => error.explain(Spelling::Flags),
        (_, Some(message)) => message.explain(Spelling::Flags).to_owned(),
        _ => cause.to_string(),
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
