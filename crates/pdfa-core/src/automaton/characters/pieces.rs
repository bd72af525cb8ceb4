//! Finding the symbols whose texts fit the bytes read so far.

use std::ops::Range;

use crate::{Alphabet, Symbol};

/// What each symbol adds to a text: the separator, and then its own text.
///
/// In a row that is [sorted](Self::sort) by these, the symbols that start alike stand together.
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

    /// Sorts a row by the pieces of its symbols.
    pub fn sort<T>(&self, row: &mut [T], symbol: impl Fn(&T) -> Symbol) {
        row.sort_unstable_by_key(|entry| self.ranks[symbol(entry).index()]);
    }

    /// The part of a sorted row that has `byte` after `depth` bytes, which all of `part` share.
    /// With no byte, the part that ends there.
    pub fn narrow<T>(
        &self,
        row: &[T],
        symbol: impl Fn(&T) -> Symbol,
        part: Range<usize>,
        depth: usize,
        byte: Option<u8>,
    ) -> Range<usize> {
        let (entries, at) =
            (&row[part.clone()], |entry: &T| self.get(symbol(entry)).get(depth).copied());
        let start = entries.partition_point(|entry| at(entry) < byte);
        part.start + start..part.start + entries.partition_point(|entry| at(entry) <= byte)
    }
}
