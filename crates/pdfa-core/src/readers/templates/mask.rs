//! Splitting a line into words, and masking those that look like values.

use std::cell::LazyCell;
use std::io::Write;
use std::ops::Range;

use super::Edition;
use super::level::Level;
use super::requests::{
    absolute_url, fields_after_status, is_method, mask_request, user_agent, write_route,
};

/// What stands for a value.
pub const VALUE: &str = "<*>";

/// Only this many bytes of a line count toward its template.
pub const MAX_LINE: usize = 2_000;

/// The word of a `key=word` pair may say what happened, but hardly in a line with so many pairs,
/// which is a record. For each pair fewer, one more of the first pairs keeps its word.
const RECORD_PAIRS: usize = 16;

// What a byte is. A word is a run of bytes with any of these flags.
const OTHER: u8 = 1;
const DIGIT: u8 = 2;
const SLASH: u8 = 4;
const DOT: u8 = 8;
const UPPER: u8 = 16;
const NOT_HEX: u8 = 32;
const NOT_ASCII: u8 = 64;

const FLAGS: [u8; 256] = {
    let mut flags = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        flags[byte] = match byte as u8 {
            b'0'..=b'9' => DIGIT,
            b'a'..=b'f' => OTHER,
            b'A'..=b'F' => UPPER,
            b'G'..=b'Z' => UPPER | NOT_HEX,
            b'g'..=b'z' | b'_' | b'-' | b'+' | b'$' | b'%' | b'~' | b'@' => NOT_HEX,
            b'/' | b'\\' => SLASH | NOT_HEX,
            b'.' => DOT | NOT_HEX,
            0x80.. => NOT_ASCII | NOT_HEX,
            _ => 0,
        };
        byte += 1;
    }
    flags
};

/// A line to be named.
#[derive(Clone, Default)]
pub struct Line<'a> {
    pub text: &'a [u8],
    /// Where its time stands, if that is known. However it is spelled, it is one value.
    pub time: Range<usize>,
    /// The level that came with it, in a field.
    pub level: Option<Level>,
}

/// The last line that was masked.
#[derive(Debug, Default)]
pub struct Masked {
    /// Its shape, which [`Unmasked::of`] takes apart again.
    pub shape: Vec<u8>,
    /// For each `<*>`, where its value stands in the line. A number's span takes in its unit. Those
    /// of the unit itself, of the time and of the parts of a date are empty.
    pub spans: Vec<Range<usize>>,
    names: Vec<u8>,
}

impl Masked {
    /// Masks a line's values, and leaves single spaces.
    pub fn mask(&mut self, line: &Line<'_>, edition: Edition) {
        self.shape.clear();
        self.spans.clear();
        self.names.clear();
        let text = line.text[..line.text.len().min(MAX_LINE)].trim_ascii_end();
        let start = text.len() - text.trim_ascii_start().len();
        if edition.is_first() {
            return self.mask_from(text, start, 0..0, edition);
        }
        // A container's time may stand before the program's own prefix.
        let own = if line.time.start == start && !line.time.is_empty() {
            line.time.end + 1
        } else {
            start
        };
        let prefix = text.get(own..).and_then(Level::of_prefix);
        let start = prefix.map_or(start, |(_, length)| own + length);
        self.mask_from(text, start, line.time.clone(), edition);
        self.shape.push(b'\n');
        if let Some(level) = line.level.max(prefix.map(|(level, _)| level)) {
            self.shape.push(b'0' + level as u8);
        }
        self.shape.extend_from_slice(&self.names);
    }

    fn mask_from(&mut self, line: &[u8], mut at: usize, time: Range<usize>, edition: Edition) {
        let is_first_edition = edition.is_first();
        let (mut pairs, mut date_end) = (0, usize::MAX);
        let naming_pairs =
            LazyCell::new(|| RECORD_PAIRS.saturating_sub(memchr::memchr_iter(b'=', line).count()));
        while at < line.len() {
            let (start, mut flags) = (at, 0);
            if at == time.start && !time.is_empty() {
                self.push_value(0..0);
                at = time.end;
                continue;
            }
            // A line may also end in JSON, as zap's do.
            let is_in_record = |shape: &[u8]| {
                let follows_key = match shape {
                    [.., b'='] | [.., b'=', b'"'] => pairs > *naming_pairs,
                    [.., b'"', b':', b'"'] | [.., b'"', b':', b' ', b'"'] => true,
                    _ => false,
                };
                follows_key && !is_first_edition && !NAMING_KEYS.contains(&last_word(shape))
            };
            if self.shape.last() == Some(&b'"')
                && is_in_record(&self.shape)
                && let Some(length @ 1..) = memchr::memchr(b'"', &line[at..])
            {
                at += length;
                self.push_value(start..at);
                self.shape.push(b'"');
                at += 1;
                continue;
            }
            while let Some(&byte) = line.get(at)
                && FLAGS[usize::from(byte)] != 0
            {
                flags |= FLAGS[usize::from(byte)];
                at += 1;
            }
            let path = &line[start..at];
            if flags & SLASH != 0 && line.get(at) == Some(&b'?') {
                // A URL's query is part of it.
                at += line[at..].iter().take_while(|byte| !b" \t\"'".contains(byte)).count();
            }
            let (word, before) = (&line[start..at], &self.shape[..]);
            let is_in_microseconds =
                || word.strip_suffix("µs".as_bytes()).is_some_and(<[u8]>::is_ascii);
            if flags & NOT_ASCII != 0
                && (is_first_edition || flags & DIGIT == 0 || !is_in_microseconds())
            {
                self.push_mixed(word, start);
            } else if flags & SLASH != 0
                && !is_first_edition
                && let Some(level) = Level::before_slash(word)
            {
                self.shape.extend(level.iter().chain(b" "));
                self.push_value(0..0);
            } else if word.starts_with(b"http")
                && !is_first_edition
                && is_method(last_word(before))
                && let Some((length, route)) = absolute_url(&line[start..])
            {
                at = start + length;
                self.note_name(route);
                self.push_value(start..at);
            } else if flags & DIGIT != 0 && flags & SLASH != 0 && !is_first_edition {
                if let Some(length) = user_agent(line, start..at) {
                    at = start + length;
                    self.push_value(0..0);
                } else {
                    if is_before_route(before) {
                        self.note_name(path);
                    }
                    self.push_value(start..at);
                }
            } else if flags & DIGIT != 0 {
                if is_first_edition || !self.extend_duration(line, start..at) {
                    self.push_value(if start == date_end { 0..0 } else { start..at });
                }
            } else if let Some(kind) = kind_of_value(word, flags, before, &line[at..], edition) {
                match (kind, self.spans.last_mut()) {
                    (ValueKind::Name, _) => self.note_name(path),
                    (ValueKind::Unit, Some(number)) if number.end + 1 == start => number.end = at,
                    (ValueKind::Date, Some(day)) if day.end + 1 == start => *day = 0..0,
                    _ => {}
                }
                if kind == ValueKind::Date {
                    date_end = at + line[at..].iter().take_while(|&&byte| byte == b' ').count();
                }
                let is_empty = matches!(kind, ValueKind::Unit | ValueKind::Date);
                self.push_value(if is_empty { 0..0 } else { start..at });
            } else if flags != 0 && is_in_record(before) {
                self.push_value(start..at);
            } else {
                self.shape.extend_from_slice(word);
            }
            let out = &mut self.shape;
            match line.get(at) {
                Some(b'"')
                    if out.ends_with(b"] ") && mask_request(&line[at + 1..], out).is_some() =>
                {
                    self.spans.clear();
                    self.spans.resize(memchr::memmem::find_iter(&self.shape, VALUE).count(), 0..0);
                    self.names.clear();
                    for field in fields_after_status(line, at).filter(|_| !is_first_edition) {
                        self.push_field(line, field);
                    }
                    return;
                }
                Some(&byte) if byte > b' ' => {
                    out.push(byte);
                    pairs += usize::from(byte == b'=');
                    if byte == b'>' && out.ends_with(VALUE.as_bytes()) {
                        self.spans.push(0..0);
                    }
                }
                Some(_) if out.last() != Some(&b' ') => out.push(b' '),
                _ => (),
            }
            at += 1;
        }
    }

    #[inline]
    fn push_value(&mut self, span: Range<usize>) {
        self.shape.extend_from_slice(VALUE.as_bytes());
        self.spans.push(span);
    }

    /// Takes a word into the last value if the two are one duration, such as `2min 47s`.
    #[inline]
    fn extend_duration(&mut self, line: &[u8], word: Range<usize>) -> bool {
        fn unit(word: &[u8]) -> Option<&[u8]> {
            let digits = word.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.')).count();
            (digits > 0).then(|| word[digits..].strip_suffix(b".").unwrap_or(&word[digits..]))
        }
        let Some(last) = self.spans.last_mut() else { return false };
        let is_one = matches!(line[..word.start], [.., b'h' | b'm' | b'n', b' '])
            && last.end + 1 == word.start
            && matches!(unit(&line[last.clone()]), Some([b'h' | b'm', ..]))
            && matches!(unit(&line[word.clone()]), Some(b"m" | b"min" | b"s" | b"ms"));
        if is_one {
            last.end = word.end;
            self.shape.pop();
        }
        is_one
    }

    /// Adds a field of a line as a value, with its key if it has one.
    fn push_field(&mut self, line: &[u8], Range { start, end }: Range<usize>) {
        let key = line[start..end].iter().take_while(|&&it| it.is_ascii_alphabetic() || it == b'_');
        let equals = start + key.count();
        let value = if line.get(equals) == Some(&b'=') { equals + 1 } else { start };
        self.shape.extend(b" ".iter().chain(&line[start..value]));
        let quotes = usize::from(matches!(line[value..end], [b'"', .., b'"']));
        self.push_value(value + quotes..end - quotes);
    }

    /// Adds a word that is not all ASCII. Many scripts put no spaces around a number.
    fn push_mixed(&mut self, word: &[u8], mut at: usize) {
        for run in word.chunk_by(|a, b| a.is_ascii() == b.is_ascii()) {
            match run.iter().any(u8::is_ascii_digit) {
                true => self.push_value(at..at + run.len()),
                false => self.shape.extend_from_slice(run),
            }
            at += run.len();
        }
    }

    /// Keeps in the shape that the next value is this dotted name or path.
    fn note_name(&mut self, name: &[u8]) {
        write!(self.names, "\n{} ", self.spans.len()).expect("a vector takes any bytes");
        write_route(name, &mut self.names);
    }
}

/// The parts of a shape.
pub struct Unmasked<'a> {
    /// The line, with `<*>` for its values.
    pub line: &'a str,
    /// The level that a field or a prefix gave it.
    pub level: Option<Level>,
    /// The values that may be the event's name, such as `order.paid` or `/cart`, each after its index.
    pub names: Vec<(usize, &'a str)>,
}

impl<'a> Unmasked<'a> {
    pub fn of(shape: &'a str) -> Self {
        let mut parts = shape.split('\n');
        let line = parts.next().unwrap_or_default();
        let level = parts.next().and_then(|digit| Level::ALL.get(digit.parse::<usize>().ok()?));
        let name = |part: &'a str| {
            let (index, name) = part.split_once(' ')?;
            Some((index.parse().ok()?, name))
        };
        Self { line, level: level.copied(), names: parts.filter_map(name).collect() }
    }
}

/// The keys whose value says what happened, wherever they stand.
const NAMING_KEYS: [&[u8]; 9] =
    [b"msg", b"message", b"event", b"action", b"method", b"path", b"route", b"uri", b"url"];

/// The word that a shape ends with, but for the marks between a key and its value.
fn last_word(shape: &[u8]) -> &[u8] {
    let end = shape.iter().rposition(|byte| !b"=\": ".contains(byte)).map_or(0, |last| last + 1);
    shape[..end].rsplit(|byte| !byte.is_ascii_alphanumeric()).next().unwrap_or_default()
}

fn is_before_route(shape: &[u8]) -> bool {
    shape.is_empty() || is_method(last_word(shape)) || NAMING_KEYS.contains(&last_word(shape))
}

/// Why a word with no digit is a value all the same.
#[derive(Clone, Copy, PartialEq)]
enum ValueKind {
    /// A path or a dotted name.
    Name,
    /// A unit that changes with the size of the number before it.
    Unit,
    /// A month, a day of the week or a half of the day.
    Date,
    Other,
}

#[inline]
fn kind_of_value(
    word: &[u8],
    flags: u8,
    before: &[u8],
    after: &[u8],
    edition: Edition,
) -> Option<ValueKind> {
    let count =
        |flag: u8, word: &[u8]| word.iter().filter(|&&b| FLAGS[usize::from(b)] & flag != 0).count();
    if flags == 0 {
        return None;
    }
    if flags & SLASH != 0 {
        // A path, but not "and/or".
        let is_path = !word[0].is_ascii_alphabetic() || count(SLASH, word) > 1 || flags & DOT != 0;
        return is_path.then_some(ValueKind::Name);
    }
    if flags & DOT != 0 {
        // A host or a mail address, but not a class such as java.io.IOException.
        let inner = &word[..word.iter().rposition(|&byte| byte != b'.').unwrap_or(0)];
        let is_dotted = flags & UPPER == 0 && count(DOT, inner) > 1;
        let address = inner.contains(&b'@').then_some(ValueKind::Other);
        return address.or(is_dotted.then_some(ValueKind::Name));
    }
    if flags & NOT_HEX == 0 && (word.len() >= 8 || (word.len() <= 4 && before.ends_with(b">:"))) {
        return Some(ValueKind::Other);
    }
    match word {
        b"true" | b"false" | b"null" | b"True" | b"False" | b"NULL" | b"nil" => {
            Some(ValueKind::Other)
        }
        _ if is_name_in_date(word) && (word.len() == 3 || !edition.is_first()) => {
            Some(ValueKind::Date)
        }
        b"AM" | b"PM" => before.ends_with(b"<*> ").then_some(ValueKind::Date),
        b"B" | b"kB" | b"KB" | b"MB" | b"GB" | b"TB" | b"KiB" | b"MiB" | b"GiB" | b"TiB"
        | b"ns" | b"ms" | b"sec" => before.ends_with(b"<*> ").then_some(ValueKind::Unit),
        _ => after.starts_with(b"://").then_some(ValueKind::Other),
    }
}

/// Whether a word is a month or a day of the week, in English, in full or in three letters.
#[inline]
pub fn is_name_in_date(word: &[u8]) -> bool {
    let Some((start, rest)) = word.split_first_chunk() else { return false };
    let ending: &[u8] = match start {
        b"Jan" => b"uary",
        b"Feb" => b"ruary",
        b"Mar" => b"ch",
        b"Apr" => b"il",
        b"May" => b"",
        b"Jun" => b"e",
        b"Jul" => b"y",
        b"Aug" => b"ust",
        b"Sep" => b"tember",
        b"Oct" => b"ober",
        b"Nov" | b"Dec" => b"ember",
        b"Mon" | b"Fri" | b"Sun" => b"day",
        b"Tue" => b"sday",
        b"Wed" => b"nesday",
        b"Thu" => b"rsday",
        b"Sat" => b"urday",
        _ => return false,
    };
    rest.is_empty() || rest == ending
}

/// A masked line's words, values, spaces and other marks. Together they are the line.
/// In a script that has no spaces, each character is a word.
pub fn tokens(mut text: &str, edition: Edition) -> impl Iterator<Item = &str> + Clone {
    let stands_alone = move |c: char| {
        let is_thai_or_han = matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{9fff}');
        !edition.is_first() && (is_thai_or_han || matches!(c, '\u{ff00}'..='\u{ffef}'))
    };
    let ends_word =
        move |c: char| if c.is_ascii() { FLAGS[c as usize] == 0 } else { stands_alone(c) };
    std::iter::from_fn(move || {
        let word = text.find(ends_word).unwrap_or(text.len()).max(text.chars().next()?.len_utf8());
        let length = if text.starts_with(VALUE) { VALUE.len() } else { word };
        let token;
        (token, text) = text.split_at_checked(length)?;
        Some(token)
    })
}

/// Whether a masked text has a word in it. A number that was kept counts as one.
pub fn has_letters(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
}

/// Makes one value of each list of them, such as a time or an address with its port.
pub fn join_values(text: &str) -> String {
    let mut joined = String::with_capacity(text.len());
    let mut pieces = text.split(VALUE).peekable();
    joined.extend(pieces.next());
    let mut is_open = false;
    while let Some(piece) = pieces.next() {
        if !is_open {
            joined.push_str(VALUE);
        }
        is_open = pieces.peek().is_some() && piece.bytes().all(|byte| b" :,;|#-".contains(&byte));
        if !is_open {
            joined.push_str(piece);
        }
    }
    joined
}
