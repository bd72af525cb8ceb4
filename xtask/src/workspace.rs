//! Asking Cargo about the workspace, and running programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

pub const LEARNERS: [&str; 2] = ["pdfa-sq-learner", "pdfa-omit-zero"];

/// The part of `cargo metadata` that the chores use.
#[derive(Deserialize)]
pub struct Metadata {
    pub packages: Vec<Package>,
    pub target_directory: PathBuf,
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    /// Of every kind, optional ones too.
    pub dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
pub struct Dependency {
    pub name: String,
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

pub fn metadata() -> Result<Metadata> {
    Ok(serde_json::from_str(&read(&mut cargo("metadata --no-deps --format-version 1"))?)?)
}

/// Cargo in the workspace's root, with these words as its first arguments.
pub fn cargo(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(root()).args(words.split_whitespace());
    command
}

/// Runs a command, which must succeed.
pub fn run(command: &mut Command) -> Result<()> {
    read(command.stdout(Stdio::inherit())).map(drop)
}

/// The standard output of a command, which must succeed.
pub fn read(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
