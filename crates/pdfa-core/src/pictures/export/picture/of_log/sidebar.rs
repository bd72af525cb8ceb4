//! What the page says about a log, and about each box of its map.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{OfLog, often};
use crate::Symbol;
use crate::export::picture::graph::{Arrow, Graph, IN_LIST};
use crate::export::picture::sidebar::{Card, Row, Section, Sidebar, Spot, ways_in};
use crate::internal::{counted, grouped, percent, short};
use crate::map::{Activity, Bottleneck, Transition, UnusualCase};

/// The most rows of a ranking.
const RANKED: usize = 20;
/// The most activities that a card lists. The search finds the others.
const LISTED_MEMBERS: usize = 200;

impl OfLog<'_> {
    pub fn sidebar(self, graph: &Graph) -> Sidebar {
        let sample = self.map.sample();
        let mut index: BTreeMap<Symbol, Vec<Spot>> = BTreeMap::new();
        for (place, state) in self.map.states().iter().enumerate() {
            for activity in &state.activities {
                let spot = Spot(place, None, grouped(activity.count.cases));
                index.entry(activity.symbol).or_default().push(spot);
            }
        }
        let mut facts = vec![
            ("Cases", grouped(self.cases())),
            ("Events", grouped(sample.symbol_count())),
            ("Activities", grouped(index.len())),
            ("Variants", grouped(sample.distinct_count())),
        ];
        facts.extend(self.map.median_duration().map(|time| ("Median duration", self.time(time))));
        let named = |(symbol, spots)| (self.activity_name(symbol), spots);
        Sidebar {
            facts,
            hint: "Choose a box for what comes next, or a row to see it on the map.",
            sought: "an activity",
            sections: vec![
                self.bottlenecks(graph),
                self.endings(),
                self.variants(graph),
                self.unusual(graph),
            ],
            cards: (0..graph.places.len()).map(|place| self.card(graph, place)).collect(),
            index: index.into_iter().map(named).collect(),
        }
    }

    fn bottlenecks(self, graph: &Graph) -> Section {
        let row = |bottleneck: &Bottleneck| {
            let steps = bottleneck.transitions.iter().map(|&at| &self.map.transitions()[at]);
            let text = bottleneck.activities.map(|at| self.activity_name(at)).join(" → ");
            let times = counted(bottleneck.times, "time");
            let arrow = |step: &Transition| graph.between(step.source.index(), step.target.index());
            Row {
                note: format!("{times}; {}", self.waiting(bottleneck.wait)),
                arrows: steps.filter_map(arrow).collect(),
                ..Row::share(bottleneck.wait.share, text)
            }
        };
        let rows = self.map.bottlenecks().iter().take(RANKED).map(row).collect();
        Section::new("bottlenecks", "Where the time goes", 3, rows)
    }

    fn endings(self) -> Section {
        let mut by_last: BTreeMap<Option<Symbol>, (u64, Vec<usize>)> = BTreeMap::new();
        for (trace, count) in self.map.sample().iter() {
            let (cases, places) = by_last.entry(trace.last().copied()).or_default();
            let place = self.map.path(trace)[trace.len()].index();
            *cases += count;
            if !places.contains(&place) {
                places.push(place);
            }
        }
        let mut endings: Vec<_> = by_last.into_iter().collect();
        endings.sort_by_key(|(_, (cases, _))| Reverse(*cases));
        let row = |(last, (cases, places)): (Option<Symbol>, (u64, _))| {
            let name = last.map_or("(no events)".to_owned(), |at| self.activity_name(at));
            Row { note: counted(cases, "case"), places, ..Row::share(self.share(cases), name) }
        };
        let rows = endings.into_iter().take(RANKED).map(row).collect();
        Section::new("endings", "How cases end", 3, rows)
    }

    fn variants(self, graph: &Graph) -> Section {
        let (sample, mut variants) = (self.map.sample(), self.map.variants());
        variants.truncate(RANKED);
        let cases: u64 = variants.iter().map(|&variant| sample.count(variant)).sum();
        let (share, all) = (percent(self.share(cases)), sample.distinct_count());
        let rows = variants.iter().map(|&variant| self.variant(graph, variant)).collect();
        let mut section = Section::new("variants", "Commonest variants", 3, rows);
        if all > RANKED {
            section.note =
                format!("The top {RANKED} of {} variants hold {share} of cases.", grouped(all));
        }
        section
    }

    fn variant(self, graph: &Graph, variant: usize) -> Row {
        let sample = self.map.sample();
        let cases = sample.count(variant);
        let (figure, note) = (percent(self.share(cases)), counted(cases, "case"));
        Row { figure, note, ..self.trace(graph, sample.trace(variant)) }
    }

    /// These cases' share of all.
    fn share(self, cases: u64) -> f64 {
        cases as f64 / self.cases() as f64
    }

    fn unusual(self, graph: &Graph) -> Section {
        let row = |(UnusualCase { case, reason }, rank): (&UnusualCase, usize)| {
            let name = match case.id.as_str() {
                "" => format!("Line {}", case.line),
                id => format!("Case {}", short(id, IN_LIST)),
            };
            let note = format!("{name}: {}", short(reason, 4 * IN_LIST));
            Row { figure: format!("{rank}."), note, ..self.trace(graph, &case.symbols) }
        };
        let rows = self.map.unusual_cases().iter().zip(1..).map(row).collect();
        Section::new("unusual", "Most unusual cases", 3, rows)
    }

    fn trace(self, graph: &Graph, trace: &[Symbol]) -> Row {
        let path: Vec<_> = self.map.path(trace).iter().map(|state| state.index()).collect();
        Row::trace(graph, self.map.sample().alphabet(), trace, &path)
    }

    fn transition(&self, graph: &Graph, arrow: usize) -> &Transition {
        let ends = (graph.arrows[arrow].source, graph.arrows[arrow].target);
        let all = self.map.transitions();
        &all[all.partition_point(|step| (step.source.index(), step.target.index()) < ends)]
    }

    fn card(self, graph: &Graph, place: usize) -> Card {
        let state = &self.map.states()[place];
        let visits = state.count.times as f64;
        let note = |arrow: usize| {
            let transition = self.transition(graph, arrow);
            let wait = transition.wait.map(|wait| format!("; {}", self.waiting(wait)));
            often(transition.count) + &wait.unwrap_or_default()
        };
        let step = |&arrow: &usize| {
            let Arrow { target, flow, .. } = graph.arrows[arrow];
            let row = Row::share(flow / visits, self.name(target));
            Row { note: note(arrow), arrows: vec![arrow], link: Some(target), ..row }
        };
        let ending = Row::share(state.endings as f64 / visits, "The case ends");
        let ending =
            (state.endings > 0).then(|| Row { note: counted(state.endings, "case"), ..ending });
        let source = |arrow: usize| self.name(graph.arrows[arrow].source);
        let after = |arrow: usize| format!("after {}", source(arrow));
        let typical = |arrow: usize, _| {
            let row = self.variant(graph, self.transition(graph, arrow).example);
            Row { note: format!("{}, which come here {}", row.note, after(arrow)), ..row }
        };
        let member = |&Activity { symbol, count, .. }: &Activity| {
            let row = Row::share(count.times as f64 / visits, self.activity_name(symbol));
            Row { note: often(count), ..row }
        };
        let listed = if state.activities.len() > 1 { LISTED_MEMBERS } else { 0 };
        let members = state.activities.iter().take(listed).map(member);
        let share = percent(self.share(state.count.cases));
        Card {
            title: self.name(place),
            context: ways_in(graph, place).next().map(|way| after(way.0)).unwrap_or_default(),
            note: format!("{}. That is {share} of all cases.", often(state.count)),
            sections: vec![
                Section::new("members", "Activities", 5, members.collect()),
                Section::next(graph.leaving(place).iter().map(step).collect(), ending),
                Section::before(graph, place, 0.0, |arrow| (source(arrow), note(arrow))),
                Section::typical(graph, place, "case", typical),
            ],
        }
    }
}
