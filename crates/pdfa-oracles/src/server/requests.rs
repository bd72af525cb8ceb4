//! A batch of readings, with several requests in flight and each answer saved as it arrives.

use std::collections::VecDeque;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::asking::Asker;
use super::error::ServerError;
use crate::budget::Budget;
use crate::cache::file::{Journal, Record};
use crate::language_model::fingerprint;
use crate::tokens::{Plan, Scores, TokenId, TokenTrie};

const POLL: Duration = Duration::from_millis(20);
/// How long replies may still take once the run is to end.
const GRACE: Duration = Duration::from_millis(1500);

/// What answers a batch of readings: the cache file, and then the server.
pub(super) struct Requests {
    pub asker: Arc<Asker>,
    pub in_flight: usize,
    pub journal: Option<Journal<Stored>>,
    pub clock: Budget,
}

/// [`Scores`] in the cache file, where a token that was left out is null.
#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    logs: Vec<Option<f64>>,
    open: f64,
    top: Option<(TokenId, f64)>,
}

/// The jobs that no thread has taken yet.
struct Queue<T>(Mutex<VecDeque<T>>);

impl<T> Queue<T> {
    fn next(&self) -> Option<T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop_front()
    }

    /// Drops them, and tells whether there were any.
    fn clear(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).drain(..).count() > 0
    }
}

impl Requests {
    /// The scores of a plan's readings. Unless `takes_open`, one with open mass in the cache file
    /// is asked for again, since the server may give more by now.
    pub fn read(
        &mut self,
        plan: &Plan<'_>,
        trie: &TokenTrie,
        temperature: f64,
        takes_open: bool,
    ) -> Result<Vec<Scores>, ServerError> {
        let (mut scores, mut jobs) = (Vec::new(), Vec::new());
        for reading in &plan.readings {
            let prompt = trie.tokens(reading.node);
            let question =
                format!("{} at {temperature}", fingerprint(bytemuck::cast_slice(&reading.tokens)));
            let stored = self.journal.as_mut().map(|journal| journal.get(&prompt, &question));
            let stored = stored.transpose()?.flatten().filter(|stored| {
                stored.logs.len() == reading.tokens.len() && (takes_open || stored.open == 0.0)
            });
            if stored.is_none() {
                jobs.push((scores.len(), prompt, question, reading.tokens.clone()));
            }
            scores.push(stored.map(Scores::from).unwrap_or_default());
        }

        // A request cannot be cancelled, so each runs on a thread that can be left behind.
        let (threads, (sender, results)) = (self.in_flight.min(jobs.len()), mpsc::channel());
        let queue = Arc::new(Queue(Mutex::new(jobs.into())));
        for _ in 0..threads {
            let (asker, queue, sender) =
                (Arc::clone(&self.asker), Arc::clone(&queue), sender.clone());
            std::thread::spawn(move || {
                while let Some((place, prompt, question, tokens)) = queue.next() {
                    let result = asker.read(&prompt, &tokens, temperature);
                    let has_failed = result.is_err();
                    if sender.send((place, prompt, question, result)).is_err() || has_failed {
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
                Ok((place, prefix, question, Ok(answer))) => {
                    if let Some(journal) = &mut self.journal {
                        journal.put(&Record { prefix, question, answer: Stored::from(&answer) })?;
                    }
                    scores[place] = answer;
                }
                Ok((.., Err(error))) => _ = failure.get_or_insert(error),
                Err(RecvTimeoutError::Disconnected) => return failure.map_or(Ok(scores), Err),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if self.clock.check_clock().is_err() {
                if queue.clear() {
                    failure.get_or_insert(ServerError::Interrupted);
                }
                if told_to_end.get_or_insert_with(Instant::now).elapsed() > GRACE {
                    return Err(ServerError::Interrupted);
                }
            }
        }
    }
}

impl From<&Scores> for Stored {
    fn from(scores: &Scores) -> Self {
        let logs = scores.logs.iter().map(|&log| log.is_finite().then_some(log)).collect();
        Self { logs, open: scores.open, top: scores.top }
    }
}

impl From<Stored> for Scores {
    fn from(Stored { logs, open, top }: Stored) -> Self {
        let logs = logs.into_iter().map(|log| log.unwrap_or(f64::NEG_INFINITY)).collect();
        Self { logs, open, top }
    }
}
