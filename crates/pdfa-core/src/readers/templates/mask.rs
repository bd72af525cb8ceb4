//! Splitting a line into words, and masking those that look like values.

/// What stands for a value.
pub const VALUE: &str = "<*>";

/// Only this many bytes of a line count toward its template.
const MAX_LINE: usize = 2_000;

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

/// Writes a line with its values masked, and with single spaces.
pub fn mask(line: &[u8], out: &mut Vec<u8>) {
    out.clear();
    let line = line[..line.len().min(MAX_LINE)].trim_ascii();
    let mut at = 0;
    while at < line.len() {
        let (start, mut flags) = (at, 0);
        while let Some(&byte) = line.get(at)
            && FLAGS[usize::from(byte)] != 0
        {
            flags |= FLAGS[usize::from(byte)];
            at += 1;
        }
        if flags & SLASH != 0 && line.get(at) == Some(&b'?') {
            // A URL's query is part of it.
            at += line[at..].iter().take_while(|byte| !b" \t\"'".contains(byte)).count();
        }
        let word = &line[start..at];
        if flags & NOT_ASCII != 0 {
            // Many scripts put no spaces around a number.
            for run in word.chunk_by(|a, b| a.is_ascii() == b.is_ascii()) {
                let is_value = run.iter().any(u8::is_ascii_digit);
                out.extend_from_slice(if is_value { VALUE.as_bytes() } else { run });
            }
        } else if flags & DIGIT != 0 || (flags != 0 && is_value(word, flags, out, &line[at..])) {
            out.extend_from_slice(VALUE.as_bytes());
        } else {
            out.extend_from_slice(word);
        }
        match line.get(at) {
            Some(b'"') if out.ends_with(b"] ") && mask_request(&line[at + 1..], out).is_some() => {
                return;
            }
            Some(&byte) if byte > b' ' => out.push(byte),
            Some(_) if out.last() != Some(&b' ') => out.push(b' '),
            _ => (),
        }
        at += 1;
    }
}

/// In the Common Log Format of web servers, the path and the status are all that a line says. If
/// this is `GET /item/7?a=b HTTP/1.1" 200 …`, the whole line becomes `GET /item/<*> 200`.
fn mask_request(request: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let mut fields = request.split(|&byte| byte == b' ');
    let [method, path, protocol, status] = [(); 4].map(|()| fields.next().unwrap_or_default());
    let is_status = status.len() == 3 && status.iter().all(u8::is_ascii_digit);
    (protocol.starts_with(b"HTTP/") && is_status).then_some(())?;
    out.clear();
    out.extend(method.iter().chain(b" "));
    let route = path.split(|&byte| byte == b'?').next()?;
    for segment in route.split(|&byte| byte == b'/') {
        let is_id = segment.iter().any(u8::is_ascii_digit);
        out.extend(if is_id { VALUE.as_bytes() } else { segment }.iter().chain(b"/"));
    }
    out.pop();
    out.extend(b" ".iter().chain(status));
    Some(())
}

/// Whether a word with no digit is a value all the same.
fn is_value(word: &[u8], flags: u8, before: &[u8], after: &[u8]) -> bool {
    let count =
        |flag: u8, word: &[u8]| word.iter().filter(|&&b| FLAGS[usize::from(b)] & flag != 0).count();
    if flags & SLASH != 0 {
        // A path, but not "and/or".
        return !word[0].is_ascii_alphabetic() || count(SLASH, word) > 1 || flags & DOT != 0;
    }
    if flags & DOT != 0 {
        // A host or a mail address, but not a class such as java.io.IOException.
        let inner = &word[..word.iter().rposition(|&byte| byte != b'.').unwrap_or(0)];
        return inner.contains(&b'@') || (flags & UPPER == 0 && count(DOT, inner) > 1);
    }
    if flags & NOT_HEX == 0 && (word.len() >= 8 || (word.len() <= 4 && before.ends_with(b">:"))) {
        return true;
    }
    match word {
        b"true" | b"false" | b"null" | b"True" | b"False" | b"NULL" | b"nil" => true,
        b"Jan" | b"Feb" | b"Mar" | b"Apr" | b"May" | b"Jun" | b"Jul" | b"Aug" | b"Sep" | b"Oct"
        | b"Nov" | b"Dec" | b"Mon" | b"Tue" | b"Wed" | b"Thu" | b"Fri" | b"Sat" | b"Sun" => true,
        // A unit that changes with the size of the number.
        b"B" | b"kB" | b"KB" | b"MB" | b"GB" | b"TB" | b"KiB" | b"MiB" | b"GiB" | b"TiB"
        | b"ns" | b"ms" | b"sec" | b"AM" | b"PM" => before.ends_with(b"<*> "),
        _ => after.starts_with(b"://"),
    }
}

/// A masked line's words, values, spaces and other marks. Together they are the line.
pub fn tokens(mut text: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::from_fn(move || {
        let word = text.bytes().take_while(|&byte| FLAGS[usize::from(byte)] != 0).count();
        let length = if text.starts_with(VALUE) { VALUE.len() } else { word.max(1) };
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
