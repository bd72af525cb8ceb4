//! From a path to lines of text. Nothing here knows what a trace is.

mod decode;
mod feed;
mod head;
mod text;

pub(super) use feed::{BLOCK_BYTES, Feed, Meter, Patience, is_pipe};
pub(super) use head::{Head, LEADING_ROWS};
#[cfg(feature = "raw-logs")]
pub(super) use text::uncoloured;
pub(super) use text::{MAX_LINE_BYTES, TextLines};
