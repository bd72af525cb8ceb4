//! Verdicts on the cases of a log or a stream, and the table of them that `score` and `outliers` give.

mod causes;
mod silence;
mod stream;
mod table;

pub use causes::{CauseGroup, Causes};
pub use silence::Silence;
pub use stream::{Judge, Judged};
pub use table::{ScoreColumns, ScoredCase, Scores};
