//! The job `learn`, and what it says of its model.

use std::time::{Duration, Instant};

use pdfa_core::internal::{counted, figure, grouped, percent};
use pdfa_core::job::{JobError, Run, Spelling};
use pdfa_core::traces::{Log, Report};

use super::{LearnedModel, Stats};
use crate::traces::{self, Config, HeldOut, Learned, Thorough};

/// The summary of a larger model says how to get a small one.
const MANY_STATES: usize = 200;

/// Learns a model of a log, with its rule for anomalies.
pub fn learn(log: &Log, config: &Config, run: &Run) -> Result<LearnedModel<LearnStats>, JobError> {
    config.check()?;
    let start = Instant::now();
    let learned = run.watch(|| traces::learn_log(log, config))?.map_err(JobError::input)?;
    Ok(LearnedModel { stats: LearnStats::new(log, config, &learned, start), model: learned.model })
}

/// The figures of [`learn`].
#[derive(Clone, Debug, serde::Serialize)]
pub struct LearnStats {
    states: usize,
    transitions: usize,
    seconds: f64,
    skeleton_states: usize,
    traces: u64,
    symbols: u64,
    discounted_copies: u64,
    held_out_traces: u64,
    held_out_impossible: u64,
    held_out_bits_per_symbol: Option<f64>,
    false_positive_rate: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unlimited_states: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unlimited_held_out_bits_per_symbol: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hidden_states_won: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hidden_states_gain_bits_per_symbol: Option<f64>,
    #[serde(skip)]
    thorough: Option<Thorough>,
    #[serde(skip)]
    kinds: usize,
    #[serde(skip)]
    report: Report,
    #[serde(skip)]
    config: Config,
}

impl Stats for LearnStats {
    fn summary(&self, spelling: Spelling) -> String {
        let Self { report, config, .. } = self;
        let (traces, symbols) = (counted(self.traces, "trace"), counted(self.symbols, "symbol"));
        let (states, seconds) = (counted(self.states, "state"), self.seconds);
        let transitions = counted(self.transitions, "transition");
        let kinds = counted(self.kinds, "kind");
        let lines = [
            Some(format!("read {traces}, with {symbols} of {kinds} ({report})")),
            self.copies_line(spelling),
            Some(format!("learned {states} and {transitions} in {seconds:.2} s")),
            Some(self.held_out_line()),
            self.thorough.map(thorough_line),
            config.anomaly_rule.then(|| self.rule_line(config.contamination)),
            self.size_line(spelling),
        ];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    fn set_duration(&mut self, duration: Duration) {
        self.seconds = duration.as_secs_f64();
    }
}

fn thorough_line(thorough: Thorough) -> String {
    let bits = |gain: f64| format!("{} held-out bits a symbol", figure(gain.abs()));
    let kept = |reason: String| format!("thorough: kept the ordinary model, since {reason}");
    match thorough {
        Thorough::Won { gain } => {
            format!("thorough: hidden states beat the ordinary model by {}", bits(gain))
        }
        Thorough::Lost { gain: 0.0 } => kept("hidden states gained nothing".to_owned()),
        Thorough::Lost { gain } if gain < 0.0 => {
            kept(format!("hidden states lost by {}", bits(gain)))
        }
        Thorough::Lost { gain } => {
            kept(format!("hidden states gained only {}, which may be chance", bits(gain)))
        }
        Thorough::Skipped(reason) => kept(reason.to_string()),
    }
}

impl LearnStats {
    fn new(log: &Log, config: &Config, learned: &Learned, start: Instant) -> Self {
        let sample = log.sample();
        let cut = || log.cases().filter(|case| case.cut.any());
        let Learned { model, held_out, unlimited, .. } = learned;
        let bits = |held_out: Option<HeldOut>| held_out?.bits_per_symbol;
        Self {
            states: model.state_count(),
            transitions: model.transition_count(),
            seconds: start.elapsed().as_secs_f64(),
            skeleton_states: learned.skeleton_states,
            traces: sample.trace_count() + cut().map(|case| case.count).sum::<u64>(),
            symbols: sample.symbol_count()
                + cut().map(|case| case.count * case.symbols.len() as u64).sum::<u64>(),
            discounted_copies: learned.copies,
            held_out_traces: held_out.map_or(0, |held_out| held_out.traces),
            held_out_impossible: held_out.map_or(0, |held_out| held_out.impossible),
            held_out_bits_per_symbol: bits(*held_out),
            false_positive_rate: model.anomaly_rule().map(|rule| rule.false_positive_rate()),
            unlimited_states: unlimited.map(|model| model.states),
            unlimited_held_out_bits_per_symbol: unlimited.and_then(|model| bits(model.held_out)),
            hidden_states_won: learned.thorough.map(|it| matches!(it, Thorough::Won { .. })),
            hidden_states_gain_bits_per_symbol: learned.thorough.and_then(Thorough::gain),
            thorough: learned.thorough,
            kinds: model.alphabet().len(),
            report: log.report().clone(),
            config: config.clone(),
        }
    }

    fn copies_line(&self, spelling: Spelling) -> Option<String> {
        let (copies, left) = (self.discounted_copies, self.traces - self.discounted_copies);
        (copies > 0).then(|| {
            format!(
                "discounted {} as copies, since rare traces repeat more than chance explains; {} \
                 count as independent ({} counts them all)",
                counted(copies, "trace"),
                grouped(left),
                spelling.switch("keep_copies")
            )
        })
    }

    fn held_out_line(&self) -> String {
        let Self { held_out_traces: traces, held_out_impossible: impossible, .. } = *self;
        let (of, caveat) = (counted(traces, "trace"), "a measurement, with no guarantee");
        match self.held_out_bits_per_symbol {
            _ if traces == 0 => "held-out: none, as that takes 10 traces".to_owned(),
            None => format!("held-out: all {of} impossible, so no bits a symbol"),
            Some(bits) if impossible == 0 => {
                format!("held-out: {bits:.3} bits a symbol on {of} ({caveat})")
            }
            Some(bits) => format!(
                "held-out: {impossible} of {of} impossible, and {bits:.3} bits a symbol on the rest ({caveat})"
            ),
        }
    }

    fn rule_line(&self, contamination: f64) -> String {
        let Some(rate) = self.false_positive_rate else {
            return "anomaly rule: none, as that takes 10 traces".to_owned();
        };
        let mut line = format!(
            "anomaly rule: flags up to {} of normal traces like these (1 in {:.0})",
            percent(rate),
            1.0 / rate
        );
        if contamination > 0.0 {
            let (share, most) = (percent(contamination), percent(rate + contamination));
            line += &format!(", or up to {most} if fewer than {share} of these are abnormal");
        }
        line
    }

    fn size_line(&self, spelling: Spelling) -> Option<String> {
        let Some(states) = self.unlimited_states else {
            let small = spelling.number("max_states", 50);
            return (self.states > MANY_STATES)
                .then(|| format!("for a model to read, learn again with {small}"));
        };
        let both = self.held_out_bits_per_symbol.zip(self.unlimited_held_out_bits_per_symbol);
        let cost = both.map_or("an unknown number of".to_owned(), |(limited, unlimited)| {
            format!("{:.3}", limited - unlimited)
        });
        Some(format!(
            "{} costs {cost} bits a symbol, against {}",
            spelling.option("max_states"),
            counted(states, "state")
        ))
    }
}
