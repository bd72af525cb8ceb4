//! The jobs that go through a log or a stream case by case.

use std::io::Write;

use pdfa_core::internal::counted;
use pdfa_core::job::{CsvWriter, Run, Table};
use pdfa_core::log::{Log, Report};
use pdfa_core::scoring::Scores;
use pdfa_core::traces::{CaseNames, TraceReader, write_json_line};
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
    // The source keeps its own symbols, since `characters` here says what the cases are.
    let (request, is_text) = (params.request.clone(), params.request.characters);
    let mut model = source.constrained(&Request { characters: false, ..request }, run)?;
    score_log(&mut model, log, is_text, params.options, run)
}

/// How the rows of a table are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RowFormat {
    /// CSV, with a header.
    #[default]
    Csv,
    /// [A line of JSON for each](Table::write_json_lines).
    JsonLines,
}

/// Like [`score`], for a reader that was [opened for](TraceReader::open_for) the model. It writes
/// the table, and flushes each row as soon as it is known.
pub fn score_stream(
    model: &mut Constrained<'_>,
    reader: &mut TraceReader<'_>,
    options: &ScoreOptions,
    format: RowFormat,
    run: &Run,
    out: &mut impl Write,
) -> Result<ScoreSummary, Error> {
    let mut csv = CsvWriter::default();
    score_all(model, reader, *options, run, |batch| {
        match format {
            RowFormat::Csv => csv.write(out, &batch)?,
            RowFormat::JsonLines => batch.write_json_lines(&mut *out)?,
        }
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
        let (alphabet, slots) = (reader.alphabet(), reader.slots());
        let names = CaseNames { alphabet, slots, has_dates: reader.report().has_dates };
        for trace in &batch {
            symbols += trace.symbols.len();
            write_json_line(&mut *out, trace.case(), trace.label, names)?;
        }
        out.flush()?;
    }
    Ok(read_summary(symbols, reader.report()))
}

/// Like [`traces`], for a log in memory.
pub fn traces_of_log(log: &Log, run: &Run, out: &mut impl Write) -> Result<String, Error> {
    let (alphabet, slots, report) = (log.alphabet(), log.slots(), log.report());
    let (names, mut symbols) = (CaseNames { alphabet, slots, has_dates: report.has_dates }, 0);
    for case in log.cases() {
        run.check()?;
        symbols += case.symbols.len();
        write_json_line(&mut *out, case, None, names)?;
    }
    Ok(read_summary(symbols, report))
}

fn read_summary(symbols: usize, report: &Report) -> String {
    let (traces, symbols) = (counted(report.rows, "trace"), counted(symbols, "symbol"));
    format!("read {traces}, with {symbols} ({report})")
}
