//! Installing the programs that the benchmarks compare with.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::workspace;

/// What pip installs for each peer.
const PEERS: &[&[&str]] = &[
    &["pymodelextractor==0.38.2"],
    &["pythautomata"],
    &["aalpy"],
    &["transformers", "torch"],
    &["outlines"],
    &["genlm-control==0.4.1"],
    &["drain3"],
    &["scikit-learn"],
    &["pm4py"],
];

/// Installs what it can into a virtual environment under `target`, and gives its Python.
pub fn install() -> Result<PathBuf> {
    let folder = workspace::metadata()?.target_directory.join("peers");
    let python = folder.join("bin/python");
    if !python.exists() {
        // pymodelextractor needs Python 3.10. The variable lets pyenv find one that it has.
        let mut preferred = Command::new("python3.10");
        let create = |base: &mut Command| workspace::run(base.args(["-m", "venv"]).arg(&folder));
        create(preferred.env("PYENV_VERSION", "3.10"))
            .or_else(|_| create(&mut Command::new("python3")))
            .context("cannot make a virtual environment")?;
    }
    // One at a time, so that a peer that fails does not take the others with it.
    for &packages in PEERS {
        eprintln!("Installing {}", packages[0]);
        let mut pip = Command::new(&python);
        pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]);
        if workspace::run(pip.args(packages)).is_err() {
            eprintln!("{} did not install, and will be shown as not run.", packages[0]);
        }
    }
    Ok(python)
}
