//! How likely traces and texts are.

use pdfa_core::characters::TextScorer;
use pdfa_core::job::Run;
use pdfa_core::log::Case;
use pdfa_core::{Alphabet, Scorer, Symbol, TraceScore};

use super::text::{byte_symbols, spell};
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
    let steps = traces.iter().zip(text_steps(model, traces, alphabet, run)?);
    Ok(steps.map(|(trace, steps)| TraceScore::from_steps(trace.as_ref(), steps)).collect())
}

/// [`score`] for cases, or [`score_texts`] if they are texts over an alphabet. A case whose end is
/// cut may still go on, so its score leaves out the stop.
pub fn score_cases(
    model: &mut Constrained<'_>,
    cases: &[Case<'_>],
    texts_over: Option<&Alphabet>,
    run: &Run,
) -> Result<Vec<TraceScore>, ModelError> {
    let traces: Vec<_> = cases.iter().map(|case| case.symbols).collect();
    let all_steps = match (model, texts_over) {
        (model, Some(alphabet)) => text_steps(model, &traces, alphabet, run)?,
        (Constrained::Automaton { model, .. }, None) => {
            let scorer = Scorer::new(model);
            traces.iter().map(|trace| scorer.steps(trace).collect()).collect()
        }
        (Constrained::Model(model), None) => steps(model, &traces, run)?,
    };
    let scores = cases.iter().zip(all_steps).map(|(case, steps)| {
        let taken = case.symbols.len() + usize::from(!case.cut.end);
        TraceScore::from_steps(case.symbols, steps.into_iter().take(taken))
    });
    Ok(scores.collect())
}

/// The log-probability of each symbol's text, and then of stopping.
fn text_steps(
    model: &mut Constrained<'_>,
    traces: &[impl AsRef<[Symbol]>],
    alphabet: &Alphabet,
    run: &Run,
) -> Result<Vec<Vec<f64>>, ModelError> {
    let texts: Vec<_> = traces.iter().map(|trace| spell(trace.as_ref(), alphabet)).collect();
    let steps = traces.iter().zip(byte_steps(model, &texts, run)?).map(|(trace, bytes)| {
        let mut bytes = bytes.into_iter();
        let lengths = trace.as_ref().iter().map(|&symbol| alphabet.text(symbol).len()).chain([1]);
        lengths.map(|length| bytes.by_ref().take(length).sum()).collect()
    });
    Ok(steps.collect())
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
