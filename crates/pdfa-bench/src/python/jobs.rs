//! Each subcommand's job, with its result in memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use pdfa_core::internal::counted;
use pdfa_core::job::Run;
use pdfa_core::log::Log;
use pdfa_oracles::source::Source;
use pdfa_oracles::using::score_all;
use pyo3::prelude::*;
use serde::Serialize;

use super::call::Call;
use super::objects::{Automaton, EventLog};
use super::sources::LoadedSource;
use super::table::{ArrowTable, Columns};
use crate::command::commands::learn::Learned;
use crate::command::commands::{Command, audit, compare, map, predict, score, traces};
use crate::jobs::Spelling::Keywords;
use crate::jobs::{self, Explained, LearnedModel, Stats};
use crate::system::{host, input};

/// What a job gives. It reaches Python as a dictionary, in which what the job lacks is empty.
#[derive(Default, IntoPyObject)]
pub struct Outcome {
    /// What the command writes to standard error.
    summary: String,
    /// What went wrong in a job that has a result all the same.
    warning: Option<String>,
    /// The result in words, as JSON, as a part of a page, and as a whole page.
    text: String,
    json: String,
    html: String,
    page: String,
    tables: BTreeMap<&'static str, ArrowTable>,
    model: Option<Automaton>,
    log: Option<EventLog>,
}

impl Outcome {
    fn of_table(table: ArrowTable, summary: impl Into<String>) -> Self {
        Self { tables: [("rows", table)].into(), summary: summary.into(), ..Self::default() }
    }

    fn of_answer(answer: &Explained<impl Serialize>) -> Result<Self> {
        Ok(Self {
            summary: answer.notes.explain(Keywords).to_owned(),
            text: answer.text.explain(Keywords).to_owned(),
            json: serde_json::to_string(&answer.figures)?,
            ..Self::default()
        })
    }

    fn of_learned(learned: LearnedModel<impl Stats>) -> Result<Self> {
        let (summary, json) = (learned.summary(Keywords), serde_json::to_string(&learned.stats)?);
        Ok(Self { summary, json, model: Some(learned.model.into()), ..Self::default() })
    }
}

/// Does a job. A source takes the place of its SOURCE, and a log that of a map's files.
#[pyfunction]
#[pyo3(signature = (call, source=None, log=None))]
pub fn run(
    call: Call<'_>,
    source: Option<&LoadedSource>,
    log: Option<&EventLog>,
) -> PyResult<Outcome> {
    let (source, log) = (source.cloned(), log.map(|log| Arc::clone(&log.0)));
    call.run(move |command, caller| {
        let mut outcome = match &source {
            Some(source) => source.lend(caller, |source| on_source(command, source, &caller.run)),
            None => on_inputs(command, log, &caller.run),
        }?;
        let mut lines = host::with(|host| std::mem::take(&mut host.said)).unwrap_or_default();
        lines.push(outcome.summary);
        outcome.summary = lines.join("\n").trim().to_owned();
        Ok(outcome)
    })
}

fn on_inputs(command: Command, log: Option<Arc<Log>>, run: &Run) -> Result<Outcome> {
    match command {
        Command::Learn(args) => match args.learn()? {
            Learned::Usual(learned) => Outcome::of_learned(learned),
            Learned::Published(learned) => Outcome::of_learned(learned),
        },
        Command::Outliers(args) => {
            let ranked = args.rank()?;
            Ok(Outcome::of_table(ArrowTable::of(&ranked), ranked.summary(Keywords)))
        }
        Command::Map(args) => match log {
            Some(log) => args.draw(|| Ok(log)).map(|()| Outcome::default()),
            None => map(&args, run),
        },
        Command::Compare(args) => compare(&args, run),
        Command::Info(args) => Outcome::of_answer(&args.answer()?),
        Command::Probability(args) => Outcome::of_answer(&args.answer()?),
        Command::Export(args) => args.run().map(|()| Outcome::default()),
        Command::Traces(args) => traces(&args, run),
        _ => bail!("this job needs a source"),
    }
}

fn on_source(command: Command, source: &mut Source, run: &Run) -> Result<Outcome> {
    match command {
        Command::Score(args) => score(&args, source, run),
        Command::Predict(args) => predict(&args, source, run),
        Command::Audit(args) => audit(&args, source, run),
        Command::Sample(args) => {
            let run = run.clone().with_budget(args.budget()?);
            let drawn = jobs::sample(source, &args.params()?, &run)?;
            let traces = drawn.draws.iter().map(|draw| drawn.alphabet.names_of(&draw.symbols));
            let notes = Vec::from_iter(drawn.summary.notes(Keywords)).join("\n");
            Ok(Outcome::of_table(ArrowTable::of(&drawn).with_lists("trace", traces), notes))
        }
        Command::Extract(args) => {
            let run = run.clone().with_budget(args.budget.budget()?);
            let found = jobs::extract(source, &args.params()?, &run)?;
            let (summary, json) = (found.summary(Keywords), serde_json::to_string(&found.stats)?);
            Ok(Outcome { summary, json, model: Some(found.model.into()), ..Outcome::default() })
        }
        _ => bail!("this job takes no source"),
    }
}

/// A map's tables. The log is kept, so that the picture can wait until it is shown.
fn map(args: &map::Args, run: &Run) -> Result<Outcome> {
    let log = args.reading.read_for_map(&args.traces)?;
    let map = jobs::map(&log, &jobs::MapParams::default(), run)?;
    let jobs::MapData { boxes, steps, .. } =
        run.watch(|| jobs::MapData::new(&map, args.max_edges))?;
    let activities = boxes.0.iter().map(|row| &row.activities);
    let boxes = ArrowTable::of(&boxes).with_lists("activities", activities);
    let cases = counted(log.cases().map(|case| case.count).sum::<u64>(), "case");
    Ok(Outcome {
        summary: format!("{cases} ({})", log.report()),
        tables: [("boxes", boxes), ("steps", ArrowTable::of(&steps))].into(),
        log: Some(EventLog(Arc::new(log))),
        ..Outcome::default()
    })
}

fn compare(args: &compare::Args, run: &Run) -> Result<Outcome> {
    let model = |path| host::with(|host| host.models.get(path).cloned()).flatten();
    if let (Some(a), Some(b)) = (model(&args.a), model(&args.b)) {
        return Outcome::of_answer(&jobs::compare_models([&a, &b], &args.options()?, run)?);
    }
    let answer = args.logs(&[args.a.clone(), args.b.clone()])?;
    let found = &answer.figures;
    let tables = [
        ("new_activities", ArrowTable::of(&found.new_activities)),
        ("gone_activities", ArrowTable::of(&found.gone_activities)),
        ("activities", ArrowTable::of(&found.activities)),
        ("steps", ArrowTable::of(&found.steps)),
        ("traces", ArrowTable::of(&found.traces)),
        ("waits", ArrowTable::of(&found.waits)),
        ("values", ArrowTable::of(&found.values)),
    ];
    Ok(Outcome { tables: tables.into(), ..Outcome::of_answer(&answer)? })
}

fn traces(args: &traces::Args, run: &Run) -> Result<Outcome> {
    let model = args.model.as_deref().map(input::model).transpose()?;
    let mut file = args.reading.stream(&args.traces, model.as_ref().map(Into::into))?;
    let mut lines = Vec::new();
    let summary = jobs::traces(&mut file.reader, run, &mut lines)?;
    Ok(Outcome { summary, json: String::from_utf8(lines)?, ..Outcome::default() })
}

fn score(args: &score::Args, source: &mut Source, run: &Run) -> Result<Outcome> {
    let (options, mut columns) = (args.options()?, Columns::default());
    let mut model = args.source.constrained(source, args.source.request()?, run)?;
    let reading = args.reading.with_text(args.source.characters());
    let mut file = reading.stream(&args.traces, Some((&model).into()))?;
    let summary = score_all::<jobs::Error>(&mut model, &mut file.reader, options, run, |batch| {
        columns.add(&batch);
        Ok(())
    })?;
    Ok(Outcome::of_table(columns.finish(), summary.text.explain(Keywords)))
}

fn predict(args: &predict::Args, source: &mut Source, run: &Run) -> Result<Outcome> {
    let params = jobs::PredictParams { request: args.source.request()?, top: args.top };
    let model = args.source.constrained(source, params.request.clone(), run)?;
    let reading = args.reading.with_text(args.source.characters()).options();
    let log = Log::read_for(&args.prefixes, &reading, &model)?;
    drop(model);
    let predictions = jobs::predict(source, &log, &params, run)?;
    Ok(Outcome::of_table(ArrowTable::of(&predictions), predictions.summary()))
}

fn audit(args: &audit::Args, source: &mut Source, run: &Run) -> Result<Outcome> {
    let run = run.clone().with_budget(args.budget.budget()?);
    let audits = jobs::audit(source, &args.params()?, &run)?;
    let evaluation = &audits.evaluation;
    let tables = [
        ("texts", ArrowTable::of(&evaluation.texts())),
        ("fields", ArrowTable::of(&evaluation.fields())),
        ("events", ArrowTable::of(&evaluation.events())),
        ("answers", ArrowTable::of(&evaluation.answers())),
    ];
    Ok(Outcome {
        summary: audits.summary(Keywords),
        warning: audits.failure().map(|failure| failure.to_string()),
        text: evaluation.text(Keywords),
        json: serde_json::to_string(&Vec::from_iter(evaluation.json_lines(Keywords)))?,
        html: evaluation.fragment(Keywords),
        page: evaluation.page(Keywords),
        tables: tables.into(),
        ..Outcome::default()
    })
}
