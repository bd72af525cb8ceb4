//! Drawing traces from a model.

use pdfa_core::analysis::AnalysisError;
use pdfa_core::escape::name_of_bytes;
use pdfa_core::job::{Progress, Run};
use pdfa_core::{Alphabet, Outcome, Sampler, Symbol, seeded};
use rand::Rng;

use crate::cache::{MAX_BATCH, PrefixCache};
use crate::source::Constrained;
use crate::{LanguageModel, ModelError, PrefixTrie};

/// A trace drawn from a model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Draw {
    /// Its symbols.
    pub symbols: Vec<Symbol>,
    /// Whether the model stopped there. If not, the draw was [cut](Length::CutAt).
    pub stopped: bool,
}

impl Draw {
    /// The text that it spells. A byte that is not UTF-8 is written `<0xHH>`.
    pub fn text(&self, alphabet: &Alphabet, separator: &str) -> String {
        let texts: Vec<_> = self.symbols.iter().map(|&symbol| alphabet.text(symbol)).collect();
        name_of_bytes(&texts.join(separator.as_bytes()))
    }
}

/// What to do about a long draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Length {
    /// Fail past 1,000 symbols, or 100 million for an automaton, which must be sure to stop.
    #[default]
    Usual,
    /// Fail past this many symbols.
    AtMost(usize),
    /// Cut it after this many symbols.
    CutAt(usize),
}

/// Why sampling failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SampleError {
    /// The model failed.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// It could not be told whether the automaton stops.
    #[error(transparent)]
    Analysis(#[from] AnalysisError),
    /// The automaton may run on for ever.
    #[error("this model may never stop")]
    Endless,
    /// A draw ran past the greatest length.
    #[error("draw {draw} had not stopped after {length} symbols")]
    TooLong {
        /// Its number, from 1.
        draw: u64,
        /// That length.
        length: usize,
    },
}

/// Draws `count` traces, and hands each to `take`. The same seed gives the same traces.
pub fn sample<E: From<SampleError>>(
    model: &mut Constrained<'_>,
    count: u64,
    length: Length,
    seed: u64,
    run: &Run,
    mut take: impl FnMut(&Draw) -> Result<(), E>,
) -> Result<(), E> {
    let (mut random, mut drawn) = (seeded(seed), 0);
    let mut hand_over = |draw: &Draw| {
        if drawn % 256 == 0 {
            run.report(Progress {
                stage: "sampling",
                done: drawn,
                total: Some(count),
                unit: "draws",
            });
            run.check().map_err(|cancelled| SampleError::Model(cancelled.into()))?;
        }
        drawn += 1;
        if !draw.stopped && !matches!(length, Length::CutAt(_)) {
            return Err(SampleError::TooLong { draw: drawn, length: draw.symbols.len() }.into());
        }
        take(draw)
    };
    let cap = match length {
        Length::Usual => None,
        Length::AtMost(cap) | Length::CutAt(cap) => Some(cap),
    };
    match model {
        Constrained::Automaton { model, .. } => {
            let may_always_stop = || model.states().all(|state| model.stop(state) > 0.0);
            if cap.is_none()
                && !may_always_stop()
                && !model.terminates().map_err(SampleError::from)?
            {
                return Err(SampleError::Endless.into());
            }
            let (sampler, mut draw) = (Sampler::new(model), Draw::default());
            (0..count).try_for_each(|_| {
                let cap = cap.unwrap_or(100_000_000);
                draw.stopped = sampler.draw(&mut random, cap, &mut draw.symbols).is_ok();
                hand_over(&draw)
            })
        }
        Constrained::Model(model) => {
            // A small first round shows cheaply if the model never stops; large ones share more prefixes.
            let (mut left, mut round) = (count, 16);
            while left > 0 {
                let draws = generate(
                    model,
                    left.min(round) as usize,
                    cap.unwrap_or(1_000),
                    &mut random,
                    run,
                );
                draws.map_err(SampleError::from)?.iter().try_for_each(&mut hand_over)?;
                (left, round) = (left.saturating_sub(round), 8_192);
            }
            Ok(())
        }
    }
}

/// Draws `count` traces of at most `max_length` symbols. They grow together, so the model sees
/// batches, and no prefix twice.
fn generate(
    model: &mut dyn LanguageModel,
    count: usize,
    max_length: usize,
    random: &mut impl Rng,
    run: &Run,
) -> Result<Vec<Draw>, ModelError> {
    let mut cache = PrefixCache::new(model).within(run.clock());
    let mut draws = vec![Draw::default(); count];
    let mut level: Vec<_> = (0..count).map(|draw| (PrefixTrie::ROOT, draw)).collect();
    while !level.is_empty() {
        let mut current = std::mem::take(&mut level);
        current.sort_unstable();
        let groups: Vec<_> = current.chunk_by(|a, b| a.0 == b.0).collect();
        for groups in groups.chunks(MAX_BATCH) {
            let batch: Vec<_> = groups.iter().map(|group| group[0].0).collect();
            for (group, answer) in groups.iter().zip(cache.evaluate(&batch)?) {
                let next = answer.ok_or_else(|| cache.dead_end(group[0].0))?.next;
                for &(prefix, index) in *group {
                    let draw = &mut draws[index];
                    match next.draw(random) {
                        Outcome::Stop => draw.stopped = true,
                        Outcome::Symbol(_) if draw.symbols.len() == max_length => {}
                        Outcome::Symbol(symbol) => {
                            draw.symbols.push(symbol);
                            level.push((cache.child(prefix, symbol), index));
                        }
                    }
                }
            }
        }
    }
    Ok(draws)
}
