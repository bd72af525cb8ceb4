//! A trace file, after a first line that may name its format and some options. What is read must come back the
//! same when it is written as lines.

#![no_main]

use std::collections::BTreeSet;

use pdfa_core::Sample;
use pdfa_core::traces::{
    Format, LinesWriter, Log, ModelSymbols, ReadOptions, TraceReader, Window, read_sample,
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(end) = bytes.iter().position(|&byte| byte == b'\n') else { return };
    let (options, file) = (options(&String::from_utf8_lossy(&bytes[..end])), &bytes[end + 1..]);
    let Ok(log) = Log::from_reader(file, &options).map_err(|error| error.to_string()) else {
        return;
    };
    let sample = log.sample();

    let model = ModelSymbols {
        alphabet: sample.alphabet(),
        separator: sample.separator(),
        reading: sample.reading(),
    };
    let live =
        ReadOptions { idle: Some(std::time::Duration::from_secs(1)), ..ReadOptions::default() };
    if let Ok(mut reader) = TraceReader::new_for(file, &live, model) {
        while let Ok(true) = reader.read_batch(&mut Vec::new(), 3) {}
    }
    if sample.alphabet().len() > 1_000 {
        return;
    }

    let mut writer = LinesWriter::new(Vec::new(), sample.alphabet());
    sample.iter().for_each(|(trace, _)| writer.write(trace).unwrap());
    let lines = writer.finish().unwrap();
    let (again, _) = read_sample(
        &lines[..],
        &ReadOptions { format: Some(Format::Lines), ..ReadOptions::default() },
    )
    .unwrap();
    assert_eq!(names(&again), names(sample));
});

fn options(line: &str) -> ReadOptions {
    let mut options = ReadOptions::default();
    for word in line.split(' ') {
        let (key, value) = word.split_once('=').unwrap_or((word, ""));
        match key {
            "case" => options.case = Some(value.into()),
            "symbol" => options.symbols.push(value.into()),
            "message" => options.message = Some(value.into()),
            "trace" => options.trace = Some(value.into()),
            "separator" => options.separator = Some(value.into()),
            "pattern" => options.case_pattern = Some(r"r(\d+)".into()),
            "events" => options.window = value.parse().ok().map(Window::Events),
            "ms" => options.window = value.parse().ok().map(Window::Milliseconds),
            "lifecycle" => options.lifecycle = true,
            _ => options.format = Format::from_name(word),
        }
    }
    options
}

fn names(sample: &Sample) -> BTreeSet<Vec<&str>> {
    let name = |&symbol| sample.alphabet().name(symbol);
    sample.iter().map(|(trace, _)| trace.iter().map(name).collect()).collect()
}
