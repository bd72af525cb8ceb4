//! The likeliest ways to cut one text into tokens, of which the last may reach past its end.

use std::ops::Range;
use std::rc::Rc;

use pdfa_core::Symbol;
use pdfa_core::characters::Pieces;

use crate::PrefixTrie;
use crate::cache::Answer;
use crate::language_model::{PrefixId, Probabilities};

/// A sequence with less than this share is dropped if it is costly, which it is taken to be when
/// the answer before it had more than `CHEAP_ROW` tokens.
const LEAST_SHARE: f64 = 1e-4;
const CHEAP_ROW: usize = 1_000;

/// What follows a sequence of tokens, sorted by the tokens' texts.
struct Row {
    tokens: PrefixId,
    entries: Vec<(Symbol, f64)>,
}

/// The tokens of a row that fit the end of the text, which is `depth` bytes into them.
#[derive(Clone)]
struct Candidates {
    row: Rc<Row>,
    part: Range<usize>,
    depth: usize,
    /// The factor on their probabilities.
    factor: f64,
}

impl Candidates {
    fn entries(&self) -> &[(Symbol, f64)] {
        &self.row.entries[self.part.clone()]
    }

    fn narrow(&self, byte: Option<u8>, pieces: &Pieces) -> Range<usize> {
        pieces.narrow(&self.row.entries, |entry| entry.0, self.part.clone(), self.depth, byte)
    }
}

/// All that is known after a text. Its masses are relative to the text's known probability.
#[derive(Default)]
pub(super) struct Beam {
    candidates: Vec<Candidates>,
    stop: f64,
    /// The mass that was dropped on the way, and may belong to this text too.
    open: f64,
    /// The sequences of tokens that have been followed from this text.
    followed: usize,
    is_first: bool,
}

impl Beam {
    /// Before the first byte.
    pub fn first() -> Self {
        Self { is_first: true, ..Self::default() }
    }

    /// About as much memory as this many probabilities take.
    pub fn size(&self) -> usize {
        8 + 3 * self.candidates.len()
    }

    /// After one more byte. Its *arrivals*, the sequences of tokens that end with that byte, are
    /// still to be followed.
    pub fn after(&self, byte: u8, pieces: &Pieces) -> Self {
        let narrowed = self.candidates.iter().filter_map(|old| {
            let part = Some(old.narrow(Some(byte), pieces)).filter(|part| !part.is_empty())?;
            Some(Candidates { part, depth: old.depth + 1, ..old.clone() })
        });
        let mut candidates: Vec<_> = narrowed.collect();
        let sum = |own: &Candidates| own.entries().iter().map(|entry| entry.1).sum::<f64>();
        let mass: f64 = candidates.iter().map(|own| own.factor * sum(own)).sum();
        if mass < f64::MIN_POSITIVE {
            return Self::default();
        }
        candidates.iter_mut().for_each(|own| own.factor /= mass);
        Self { candidates, open: (self.open / mass).min(1e100), ..Self::default() }
    }

    /// Removes the sequences of tokens that end with the text, and gives the likeliest of them with
    /// their weights. At most `width` are given for one text, and the others become open mass.
    pub fn take_arrivals(
        &mut self,
        width: usize,
        pieces: &Pieces,
        tokens: &mut PrefixTrie,
    ) -> Vec<(PrefixId, f64)> {
        if std::mem::take(&mut self.is_first) {
            return vec![(PrefixTrie::ROOT, 1.0)];
        }
        let mut arrivals = Vec::new();
        self.candidates.retain_mut(|own| {
            let ended = own.narrow(None, pieces);
            own.part.start = ended.end;
            let is_cheap = own.row.entries.len() <= CHEAP_ROW;
            let arrival =
                |&(token, p): &(Symbol, f64)| (own.factor * p, own.row.tokens, token, is_cheap);
            arrivals.extend(own.row.entries[ended].iter().map(arrival));
            !own.part.is_empty()
        });
        arrivals.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut kept = Vec::new();
        for (weight, before, token, is_cheap) in arrivals {
            // The likeliest is always followed, so that no byte that can come next is missed.
            if self.followed == 0 || (self.followed < width && (is_cheap || weight >= LEAST_SHARE))
            {
                self.followed += 1;
                kept.push((tokens.child(before, token), weight));
            } else {
                self.open += weight;
            }
        }
        kept
    }

    /// Adds what follows an arrival that has this weight.
    pub fn add(&mut self, tokens: PrefixId, weight: f64, answer: &Answer, pieces: &Pieces) {
        let mut row = Row { tokens, entries: answer.next.next().to_vec() };
        pieces.sort(&mut row.entries, |entry| entry.0);
        let depth = if tokens == PrefixTrie::ROOT { pieces.skipped_at_start() } else { 0 };
        let (part, factor) = (0..row.entries.len(), weight * answer.mass.known);
        self.stop += factor * answer.next.stop();
        self.open += weight * answer.mass.open;
        self.candidates.push(Candidates { row: Rc::new(row), part, depth, factor });
    }

    /// The least that each next byte's probability can be.
    pub fn next_bytes(&self, pieces: &Pieces) -> Probabilities {
        let mut masses = [0.0; 256];
        for own in &self.candidates {
            for &(token, probability) in own.entries() {
                masses[usize::from(pieces.get(token)[own.depth])] += own.factor * probability;
            }
        }
        let whole = (self.stop + masses.iter().sum::<f64>() + self.open).max(f64::MIN_POSITIVE);
        let next = masses.iter().enumerate().map(|(byte, mass)| (Symbol::new(byte), mass / whole));
        let (stop, open) = (self.stop / whole, self.open / whole);
        Probabilities {
            stop,
            next: next.filter(|entry| entry.1 > 0.0).collect(),
            open,
            ..Probabilities::default()
        }
    }
}
