//! `pdfa predict`.

use std::collections::HashMap;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use pdfa_core::traces::{Format, Trace};
use pdfa_core::{Alphabet, StateId, Symbol};
use pdfa_oracles::budget::Budget;
use pdfa_oracles::characters::Characters;
use pdfa_oracles::source::Constrained;
use pdfa_oracles::using::{Prediction, has_tokens, predict};

use crate::options::source::SourceOptions;
use crate::options::traces::TraceOptions;
use crate::options::values::at_least_one;
use crate::system::output::Output;

const IMPOSSIBLE: &str = r#""stop":0.0,"next":{},"impossible":true"#;
/// About how many probabilities are held at a time.
const HELD_PROBABILITIES: usize = 4_000_000;
const MAX_BATCH: usize = 4_096;

/// Say what may come after each prefix, as JSON lines
///
/// Each line is {"stop": p, "next": {"symbol": p}}, with the likeliest symbol first, and with the
/// case's "id" if it has one. A prefix of probability 0 gets {"stop": 0, "next": {}, "impossible":
/// true}. After plain text, a model over tokens predicts the next byte.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: SourceOptions,
    /// The prefixes, in any format for traces, or - for standard input. <empty> is the empty prefix
    #[arg(required = true)]
    prefixes: Vec<PathBuf>,
    /// List only the N likeliest symbols, with their probabilities unchanged
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    top: Option<NonZeroUsize>,
    /// Where to write the lines [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: TraceOptions,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let inputs = self.prefixes.iter().map(|path| self.source.files_and(path));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?.concat();
        let output = Output::new(self.output.as_deref(), &inputs)?;
        let mut model = self.source.open()?;
        let reading =
            if self.source.characters() { &self.reading.as_text() } else { &self.reading };
        let mut file = reading.stream(&self.prefixes, &model)?;
        let is_text = has_tokens(&model)
            && (self.source.characters() || file.report().format == Format::Chars);
        if is_text {
            let characters = Characters::new(model.into_model(), &Budget::default())?;
            model = Constrained::Model(Box::new(characters));
        }

        let mut lines = Lines::new(model.alphabet(), self.top)?;
        let mut batch = Vec::new();
        output.write(|out| {
            while file.next_batch(&mut batch, lines.most_held().min(MAX_BATCH))? {
                if is_text {
                    batch.iter_mut().for_each(|prefix| to_bytes(prefix, file.alphabet()));
                }
                lines.write(&mut model, &batch, out)?;
                if !file.is_ready() {
                    out.flush()?;
                }
            }
            Ok(())
        })?;
        file.close(lines.impossible, "prefixes impossible");
        Ok(())
    }
}

fn to_bytes(prefix: &mut Trace, alphabet: &Alphabet) {
    let bytes = prefix.symbols.iter().flat_map(|&symbol| alphabet.text(symbol));
    prefix.symbols = bytes.map(|&byte| Symbol::new(byte.into())).collect();
}

struct Lines {
    /// Each symbol's name, as JSON.
    keys: Vec<String>,
    top: usize,
    /// Printing the numbers is most of the work, so an automaton's states are printed once.
    by_state: HashMap<StateId, String>,
    impossible: u64,
}

impl Lines {
    fn new(alphabet: &Alphabet, top: Option<NonZeroUsize>) -> Result<Self> {
        let keys = alphabet.names().map(serde_json::to_string).collect::<Result<_, _>>()?;
        let top = top.map_or(usize::MAX, NonZeroUsize::get);
        Ok(Self { keys, top, by_state: HashMap::new(), impossible: 0 })
    }

    fn most_held(&self) -> usize {
        (HELD_PROBABILITIES / (self.keys.len().min(self.top) + 1)).max(1)
    }

    fn write(
        &mut self,
        model: &mut Constrained,
        batch: &[Trace],
        out: &mut dyn Write,
    ) -> Result<()> {
        let most_held = self.most_held();
        let mut write = |prefix: &Trace, members: Option<&str>| {
            self.impossible += u64::from(members.is_none());
            out.write_all(b"{")?;
            if !prefix.id.is_empty() {
                write!(out, "\"id\":{},", serde_json::to_string(&prefix.id)?)?;
            }
            out.write_all(members.unwrap_or(IMPOSSIBLE).as_bytes())?;
            anyhow::Ok(out.write_all(b"}\n")?)
        };
        if let Constrained::Automaton { model, .. } = model {
            return batch.iter().try_for_each(|prefix| {
                if self.by_state.len() >= most_held {
                    self.by_state.clear();
                }
                let members = model.state_after(&prefix.symbols).map(|state| {
                    let next = || Prediction::new(&model.distribution(state), self.top);
                    self.by_state
                        .entry(state)
                        .or_insert_with(|| members(&next(), &self.keys))
                        .as_str()
                });
                write(prefix, members)
            });
        }
        let prefixes: Vec<_> = batch.iter().map(|prefix| &prefix.symbols).collect();
        batch.iter().zip(predict(model, &prefixes, self.top)?).try_for_each(|(prefix, next)| {
            write(prefix, next.map(|next| members(&next, &self.keys)).as_deref())
        })
    }
}

/// A prediction as the members of a JSON object.
fn members(prediction: &Prediction, keys: &[String]) -> String {
    let mut number = zmij::Buffer::new();
    let mut line = format!("\"stop\":{},\"next\":{{", number.format(prediction.stop));
    for (index, &(symbol, probability)) in prediction.symbols.iter().enumerate() {
        let comma = if index == 0 { "" } else { "," };
        line.extend([comma, &keys[symbol.index()], ":", number.format(probability)]);
    }
    line + "}"
}
