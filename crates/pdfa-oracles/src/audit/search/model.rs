//! The model under its mask, as an audit asks it.

use std::sync::Arc;
use std::time::Instant;

use pdfa_core::{Alphabet, Outcome, Pdfa, StateId};

use super::step::Step;
use crate::audit::{AuditError, Options};
use crate::budget::{Budget, Limit};
use crate::cache::probabilities_checked;
use crate::guide::{GuideRow, GuideState, constrain};
use crate::language_model::{Allowed, PrefixId, Probabilities};
use crate::source::Unguided;
use crate::{Decoding, Guide, LanguageModel, ModelError, PrefixTrie, Query};

/// A guide, as the function from its states to its rows.
type Rows<'a> = Box<dyn FnMut(GuideState) -> Result<Arc<GuideRow>, ModelError> + 'a>;

/// What the guide allows after a prefix, if there is one, and the model's probabilities for that.
pub type Answer = (Option<Arc<GuideRow>>, Probabilities);

/// The model and its mask. It counts the queries, and keeps the budget.
pub struct MaskedModel<'a> {
    model: Box<dyn LanguageModel + 'a>,
    guide: Option<Rows<'a>>,
    decoding: Decoding,
    truncate: Option<usize>,
    budget: Budget,
    start: Instant,
    /// Whether the model itself has given up, as it does when the time is up.
    has_given_up: bool,
    pub prefixes: PrefixTrie,
    pub max_length: usize,
    pub queries: usize,
}

impl<'a> MaskedModel<'a> {
    pub fn new(parts: Unguided<'a>, options: &Options) -> Result<Self, ModelError> {
        let guide: Option<Rows<'a>> = match (parts.guide, parts.automaton) {
            (Some(guide), Some(automaton)) => Some(without_dead_ends(guide, automaton)?),
            (Some(guide), None) => Some(Box::new(|state| guide.row(state))),
            (None, _) => None,
        };
        Ok(Self {
            model: parts.model,
            guide,
            decoding: parts.decoding,
            truncate: options.truncate,
            budget: options.budget.clone(),
            start: Instant::now(),
            has_given_up: false,
            prefixes: PrefixTrie::default(),
            max_length: options.max_length.unwrap_or(usize::MAX),
            queries: 0,
        })
    }

    pub fn alphabet(&self) -> &Alphabet {
        self.model.alphabet()
    }

    /// The bytes that an outcome adds to a prefix's text.
    pub fn spell(&self, prefix: PrefixId, outcome: Outcome) -> Vec<u8> {
        let Outcome::Symbol(symbol) = outcome else { return Vec::new() };
        let separator = if prefix == PrefixTrie::ROOT { "" } else { self.model.separator() };
        [separator.as_bytes(), self.alphabet().text(symbol)].concat()
    }

    /// A prefix's whole text.
    pub fn text(&self, prefix: PrefixId) -> Vec<u8> {
        let symbols = self.prefixes.symbols(prefix);
        let texts: Vec<_> = symbols.iter().map(|&symbol| self.alphabet().text(symbol)).collect();
        texts.join(self.model.separator().as_bytes())
    }

    /// Whether there is no constraint, so that every text is valid.
    pub fn is_free(&self) -> bool {
        self.guide.is_none()
    }

    /// Whether top-k or top-p keeps the decoder from some allowed texts.
    pub fn cuts(&self) -> bool {
        self.decoding.cuts()
    }

    /// Whether a text of this many symbols is cut there, and so ends with no query.
    pub fn truncates(&self, length: usize) -> bool {
        self.truncate == Some(length)
    }

    /// The share of the budget that is spent.
    pub fn spent(&self) -> f64 {
        let queries = self.budget.queries.map_or(0.0, |most| self.queries as f64 / most as f64);
        let time = |deadline: Instant| {
            self.start.elapsed().div_duration_f64(deadline.saturating_duration_since(self.start))
        };
        self.budget.deadline.map_or(0.0, time).max(queries).min(1.0)
    }

    /// How many more queries the budget allows.
    pub fn queries_left(&self) -> Result<usize, Limit> {
        let left = self.budget.queries_left(self.queries)?;
        if self.has_given_up { Err(Limit::Time) } else { Ok(left) }
    }

    /// Asks about each prefix, which comes with the guide's state there. There are no answers if
    /// the time ran out, or if a prefix was past the model's window, which lowers `max_length`.
    pub fn ask(&mut self, batch: &[(PrefixId, GuideState)]) -> Result<Vec<Answer>, ModelError> {
        match self.answers(batch) {
            Err(ModelError::Interrupted) => self.has_given_up = true,
            Err(error @ ModelError::TooLong { .. }) => {
                let longest = batch.iter().map(|at| self.prefixes.length(at.0)).max();
                self.max_length = longest.unwrap_or(0).checked_sub(1).ok_or(error)?;
            }
            answers => return answers.inspect(|_| self.queries += batch.len()),
        }
        Ok(Vec::new())
    }

    fn answers(&mut self, batch: &[(PrefixId, GuideState)]) -> Result<Vec<Answer>, ModelError> {
        let rows = batch.iter().map(|at| self.guide.as_mut().map(|row| row(at.1)).transpose());
        let rows = rows.collect::<Result<Vec<_>, _>>()?;
        let queries = batch.iter().zip(&rows).map(|(&(prefix, _), row)| {
            let allowed =
                row.as_ref().map(|row| Allowed { stop: row.stop > 0.0, symbols: &row.symbols });
            Query { prefix, allowed }
        });
        let (queries, temperature) = (queries.collect::<Vec<_>>(), self.decoding.temperature());
        let answers =
            probabilities_checked(&mut *self.model, &self.prefixes, &queries, temperature)?;
        Ok(rows.into_iter().zip(answers).collect())
    }

    /// The step after a prefix. A step may span a vocabulary, so make one at a time.
    pub fn step(&self, prefix: PrefixId, (row, answer): Answer) -> Result<Step, AuditError> {
        let describe = || self.alphabet().describe(&self.prefixes.symbols(prefix));
        Step::new(answer, row.as_deref(), self.decoding, describe)
    }
}

/// The guide without the symbols after which an automaton could write nothing allowed. Its states
/// are those of the two together.
fn without_dead_ends<'a>(
    guide: &'a mut dyn Guide,
    automaton: &Pdfa,
) -> Result<Rows<'a>, ModelError> {
    let product = constrain(automaton, Some(guide), Decoding::default())?;
    let mut inner = vec![GuideState::START; product.state_count()];
    let mut rows = vec![None; product.state_count()];
    Ok(Box::new(move |state: GuideState| {
        if let Some(row) = &rows[state.index()] {
            return Ok(Arc::clone(row));
        }
        let whole = guide.row(inner[state.index()])?;
        let mut row = GuideRow { stop: whole.stop, ..GuideRow::default() };
        for edge in product.edges(StateId::new(state.index())) {
            let (weight, target) = whole.step(edge.symbol).expect("the guide allowed this edge");
            inner[edge.target.index()] = target;
            row.push(edge.symbol, weight, GuideState::new(edge.target.index()));
        }
        Ok(Arc::clone(rows[state.index()].insert(Arc::new(row))))
    }))
}
