//! From a log to its map.
