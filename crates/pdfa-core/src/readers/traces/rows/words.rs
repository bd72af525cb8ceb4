//! Splitting text into words and interning them, which is most of the time spent on a file.

use hashbrown::HashMap;

use crate::Symbol;
use crate::escape::unescape;
use crate::traces::source::Names;

const CACHE_BITS: u32 = 14;
const ONES: u64 = u64::from_ne_bytes([1; 8]);

/// Turns words into symbols of one alphabet. The text must hold no NUL.
pub struct Words {
    /// Words of up to seven bytes, each packed with the byte that ended it. Direct-mapped.
    keys: Vec<u64>,
    symbols: Vec<Symbol>,
    escaped: HashMap<Box<str>, Symbol>,
}

impl Words {
    pub fn new() -> Self {
        let slots = 1 << CACHE_BITS;
        let (keys, symbols) = (vec![0; slots], vec![Symbol::default(); slots]);
        Self { keys, symbols, escaped: HashMap::new() }
    }

    /// Appends the symbol of each word. Short words take one load and one look-up, with no
    /// branch on their length.
    #[inline]
    pub fn split(&mut self, text: &str, names: &mut Names, out: &mut Vec<Symbol>) {
        let mut at = 0;
        while at < text.len() {
            let window = eight_bytes(text.as_bytes(), at);
            // The lowest set bit is the top one of the first byte that is at most a space.
            let ends = window.wrapping_sub(ONES * 0x21) & !window & (ONES * 0x80);
            let length = ends.trailing_zeros() as usize / 8;
            let key = window & (ends ^ ends.wrapping_sub(1));
            let slot = (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - CACHE_BITS)) as usize;
            if self.keys[slot] == key {
                out.push(self.symbols[slot]);
                at += length + 1;
                continue;
            }
            let word = first_word(&text[at..]);
            if !word.is_empty() {
                let symbol = self.intern(word, names);
                if ends != 0 && word.len() == length {
                    (self.keys[slot], self.symbols[slot]) = (key, symbol);
                }
                out.push(symbol);
                at += word.len();
            }
            at += text[at..].chars().next().map_or(0, char::len_utf8);
        }
    }

    fn intern(&mut self, word: &str, names: &mut Names) -> Symbol {
        if !word.as_bytes().contains(&b'<') {
            return names.intern(word);
        }
        if names.is_full() {
            return names.intern(&unescape(word));
        }
        *self.escaped.entry_ref(word).or_insert_with(|| names.intern(&unescape(word)))
    }
}

/// The bytes from `at` on, lowest first, with zeros past the end.
#[inline]
fn eight_bytes(bytes: &[u8], at: usize) -> u64 {
    let Some(last) = bytes.len().checked_sub(8) else {
        return bytes[at..].iter().rev().fold(0, |packed, &byte| packed << 8 | u64::from(byte));
    };
    let start = at.min(last);
    let chunk = bytes[start..].first_chunk().expect("eight bytes are left");
    u64::from_le_bytes(*chunk) >> (8 * (at - start))
}

/// A heading's letters and digits in lower case, so that `Case ID` is `case_id`.
pub fn letters(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The text up to its first white space.
#[inline]
pub fn first_word(text: &str) -> &str {
    let plain = text.bytes().position(|byte| !byte.is_ascii_graphic()).unwrap_or(text.len());
    let rest = &text[plain..];
    &text[..plain + rest.find(char::is_whitespace).unwrap_or(rest.len())]
}
