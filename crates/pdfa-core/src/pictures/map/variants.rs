//! The distinct traces of a log, both whole and cut.

use std::cmp::Reverse;

use crate::log::{Cuts, Log};
use crate::{Sample, Symbol};

#[derive(Clone, Debug)]
pub struct Variants {
    pub whole: Sample,
    /// Each case that the log's start or end has cut.
    cut: Vec<(Vec<Symbol>, u64, Cuts)>,
}

/// A trace, and the cases that have it.
#[derive(Clone, Copy)]
pub struct Variant<'a> {
    pub trace: &'a [Symbol],
    pub count: u64,
    pub cut: Cuts,
}

impl Variants {
    pub fn of(log: &Log) -> Self {
        let cut = log.cases().filter(|case| case.cut.any());
        let mut cut: Vec<_> =
            cut.map(|case| (case.symbols.to_vec(), case.count, case.cut)).collect();
        // The map must not depend on the order of the cases.
        cut.sort_by(|a, b| (&a.0, a.2.start, a.2.end).cmp(&(&b.0, b.2.start, b.2.end)));
        Self { whole: log.sample().clone(), cut }
    }

    /// The whole ones, with their indices in the sample, and then those that are cut.
    pub fn iter(&self) -> impl Iterator<Item = Variant<'_>> + Clone {
        (0..self.whole.distinct_count() + self.cut.len()).map(|index| self.get(index))
    }

    pub fn get(&self, index: usize) -> Variant<'_> {
        match index.checked_sub(self.whole.distinct_count()).map(|index| &self.cut[index]) {
            Some(&(ref trace, count, cut)) => Variant { trace, count, cut },
            None => Variant {
                trace: self.whole.trace(index),
                count: self.whole.count(index),
                cut: Cuts::default(),
            },
        }
    }

    /// Every index: the whole ones first, by falling count and then by rising length.
    pub fn ranked(&self) -> Vec<usize> {
        let key = |it: Variant<'_>| (it.cut.any(), Reverse(it.count), it.trace.len());
        let mut keys: Vec<_> = self.iter().map(key).zip(0..).collect();
        keys.sort_unstable();
        keys.into_iter().map(|pair| pair.1).collect()
    }
}
