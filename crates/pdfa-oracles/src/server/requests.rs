//! A batch of readings, with several requests in flight and each answer saved as it arrives.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

use super::asking::Asker;
use super::error::ServerError;
use crate::budget::Run;
use crate::cache::file::{Journal, Record};
use crate::hf::tokens::{Plan, Reading, Scores, TokenId};
use crate::http::POLL;
use crate::language_model::fingerprint;

/// What answers a batch of readings: the cache file, and then the server.
pub(super) struct Requests {
    pub asker: Arc<Asker>,
    pub in_flight: usize,
    pub journal: Option<Journal<Scores>>,
}

/// A reading that the cache file lacks.
struct Job {
    /// Its place in the plan.
    place: usize,
    prompt: Vec<TokenId>,
    tokens: Vec<TokenId>,
    /// What the cache file knows it by, beside the prompt.
    question: String,
}

/// Jobs that threads take in turn.
struct Queue {
    jobs: Vec<Job>,
    taken: AtomicUsize,
}

impl Queue {
    /// The number of a job that no thread has taken.
    fn next(&self) -> Option<usize> {
        Some(self.taken.fetch_add(1, Relaxed)).filter(|&number| number < self.jobs.len())
    }

    /// Drops the jobs that are left, and tells whether there were any.
    fn clear(&self) -> bool {
        self.taken.swap(self.jobs.len(), Relaxed) < self.jobs.len()
    }
}

impl Requests {
    /// The scores of a plan's readings. Ratios must be exact, so for those a reading with open
    /// mass in the cache file is asked for again: the server may give more by now.
    pub fn read(&mut self, plan: &Plan<'_>, run: &Run) -> Result<Vec<Scores>, ServerError> {
        self.asker.connection.watch(run);
        let (mut scores, mut jobs, temperature) = (Vec::new(), Vec::new(), plan.temperature);
        for (place, Reading { node, tokens, .. }) in plan.readings.iter().enumerate() {
            let prompt: Vec<_> =
                plan.trie.symbols(*node).iter().map(|token| token.index() as TokenId).collect();
            let question =
                format!("{} at {temperature}", fingerprint(bytemuck::cast_slice(tokens)));
            let stored = self.journal.as_mut().map(|journal| journal.get(&prompt, &question));
            let stored = stored.transpose()?.flatten().filter(|stored| {
                stored.logs.len() == tokens.len() && (!plan.ratios_only || stored.open == 0.0)
            });
            if stored.is_none() {
                jobs.push(Job { place, prompt, tokens: tokens.clone(), question });
            }
            scores.push(stored.unwrap_or_default());
        }

        // A request cannot be cancelled, so each runs on a thread that can be left behind.
        let queue = Arc::new(Queue { jobs, taken: AtomicUsize::new(0) });
        let (sender, results) = mpsc::channel();
        for _ in 0..self.in_flight.min(queue.jobs.len()) {
            let (asker, queue, sender) =
                (Arc::clone(&self.asker), Arc::clone(&queue), sender.clone());
            std::thread::spawn(move || {
                while let Some(number) = queue.next() {
                    let Job { prompt, tokens, .. } = &queue.jobs[number];
                    let result = asker.read(prompt, tokens, temperature);
                    let has_failed = result.is_err();
                    if sender.send((number, result)).is_err() || has_failed {
                        queue.clear();
                    }
                }
            });
        }
        drop(sender);

        // After a failure, the replies in flight are still awaited and kept: they are paid for.
        let (mut failure, mut told_to_end) = (None, None);
        loop {
            match results.recv_timeout(POLL) {
                Ok((number, Ok(answer))) => {
                    let Job { place, prompt, question, .. } = &queue.jobs[number];
                    let record =
                        Record { prefix: prompt.clone(), question: question.clone(), answer };
                    self.journal.iter_mut().try_for_each(|journal| journal.put(&record))?;
                    scores[*place] = record.answer;
                }
                Ok((_, Err(error))) => _ = failure.get_or_insert(error),
                Err(RecvTimeoutError::Disconnected) => return failure.map_or(Ok(scores), Err),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if run.check_clock().is_err() {
                if queue.clear() {
                    failure.get_or_insert(ServerError::Interrupted);
                }
                if told_to_end.get_or_insert_with(Instant::now).elapsed() > run.grace() {
                    return Err(ServerError::Interrupted);
                }
            }
        }
    }
}
