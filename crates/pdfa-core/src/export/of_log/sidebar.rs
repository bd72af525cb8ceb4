//! What the page says about a log, and about each box of its map.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{OfLog, often};
use crate::export::graph::Graph;
use crate::export::sidebar::{Card, Row, Section, Sidebar, Spot, main_ways_in, ways_in};
use crate::export::text::{IN_LIST, counted, grouped, percent, short};
use crate::map::{Activity, Bottleneck, Transition, UnusualCase};
use crate::{StateId, Symbol};

/// The most rows of a ranking.
const RANKED: usize = 20;
/// The most activities that a card lists. The search finds the others.
const LISTED_MEMBERS: usize = 200;

impl OfLog<'_> {
    pub fn sidebar(self, graph: &Graph) -> Sidebar {
        let sample = self.map.log().sample();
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
        let named = |(symbol, spots)| (self.activity_name(symbol, IN_LIST), spots);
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
            let text = bottleneck.activities.map(|at| self.activity_name(at, IN_LIST)).join(" → ");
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
        for (trace, count) in self.map.log().sample().iter() {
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
            let name = last.map_or("(no events)".to_owned(), |at| self.activity_name(at, IN_LIST));
            let share = cases as f64 / self.cases() as f64;
            Row { note: counted(cases, "case"), places, ..Row::share(share, name) }
        };
        let rows = endings.into_iter().take(RANKED).map(row).collect();
        Section::new("endings", "How cases end", 3, rows)
    }

    fn variants(self, graph: &Graph) -> Section {
        let (sample, mut variants) = (self.map.log().sample(), self.map.variants());
        variants.truncate(RANKED);
        let cases: u64 = variants.iter().map(|&variant| sample.count(variant)).sum();
        let (share, all) = (percent(cases as f64 / self.cases() as f64), sample.distinct_count());
        let rows = variants.iter().map(|&variant| self.variant(graph, variant)).collect();
        Section::new("variants", "Commonest variants", 3, rows).with_note(match all {
            ..=RANKED => String::new(),
            _ => format!("The top {RANKED} of {} variants hold {share} of cases.", grouped(all)),
        })
    }

    fn variant(self, graph: &Graph, variant: usize) -> Row {
        let sample = self.map.log().sample();
        let cases = sample.count(variant);
        Row {
            figure: percent(cases as f64 / self.cases() as f64),
            note: counted(cases, "case"),
            ..self.trace(graph, sample.trace(variant))
        }
    }

    fn unusual(self, graph: &Graph) -> Section {
        let row = |(UnusualCase { case, reason }, rank): (&UnusualCase<'_>, usize)| {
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
        Row::trace(graph, self.map.log().alphabet(), trace, &path)
    }

    fn transition(&self, graph: &Graph, arrow: usize) -> &Transition {
        let ends = (graph.arrows[arrow].source, graph.arrows[arrow].target);
        let all = self.map.transitions();
        &all[all.partition_point(|step| (step.source.index(), step.target.index()) < ends)]
    }

    fn card(self, graph: &Graph, place: usize) -> Card {
        let state = &self.map.states()[place];
        let visits = state.count.times as f64;
        let step = |arrow: usize, share: f64, other: usize| {
            let transition = self.transition(graph, arrow);
            let wait = transition.wait.map(|wait| format!("; {}", self.waiting(wait)));
            Row {
                note: often(transition.count) + &wait.unwrap_or_default(),
                arrows: vec![arrow],
                link: Some(other),
                ..Row::share(share, self.name(StateId::new(other)))
            }
        };
        let onward =
            |&at: &usize| step(at, graph.arrows[at].flow / visits, graph.arrows[at].target);
        let mut next: Vec<_> = graph.leaving(place).iter().map(onward).collect();
        if state.endings > 0 {
            let end = Row::share(state.endings as f64 / visits, "The case ends");
            let rank = next.partition_point(|row| row.bar > end.bar);
            next.insert(rank, Row { note: counted(state.endings, "case"), ..end });
        }
        let source = |arrow: usize| graph.arrows[arrow].source;
        let before = ways_in(graph, place).map(|(arrow, share)| step(arrow, share, source(arrow)));
        let after = |arrow: usize| format!("after {}", self.name(StateId::new(source(arrow))));
        let typical = main_ways_in(graph, place).map(|(arrow, _)| {
            let row = self.variant(graph, self.transition(graph, arrow).example);
            Row { note: format!("{}, which come here {}", row.note, after(arrow)), ..row }
        });
        let member = |activity: &Activity| {
            let name = self.activity_name(activity.symbol, IN_LIST);
            let share = activity.count.times as f64 / visits;
            Row { note: often(activity.count), ..Row::share(share, name) }
        };
        let listed = if state.activities.len() > 1 { LISTED_MEMBERS } else { 0 };
        let members = state.activities.iter().take(listed).map(member);
        let share = percent(state.count.cases as f64 / self.cases() as f64);
        Card {
            title: self.name(StateId::new(place)),
            context: ways_in(graph, place).next().map(|way| after(way.0)).unwrap_or_default(),
            note: format!("{}. That is {share} of all cases.", often(state.count)),
            sections: vec![
                Section::new("members", "Activities", 5, members.collect()),
                Section::new("next", "What comes next", 4, next),
                Section::new("before", "What came before", 3, before.collect()),
                Section::new("typical", "Typical cases", 10, typical.collect()),
            ],
        }
    }
}
