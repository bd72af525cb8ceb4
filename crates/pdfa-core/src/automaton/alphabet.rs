//! The names of symbols.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashTable};

use crate::Symbol;
use crate::escape::name_of_bytes;

/// An ordered set of uniquely named symbols.
///
/// A symbol's *text*, which patterns match, is its name. The exception is a token whose bytes are
/// not UTF-8 or equal another token's: see [`Alphabet::from_texts`].
#[derive(Clone, Debug, Default)]
pub struct Alphabet {
    names: Vec<Box<str>>,
    by_name: HashTable<Symbol>,
    hasher: RandomState,
    pub(crate) unusual_texts: BTreeMap<Symbol, Box<[u8]>>,
    special: Range<usize>,
}

/// A name that is not in an alphabet.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not in the alphabet")]
pub struct UnknownSymbol(pub String);

/// A name that was given to two symbols.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the alphabet lists {0:?} twice")]
pub struct DuplicateSymbol(pub String);

impl Alphabet {
    /// The symbols with these names, in this order.
    pub fn new(names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, DuplicateSymbol> {
        let mut alphabet = Self::default();
        for (index, name) in names.into_iter().enumerate() {
            if alphabet.intern(name.as_ref()).index() != index {
                return Err(DuplicateSymbol(name.as_ref().to_owned()));
            }
        }
        Ok(alphabet)
    }

    /// One symbol for each text, in order. Bytes that are not UTF-8 are escaped in the name, and a
    /// name that is taken gets `<#2>`, `<#3>` and so on at its end.
    pub fn from_texts(texts: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let mut alphabet = Self::default();
        let mut copies: HashMap<String, usize> = HashMap::new();
        for text in texts {
            let text = text.as_ref();
            let mut name = name_of_bytes(text);
            while alphabet.get(&name).is_some() {
                let stem = name_of_bytes(text);
                let copy = copies.entry_ref(&stem).or_insert(1);
                *copy += 1;
                name = format!("{stem}<#{copy}>");
            }
            let symbol = alphabet.intern(&name);
            if name.as_bytes() != text {
                alphabet.unusual_texts.insert(symbol, text.into());
            }
        }
        alphabet
    }

    /// The same alphabet, in which the last `count` symbols are [special](Self::is_special).
    pub fn with_special(self, count: usize) -> Self {
        Self { special: self.len().saturating_sub(count)..self.len(), ..self }
    }

    /// Whether a symbol is one of a language model's special tokens, such as `<|im_start|>`. The
    /// model may write it in free text, but no constraint allows it. A model file does not record this.
    pub fn is_special(&self, symbol: Symbol) -> bool {
        self.special.contains(&symbol.index())
    }

    /// The symbol with this name, which is added at the end if it is new.
    #[inline]
    pub fn intern(&mut self, name: &str) -> Symbol {
        self.get(name).unwrap_or_else(|| self.push(name))
    }

    #[cold]
    fn push(&mut self, name: &str) -> Symbol {
        let symbol = Symbol::new(self.names.len());
        self.names.push(name.into());
        let hash = |symbol: &Symbol| self.hasher.hash_one(&*self.names[symbol.index()]);
        self.by_name.insert_unique(hash(&symbol), symbol, hash);
        symbol
    }

    /// The symbol with this name.
    #[inline]
    pub fn get(&self, name: &str) -> Option<Symbol> {
        self.by_name.find(self.hasher.hash_one(name), |&symbol| self.name(symbol) == name).copied()
    }

    /// This alphabet with `other`'s new names after it, and what each of `other`'s symbols is there.
    pub fn union(&self, other: &Self) -> (Self, Vec<Symbol>) {
        let mut union = self.clone();
        let renamed: Vec<Symbol> = other.names().map(|name| union.intern(name)).collect();
        let texts =
            other.unusual_texts.iter().map(|(old, text)| (renamed[old.index()], text.clone()));
        union.unusual_texts.extend(texts.filter(|(symbol, _)| symbol.index() >= self.len()));
        (union, renamed)
    }

    /// A symbol's name. Panics if the symbol is not in this alphabet.
    #[inline]
    pub fn name(&self, symbol: Symbol) -> &str {
        &self.names[symbol.index()]
    }

    /// The bytes that a symbol adds to a trace's text. Panics if the symbol is not in this alphabet.
    pub fn text(&self, symbol: Symbol) -> &[u8] {
        self.unusual_texts.get(&symbol).map_or(self.name(symbol).as_bytes(), |text| text)
    }

    /// Whether, with this separator, the symbols are pieces of text that can spell one text in
    /// several ways.
    pub fn has_tokens(&self, separator: &str) -> bool {
        separator.is_empty() && self.names().any(|name| name.chars().nth(1).is_some())
    }

    /// The number of symbols.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether there are no symbols.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Every symbol, in order.
    pub fn symbols(&self) -> impl ExactSizeIterator<Item = Symbol> + Clone + use<> {
        (0..self.len()).map(Symbol::new)
    }

    /// Every name, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.names.iter().map(|name| &**name)
    }

    /// The trace whose symbols have these names.
    ///
    /// ```
    /// let alphabet = pdfa_core::Alphabet::new(["open", "close"])?;
    /// assert_eq!(alphabet.trace("open close open".split(' '))?.len(), 3);
    /// assert!(alphabet.trace(["read"]).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn trace(
        &self,
        names: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Vec<Symbol>, UnknownSymbol> {
        let symbol = |name: &str| self.get(name).ok_or_else(|| UnknownSymbol(name.to_owned()));
        names.into_iter().map(|name| symbol(name.as_ref())).collect()
    }

    /// The names of a trace's symbols.
    pub fn names_of(&self, trace: &[Symbol]) -> Vec<String> {
        trace.iter().map(|&symbol| self.name(symbol).to_owned()).collect()
    }

    /// A trace for a message, such as `["a", "b"]`. A long one shows its ends and its length.
    pub fn describe(&self, trace: &[Symbol]) -> String {
        const SHOWN: usize = 10;
        let list = |part: &[Symbol]| {
            part.iter()
                .map(|&symbol| format!("{:?}", self.name(symbol)))
                .collect::<Vec<_>>()
                .join(", ")
        };
        if trace.len() <= 3 * SHOWN {
            return format!("[{}]", list(trace));
        }
        let (head, tail) = (&trace[..SHOWN], &trace[trace.len() - SHOWN..]);
        format!("[{}, …, {}] ({} symbols)", list(head), list(tail), trace.len())
    }
}

impl PartialEq for Alphabet {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names && self.unusual_texts == other.unusual_texts
    }
}

impl Eq for Alphabet {}
