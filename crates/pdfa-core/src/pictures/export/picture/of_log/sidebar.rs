//! What the page says about a log, and about each box of its map.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{OfLog, often};
use crate::export::picture::graph::{Graph, IN_LIST};
use crate::export::picture::sidebar::{Card, Row, Section, Sidebar, Spot, ways_in};
use crate::internal::{counted, grouped, percent, short};
use crate::log::Cuts;
use crate::map::{Activity, Bottleneck, Spent, State, Transition, UnusualCase};
use crate::{StateId, Symbol};

/// The most rows of a ranking.
const RANKED: usize = 20;
/// The most activities that a card lists. The search finds the others.
const LISTED_MEMBERS: usize = 200;

impl OfLog<'_> {
    pub fn sidebar(self, graph: &Graph) -> Sidebar {
        let sample = self.map.sample();
        let mut index: BTreeMap<Symbol, Vec<Spot>> = BTreeMap::new();
        for (place, state) in self.map.states().iter().enumerate() {
            let context = self.context(graph, place);
            for activity in &state.activities {
                let spot = Spot(place, None, grouped(activity.count.cases), context.clone());
                index.entry(activity.symbol).or_default().push(spot);
            }
        }
        let mut facts = vec![
            ("Cases", grouped(self.cases())),
            (
                if self.has_work() { "Activities done" } else { "Events" },
                grouped(self.map.event_count()),
            ),
            ("Activities", grouped(index.len())),
            ("Variants", grouped(sample.distinct_count())),
        ];
        let mut key = vec![("many", "darker: more cases"), ("ending", "cases end")];
        if self.running() > 0 {
            facts.insert(1, ("Still running", grouped(self.running())));
            key.push(("running", "still running"));
        }
        if self.has_times() {
            key.extend([
                ("slow", "a tenth or more of all time"),
                ("waits", "redder: more waiting in all"),
            ]);
        }
        key.extend([("picked", "chosen"), ("odd", "odd step")]);
        facts.extend(self.map.median_duration().map(|time| ("Median duration", self.time(time))));
        let named = |(symbol, spots)| (self.activity_name(symbol), spots);
        Sidebar {
            facts,
            key,
            spells: false,
            hint: "Choose a box for what comes next, or a row to see it on the map.",
            sought: "an activity",
            sections: vec![
                self.bottlenecks(graph),
                self.endings(),
                self.still_running(),
                self.variants(graph),
                self.unusual(graph),
            ],
            cards: (0..graph.places.len()).map(|place| self.card(graph, place)).collect(),
            index: index.into_iter().map(named).collect(),
        }
    }

    /// Words that follow the number of an activity's cases in a box, and tell that box from others.
    fn context(self, graph: &Graph, place: usize) -> String {
        let State { activities, count, .. } = &self.map.states()[place];
        let Some((arrow, _)) = ways_in(graph, place).next() else { return String::new() };
        let (cases, source) =
            (self.transition(graph, arrow).count.cases, self.name(graph.arrows[arrow].source));
        match activities.len() {
            2.. => {
                format!("cases, in a box with {}", counted(activities.len() - 1, "other activity"))
            }
            _ if cases == count.cases => format!("cases, all after {source}"),
            _ => format!("cases, {} of them after {source}", grouped(cases)),
        }
    }

    fn bottlenecks(self, graph: &Graph) -> Section {
        let row = |&Bottleneck { spent, ref places, time }: &Bottleneck| {
            let name = |symbol| self.activity_name(symbol);
            let (kind, text) = match spent {
                Spent::Waiting(from, to) if self.has_work() => {
                    ("wait", format!("Waiting: {} → {}", name(from), name(to)))
                }
                Spent::Waiting(from, to) => ("wait", format!("{} → {}", name(from), name(to))),
                Spent::Working(activity) => ("work", format!("Work: {}", name(activity))),
                Spent::Suspended(activity) => ("wait", format!("Suspended: {}", name(activity))),
            };
            let note = format!("{}; {}", counted(time.count, "time"), self.spent(kind, time));
            let row = Row { kind: Some(kind), note, ..Row::share(time.share, text) };
            let arrow = |[from, to]: &[StateId; 2]| graph.between(from.index(), to.index());
            match spent {
                Spent::Waiting(..) => {
                    Row { arrows: places.iter().filter_map(arrow).collect(), ..row }
                }
                _ => Row { places: places.iter().map(|[place, _]| place.index()).collect(), ..row },
            }
        };
        let all = self.map.bottlenecks();
        let mut section = Section::new(
            "bottlenecks",
            "Where the time goes",
            3,
            all.iter().take(RANKED).map(row).collect(),
        );
        if self.has_work() {
            let [work, waiting] = [true, false].map(|is_work| {
                let parts =
                    all.iter().filter(|part| matches!(part.spent, Spent::Working(_)) == is_work);
                percent(parts.fold(0.0, |sum, part| sum + part.time.share))
            });
            section.note = format!(
                "In all, {work} is work and {waiting} is waiting. Work that overlaps counts for each activity."
            );
        }
        section
    }

    fn still_running(self) -> Section {
        let mut places: Vec<_> =
            self.map.states().iter().map(|state| state.running).zip(0..).collect();
        places.sort_by_key(|&(cases, _)| Reverse(cases));
        let row = |&(cases, place): &(u64, usize)| Row {
            note: counted(cases, "case"),
            places: vec![place],
            ..Row::share(cases as f64 / self.running() as f64, self.name(place))
        };
        let rows = places.iter().take(RANKED).filter(|place| place.0 > 0).map(row);
        Section::new("still-running", "Where running cases are", 3, rows.collect())
    }

    fn endings(self) -> Section {
        let mut by_last: BTreeMap<Option<Symbol>, (u64, Vec<usize>)> = BTreeMap::new();
        for (last, place, count) in self.map.last_activities() {
            let (cases, places) = by_last.entry(last).or_default();
            let place = place.index();
            *cases += count;
            if !places.contains(&place) {
                places.push(place);
            }
        }
        let ended = (self.cases() - self.running()) as f64;
        let mut endings: Vec<_> = by_last.into_iter().collect();
        endings.sort_by_key(|(_, (cases, _))| Reverse(*cases));
        let row = |(last, (cases, places)): (Option<Symbol>, (u64, _))| {
            let name = last.map_or("(no events)".to_owned(), |at| self.activity_name(at));
            Row { note: counted(cases, "case"), places, ..Row::share(cases as f64 / ended, name) }
        };
        let rows = endings.into_iter().take(RANKED).map(row).collect();
        Section::new("endings", "How cases end", 3, rows)
    }

    fn variants(self, graph: &Graph) -> Section {
        let (sample, mut variants) = (self.map.sample(), self.map.variants());
        variants.truncate(RANKED);
        let cases: u64 = variants.iter().map(|&variant| sample.count(variant)).sum();
        let (share, all) = (percent(self.share_of_whole(cases)), sample.distinct_count());
        let rows = variants.iter().map(|&variant| self.variant(graph, variant)).collect();
        let mut section = Section::new("variants", "Commonest variants", 3, rows);
        if all > RANKED {
            section.note =
                format!("The top {RANKED} of {} variants hold {share} of cases. ", grouped(all));
        }
        if sample.trace_count() < self.cases() {
            let whole = counted(sample.trace_count(), "case");
            section.note += &format!(
                "Variants and the median duration count the {whole} that the log has from start to end."
            );
        }
        section
    }

    fn variant(self, graph: &Graph, variant: usize) -> Row {
        let sample = self.map.sample();
        let cases = sample.count(variant);
        let (figure, note) = (percent(self.share_of_whole(cases)), counted(cases, "case"));
        Row { figure, note, ..self.trace(graph, sample.trace(variant), Cuts::default(), &[]) }
    }

    fn share_of_whole(self, cases: u64) -> f64 {
        cases as f64 / self.map.sample().trace_count() as f64
    }

    fn unusual(self, graph: &Graph) -> Section {
        let row = |(UnusualCase { case, reason, odd_steps }, rank): (&UnusualCase, usize)| {
            let name = match case.id.as_str() {
                "" => format!("Line {}", case.line),
                id => format!("Case {}", short(id, IN_LIST)),
            };
            let note = format!("{name}: {}", short(reason, 4 * IN_LIST));
            Row {
                figure: format!("{rank}."),
                note,
                ..self.trace(graph, &case.symbols, case.cut, odd_steps)
            }
        };
        let rows = self.map.unusual_cases().iter().zip(1..).map(row).collect();
        Section::new("unusual", "Most unusual cases", 3, rows)
    }

    fn trace(self, graph: &Graph, trace: &[Symbol], cut: Cuts, odd: &[usize]) -> Row {
        let path: Vec<_> =
            self.map.path_of_cut(trace, cut).iter().map(|state| state.index()).collect();
        Row::trace(graph, self.map.sample().alphabet(), trace, &path, odd)
    }

    fn transition(&self, graph: &Graph, arrow: usize) -> &Transition {
        let ends = (graph.arrows[arrow].source, graph.arrows[arrow].target);
        let all = self.map.transitions();
        &all[all.partition_point(|step| (step.source.index(), step.target.index()) < ends)]
    }

    fn card(self, graph: &Graph, place: usize) -> Card {
        let state = &self.map.states()[place];
        let visits = state.count.times as f64;
        // The row for an arrow whose other end is this place.
        let step = |arrow: usize, other: usize| {
            let &Transition { count, wait, .. } = self.transition(graph, arrow);
            let row = Row::share(count.times as f64 / visits, self.name(other));
            Row {
                note: self.often_and_long(count, "wait", wait),
                arrows: vec![arrow],
                link: Some(other),
                ..row
            }
        };
        let next =
            graph.leaving(place).iter().map(|&arrow| step(arrow, graph.arrows[arrow].target));
        let before =
            graph.entering(place).iter().map(|&arrow| step(arrow, graph.arrows[arrow].source));
        let last = [(state.endings, "The case ends"), (state.running, "The case is still running")];
        let last = last.into_iter().filter(|last| last.0 > 0).map(|(cases, text)| Row {
            note: counted(cases, "case"),
            ..Row::share(cases as f64 / visits, text)
        });
        let source = |arrow: usize| self.name(graph.arrows[arrow].source);
        let after = |arrow: usize| format!("after {}", source(arrow));
        let typical = |arrow: usize| {
            let row = self.variant(graph, self.transition(graph, arrow).example?);
            Some(Row { note: format!("{}, here {}", row.note, after(arrow)), ..row })
        };
        let member = |&Activity { symbol, count, work, .. }: &Activity| {
            let row = Row::share(count.times as f64 / visits, self.activity_name(symbol));
            Row { note: self.often_and_long(count, "work", work), ..row }
        };
        let listed = if state.activities.len() > 1 { LISTED_MEMBERS } else { 0 };
        let members = state.activities.iter().take(listed).map(member);
        let share = percent(state.count.cases as f64 / self.cases() as f64);
        let work = state.work.map(|work| format!(" Here: {}.", self.spent("work", work)));
        Card {
            title: self.name(place),
            note: format!(
                "{}. That is {share} of all cases.{}",
                often(state.count),
                work.unwrap_or_default()
            ),
            sections: vec![
                Section::new("members", "Activities", 5, members.collect()),
                Section::next(next.collect(), last),
                Section::before(before.collect()),
                Section::typical(graph, place, "case", typical),
            ],
        }
    }
}
