//! An evaluation as HTML, with no script and nothing to fetch.

use pdfa_core::internal::{Priority, counted, markup};
use pdfa_core::job::Spelling;

use super::bars::{Column, SCALE, bar, histograms};
use super::wording::{Rows, what_follows};
use crate::audit::evaluation::plain;
use crate::audit::{Audit, Evaluation, Probability, Sides, Status, Trial};

const TWO_SIDES: [Column; 2] = [
    ("constrained", "Constrained", |sides| sides.constrained),
    ("conditioned", "Conditioned", |sides| sides.conditioned),
];
const ONE_SIDE: [Column; 1] = [("conditioned", "Probability", |sides| sides.constrained)];

const SIDES_LEGEND: &str = "<b class=constrained>Constrained</b> is what a decoder samples, with \
    each step masked and normalised. <b class=conditioned>Conditioned</b> is the model's own \
    preference among the allowed texts. ";
const BARS_LEGEND: &str = "A bar is solid up to its lower bound, and pale up to its upper bound.";
const DRAWS_LEGEND: &str = " A mark shows an estimate from draws, with its 95% interval.";
const EXTRACTED: &str =
    "The source is an extracted model. The bounds are on it, not on the model that it came from.";

impl Evaluation {
    /// A whole page.
    pub fn page(&self, spelling: Spelling) -> String {
        format!(
            "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
             <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
             <meta name=color-scheme content=\"light dark\">\n<title>Audit of {}</title>\n{}</html>\n",
            markup(&self.description.source),
            self.fragment(spelling)
        )
    }

    /// The page as one element, for a notebook. Its style reaches nothing outside it.
    pub fn fragment(&self, spelling: Spelling) -> String {
        let style = include_str!("page.css");
        let mut html = format!(
            "<div class=pdfa-audit>\n<style>\n{style}</style>\n<h1>What the model says</h1>\n"
        );
        if self.is_of_extracted_model {
            html += &warning(EXTRACTED);
        }
        html += &match (self.prompts, &self.trials[..]) {
            (None, [only]) => self.article(only, spelling),
            _ => self.overview(spelling),
        };
        html + "</div>\n"
    }

    fn columns(&self) -> &'static [Column] {
        if self.has_two_sides() { &TWO_SIDES } else { &ONE_SIDE }
    }

    fn legend(&self) -> String {
        let sides = if self.has_two_sides() { SIDES_LEGEND } else { "" };
        let draws = if self.audits().any(|audit| audit.draws > 0) { DRAWS_LEGEND } else { "" };
        format!("<p class=legend>{sides}{BARS_LEGEND}{draws}</p>\n")
    }

    /// All that the figures of every prompt depend on.
    fn settings(&self) -> Vec<(&str, Option<String>)> {
        let (description, request) = (&self.description, &self.options.request);
        let cut = |length| format!("Each text is cut after {}", counted(length, "symbol"));
        let mut thens = Vec::from_iter(self.audits().filter_map(|audit| audit.description.then));
        thens.dedup();
        let then = thens.first().filter(|_| thens.len() == 1).map(|&it| what_follows(it).into());
        vec![
            ("Model", Some(description.source.clone())),
            ("Constraint", description.constraint.clone().or(Some("none".to_owned()))),
            ("Then", then),
            ("Decoding", description.decoding.clone()),
            ("Symbols", request.symbols.as_ref().map(|symbols| format!("{symbols:?}"))),
            ("Truncated", self.options.truncate.map(cut)),
        ]
    }

    /// The summary, and then each prompt's own article, folded.
    fn overview(&self, spelling: Spelling) -> String {
        let (summary, labels) = (self.summary(), self.prompt_labels(100));
        let mut html = String::from_iter(self.warnings(&summary).iter().map(|it| warning(it)));
        let finding = |it: &String| format!("<p class=finding>{}</p>\n", prose(it));
        html.extend(self.findings(&summary).iter().map(finding));
        html += &list("What to change", "ul", self.common_advice(spelling));
        html += &(facts(self.settings()) + &self.legend());

        let heading = |(at, trial): (usize, &Trial)| {
            let tag = match trial.is_changed() {
                _ if trial.audit.is_err() => "<mark>failed</mark> ",
                Some(true) => "<mark>changed</mark> ",
                _ => "",
            };
            format!("{tag}<b>{}</b> {}", markup(&trial.name(at)), markup(&labels[at]))
        };
        let headings = Vec::from_iter(self.trials.iter().enumerate().map(heading));
        html += &format!("<h2>Likeliest answers</h2>\n<table class=answers>\n{}", self.head(""));
        for (trial, heading) in self.trials.iter().zip(&headings) {
            let span = self.columns().len() + 1;
            html += &format!("<tbody><tr><th colspan={span} scope=rowgroup>{heading}\n");
            if let Err(error) = &trial.audit {
                html += &format!("<tr><td colspan={span}>{}\n", markup(error.explain(spelling)));
            }
            for line in self.lines(trial) {
                let class = if line.is_changed { " class=changed" } else { "" };
                html += &format!("<tr{class}><th scope=row>{}", markup(&line.subject));
                if !line.expected.is_empty() {
                    html += &format!(" <small>expected {}</small>", markup(&line.expected));
                }
                for at in 0..self.columns().len() {
                    let wrong = if line.is_wrong[at] { " <small>wrong</small>" } else { "" };
                    html += &format!("<td>{}{wrong}\n", markup(&line.sides[at]));
                }
            }
        }
        html += "</table>\n<h2>Each prompt</h2>\n";
        for (trial, heading) in self.trials.iter().zip(&headings) {
            let article = self.article(trial, spelling);
            html += &format!("<details><summary>{heading}</summary>\n{article}</details>\n");
        }
        html
    }

    fn article(&self, trial: &Trial, spelling: Spelling) -> String {
        let (is_alone, prompt) = (self.prompts.is_none(), &trial.example.prompt);
        let mut known = if is_alone { self.settings() } else { Vec::new() };
        known.insert(
            known.len().min(1),
            ("Prompt", (!prompt.is_empty()).then(|| prompt.to_string())),
        );
        let carried = trial.example.fields.iter();
        known.extend(carried.map(|(name, value)| (&**name, Some(plain(value).into_owned()))));
        let audit = match &trial.audit {
            Ok(audit) => audit,
            Err(error) => return warning(error.explain(spelling)) + &facts(known),
        };
        let Audit { valid, distance, status, .. } = audit;
        let valid = format!("{valid} of the unmasked model's probability");
        known.extend(
            (!is_alone).then(|| ("Then", audit.description.then.map(|it| what_follows(it).into()))),
        );
        known.push(("Valid", audit.description.constraint.is_some().then_some(valid)));
        let distance = format!("{distance} between the two sides, in L1 (0 to 2)");
        known.push(("Distance", self.has_two_sides().then_some(distance)));

        let mut html = "<article>\n".to_owned();
        if *status != Status::Settled {
            html += &warning(&format!("These figures are {status}."));
        }
        html += &facts(known);
        html += &list("What to change", "ul", trial.advice.iter().map(|it| it.explain(spelling)));
        html.extend(is_alone.then(|| self.legend()));
        html += &self.figures(audit);
        html +=
            &list("Where the mask bends most", "ol", audit.bends.iter().map(|it| it.to_string()));
        let draws = match audit.draws {
            0 => String::new(),
            count => format!(" and {}, with seed {}", counted(count, "draw"), self.options.seed),
        };
        let queries = counted(audit.queries, "query");
        html + &format!("<footer>{queries}{draws}; {status}.</footer>\n</article>\n")
    }

    fn figures(&self, audit: &Audit) -> String {
        let mut html = self.table("Events", audit.event_rows(), None);
        for field in &audit.fields {
            let has_others = self.value_count(&field.name) != Some(field.values.len());
            html += &self.distribution(&field.to_string(), field.rows(), has_others);
        }
        html += &histograms(&audit.histogram, self.columns());
        if !audit.texts.is_empty() {
            html += &self.distribution(
                "Likeliest texts found",
                audit.text_rows(),
                audit.unlisted > 0.0,
            );
        }
        html.extend(audit.caveat().map(|caveat| format!("<p>{caveat}.</p>\n")));
        html
    }

    /// Rows that exclude each other. Numbers go in their order.
    fn distribution(&self, title: &str, mut rows: Rows, has_others: bool) -> String {
        let number = |label: &str| {
            label.trim_matches('␣').parse().ok().filter(|it: &f64| it.is_finite()).map(Priority)
        };
        let is_number =
            |label: &str| number(label).is_some() || ["null", "(absent)"].contains(&label);
        if rows.iter().all(|row| is_number(&row.0)) {
            rows.sort_by_key(|row| number(&row.0).ok_or(()));
        }
        let [constrained, conditioned] =
            TWO_SIDES.map(|column| Probability::rest(rows.iter().map(|row| column.2(&row.1))));
        let has_others = has_others && constrained.high.max(conditioned.high) > 1e-12;
        self.table(title, rows, has_others.then_some(Sides { constrained, conditioned }))
    }

    fn table(&self, title: &str, rows: Rows, others: Option<Sides>) -> String {
        if rows.is_empty() && others.is_none() {
            return String::new();
        }
        let mut html = format!("<h2>{}</h2>\n<table>\n{}<tbody>\n", prose(title), self.head(SCALE));
        let rows = rows.into_iter().map(|(label, sides)| (markup(&label), sides));
        for (label, sides) in rows.chain(others.map(|it| ("<i>all others</i>".to_owned(), it))) {
            html += &format!("<tr><th scope=row>{label}");
            for (class, _, side) in self.columns() {
                html += &format!("<td class={class}>{}{}\n", bar(side(&sides)), side(&sides));
            }
        }
        html + "</table>\n"
    }

    /// The headings of the columns, each above `scale`.
    fn head(&self, scale: &str) -> String {
        let heading =
            |(class, name, _): &Column| format!("<th class={class} scope=col>{name}{scale}");
        format!("<thead><tr><td>{}\n", String::from_iter(self.columns().iter().map(heading)))
    }
}

fn warning(sentence: &str) -> String {
    format!("<p class=warning>{}</p>\n", prose(sentence))
}

fn facts(facts: Vec<(&str, Option<String>)>) -> String {
    let fact = |(name, value): (_, Option<String>)| {
        Some(format!("<dt>{}<dd>{}</dd>\n", markup(name), markup(&value?)))
    };
    format!("<dl>\n{}</dl>\n", String::from_iter(facts.into_iter().filter_map(fact)))
}

/// Sentences under a heading, or nothing if there are none.
fn list(title: &str, tag: &str, sentences: impl IntoIterator<Item = String>) -> String {
    let items = String::from_iter(sentences.into_iter().map(|it| format!("<li>{}\n", prose(&it))));
    if items.is_empty() { items } else { format!("<h2>{title}</h2>\n<{tag}>\n{items}</{tag}>\n") }
}

/// A sentence, with what it has between backticks as code.
fn prose(sentence: &str) -> String {
    let parts = sentence.split('`').map(markup).enumerate();
    parts
        .map(|(at, part)| if at % 2 == 1 { format!("<code>{part}</code>") } else { part })
        .collect()
}
