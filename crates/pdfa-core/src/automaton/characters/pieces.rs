//! The bytes that each symbol adds to a text.

use crate::{Alphabet, Symbol};

/// What each symbol adds to a text: the separator, and then its own text.
#[derive(Clone, Debug)]
pub struct Pieces {
    pieces: Vec<Box<[u8]>>,
    ranks: Vec<u32>,
    separator: usize,
}

impl Pieces {
    /// The pieces of these symbols.
    pub fn new(alphabet: &Alphabet, separator: &str) -> Self {
        let piece = |symbol| [separator.as_bytes(), alphabet.text(symbol)].concat().into();
        let pieces: Vec<Box<[u8]>> = alphabet.symbols().map(piece).collect();
        let (mut order, mut ranks): (Vec<_>, _) =
            ((0..pieces.len()).collect(), vec![0; pieces.len()]);
        order.sort_by_key(|&at| &pieces[at]);
        order.into_iter().zip(0..).for_each(|(at, rank)| ranks[at] = rank);
        Self { pieces, ranks, separator: separator.len() }
    }

    /// A symbol's piece.
    #[inline]
    pub fn get(&self, symbol: Symbol) -> &[u8] {
        &self.pieces[symbol.index()]
    }

    /// How many bytes of its piece the first symbol of a trace leaves out.
    pub fn skipped_at_start(&self) -> usize {
        self.separator
    }

    /// Where a symbol's piece comes when all the pieces are sorted by their bytes.
    pub(super) fn rank(&self, symbol: Symbol) -> u32 {
        self.ranks[symbol.index()]
    }
}
