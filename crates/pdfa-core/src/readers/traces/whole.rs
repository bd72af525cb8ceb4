//! Reading files to their end: into a sample, or into a log that keeps every trace.

use std::io::Read;
use std::path::Path;

use super::error::{TraceError, malformed};
use super::reader::TraceReader;
use super::source::{Need, Purpose};
use super::{ModelSymbols, ReadOptions};
use crate::Sample;
use crate::log::{Collector, Log, LogError, Report, Trace};

impl Sample {
    /// The traces to learn from in some files, of which `-` is standard input. There is at least one.
    /// Cut cases are [completed](Log::completed_sample).
    pub fn read(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
    ) -> Result<(Self, Report), TraceError> {
        sample_of(reader(options, Need::Symbols).start_paths(paths)?)
    }

    /// A sample for each file, to compare them. Raw logs get one set of templates, so that their
    /// symbols match, and then one report too, which counts what was left out of them all.
    pub fn read_apart(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
    ) -> Result<Vec<(Self, Report)>, TraceError> {
        let purpose =
            Purpose { need: Need::Symbols, keeps_files_apart: true, ..Purpose::default() };
        let mut reader = TraceReader::unopened(options, None, purpose).start_paths(paths)?;
        if !reader.keep_only_files_to_mine() {
            let others = paths[1..].iter().map(|path| Self::read(&[path], options));
            return [sample_of(reader)].into_iter().chain(others).collect();
        }
        let log = collect(reader, Need::Details)?;
        let (sample, report) = (log.sample(), log.report());
        let of_file = |file: usize| {
            let own = || log.cases().filter(move |case| case.file == file);
            let complete = own().filter(|case| !case.cut.any());
            let name = |&symbol| sample.alphabet().name(symbol);
            let traces = complete.map(|case| case.symbols.iter().map(name));
            let learned = Self::from_traces(traces).expect("it is part of a sample");
            let (files, rows) = (vec![report.files[file].clone()], own().count() as u64);
            if learned.trace_count() == 0 {
                let error = if rows == 0 { LogError::Empty } else { LogError::NoCompleteCase };
                return Err(report.blame(error.into(), file));
            }
            let cut = rows - learned.trace_count();
            let report = Report { files, rows, cut, ..report.clone() };
            Ok((learned.with_reading(sample.reading().cloned()), report))
        };
        (0..paths.len()).map(of_file).collect()
    }
}

/// Like [`Sample::read`], for bytes that have no path.
pub fn read_sample(
    input: impl Read,
    options: &ReadOptions,
) -> Result<(Sample, Report), TraceError> {
    sample_of(reader(options, Need::Symbols).start_bytes(input)?)
}

fn reader<'a>(options: &ReadOptions, need: Need) -> TraceReader<'a> {
    TraceReader::unopened(options, None, Purpose { need, ..Purpose::default() })
}

fn sample_of(reader: TraceReader<'_>) -> Result<(Sample, Report), TraceError> {
    collect(reader, Need::Symbols).map(Log::into_sample)
}

impl Log {
    /// Reads some files, of which `-` is standard input. Dates that can be read in more than one way
    /// are an error if that changes the time between events.
    pub fn read(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self, TraceError> {
        collect(reader(options, Need::Waits).start_paths(paths)?, Need::Waits)
    }

    /// Like [`Self::read`], for a caller that needs only the order of events: a date that can be read
    /// in more than one way is an error only if that changes a trace.
    pub fn read_without_waits(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
    ) -> Result<Self, TraceError> {
        collect(TraceReader::open(paths, options)?, Need::Details)
    }

    /// Reads some files as a model's training files were read, with its templates. The log has the
    /// model's names and any new ones, but numbers them in its own way.
    pub fn read_for<'m>(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        model: impl Into<ModelSymbols<'m>>,
    ) -> Result<Self, TraceError> {
        collect(TraceReader::open_for(paths, options, model)?, Need::Details)
    }

    /// Reads bytes that have no path.
    pub fn from_reader(input: impl Read, options: &ReadOptions) -> Result<Self, TraceError> {
        collect(reader(options, Need::Waits).start_bytes(input)?, Need::Waits)
    }
}

/// Reads to the end. If only symbols are needed, the log has its sample and no cases.
fn collect(mut reader: TraceReader<'_>, need: Need) -> Result<Log, TraceError> {
    let (mut collector, mut trace, mut negative) = (Collector::default(), Trace::default(), 0);
    while reader.read(&mut trace)? {
        let added = match need {
            _ if !trace.is_positive() => {
                negative += 1;
                continue;
            }
            _ if trace.count == 0 => continue,
            Need::Symbols => collector.count(&trace.symbols, trace.count, trace.cut),
            _ => collector.add(trace.case()),
        };
        let at_trace = |error| TraceError::from(error).at(trace.line);
        added.map_err(|error| reader.report().blame(at_trace(error), trace.file))?;
    }
    let (names, report, reading) = reader.into_parts();
    let log = collector.finish(&names.alphabet, names.slots, Report { negative, ..report.clone() });
    let log = log.map_err(|error| {
        let reason = if negative > 0 { "is labelled 0 or -1" } else { "has the count 0" };
        let unused = malformed(format!("there is nothing to learn from: every trace {reason}"));
        report.blame(if error == LogError::Empty { unused } else { error.into() }, trace.file)
    })?;
    let separator = report.format.separator();
    Ok(log.describe_sample(|sample| sample.with_separator(separator).with_reading(reading)))
}
