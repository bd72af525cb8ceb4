//! Raw logs by path: through a pipe that stays open, and several at once.

#![cfg(all(unix, feature = "raw-logs"))]

use std::io::{PipeWriter, Write};
use std::os::fd::AsRawFd;
use std::time::Duration;

use pdfa_core::Sample;
use pdfa_core::traces::{ModelSymbols, ReadOptions, StopReading, Trace, TraceReader, read_sample};

fn by_request() -> ReadOptions {
    ReadOptions { case_pattern: Some(r"r\d".into()), ..ReadOptions::default() }
}

/// A reader for a model of `sample`, on a pipe that has had `first` written to it.
fn piped(
    sample: &Sample,
    options: &ReadOptions,
    first: &str,
) -> (TraceReader<'static>, PipeWriter) {
    let (out, mut into) = std::io::pipe().unwrap();
    into.write_all(first.as_bytes()).unwrap();
    let model = ModelSymbols {
        alphabet: sample.alphabet(),
        separator: " ",
        reading: sample.reading(),
        pace: None,
    };
    (
        TraceReader::open_for(&[format!("/dev/fd/{}", out.as_raw_fd())], options, model).unwrap(),
        into,
    )
}

fn next(reader: &mut TraceReader<'_>) -> (String, usize, bool) {
    let mut trace = Trace::default();
    assert!(reader.read(&mut trace).unwrap());
    (trace.id, trace.symbols.len(), trace.cut.end)
}

#[test]
fn a_row_comes_while_its_pipe_is_open() {
    let sample = Sample::from_traces([["a", "b"]]).unwrap();
    let (mut reader, mut pipe) = piped(&sample, &ReadOptions::default(), "a\n");
    assert_eq!(next(&mut reader).1, 1);
    assert!(!reader.is_ready());
    pipe.write_all(b"a b\nb a").unwrap();
    let mut batch = Vec::new();
    assert!(reader.read_batch(&mut batch, 100).unwrap());
    assert_eq!(batch.len(), 1);
    drop(pipe);
    assert_eq!(next(&mut reader).1, 2);
}

#[test]
fn a_session_ends_while_no_input_comes_and_an_interrupt_loses_none() {
    let lines = "09:00:00 opened r1\n09:00:00 closed r1\n";
    let (sample, _) = read_sample(lines.as_bytes(), &by_request()).unwrap();
    let stop = StopReading::default();
    let idle = Some(Duration::from_millis(300));
    let (mut reader, mut pipe) =
        piped(&sample, &ReadOptions { idle, stop: stop.clone(), ..ReadOptions::default() }, lines);
    assert_eq!(next(&mut reader), ("r1".to_owned(), 2, false));

    pipe.write_all(b"09:00:01 opened r2\n").unwrap();
    stop.raise();
    assert_eq!(next(&mut reader), ("r2".to_owned(), 1, true));
    assert!(!reader.read(&mut Trace::default()).unwrap());
}

#[test]
fn logs_that_are_read_apart_share_templates_but_no_cases() {
    let folder = tempfile::tempdir().unwrap();
    let paths = [("a.log", "opened r1\nclosed r1\n"), ("b.log", "opened r1\nopened r2\n")].map(
        |(name, text)| {
            std::fs::write(folder.path().join(name), text).unwrap();
            folder.path().join(name)
        },
    );
    let [(a, _), (b, report)] = &Sample::read_apart(&paths, &by_request()).unwrap()[..] else {
        panic!()
    };
    assert_eq!((a.trace_count(), a.symbol_count(), b.trace_count(), report.rows), (1, 2, 2, 2));
    assert!(b.alphabet().names().all(|name| a.alphabet().get(name).is_some()));
}
