//! The picture of a log's map: a box for each state, and counts and waits on the arrows.

mod sidebar;

use super::graph::{Arrow, DrawnState, Graph, IN_LABEL, IN_LIST, Line, Need, Shape, View};
use crate::Symbol;
use crate::internal::{counted, duration, figure, grouped, percent, short};
use crate::map::{Activity, Count, Durations, ProcessMap, State, Transition, main_share};

/// A map with no more arrows than this is drawn whole.
const FEW_ARROWS: usize = 24;
/// An arrow or a box with this share of all time is always drawn.
const SLOW: f64 = 0.04;
/// One with this share is marked as a bottleneck.
const BOTTLENECK: f64 = 0.1;
/// A box's title names this many activities.
const IN_TITLE: usize = 3;
/// The caption says what to do if this share of the steps have an activity that no box names.
const MANY_UNNAMED: f64 = 0.05;

/// A map, as the subject of a picture. Its states are the places, with the same numbers.
#[derive(Clone, Copy, Debug)]
pub struct OfLog<'a> {
    pub map: &'a ProcessMap,
}

impl OfLog<'_> {
    pub fn graph(self) -> Graph {
        let states = self.map.states();
        let endings = main_share(states.iter().map(|state| state.endings as f64).zip(0..));
        let is_final = |state: &State| state.endings > 0 && 2 * state.endings >= state.count.times;
        let mut is_labelled: Vec<_> = states.iter().map(is_final).collect();
        endings.into_iter().for_each(|place: usize| is_labelled[place] = true);
        // From some boxes, cases come to none of those endings, so theirs are labelled too.
        let mut leads = is_labelled.clone();
        while let Some(step) = self
            .map
            .transitions()
            .iter()
            .find(|step| leads[step.target.index()] && !leads[step.source.index()])
        {
            leads[step.source.index()] = true;
        }
        let place = |(at, state): (usize, &State)| {
            self.place(at, state, state.endings > 0 && (is_labelled[at] || !leads[at]))
        };
        let mut places: Vec<_> = states.iter().enumerate().map(place).collect();
        // A common activity must be drawn where it is commonest.
        let mut commonest = vec![(0, 0); self.map.sample().alphabet().len()];
        for (place, state) in states.iter().enumerate() {
            for activity in state.activities.iter().filter(|activity| activity.is_common) {
                let best = &mut commonest[activity.symbol.index()];
                *best = (activity.count.cases, place).max(*best);
            }
        }
        commonest.iter().for_each(|&(_, place)| places[place].essential = true);
        let arrows = self.map.transitions().iter().map(|transition| self.arrow(transition));
        Graph::new(places, arrows.collect(), self.cases() as f64)
    }

    pub fn summary(self, view: &View<'_>) -> String {
        let mut cases = counted(self.cases(), "case");
        if self.running() > 0 {
            cases += &format!(", {} of them still running", grouped(self.running()));
        }
        let unnamed: u64 = self.map.transitions().iter().map(|step| step.unnamed).sum();
        if view.arrows.len() == view.graph.arrows.len() && unnamed == 0 {
            return format!("{cases}, with every step drawn.");
        }
        let [steps, endings] = [view.steps_shown(), view.endings_shown()].map(percent);
        let summary =
            format!("{cases}. The map shows {steps} of all steps and {endings} of all endings.");
        let unnamed = unnamed as f64 / view.graph.steps();
        if unnamed < MANY_UNNAMED {
            return summary;
        }
        format!(
            "{summary} The log has too many activities to name each, which hides {} of the steps. \
             Name a column with fewer values as the symbol, or ignore some activities.",
            percent(unnamed)
        )
    }

    pub fn legend(self, view: &View<'_>) -> Vec<String> {
        let mut legend = vec!["Numbers count cases."];
        if self.has_times() {
            legend.push(match self.has_work() {
                true => "A box gives its median working time, and an arrow its median wait.",
                false => "An arrow gives the median time from one event to the next.",
            });
            legend.extend(
                (!self.map.report().has_dates).then_some("Times are in the log's own unit."),
            );
        }
        let drawn = || view.places.iter().map(|&place| &self.map.states()[place].activities[..]);
        let mut names: Vec<_> = drawn().flatten().map(|activity| activity.symbol).collect();
        names.sort_unstable();
        if names.windows(2).any(|pair| pair[0] == pair[1]) {
            legend.push("An activity has several boxes where its cases go on differently.");
        }
        if drawn().any(|activities| activities.len() > 1) {
            legend.push("Activities share a box if they come together, in any order, or rarely; its loop is the steps among them.");
        }
        legend.into_iter().map(str::to_owned).collect()
    }

    fn has_times(self) -> bool {
        !self.map.bottlenecks().is_empty()
    }

    fn has_work(self) -> bool {
        self.map.states().iter().any(|state| state.work.is_some())
    }

    fn running(self) -> u64 {
        self.map.states().iter().map(|state| state.running).sum()
    }

    fn cases(self) -> u64 {
        self.map.states()[0].count.cases
    }

    fn activity_name(self, symbol: Symbol) -> String {
        short(self.map.sample().alphabet().name(symbol), IN_LIST)
    }

    fn name(self, place: usize) -> String {
        box_name(self.map, place)
    }

    fn time(self, time: f64) -> String {
        if self.map.report().has_dates { duration(time) } else { figure(time) }
    }

    /// Such as "median wait 2 h, 5 days in all".
    fn spent(self, noun: &str, time: Durations) -> String {
        format!("median {noun} {}, {} in all", self.time(time.median), self.time(time.total))
    }

    /// Such as "12 cases, 15 times; median wait 2 h, 5 days in all".
    fn often_and_long(self, count: Count, noun: &str, time: Option<Durations>) -> String {
        often(count) + &time.map_or(String::new(), |time| format!("; {}", self.spent(noun, time)))
    }

    fn place(self, number: usize, state: &State, shows_endings: bool) -> DrawnState {
        let line = |activity: &Activity| {
            let name = self.map.sample().alphabet().name(activity.symbol);
            let work = activity.work.map(|work| format!(" · {} work", self.time(work.median)));
            Line::new(
                short(name, IN_LABEL),
                grouped(activity.count.cases) + &work.unwrap_or_default(),
            )
        };
        let mut lines: Vec<_> =
            state.activities.iter().filter(|it| it.is_named).map(line).collect();
        match state.activities.len() - lines.len() {
            0 if lines.is_empty() => {
                lines.push(Line::new(self.name(number), counted(state.count.cases, "case")))
            }
            0 => {}
            rest => lines.push(Line::new("", format!("+ {}", counted(rest, "other activity")))),
        }
        let verb = if state.endings == 1 { "ends" } else { "end" };
        let share = state.work.map_or(0.0, |work| work.share);
        DrawnState {
            number,
            shape: Shape::Box(lines),
            tooltip: format!(
                "{}: {}",
                self.name(number),
                self.often_and_long(state.count, "work", state.work)
            ),
            visits: state.count.times as f64,
            weight: state.count.cases as f64,
            endings: state.endings as f64,
            ending_label: shows_endings.then(|| format!("{} {verb} here", grouped(state.endings))),
            running_label: (state.running > 0)
                .then(|| format!("{} still running", grouped(state.running))),
            warning: warning(share),
            essential: 10 * state.count.cases >= self.cases() || share >= SLOW,
        }
    }

    fn arrow(self, transition: &Transition) -> Arrow {
        let &Transition { source, target, count, unnamed, wait, .. } = transition;
        // The arrow to the box of what came before the log stands for no event.
        let steps = if Some(target) == self.map.earlier() { 0 } else { count.times };
        let (source, target) = (source.index(), target.index());
        let median = wait.map(|wait| format!(" · {}", self.time(wait.median)));
        let figures = grouped(count.cases) + &median.unwrap_or_default();
        let tooltip = format!(
            "{} → {}: {}",
            self.name(source),
            self.name(target),
            self.often_and_long(count, "wait", wait)
        );
        let share = wait.map_or(0.0, |wait| wait.share);
        let is_essential = share >= SLOW || self.map.transitions().len() <= FEW_ARROWS;
        Arrow {
            source,
            target,
            flow: count.times as f64,
            steps: steps as f64,
            shown_steps: (steps - unnamed) as f64,
            weight: count.cases as f64,
            lines: vec![Line::new("", figures)],
            tooltip,
            waiting: self.has_times().then_some(share),
            warning: warning(share),
            need: if is_essential { Need::Essential } else { Need::Ordinary },
        }
    }
}

/// The title of a map's box.
pub fn box_name(map: &ProcessMap, place: usize) -> String {
    let activities = &map.states()[place].activities;
    let name = |activity: &Activity| short(map.sample().alphabet().name(activity.symbol), IN_LIST);
    let mut names: Vec<_> = activities.iter().take(IN_TITLE).map(name).collect();
    match activities.len() {
        0 => names.push(if place == 0 { "Start" } else { "Began before the log" }.to_owned()),
        1..=IN_TITLE => {}
        count => names.push(counted(count - IN_TITLE, "other")),
    }
    names.join(" / ")
}

/// The words for a bottleneck, if this share of all time is one.
fn warning(share: f64) -> Option<String> {
    (share >= BOTTLENECK).then(|| format!("{} of all time", percent(share)))
}

/// Such as "12 cases, 15 times".
fn often(count: Count) -> String {
    match counted(count.cases, "case") {
        cases if count.times == count.cases => cases,
        cases => format!("{cases}, {} times", grouped(count.times)),
    }
}
