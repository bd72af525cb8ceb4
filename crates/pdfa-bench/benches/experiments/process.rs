//! Running `pdfa` and the peers as whole processes, and measuring them.

use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use wait4::Wait4;

use crate::Context;

const STOPWATCH: &str = "--stopwatch";

/// What one run of a program took.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usage {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
}

/// A child's peak memory includes its parent's at the start, so a fresh, small copy of this
/// program starts each measured one. This is that copy's work, if it is one.
pub fn serve_as_stopwatch() -> Option<Result<()>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [flag, output, program, arguments @ ..] = &arguments[..] else { return None };
    (flag == STOPWATCH).then(|| {
        let output = File::create(output)?;
        let start = Instant::now();
        let used = Command::new(program).args(arguments).stdout(output).spawn()?.wait4()?;
        ensure!(used.status.success(), "{} ended with {}", program.display(), used.status);
        let usage = Usage {
            wall_seconds: start.elapsed().as_secs_f64(),
            cpu_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
            peak_megabytes: used.rusage.maxrss as f64 / 1e6,
        };
        Ok(serde_json::to_writer(std::io::stdout(), &usage)?)
    })
}

impl Context {
    /// A path in a folder that is removed at the end.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Runs the release `pdfa`.
    pub fn pdfa(&self, arguments: &[&dyn AsRef<OsStr>]) -> Result<Usage> {
        self.measure(Path::new(env!("CARGO_BIN_EXE_pdfa")), arguments)
    }

    /// Runs any program.
    pub fn measure(&self, program: &Path, arguments: &[&dyn AsRef<OsStr>]) -> Result<Usage> {
        let mut stopwatch = Command::new(std::env::current_exe()?);
        stopwatch.arg(STOPWATCH).arg(self.scratch("stdout")).arg(program);
        let output = stopwatch.args(arguments.iter().map(|argument| argument.as_ref())).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    /// The standard output of the last program that ran.
    pub fn printed(&self) -> Result<String> {
        Ok(std::fs::read_to_string(self.scratch("stdout"))?)
    }

    /// The JSON that a script in `benches/peers` prints, or `None` if peers were not asked for
    /// or this one cannot run.
    pub fn peer(&self, script: &str, arguments: &[&dyn AsRef<OsStr>]) -> Option<serde_json::Value> {
        let python = self.python.as_ref()?;
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../benches/peers").join(script);
        let arguments = [&[&path as &dyn AsRef<OsStr>], arguments].concat();
        let answer = self
            .measure(python, &arguments)
            .and_then(|_| Ok(serde_json::from_str(&self.printed()?)?));
        answer.inspect_err(|error| eprintln!("{script} did not run: {error:#}")).ok()
    }
}
