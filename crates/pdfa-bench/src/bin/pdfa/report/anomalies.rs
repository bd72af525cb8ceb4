//! What the summaries of `pdfa score` and `pdfa outliers` say about false alarms.

use pdfa_core::anomaly::AnomalyRule;
use pdfa_core::internal::{figure, grouped, percent};

/// The rate in force, which is the rule's own unless one was `asked` for, and what it means.
pub fn false_alarms(rule: &AnomalyRule, asked: Option<f64>, traces: u64) -> String {
    let rate = asked.unwrap_or(rule.false_positive_rate());
    match rule.least_rate() {
        _ if rate == 0.0 => "false-positive rate 0: only impossible traces are flagged".to_owned(),
        Some(least) if rate < least => format!(
            "too few traces to honour the false-positive rate {}: expect up to {}",
            shown(rate),
            shown(least)
        ),
        Some(_) if rule.contamination() > 0.0 => format!(
            "false-positive rate {}, if the {} of training traces that were set aside were abnormal",
            shown(rate),
            percent(rule.contamination())
        ),
        Some(_) => format!(
            "false-positive rate {}: chance alone would flag up to about {} of them",
            shown(rate),
            shown(rate * traces as f64)
        ),
        None => format!(
            "false-positive rate {}, as an earlier release estimated it: learn again for one that holds",
            shown(rate)
        ),
    }
}

/// What `pdfa outliers` flagged.
pub fn flagged(count: usize, rate: f64) -> String {
    let caveat = "even a healthy log has its most unusual traces";
    format!("{} flagged, with a p-value of at most {}; {caveat}", grouped(count), shown(rate))
}

/// A number to three digits.
fn shown(number: f64) -> f64 {
    figure(number).parse().unwrap_or(number)
}
