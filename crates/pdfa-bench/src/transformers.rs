//! Moved to `pdfa_oracles::hf::random`.
