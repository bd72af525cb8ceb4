//! `pdfa score`.

use std::path::PathBuf;

use anyhow::Result;
use pdfa_core::Scorer;
use pdfa_core::traces::Trace;

use crate::output::Output;
use crate::score_rows::ScoreRows;
use crate::traces::TraceOptions;
use crate::{Usage, input, terminal};

/// Say how likely each trace is, and where it is least likely, as CSV
#[derive(clap::Args)]
pub struct Args {
    /// A model file
    source: PathBuf,
    /// The traces to score, or - for standard input
    traces: PathBuf,
    /// Where to write the CSV [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: TraceOptions,
}

impl Args {
    pub fn run(self) -> Result<()> {
        if input::is_standard(&self.source) && input::is_standard(&self.traces) {
            let problem = "the model and the traces cannot both come from standard input";
            return Err(Usage(problem.to_owned()).into());
        }
        let output = Output::new(self.output.as_deref(), &[&self.source, &self.traces])?;
        let model = input::model(&self.source)?;
        let scorer = Scorer::new(&model);
        let mut file = self.reading.open(&self.traces, model.alphabet().clone())?;
        let mut anomalies = 0;
        output.write(|out| {
            let (mut rows, mut trace) = (ScoreRows::new(out), Trace::default());
            while file.read(&mut trace)? {
                let score = scorer.score(&trace.symbols);
                let anomalous = score.log_probability == f64::NEG_INFINITY;
                rows.write(&trace, file.alphabet(), &score, anomalous)?;
            }
            anomalies = rows.anomalies();
            Ok(())
        })?;
        let report = file.close();
        terminal::say(format_args!("{anomalies} of {} traces anomalous ({report})", report.rows));
        Ok(())
    }
}
