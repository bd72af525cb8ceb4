//! The `pdfa` command: a thin shell over the libraries, with a file for each subcommand.

mod commands;
mod options;
mod report;
mod system;

use std::io;
use std::process::ExitCode;

use clap::Parser;

use options::traces::advise;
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
    let with_advice = |error: anyhow::Error| error.downcast().map_or_else(|other| other, advise);
    match Cli::parse().command.run().map_err(with_advice) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::say(format_args!("error: {error:#}"));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
