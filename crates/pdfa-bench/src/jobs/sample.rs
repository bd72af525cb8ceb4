//! Drawing traces from a source.

use std::io::Write;

use pdfa_core::Alphabet;
use pdfa_core::job::{Cell, ColumnType, InvalidParameter, Message, Run, Spelling, Table};
use pdfa_core::traces::{LinesWriter, write_text_line};
use pdfa_oracles::source::{Constrained, Request, Source};
use pdfa_oracles::using::{self, Draw, Length, SampleError, has_tokens, is_extracted_text};

use super::Error;

/// What to [`sample`].
#[derive(Clone, Debug)]
pub struct SampleParams {
    /// The prompt, the constraint and the decoding.
    pub request: Request,
    /// How many traces to draw: 10 by default.
    pub count: u64,
    /// The same seed gives the same traces.
    pub seed: u64,
    /// Fails if a draw has not stopped after this many symbols: by default 1,000, or 100 million
    /// for an automaton.
    pub max_length: Option<usize>,
    /// Cuts a draw after this many symbols instead.
    pub truncate: Option<usize>,
}

impl Default for SampleParams {
    fn default() -> Self {
        Self { request: Request::default(), count: 10, seed: 0, max_length: None, truncate: None }
    }
}

/// Drawn traces. Their [`Table`] has each one's text, and whether the model stopped there.
#[derive(Clone, Debug)]
pub struct Samples {
    /// The traces.
    pub draws: Vec<Draw>,
    /// Their symbols.
    pub alphabet: Alphabet,
    /// What stands between symbols in a text.
    pub separator: String,
    /// What to say of them.
    pub summary: SampleSummary,
}

/// What there is to say of some draws.
#[derive(Clone, Copy, Debug)]
pub struct SampleSummary {
    drawn: u64,
    cut: u64,
    /// Whether they were written with a space between tokens.
    is_in_tokens: bool,
}

/// Draws traces.
pub fn sample(source: &mut Source, params: &SampleParams, run: &Run) -> Result<Samples, Error> {
    let (mut model, mut draws) = (params.model(source, run)?, Vec::new());
    let summary = params.draw(&mut model, run, |draw| {
        draws.push(draw.clone());
        Ok(())
    })?;
    let (alphabet, separator) = (model.alphabet().clone(), model.separator().to_owned());
    Ok(Samples { draws, alphabet, separator, summary })
}

/// Like [`sample`], but writes each trace as a line, or a line of JSON, and keeps none.
pub fn write_samples(
    source: &mut Source,
    params: &SampleParams,
    run: &Run,
    out: &mut impl Write,
    as_json: bool,
) -> Result<SampleSummary, Error> {
    let mut model = params.model(source, run)?;
    let (alphabet, separator) = (model.alphabet().clone(), model.separator().to_owned());
    if params.request.characters || is_extracted_text(&model) {
        return params.draw(&mut model, run, |draw| {
            Ok(write_text_line(&mut *out, &draw.text(&alphabet, &separator), as_json)?)
        });
    }
    let mut lines = match as_json {
        true => LinesWriter::json(out, &alphabet),
        false => LinesWriter::for_model(out, &alphabet, &separator),
    };
    let summary = params.draw(&mut model, run, |draw| Ok(lines.write(&draw.symbols)?))?;
    lines.finish()?;
    Ok(SampleSummary { is_in_tokens: has_tokens(&model), ..summary })
}

impl SampleParams {
    /// Draws are of the source's own symbols. Their texts are what characters would give.
    fn model<'s>(&self, source: &'s mut Source, run: &Run) -> Result<Constrained<'s>, Error> {
        let has_one_cap = self.truncate.and(self.max_length).is_none();
        InvalidParameter::check("truncate", has_one_cap, "the only limit on a draw's length")?;
        Ok(source.constrained(&Request { characters: false, ..self.request.clone() }, run)?)
    }

    fn draw(
        &self,
        model: &mut Constrained<'_>,
        run: &Run,
        mut take: impl FnMut(&Draw) -> Result<(), Error>,
    ) -> Result<SampleSummary, Error> {
        let length = self.truncate.map(Length::CutAt).or(self.max_length.map(Length::AtMost));
        let mut cut = 0;
        using::sample(model, self.count, length.unwrap_or_default(), self.seed, run, |draw| {
            cut += u64::from(!draw.stopped);
            take(draw)
        })?;
        Ok(SampleSummary { drawn: self.count, cut, is_in_tokens: false })
    }
}

impl From<SampleError> for Error {
    fn from(error: SampleError) -> Self {
        if let SampleError::Model(error) = error {
            return error.into();
        }
        Self::Input(Message::new(|spelling| {
            let (truncate, most) =
                (spelling.number("truncate", "N"), spelling.option("max_length"));
            match error {
                SampleError::Endless => {
                    format!("{error}; draw prefixes of up to N symbols with {truncate}")
                }
                SampleError::TooLong { .. } => {
                    format!("{error}; raise {most}, or draw prefixes with {truncate}")
                }
                _ => error.to_string(),
            }
        }))
    }
}

impl SampleSummary {
    /// A line for each thing that a reader of the draws should know. Most often there is none.
    pub fn notes(&self, spelling: Spelling) -> impl Iterator<Item = String> {
        let Self { drawn, cut, is_in_tokens } = *self;
        let cut = (cut > 0).then(|| {
            format!("{cut} of {drawn} draws were cut: they are prefixes, not whole traces")
        });
        let tokens = is_in_tokens.then(|| {
            format!("each word is a token; {} writes plain text", spelling.switch("characters"))
        });
        cut.into_iter().chain(tokens)
    }
}

impl Table for Samples {
    fn columns(&self) -> Vec<(&str, ColumnType)> {
        vec![("text", ColumnType::Text), ("stopped", ColumnType::Bool)]
    }

    fn try_for_each_row<E>(
        &self,
        mut row: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.draws.iter().try_for_each(|draw| {
            row(&[
                Cell::Text(&draw.text(&self.alphabet, &self.separator)),
                Cell::Bool(draw.stopped),
            ])
        })
    }
}
