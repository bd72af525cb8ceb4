//! Drawing traces from a source.

use std::io::Write;

use pdfa_core::Alphabet;
use pdfa_core::internal::{counted, percent};
use pdfa_core::job::{Budget, Cell, ColumnType, InvalidParameter, Message, Run, Spelling, Table};
use pdfa_core::traces::{LinesWriter, write_text_line};
use pdfa_oracles::audit::{AuditError, Basis, Conditioned, condition};
use pdfa_oracles::source::{Constrained, Request, Source, Then};
use pdfa_oracles::using::{self, Draw, Length, SampleError, has_tokens, is_extracted_text};

use super::Error;
use super::source::advice;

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
    /// Draws from the source's own distribution given that the text is allowed, in place of masking
    /// each step. The run's budget is for finding that distribution, as in an audit.
    pub conditioned: bool,
}

impl Default for SampleParams {
    fn default() -> Self {
        Self {
            request: Request::default(),
            count: 10,
            seed: 0,
            max_length: None,
            truncate: None,
            conditioned: false,
        }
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
    /// What conditioned draws rest on, and what follows their texts.
    pub conditioned: Option<(Basis, Then)>,
}

/// Draws traces.
pub fn sample(source: &mut Source, params: &SampleParams, run: &Run) -> Result<Samples, Error> {
    let ((mut model, basis), mut draws) = (params.model(source, run)?, Vec::new());
    let summary = params.draw(&mut model, basis, run, |draw| {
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
    let (mut model, basis) = params.model(source, run)?;
    let (alphabet, separator) = (model.alphabet().clone(), model.separator().to_owned());
    if params.request.characters || is_extracted_text(&model) {
        return params.draw(&mut model, basis, run, |draw| {
            Ok(write_text_line(&mut *out, &draw.text(&alphabet, &separator), as_json)?)
        });
    }
    let mut lines = match as_json {
        true => LinesWriter::json(out, &alphabet),
        false => LinesWriter::for_model(out, &alphabet, &separator),
    };
    let summary = params.draw(&mut model, basis, run, |draw| Ok(lines.write(&draw.symbols)?))?;
    lines.finish()?;
    Ok(SampleSummary { is_in_tokens: has_tokens(&model), ..summary })
}

impl SampleParams {
    /// Draws are of the source's own symbols. Their texts are what characters would give.
    fn model<'s>(
        &self,
        source: &'s mut Source,
        run: &Run,
    ) -> Result<(Constrained<'s>, Option<Basis>), Error> {
        let has_one_cap = self.truncate.and(self.max_length).is_none();
        InvalidParameter::check("truncate", has_one_cap, "the only limit on a draw's length")?;
        let request = Request { characters: false, ..self.request.clone() };
        request.check_conditioning(self.conditioned)?;
        // With no constraint, the two distributions are one.
        if !self.conditioned || request.constraint.is_none() {
            return Ok((source.constrained(&request, run)?, None));
        }
        let found = condition(source, &request, self.count, self.max_length, self.seed, run);
        if run.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let Conditioned { model, basis } = found.map_err(|error| match error {
            AuditError::NoText(limit) => Error::Input(Message::new(|spelling| {
                let length = || format!(" (see {})", spelling.option("max_length"));
                format!("{error}{}", limit.map_or_else(length, |limit| advice(limit, spelling)))
            })),
            error => error.into(),
        })?;
        Ok((Constrained::Automaton { model: model.into(), guide: None }, Some(basis)))
    }

    fn draw(
        &self,
        model: &mut Constrained<'_>,
        basis: Option<Basis>,
        run: &Run,
        mut take: impl FnMut(&Draw) -> Result<(), Error>,
    ) -> Result<SampleSummary, Error> {
        let length = self.truncate.map(Length::CutAt).or(self.max_length.map(Length::AtMost));
        let mut cut = 0;
        // Finding the conditioned distribution may have taken all the time.
        let run = &basis.map_or(run.clone(), |_| run.clone().with_budget(Budget::default()));
        using::sample(model, self.count, length.unwrap_or_default(), self.seed, run, |draw| {
            cut += u64::from(!draw.stopped);
            take(draw)
        })?;
        let conditioned = basis.map(|basis| (basis, self.request.then()));
        Ok(SampleSummary { drawn: self.count, cut, is_in_tokens: false, conditioned })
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
        let Self { drawn, cut, is_in_tokens, conditioned } = *self;
        let cut = (cut > 0).then(|| {
            format!("{cut} of {drawn} draws were cut: they are prefixes, not whole traces")
        });
        let tokens = is_in_tokens.then(|| {
            format!("each word is a token; {} writes plain text", spelling.switch("characters"))
        });
        let conditioned = conditioned.map(|(basis, then)| describe(basis, then, drawn, spelling));
        conditioned.into_iter().chain(cut).chain(tokens)
    }
}

/// How far `count` conditioned draws can be trusted.
fn describe(basis: Basis, then: Then, count: u64, spelling: Spelling) -> String {
    let mut text = format!("conditioned with {}", spelling.text("then", &then.to_string()));
    if basis.queries > 0 {
        text += &format!(", from {}", counted(basis.queries, "query"));
    }
    if basis.is_exact() {
        return text + ": exact";
    }
    text += ": not exact";
    if let Some(size) = basis.effective_sample_size {
        text += &format!(
            "; {} of the probability is resampled from {}, with an effective sample size of {size:.0}",
            percent(basis.drawn_share),
            counted(basis.draws, "weighted draw")
        );
        if size < count as f64 * basis.drawn_share {
            text += ", so texts repeat more often than they should";
        }
    }
    if basis.missing > 0.001 {
        text +=
            &format!("; up to {} may lie in texts that were not reached", percent(basis.missing));
    }
    text + &basis.limit.map_or(String::new(), |limit| advice(limit, spelling))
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
