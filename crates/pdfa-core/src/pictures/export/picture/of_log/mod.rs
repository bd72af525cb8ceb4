//! The picture of a log's map: a box for each state, and counts and waits on the arrows.

mod sidebar;

use super::graph::{Arrow, DrawnState, Graph, IN_LABEL, IN_LIST, Line, Need, Shape, View};
use crate::Symbol;
use crate::internal::{counted, figure, grouped, percent, short};
use crate::map::{Activity, Count, ProcessMap, State, Transition, Wait, main_share};

/// A map with no more arrows than this is drawn whole.
const FEW_ARROWS: usize = 24;
/// An arrow with this share of all waiting is always drawn.
const SLOW: f64 = 0.04;
/// One with this share is marked as a bottleneck.
const BOTTLENECK: f64 = 0.1;
/// A box names this many activities, and more only if they are common.
const BOX_LINES: usize = 3;
/// A box of more activities than this is a list that nobody reads, however common they are.
const MOST_BOX_LINES: usize = 100;

/// A map, as the subject of a picture. Its states are the places, with the same numbers.
#[derive(Clone, Copy, Debug)]
pub struct OfLog<'a> {
    pub map: &'a ProcessMap,
}

impl OfLog<'_> {
    pub fn graph(self) -> Graph {
        let states = self.map.states();
        let endings = main_share(states.iter().map(|state| state.endings as f64).zip(0..));
        let place = |(at, state)| self.place(at, state, endings.contains(&at));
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
        let cases = counted(self.cases(), "case");
        if view.arrows.len() == view.graph.arrows.len() {
            return format!("{cases}, with every step drawn.");
        }
        let [steps, endings] = [view.steps_shown(), view.endings_shown()].map(percent);
        format!("{cases}. The map shows {steps} of all steps and {endings} of all endings.")
    }

    pub fn legend(self, view: &View<'_>) -> Vec<String> {
        let mut legend = vec![match self.map.median_duration() {
            None => "Numbers count cases.",
            Some(_) if self.map.report().has_dates => {
                "Numbers count cases, and times are median waits."
            }
            Some(_) => "An arrow gives its cases, then its median wait in the log's own unit.",
        }];
        let drawn = || view.places.iter().map(|&place| &self.map.states()[place].activities[..]);
        let mut names: Vec<_> = drawn().flatten().map(|activity| activity.symbol).collect();
        names.sort_unstable();
        if names.windows(2).any(|pair| pair[0] == pair[1]) {
            legend.push("An activity has several boxes where its cases go on differently.");
        }
        if drawn().any(|activities| activities.len() > 1) {
            legend.push("Activities share a box if they come together, in any order, or rarely; its loop is the steps among them.");
        }
        let unnamed = drawn().flat_map(|activities| &activities[named(activities)..]);
        let unnamed: u64 = unnamed.map(|activity| activity.count.times).sum();
        let unnamed = unnamed as f64 / self.map.sample().symbol_count() as f64;
        let unnamed = (unnamed >= 0.001).then(|| {
            let share = percent(unnamed);
            format!("Those that their box does not name have {share} of all steps.")
        });
        legend.into_iter().map(str::to_owned).chain(unnamed).collect()
    }

    fn cases(self) -> u64 {
        self.map.states()[0].count.cases
    }

    fn activity_name(self, symbol: Symbol) -> String {
        short(self.map.sample().alphabet().name(symbol), IN_LIST)
    }

    fn name(self, place: usize) -> String {
        let activities = &self.map.states()[place].activities;
        let listed = activities.iter().take(BOX_LINES);
        let mut names: Vec<_> = listed.map(|at| self.activity_name(at.symbol)).collect();
        match activities.len() {
            0 => names.push("Start".to_owned()),
            1..=BOX_LINES => {}
            count => names.push(counted(count - BOX_LINES, "other")),
        }
        names.join(" / ")
    }

    fn time(self, time: f64) -> String {
        if self.map.report().has_dates { duration(time) } else { figure(time) }
    }

    fn waiting(self, wait: Wait) -> String {
        format!("median wait {}, {} in all", self.time(wait.median), self.time(wait.total))
    }

    fn place(self, number: usize, state: &State, is_main_ending: bool) -> DrawnState {
        let (listed, rest) = state.activities.split_at(named(&state.activities));
        let line = |activity: &Activity| {
            let name = self.map.sample().alphabet().name(activity.symbol);
            Line::new(short(name, IN_LABEL), grouped(activity.count.cases))
        };
        let mut lines: Vec<_> = listed.iter().map(line).collect();
        if number == 0 {
            lines.push(Line::new("Start", counted(state.count.cases, "case")));
        } else if !rest.is_empty() {
            lines.push(Line::new("", format!("+ {}", counted(rest.len(), "other activity"))));
        }
        let is_final = 2 * state.endings >= state.count.times;
        let verb = if state.endings == 1 { "ends" } else { "end" };
        DrawnState {
            number,
            shape: Shape::Box(lines),
            tooltip: format!("{}: {}", self.name(number), often(state.count)),
            visits: state.count.times as f64,
            weight: state.count.cases as f64,
            endings: state.endings as f64,
            ending_label: (is_main_ending || is_final)
                .then(|| format!("{} {verb} here", grouped(state.endings))),
            essential: 10 * state.count.cases >= self.cases(),
        }
    }

    fn arrow(self, transition: &Transition) -> Arrow {
        let &Transition { source, target, count, wait, .. } = transition;
        let (source, target) = (source.index(), target.index());
        let mut figures = grouped(count.cases);
        let mut tooltip =
            format!("{} → {}: {}", self.name(source), self.name(target), often(count));
        if let Some(wait) = wait {
            figures = format!("{figures} · {}", self.time(wait.median));
            tooltip = format!("{tooltip}; {}", self.waiting(wait));
        }
        let share = wait.map_or(0.0, |wait| wait.share);
        let is_essential = share >= SLOW || self.map.transitions().len() <= FEW_ARROWS;
        Arrow {
            source,
            target,
            flow: count.times as f64,
            weight: count.cases as f64,
            lines: vec![Line::new("", figures)],
            tooltip,
            waiting: self.map.median_duration().map(|_| share),
            warning: (share >= BOTTLENECK).then(|| format!("{} of all time", percent(share))),
            need: if is_essential { Need::Essential } else { Need::Ordinary },
        }
    }
}

/// How many of a box's activities get a line.
fn named(activities: &[Activity]) -> usize {
    let common = activities.iter().rposition(|activity| activity.is_common).map_or(0, |at| at + 1);
    let count = if common > MOST_BOX_LINES { BOX_LINES } else { common.max(BOX_LINES) };
    if activities.len() <= count + 1 { activities.len() } else { count }
}

/// Such as "12 cases, 15 times".
fn often(count: Count) -> String {
    match counted(count.cases, "case") {
        cases if count.times == count.cases => cases,
        cases => format!("{cases}, {} times", grouped(count.times)),
    }
}

/// A number of seconds in its most natural unit, such as "3.5 h".
fn duration(seconds: f64) -> String {
    const DAY: f64 = 86_400.0;
    // Each unit's name and length, and how many of it call for the next.
    const UNITS: [(&str, f64, f64); 5] = [
        ("ms", 1e-3, 999.5),
        ("s", 1.0, 90.0),
        ("min", 60.0, 90.0),
        ("h", 3_600.0, 48.0),
        ("days", DAY, 730.0),
    ];
    let fitting = UNITS.into_iter().find(|&(_, length, most)| seconds < length * most);
    let (unit, length, _) = fitting.unwrap_or(("years", 365.25 * DAY, f64::INFINITY));
    match seconds / length {
        0.0 => "0 s".to_owned(),
        ..0.05 => format!("<0.1 {unit}"),
        count @ ..9.95 => format!("{} {unit}", (10.0 * count).round() / 10.0),
        count => format!("{} {unit}", grouped(count.round())),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn durations_take_their_natural_unit() {
        let shown = [0.0, 0.04, 61.0, 12_600.0, 259_200.0, 1e11].map(super::duration);
        assert_eq!(shown, ["0 s", "40 ms", "61 s", "3.5 h", "3 days", "3,169 years"]);
    }
}
