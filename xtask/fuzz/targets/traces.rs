//! A trace file, after a first line that may name its format. What is read must come back the
//! same when it is written as lines.

#![no_main]

use std::collections::BTreeSet;

use pdfa_core::Sample;
use pdfa_core::traces::{Format, LinesWriter, ReadOptions, read_sample};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(end) = bytes.iter().position(|&byte| byte == b'\n') else { return };
    let format = Format::from_name(&String::from_utf8_lossy(&bytes[..end]));
    let options = ReadOptions { format, ..ReadOptions::default() };
    let read = read_sample(&bytes[end + 1..], &options).map_err(|error| error.to_string());
    let Ok((sample, _)) = read else { return };
    if sample.alphabet().len() > 1_000 {
        return;
    }

    let mut writer = LinesWriter::new(Vec::new(), sample.alphabet());
    sample.iter().for_each(|(trace, _)| writer.write(trace).unwrap());
    let lines = writer.finish().unwrap();
    let (again, _) = read_sample(&lines[..], &ReadOptions::default()).unwrap();
    assert_eq!(names(&again), names(&sample));
});

fn names(sample: &Sample) -> BTreeSet<Vec<&str>> {
    let name = |&symbol| sample.alphabet().name(symbol);
    sample.iter().map(|(trace, _)| trace.iter().map(name).collect()).collect()
}
