//! What events say besides their symbols, such as a status or an amount.

use crate::{Alphabet, Symbol};

crate::define_id! {
    /// A named place for a value, such as a table's column. [`Slots`] has its name.
    pub struct Slot
}

/// The names of a log's slots.
#[derive(Clone, Debug, Default)]
pub struct Slots(Alphabet);

impl Slots {
    /// The slot in which an event of a structured log says [`Self::PRESENT`] if it has a field for an
    /// error, whatever that is called and holds. Other events have no value there.
    pub(crate) const ERROR_FIELD: &str = "an error field";
    pub(crate) const PRESENT: &str = "present";

    /// The slot with this name, which is added if it is new.
    pub fn intern(&mut self, name: &str) -> Slot {
        Slot::new(self.0.intern(name).index())
    }

    /// A slot's name.
    pub fn name(&self, slot: Slot) -> &str {
        self.0.name(Symbol::new(slot.index()))
    }
}

/// What an event has in a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// A word, a code or any other text.
    Text(&'a str),
    /// A number.
    Number(f64),
}

impl<'a> Value<'a> {
    /// A number if the text is one, and else the text. Codes such as `007`, and ids with more digits
    /// than a number keeps, stay text.
    pub fn parse(text: &'a str) -> Self {
        let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
        let is_code = matches!(digits, [b'0', b'0'..=b'9', ..])
            || digits.len() > 15 && digits.iter().all(u8::is_ascii_digit);
        let number = text.parse().ok().filter(|number: &f64| number.is_finite() && !is_code);
        number.map_or(Self::Text(text), Self::Number)
    }
}

/// A value in 16 bytes, with its slot.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Packed {
    slot: Slot,
    /// The text's length, or [`NUMBER`].
    length: u32,
    /// Where the text starts, or the number's bits.
    bits: u64,
}

const NUMBER: u32 = u32::MAX;

/// The values of some events. It takes no memory until an event has one.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Values {
    /// Where each event's values start in `packed`, up to the last event that has any.
    starts: Vec<usize>,
    packed: Vec<Packed>,
    text: String,
}

impl Values {
    /// Adds a value to the last event, which has this index. A text is cut at 4 GiB.
    #[inline]
    pub fn push(&mut self, event: usize, (slot, value): (Slot, Value<'_>)) {
        while self.starts.len() <= event {
            self.starts.push(self.packed.len());
        }
        self.packed.push(match value {
            Value::Number(number) => Packed { slot, length: NUMBER, bits: number.to_bits() },
            Value::Text(text) => {
                let text = &text[..text.floor_char_boundary(NUMBER as usize - 1)];
                let bits = self.text.len() as u64;
                self.text.push_str(text);
                Packed { slot, length: text.len() as u32, bits }
            }
        });
    }

    #[inline]
    pub fn of(&self, event: usize) -> impl Iterator<Item = (Slot, Value<'_>)> {
        let start = |event| self.starts.get(event).copied().unwrap_or(self.packed.len());
        self.packed[start(event)..start(event + 1)].iter().map(|&Packed { slot, length, bits }| {
            match length {
                NUMBER => (slot, Value::Number(f64::from_bits(bits))),
                _ => (slot, Value::Text(&self.text[bits as usize..][..length as usize])),
            }
        })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.packed.is_empty()
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.packed.iter().any(|value| value.slot == slot)
    }

    #[inline]
    pub fn clear(&mut self) {
        self.starts.clear();
        self.packed.clear();
        self.text.clear();
    }
}
