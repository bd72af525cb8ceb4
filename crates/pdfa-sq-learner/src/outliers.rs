//! The unusual traces of a log.
