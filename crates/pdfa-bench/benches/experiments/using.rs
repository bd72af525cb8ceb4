//! Using a model: scoring and sampling, reading each format, and the answers about large models.

use std::fmt::Write;
use std::fs;
use std::hint::black_box;
use std::path::Path;

use anyhow::{Result, ensure};
use pdfa_bench::targets::Family;
use pdfa_core::traces::{Format, ReadOptions, Trace, TraceReader};
use pdfa_core::{Alphabet, Pdfa, Sampler, Scorer, Symbol, seeded};

use crate::analysis::{SHAPES, timed};
use crate::table::Table;
use crate::{Context, row};

/// Each figure is from the best of this many runs.
const RUNS: usize = 3;
const PEER_TRACES: usize = 5_000;

pub fn run(context: &Context) -> Result<Vec<Table>> {
    let model = Family::Ergodic.generate(1_000, 10, 1);
    fs::write(context.scratch("model.json"), model.to_json())?;
    let count = if context.full { 1_000_000 } else { 50_000 };
    let (sampler, mut random) = (Sampler::new(&model), seeded(1));
    let mut traces = vec![Vec::new(); count];
    traces.iter_mut().try_for_each(|trace| sampler.draw(&mut random, usize::MAX, trace))?;
    Ok(vec![
        library(context, &model, &traces)?,
        command(context, count)?,
        readers(&traces[..count / 5])?,
        answers(context)?,
    ])
}

fn least(mut seconds: impl FnMut() -> Result<f64>) -> Result<f64> {
    (0..RUNS).try_fold(f64::INFINITY, |least, _| Ok(least.min(seconds()?)))
}

fn symbol_count(traces: &[Vec<Symbol>]) -> f64 {
    traces.iter().map(Vec::len).sum::<usize>() as f64
}

fn library(context: &Context, model: &Pdfa, traces: &[Vec<Symbol>]) -> Result<Table> {
    let total = |traces: &[Vec<Symbol>]| -> f64 {
        let scorer = Scorer::new(model);
        traces.iter().map(|trace| scorer.log_probability(trace)).sum()
    };
    let scoring = least(|| Ok(timed(|| Ok(black_box(total(traces))))?.1))?;
    // With the same seed, these draws are the traces again.
    let draw_all = || {
        let (sampler, mut random, mut trace) = (Sampler::new(model), seeded(1), Vec::new());
        Ok(traces
            .iter()
            .try_for_each(|_| sampler.draw(&mut random, usize::MAX, black_box(&mut trace)))?)
    };
    let sampling = least(|| Ok(timed(draw_all)?.1))?;

    let (few, path) = (&traces[..PEER_TRACES], context.scratch("few.jsonl"));
    fs::write(&path, file(Format::Jsonl, few)?)?;
    let peer = context.peer("using.py", &[&context.scratch("model.json"), &path]);
    let figure = |name: &str| peer.as_ref().and_then(|peer| peer[name].as_f64());
    let agrees = |theirs: f64| (theirs / total(few) - 1.0).abs() < 1e-9;
    ensure!(figure("log_probability").is_none_or(agrees), "pythautomata's scores are not ours");

    let mut table = Table::new(
        "using-library",
        "Symbols a second on a model with 1,000 states and 10 symbols",
        &["job", "pdfa-core", "pythautomata", "times faster"],
    );
    for (job, seconds) in [("score", scoring), ("sample", sampling)] {
        let (ours, theirs) = ((symbol_count(traces) / seconds).round(), figure(job));
        table.push(row![job, ours, theirs.map(f64::round), theirs.map(|theirs| ours / theirs)]);
    }
    Ok(table)
}

fn command(context: &Context, count: usize) -> Result<Table> {
    let mut table = Table::new(
        "using-score",
        "pdfa score into a file, and wc -w, in seconds",
        &["model", "traces", "megabytes", "pdfa score", "wc -w", "ratio", "peak megabytes"],
    );
    let [given, learned, traces] =
        ["model.json", "learned.json", "t.txt"].map(|name| context.scratch(name));
    context.pdfa(&[&"sample", &given, &"-n", &"50000", &"-o", &traces])?;
    context.pdfa(&[&"learn", &traces, &"-o", &learned])?;
    let runs = [
        ("1,000 states", &given, count),
        ("learned from 50,000 of its traces", &learned, count),
        ("1,000 states", &given, 10 * count),
    ];
    for (name, model, count) in runs {
        context.pdfa(&[
            &"sample",
            &given,
            &"-n",
            &count.to_string(),
            &"--seed",
            &"1",
            &"-o",
            &traces,
        ])?;
        let mut peak = 0.0;
        let ours = least(|| {
            let usage = context.pdfa(&[&"score", model, &traces])?;
            peak = usage.peak_megabytes;
            Ok(usage.wall_seconds)
        })?;
        let wc =
            least(|| Ok(context.measure(Path::new("wc"), &[&"-w", &traces])?.wall_seconds)).ok();
        let megabytes = traces.metadata()?.len() as f64 / 1e6;
        table.push(row![name, count, megabytes, ours, wc, wc.map(|wc| ours / wc), peak]);
    }
    Ok(table)
}

fn readers(traces: &[Vec<Symbol>]) -> Result<Table> {
    let mut table = Table::new(
        "using-readers",
        &format!("Reading {} traces from memory", traces.len()),
        &["format", "megabytes a second", "million symbols a second"],
    );
    // Raw logs are timed by the `templates` suite.
    let is_raw =
        |format: &Format| matches!(format, Format::Log | Format::Logfmt | Format::JsonEvents);
    for &format in Format::ALL.iter().filter(|format| !is_raw(format)) {
        let text = file(format, traces)?;
        let read_all = || {
            let options = ReadOptions { format: Some(format), ..ReadOptions::default() };
            let mut reader = TraceReader::new(text.as_bytes(), &options, Alphabet::default())?;
            let (mut trace, mut symbols) = (Trace::default(), 0);
            while reader.read(&mut trace)? {
                symbols += trace.symbols.len();
            }
            ensure!(symbols as f64 == symbol_count(traces), "{format} lost symbols");
            Ok(())
        };
        let microseconds = 1e6 * least(|| Ok(timed(read_all)?.1))?;
        table.push(row![
            format.name(),
            text.len() as f64 / microseconds,
            symbol_count(traces) / microseconds
        ]);
    }
    Ok(table)
}

/// The traces in a format, with ten symbols at most.
fn file(format: Format, traces: &[Vec<Symbol>]) -> Result<String> {
    let delimiter = if format == Format::Tsv { "\t" } else { "," };
    let mut text = match format {
        Format::Pautomac | Format::Abbadingo => format!("{} 10\n", traces.len()),
        Format::Csv | Format::Tsv => ["case", "activity", "timestamp\n"].join(delimiter),
        Format::Xes => "<log>\n".to_owned(),
        _ => String::new(),
    };
    for (case, trace) in traces.iter().enumerate() {
        let names: Vec<_> = trace.iter().map(|symbol| format!("s{symbol}")).collect();
        let time = |at: usize| format!("2024-03-14T10:{:02}:{:02}Z", at / 60 % 60, at % 60);
        let events = names.iter().enumerate().map(|(at, name)| (name, time(at)));
        match format {
            Format::Lines | Format::Chars if trace.is_empty() => writeln!(text, "<empty>")?,
            Format::Lines => writeln!(text, "{}", names.join(" "))?,
            Format::Chars => writeln!(text, "{}", names.concat().replace('s', ""))?,
            Format::IdLines => writeln!(text, "case-{case},{}", names.join(" "))?,
            Format::Pautomac => writeln!(text, "{} {}", trace.len(), names.join(" "))?,
            Format::Abbadingo => writeln!(text, "1 {} {}", trace.len(), names.join(" "))?,
            Format::Jsonl => writeln!(text, "{}", serde_json::to_string(&names)?)?,
            Format::Xes => {
                writeln!(text, r#"<trace><string key="concept:name" value="case-{case}"/>"#)?;
                for (name, time) in events {
                    writeln!(text, r#" <event><string key="concept:name" value="{name}"/>"#)?;
                    writeln!(text, r#"  <date key="time:timestamp" value="{time}"/></event>"#)?;
                }
                writeln!(text, "</trace>")?;
            }
            _ => {
                for (name, time) in events {
                    writeln!(text, "case-{case}{delimiter}{name}{delimiter}{time}")?;
                }
            }
        }
    }
    Ok(if format == Format::Xes { text + "</log>\n" } else { text })
}

fn answers(context: &Context) -> Result<Table> {
    let size = if context.full { 100_000 } else { 7_000 };
    let mut table = Table::new(
        "using-answers",
        &format!(
            "Seconds for whole commands on {size} states; compare is with a copy that stops 5% more often"
        ),
        &["shape", "info", "probability", "probability --given", "compare"],
    );
    let [a, b] = ["a.json", "b.json"].map(|name| context.scratch(name));
    // On models that hardly ever stop, the searches run to their limits of work at any size.
    for (name, shape) in
        SHAPES.into_iter().filter(|shape| context.full || !shape.0.contains("stop"))
    {
        fs::write(&a, shape(size, 1.0).to_json())?;
        fs::write(&b, shape(size, 1.05).to_json())?;
        let pattern = ".*s1 s2.*";
        let usages = [
            context.pdfa(&[&"info", &a])?,
            context.pdfa(&[&"probability", &a, &"--pattern", &pattern])?,
            context.pdfa(&[&"probability", &a, &"--pattern", &pattern, &"--given", &".*s0"])?,
            context.pdfa(&[&"compare", &a, &b])?,
        ];
        let [info, probability, given, compare] = usages.map(|usage| usage.wall_seconds);
        table.push(row![name, info, probability, given, compare]);
    }
    Ok(table)
}
