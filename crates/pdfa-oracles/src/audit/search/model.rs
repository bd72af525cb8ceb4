//! The model under its mask, as an audit asks it.

use std::sync::Arc;
use std::time::Instant;

use pdfa_core::job::{Progress, Run};
use pdfa_core::{Alphabet, Outcome, Pdfa, StateId};

use super::step::Step;
use crate::audit::{AuditError, Options};
use crate::budget::{Budget, Halt, Limit};
use crate::cache::PrefixCache;
use crate::guide::{GuideRow, GuideState, constrain};
use crate::language_model::then::lengthens_word;
use crate::language_model::{Allowed, OpenEnded, PrefixId, Then};
use crate::source::Source;
use crate::{Decoding, Guide, ModelError, PrefixTrie, Query};

/// A guide, as the function from its states to its rows.
type Rows = Box<dyn FnMut(GuideState) -> Result<Arc<GuideRow>, ModelError>>;

/// What the guide allows after a prefix, if there is one, and the model's probabilities for that.
pub type Answer = (Option<Arc<GuideRow>>, OpenEnded);

/// What a search is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// An audit's figures, on both sides.
    Figures,
    /// This many texts from the conditioned side. The constrained masses then only steer the draws.
    Texts(u64),
}

/// The default limits on queries and on a text's length. An automaton answers far faster.
const MODEL_LIMITS: (usize, usize) = (5_000, 1_000);
const AUTOMATON_LIMITS: (usize, usize) = (100_000, 10_000);

/// The model and its mask.
pub struct MaskedModel<'a> {
    /// The door to the model, which counts the queries and keeps the budget.
    pub cache: PrefixCache<'a>,
    guide: Option<Rows>,
    decoding: Decoding,
    then: Then,
    pub goal: Goal,
    /// The limit on queries, or the default one that a deadline has lifted.
    pub planned_queries: usize,
    truncate: Option<usize>,
    start: Instant,
    pub max_length: usize,
}

impl<'a> MaskedModel<'a> {
    pub fn new(
        source: &'a mut Source,
        options: &Options,
        goal: Goal,
        run: &Run,
    ) -> Result<Self, ModelError> {
        let (queries, length) =
            if source.automaton().is_some() { AUTOMATON_LIMITS } else { MODEL_LIMITS };
        let mut budget = run.budget().clone();
        let planned_queries = budget.queries.unwrap_or(queries);
        if budget.deadline.is_none() {
            budget.queries = Some(planned_queries);
        }
        let parts = source.unguided(&options.request, run)?;
        let guide: Option<Rows> = match (parts.guide, parts.automaton) {
            (Some(guide), Some(automaton)) => Some(without_dead_ends(guide, automaton)?),
            (Some(mut guide), None) => Some(Box::new(move |state| guide.row(state))),
            (None, _) => None,
        };
        Ok(Self {
            cache: PrefixCache::new(parts.model).within(run.clone().with_budget(budget)),
            guide,
            decoding: options.request.decoding,
            then: options.request.then(),
            goal,
            planned_queries,
            truncate: options.truncate,
            start: Instant::now(),
            max_length: options.truncate.or(options.max_length).unwrap_or(length),
        })
    }

    pub fn alphabet(&self) -> &Alphabet {
        self.cache.model().alphabet()
    }

    /// The bytes that an outcome adds to a prefix's text.
    pub fn spell(&self, prefix: PrefixId, outcome: Outcome) -> Vec<u8> {
        let Outcome::Symbol(symbol) = outcome else { return Vec::new() };
        let separator =
            if prefix == PrefixTrie::ROOT { "" } else { self.cache.model().separator() };
        [separator.as_bytes(), self.alphabet().text(symbol)].concat()
    }

    /// A prefix's whole text.
    pub fn text(&self, prefix: PrefixId) -> Vec<u8> {
        let symbols = self.cache.trie().symbols(prefix);
        let texts: Vec<_> = symbols.iter().map(|&symbol| self.alphabet().text(symbol)).collect();
        texts.join(self.cache.model().separator().as_bytes())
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

    pub fn budget(&self) -> &Budget {
        self.cache.run.budget()
    }

    /// The share of the time that is spent, which is 0 with no deadline.
    pub fn time_spent(&self) -> f64 {
        let share = |deadline: Instant| {
            self.start.elapsed().div_duration_f64(deadline.saturating_duration_since(self.start))
        };
        self.budget().deadline.map_or(0.0, share).min(1.0)
    }

    /// About how many more queries the budget allows, at the speed so far.
    pub fn queries_ahead(&self) -> f64 {
        let (queries, time) = (self.cache.queries() as f64, self.time_spent());
        let by_limit = self.budget().queries.map_or(f64::INFINITY, |most| most as f64 - queries);
        by_limit.min((queries + 1.0) * (1.0 - time) / time)
    }

    /// Asks about each prefix, which comes with the guide's state there. The inner error is the
    /// limit that ended the run first. There are no answers if a prefix was past the model's
    /// window, which lowers `max_length`.
    pub fn ask(
        &mut self,
        batch: &[(PrefixId, GuideState)],
    ) -> Result<Result<Vec<Answer>, Limit>, ModelError> {
        let (done, total) = (self.cache.queries() as u64, self.budget().queries.map(|n| n as u64));
        self.cache.run.report(Progress { stage: "auditing", done, total, unit: "queries" });
        match self.answers(batch) {
            Ok(answers) => Ok(Ok(answers)),
            Err(Halt::Budget(limit)) => Ok(Err(limit)),
            Err(Halt::Model(error @ ModelError::TooLong { .. })) => {
                let longest = batch.iter().map(|at| self.cache.trie().length(at.0)).max();
                self.max_length = longest.unwrap_or(0).checked_sub(1).ok_or(error)?;
                Ok(Ok(Vec::new()))
            }
            Err(Halt::Model(error)) => Err(error),
        }
    }

    fn answers(&mut self, batch: &[(PrefixId, GuideState)]) -> Result<Vec<Answer>, Halt> {
        let rows = batch.iter().map(|at| self.guide.as_mut().map(|row| row(at.1)).transpose());
        let rows = rows.collect::<Result<Vec<_>, _>>().map_err(|error| self.cache.halt(error))?;
        let queries = batch.iter().zip(&rows).map(|(&(prefix, _), row)| {
            let allowed =
                row.as_ref().map(|row| Allowed { stop: row.stop > 0.0, symbols: &row.symbols });
            Query { prefix, allowed }
        });
        let (queries, temperature) = (queries.collect::<Vec<_>>(), self.decoding.temperature());
        let answers = self.cache.probabilities(&queries, temperature, self.then)?;
        Ok(rows.into_iter().zip(answers).collect())
    }

    /// The step after a prefix. It may list a whole vocabulary, so callers make one at a time to
    /// save memory.
    pub fn step(&self, prefix: PrefixId, (row, answer): Answer) -> Result<Step, AuditError> {
        let describe = || self.alphabet().describe(&self.cache.trie().symbols(prefix));
        let row = row.as_deref();
        let may_stop = row.is_some_and(|row| row.stop > 0.0);
        // Where the decoder has no choice but to stop, or is of no interest, moving on is just stopping.
        let is_folded = self.goal != Goal::Figures || row.is_some_and(|row| row.symbols.is_empty());
        let answer = if is_folded { answer.folded().into() } else { answer };
        let mut step = match Step::new(answer.asked, row, self.decoding, describe) {
            // No decoder has to get past this prefix, and no allowed text goes through it.
            Err(AuditError::Model(ModelError::DeadEnd { .. })) if self.goal != Goal::Figures => {
                Step::default()
            }
            step => step?,
        };
        if may_stop && self.then == Then::Anything {
            step.add_moving_on(answer.moving_on, row.map_or(1.0, |row| row.stop));
            let (model, trie) = (self.cache.model(), self.cache.trie());
            step.wanted.take_if(|wanted| {
                matches!(*wanted, Outcome::Symbol(symbol) if !lengthens_word(model, trie, prefix, symbol))
            });
        }
        Ok(step)
    }
}

/// The guide, less the symbols after which the automaton could never finish an allowed text. Each
/// of its states stands for a pair of the automaton's state and the guide's.
fn without_dead_ends(mut guide: Box<dyn Guide>, automaton: &Pdfa) -> Result<Rows, ModelError> {
    let product = constrain(automaton, Some(&mut *guide), Decoding::default())?;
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
