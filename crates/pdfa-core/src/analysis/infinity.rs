//! Infinite figures in JSON.

use serde::{Serialize, Serializer};

/// JSON has no infinite number, so there it is the string `"inf"`.
pub(super) fn or_inf<S: Serializer>(
    figure: &(impl Copy + Into<Option<f64>>),
    json: S,
) -> Result<S::Ok, S::Error> {
    match (*figure).into() {
        Some(f64::INFINITY) => json.serialize_str("inf"),
        figure => figure.serialize(json),
    }
}

/// [`or_inf`] for a figure of each model.
pub(super) fn each_or_inf<S: Serializer>(pair: &[f64; 2], json: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Figure(#[serde(serialize_with = "or_inf")] f64);
    pair.map(Figure).serialize(json)
}
