//! One step of both distributions: how a prefix's mass divides among what may follow it.

use std::ops::{AddAssign, Mul};
use std::sync::Arc;
use std::time::Instant;

use pdfa_core::{Alphabet, Distribution, Outcome, Pdfa, StateId};

use super::{AuditError, Options};
use crate::budget::{Budget, Limit};
use crate::guide::{GuideRow, GuideState, constrain};
use crate::language_model::{Allowed, PrefixId, Probabilities};
use crate::source::Unguided;
use crate::{Decoding, Guide, LanguageModel, ModelError, PrefixTrie, Query};

/// A server's probabilities may sum to a little more than 1.
const SUM_TOLERANCE: f64 = 0.01;
/// Probabilities this small, as a very low temperature gives, may have lost their ratios to rounding.
const UNDERFLOW: f64 = 1e-280;

/// An amount of probability on both sides.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Mass {
    pub constrained: f64,
    /// Under the unmasked model. Divided by the valid share, it becomes the conditioned side.
    pub raw: f64,
}

impl Mul for Mass {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { constrained: self.constrained * other.constrained, raw: self.raw * other.raw }
    }
}

impl AddAssign for Mass {
    fn add_assign(&mut self, other: Self) {
        self.constrained += other.constrained;
        self.raw += other.raw;
    }
}

/// What follows a prefix, as shares of its mass.
pub(super) struct Step {
    /// Each allowed outcome in order, with the share that it surely gets, and the guide's state after it.
    pub outcomes: Vec<(Outcome, Mass, GuideState)>,
    /// The share that may go to any allowed outcome, because the source left some out.
    pub unknown: Mass,
    /// The model's favourite, if the mask rules it out.
    pub wanted: Option<Outcome>,
}

impl Step {
    /// Drops these outcomes, which are in order.
    pub fn leave_out(&mut self, taken: &[Outcome]) {
        let mut taken = taken.iter().peekable();
        self.outcomes.retain(|next| {
            while taken.next_if(|&&outcome| outcome < next.0).is_some() {}
            taken.peek() != Some(&&next.0)
        });
    }
}

/// What the guide allows after a prefix, if there is one, and the model's probabilities for that.
pub(super) type Answer = (Option<Arc<GuideRow>>, Probabilities);

/// Why a batch was not answered.
pub(super) enum Refusal {
    Budget(Limit),
    /// A prefix was past the model's window. [`Stepper::max_length`] is lower now.
    TooLong,
}

/// The model and its mask. It counts the queries, and keeps the budget.
pub(super) struct Stepper<'a> {
    model: Box<dyn LanguageModel + 'a>,
    guide: Option<Box<dyn Rows + 'a>>,
    decoding: Decoding,
    truncate: Option<usize>,
    budget: Budget,
    start: Instant,
    pub prefixes: PrefixTrie,
    pub max_length: usize,
    pub queries: usize,
}

impl<'a> Stepper<'a> {
    pub fn new(parts: Unguided<'a>, options: &Options) -> Result<Self, ModelError> {
        let guide: Option<Box<dyn Rows>> = match (parts.guide, parts.automaton) {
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
    pub fn room(&self) -> Result<usize, Limit> {
        self.budget.check_clock()?;
        let room = self.budget.queries.unwrap_or(usize::MAX).saturating_sub(self.queries);
        if room == 0 { Err(Limit::Queries) } else { Ok(room) }
    }

    /// Asks about each prefix, which comes with the guide's state there.
    pub fn ask(
        &mut self,
        batch: &[(PrefixId, GuideState)],
    ) -> Result<Result<Vec<Answer>, Refusal>, AuditError> {
        match self.answers(batch) {
            Ok(answers) => {
                self.queries += batch.len();
                Ok(Ok(answers))
            }
            Err(ModelError::Interrupted) => {
                Ok(Err(Refusal::Budget(self.budget.check_clock().err().unwrap_or(Limit::Time))))
            }
            Err(error @ ModelError::TooLong { .. }) => {
                let longest = batch.iter().map(|at| self.prefixes.length(at.0)).max();
                self.max_length = longest.unwrap_or(0).checked_sub(1).ok_or(error)?;
                Ok(Err(Refusal::TooLong))
            }
            Err(error) => Err(error.into()),
        }
    }

    fn answers(&mut self, batch: &[(PrefixId, GuideState)]) -> Result<Vec<Answer>, ModelError> {
        let rows = batch.iter().map(|at| self.guide.as_mut().map(|row| row(at.1)).transpose());
        let rows = rows.collect::<Result<Vec<_>, _>>()?;
        let queries = batch.iter().zip(&rows).map(|(at, row)| Query {
            prefix: at.0,
            allowed: row
                .as_ref()
                .map(|row| Allowed { stop: row.stop > 0.0, symbols: &row.symbols }),
        });
        let (queries, temperature) = (queries.collect::<Vec<_>>(), self.decoding.temperature());
        let answers = self.model.probabilities(&self.prefixes, &queries, temperature)?;
        if answers.len() != batch.len() {
            let (got, asked) = (answers.len(), batch.len());
            return Err(ModelError::failed(format!(
                "the model gave {got} answers to {asked} queries"
            )));
        }
        Ok(rows.into_iter().zip(answers).collect())
    }

    /// The step after a prefix. A step may span a vocabulary, so make one at a time.
    pub fn divide(&self, prefix: PrefixId, (row, mut answer): Answer) -> Result<Step, AuditError> {
        let row = row.as_deref();
        let is_tiny = answer.stop < UNDERFLOW && answer.next.iter().all(|next| next.1 < UNDERFLOW);
        if is_tiny && answer.total() > 0.0 {
            answer = Probabilities {
                open: answer.open + answer.total().max(UNDERFLOW),
                ..Probabilities::default()
            };
        }
        let power = self.decoding.temperature().recip();
        let weigh = |p: f64, weight: f64| Mass {
            constrained: if weight == 1.0 { p } else { p * weight.powf(power) },
            raw: p * weight,
        };
        let stop = weigh(answer.stop, row.map_or(1.0, |row| row.stop));
        let mut outcomes = Vec::with_capacity(answer.next.len() + 1);
        outcomes.extend((stop.raw > 0.0).then_some((Outcome::Stop, stop, GuideState::START)));
        // Both lists are in alphabet order, so one pass pairs them.
        let mut moves = row.map(GuideRow::iter);
        for &(symbol, p) in &answer.next {
            let any = Some((symbol, 1.0, GuideState::START));
            let found = moves.as_mut().map_or(any, |moves| moves.find(|step| step.0 == symbol));
            let (_, weight, state) = found.ok_or_else(|| {
                ModelError::failed("the model answered with a symbol that was not asked about")
            })?;
            outcomes.push((Outcome::Symbol(symbol), weigh(p, weight), state));
        }

        let mut total = Mass::default();
        outcomes.iter().for_each(|outcome| total += outcome.1);
        let symbols = || self.prefixes.symbols(prefix);
        if total.raw + answer.open == 0.0 {
            return Err(ModelError::dead_end(self.alphabet(), &symbols()).into());
        } else if total.raw > 1.0 + SUM_TOLERANCE && row.is_some() {
            let prefix = self.alphabet().describe(&symbols());
            return Err(AuditError::OverlappingSymbols { prefix });
        }

        let mut unknown = Mass { constrained: 0.0, raw: answer.open };
        // Free text is the source's own distribution, over the symbols that it has.
        let raw = if row.is_none() { (total.raw + answer.open).recip() } else { 1.0 };
        let mut scale = Mass { constrained: 1.0, raw };
        if let Some((outcome, state)) = row.and_then(only_outcome) {
            outcomes = vec![(outcome, Mass { constrained: 1.0, raw: total.raw }, state)];
        } else if total.constrained < UNDERFLOW {
            unknown.constrained = 1.0;
        } else if self.cuts() {
            unknown.constrained = self.cut(&mut outcomes, answer.open);
        } else {
            scale.constrained = (total.constrained + answer.open).recip();
            unknown.constrained = answer.open;
        }
        outcomes.iter_mut().for_each(|outcome| outcome.1 = outcome.1 * scale);
        let unknown = unknown * scale;
        let is_masked = |outcome: &Outcome| match (row, *outcome) {
            (Some(row), Outcome::Symbol(symbol)) => row.step(symbol).is_none(),
            (row, _) => row.is_some_and(|row| row.stop == 0.0),
        };
        Ok(Step { outcomes, unknown, wanted: answer.likeliest.map(|top| top.0).filter(is_masked) })
    }

    /// Turns the constrained weights into the shares that top-k and top-p surely give them, though
    /// there may be up to `open` more weight anywhere. Gives the share that is left.
    fn cut(&self, outcomes: &mut [(Outcome, Mass, GuideState)], open: f64) -> f64 {
        let weights = outcomes.iter().map(|outcome| (outcome.0, outcome.1.constrained));
        if open == 0.0 {
            let whole = Distribution::from_outcomes(weights).expect("some weight is positive");
            let cut = self.decoding.without_temperature().apply(whole);
            outcomes.iter_mut().for_each(|next| next.1.constrained = cut.probability(next.0));
            return 0.0;
        }
        let (least, total) =
            surely_kept(weights.map(|entry| entry.1).collect(), open, self.decoding);
        let mut given = 0.0;
        for (_, Mass { constrained, .. }, _) in outcomes {
            *constrained = if *constrained >= least { *constrained / total } else { 0.0 };
            given += *constrained;
        }
        (1.0 - given).max(0.0)
    }
}

fn only_outcome(row: &GuideRow) -> Option<(Outcome, GuideState)> {
    match (row.stop > 0.0, &row.symbols[..]) {
        (true, []) => Some((Outcome::Stop, GuideState::START)),
        (false, &[symbol]) => Some((Outcome::Symbol(symbol), row.moves[0].1)),
        _ => None,
    }
}

/// The least weight that top-k and top-p keep wherever `open` more goes, and the most that they
/// can keep in all.
fn surely_kept(mut weights: Vec<f64>, open: f64, decoding: Decoding) -> (f64, f64) {
    weights.sort_unstable_by(|a, b| b.total_cmp(a));
    let k = decoding.top_k().unwrap_or(usize::MAX);
    let total: f64 = weights.iter().take(k).sum();
    let (mut least, mut rivals, mut ahead) = (f64::INFINITY, 0, 0.0);
    for &weight in weights.iter().take_while(|&&weight| weight > open) {
        // The rivals are the outcomes that may come out at least as likely, this one included.
        while let Some(rival) = weights.get(rivals).filter(|&rival| rival + open >= weight) {
            (rivals, ahead) = (rivals + 1, ahead + rival);
        }
        let is_past_p = decoding.top_p().is_some_and(|p| ahead - weight + open >= p * total);
        if rivals > k || is_past_p {
            break;
        }
        least = weight;
    }
    (least, total + open)
}

/// A guide, as the function from its states to its rows.
trait Rows: FnMut(GuideState) -> Result<Arc<GuideRow>, ModelError> {}
impl<F: FnMut(GuideState) -> Result<Arc<GuideRow>, ModelError>> Rows for F {}

/// The guide without the symbols after which an automaton could write nothing allowed. Its states
/// are those of the two together.
fn without_dead_ends<'a>(
    guide: &'a mut dyn Guide,
    automaton: &Pdfa,
) -> Result<Box<dyn Rows + 'a>, ModelError> {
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
