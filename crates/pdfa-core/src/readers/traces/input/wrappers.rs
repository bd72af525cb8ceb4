//! What container runtimes wrap around each line that a program writes.

use std::borrow::Cow;

use serde::Deserialize;

use super::text::MAX_LINE_BYTES;

/// The key under which a wrapper's time is added to JSON and logfmt. Any other time goes before it.
const TIME_KEY: &str = "@t";

/// A line without its wrapper.
struct Inner<'a> {
    text: Cow<'a, str>,
    time: &'a str,
    is_error_stream: bool,
    /// Whether the runtime split the line, so that the stream's next one goes on with it.
    is_partial: bool,
}

impl<'a> Inner<'a> {
    fn of(line: &'a str) -> Option<Self> {
        if line.starts_with('{') { Self::of_docker(line) } else { Self::of_prefixed(line) }
    }

    /// `{"log":"text\n","stream":"stdout","time":"…"}`.
    fn of_docker(line: &'a str) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Docker<'a> {
            log: String,
            stream: &'a str,
            time: &'a str,
            #[serde(default, rename = "attrs")]
            _attributes: serde::de::IgnoredAny,
        }
        let Docker { log, stream, time, .. } = serde_json::from_str(line).ok()?;
        // Docker splits lines at 16 KiB.
        let is_partial = !log.ends_with('\n') && log.len() >= 16_000;
        let text = log.trim_end_matches(['\n', '\r']).replace(['\n', '\r'], " ").into();
        Some(Self { text, time, is_error_stream: stream == "stderr", is_partial })
    }

    /// Kubernetes' `TIME stdout F text`, or JSON behind what `kubectl logs --timestamps` or
    /// `docker compose logs` puts before it. Before text, that is a header like any other.
    fn of_prefixed(line: &'a str) -> Option<Self> {
        let (first, rest) = line.split_once(' ')?;
        let is_time =
            matches!(first.as_bytes(), [b'0'..=b'9', _, _, _, b'-', ..]) && first.contains('T');
        let whole = |text: &'a str, time| Self {
            text: text.into(),
            time,
            is_error_stream: false,
            is_partial: false,
        };
        match rest.split_at_checked("stdout F".len()) {
            Some((marks @ ("stdout F" | "stdout P" | "stderr F" | "stderr P"), text))
                if is_time =>
            {
                let (is_error_stream, is_partial) =
                    (marks.starts_with("stderr"), marks.ends_with('P'));
                let text = text.strip_prefix(' ').unwrap_or(text);
                Some(Self { is_error_stream, is_partial, ..whole(text, first) })
            }
            _ if is_time => rest.starts_with("{\"").then(|| whole(rest, first)),
            _ => {
                let text = rest.trim_start().strip_prefix("| ")?;
                text.starts_with("{\"").then(|| whole(text, ""))
            }
        }
    }
}

/// Takes the wrappers off lines, and joins those that were split.
#[derive(Clone, Default)]
pub struct Unwrapper {
    /// Where the wrapper's time goes, for a program that writes none.
    pub time_place: TimePlace,
    /// The start of a split line, for standard output and standard error.
    partial: [String; 2],
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum TimePlace {
    #[default]
    Nowhere,
    BeforeText,
    InPair,
    InJson,
}

impl Unwrapper {
    /// Whether a line has a wrapper.
    pub fn fits(line: &str) -> bool {
        Inner::of(line).is_some()
    }

    /// The same lines without their wrappers. A split line stands at its last part, and the others
    /// are blank, so that every line keeps its number.
    pub fn unwrap(&mut self, lines: &str) -> String {
        let mut out = String::with_capacity(lines.len());
        for line in lines.lines() {
            match Inner::of(line.trim_start_matches('\u{feff}')) {
                Some(inner) => self.add(&inner, &mut out),
                None => out.push_str(line),
            }
            out.push('\n');
        }
        out
    }

    fn add(&mut self, inner: &Inner<'_>, out: &mut String) {
        let line = &mut self.partial[usize::from(inner.is_error_stream)];
        line.push_str(&inner.text);
        if inner.is_partial && line.len() < MAX_LINE_BYTES {
            return;
        }
        let (time, is_entry) = (inner.time, line.starts_with(|c: char| !c.is_whitespace()));
        match (self.time_place, line.strip_suffix('}')) {
            _ if time.is_empty() || !is_entry => out.push_str(line),
            (TimePlace::BeforeText, _) => out.extend([time, " ", line]),
            (TimePlace::InPair, _) => out.extend([line, " ", TIME_KEY, "=", time]),
            (TimePlace::InJson, Some(fields)) => {
                out.extend([fields, ",\"", TIME_KEY, "\":\"", time, "\"}"]);
            }
            _ => out.push_str(line),
        }
        line.clear();
    }

    /// At the end of the input, the split lines whose last parts never came.
    pub fn finish(&mut self) -> String {
        let unfinished = std::mem::take(&mut self.partial).into_iter().filter(|it| !it.is_empty());
        unfinished.map(|line| line + "\n").collect()
    }
}
