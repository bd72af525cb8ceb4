//! `learn --max-states` on real logs, beside the recorded results of a long annealing.

use anyhow::Result;
use pdfa_core::Pdfa;

use crate::table::Table;
use crate::traces::Split;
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
    let small = context.scratch("small.json");
    for (file, recorded) in RECORDED {
        let split = Split::new(context, &data.join(file), 5)?;
        for (limit, recorded) in LIMITS.into_iter().zip(recorded) {
            let states = limit.to_string();
            let usage =
                context.pdfa(&[&"learn", &split.path, &"--max-states", &states, &"-o", &small])?;
            let bits = split.bits(&Pdfa::load(&small)?)?;
            let more = 100.0 * (bits / recorded - 1.0);
            table.push(row![file, limit, bits, recorded, more, usage.wall_seconds]);
        }
    }
    Ok(vec![table])
}
