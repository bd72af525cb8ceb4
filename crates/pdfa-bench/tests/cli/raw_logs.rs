//! raw_logs
