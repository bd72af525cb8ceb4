//! The command's options, as the package needs to know them, and their parser.

use std::ffi::OsString;

use clap::{Arg, ArgAction, CommandFactory, Parser};
use pyo3::prelude::*;

use crate::command::commands::Command;
use crate::{Cli, Usage};

/// One option of a subcommand.
#[derive(IntoPyObject)]
pub struct Described {
    /// Its long name, without the dashes in front.
    name: String,
    /// What its help calls the value, such as `FILE`. A switch has none.
    value: Option<String>,
    repeats: bool,
    help: String,
}

/// Every option of a subcommand.
#[pyfunction]
pub fn options(job: &str) -> Vec<Described> {
    let cli = Cli::command();
    let arguments = cli.find_subcommand(job).into_iter().flat_map(|job| job.get_arguments());
    arguments.filter_map(describe).collect()
}

fn describe(argument: &Arg) -> Option<Described> {
    let (action, mut help) = (argument.get_action(), argument.get_help()?.to_string());
    let value = argument.get_value_names().and_then(<[_]>::first).map(ToString::to_string);
    if let [default] = argument.get_default_values() {
        help += &format!(" [default: {}]", default.display());
    }
    Some(Described {
        name: argument.get_long()?.to_owned(),
        value: value.filter(|_| action.takes_values()),
        repeats: matches!(action, ArgAction::Append),
        help,
    })
}

/// Parses a subcommand's name and its arguments.
pub fn parse(arguments: Vec<OsString>) -> Result<Command, Usage> {
    let parsed = Cli::try_parse_from(["pdfa".into()].into_iter().chain(arguments));
    parsed.map(|cli| cli.command).map_err(|error| {
        // The paragraphs after the first are about the command line.
        let text = error.to_string();
        let problem = text.split("\n\n").next().unwrap_or_default();
        Usage(problem.trim_start_matches("error: ").to_owned())
    })
}
