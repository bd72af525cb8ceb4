//! The `pdfa` command: a thin shell over the libraries, with a file for each subcommand.

pub(crate) mod commands;
pub(crate) mod options;
pub(crate) mod system;

use std::ffi::OsString;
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
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: commands::Command,
}

/// Options that make no sense, found after they were parsed. The exit status is 2.
#[derive(Debug)]
pub(crate) struct Usage(pub String);

impl std::fmt::Display for Usage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

fn main() -> ExitCode {
    run(std::env::args_os()).into()
}

/// Runs the command, and gives its exit status.
pub(crate) fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let result = Cli::parse_from(arguments).command.run();
    terminal::clear();
    let Some(error) = result.err().filter(|error| !is_closed_pipe(error)) else {
        return 0;
    };
    if error.is::<options::verdicts::Anomalous>() {
        return 3;
    }
    let (error, message) = explain(error, Spelling::Flags);
    terminal::say(format_args!("error: {message}"));
    if is_usage(&error) { 2 } else { 1 }
}

/// The error as a job's if it can be, and its whole message.
pub(crate) fn explain(error: anyhow::Error, spelling: Spelling) -> (anyhow::Error, String) {
    let error = as_job_error::<TraceError>(as_job_error::<InvalidParameter>(error));
    let error = as_job_error::<JobError>(error);
    let causes: Vec<_> = error.chain().map(|cause| spelled(cause, spelling)).collect();
    (error, causes.join(": "))
}

/// Whether an error that was [explained](explain) is the fault of the options.
pub(crate) fn is_usage(error: &anyhow::Error) -> bool {
    error.is::<Usage>() || matches!(error.downcast_ref(), Some(jobs::Error::Usage(_)))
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

fn spelled(cause: &(dyn std::error::Error + 'static), spelling: Spelling) -> String {
    match (cause.downcast_ref::<jobs::Error>(), cause.downcast_ref::<Message>()) {
        (Some(error), _) => error.explain(spelling),
        (_, Some(message)) => message.explain(spelling).to_owned(),
        _ => cause.to_string(),
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
