//! The likeliest texts, each summed over the traces that spell it.
//!
//! This is a best-first search over the bytes of the text. One text can use several of a state's
//! symbols only if they are prefixes of one another, which gives a tight bound on what a prefix
//! can still reach. The problem is NP-hard, so the search has a limit.

use std::collections::BinaryHeap;

use crate::automaton::solver::MatchingError;
use crate::characters::{Position, TextScorer};
use crate::{Pattern, PatternError, PatternState, Pdfa, StateId};

/// The most edges that the search follows, and the most that the bounds read.
const MAX_STEPS: usize = 20_000_000;
/// A prefix counts as this many steps, for the memory that it takes.
const PREFIX_STEPS: usize = 8;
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
        let scorer = TextScorer::new(self);
        let bound = |is_endless| if is_endless { IMPOSSIBLE } else { 0.0 };
        let bounds = self.endless_states()?.into_iter().map(bound).collect();
        // The search goes by bytes, with the separators among them.
        let patterns =
            regexes.iter().map(|regex| Pattern::new(regex, "")).collect::<Result<_, _>>()?;
        let (open, prefixes) = Default::default();
        let mut search =
            Search { model: self, scorer: &scorer, patterns, bounds, open, prefixes, steps: 0 };
        search.tighten_bounds();
        Ok(search.run(count)?)
    }
}

/// A token that is under way.
struct Partial<'a> {
    /// Its bytes that are still to come.
    rest: &'a [u8],
    /// The logarithm of the most that it can give to any one text.
    log_bound: f64,
}

/// A prefix of a text, or a whole text.
struct Prefix<'a> {
    parent: Option<usize>,
    /// What it adds to its parent. A whole text adds nothing.
    added: &'a [u8],
    /// The state of each pattern.
    progress: Vec<PatternState>,
    /// The logarithm of the most that a text with this prefix can have.
    log_bound: f64,
    /// Once it has been extended: the logarithm of its probability, and the tokens under way.
    reached: Option<Box<(f64, Position)>>,
}

struct Search<'a> {
    model: &'a Pdfa,
    scorer: &'a TextScorer<'a>,
    patterns: Vec<Pattern>,
    /// For each state, the logarithm of a bound on the probability of any one text from there.
    bounds: Vec<f64>,
    prefixes: Vec<Prefix<'a>>,
    /// By bound. Of ties the newest comes first, so that one of them gets finished.
    open: BinaryHeap<(i64, usize)>,
    steps: usize,
}

impl<'a> Search<'a> {
    /// Sorts tokens, each given as its remaining bytes, its target and its probability. Those after
    /// which no text ends are left out.
    fn partials(
        &mut self,
        tokens: impl Iterator<Item = (&'a [u8], StateId, f64)>,
    ) -> Vec<Partial<'a>> {
        let partial = |(rest, target, probability): (_, StateId, f64)| Partial {
            rest,
            log_bound: probability.ln() + self.bounds[target],
        };
        let mut partials: Vec<_> = tokens.map(partial).collect();
        self.steps += 1 + partials.len();
        partials.retain(|partial| partial.log_bound > IMPOSSIBLE);
        partials.sort_by_key(|partial| partial.rest);
        partials
    }

    /// Each round leaves true bounds, so this may end at any point.
    fn tighten_bounds(&mut self) {
        let states = self.model.reachable();
        let mut improved = true;
        while std::mem::take(&mut improved) && self.steps < MAX_STEPS / 4 {
            for &state in states.iter().rev() {
                if self.steps >= MAX_STEPS / 4 {
                    break;
                }
                let (row, pieces) = (self.model.row(state), &self.scorer.pieces);
                let partials = self.partials(
                    row.iter().map(|edge| (pieces.get(edge.symbol), edge.target, edge.probability)),
                );
                let silent = partials.partition_point(|partial| partial.rest.is_empty());
                let ending = log_add(self.model.stop(state).ln(), bound(&partials[..silent]));
                let bound = bound(&partials).max(ending);
                improved |= bound < self.bounds[state.index()] - TIE;
                self.bounds[state.index()] = bound.min(self.bounds[state.index()]);
            }
        }
        self.steps = 0;
    }

    fn run(mut self, count: usize) -> Result<LikelyTexts, PatternError> {
        let progress = vec![Pattern::START; self.patterns.len()];
        self.prefixes.push(Prefix {
            parent: None,
            added: &[],
            progress,
            log_bound: 0.0,
            reached: None,
        });
        self.extend(0, 0.0, self.scorer.start())?;
        let mut texts = Vec::new();
        while texts.len() < count {
            if self.steps > MAX_STEPS {
                return Ok(LikelyTexts { texts, cut_short: true });
            }
            let Some((_, at)) = self.open.pop() else { break };
            let Prefix { parent, added, log_bound, .. } = self.prefixes[at];
            if added.is_empty() {
                texts.push(LikelyText { bytes: self.text(at), log_probability: log_bound });
                continue;
            }
            let before = parent.and_then(|parent| self.prefixes[parent].reached.as_deref());
            let (log_before, position) = before.expect("only an extended prefix has children");
            let (probability, position) = self.scorer.advance(position, added);
            self.extend(at, log_before + probability.ln(), position)?;
        }
        Ok(LikelyTexts { texts, cut_short: false })
    }

    /// Opens a prefix's children: one for each byte that can come next, and the text that ends there.
    fn extend(
        &mut self,
        at: usize,
        log_probability: f64,
        position: Position,
    ) -> Result<(), PatternError> {
        let tokens = position.spellings.tokens(&self.scorer.pieces);
        let partials = self.partials(tokens.map(|(token, p, rest)| (rest, token.link, p)));
        self.steps += PREFIX_STEPS + position.work + position.spellings.row_count();
        let (parent, before) = (Some(at), std::mem::take(&mut self.prefixes[at].progress));
        for group in partials.chunk_by(|a, b| a.rest[0] == b.rest[0]).rev() {
            // The child takes all the bytes that the group's tokens share.
            let (first, last) = (group[0].rest, group[group.len() - 1].rest);
            let added = &first[..first.iter().zip(last).take_while(|(a, b)| a == b).count()];
            let patterns = self.patterns.iter_mut().zip(&before);
            let steps = patterns.map(|(pattern, &state)| pattern.step(state, added));
            if let Some(progress) = steps.collect::<Result<_, _>>()? {
                let log_bound = log_probability + bound(group);
                self.add(Prefix { parent, added, progress, log_bound, reached: None });
            }
        }
        let log_bound = log_probability + position.stop.ln();
        self.prefixes[at].reached = Some(Box::new((log_probability, position)));
        for (pattern, &state) in self.patterns.iter_mut().zip(&before) {
            if !pattern.accepts(state)? {
                return Ok(());
            }
        }
        self.add(Prefix { parent, added: &[], progress: Vec::new(), log_bound, reached: None });
        Ok(())
    }

    fn add(&mut self, prefix: Prefix<'a>) {
        if prefix.log_bound > IMPOSSIBLE {
            self.steps += PREFIX_STEPS;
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

/// The logarithm of the most that one text can get from these sorted tokens. It can use several only
/// if each starts with the one before, as `a`, `ab` and `abc` do.
fn bound(partials: &[Partial<'_>]) -> f64 {
    let (mut best, mut nested) = (IMPOSSIBLE, Vec::<(&[u8], f64)>::new());
    for partial in partials {
        while nested.pop_if(|(rest, _)| !partial.rest.starts_with(rest)).is_some() {}
        let sum = log_add(partial.log_bound, nested.last().map_or(IMPOSSIBLE, |outer| outer.1));
        nested.push((partial.rest, sum));
        best = best.max(sum);
    }
    best
}

/// ln(eᵃ + eᵇ).
fn log_add(a: f64, b: f64) -> f64 {
    let (low, high) = if a < b { (a, b) } else { (b, a) };
    if low == IMPOSSIBLE { high } else { high + (low - high).exp().ln_1p() }
}
