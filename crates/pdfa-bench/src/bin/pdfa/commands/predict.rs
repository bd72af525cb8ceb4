//! `pdfa predict`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use pdfa_bench::jobs::PredictParams;
use pdfa_oracles::using::{Predicted, Prediction, predict_all};

use crate::options::source::SourceOptions;
use crate::options::traces::TraceOptions;
use crate::system::output::Output;
use crate::system::terminal::{self, OnSignal};

const IMPOSSIBLE: &str = r#""stop":0.0,"next":{},"impossible":true"#;

/// Say what may come after each prefix, as JSON lines
///
/// Each line is {"stop": p, "next": {"symbol": p}}, with the likeliest symbol first, and with the
/// case's "id" if it has one. A prefix of probability 0 gets {"stop": 0, "next": {}, "impossible":
/// true}. After plain text, a model over tokens predicts the next byte.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub source: SourceOptions,
    /// The prefixes, in any format for traces, or - for standard input. <empty> is the empty prefix
    #[arg(required = true)]
    pub prefixes: Vec<PathBuf>,
    /// List only the N likeliest symbols, with their probabilities unchanged
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// Where to write the lines [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub reading: TraceOptions,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let inputs = self.prefixes.iter().map(|path| self.source.files_and(path));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?.concat();
        let output = Output::new(self.output.as_deref(), &inputs)?;
        let params = PredictParams { request: self.source.request()?, top: self.top };
        let (top, run) = (params.top()?, terminal::run(OnSignal::Abort));
        let mut source = self.source.open_to_use()?;
        let model = self.source.constrained(&mut source, params.request, &run)?;
        let reading = self.reading.with_text(self.source.characters());
        let mut file = reading.stream(&self.prefixes, Some((&model).into()))?;

        let mut lines = Lines::default();
        output.write(|out| {
            predict_all(model, &mut file.reader, top, &run, |batch| lines.write(batch, out))
        })?;
        file.close(lines.impossible, "prefixes impossible");
        Ok(())
    }
}

#[derive(Default)]
struct Lines {
    /// Each symbol's name, as JSON.
    keys: Vec<String>,
    /// Each prediction's members. Printing the numbers is most of the work, so it is done once.
    printed: Vec<String>,
    impossible: u64,
}

impl Lines {
    fn write(&mut self, batch: Predicted<'_>, out: &mut impl Write) -> Result<()> {
        for name in batch.alphabet.names().skip(self.keys.len()) {
            self.keys.push(serde_json::to_string(name)?);
        }
        self.printed.truncate(batch.kept);
        for prediction in &batch.predictions[batch.kept..] {
            self.printed.push(self.members(prediction));
        }
        for (prefix, index) in batch.prefixes.iter().zip(batch.indices) {
            self.impossible += u64::from(index.is_none());
            out.write_all(b"{")?;
            if !prefix.id.is_empty() {
                write!(out, "\"id\":{},", serde_json::to_string(&prefix.id)?)?;
            }
            out.write_all(index.map_or(IMPOSSIBLE, |index| &self.printed[index]).as_bytes())?;
            out.write_all(b"}\n")?;
        }
        Ok(out.flush()?)
    }

    /// A prediction as the members of a JSON object.
    fn members(&self, prediction: &Prediction) -> String {
        let mut number = zmij::Buffer::new();
        let mut line = format!("\"stop\":{},\"next\":{{", number.format(prediction.stop));
        for (index, &(symbol, probability)) in prediction.symbols.iter().enumerate() {
            let comma = if index == 0 { "" } else { "," };
            line.extend([comma, &self.keys[symbol.index()], ":", number.format(probability)]);
        }
        line + "}"
    }
}
