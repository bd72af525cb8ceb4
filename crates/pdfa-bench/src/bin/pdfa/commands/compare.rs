//! `pdfa compare`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pdfa_core::Pdfa;
use pdfa_core::analysis::{CompareOptions, compare, compare_logs};
use pdfa_core::files::{could_be_model, looks_like_model};
use pdfa_core::internal::both;
use tempfile::TempDir;

use super::info::top_parser;
use crate::Usage;
use crate::options::traces::TraceOptions;
use crate::report::answers::{logs, models};
use crate::system::output::Output;
use crate::system::{input, signals, terminal};

/// Show where two logs or two models differ most, and by how much
#[derive(clap::Args)]
#[command(after_help = "\
For two logs, it names the activities that are new or gone, and tests whether the difference is more
than chance. For two models, it measures the L1 distance and the KL divergence.")]
pub struct Args {
    /// A trace file, or a model file
    a: PathBuf,
    /// Another of the same kind. Symbols are matched by name
    b: PathBuf,
    /// How many differences of each kind to list
    #[arg(long, default_value_t = 10, value_name = "N", value_parser = top_parser())]
    top: usize,
    /// Work this many times as hard for exact figures on models
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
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
        let Self { top, effort, seed, tokens, .. } = self;
        let options = CompareOptions { top, effort, seed, tokens };
        let inputs = both(|| Input::open(&self.a), || Input::open(&self.b));
        match (&inputs.0?, &inputs.1?) {
            (Input::Model(a), Input::Model(b)) => self.models([a, b], &options),
            (Input::Log(a, _), Input::Log(b, _)) => self.logs(&[a.clone(), b.clone()], &options),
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

    fn models(&self, [a, b]: [&Pdfa; 2], options: &CompareOptions) -> Result<()> {
        let spinner = terminal::spinner("comparing");
        let found = compare(a, b, options)?;
        drop(spinner);
        if self.json {
            return Output::Standard.write_json(&found);
        }
        Output::Standard.write(|out| Ok(models::write(out, [a, b], &found)?))
    }

    fn logs(&self, paths: &[PathBuf], options: &CompareOptions) -> Result<()> {
        let samples = self.reading.read_apart(paths)?;
        for ((_, report), path) in samples.iter().zip([&self.a, &self.b]) {
            terminal::say(format_args!("read {} ({report})", input::name(path)));
        }
        let spinner = terminal::spinner("comparing");
        let found = compare_logs(&samples[0].0, &samples[1].0, options)?;
        drop(spinner);
        if self.json {
            return Output::Standard.write_json(&found);
        }
        Output::Standard.write(|out| Ok(logs::write(out, &found, self.top)?))
    }
}
