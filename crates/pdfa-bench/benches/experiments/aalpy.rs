//! Learning from traces, beside AALpy's Alergia. Both get the same draws from a known target.

use std::path::Path;

use anyhow::Result;
use pdfa_bench::targets::Family;
use pdfa_core::Pdfa;
use pdfa_core::analysis::{Bounds, Comparison, Effort};

use crate::table::Table;
use crate::{Context, row};

pub fn run(context: &Context) -> Result<Vec<Table>> {
    let columns = [
        "traces",
        "states",
        "AALpy states",
        "L1 at most",
        "AALpy L1 at least",
        "CPU s",
        "AALpy CPU s",
        "times faster",
    ];
    let title = "Learning a 20-state, 8-symbol target, beside AALpy's Alergia";
    let mut table =
        Table::new("aalpy", title, &columns).plot("L1", &[3, 4]).plot("CPU seconds", &[5, 6]);
    let target = Family::Ergodic.generate(20, 8, 1);
    let [source, traces, ours, theirs] =
        ["target.json", "traces.txt", "ours.json", "aalpy.json"].map(|name| context.scratch(name));
    target.save(&source)?;
    let judge = |path: &Path| -> Result<(f64, Bounds)> {
        let model = Pdfa::load(path)?;
        Ok((model.state_count() as f64, Comparison::new(&target, &model)?.l1(Effort::default())?))
    };
    let sizes: &[usize] = if context.full { &[1_000, 10_000, 100_000] } else { &[1_000, 10_000] };
    for &size in sizes {
        context.pdfa(&[&"sample", &source, &"-n", &size.to_string(), &"-o", &traces])?;
        let seconds =
            context.pdfa(&[&"learn", &traces, &"--no-anomaly-rule", &"-o", &ours])?.cpu_seconds;
        let (states, l1) = judge(&ours)?;
        let peer = context.peer("aalpy_alergia.py", &[&traces, &theirs]);
        let peer_seconds = peer.as_ref().and_then(|answer| answer["cpu_seconds"].as_f64());
        let (peer_states, peer_l1) = peer.map(|_| judge(&theirs)).transpose()?.unzip();
        table.push(row![
            size,
            states,
            peer_states,
            l1.upper,
            peer_l1.map(|l1| l1.lower),
            seconds,
            peer_seconds,
            peer_seconds.map(|peer| peer / seconds),
        ]);
    }
    Ok(vec![table])
}
