//! From a path to lines of text. Nothing here knows what a trace is.

mod decode;
mod feed;
mod head;
mod text;
mod wrappers;

pub(super) use feed::{BLOCK_BYTES, Feed, Meter, Patience, is_pipe};
pub(super) use head::{Head, LEADING_ROWS};
pub(super) use text::{MAX_LINE_BYTES, TextLines};
#[cfg(feature = "raw-logs")]
pub(super) use {
    text::uncoloured,
    wrappers::{TimePlace, Unwrapper},
};
