//! The requests in the logs of web servers.

use std::ops::Range;

use super::mask::VALUE;

/// Whether a word is a method of HTTP.
pub fn is_method(word: &[u8]) -> bool {
    matches!(word, b"GET" | b"POST" | b"PUT" | b"PATCH" | b"DELETE" | b"HEAD" | b"OPTIONS")
}

/// The seconds that a web server took, if it adds them to the request that is quoted at `quote`.
/// They are the first number with a fraction.
pub fn request_time(line: &[u8], quote: usize) -> Option<Range<usize>> {
    let mut end = quote;
    line[quote..].split_inclusive(|byte| b" =".contains(byte)).find_map(|field| {
        let (start, number) = (end, field.trim_ascii_end());
        end += field.len();
        let mut marks = number.iter().filter(|byte| !byte.is_ascii_digit());
        let is_time = number.len() > 2 && marks.next() == Some(&b'.') && marks.next().is_none();
        is_time.then_some(start..start + number.len())
    })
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
