//! `pdfa predict`.

use std::collections::HashMap;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use pdfa_core::traces::Trace;
use pdfa_core::{Alphabet, Distribution, Pdfa};
use pdfa_oracles::LanguageModel;
use pdfa_oracles::cache::PrefixCache;

use crate::options::source::{Source, SourceOptions};
use crate::options::traces::{TraceFile, TraceOptions};
use crate::options::values::at_least_one;
use crate::system::output::Output;

const IMPOSSIBLE: &str = "{\"stop\":0.0,\"next\":{},\"impossible\":true}\n";
/// About how many probabilities are held as finished lines at a time.
const HELD_PROBABILITIES: usize = 4_000_000;

/// Say what may come after each prefix, as JSON lines
///
/// Each line is {"stop": p, "next": {"symbol": p}}, with the likeliest symbol first. A prefix of
/// probability 0 gets {"stop": 0, "next": {}, "impossible": true}.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: SourceOptions,
    /// The prefixes, in any format for traces, or - for standard input. <empty> is the empty prefix
    prefixes: PathBuf,
    /// List only the N likeliest symbols, with their probabilities unchanged
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    top: Option<NonZeroUsize>,
    /// Where to write the lines [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: TraceOptions,
}

/// Takes each prefix's line, or `None` if it is impossible.
type Sink<'a> = dyn FnMut(Option<&[u8]>) -> Result<()> + 'a;

impl Args {
    pub fn run(self) -> Result<()> {
        let output = Output::new(self.output.as_deref(), &self.source.files_and(&self.prefixes)?)?;
        let source = self.source.open()?;
        let mut file = self.reading.open(&self.prefixes, &source)?;
        let lines = Lines::new(source.alphabet(), self.top)?;
        let mut impossible = 0;
        output.write(|out| {
            let mut sink = |line: Option<&[u8]>| {
                impossible += u64::from(line.is_none());
                Ok(out.write_all(line.unwrap_or(IMPOSSIBLE.as_bytes()))?)
            };
            match source {
                Source::Automaton { model, .. } => lines.by_automaton(&model, &mut file, &mut sink),
                Source::Model(mut model) => lines.by_asking(&mut model, &mut file, &mut sink),
            }
        })?;
        file.close(impossible, "prefixes impossible");
        Ok(())
    }
}

struct Lines {
    /// Each symbol's name, as JSON.
    keys: Vec<String>,
    top: usize,
}

impl Lines {
    fn new(alphabet: &Alphabet, top: Option<NonZeroUsize>) -> Result<Self> {
        let keys = alphabet.names().map(serde_json::to_string).collect::<Result<_, _>>()?;
        Ok(Self { keys, top: top.map_or(usize::MAX, NonZeroUsize::get) })
    }

    fn most_held(&self) -> usize {
        (HELD_PROBABILITIES / (self.keys.len().min(self.top) + 1)).max(1)
    }

    fn by_automaton(&self, model: &Pdfa, file: &mut TraceFile, sink: &mut Sink<'_>) -> Result<()> {
        let (mut by_state, mut prefix) = (HashMap::new(), Trace::default());
        while file.read(&mut prefix)? {
            if by_state.len() >= self.most_held() {
                by_state.clear();
            }
            let Some(state) = model.state_after(&prefix.symbols) else {
                sink(None)?;
                continue;
            };
            sink(Some(
                by_state.entry(state).or_insert_with(|| self.line(&model.distribution(state))),
            ))?;
        }
        Ok(())
    }

    fn by_asking(
        &self,
        model: &mut dyn LanguageModel,
        file: &mut TraceFile,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        while let batch @ [_, ..] = &file.read_batch(self.most_held().min(4_096))?[..] {
            let prefixes: Vec<_> = batch.iter().map(|prefix| &prefix.symbols).collect();
            let mut lines = vec![None; batch.len()];
            PrefixCache::new(&mut *model).follow(&prefixes, |prefix, length, next| {
                if length == prefixes[prefix].len() {
                    lines[prefix] = Some(self.line(next));
                }
            })?;
            lines.iter().try_for_each(|line| sink(line.as_deref()))?;
        }
        Ok(())
    }

    fn line(&self, distribution: &Distribution) -> Vec<u8> {
        let mut next = distribution.next().to_vec();
        let likelier = |a: &(_, f64), b: &(_, f64)| {
            b.1.total_cmp(&a.1).then(pdfa_core::Symbol::cmp(&a.0, &b.0))
        };
        if next.len() > self.top {
            next.select_nth_unstable_by(self.top, likelier);
            next.truncate(self.top);
        }
        next.sort_unstable_by(likelier);
        let mut number = zmij::Buffer::new();
        let mut line = format!("{{\"stop\":{},\"next\":{{", number.format(distribution.stop()));
        for (index, &(symbol, probability)) in next.iter().enumerate() {
            let comma = if index == 0 { "" } else { "," };
            line.extend([comma, &self.keys[symbol.index()], ":", number.format(probability)]);
        }
        (line + "}}\n").into_bytes()
    }
}
