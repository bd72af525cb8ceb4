//! The network in this process: next-token scores for a batch of sequences.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Instant;

use rayon::prelude::*;

use super::checkpoint::{Checkpoint, Tensor};
use super::compute::{Device, Linear, Matrix};
use super::config::Config;
use super::error::HfError;
use super::store::{Slot, Store};
use super::tokens::{Plan, Reading, Scores, TokenId};
use super::transformer::{Activations, Transformer};
use super::weights;
use crate::budget::Run;
use crate::language_model::{PrefixId, PrefixTrie};

/// The most tokens in one forward pass. More would not be faster, and would take more memory.
const MAX_BATCH: usize = 192;
/// The most sequences whose logits are held at once.
const MAX_LOGIT_ROWS: usize = 96;
/// Gathering more than one output row in this many costs more than using them all.
const GATHER_RATIO: usize = 8;

/// The weights, and the keys and values of the tokens seen so far.
pub struct Network {
    clock: Clock,
    pub(super) checkpoint: Checkpoint,
    /// The bytes of `config.json` and `tokenizer.json`, which tell this model from others.
    pub(super) settings_files: Vec<u8>,
    pub(super) transformer: Transformer,
    store: Store,
    activations: Activations,
    device: Device,
    pub(super) output_rows: Tensor,
    /// All the output rows, loaded when they are first needed.
    all_outputs: Option<Box<dyn Linear>>,
    /// The tokens that have gone through the transformer so far.
    pub(super) forward_tokens: u64,
}

/// Tells a batch when to give up.
#[derive(Default)]
struct Clock {
    run: Run,
    /// When the batch found that the run is to end.
    told_to_end: OnceLock<Instant>,
}

impl Clock {
    fn check(&self) -> Result<(), HfError> {
        let is_overdue = self.run.check_clock().is_err()
            && self.told_to_end.get_or_init(Instant::now).elapsed() > self.run.grace();
        if is_overdue { Err(HfError::Interrupted) } else { Ok(()) }
    }
}

impl Network {
    pub(super) fn load(
        folder: &Path,
        config: Config,
        device: Device,
        cache_bytes: usize,
    ) -> Result<Self, HfError> {
        let checkpoint = Checkpoint::open(folder)?;
        let (transformer, output_rows) = weights::load(config, &checkpoint, device)?;
        Ok(Self {
            clock: Clock::default(),
            checkpoint,
            settings_files: Vec::new(),
            store: Store::new(transformer.record_len(), cache_bytes),
            transformer,
            activations: Activations::default(),
            device,
            output_rows,
            all_outputs: None,
            forward_tokens: 0,
        })
    }

    /// The score of each token of each reading. No reading is of the empty sequence.
    pub(super) fn answer(&mut self, plan: &Plan<'_>, run: &Run) -> Result<Vec<Scores>, HfError> {
        let Plan { readings, trie, temperature, .. } = plan;
        let nodes: Vec<_> = readings.iter().map(|reading| reading.node).collect();
        self.clock = Clock { run: run.clone(), ..Clock::default() };
        let mut scores = Vec::with_capacity(readings.len());
        // Inside the pool, the many short parallel loops need not wake this thread each time.
        rayon::scope(|_| {
            while scores.len() < readings.len() {
                let done = scores.len();
                let ready =
                    self.compute(trie, &nodes[done..]).inspect_err(|_| self.store.clear())?;
                scores.extend(self.score(&readings[done..][..ready], *temperature)?);
            }
            Ok::<_, HfError>(())
        })?;
        if scores.iter().flat_map(|scores| &scores.logs).any(|score| !score.is_finite()) {
            return Err(HfError::Compute(
                "a logit is not a number; are the weights damaged?".into(),
            ));
        }
        Ok(scores)
    }

    /// Puts the records of the first of `nodes` in the store, and returns how many those are.
    fn compute(&mut self, trie: &PrefixTrie, nodes: &[PrefixId]) -> Result<usize, HfError> {
        let (ready, missing) = self.store.reserve(trie, nodes)?;
        for batch in even_chunks(&missing, MAX_BATCH) {
            let steps = batch.iter().filter_map(|&node| trie.split_last(node));
            let tokens: Vec<_> = steps.map(|(_, token)| token.index() as TokenId).collect();
            let paths: Vec<_> = batch.iter().map(|&node| self.path(trie, node)).collect();
            let Self { transformer, store, activations, clock, .. } = self;
            transformer.forward(&tokens, &paths, store, activations, || clock.check())?;
            self.forward_tokens += batch.len() as u64;
        }
        Ok(ready)
    }

    fn path(&self, trie: &PrefixTrie, node: PrefixId) -> Vec<Slot> {
        let mut path: Vec<_> = trie.ancestry(node).map(|step| self.store.slot(step.0)).collect();
        path.reverse();
        path
    }

    /// Answers readings whose final states are in the store, with as few output rows as will do.
    fn score(&mut self, readings: &[Reading], temperature: f64) -> Result<Vec<Scores>, HfError> {
        let mut scores = vec![Scores::default(); readings.len()];
        let most_gathered = self.output_rows.len() / GATHER_RATIO;
        let (mut wide, mut narrow): (Vec<_>, Vec<_>) = (readings.iter().zip(&mut scores))
            .partition(|(reading, _)| reading.normalised || reading.tokens.len() > most_gathered);

        let mut rows: Vec<_> = narrow.iter().flat_map(|(reading, _)| &reading.tokens).collect();
        rows.sort_unstable();
        rows.dedup();
        if rows.len() > most_gathered {
            wide.append(&mut narrow);
        } else if !rows.is_empty() {
            let lines = rows.iter().map(|&&token| self.output_rows.row(token as usize)).collect();
            let gathered = Device::Cpu.load_one(Matrix::ByOutput(lines))?;
            let column = |token| rows.partition_point(|&&row| row < token);
            self.multiply(gathered.as_ref(), rows.len(), column, temperature, &mut narrow)?;
        }

        if !wide.is_empty() && self.all_outputs.is_none() {
            let lines = self.output_rows.rows().collect();
            self.all_outputs = Some(self.device.load_one(Matrix::ByOutput(lines))?);
        }
        if let Some(all) = &self.all_outputs {
            let column = |token| token as usize;
            self.multiply(all.as_ref(), self.output_rows.len(), column, temperature, &mut wide)?;
        }
        Ok(scores)
    }

    /// Fills in scores from `outputs`, a matrix of `width` outputs with each token in its `column`.
    fn multiply(
        &self,
        outputs: &dyn Linear,
        width: usize,
        column: impl Fn(TokenId) -> usize + Sync,
        temperature: f64,
        jobs: &mut [(&Reading, &mut Scores)],
    ) -> Result<(), HfError> {
        let offset = self.transformer.state_offset();
        let (mut states, mut logits) = (Vec::new(), Vec::new());
        for jobs in jobs.chunks_mut(MAX_LOGIT_ROWS) {
            self.clock.check()?;
            states.clear();
            for (reading, _) in &*jobs {
                states
                    .extend_from_slice(&self.store.record(self.store.slot(reading.node))[offset..]);
            }
            logits.clear();
            logits.resize(jobs.len() * width, 0.0);
            outputs.multiply_add(&states, &mut logits)?;
            jobs.par_iter_mut().zip(logits.par_chunks(width)).for_each(
                |((reading, scores), row)| **scores = reading.scores(row, &column, temperature),
            );
        }
        Ok(())
    }
}

/// Cuts `items` into the fewest chunks of at most `max`, all of about one size.
fn even_chunks<T>(items: &[T], max: usize) -> std::slice::Chunks<'_, T> {
    let count = items.len().div_ceil(max).max(1);
    items.chunks(items.len().div_ceil(count).max(1))
}
