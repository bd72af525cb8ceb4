//! The tokens that a text may be in the middle of, with their probabilities.
//!
//! After the text `ab`, a model may have written the token `ab`, the tokens `a` and `b`, or the start
//! of `abc`. Scoring a text, ranking texts and a language model over characters all follow these
//! possibilities a byte at a time. They differ only in where the next row of tokens comes from.

use std::sync::Arc;

use super::Pieces;
use crate::Symbol;

/// A token that can come next.
#[derive(Clone, Copy, Debug)]
pub struct Token<T> {
    /// Its symbol.
    pub symbol: Symbol,
    /// Its probability.
    pub probability: f64,
    /// What it takes to find the row after this token, such as the state that it leads to.
    pub link: T,
}

/// All the tokens that can come next at some point, sorted so that those that start alike stand
/// together.
#[derive(Debug)]
pub struct TokenRow<T> {
    id: u32,
    tokens: Vec<Token<T>>,
}

impl<T> TokenRow<T> {
    /// Sorts the tokens. `id` tells this row from others: it is a state's or a prefix's index.
    pub fn new(id: usize, tokens: impl Iterator<Item = Token<T>>, pieces: &Pieces) -> Arc<Self> {
        let mut tokens: Vec<_> = tokens.collect();
        tokens.sort_unstable_by_key(|token| pieces.rank(token.symbol));
        Arc::new(Self { id: id as u32, tokens })
    }
}

/// The tokens `start..end` of a row, whose first `depth` bytes are the end of the text so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Span {
    row: u32,
    start: u32,
    end: u32,
    depth: u32,
}

/// The tokens of one row that fit the text so far.
#[derive(Clone, Debug)]
pub(super) struct Candidates<T> {
    row: Arc<TokenRow<T>>,
    pub span: Span,
    /// The factor on their probabilities: the chance of reaching the row, divided by that of the text.
    pub weight: f64,
}

impl<T> Candidates<T> {
    fn tokens(&self) -> &[Token<T>] {
        &self.row.tokens[self.span.start as usize..self.span.end as usize]
    }

    /// The probability that the text is inside one of these tokens.
    pub fn mass(&self) -> f64 {
        self.weight * self.tokens().iter().map(|token| token.probability).sum::<f64>()
    }

    /// Those of the tokens that go on with `bytes`, if any do.
    fn after(&self, bytes: &[u8], pieces: &Pieces) -> Option<Self> {
        let (tokens, Span { start, depth, .. }) = (self.tokens(), self.span);
        let next = |token: &Token<T>| {
            let rest = &pieces.get(token.symbol)[depth as usize..];
            &rest[..rest.len().min(bytes.len())]
        };
        let span = Span {
            start: start + tokens.partition_point(|token| next(token) < bytes) as u32,
            end: start + tokens.partition_point(|token| next(token) <= bytes) as u32,
            depth: depth + bytes.len() as u32,
            ..self.span
        };
        (span.start < span.end).then(|| Self { row: Arc::clone(&self.row), span, ..*self })
    }
}

/// Every token that a text may be in the middle of. Probabilities are conditioned on the text.
#[derive(Clone, Debug)]
pub struct Spellings<T> {
    pub(super) candidates: Vec<Candidates<T>>,
}

impl<T> Default for Spellings<T> {
    fn default() -> Self {
        Self { candidates: Vec::new() }
    }
}

impl<T> Spellings<T> {
    /// Adds a row whose tokens start where the text ends, and which is reached with probability
    /// `weight`. The first row of a text leaves out the separator.
    pub fn add(&mut self, row: Arc<TokenRow<T>>, weight: f64, is_first: bool, pieces: &Pieces) {
        let depth = if is_first { pieces.skipped_at_start() as u32 } else { 0 };
        let span = Span { row: row.id, start: 0, end: row.tokens.len() as u32, depth };
        self.candidates.push(Candidates { row, span, weight });
    }

    /// The number of rows that are being followed.
    pub fn row_count(&self) -> usize {
        self.candidates.len()
    }

    /// The probability that these bytes come next within one token, and the tokens that then remain.
    pub fn after(&self, bytes: &[u8], pieces: &Pieces) -> Option<(f64, Self)> {
        let mut candidates: Vec<_> =
            self.candidates.iter().filter_map(|own| own.after(bytes, pieces)).collect();
        let probability: f64 = candidates.iter().map(Candidates::mass).sum();
        candidates.iter_mut().for_each(|own| own.weight /= probability);
        (probability >= f64::MIN_POSITIVE).then_some((probability, Self { candidates }))
    }

    /// Removes the tokens that end just where the text does, from the rows after the first `skipped`.
    /// `finished` gets each, with its probability given the text, and the length of its row. The
    /// caller then [adds](Self::add) the rows that follow them.
    pub fn take_finished(
        &mut self,
        skipped: usize,
        pieces: &Pieces,
        mut finished: impl FnMut(&Token<T>, f64, usize),
    ) {
        let is_used_up = |own: &mut Candidates<T>| {
            let (tokens, depth) = (own.tokens(), own.span.depth as usize);
            let count = tokens.partition_point(|token| pieces.get(token.symbol).len() == depth);
            for token in &tokens[..count] {
                finished(token, own.weight * token.probability, own.row.tokens.len());
            }
            own.span.start += count as u32;
            own.span.start == own.span.end || own.weight == 0.0
        };
        self.candidates.extract_if(skipped.., is_used_up).for_each(drop);
    }

    /// Each token, with its probability given the text, and the bytes of it that are still to come.
    pub fn tokens<'p>(
        &self,
        pieces: &'p Pieces,
    ) -> impl Iterator<Item = (&Token<T>, f64, &'p [u8])> {
        self.candidates.iter().flat_map(move |own| {
            own.tokens().iter().map(move |token| {
                let rest = &pieces.get(token.symbol)[own.span.depth as usize..];
                (token, own.weight * token.probability, rest)
            })
        })
    }

    /// The probability of each next byte, once the finished tokens have been taken out.
    pub fn next_bytes(&self, pieces: &Pieces) -> [f64; 256] {
        let mut probabilities = [0.0; 256];
        self.tokens(pieces).for_each(|(_, p, rest)| probabilities[usize::from(rest[0])] += p);
        probabilities
    }

    /// Sorts the candidates and adds up equal ones, so that equal spellings look the same.
    pub(super) fn merge(&mut self) {
        self.candidates.sort_by_key(|own| own.span);
        self.candidates.dedup_by(|later, earlier| {
            earlier.weight += if later.span == earlier.span { later.weight } else { 0.0 };
            later.span == earlier.span
        });
    }
}
