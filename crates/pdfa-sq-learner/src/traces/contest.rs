//! Choosing among a few models by how they do on held-out traces.

use pdfa_core::Pdfa;

use super::Learned;
use super::corpus::Corpus;
use super::held_out::HeldOut;
use super::history::Outlook;
use super::judge::{Bar, DEPTHS};
use super::lengths::{loses_to_positions, misjudges_lengths};
use super::training::{Shape, Trained, Training};

pub(super) const USUAL: Bar = Bar {
    margin: 6.0,
    // Each decision looks at every state of the skeleton, so their number is bounded.
    max_states: 20_000,
    is_tight: false,
    trust: [1.0, 1.0, 0.5],
    corpus_strengths: [6.0, 12.0, 12.0],
};
/// With too few states to tell the far futures apart, this [`Bar::trust`] may do better.
const NEAR_SIGHTED: [f64; DEPTHS] = [1.0, 0.3, 0.1];
/// The search for a small model raises the margin by this factor at a time.
const MARGIN_STEP: f64 = 3.0;
/// See [`Entrant::needs_history`].
const DOUBTFUL_SHARE: f64 = 0.02;
/// With more symbols than this, most edges are light, and the signs of trouble are faint.
const MANY_SYMBOLS: usize = 32;
/// A merged skeleton is the easier to read, so the other must be better by this share.
const CLASSES_HANDICAP: f64 = 0.005;
/// And by this many bits in all, which one odd trace can cost.
const CLASSES_HANDICAP_BITS: f64 = 30.0;

/// Compares models on the held-out traces, or on their own if there are too few for that.
pub(super) struct Contest<'a> {
    pub training: Training<'a>,
    pub held_out: Option<Corpus<'a>>,
}

pub(super) struct Entrant {
    trained: Trained,
    score: HeldOut,
}

impl Entrant {
    /// Whether its skeleton leaves much to the contexts, or fits its own traces far better than
    /// others. Only then can [`Shape::Classes`] repay the time.
    fn needs_history(&self) -> bool {
        let Some(history) = &self.trained.history else { return false };
        let Outlook { skeleton, saved } = history.outlook;
        let measured = self.score.bits_per_symbol.unwrap_or(0.0) * std::f64::consts::LN_2;
        let doubt = saved + (measured - (skeleton - saved)).max(0.0);
        let is_wide = self.trained.model.alphabet().len() > MANY_SYMBOLS;
        is_wide || doubt > DOUBTFUL_SHARE * skeleton
    }

    fn or_better(self, other: Self) -> Self {
        if other.cost() < self.cost() { other } else { self }
    }

    /// Each impossible trace counts as if it had cost twice the usual.
    fn cost(&self) -> f64 {
        let HeldOut { traces, impossible, symbols, bits_per_symbol } = self.score;
        let bits =
            bits_per_symbol.unwrap_or(f64::INFINITY) * (1.0 + impossible as f64 / traces as f64);
        match self.trained.shape {
            Shape::Merged | Shape::Countdown | Shape::Positions => bits,
            Shape::Classes => {
                bits * (1.0 + CLASSES_HANDICAP) + CLASSES_HANDICAP_BITS / symbols as f64
            }
        }
    }
}

impl Contest<'_> {
    fn enter(&self, shape: Shape, bar: Bar, max_states: usize) -> Entrant {
        let trained = self.training.train(shape, bar, max_states);
        let score = HeldOut::measure(&trained.model, self.held_out.unwrap_or(self.training.corpus));
        Entrant { trained, score }
    }

    /// The best model of any size, and the shapes besides [`Shape::Merged`] that were worth trying.
    pub fn best(&self) -> (Entrant, Vec<Shape>) {
        let mut best = self.enter(Shape::Merged, USUAL, usize::MAX);
        let mut rivals = Vec::new();
        if self.held_out.is_none() {
            return (best, rivals);
        }
        for shape in [Shape::Countdown, Shape::Positions] {
            let (corpus, skeleton) = (self.training.corpus, &best.trained.skeleton);
            let may_count = misjudges_lengths(corpus, skeleton, USUAL)
                || best.needs_history() && loses_to_positions(corpus, skeleton, USUAL);
            if !may_count {
                break;
            }
            rivals.push(shape);
            best = best.or_better(self.enter(shape, USUAL, usize::MAX));
        }
        if best.needs_history() {
            rivals.push(Shape::Classes);
            best = best.or_better(self.enter(Shape::Classes, USUAL, usize::MAX));
        }
        (best, rivals)
    }

    /// The best model found with at most `max_states` states.
    pub fn best_small(&self, max_states: usize, rivals: &[Shape]) -> Entrant {
        let room = self.training.skeleton_room(max_states).min(USUAL.max_states);
        let bar = Bar { max_states: room, is_tight: true, ..USUAL };
        let best = self
            .best_margin(bar, max_states)
            .or_better(self.best_margin(Bar { trust: NEAR_SIGHTED, ..bar }, max_states));
        rivals.iter().fold(best, |best, &shape| best.or_better(self.enter(shape, bar, max_states)))
    }

    /// A low margin spends the few states on the first differences found, and a high one on the
    /// greatest. This raises it until it leaves many states unspent.
    fn best_margin(&self, mut bar: Bar, max_states: usize) -> Entrant {
        let mut best = self.enter(Shape::Merged, bar, max_states);
        let mut spent = best.trained.founded_states();
        while spent > 1 && 3 * spent > 2 * bar.max_states {
            bar.margin *= MARGIN_STEP;
            let entrant = self.enter(Shape::Merged, bar, max_states);
            spent = entrant.trained.founded_states();
            best = best.or_better(entrant);
        }
        best
    }

    /// The winner, carried on to all the traces.
    pub fn conclude(&self, winner: Entrant, max_states: usize) -> Learned {
        let Entrant { mut trained, score } = winner;
        if let Some(held_out) = self.held_out {
            let corpus = held_out.whole();
            // A model that has seen the held-out traces should do no worse on them.
            let is_sound = |model: &Pdfa| !HeldOut::measure(model, held_out).is_worse_than(score);
            trained = Training { corpus, ..self.training }.retrain(trained, max_states, is_sound);
        }
        let Trained { model, skeleton_states, .. } = trained;
        Learned { model, skeleton_states, held_out: self.held_out.map(|_| score), unlimited: None }
    }
}
