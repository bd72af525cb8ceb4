//! An outside engine, from token ids to logits, as a language model.

use pdfa_core::job::Run;
use rayon::prelude::*;

use super::tokens::{Backend, Plan, Reading, Scores, TokenId, TokenModel};
use crate::language_model::fingerprint;
use crate::{ModelError, PrefixTrie};

/// Anything that gives the next token's logits after sequences of tokens.
/// [`Source::from_engine`](crate::source::Source::from_engine) adds tokenising, chat templates,
/// prompts, symbols and constraints.
pub trait Engine: Send {
    /// A text that changes whenever the logits would. A cache file is refused if it differs.
    fn identity(&self) -> String;

    /// The number of logits after each sequence.
    fn token_count(&self) -> usize;

    /// The most tokens in a sequence.
    fn context_window(&self) -> usize {
        usize::MAX
    }

    /// The most sequences in one call of [`logits`](Self::logits). A run can end only between calls.
    fn batch_size(&self) -> usize {
        64
    }

    /// The logits of the token after each sequence: a row of [`token_count`](Self::token_count)
    /// for each, one row after another. Log-probabilities will do.
    ///
    /// An error in [`ModelError::failed`] comes out of the job unchanged.
    fn logits(&mut self, batch: &[Sequence]) -> Result<Vec<f32>, ModelError>;
}

/// A sequence of at least one token, the prompt's included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sequence {
    /// The tokens.
    pub tokens: Vec<u32>,
    /// A number for each prefix: `prefixes[i]` stands for `tokens[..=i]`, in every batch and under
    /// every prompt for as long as the source lives. An engine that keeps each token's keys and
    /// values under this number need run only the tokens that it has not seen, which is most often
    /// just the last.
    pub prefixes: Vec<usize>,
}

impl Sequence {
    fn of(reading: &Reading, trie: &PrefixTrie) -> Self {
        let steps = trie.ancestry(reading.node);
        let (mut prefixes, mut tokens): (Vec<_>, Vec<_>) =
            steps.map(|(node, token)| (node.index(), token.index() as TokenId)).unzip();
        prefixes.reverse();
        tokens.reverse();
        Self { tokens, prefixes }
    }
}

impl<E: Engine> Backend for E {
    fn token_count(&self) -> usize {
        Engine::token_count(self)
    }

    fn context_window(&self) -> usize {
        Engine::context_window(self)
    }

    fn read(&mut self, plan: &Plan<'_>, run: &Run) -> Result<Vec<Scores>, ModelError> {
        let (width, mut scores) = (Engine::token_count(self), Vec::new());
        for readings in plan.readings.chunks(self.batch_size().max(1)) {
            // The first call is made in any case, so that a run that has ended can be finished.
            if !scores.is_empty() {
                run.check()?;
            }
            let batch: Vec<_> = readings.iter().map(|it| Sequence::of(it, plan.trie)).collect();
            let mut logits = self.logits(&batch)?;
            check_logits(&mut logits, batch.len(), width)?;
            let score = |(reading, row): (&Reading, _)| {
                reading.scores(row, |token| token as usize, plan.temperature)
            };
            scores.par_extend(readings.par_iter().zip(logits.par_chunks(width)).map(score));
        }
        Ok(scores)
    }

    fn identity(model: &TokenModel<Self>) -> String {
        let TokenModel { backend, prompt_tokens, listed_symbols, vocabulary, .. } = model;
        let rest = fingerprint(format!("{:?}", (prompt_tokens, listed_symbols, &vocabulary.ends)));
        format!("engine {}, with prompt, symbols and end tokens {rest}", Engine::identity(backend))
    }
}

/// Checks an engine's answer. A logit of −∞, which rules a token out, becomes a very low one.
fn check_logits(logits: &mut [f32], rows: usize, width: usize) -> Result<(), ModelError> {
    if logits.len() != rows * width {
        let count = logits.len();
        let problem =
            format!("the engine gave {count} logits for {rows} sequences of {width} each");
        return Err(ModelError::failed(problem));
    }
    for logit in logits {
        if logit.is_nan() || *logit == f32::INFINITY {
            return Err(ModelError::failed(format!("the engine gave a logit of {logit}")));
        }
        *logit = logit.max(-1e30);
    }
    Ok(())
}
