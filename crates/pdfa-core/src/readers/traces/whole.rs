//! Reading files to their end: into a sample, or into a log that keeps every trace.

use std::io::Read;
use std::path::Path;

use super::error::{Fault, TraceError, malformed, too_large};
use super::options::ReadOptions;
use super::reader::TraceReader;
use super::report::Report;
use super::source::{Findings, Need};
use super::trace::Trace;
use crate::{Alphabet, Sample, SampleBuilder};

impl Sample {
    /// The traces to learn from in some files, of which `-` is standard input. There is at least one.
    pub fn read(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
    ) -> Result<(Self, Report), TraceError> {
        sample_of(TraceReader::open(paths, options)?)
    }

    /// A sample for each file, to compare them. Raw logs get one set of templates, so that their
    /// symbols match, and then one report too, which counts what was left out of them all.
    pub fn read_apart(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
    ) -> Result<Vec<(Self, Report)>, TraceError> {
        let mut reader = TraceReader::open(paths, options)?;
        if !reader.keep_files_apart() {
            let others = paths[1..].iter().map(|path| Self::read(&[path], options));
            return [sample_of(reader)].into_iter().chain(others).collect();
        }
        let Log { traces, sample, report } = Log::collect(reader, Need::Places)?;
        let of_file = |file: usize| {
            let own = traces.iter().filter(|trace| trace.file == file);
            let names =
                own.map(|trace| trace.symbols.iter().map(|&symbol| sample.alphabet().name(symbol)));
            let own = Self::from_traces(names).expect("it is part of a sample");
            let (files, rows) = (vec![report.files[file].clone()], own.trace_count());
            if rows == 0 {
                return Err(report.blame(Fault::Empty.into(), file));
            }
            let report = Report { files, rows, ..report.clone() };
            Ok((own.with_reading(sample.reading().cloned()), report))
        };
        (0..paths.len()).map(of_file).collect()
    }
}

/// Like [`Sample::read`], for bytes that have no path.
pub fn read_sample(
    input: impl Read,
    options: &ReadOptions,
) -> Result<(Sample, Report), TraceError> {
    sample_of(TraceReader::new(input, options, Alphabet::default())?)
}

fn sample_of(reader: TraceReader<'_>) -> Result<(Sample, Report), TraceError> {
    Log::collect(reader, Need::Symbols).map(|log| (log.sample, log.report))
}

/// The traces of some files in memory, with their ids, lines and times, and the sample of them.
/// Dates that can be read in more than one way are an error if that changes the time between events.
#[derive(Clone, Debug)]
pub struct Log {
    traces: Vec<Trace>,
    sample: Sample,
    report: Report,
}

impl Log {
    /// Reads some files, of which `-` is standard input.
    pub fn read(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self, TraceError> {
        Self::collect(TraceReader::open(paths, options)?, Need::Waits)
    }

    /// Like [`Self::read`], for a caller that needs only the order of events: a date that can be read
    /// in more than one way is an error only if that changes a trace.
    pub fn read_without_waits(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
    ) -> Result<Self, TraceError> {
        Self::collect(TraceReader::open(paths, options)?, Need::Places)
    }

    /// Reads bytes that have no path.
    pub fn from_reader(input: impl Read, options: &ReadOptions) -> Result<Self, TraceError> {
        Self::collect(TraceReader::new(input, options, Alphabet::default())?, Need::Waits)
    }

    /// Reads to the end. If only symbols are needed, the traces go into the sample alone.
    fn collect(reader: TraceReader<'_>, need: Need) -> Result<Self, TraceError> {
        let mut reader = reader.needing(need);
        let (mut builder, mut trace) = (SampleBuilder::default(), Trace::default());
        let (mut traces, mut any_kept, mut negative) = (Vec::new(), false, 0);
        while reader.read(&mut trace)? {
            if !trace.is_positive() {
                negative += 1;
            } else if trace.count > 0 {
                any_kept = true;
                builder.add(&trace.symbols, trace.count).map_err(|limit| {
                    reader.report().blame(too_large(limit.to_string()).at(trace.line), trace.file)
                })?;
                if need != Need::Symbols {
                    traces.push(trace.clone());
                }
            }
        }
        if !any_kept {
            let reason = if negative > 0 { "is labelled 0 or -1" } else { "has the count 0" };
            let error = malformed(format!("there is nothing to learn from: every trace {reason}"));
            return Err(reader.report().blame(error, trace.file));
        }
        let Findings { names, report, reading, .. } = reader.into_findings();
        let sample = builder.build(&names.alphabet).with_separator(report.format.separator());
        // The reader has the names in the order in which they came, and the sample has them sorted.
        let sorted = sample.alphabet().trace(names.alphabet.names()).expect("they are the same");
        for symbol in traces.iter_mut().flat_map(|trace| &mut trace.symbols) {
            *symbol = sorted[symbol.index()];
        }
        let (sample, report) = (sample.with_reading(reading), Report { negative, ..report });
        Ok(Self { traces, sample, report })
    }

    /// The traces that are in the sample, in the order in which they were read.
    pub fn traces(&self) -> &[Trace] {
        &self.traces
    }

    /// The traces to learn from. [`Sample::position`] finds one of [`Self::traces`] in it.
    pub fn sample(&self) -> &Sample {
        &self.sample
    }

    /// The symbols of both the traces and the sample, and so of a model learned from it.
    pub fn alphabet(&self) -> &Alphabet {
        self.sample.alphabet()
    }

    /// How the files were read.
    pub fn report(&self) -> &Report {
        &self.report
    }
}
