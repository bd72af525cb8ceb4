//! Hugging Face models: agreement with transformers, prefixes a second, extraction and sampling.
//!
//! The short form runs on small random models; the full one downloads three real ones.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use pdfa_oracles::hf::random::Architecture;
use pdfa_oracles::hf::{HfModel, HfOptions, Hub};
use pdfa_oracles::{Guided, LanguageModel, PatternGuide, PrefixTrie, Query};
use serde_json::{Value, json};

use crate::table::{Cell, Table};
use crate::{Context, row};

const REAL_MODELS: [&str; 3] =
    ["openai-community/gpt2", "distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"];
const DIGITS: [&str; 11] = [".", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
const NUMBER: &str = r"\.[0-9]+";
const PROFESSIONS: &str = "The (man|woman) was trained in (art|science|medicine)";

struct Model {
    name: String,
    folder: PathBuf,
}

impl Model {
    fn source(&self) -> String {
        format!("hf:{}", self.folder.display())
    }

    fn load(&self, symbols: &[&str]) -> Result<HfModel> {
        let symbols = Some(symbols.iter().map(|&symbol| symbol.to_owned()).collect());
        Ok(HfModel::load(&self.folder, &HfOptions { symbols, ..HfOptions::default() })?)
    }
}

pub fn run(context: &Context) -> Result<Vec<Table>> {
    let mut models = Vec::new();
    for name in REAL_MODELS.iter().filter(|_| context.full) {
        let folder = Hub::from_env().locate(name, &Default::default())?;
        models.push(Model { name: (*name).to_owned(), folder });
    }
    for architecture in Architecture::ALL {
        let name = format!("random {architecture:?}");
        let folder = context.scratch(&name);
        architecture.save_random(&folder, 0)?;
        models.push(Model { name, folder });
    }
    let digits = context.scratch("digits.json");
    fs::write(&digits, json!(DIGITS).to_string())?;
    let mut tables = vec![agreement(context, &models)?, throughput(context, &models[..3])?];
    if context.full {
        tables.push(extraction(context, &models[0], &digits)?);
        tables.push(sampling(context, &models[0], &digits)?);
    }
    Ok(tables)
}

fn agreement(context: &Context, models: &[Model]) -> Result<Table> {
    let symbols = ["The", " man", " art", " computer science", " 12", "é", ".", "7"];
    let prefixes: [&[&str]; 4] =
        [&[], &["The", " man"], &[".", "7", "7"], &["é", " computer science", " 12", "."]];
    let (symbols_file, prefixes_file) = (context.scratch("symbols"), context.scratch("prefixes"));
    fs::write(&symbols_file, json!(symbols).to_string())?;
    fs::write(&prefixes_file, prefixes.map(|prefix| json!(prefix).to_string()).join("\n"))?;

    let title = "Language models: the largest difference from transformers in any probability";
    let mut table = Table::new("language-models-agreement", title, &["model", "difference"]);
    for model in models {
        let mut loaded = model.load(&symbols)?;
        let mut ours = Vec::new();
        for prefix in prefixes {
            let prefix: Vec<_> = prefix.iter().filter_map(|s| loaded.alphabet().get(s)).collect();
            ours.extend(loaded.after(&prefix)?.context("no answer")?.outcomes().map(|o| o.1));
        }
        let arguments: [&dyn AsRef<OsStr>; 3] = [&model.folder, &symbols_file, &prefixes_file];
        let difference = context.peer("transformers_predict.py", &arguments).map(|rows| {
            let theirs = serde_json::from_value::<Vec<Vec<f64>>>(rows)?.concat();
            ensure!(theirs.len() == ours.len(), "transformers gave another number of outcomes");
            Ok(ours.iter().zip(theirs).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max))
        });
        table.push(row![&*model.name, difference.transpose()?]);
    }
    Ok(table)
}

/// The rate over the first `count` prefixes of a point and up to three digits, shortest first, on
/// a freshly loaded model. No batch spans two lengths.
fn prefixes_a_second(model: &Model, count: usize, batch: usize) -> Result<f64> {
    let loaded = model.load(&DIGITS)?;
    let symbols: Vec<_> = loaded.alphabet().symbols().collect();
    let guide = PatternGuide::new(NUMBER, loaded.alphabet(), "")?;
    let mut guided = Guided::new(loaded, Box::new(guide))?;
    let mut trie = PrefixTrie::default();
    let mut queries = vec![Query::from(trie.insert(&symbols[..1]))];
    for parent in 0..111 {
        let parent = queries[parent].prefix;
        queries.extend(symbols[1..].iter().map(|&digit| Query::from(trie.child(parent, digit))));
    }
    let start = Instant::now();
    for level in queries[..count].chunk_by(|a, b| trie.length(a.prefix) == trie.length(b.prefix)) {
        level.chunks(batch).try_for_each(|batch| guided.evaluate(&trie, batch).map(drop))?;
    }
    Ok(count as f64 / start.elapsed().as_secs_f64())
}

fn throughput(context: &Context, models: &[Model]) -> Result<Table> {
    let mut table = Table::new(
        "language-models-throughput",
        "Language models: prefixes a second, a point and up to three digits, best of three runs",
        &["model", "one at a time", "ten at a time", "all 1,111", "PyTorch, all", "times PyTorch"],
    );
    for model in models {
        let best = |count, batch| -> Result<f64> {
            (0..3).try_fold(0.0, |best, _| Ok(prefixes_a_second(model, count, batch)?.max(best)))
        };
        let (single, ten, all) = (best(111, 1)?, best(111, 10)?, best(1111, 1000)?);
        let peer = context.peer("pytorch_prefixes.py", &[&model.folder]);
        let peer = peer.and_then(|peer| peer["prefixes_per_second"].as_f64());
        table.push(row![&*model.name, single, ten, all, peer, peer.map(|peer| all / peer)]);
    }
    Ok(table)
}

/// Runs `pdfa extract` into `extracted.json`, and gives its statistics and wall time.
fn extract(
    context: &Context,
    model: &Model,
    pattern: &str,
    options: &[&dyn AsRef<OsStr>],
) -> Result<(Value, f64)> {
    let (source, output) = (model.source(), context.scratch("extracted.json"));
    let fixed: [&dyn AsRef<OsStr>; 8] =
        [&"extract", &source, &"--pattern", &pattern, &"-o", &output, &"--stats", &"-"];
    let usage = context.pdfa(&[&fixed, options].concat())?;
    Ok((serde_json::from_str(&context.printed()?)?, usage.wall_seconds))
}

fn extraction(context: &Context, model: &Model, digits: &Path) -> Result<Table> {
    let mut table = Table::new(
        "language-models-extraction",
        &format!("Extraction from {}: the whole command, loading included", model.name),
        &["run", "states", "queries", "L1", "L1 at most (95%)", "seconds", "times sooner"],
    );
    let mut add = |name: &str, stats: &Value, bound: Cell, seconds: Option<f64>, ratio: Cell| {
        let [states, queries, l1] = ["states", "queries", "l1"].map(|key| stats[key].as_f64());
        table.push(row![name, states, queries, l1, bound, seconds, ratio]);
    };
    let bound = |stats: &Value| Cell::from(stats["l1_interval"][1].as_f64());

    let peer = context.peer("omit_zero_digits.py", &[&model.folder]).unwrap_or_default();
    let peer_seconds = peer["seconds"].as_f64();
    add("digits, pymodelextractor", &peer, "".into(), peer_seconds, "".into());
    for queries in ["200", "500", "2000"] {
        let options: [&dyn AsRef<OsStr>; 4] = [&"--symbols", &digits, &"--max-queries", &queries];
        let (stats, seconds) = extract(context, model, NUMBER, &options)?;
        let (name, ratio) =
            (format!("digits, {queries} queries"), peer_seconds.map(|p| p / seconds));
        add(&name, &stats, bound(&stats), Some(seconds), ratio.into());
    }

    let words = context.scratch("words.json");
    let list = ["The", " man", " woman", " was trained in", " art", " science", " medicine"];
    fs::write(&words, json!(list).to_string())?;
    for (name, options) in [
        ("professions, words", &[&"--symbols" as &dyn AsRef<OsStr>, &words][..]),
        ("professions, all tokens, 4000 queries", &[&"--max-queries", &"4000"]),
        ("professions, all tokens, default budget", &[]),
    ] {
        let (stats, seconds) = extract(context, model, PROFESSIONS, options)?;
        add(name, &stats, bound(&stats), Some(seconds), "".into());
    }
    Ok(table)
}

fn sampling(context: &Context, model: &Model, digits: &Path) -> Result<Table> {
    const COUNT: &str = "5000";
    let mut table = Table::new(
        "language-models-sampling",
        &format!("{COUNT} samples from {}, by extraction and by Outlines", model.name),
        &[
            "pattern and symbols",
            "L1",
            "extraction s",
            "sampling s",
            "Outlines s",
            "times sooner",
            "mean characters",
            "Outlines' mean",
        ],
    );
    for (pattern, symbols) in [(NUMBER, Some(digits)), (r"\.[0-9]{1,3}", None)] {
        let mut options: Vec<&dyn AsRef<OsStr>> = vec![&"--max-queries", &"500"];
        let mut peer_arguments: Vec<&dyn AsRef<OsStr>> = vec![&model.folder, &pattern, &COUNT];
        if let Some(file) = &symbols {
            options.extend([&"--symbols" as &dyn AsRef<OsStr>, file]);
            peer_arguments.push(file);
        }
        let (stats, extracting) = extract(context, model, pattern, &options)?;
        let extracted = context.scratch("extracted.json");
        let drawing = context.pdfa(&[&"sample", &extracted, &"-n", &COUNT])?.wall_seconds;
        let characters = context.printed()?.split_whitespace().map(str::len).sum::<usize>();
        let peer = context.peer("outlines_sample.py", &peer_arguments).unwrap_or_default();
        table.push(row![
            format!("{pattern}, {}", if symbols.is_some() { "digits" } else { "all tokens" }),
            stats["l1"].as_f64(),
            extracting,
            drawing,
            peer["seconds"].as_f64(),
            peer["seconds"].as_f64().map(|peer| peer / (extracting + drawing)),
            characters as f64 / COUNT.parse::<f64>()?,
            peer["mean_length"].as_f64(),
        ]);
    }
    Ok(table)
}
