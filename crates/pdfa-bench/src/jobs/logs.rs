//! The jobs that go through a log or a stream case by case.

use std::io::Write;

use pdfa_core::internal::counted;
use pdfa_core::job::{CsvWriter, Run};
use pdfa_core::log::Log;
use pdfa_core::scoring::Scores;
use pdfa_core::traces::{TraceReader, write_json_line};
use pdfa_oracles::source::{Constrained, Request, Source};
use pdfa_oracles::using::{ScoreOptions, ScoreSummary, score_all, score_log};

use super::Error;

/// How to [`score`] a log.
#[derive(Clone, Debug, Default)]
pub struct ScoreParams {
    /// The prompt, the constraint and the decoding under which the source is asked.
    pub request: Request,
    /// How the cases are judged.
    pub options: ScoreOptions,
}

/// Says how likely and how unusual each case of a log is, and which line is to blame.
pub fn score(
    source: &mut Source,
    log: &Log,
    params: &ScoreParams,
    run: &Run,
) -> Result<Scores, Error> {
    score_log(&mut source.constrained(&params.request, run)?, log, params.options, run)
}

/// Like [`score`], for a reader that was [opened for](TraceReader::open_for) the model. It writes
/// the table as CSV, and flushes each row as soon as it is known.
pub fn score_stream(
    model: &mut Constrained<'_>,
    reader: &mut TraceReader<'_>,
    options: &ScoreOptions,
    run: &Run,
    out: &mut impl Write,
) -> Result<ScoreSummary, Error> {
    let mut csv = CsvWriter::default();
    score_all(model, reader, *options, run, |batch| {
        csv.write(out, &batch)?;
        Ok(out.flush()?)
    })
}

/// Writes a reader's traces as JSON lines, and says what was read.
pub fn traces(
    reader: &mut TraceReader<'_>,
    run: &Run,
    out: &mut impl Write,
) -> Result<String, Error> {
    let (mut batch, mut symbols) = (Vec::new(), 0);
    while reader.read_batch(&mut batch, 4_096)? {
        run.check()?;
        for trace in &batch {
            symbols += trace.symbols.len();
            write_json_line(&mut *out, trace, reader.alphabet())?;
        }
        out.flush()?;
    }
    let report = reader.report();
    Ok(format!(
        "read {}, with {} ({report})",
        counted(report.rows, "trace"),
        counted(symbols, "symbol")
    ))
}
