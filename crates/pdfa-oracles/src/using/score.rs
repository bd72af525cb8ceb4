//! How likely traces and texts are.

use pdfa_core::characters::TextScorer;
use pdfa_core::{Alphabet, Scorer, Symbol, TraceScore};

use super::text::{byte_symbols, spell};
use crate::budget::Run;
use crate::cache::PrefixCache;
use crate::characters::Characters;
use crate::source::Constrained;
use crate::{LanguageModel, ModelError};

/// Scores traces of the model's symbols. They share the work on their common prefixes.
pub fn score(
    model: &mut Constrained<'_>,
    traces: &[impl AsRef<[Symbol]>],
    run: &Run,
) -> Result<Vec<TraceScore>, ModelError> {
    Ok(match model {
        Constrained::Automaton { model, .. } => {
            let scorer = Scorer::new(model);
            traces.iter().map(|trace| scorer.score(trace.as_ref())).collect()
        }
        Constrained::Model(model) => {
            let steps = traces.iter().zip(steps(model, traces, run)?);
            steps.map(|(trace, steps)| TraceScore::from_steps(trace.as_ref(), steps)).collect()
        }
    })
}

/// The natural logarithm of each text's probability, over all the ways to split it into the
/// model's symbols. For a model that is no automaton, that means the likeliest ways, as
/// [`Characters`] finds them.
pub fn text_log_probabilities(
    model: &mut Constrained<'_>,
    texts: &[impl AsRef<[u8]>],
    run: &Run,
) -> Result<Vec<f64>, ModelError> {
    Ok(byte_steps(model, texts, run)?.iter().map(|steps| steps.iter().sum()).collect())
}

/// Scores the texts that traces over `alphabet` spell, as [`text_log_probabilities`] does. The
/// steps are the traces' own.
pub fn score_texts(
    model: &mut Constrained<'_>,
    traces: &[impl AsRef<[Symbol]>],
    alphabet: &Alphabet,
    run: &Run,
) -> Result<Vec<TraceScore>, ModelError> {
    let texts: Vec<_> = traces.iter().map(|trace| spell(trace.as_ref(), alphabet)).collect();
    let scores = traces.iter().zip(byte_steps(model, &texts, run)?).map(|(trace, bytes)| {
        let mut bytes = bytes.into_iter();
        let lengths = trace.as_ref().iter().map(|&symbol| alphabet.text(symbol).len()).chain([1]);
        TraceScore::from_steps(trace.as_ref(), lengths.map(|n| bytes.by_ref().take(n).sum()))
    });
    Ok(scores.collect())
}

/// The log-probability of each byte and then of stopping, up to the first that is impossible.
fn byte_steps(
    model: &mut Constrained<'_>,
    texts: &[impl AsRef<[u8]>],
    run: &Run,
) -> Result<Vec<Vec<f64>>, ModelError> {
    match model {
        Constrained::Automaton { model, .. } => {
            let scorer = TextScorer::new(model);
            Ok(texts.iter().map(|text| scorer.steps(text.as_ref())).collect())
        }
        Constrained::Model(model) => {
            let traces: Vec<_> = texts.iter().map(|text| byte_symbols(text.as_ref())).collect();
            steps(Characters::new(model, &run.clock())?, &traces, run)
        }
    }
}

fn steps(
    model: impl LanguageModel,
    traces: &[impl AsRef<[Symbol]>],
    run: &Run,
) -> Result<Vec<Vec<f64>>, ModelError> {
    let steps = PrefixCache::new(model).within(run.clock()).into_steps(traces)?;
    // The cache leaves a trace where the run ends, and such a part of a score is of no use.
    run.check()?;
    Ok(steps.log_probabilities)
}
