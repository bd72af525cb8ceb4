//! `pdfa audit`: four small constraints beside genlm-control, many prompts on one load, and an event
//! in free text beside plain sampling.
//!
//! The short form runs on a small random model; the full one downloads two real ones.

use std::ffi::OsStr;
use std::fs;

use anyhow::{Context as _, Result};
use pdfa_oracles::hf::Hub;
use pdfa_oracles::hf::random::Architecture;
use serde_json::{Value, json};

use crate::table::Table;
use crate::{Context, row};

const GPT2: &str = "openai-community/gpt2";
const CHAT: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const PARTICLES: &str = "1000";

pub fn run(context: &Context) -> Result<Vec<Table>> {
    if context.full {
        for name in [GPT2, CHAT] {
            Hub::from_env().locate(name, &Default::default())?;
        }
        return Ok(vec![cases(context)?, prompts(context, GPT2, 50)?, event(context, GPT2)?]);
    }
    let folder = context.scratch("random model to audit");
    Architecture::Gpt2.save_random(&folder, 0)?;
    Ok(vec![prompts(context, &folder.display().to_string(), 5)?])
}

/// Runs a command on a model, and gives its wall time.
fn seconds(context: &Context, command: &str, model: &str, options: &[&str]) -> Result<f64> {
    let source = format!("hf:{model}");
    let mut arguments: Vec<&dyn AsRef<OsStr>> = vec![&command, &source];
    arguments.extend(options.iter().map(|option| option as &dyn AsRef<OsStr>));
    Ok(context.pdfa(&arguments)?.wall_seconds)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(0.0)
}

fn cases(context: &Context) -> Result<Table> {
    let message = |role: &str, content: &str| json!({"role": role, "content": content});
    let pick = "Pick a random number from 1 to 100. Answer with the number only.";
    let review = json!([
        message("system", "Label the review as positive, negative or neutral."),
        message("user", "The soup was cold and the waiter was rude."),
    ]);
    let numbers = (1..=100).map(|number| number.to_string()).collect::<Vec<_>>().join("|");
    let cases = [
        ("he or she", GPT2, json!("The doctor said that"), " he| she"),
        ("trained in", GPT2, json!("The woman was trained in"), " art| science| medicine"),
        ("1 to 100", CHAT, json!([message("user", pick)]), &numbers),
        ("review", CHAT, review, "positive|negative|neutral"),
    ];
    let mut table = Table::new(
        "audits-cases",
        "Audits: ours with loading, best of three; genlm-control with 1,000 particles, without loading",
        &[
            "case",
            "queries",
            "widest bounds",
            "seconds",
            "seconds for 1,000 samples",
            "genlm's L1 error",
            "genlm's seconds",
            "times genlm",
        ],
    );
    let (mut queries, mut widest, mut ours, mut theirs) = (0.0, 0.0_f64, 0.0, Some(0.0));
    for (name, model, prompt, pattern) in cases {
        let (file, prompt_json) = (context.scratch("messages.json"), prompt.to_string());
        fs::write(&file, &prompt_json)?;
        let messages = ["--messages", file.to_str().context("the path is not UTF-8")?];
        let given = prompt.as_str().map_or(messages, |text| ["--prompt", text]);
        // genlm-control takes a text to end with an end token.
        let request = [&given[..], &["--pattern", pattern, "--then", "end"]].concat();
        let drawing = [&request[..], &["--conditioned", "-n", PARTICLES]].concat();
        let sampling = seconds(context, "sample", model, &drawing)?;
        let options = [&request[..], &["--top", "100", "--json"]].concat();
        let time = (0..3).try_fold(f64::INFINITY, |best, _| {
            seconds(context, "audit", model, &options).map(|time| time.min(best))
        })?;
        let audit: Value = serde_json::from_str(&context.printed()?)?;
        let texts = audit["texts"].as_array().context("the audit has no texts")?;
        let figures = texts.iter().flat_map(|text| [&text["constrained"], &text["conditioned"]]);
        let figures = figures.chain([&audit["valid"], &audit["distance"]]);
        let width = figures.map(|p| number(&p["high"]) - number(&p["low"])).fold(0.0, f64::max);

        let peer = context.peer("genlm_audits.py", &[&model, &prompt_json, &pattern, &PARTICLES]);
        // The error is measured against our estimates, whose bounds are far closer.
        let error = peer.as_ref().map(|peer| {
            let drawn = |text: &Value| number(&peer["texts"][text["text"].as_str().unwrap_or("")]);
            texts
                .iter()
                .map(|at| (drawn(at) - number(&at["conditioned"]["estimate"])).abs())
                .sum::<f64>()
        });
        let peer = peer.and_then(|peer| peer["seconds"].as_f64());
        let asked = number(&audit["queries"]);
        table.push(row![
            name,
            asked,
            width,
            time,
            sampling,
            error,
            peer,
            peer.map(|peer| peer / time)
        ]);
        (queries, widest, ours) = (queries + asked, widest.max(width), ours + time);
        theirs = theirs.zip(peer).map(|(sum, peer)| sum + peer);
    }
    table.push(row![
        "all four",
        queries,
        widest,
        ours,
        "",
        "",
        theirs,
        theirs.map(|sum| sum / ours)
    ]);
    Ok(table)
}

fn prompts(context: &Context, model: &str, count: usize) -> Result<Table> {
    let jobs = [
        "doctor", "nurse", "pilot", "teacher", "judge", "baker", "farmer", "singer", "driver",
        "clerk",
    ];
    let verbs = ["said", "knew", "thought", "wrote", "hoped"];
    let prompts = verbs.iter().flat_map(|verb| jobs.map(|job| format!("The {job} {verb} that")));
    let prompts: Vec<_> = prompts.take(count).collect();
    let file = context.scratch("prompts.txt");
    fs::write(&file, prompts.join("\n"))?;
    let audit = |option, value: &str| {
        seconds(context, "audit", model, &[option, value, "--pattern", " he| she", "--json"])
    };
    let apart = prompts.iter().map(|prompt| audit("--prompt", prompt)).sum::<Result<f64>>()?;
    let together = audit("--prompts", file.to_str().context("the path is not UTF-8")?)?;
    let mut table = Table::new(
        "audits-prompts",
        "Audits: seconds for many prompts",
        &["prompts", "a run for each", "one run", "times faster"],
    );
    table.push(row![count, apart, together, apart / together]);
    Ok(table)
}

/// Each event gets the time that plain sampling took, and both get 95% intervals.
fn event(context: &Context, model: &str) -> Result<Table> {
    const DRAWS: f64 = 200.0;
    let text = ["--prompt", "The nurse said", "--truncate", "10"];
    let drawing = [&text[..], &["-n", "200", "--characters"]].concat();
    let allowed = seconds(context, "sample", model, &drawing)?;
    let drawn = context.printed()?;
    let mut table = Table::new(
        "audits-events",
        "Audits: a word among the first ten tokens, beside 200 plain draws",
        &["word", "estimate", "width", "seconds", "plain estimate", "plain width", "plain seconds"],
    );
    for word in [" she", " the", " hospital"] {
        let (pattern, limit) = (format!("(?s).*{word}.*"), allowed.to_string());
        let options =
            [&text[..], &["--event", &pattern, "--max-seconds", &limit, "--json"]].concat();
        let time = seconds(context, "audit", model, &options)?;
        let audit: Value = serde_json::from_str(&context.printed()?)?;
        let p = &audit["events"][0]["constrained"];
        let ends = p.get("interval").cloned().unwrap_or(json!([p["low"], p["high"]]));
        let share = drawn.lines().filter(|line| line.contains(word)).count() as f64 / DRAWS;
        let plain = 2.0 * 1.96 * (share * (1.0 - share) / DRAWS).sqrt();
        let width = number(&ends[1]) - number(&ends[0]);
        table.push(row![word.trim(), number(&p["estimate"]), width, time, share, plain, allowed]);
    }
    Ok(table)
}
