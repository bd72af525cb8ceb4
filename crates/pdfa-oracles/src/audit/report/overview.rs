//! What an evaluation opens with, in words that the text and the page share.

use pdfa_core::internal::{counted, grouped, percent, short};
use pdfa_core::job::Spelling;
use serde_json::Value;

use super::wording::{percentage, quoted, shown};
use crate::audit::evaluation::plain;
use crate::audit::{Accuracy, Advice, Evaluation, Probability, Score, Summary, Trial, Verdict};
use crate::language_model::Prompt;

/// One line of the table of answers.
pub(super) struct Line {
    /// The field or the event. It is empty for the whole text.
    pub subject: String,
    pub sides: [String; 2],
    /// Whether each side's answer is surely not the expected one.
    pub is_wrong: [bool; 2],
    pub expected: String,
    pub is_changed: bool,
}

impl Evaluation {
    /// A sentence for each way in which the results are less than what was asked for.
    pub(super) fn warnings(&self, summary: &Summary) -> Vec<String> {
        let Summary { prompts, failed, missing, unsettled, unusable_expected, .. } = *summary;
        let unusable = "`expected` is no answer that the constraint allows, or names no one field,";
        let counts = [
            (missing, "Incomplete: the run ended with no audit"),
            (failed, "The audit failed"),
            (unsettled, "The figures are not settled"),
            (unusable_expected, unusable),
        ];
        let sentence = |(count, what): (usize, &str)| {
            format!("{what} for {} of {}.", grouped(count), counted(prompts, "prompt"))
        };
        counts.into_iter().filter(|it| it.0 > 0).map(sentence).collect()
    }

    /// How many answers the constraint changes, and the accuracy.
    pub(super) fn findings(&self, summary: &Summary) -> Vec<String> {
        let mut findings = Vec::new();
        if self.has_two_sides() {
            let cause =
                self.options.request.constraint.as_ref().map_or("decoding", |_| "constraint");
            let (changed, audited) = (grouped(summary.changed), counted(summary.audited, "prompt"));
            let undecided = match summary.undecided {
                0 => String::new(),
                count => {
                    format!(", and may for {} more, where the figures do not tell", grouped(count))
                }
            };
            findings.push(format!(
                "The {cause} changes the likeliest answer for {changed} of {audited}{undecided}."
            ));
        }
        for Accuracy { field, prompts, constrained, conditioned } in &summary.accuracy {
            let score = |&Score { correct, undecided, low, high }: &Score| {
                let (least, most, all) =
                    (grouped(correct), grouped(correct + undecided), grouped(prompts));
                match undecided {
                    0 => format!("{} ({least} of {all})", percent(low)),
                    _ => format!(
                        "{} to {} ({least} to {most} of {all})",
                        percent(low),
                        percent(high)
                    ),
                }
            };
            let of = field.as_ref().map_or(String::new(), |name| format!(" of {}", quoted(name)));
            let (left, right) = (score(constrained), score(conditioned));
            findings.push(match self.has_two_sides() {
                true => format!("Accuracy{of}: {left} constrained, {right} conditioned."),
                false => format!("Accuracy{of}: {left}."),
            });
        }
        findings
    }

    /// The advice that most prompts have, each piece once.
    pub(super) fn common_advice(&self, spelling: Spelling) -> Vec<String> {
        const MOST: usize = 5;
        let mut counts: Vec<(&Advice, usize)> = Vec::new();
        for advice in self.trials.iter().flat_map(|trial| &trial.advice) {
            // Advice on a space is the same whichever text it names.
            let is_same = |other: &Advice| match advice {
                Advice::Reword { .. } => other == advice,
                _ => std::mem::discriminant(other) == std::mem::discriminant(advice),
            };
            match counts.iter_mut().find(|entry| is_same(entry.0)) {
                Some(entry) => entry.1 += 1,
                None => counts.push((advice, 1)),
            }
        }
        counts.sort_by_key(|entry| std::cmp::Reverse(entry.1));
        let sentence = |(advice, count): (&Advice, usize)| {
            format!("{} ({})", advice.explain(spelling), counted(count, "prompt"))
        };
        counts.into_iter().take(MOST).map(sentence).collect()
    }

    /// A short text for each prompt: its last message, less the long start and end that all share.
    pub(super) fn prompt_labels(&self, longest: usize) -> Vec<String> {
        let words = |trial: &Trial| {
            let text = match &trial.example.prompt {
                Prompt::Text(text) => text,
                Prompt::Chat(chat) => chat.messages.last().map_or("", |turn| &turn.content),
            };
            Vec::from_iter(text.split_whitespace().map(str::to_owned))
        };
        let prompts = Vec::from_iter(self.trials.iter().map(words));
        let room = prompts.iter().map(Vec::len).min().unwrap_or(0).saturating_sub(1);
        let is_long = prompts.iter().any(|words| words.join(" ").chars().count() > longest);
        let shared = |room: usize, word: fn(&[String], usize) -> &String| {
            let is_shared =
                |&at: &usize| prompts.iter().all(|it| word(it, at) == word(&prompts[0], at));
            Some((0..room).take_while(is_shared).count())
                .filter(|&n| is_long && n < room)
                .unwrap_or(0)
        };
        let start = shared(room + 1, |words, at| &words[at]);
        let end = shared(room + 1 - start, |words, at| &words[words.len() - 1 - at]);
        let label = |words: &Vec<String>| {
            let [before, after] = [start, end].map(|cut| if cut > 0 { "…" } else { "" });
            format!("{before}{}{after}", short(&words[start..words.len() - end].join(" "), longest))
        };
        prompts.iter().map(label).collect()
    }

    /// The lines of one prompt: its answers, and its events.
    pub(super) fn lines(&self, trial: &Trial) -> Vec<Line> {
        let events = trial.audit.iter().flat_map(|audit| &audit.events).map(|event| Line {
            subject: short(&event.pattern, 40),
            sides: [event.sides.constrained, event.sides.conditioned].map(brief),
            is_wrong: [false; 2],
            expected: String::new(),
            is_changed: false,
        });
        // In free text the search follows the events, and not the likeliest text.
        let has_answers = self.has_two_sides() || self.options.events.is_empty();
        let answers = trial.answers.iter().filter(|_| has_answers).map(|answer| {
            let sides = [&answer.constrained, &answer.conditioned];
            let verdict = |side: &Verdict| match &side.likeliest {
                None => "undecided".to_owned(),
                Some(it) => format!("{} {}", value(it.value.as_ref()), brief(it.probability)),
            };
            Line {
                subject: answer.field.as_ref().map_or(String::new(), |name| short(name, 40)),
                sides: sides.map(verdict),
                is_wrong: sides.map(|side| side.correct == Some(false)),
                expected: answer.expected.as_ref().map_or(String::new(), |it| value(Some(it))),
                is_changed: answer.changed == Some(true),
            }
        });
        answers.chain(events).collect()
    }
}

impl Trial {
    /// Its `id`, or else its number, from 1.
    pub(super) fn name(&self, at: usize) -> String {
        let id = self.example.fields.get("id").filter(|id| !id.is_null());
        id.map_or_else(|| (at + 1).to_string(), |id| short(&plain(id), 40))
    }
}

fn value(value: Option<&Value>) -> String {
    match value.map(plain) {
        None => "(absent)".to_owned(),
        Some(text) if text.is_empty() => pdfa_core::escape::EMPTY.to_owned(),
        Some(text) => shown(&text, 40),
    }
}

/// A probability in brackets: its estimate if it rests on draws, and else its bounds.
fn brief(probability: Probability) -> String {
    match probability.drawn_estimate() {
        Some((estimate, _)) => format!("(≈{})", percent(estimate)),
        None => format!("({})", percentage(probability)),
    }
}

impl Advice {
    /// What is wrong and what to do, with texts and options between backticks.
    pub fn explain(&self, spelling: Spelling) -> String {
        match self {
            Self::UseChatTemplate => format!(
                "This model has a chat template, and the prompt did not go through it. If it is a \
                 chat model, give the text as `{}`, or under \"user\" in a list of prompts.",
                spelling.option("user")
            ),
            Self::MoveSpace => "The prompt ends with a space, but a word's token starts with its \
                space. Drop it from the prompt, and start each allowed text with one."
                .to_owned(),
            Self::AddSpace(text) => format!(
                "The model wants a space after the prompt. Give each allowed text a leading space: \
                 {}, not {}.",
                quoted(&format!(" {text}")),
                quoted(text)
            ),
            Self::DropSpace(text) => format!(
                "The model starts its reply with no space. Drop the leading spaces: {}, not {}.",
                quoted(text.trim_start()),
                quoted(text)
            ),
            Self::AllowLineBreaks => format!(
                "The model wants a line break, and the schema allows only a space, as in Outlines. \
                 XGrammar and llguidance allow it; for those, give `{}`.",
                spelling.text("whitespace", r"\s*")
            ),
            Self::Reword { start, choice } => format!(
                "{} starts like something else: the model mostly means other text by {}, and the \
                 mask turns that into this answer. Reword it, or spell it as the model would, which may \
                 be with a capital letter.",
                choice.as_deref().map_or("An allowed answer".to_owned(), quoted),
                quoted(start)
            ),
        }
    }
}
