//! What a constrained model says, with bounds.
