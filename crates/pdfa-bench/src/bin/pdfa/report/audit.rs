//! The summary of a run of audits.

use std::time::Duration;

use pdfa_core::internal::counted;
use pdfa_oracles::audit::{Audit, Status};

use crate::options::budget::advice;

/// What the audits of one run spent, and how they ended.
#[derive(Default)]
pub struct Summary {
    prompts: usize,
    is_truncated: bool,
    audits: usize,
    queries: usize,
    draws: usize,
    unsettled: Vec<Status>,
    has_free_events: bool,
}

impl Summary {
    pub fn new(prompts: usize, is_truncated: bool) -> Self {
        Self { prompts, is_truncated, ..Self::default() }
    }

    pub fn add(&mut self, audit: &Audit) {
        self.audits += 1;
        self.queries += audit.queries;
        self.draws += audit.draws;
        self.unsettled.extend((audit.status != Status::Settled).then_some(audit.status));
        self.has_free_events = audit.description.constraint.is_none() && !audit.events.is_empty();
    }

    pub fn text(&self, time: Duration, cached: Option<usize>) -> String {
        let mut text = counted(self.queries, "query");
        if self.draws > 0 {
            text += &format!(" and {}", counted(self.draws, "draw"));
        }
        text += &format!(" in {:.2} s", time.as_secs_f64());
        if let Some(hits) = cached {
            text += &format!("; the cache file gave {}", counted(hits, "answer"));
        }
        if self.prompts > 0 {
            text += &format!("; {} of {} done", self.audits, counted(self.prompts, "prompt"));
        }
        let Some(&status) = self.unsettled.last() else { return text + "; settled" };
        let count =
            if self.prompts > 0 { format!("{} ", self.unsettled.len()) } else { String::new() };
        let option = match status {
            Status::Budget(limit) => advice(limit),
            Status::TooLong => " (see --max-length)",
            _ => "",
        };
        text += &format!("; {count}{status}{option}");
        if self.has_free_events && !self.is_truncated {
            text += "\nfree text may run on for long; --truncate N asks about its first N symbols";
        }
        text
    }
}
