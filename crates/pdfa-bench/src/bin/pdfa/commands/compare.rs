//! `pdfa compare`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pdfa_bench::jobs::{self, CompareOptions, Explained};
use pdfa_core::Pdfa;
use pdfa_core::analysis::LogDifferences;
use pdfa_core::files::{could_be_model, looks_like_model};
use pdfa_core::internal::both;
use tempfile::TempDir;

use crate::Usage;
use crate::options::traces::TraceOptions;
use crate::system::output::Output;
use crate::system::terminal::{self, OnSignal};
use crate::system::{input, signals};

/// Show where two logs or two models differ most, and by how much
#[derive(clap::Args)]
#[command(after_help = "\
For two logs, it names the activities that are new or gone and the waits and values that changed,
and tests whether the difference is more than chance. For two models, it measures the L1 distance and the KL divergence.")]
pub struct Args {
    /// A trace file, or a model file
    pub a: PathBuf,
    /// Another of the same kind. Symbols are matched by name
    pub b: PathBuf,
    /// How many differences of each kind to list
    #[arg(long, default_value_t = 10, value_name = "N")]
    top: usize,
    /// Work this many times as hard for exact figures on models
    #[arg(long, default_value_t = 1, value_name = "N")]
    effort: u16,
    /// Compare two models' tokens, and not the texts that they spell
    #[arg(long)]
    tokens: bool,
    /// For the random splits of logs, and the estimates that very large, unlike models need
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print JSON, with every digit
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: TraceOptions,
}

/// What a file turned out to hold.
enum Input {
    Model(Box<Pdfa>),
    /// Where to read a log. A pipe can be read only once, so its text waits in a temporary folder.
    Log(PathBuf, #[expect(dead_code, reason = "dropping it removes the copy")] Option<TempDir>),
}

impl Input {
    fn open(path: &Path) -> Result<Self> {
        let is_file = path.is_file() && !input::is_standard(path);
        if is_file && matches!(File::open(path).and_then(could_be_model), Ok(false)) {
            return Ok(Self::Log(path.to_owned(), None));
        }
        let text = input::bytes(path)?;
        if looks_like_model(&text) || text.trim_ascii().is_empty() {
            let model = Pdfa::from_file_bytes(&text).with_context(|| input::name(path))?;
            return Ok(Self::Model(Box::new(model)));
        } else if is_file {
            return Ok(Self::Log(path.to_owned(), None));
        }
        let folder = TempDir::with_prefix("pdfa-")?;
        let name = PathBuf::from(input::name(path));
        let copy = folder.path().join(name.file_name().unwrap_or_default());
        let place = folder.path().to_owned();
        signals::on_abort(move || _ = fs::remove_dir_all(&place));
        fs::write(&copy, text)
            .with_context(|| format!("cannot keep a copy of {}", input::name(path)))?;
        Ok(Self::Log(copy, Some(folder)))
    }
}

impl Args {
    pub fn run(self) -> Result<()> {
        if input::is_standard(&self.a) && input::is_standard(&self.b) {
            return Err(Usage("only one file can come from standard input".to_owned()).into());
        }
        let (options, run) = (self.options()?, terminal::run(OnSignal::Abort));
        let inputs = both(|| Input::open(&self.a), || Input::open(&self.b));
        match (&inputs.0?, &inputs.1?) {
            (Input::Model(a), Input::Model(b)) => Output::Standard
                .write_answer(&jobs::compare_models([a, b], &options, &run)?, self.json),
            (Input::Log(a, _), Input::Log(b, _)) => {
                Output::Standard.write_answer(&self.logs(&[a.clone(), b.clone()])?, self.json)
            }
            (first, _) => {
                let is_model = matches!(first, Input::Model(_));
                let [model, other] = if is_model { [&self.a, &self.b] } else { [&self.b, &self.a] }
                    .map(|path| input::name(path));
                anyhow::bail!(
                    "{model} is a model, and {other} is not. Compare two logs or two models; \
                     `pdfa learn` makes a model of a log, and `pdfa score` checks a log against one"
                )
            }
        }
    }

    pub fn options(&self) -> Result<CompareOptions> {
        let Self { top, effort, seed, tokens, .. } = *self;
        let options = CompareOptions { top, effort, seed, tokens };
        options.check()?;
        Ok(options)
    }

    /// Compares the logs that are read from these two paths.
    pub fn logs(&self, paths: &[PathBuf]) -> Result<Explained<LogDifferences>> {
        let (options, run) = (self.options()?, terminal::run(OnSignal::Abort));
        let logs = self.reading.read_apart(paths)?;
        for (log, path) in logs.iter().zip([&self.a, &self.b]) {
            terminal::say(format_args!("read {} ({})", input::name(path), log.report()));
        }
        Ok(jobs::compare_logs([&logs[0], &logs[1]], &options, &run)?)
    }
}
