//! Learning what is normal.
