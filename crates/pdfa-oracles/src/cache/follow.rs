//! Following many traces through a model at once, to score them or to predict after them.

use pdfa_core::{Distribution, Outcome, Symbol};

use super::{Answer, Mass, PrefixCache};
use crate::budget::Halt;
use crate::language_model::PrefixId;
use crate::{ModelError, PrefixTrie};

impl PrefixCache<'_> {
    /// How many of a trace's prefixes, the empty one and the whole included, have answers.
    pub fn known_prefixes(&self, trace: &[Symbol]) -> usize {
        let mut symbols = trace.iter();
        std::iter::successors(Some(PrefixTrie::ROOT), |&at| {
            self.trie.find_child(at, *symbols.next()?)
        })
        .take_while(|&prefix| self.answer_id(prefix).is_some())
        .count()
    }

    /// Scores traces, and gives the log-probability of each one's steps, the stop last. They end
    /// early where [`follow`](Self::follow) does.
    pub fn into_steps(self, traces: &[impl AsRef<[Symbol]>]) -> Result<Steps, ModelError> {
        let mut log_probabilities = vec![Vec::new(); traces.len()];
        let queries = self.follow(traces, |trace, position, next| {
            let symbol = traces[trace].as_ref().get(position);
            let outcome = symbol.map_or(Outcome::Stop, |&symbol| Outcome::Symbol(symbol));
            log_probabilities[trace].push(next.probability(outcome).ln());
        })?;
        Ok(Steps { log_probabilities, queries })
    }

    /// Calls `visit` with each trace's index, each length of prefix in turn, and the distribution
    /// after that prefix. A trace is left at an impossible symbol, which includes any past the end
    /// of the alphabet, or where the budget runs out. Gives the number of new queries.
    ///
    /// The traces advance together, so the model sees batches, and no prefix twice. New answers
    /// are used and dropped, which is why this ends the cache's life.
    pub fn follow(
        self,
        traces: &[impl AsRef<[Symbol]>],
        mut visit: impl FnMut(usize, usize, &Distribution),
    ) -> Result<usize, ModelError> {
        self.follow_with_mass(traces, |trace, length, next, _| visit(trace, length, next))
    }

    /// Like [`follow`](Self::follow), with how much probability each distribution shares out.
    pub fn follow_with_mass(
        mut self,
        traces: &[impl AsRef<[Symbol]>],
        mut visit: impl FnMut(usize, usize, &Distribution, Mass),
    ) -> Result<usize, ModelError> {
        let before = self.queries();
        let mut level: Vec<_> = (0..traces.len()).map(|trace| (PrefixTrie::ROOT, trace)).collect();
        let mut length = 0;
        while !level.is_empty() {
            level.sort_unstable();
            let mut going_on = Vec::new();
            let mut advance = |group: &[(PrefixId, usize)], Answer { next, mass }: &Answer| {
                for &(prefix, trace) in group {
                    visit(trace, length, next, *mass);
                    let symbol = traces[trace].as_ref().get(length);
                    let possible = symbol.filter(|&&symbol| next.position(symbol).is_some());
                    going_on.extend(possible.map(|&symbol| (prefix, symbol, trace)));
                }
            };
            let mut unknown = Vec::new();
            for group in level.chunk_by(|a, b| a.0 == b.0) {
                match self.answer(group[0].0) {
                    Some(next) => advance(group, next),
                    None => unknown.push(group),
                }
            }
            let mut rest = &unknown[..];
            while let Ok(Some(groups)) = self.take_batch(&mut rest) {
                let batch: Vec<_> = groups.iter().map(|group| group[0].0).collect();
                let answers = match self.evaluate(&batch) {
                    Err(Halt::Budget(_)) => break,
                    Err(Halt::Model(error)) => return Err(error),
                    Ok(answers) => answers,
                };
                for (group, answer) in groups.iter().zip(answers) {
                    advance(group, &answer.ok_or_else(|| self.dead_end(group[0].0))?);
                }
            }
            let extend = |(prefix, symbol, trace)| (self.trie.child(prefix, symbol), trace);
            level = going_on.into_iter().map(extend).collect();
            length += 1;
        }
        Ok(self.queries() - before)
    }
}

/// What [`PrefixCache::into_steps`] found.
#[derive(Clone, Debug)]
pub struct Steps {
    /// For each trace, the natural logarithm of each step's probability.
    pub log_probabilities: Vec<Vec<f64>>,
    /// The prefixes that the model evaluated for this.
    pub queries: usize,
}
