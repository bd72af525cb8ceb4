//! Lists of words that are written as one text.

/// Whether a word is in a list whose words are parted by spaces.
pub(crate) fn is_among(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|listed| listed == word)
}
