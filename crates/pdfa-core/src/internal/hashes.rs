//! Hashes that are kept beside a table's entries, in half their size.

/// A hash of 32 bits as one of 64. A hash table reads both ends of that.
#[inline]
pub(crate) fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
