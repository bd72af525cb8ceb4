//! Hierarchical Pitman-Yor smoothing, with a power law in place of sampled table counts.
//!
//! An outcome that counts n in a context whose outcomes count N in all gets
//!
//! ```text
//! p = (n − d·t + (θ + d·T) · p_parent) / (N + θ)
//! ```
//!
//! Each level of contexts has its *strength* θ and its *discount* d. The outcome's *tables* are
//! t = nᵞ, and T is their sum over the context. The parent counts the outcome only nᵞ times.
//! So γ = 0 with θ = 0 is interpolated Kneser-Ney. γ = 1 suits contexts that differ little, and
//! is Dirichlet smoothing if d = 0; there t is 1, since a discount of d·n would only rescale θ.
//!
//! θ, d, γ and the number of levels are all chosen by leaving out one observation at a time.

mod counts;
mod depth;
mod estimate;
mod fit;
mod formula;

pub(super) use formula::Smoothing;
