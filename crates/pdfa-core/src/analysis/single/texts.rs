//! The likeliest texts, each summed over the traces that spell it.
//!
//! This is a best-first search over the bytes of the text. One text can use several of a state's
//! symbols only if they are prefixes of one another, which gives a tight bound on what a prefix
//! can still reach. The problem is NP-hard, so the search has a limit.

use std::collections::{BTreeMap, BinaryHeap};

use crate::automaton::solver::MatchingError;
use crate::characters::Pieces;
use crate::{Pattern, PatternError, PatternState, Pdfa, StateId};

/// The most edges that the search follows, and the most that the bounds read.
const MAX_STEPS: usize = 20_000_000;
/// Bounds closer than this, in their logarithms, are ties.
const TIE: f64 = 1e-10;
const IMPOSSIBLE: f64 = f64::NEG_INFINITY;

/// A text, and how likely it is.
#[derive(Clone, Debug, PartialEq)]
pub struct LikelyText {
    /// The texts of a trace's symbols, with the model's separator between them.
    pub bytes: Vec<u8>,
    /// The natural logarithm of the total probability of the traces with that text.
    pub log_probability: f64,
}

/// The head of the ranking of a model's texts.
#[derive(Clone, Debug, PartialEq)]
pub struct LikelyTexts {
    /// The likeliest texts, likeliest first.
    pub texts: Vec<LikelyText>,
    /// Whether the search reached its limit of work, and so has fewer texts than were asked for.
    pub cut_short: bool,
}

impl Pdfa {
    /// Whether two traces may have one text, as with the tokens `ab`, `a` and `b`.
    pub fn may_share_texts(&self) -> bool {
        let texts = || self.alphabet().symbols().map(|symbol| self.alphabet().text(symbol));
        let has_empty = texts().any(<[u8]>::is_empty);
        let mut words: Vec<_> =
            texts().map(|text| [text, self.separator().as_bytes()].concat()).collect();
        words.sort_unstable();
        has_empty || words.windows(2).any(|pair| pair[1].starts_with(&pair[0]))
    }

    /// The `count` likeliest texts; fewer if there are no more.
    pub fn likeliest_texts(&self, count: usize) -> Result<LikelyTexts, MatchingError> {
        self.likeliest_matches(&[], count)
    }

    /// The `count` likeliest texts that match all these regular expressions as a whole.
    pub fn likeliest_matches(
        &self,
        regexes: &[&str],
        count: usize,
    ) -> Result<LikelyTexts, MatchingError> {
        if regexes.is_empty() && !self.may_share_texts() {
            let texts = self.likeliest_traces(count)?.into_iter().map(|trace| LikelyText {
                bytes: self.text(&trace.symbols),
                log_probability: trace.log_probability,
            });
            return Ok(LikelyTexts { texts: texts.collect(), cut_short: false });
        }
        let pieces = Pieces::new(self.alphabet(), self.separator());
        let bound = |is_endless| if is_endless { IMPOSSIBLE } else { 0.0 };
        let bounds = self.endless_states()?.into_iter().map(bound).collect();
        // The search goes by bytes, with the separators among them.
        let patterns =
            regexes.iter().map(|regex| Pattern::new(regex, "")).collect::<Result<_, _>>()?;
        let (open, prefixes) = Default::default();
        let mut search =
            Search { model: self, pieces: &pieces, patterns, bounds, open, prefixes, steps: 0 };
        search.tighten_bounds();
        Ok(search.run(count)?)
    }
}

/// Traces that spell a prefix, and that are `rest` away from arriving in `state`.
#[derive(Clone, Copy)]
struct Partial<'a> {
    rest: &'a [u8],
    state: StateId,
    log_mass: f64,
}

/// A prefix of a text, or with no partials a whole text.
struct Prefix<'a> {
    parent: Option<usize>,
    /// What it adds to its parent.
    added: &'a [u8],
    /// The state of each pattern.
    progress: Vec<PatternState>,
    log_bound: f64,
    /// Sorted by `rest`.
    partials: Vec<Partial<'a>>,
}

struct Search<'a> {
    model: &'a Pdfa,
    pieces: &'a Pieces,
    patterns: Vec<Pattern>,
    /// For each state, the logarithm of a bound on the probability of any one text from there.
    bounds: Vec<f64>,
    prefixes: Vec<Prefix<'a>>,
    /// By bound. Of ties the newest comes first, so that one of them gets finished.
    open: BinaryHeap<(i64, usize)>,
    steps: usize,
}

impl<'a> Search<'a> {
    /// Appends a partial for each edge of a state, without the first `skipped` bytes of its piece.
    fn leave(&mut self, state: StateId, log_mass: f64, skipped: usize, out: &mut Vec<Partial<'a>>) {
        let row = self.model.row(state);
        self.steps += 1 + row.len();
        let hopeful = row.iter().filter(|edge| self.bounds[edge.target.index()] > IMPOSSIBLE);
        out.extend(hopeful.map(|edge| Partial {
            rest: &self.pieces.get(edge.symbol)[skipped..],
            state: edge.target,
            log_mass: log_mass + edge.probability.ln(),
        }));
    }

    /// The most that one text can get from these sorted partials.
    fn bound(&self, partials: &[Partial<'a>]) -> f64 {
        let (mut best, mut nested) = (IMPOSSIBLE, Vec::<(&[u8], f64)>::new());
        for partial in partials {
            while nested.pop_if(|(rest, _)| !partial.rest.starts_with(rest)).is_some() {}
            let own = partial.log_mass + self.bounds[partial.state.index()];
            let sum = log_add(own, nested.last().map_or(IMPOSSIBLE, |outer| outer.1));
            nested.push((partial.rest, sum));
            best = best.max(sum);
        }
        best
    }

    /// Each round leaves true bounds, so this may end at any point.
    fn tighten_bounds(&mut self) {
        let (states, mut partials) = (self.model.reachable(), Vec::new());
        let mut improved = true;
        while std::mem::take(&mut improved) && self.steps < MAX_STEPS / 4 {
            for &state in states.iter().rev() {
                if self.steps >= MAX_STEPS / 4 {
                    break;
                }
                partials.clear();
                self.leave(state, 0.0, 0, &mut partials);
                partials.sort_by_key(|partial| partial.rest);
                let silent = partials.partition_point(|partial| partial.rest.is_empty());
                let ending = log_add(self.model.stop(state).ln(), self.bound(&partials[..silent]));
                let bound = self.bound(&partials).max(ending);
                improved |= bound < self.bounds[state.index()] - TIE;
                self.bounds[state.index()] = bound.min(self.bounds[state.index()]);
            }
        }
        self.steps = 0;
    }

    fn run(mut self, count: usize) -> Result<LikelyTexts, PatternError> {
        let (start, mut partials) = (self.model.initial(), Vec::new());
        self.leave(start, 0.0, self.model.separator().len(), &mut partials);
        self.branch(None, self.model.stop(start).ln(), partials)?;
        let mut texts = Vec::new();
        while texts.len() < count {
            if self.steps > MAX_STEPS {
                return Ok(LikelyTexts { texts, cut_short: true });
            }
            let Some((_, at)) = self.open.pop() else { break };
            let partials = std::mem::take(&mut self.prefixes[at].partials);
            if partials.is_empty() {
                let log_probability = self.prefixes[at].log_bound;
                texts.push(LikelyText { bytes: self.text(at), log_probability });
            } else {
                self.branch(Some(at), IMPOSSIBLE, partials)?;
            }
        }
        Ok(LikelyTexts { texts, cut_short: false })
    }

    /// Follows the partials that have arrived, and opens the prefix's text and its extensions.
    fn branch(
        &mut self,
        parent: Option<usize>,
        mut ending: f64,
        mut partials: Vec<Partial<'a>>,
    ) -> Result<(), PatternError> {
        // Symbols with no text arrive at once, perhaps in a cycle: follow them until they fade.
        let mut faded = IMPOSSIBLE;
        while self.steps <= MAX_STEPS {
            let mut arrived = BTreeMap::new();
            for partial in partials.extract_if(.., |partial| partial.rest.is_empty()) {
                let log_mass = arrived.entry(partial.state).or_insert(IMPOSSIBLE);
                *log_mass = log_add(*log_mass, partial.log_mass);
            }
            arrived.retain(|_, log_mass| *log_mass > faded);
            if arrived.is_empty() {
                break;
            }
            for (state, log_mass) in arrived {
                faded = faded.max(log_mass - 200.0);
                ending = log_add(ending, log_mass + self.model.stop(state).ln());
                self.leave(state, log_mass, 0, &mut partials);
            }
        }
        partials.retain(|partial| !partial.rest.is_empty());
        partials.sort_by_key(|partial| partial.rest);
        self.steps += partials.len();
        let before = match parent {
            Some(parent) => std::mem::take(&mut self.prefixes[parent].progress),
            None => vec![Pattern::START; self.patterns.len()],
        };
        for group in partials.chunk_by(|a, b| a.rest[0] == b.rest[0]).rev() {
            let (first, last) = (group[0].rest, group[group.len() - 1].rest);
            let added = &first[..first.iter().zip(last).take_while(|(a, b)| a == b).count()];
            let patterns = self.patterns.iter_mut().zip(&before);
            let steps = patterns.map(|(pattern, &state)| pattern.step(state, added));
            if let Some(progress) = steps.collect::<Result<_, _>>()? {
                let advance =
                    |old: &Partial<'a>| Partial { rest: &old.rest[added.len()..], ..*old };
                let (log_bound, partials) =
                    (self.bound(group), group.iter().map(advance).collect());
                self.add(Prefix { parent, added, progress, log_bound, partials });
            }
        }
        for (pattern, &state) in self.patterns.iter_mut().zip(&before) {
            if !pattern.accepts(state)? {
                return Ok(());
            }
        }
        let (progress, partials) = Default::default();
        self.add(Prefix { parent, added: &[], progress, log_bound: ending, partials });
        Ok(())
    }

    fn add(&mut self, prefix: Prefix<'a>) {
        if prefix.log_bound > IMPOSSIBLE {
            // A prefix takes as much memory as this many edges.
            self.steps += 8;
            self.open.push(((prefix.log_bound / TIE).round() as i64, self.prefixes.len()));
            self.prefixes.push(prefix);
        }
    }

    fn text(&self, last: usize) -> Vec<u8> {
        let line = std::iter::successors(Some(last), |&at| self.prefixes[at].parent);
        let mut parts: Vec<_> = line.map(|at| self.prefixes[at].added).collect();
        parts.reverse();
        parts.concat()
    }
}

/// ln(eᵃ + eᵇ).
fn log_add(a: f64, b: f64) -> f64 {
    let (low, high) = if a < b { (a, b) } else { (b, a) };
    if low == IMPOSSIBLE { high } else { high + (low - high).exp().ln_1p() }
}
