//! One step of both distributions: how a prefix's mass divides among what may follow it.

use std::ops::{AddAssign, Mul};

use pdfa_core::analysis::Bounds;
use pdfa_core::{Distribution, Outcome};

use crate::audit::AuditError;
use crate::guide::{GuideRow, GuideState};
use crate::language_model::Probabilities;
use crate::{Decoding, ModelError};

/// A server's probabilities may sum to a little more than 1.
const SUM_TOLERANCE: f64 = 0.01;
/// Probabilities this small, as a very low temperature gives, may have lost their ratios to rounding.
const UNDERFLOW: f64 = 1e-280;

/// The probability of some texts, both with the mask and without it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mass {
    /// Under the decoder, which masks and normalises each step.
    pub constrained: f64,
    /// Under the unmasked model. Divided by that of all allowed texts, it is the conditioned probability.
    pub unmasked: f64,
}

impl Mul for Mass {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self {
            constrained: self.constrained * other.constrained,
            unmasked: self.unmasked * other.unmasked,
        }
    }
}

impl AddAssign for Mass {
    fn add_assign(&mut self, other: Self) {
        self.constrained += other.constrained;
        self.unmasked += other.unmasked;
    }
}

/// What follows a prefix, as shares of its mass.
#[derive(Default)]
pub struct Step {
    /// Each allowed outcome in order, with the share that it surely gets, and the guide's state after it.
    pub outcomes: Vec<(Outcome, Mass, GuideState)>,
    /// The share that may go to any allowed outcome, because the source left some out.
    pub unknown: Mass,
    /// The model's likeliest outcome, if the mask rules it out.
    pub wanted: Option<Outcome>,
    /// The part of stopping's unmasked share in which the model moves on, and the decoder cannot.
    pub moving_on: f64,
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

    /// Counts moving on as stopping, on the unmasked side. `weight` is the guide's for stopping.
    pub fn add_moving_on(&mut self, probability: Bounds, weight: f64) {
        self.moving_on = probability.lower * weight;
        self.unknown.unmasked += probability.width() * weight;
        let mass = Mass { constrained: 0.0, unmasked: self.moving_on };
        match self.outcomes.first_mut() {
            Some((Outcome::Stop, stop, _)) => *stop += mass,
            _ if self.moving_on > 0.0 => {
                self.outcomes.insert(0, (Outcome::Stop, mass, GuideState::START))
            }
            _ => {}
        }
    }

    /// Applies the guide's row, if there is one, and the decoding to the model's answer.
    /// `prefix` gives the text so far, for an error message.
    pub fn new(
        mut answer: Probabilities,
        row: Option<&GuideRow>,
        decoding: Decoding,
        prefix: impl Fn() -> String,
    ) -> Result<Self, AuditError> {
        let is_tiny = answer.stop < UNDERFLOW && answer.next.iter().all(|next| next.1 < UNDERFLOW);
        if is_tiny && answer.total() > 0.0 {
            let open = answer.open + answer.total().max(UNDERFLOW);
            answer = Probabilities { open, ..Probabilities::default() };
        }
        let power = decoding.temperature().recip();
        let weigh = |p: f64, weight: f64| Mass {
            constrained: if weight == 1.0 { p } else { p * weight.powf(power) },
            unmasked: p * weight,
        };
        let stop = weigh(answer.stop, row.map_or(1.0, |row| row.stop));
        let mut outcomes = Vec::with_capacity(answer.next.len() + 1);
        outcomes.extend((stop.unmasked > 0.0).then_some((Outcome::Stop, stop, GuideState::START)));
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
        if total.unmasked + answer.open == 0.0 {
            return Err(ModelError::DeadEnd { prefix: prefix() }.into());
        } else if total.unmasked > 1.0 + SUM_TOLERANCE && row.is_some() {
            return Err(AuditError::OverlappingSymbols { prefix: prefix() });
        }

        // The constrained side needs only the ratios.
        let open = if answer.has_exact_ratios { 0.0 } else { answer.open };
        let mut unknown = Mass { constrained: 0.0, unmasked: answer.open };
        // Free text is the source's own distribution, over the symbols that it has.
        let unmasked = if row.is_none() { (total.unmasked + answer.open).recip() } else { 1.0 };
        let mut scale = Mass { constrained: 1.0, unmasked };
        if let Some((outcome, state)) = row.and_then(only_outcome) {
            outcomes = vec![(outcome, Mass { constrained: 1.0, unmasked: total.unmasked }, state)];
        } else if total.constrained < UNDERFLOW {
            unknown.constrained = 1.0;
        } else if decoding.cuts() {
            unknown.constrained = cut(&mut outcomes, open, decoding);
        } else {
            scale.constrained = (total.constrained + open).recip();
            unknown.constrained = open;
        }
        outcomes.iter_mut().for_each(|outcome| outcome.1 = outcome.1 * scale);
        let unknown = unknown * scale;
        let is_masked = |outcome: &Outcome| match (row, *outcome) {
            (Some(row), Outcome::Symbol(symbol)) => row.step(symbol).is_none(),
            (row, _) => row.is_some_and(|row| row.stop == 0.0),
        };
        let wanted = answer.likeliest.map(|top| top.0).filter(is_masked);
        Ok(Self { outcomes, unknown, wanted, moving_on: 0.0 })
    }
}

/// Applies top-k and top-p to the constrained weights. The source may have left up to `open` more
/// weight unlisted, so each outcome gets the least probability that it can have. Returns what is left.
fn cut(outcomes: &mut [(Outcome, Mass, GuideState)], open: f64, decoding: Decoding) -> f64 {
    let weights = outcomes.iter().map(|outcome| (outcome.0, outcome.1.constrained));
    if open == 0.0 {
        let whole = Distribution::from_outcomes(weights).expect("some weight is positive");
        let cut = decoding.without_temperature().apply(whole);
        outcomes.iter_mut().for_each(|next| next.1.constrained = cut.probability(next.0));
        return 0.0;
    }
    let (least, total) = surely_kept(weights.map(|entry| entry.1).collect(), open, decoding);
    let mut given = 0.0;
    for (_, Mass { constrained, .. }, _) in outcomes {
        *constrained = if *constrained >= least { *constrained / total } else { 0.0 };
        given += *constrained;
    }
    (1.0 - given).max(0.0)
}

fn only_outcome(row: &GuideRow) -> Option<(Outcome, GuideState)> {
    match (row.stop > 0.0, &row.symbols[..]) {
        (true, []) => Some((Outcome::Stop, GuideState::START)),
        (false, &[symbol]) => Some((Outcome::Symbol(symbol), row.moves[0].1)),
        _ => None,
    }
}

/// The least weight that is sure to survive top-k and top-p, whichever outcomes the unlisted weight
/// `open` belongs to; and the most weight that can survive in all.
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
