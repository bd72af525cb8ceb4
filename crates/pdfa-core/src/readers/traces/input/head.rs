//! The start of a file, by which its format is told.

use std::time::Duration;

use super::feed::{Feed, Patience};
use super::text::{mend, uncoloured};
use super::wrappers::Unwrapper;
use crate::traces::error::TraceError;

/// No more rows than this, and no more bytes, have a say in the format.
pub const LEADING_ROWS: usize = 40;
const LEADING_BYTES: usize = 32 << 20;
/// Enough line ends for the leading rows, also with CRLF and a blank line after each.
const LINE_ENDS: usize = 4 * LEADING_ROWS;
/// How long a live reader waits for more rows after the first.
const LIVE_WAIT: Duration = Duration::from_millis(150);

pub struct Head {
    /// All that was read, which is usually more than the leading rows.
    pub text: String,
    /// Whether that is the whole file.
    is_all: bool,
    /// What the rest of the file needs too, if the text has had wrappers taken off.
    pub unwrapper: Option<Unwrapper>,
}

impl Head {
    /// Reads the start, and puts it back.
    pub fn read(feed: &mut Feed<'_>, is_live: bool) -> Result<Self, TraceError> {
        let (mut bytes, mut line_ends, mut is_all) = (Vec::new(), 0, false);
        let mut patience = Patience::Endless;
        while !is_all
            && line_ends <= LINE_ENDS
            && bytes.len() < LEADING_BYTES
            && feed.wait(patience)
        {
            let start = bytes.len();
            is_all = feed.append_to(&mut bytes)? == 0;
            line_ends += memchr::memchr2_iter(b'\n', b'\r', &bytes[start..]).count();
            if is_live && patience == Patience::Endless && !bytes.trim_ascii().is_empty() {
                patience = Patience::of(LIVE_WAIT);
            }
        }
        let head = Self::new(&bytes, is_all);
        feed.unread(bytes);
        Ok(head)
    }

    pub fn new(bytes: &[u8], is_all: bool) -> Self {
        let text = mend(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
        Self { text: uncoloured(&text).into_owned(), is_all, unwrapper: None }
    }

    /// The same start, as it is without the wrappers of its lines.
    pub fn unwrapped(&self, unwrapper: Unwrapper) -> Self {
        let whole = if self.is_all {
            &self.text
        } else {
            self.text.rsplit_once('\n').unwrap_or_default().0
        };
        let text = uncoloured(&unwrapper.clone().unwrap(whole)).into_owned();
        Self { text, is_all: self.is_all, unwrapper: Some(unwrapper) }
    }

    /// Its whole lines that are not blank, as they stand.
    pub fn lines(&self) -> impl Iterator<Item = &str> + Clone {
        let mut lines = self.text.split(['\n', '\r']);
        if !self.is_all {
            lines.next_back();
        }
        lines.map(|line| line.trim_start_matches('\u{feff}')).filter(|line| !line.trim().is_empty())
    }

    /// The leading rows, trimmed.
    pub fn rows(&self) -> Vec<&str> {
        self.lines().take(LEADING_ROWS).map(str::trim).collect()
    }

    /// Whether no row follows the leading ones.
    pub fn is_whole(&self) -> bool {
        self.is_all && self.lines().nth(LEADING_ROWS).is_none()
    }
}
