//! `learn --max-states` on real logs, beside the recorded results of a long annealing.

use std::fs;

use anyhow::Result;
use pdfa_core::{Pdfa, Scorer, Symbol};

use crate::table::Table;
use crate::{Context, row};

const LIMITS: [usize; 4] = [10, 20, 30, 50];

/// Each log, with the bits a symbol that a plain annealing reached in 2 to 15 s at each limit.
const RECORDED: [(&str, [f64; 4]); 4] = [
    ("event-logs/SEPSIS.xes.gz", [1.802, 1.488, 1.457, 1.397]),
    ("hdfs/train.txt", [1.022, 0.720, 0.563, 0.453]),
    ("event-logs/nasa.xes.gz", [2.391, 1.583, 1.212, 0.797]),
    ("event-logs/BPI_Challenge_2012_Complete.xes.gz", [1.542, 1.045, 0.930, 0.838]),
];

pub fn run(context: &Context) -> Result<Vec<Table>> {
    let Some(data) = &context.data else { return Ok(Vec::new()) };
    let columns = ["log", "states", "bits", "annealed (recorded)", "% more", "wall s"];
    let title =
        "Small models: bits a symbol on every fifth trace, less those with an unseen symbol";
    let mut table = Table::new("small-models", title, &columns);
    let [training, small] = ["training.jsonl", "small.json"].map(|name| context.scratch(name));
    for (file, recorded) in RECORDED {
        context.pdfa(&[&"traces", &data.join(file)])?;
        let printed = context.printed()?;
        let fifths =
            |wanted| printed.lines().zip(1..).filter(move |line| (line.1 % 5 == 0) == wanted);
        fs::write(&training, fifths(false).flat_map(|(line, _)| [line, "\n"]).collect::<String>())?;
        let held_out = fifths(true).map(|(line, _)| serde_json::from_str(line));
        let held_out: Vec<Line> = held_out.collect::<Result<_, _>>()?;
        for (limit, recorded) in LIMITS.into_iter().zip(recorded) {
            let states = limit.to_string();
            let usage =
                context.pdfa(&[&"learn", &training, &"--max-states", &states, &"-o", &small])?;
            let bits = bits_a_symbol(&Pdfa::from_json(&fs::read(&small)?)?, &held_out);
            let more = 100.0 * (bits / recorded - 1.0);
            table.push(row![file, limit, bits, recorded, more, usage.wall_seconds]);
        }
    }
    Ok(vec![table])
}

/// A line of `pdfa traces`.
#[derive(serde::Deserialize)]
struct Line {
    trace: Vec<String>,
}

fn bits_a_symbol(model: &Pdfa, lines: &[Line]) -> f64 {
    let symbols = |line: &Line| line.trace.iter().map(|name| model.alphabet().get(name)).collect();
    let traces: Vec<Vec<Symbol>> = lines.iter().filter_map(symbols).collect();
    let scorer = Scorer::new(model);
    let nats: f64 = traces.iter().map(|trace| -scorer.log_probability(trace)).sum();
    let steps: usize = traces.iter().map(|trace| trace.len() + 1).sum();
    nats / std::f64::consts::LN_2 / steps as f64
}
