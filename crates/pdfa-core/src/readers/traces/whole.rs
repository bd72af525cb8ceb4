//! Reading files to their end: into a sample, or into a log that keeps every trace.

use std::io::Read;
use std::path::Path;

use super::error::{TraceError, malformed};
use super::reader::TraceReader;
use super::source::{Need, Purpose};
use super::{Format, ModelSymbols, ReadOptions};
use crate::Sample;
use crate::internal::both;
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

    /// A sample for each file, as [`Log::read_apart`] gives a log for each.
    pub fn read_apart(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
    ) -> Result<Vec<(Self, Report)>, TraceError> {
        Ok(read_apart(paths, options, Need::Symbols)?.into_iter().map(Log::into_sample).collect())
    }
}

fn read_apart(
    paths: &[impl AsRef<Path>],
    options: &ReadOptions,
    need: Need,
) -> Result<Vec<Log>, TraceError> {
    let purpose = Purpose { need, keeps_files_apart: true, ..Purpose::default() };
    let mut first = TraceReader::unopened(options, None, purpose).start_paths(paths)?;
    if !first.keep_only_files_to_mine() {
        let others: Vec<_> = paths[1..].iter().map(AsRef::as_ref).collect();
        let others = others.into_iter().map(|path| reader(options, need).start_paths(&[path]));
        let log_of = |reader: TraceReader<'_>| {
            // A file with a trace a row seldom has times or values, and may be very large.
            let format = reader.report().format;
            let has_details =
                format.has_event_rows() || matches!(format, Format::Xes | Format::Jsonl);
            collect(reader, if has_details { need } else { Need::Symbols })
        };
        let read_others = || others.map(|reader| log_of(reader?)).collect::<Vec<_>>();
        let (others, first) = both(read_others, || log_of(first));
        return [first].into_iter().chain(others).collect();
    }
    let log = collect(first, Need::Details)?;
    let of_file = |file: usize| {
        let (mut collector, mut report) = (Collector::default(), log.report().clone());
        report.files = vec![report.files[file].clone()];
        (report.rows, report.cut, report.cut_at_start, report.cut_at_end) = (0, 0, 0, 0);
        let added = log.cases().filter(|case| case.file == file).try_for_each(|case| {
            report.count(case.cut);
            collector.add(case)
        });
        let own =
            added.and_then(|()| collector.finish(log.alphabet(), log.slots().clone(), report));
        let own = own.map_err(|error| log.report().blame(error.into(), file))?;
        Ok(own.describe_sample(|sample| sample.with_reading(log.sample().reading().cloned())))
    };
    (0..paths.len()).map(of_file).collect()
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

    /// Reads some files to learn from. To save memory, the log lists only the cases that have times
    /// or values, and has the others in its sample alone. JSON events and logfmt are listed in full,
    /// since it also tells something that an event has no field for an error.
    pub fn read_to_learn(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
    ) -> Result<Self, TraceError> {
        let reader = TraceReader::open(paths, options)?;
        let has_fields = reader.report().format.has_fields();
        collect_some(reader, |trace| has_fields || trace.details.has_times_or_values())
    }

    /// Reads some files as a model's training files were read, with its templates. The log has the
    /// model's names and any new ones, but numbers them in its own way.
    pub fn read_for<'m>(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        model: impl Into<ModelSymbols<'m>>,
    ) -> Result<Self, TraceError> {
        let purpose = Purpose { needs_whole_case: true, ..Purpose::default() };
        let reader = TraceReader::unopened(options, Some(model.into()), purpose);
        collect(reader.start_paths(paths)?, Need::Details)
    }

    /// A log for each file, to compare them. Raw logs get one set of templates, so that their
    /// symbols match, and then their reports count what was left out of them all.
    pub fn read_apart(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
    ) -> Result<Vec<Self>, TraceError> {
        read_apart(paths, options, Need::Waits)
    }

    /// Reads bytes that have no path.
    pub fn from_reader(input: impl Read, options: &ReadOptions) -> Result<Self, TraceError> {
        collect(reader(options, Need::Waits).start_bytes(input)?, Need::Waits)
    }
}

/// Reads to the end. If only symbols are needed, the log has its sample and no cases.
fn collect(reader: TraceReader<'_>, need: Need) -> Result<Log, TraceError> {
    collect_some(reader, |_| need != Need::Symbols)
}

/// Reads to the end, into a log that lists only some of its cases.
fn collect_some(
    mut reader: TraceReader<'_>,
    is_listed: impl Fn(&Trace) -> bool,
) -> Result<Log, TraceError> {
    let (mut collector, mut trace, mut negative) = (Collector::default(), Trace::default(), 0);
    while reader.read(&mut trace)? {
        let added = match is_listed(&trace) {
            _ if !trace.is_positive() => {
                negative += 1;
                continue;
            }
            _ if trace.count == 0 => continue,
            false => collector.count(&trace.symbols, trace.count, trace.cut),
            true => collector.add(trace.case()),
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
