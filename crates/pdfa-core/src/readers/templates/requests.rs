//! The requests in the logs of web servers.

use std::ops::Range;

use super::mask::VALUE;

/// Whether a word is a method of HTTP.
pub fn is_method(word: &[u8]) -> bool {
    matches!(word, b"GET" | b"POST" | b"PUT" | b"PATCH" | b"DELETE" | b"HEAD" | b"OPTIONS")
}

/// The fields that a web server writes after the status of the request that is quoted at `quote`, such as
/// its size and its time. Those in quotes or brackets describe the client, and are left out.
pub fn fields_after_status(line: &[u8], quote: usize) -> impl Iterator<Item = Range<usize>> {
    let (mut end, mut is_enclosed) = (quote, false);
    let fields = line[quote..].split_inclusive(move |byte| {
        is_enclosed ^= b"\"[]".contains(byte);
        *byte == b' ' && !is_enclosed
    });
    let spans = fields.map(move |field| {
        end += field.len();
        end - field.len()..end - field.len() + field.trim_ascii_end().len()
    });
    spans.skip(2).filter(|span| !span.is_empty() && !b"\"[".contains(&line[span.start]))
}

/// The length of the absolute URL that a text starts with, and its path.
pub fn absolute_url(text: &[u8]) -> Option<(usize, &[u8])> {
    let rest = text.strip_prefix(b"https://").or_else(|| text.strip_prefix(b"http://"))?;
    let url = rest.split(|byte| b" \t\"'".contains(byte)).next()?;
    let path = url.iter().position(|&byte| byte == b'/').map_or(&b"/"[..], |at| &url[at..]);
    Some((text.len() - rest.len() + url.len(), path))
}

/// The length of the user agent that starts with this word, if it is a product's version before a comment:
/// `Mozilla/5.0 (X11; Linux) Firefox/128.0` in quotes, or with `+` for its spaces.
pub fn user_agent(line: &[u8], word: Range<usize>) -> Option<usize> {
    let end = match (&line[..word.start], &line[word.end - 1..]) {
        (_, [b'+', b'(', ..]) => b' ',
        ([.., b'"'], [_, b' ', b'(', ..]) => b'"',
        _ => return None,
    };
    let agent = Some(&line[word.start..]).filter(|agent| agent[0].is_ascii_alphabetic())?;
    Some(memchr::memchr(end, agent).unwrap_or(agent.len()))
}

/// Writes a path without its query, and with `<*>` for each segment that has a digit.
pub fn write_route(path: &[u8], out: &mut Vec<u8>) {
    let route = path.split(|&byte| byte == b'?').next().unwrap_or_default();
    for segment in route.split(|&byte| byte == b'/') {
        let is_id = segment.iter().any(u8::is_ascii_digit);
        out.extend(if is_id { VALUE.as_bytes() } else { segment }.iter().chain(b"/"));
    }
    out.pop();
}

/// In the Common Log Format of web servers, the path and the status are all that a line says. If
/// this is `GET /item/7?a=b HTTP/1.1" 200 …`, the whole line becomes `GET /item/<*> 200`.
pub fn mask_request(request: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let mut fields = request.split(|&byte| byte == b' ');
    let [method, path, protocol, status] = [(); 4].map(|()| fields.next().unwrap_or_default());
    let is_status = status.len() == 3 && status.iter().all(u8::is_ascii_digit);
    (protocol.starts_with(b"HTTP/") && is_status).then_some(())?;
    out.clear();
    out.extend(method.iter().chain(b" "));
    write_route(path, out);
    out.extend(b" ".iter().chain(status));
    Some(())
}
