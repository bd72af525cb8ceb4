//! `pdfa sample`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use pdfa_core::traces::{Format, LinesWriter, write_text_line};
use pdfa_oracles::source::Constrained;
use pdfa_oracles::using::{Draw, Length, SampleError, has_tokens, is_extracted_text, sample};

use crate::Usage;
use crate::options::source::SourceOptions;
use crate::system::output::Output;
use crate::system::terminal;

/// Draw random traces, one a line
#[derive(clap::Args)]
pub struct Args {
    /// How many traces to draw
    #[arg(short = 'n', long, default_value_t = 10, value_name = "N")]
    count: u64,
    /// The same seed gives the same traces
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Fail if a draw has not stopped after N symbols [default: 100 million for a model file, else 1000]
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,
    /// Cut a draw after N symbols and write that prefix, as for a model that never stops
    #[arg(long, value_name = "N", conflicts_with = "max_length")]
    truncate: Option<usize>,
    /// Where to write them; a name in .jsonl gives JSON lines [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    source: SourceOptions,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let output = Output::new(self.output.as_deref(), &self.source.files())?;
        let wants_json = self.wants_json()?;
        let mut model = self.source.open()?;
        let (alphabet, separator) = (model.alphabet().clone(), model.separator().to_owned());
        let as_text = self.source.characters() || is_extracted_text(&model);
        output.write(|out| {
            if as_text {
                return self.draw(&mut model, |draw| {
                    Ok(write_text_line(&mut *out, &draw.text(&alphabet, &separator), wants_json)?)
                });
            }
            let mut lines = match wants_json {
                true => LinesWriter::json(out, &alphabet),
                false => LinesWriter::for_model(out, &alphabet, &separator),
            };
            self.draw(&mut model, |draw| Ok(lines.write(&draw.symbols)?))?;
            lines.finish()?;
            Ok(())
        })?;
        if has_tokens(&model) && !as_text {
            terminal::say("each word is a token; --characters writes plain text");
        }
        Ok(())
    }

    fn draw(
        &self,
        model: &mut Constrained,
        mut write: impl FnMut(&Draw) -> Result<()>,
    ) -> Result<()> {
        let length = self.truncate.map(Length::CutAt).or(self.max_length.map(Length::AtMost));
        let bar = terminal::progress("sampling", Some(self.count));
        let (mut drawn, mut cut) = (0u64, 0u64);
        let result = sample(model, self.count, length.unwrap_or_default(), self.seed, |draw| {
            (drawn, cut) = (drawn + 1, cut + u64::from(!draw.stopped));
            if drawn % 256 == 0 {
                bar.set_position(drawn);
            }
            write(draw)
        });
        drop(bar);
        result.map_err(|error| match error.downcast_ref() {
            Some(SampleError::Endless) => {
                anyhow!("{error}; draw prefixes of up to N symbols with --truncate N")
            }
            Some(SampleError::TooLong { .. }) => {
                anyhow!("{error}; raise --max-length, or draw prefixes with --truncate N")
            }
            _ => error,
        })?;
        if cut > 0 {
            terminal::say(format_args!(
                "{cut} of {drawn} draws were cut: they are prefixes, not whole traces"
            ));
        }
        Ok(())
    }

    /// The file must read back in the format that its name stands for.
    fn wants_json(&self) -> Result<bool, Usage> {
        match self.output.as_deref().and_then(Format::from_path) {
            None | Some(Format::Lines) => Ok(false),
            Some(Format::Jsonl) => Ok(true),
            Some(format) => Err(Usage(format!(
                "a file of that name would be read as {format}; sample writes .txt or .jsonl"
            ))),
        }
    }
}
