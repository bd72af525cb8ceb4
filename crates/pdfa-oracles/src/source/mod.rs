//! Opening a source by its name.
