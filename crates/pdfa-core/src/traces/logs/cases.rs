//! Events in any order, gathered into their cases.

use super::dates::Stamp;
use crate::traces::{DateOrder, Fault, Place, Trace};
use crate::{Alphabet, Symbol};

const MAX_EVENTS: usize = 4_000_000_000;

/// A log's events, in flat arrays by their place in the file.
#[derive(Default)]
pub(super) struct Events {
    /// The cases' ids, in the order in which they first come, and the lines where they do.
    ids: Alphabet,
    lines: Vec<u64>,
    places: Vec<Place>,
    cases: Vec<Symbol>,
    symbols: Vec<Symbol>,
    /// One for each event, or none at all.
    pub stamps: Vec<Stamp>,
}

impl Events {
    #[inline]
    pub fn add(&mut self, id: &str, symbol: Symbol, line: u64) -> Result<(), Fault> {
        if self.symbols.len() == MAX_EVENTS {
            let problem = "the log has more than 4 billion events, which is the limit";
            return Err(Fault::TooLarge(problem.to_owned()));
        }
        let same = self.cases.last().copied().filter(|&last| self.ids.name(last) == id);
        let case = same.unwrap_or_else(|| self.ids.intern(id));
        if case.index() == self.lines.len() {
            self.lines.push(line);
        }
        self.cases.push(case);
        self.places.push(Place::new(0, line));
        self.symbols.push(symbol);
        Ok(())
    }

    /// Gathers each case's events, in file order.
    pub fn into_cases(mut self) -> Cases {
        let cases = std::mem::take(&mut self.cases);
        let mut starts = vec![0; self.ids.len() + 1];
        cases.iter().for_each(|case| starts[case.index() + 1] += 1);
        (0..self.ids.len()).for_each(|case| starts[case + 1] += starts[case]);
        let (mut free, mut members) = (starts.clone(), vec![0; cases.len()]);
        for (case, event) in cases.iter().zip(0..) {
            members[free[case.index()] as usize] = event;
            free[case.index()] += 1;
        }
        Cases { events: self, starts, members }
    }
}

pub(super) struct Cases {
    events: Events,
    /// Case i's events are `members[starts[i]..starts[i + 1]]`.
    starts: Vec<u32>,
    members: Vec<u32>,
}

impl Cases {
    pub fn len(&self) -> usize {
        self.events.ids.len()
    }

    /// A case's symbols by time, with dates read in this order, or else as the file has them.
    fn symbols(&self, case: usize, order: Option<DateOrder>, out: &mut Vec<Symbol>) {
        let members = &self.members[self.starts[case] as usize..self.starts[case + 1] as usize];
        let symbol = |&event: &u32| self.events.symbols[event as usize];
        let key = |order, event: u32| self.events.stamps[event as usize].key(order);
        out.clear();
        match order {
            Some(order) if !members.is_sorted_by_key(|&event| key(order, event)) => {
                let mut sorted = members.to_vec();
                // The sort is stable, so the file decides between equal times.
                sorted.sort_by_cached_key(|&event| key(order, event));
                out.extend(sorted.iter().map(symbol));
            }
            _ => out.extend(members.iter().map(symbol)),
        }
    }

    /// The id of the first case whose trace is not the same in two orders.
    pub fn first_to_differ(&self, orders: [Option<DateOrder>; 2]) -> Option<&str> {
        let (mut one, mut other) = (Vec::new(), Vec::new());
        let case = (0..self.len()).find(|&case| {
            self.symbols(case, orders[0], &mut one);
            self.symbols(case, orders[1], &mut other);
            one != other
        })?;
        Some(self.events.ids.name(Symbol::new(case)))
    }

    pub fn fill(&self, case: usize, order: Option<DateOrder>, trace: &mut Trace) {
        self.symbols(case, order, &mut trace.symbols);
        trace.id.push_str(self.events.ids.name(Symbol::new(case)));
        trace.line = self.events.lines[case];
        let mut members =
            self.members[self.starts[case] as usize..self.starts[case + 1] as usize].to_vec();
        if let Some(order) = order {
            members.sort_by_key(|&event| self.events.stamps[event as usize].key(order));
            trace.times.extend(
                members.iter().map(|&event| self.events.stamps[event as usize].seconds(order)),
            );
        }
        trace.places.extend(members.iter().map(|&event| self.events.places[event as usize]));
    }
}
