//! Turning the hypothesis into a model: each open edge goes to the nearest state that has the
//! right state of the guide.

use hashbrown::HashMap;
use pdfa_core::{Distribution, Edge, Outcome, Pdfa, PdfaBuilder, StateId, Symbol};
use pdfa_oracles::cache::AnswerId;
use pdfa_oracles::equivalence::{ClassId, EdgeId};
use pdfa_oracles::guide::{GuideState, reweigh};
use pdfa_oracles::language_model::PrefixId;
use pdfa_oracles::{ModelError, PrefixTrie};

use crate::sift::Sifter;
use crate::stand_in::StandIns;
use crate::tree::Tree;
use crate::{Algorithm, Error};

/// The most symbols of history that nearness looks at.
const HISTORY: usize = 4;
/// About how many probabilities may be compared in all, in search of the nearest distributions.
const COMPARISONS: usize = 200_000_000;
/// The same under a deadline.
const HURRIED_COMPARISONS: usize = 20_000_000;

/// A state of the guide, and the last few symbols of a string, latest first.
type Context = (GuideState, [Option<Symbol>; HISTORY]);

/// The contexts of a string that has one more symbol than `before`, longest first.
fn contexts(
    trie: &PrefixTrie,
    last: Option<(PrefixId, Symbol)>,
    guide: GuideState,
) -> impl Iterator<Item = Context> {
    let mut steps = std::iter::successors(last, |step| trie.split_last(step.0));
    let history: [Option<Symbol>; HISTORY] =
        std::array::from_fn(|_| steps.next().map(|step| step.1));
    (0..=HISTORY)
        .rev()
        .map(move |kept| (guide, std::array::from_fn(|at| history[at].filter(|_| at < kept))))
}

/// The learned states, indexed to find the nearest one.
struct Neighbours {
    by_guide: HashMap<GuideState, Vec<StateId>>,
    by_context: HashMap<Context, StateId>,
    /// Many edges may have one distribution, so each one's closest state is found once.
    by_answer: HashMap<(AnswerId, GuideState), Option<StateId>>,
    /// How many probabilities may be compared for one distribution.
    effort: usize,
}

impl Neighbours {
    fn new(sifter: &Sifter<'_>, states: &[StateId]) -> Self {
        let trie = sifter.teacher.cache.trie();
        let (mut by_guide, mut by_context) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        let mut likeliest_first = states.to_vec();
        let log_probability = |state: StateId| sifter.states[state.index()].log_probability;
        likeliest_first.sort_by(|&a, &b| log_probability(b).total_cmp(&log_probability(a)));
        for state in likeliest_first {
            let guide = sifter.states[state.index()].guide;
            by_guide.entry(guide).or_default().push(state);
            for context in contexts(trie, trie.split_last(sifter.hypothesis.access(state)), guide) {
                by_context.entry(context).or_insert(state);
            }
        }
        let distributions = sifter.parked.clamp(1, sifter.teacher.cache.answer_count());
        let is_hurried = sifter.teacher.cache.budget.deadline.is_some();
        Self {
            by_guide,
            by_context,
            by_answer: HashMap::new(),
            effort: if is_hurried { HURRIED_COMPARISONS } else { COMPARISONS } / distributions,
        }
    }

    /// The more is known of an edge's string, the better the guess: the leaf that it was last in,
    /// else the closest distribution, else the longest shared history.
    fn nearest(&mut self, sifter: &Sifter<'_>, edge: EdgeId) -> Option<StateId> {
        let (notes, cache) = (&sifter.edges[edge.index()], &sifter.teacher.cache);
        if notes.node != Tree::ROOT && is_real(sifter, sifter.tree.eldest(notes.node)) {
            return Some(sifter.tree.eldest(notes.node));
        }
        if let Some(answer) = sifter.string(edge).and_then(|string| cache.answer_id(string))
            && let Some(own) = cache.answer(answer)
        {
            return *self.by_answer.entry((answer, notes.guide)).or_insert_with(|| {
                let most = self.effort / (own.next().len() + 1) + 1;
                let candidates = self.by_guide.get(&notes.guide)?.iter().take(most);
                let distances =
                    candidates.map(|&state| (own.l1(distribution(sifter, state)), state));
                distances.min_by(|a, b| a.0.total_cmp(&b.0)).map(|nearest| nearest.1)
            });
        }
        let last = (sifter.hypothesis.access(notes.source), sifter.hypothesis.symbol(edge));
        contexts(cache.trie(), Some(last), notes.guide)
            .find_map(|context| self.by_context.get(&context).copied())
    }
}

/// The baselines have a state for the strings that nothing can follow, which is not a real one.
fn is_real(sifter: &Sifter<'_>, state: StateId) -> bool {
    sifter.hypothesis.class(state) != ClassId::NOTHING
}

fn distribution<'s>(sifter: &'s Sifter<'_>, state: StateId) -> &'s Distribution {
    sifter
        .teacher
        .cache
        .distribution(sifter.hypothesis.access(state))
        .expect("a real state has a distribution")
}

pub(crate) fn close(sifter: &mut Sifter<'_>) -> Result<Pdfa, Error> {
    let states: Vec<StateId> =
        sifter.hypothesis.states().filter(|&state| is_real(sifter, state)).collect();
    let mut renamed = vec![None; sifter.hypothesis.state_count()];
    for (index, state) in states.iter().enumerate() {
        renamed[state.index()] = Some(StateId::new(index));
    }
    let mut builder = PdfaBuilder::new(sifter.teacher.cache.model().alphabet().clone());
    let (mut neighbours, mut stand_ins) = (None, StandIns::default());
    for (index, &state) in states.iter().enumerate() {
        stand_ins.note_learned(sifter.states[state.index()].guide, StateId::new(index));
    }
    for &state in &states {
        let next = distribution(sifter, state);
        let edges = sifter.hypothesis.edges(state).filter_map(|edge| {
            let symbol = sifter.hypothesis.symbol(edge);
            let probability = next.probability(Outcome::Symbol(symbol));
            let target = match sifter
                .hypothesis
                .target(edge)
                .and_then(|target| renamed[target.index()])
            {
                target if probability == 0.0 => {
                    target.filter(|_| sifter.algorithm == Algorithm::Qnt)?
                }
                Some(target) => target,
                None => {
                    let neighbours =
                        neighbours.get_or_insert_with(|| Neighbours::new(sifter, &states));
                    let nearest =
                        neighbours.nearest(sifter, edge).and_then(|state| renamed[state.index()]);
                    nearest.unwrap_or_else(|| stand_ins.state_for(sifter.edges[edge.index()].guide))
                }
            };
            Some(Edge { symbol, target, probability })
        });
        builder.add_state(next.stop(), edges, None);
    }
    let mut classes: Vec<ClassId> =
        states.iter().map(|&state| sifter.hypothesis.class(state)).collect();
    if stand_ins.are_needed() {
        states.iter().for_each(|&state| stand_ins.note_distribution(distribution(sifter, state)));
    }
    let guide = sifter.teacher.cache.guide();
    let is_guided = guide.is_some();
    if let Some(guide) = guide {
        let added = stand_ins.add_to(&mut builder, guide)?;
        classes.extend(added.iter().map(|distribution| sifter.teacher.classify(distribution)));
    }
    let model = builder.build().map_err(ModelError::failed)?;
    let model = model.with_separator(sifter.teacher.cache.model().separator());
    if sifter.teacher.cache.is_unmasked() {
        return condition(sifter, &states, &model);
    }
    // The tree tells all its leaves apart, but by the guide's states too, and by edges that are open.
    if sifter.algorithm == Algorithm::Qnt || !(is_guided || neighbours.is_some()) {
        return Ok(model);
    }
    Ok(model.quotient(|state| classes[state.index()]).map_err(ModelError::failed)?)
}

/// Pushes the chance of keeping to the constraint back along the edges of the masked model, whose
/// first states are the learned ones. A stand-in keeps to it as often as those do on average.
fn condition(sifter: &mut Sifter<'_>, learned: &[StateId], masked: &Pdfa) -> Result<Pdfa, Error> {
    let known = |&state: &StateId| sifter.mass(sifter.hypothesis.access(state)).known;
    let mut valid: Vec<f64> = learned.iter().map(known).collect();
    let logs: Vec<f64> =
        valid.iter().filter(|&&share| share > 0.0).map(|share| share.ln()).collect();
    valid.resize(masked.state_count(), (logs.iter().sum::<f64>() / logs.len().max(1) as f64).exp());
    let model = reweigh(masked, &valid).map_err(|error| match error {
        ModelError::NothingAllowed(_) => Error::NothingValid,
        error => error.into(),
    })?;
    let class = |state| sifter.teacher.classify(&model.distribution(state));
    Ok(model.quotient(class).map_err(ModelError::failed)?)
}
