//! The likeliest ways to cut one text into tokens, of which the last may reach past its end.

use pdfa_core::Symbol;
use pdfa_core::characters::{Pieces, Spellings, Token, TokenRow};

use crate::PrefixTrie;
use crate::cache::Answer;
use crate::language_model::{PrefixId, Probabilities};

/// A sequence of tokens with less than this share of a text's probability is dropped, unless the
/// model's answer before it had at most `CHEAP_ROW` tokens, which suggests that asking is cheap.
const LEAST_SHARE: f64 = 1e-4;
const CHEAP_ROW: usize = 1_000;

/// All that is known after a text. Its masses are relative to the text's known probability.
#[derive(Default)]
pub(super) struct Beam {
    /// Each token is linked to the sequence of tokens before it.
    spellings: Spellings<PrefixId>,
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
        8 + 3 * self.spellings.row_count()
    }

    /// After one more byte. Its *arrivals*, the sequences of tokens that end with that byte, are
    /// still to be followed.
    pub fn after(&self, byte: u8, pieces: &Pieces) -> Self {
        let Some((mass, spellings)) = self.spellings.after(&[byte], pieces) else {
            return Self::default();
        };
        Self { spellings, open: (self.open / mass).min(1e100), ..Self::default() }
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
        self.spellings.take_finished(0, pieces, |token, weight, row_length| {
            arrivals.push((weight, token.link, token.symbol, row_length <= CHEAP_ROW));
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
        let token =
            |&(symbol, probability): &(Symbol, f64)| Token { symbol, probability, link: tokens };
        let row = TokenRow::new(tokens.index(), answer.next.next().iter().map(token), pieces);
        let known = weight * answer.mass.known;
        self.stop += known * answer.next.stop();
        self.open += weight * answer.mass.open;
        self.spellings.add(row, known, tokens == PrefixTrie::ROOT, pieces);
    }

    /// The least that each next byte's probability can be.
    pub fn next_bytes(&self, pieces: &Pieces) -> Probabilities {
        let masses = self.spellings.next_bytes(pieces);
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
