//! An evaluation as JSON.

use pdfa_core::job::Spelling;
use serde_json::{Map, Value, json};

use crate::audit::evaluation::{Evaluation, Trial, carried_name};

/// The keys that only some lines have. No line carries a prompt's field under one of them.
const OPTIONAL_KEYS: &str = "summary error budget fields advice texts unlisted events valid \
    distance queries draws bends answers changed";

impl Evaluation {
    /// An object for each prompt that was reached. With several prompts, the first object opens
    /// with the [`summary`](Self::summary), so that object N is still that of prompt N.
    pub fn json_lines(&self, spelling: Spelling) -> impl Iterator<Item = Value> {
        self.trials.iter().enumerate().map(move |(at, trial)| {
            let (mut line, own) = (Map::new(), self.own_fields(trial, spelling));
            if at == 0 && self.prompts.is_some() {
                line.insert("summary".to_owned(), json!(self.summary()));
            }
            for (name, value) in &trial.example.fields {
                let is_taken = |name: &str| {
                    OPTIONAL_KEYS.split(' ').any(|key| key == name)
                        || own.contains_key(name)
                        || line.contains_key(name)
                };
                line.insert(carried_name(name, is_taken), value.clone());
            }
            line.extend(own);
            line.into()
        })
    }

    fn own_fields(&self, trial: &Trial, spelling: Spelling) -> Map<String, Value> {
        let mut line = match &trial.audit {
            Ok(audit) => json!(audit),
            Err(_) => json!(self.description),
        };
        if let Err(error) = &trial.audit {
            line["prompt"] = json!(trial.example.prompt);
            line["then"] = Value::Null;
            line["status"] = "failed".into();
            line["error"] = error.explain(spelling).into();
        } else {
            line["answers"] = json!(trial.answers);
            line["changed"] = json!(trial.is_changed());
            line["advice"] = trial.advice.iter().map(|advice| advice.explain(spelling)).collect();
        }
        line.as_object_mut().map(std::mem::take).unwrap_or_default()
    }
}
