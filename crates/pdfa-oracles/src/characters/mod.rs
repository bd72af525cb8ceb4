//! A language model over tokens as one over the bytes of its text.
//!
//! The probability of a text is a sum over all the ways to cut it into tokens, and they are too
//! many to ask about. So this is a beam search along the text, after Vieira et al., *From language
//! models over tokens to language models over characters*. What falls out of the beam is open mass.
//! A byte that the model's pattern forces is certain, and costs no query.

mod beam;

use std::rc::Rc;

use hashbrown::HashMap;
use pdfa_core::characters::Pieces;
pub use pdfa_core::characters::bytes;
use pdfa_core::{Alphabet, Distribution, Outcome};

use crate::budget::{Budget, Run};
use crate::cache::{Asking, MAX_BATCH, PrefixCache};
use crate::guide::GuideState;
use crate::language_model::{PrefixId, PrefixMap, Probabilities, Prompt};
use crate::{Decoding, Guide, LanguageModel, ModelError, PatternGuide, PrefixTrie, Query};
use beam::Beam;

/// The least and the most width of a beam, and the budget of queries that buys one more.
const WIDTHS: (usize, usize) = (64, 4_096);
const QUERIES_PER_WIDTH: usize = 256;
/// Once the beams that are kept have this many new probabilities, older ones are dropped.
const KEPT_PROBABILITIES: usize = 6_000_000;
/// About the most probabilities in one batch of the model's answers.
const BATCH_PROBABILITIES: usize = 1_200_000;

/// A model whose symbols are the [`bytes`] of another's texts. Put it outside any guide, decoding
/// and cache file.
///
/// [`evaluate`](LanguageModel::evaluate) gives estimates, from the likeliest ways to cut the text.
/// [`probabilities`](LanguageModel::probabilities) gives what is certain, and how much is open.
pub struct Characters<'m> {
    /// The model over tokens, with the sequences of tokens that have been asked about.
    tokens: PrefixCache<'m>,
    alphabet: Alphabet,
    pieces: Pieces,
    /// The model's pattern over bytes, and each text's state in it.
    guide: Option<PatternGuide>,
    guide_states: PrefixMap<Option<GuideState>>,
    /// The most sequences of tokens that are followed from one text.
    width: usize,
    /// The texts that have been asked about.
    texts: PrefixTrie,
    own_texts: PrefixMap<PrefixId>,
    /// The beams after recent texts, and after older ones.
    beams: [HashMap<PrefixId, Rc<Beam>>; 2],
    recent_probabilities: usize,
    /// The most probabilities in one of the model's answers.
    widest: usize,
}

/// The way to a text's beam.
struct Way {
    /// The beam after the longest start of the text that has one.
    beam: Option<Rc<Beam>>,
    /// The longer starts, from the whole text down.
    missing: Vec<PrefixId>,
}

impl<'m> Characters<'m> {
    /// Wraps a model. A large budget of queries widens the beam, and once the run ends it gives up.
    pub fn new(mut model: impl LanguageModel + 'm, run: &Run) -> Result<Self, ModelError> {
        let (alphabet, budget) = (bytes(), run.budget());
        let regex = model.guide().and_then(|guide| guide.regex().map(str::to_owned));
        let guide = regex.map(|regex| PatternGuide::within(&regex, &alphabet, "", budget));
        Ok(Self {
            pieces: Pieces::new(model.alphabet(), model.separator()),
            tokens: PrefixCache::asking(model, Asking::Bounded).within(run.clock()),
            alphabet,
            guide: guide.transpose()?,
            guide_states: PrefixMap::new(Some(GuideState::START)),
            width: (budget.queries.unwrap_or(0) / QUERIES_PER_WIDTH).clamp(WIDTHS.0, WIDTHS.1),
            texts: PrefixTrie::default(),
            own_texts: PrefixMap::new(PrefixTrie::ROOT),
            beams: Default::default(),
            recent_probabilities: 0,
            widest: 1,
        })
    }

    /// The answer after a text, if the pattern leaves no choice there.
    fn forced(&mut self, text: PrefixId) -> Result<Option<Probabilities>, ModelError> {
        let Some(guide) = &mut self.guide else { return Ok(None) };
        let state = self.guide_states.get::<ModelError>(&self.texts, text, |state, byte| {
            let Some(state) = state else { return Ok(None) };
            Ok(guide.row(state)?.step(byte).map(|step| step.1))
        })?;
        let Some(state) = state else { return Ok(Some(Probabilities::default())) };
        let row = guide.row(state)?;
        Ok((row.symbols.len() + usize::from(row.stop > 0.0) == 1).then(|| {
            let next = row.symbols.iter().map(|&byte| (byte, 1.0)).collect();
            Probabilities { stop: row.stop, next, ..Probabilities::default() }
        }))
    }

    /// Takes as many texts or sequences of tokens as may be worked on at once.
    fn take_batch<'a, T>(&self, rest: &mut &'a [T]) -> Option<&'a [T]> {
        let size = (BATCH_PROBABILITIES / self.widest).clamp(1, MAX_BATCH);
        rest.split_off(..size.min(rest.len())).filter(|batch| !batch.is_empty())
    }

    fn way_to(&self, text: PrefixId) -> Way {
        let mut missing = Vec::new();
        for start in std::iter::successors(Some(text), |&at| Some(self.texts.split_last(at)?.0)) {
            if let Some(beam) = self.beams.iter().find_map(|beams| beams.get(&start)) {
                return Way { beam: Some(Rc::clone(beam)), missing };
            }
            missing.push(start);
        }
        Way { beam: None, missing }
    }

    /// The beams after these texts. Each comes from the beam one byte shorter, so they are made in
    /// rounds, and the model is asked about each round's tokens together.
    fn beams_after(&mut self, texts: &[PrefixId]) -> Result<Vec<Rc<Beam>>, ModelError> {
        let mut ways: Vec<Way> = texts.iter().map(|&text| self.way_to(text)).collect();
        loop {
            let (mut places, mut round) = (HashMap::new(), Vec::new());
            for Way { beam, missing } in &ways {
                let Some(&text) = missing.last() else { continue };
                places.entry(text).or_insert_with(|| {
                    round.push(match beam.as_ref().zip(self.texts.split_last(text)) {
                        Some((before, (_, byte))) => before.after(byte.index() as u8, &self.pieces),
                        None => Beam::first(),
                    });
                    round.len() - 1
                });
            }
            if round.is_empty() {
                return Ok(ways.into_iter().filter_map(|way| way.beam).collect());
            }
            self.settle(&mut round)?;
            if self.recent_probabilities > KEPT_PROBABILITIES {
                self.beams = [HashMap::new(), std::mem::take(&mut self.beams[0])];
                self.recent_probabilities = 0;
            }
            self.recent_probabilities += round.iter().map(Beam::size).sum::<usize>();
            let round: Vec<_> = round.into_iter().map(Rc::new).collect();
            for Way { beam, missing } in &mut ways {
                let Some(text) = missing.pop() else { continue };
                let made = beam.insert(Rc::clone(&round[places[&text]]));
                self.beams[0].insert(text, Rc::clone(made));
            }
        }
    }

    /// Asks what follows each beam's sequences of tokens that end just where its text does.
    fn settle(&mut self, beams: &mut [Beam]) -> Result<(), ModelError> {
        loop {
            let mut asked = Vec::new();
            for (at, beam) in beams.iter_mut().enumerate() {
                let arrivals = beam.take_arrivals(self.width, &self.pieces, self.tokens.trie_mut());
                asked.extend(arrivals.into_iter().map(|(tokens, weight)| (at, tokens, weight)));
            }
            if asked.is_empty() {
                return Ok(());
            }
            let mut rest = &asked[..];
            while let Some(batch) = self.take_batch(&mut rest) {
                let sequences: Vec<_> = batch.iter().map(|asked| asked.1).collect();
                let answers = self.tokens.evaluate(&sequences)?;
                for (&(at, tokens, weight), answer) in batch.iter().zip(answers) {
                    let Some(answer) = answer else { continue };
                    self.recent_probabilities += answer.next.next().len();
                    self.widest = self.widest.max(answer.next.next().len());
                    beams[at].add(tokens, weight, &answer, &self.pieces);
                }
            }
        }
    }
}

impl LanguageModel for Characters<'_> {
    fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    fn separator(&self) -> &str {
        ""
    }

    fn identity(&self) -> String {
        format!("{}, as characters", self.tokens.model().identity())
    }

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        let answers = self.probabilities(prefixes, queries, 1.0)?.into_iter();
        Ok(answers.map(|answer| Distribution::from_weights(answer.stop, answer.next)).collect())
    }

    fn probabilities(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<Probabilities>, ModelError> {
        if !Decoding::default().with_temperature(temperature).is_ok_and(|own| own.is_plain()) {
            return Err(ModelError::failed("a temperature applies to tokens, not to characters"));
        }
        let (mut answers, mut texts) = (Vec::new(), Vec::new());
        for query in queries {
            let own = |text, byte| Ok::<_, ModelError>(self.texts.child(text, byte));
            let text = self.own_texts.get(prefixes, query.prefix, own)?;
            answers.push(self.forced(text)?);
            texts.extend(answers[answers.len() - 1].is_none().then_some(text));
        }
        let (mut rest, mut computed) = (&texts[..], Vec::new());
        while let Some(batch) = self.take_batch(&mut rest) {
            let beams = self.beams_after(batch)?;
            computed.extend(beams.iter().map(|beam| beam.next_bytes(&self.pieces)));
        }
        let mut computed = computed.into_iter();
        let complete = |(forced, query): (Option<Probabilities>, &Query<'_>)| {
            let mut answer = forced.or_else(|| computed.next()).unwrap_or_default();
            if let Some(allowed) = query.allowed {
                answer.next.retain(|entry| allowed.contains(Outcome::Symbol(entry.0)));
                answer.stop *= f64::from(allowed.stop);
            }
            answer
        };
        Ok(answers.into_iter().zip(queries).map(complete).collect())
    }

    fn is_partial(&self) -> bool {
        true
    }

    fn inner_queries(&self) -> usize {
        self.tokens.queries()
    }

    fn limit_inner_queries(&mut self, most: usize) {
        let queries = Some(self.tokens.queries().saturating_add(most));
        self.tokens.set_budget(Budget { queries, ..self.tokens.run.budget().clone() });
    }

    fn set_prompt(&mut self, prompt: &Prompt) -> Result<(), ModelError> {
        self.beams = Default::default();
        self.tokens.set_prompt(prompt)
    }

    fn guide(&mut self) -> Option<&mut dyn Guide> {
        Some(self.guide.as_mut()?)
    }
}
