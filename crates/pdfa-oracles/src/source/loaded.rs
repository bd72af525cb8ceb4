//! A loaded model that can only be asked, and what it remembers from job to job.

use super::{Cache, Request};
use crate::budget::Run;
use crate::cache::CacheFile;
use crate::cache::file::Departure;
use crate::language_model::Prompt;
use crate::{LanguageModel, ModelError};

pub(super) struct Loaded {
    pub model: Box<dyn LanguageModel + Send>,
    /// The prompt and the symbols that the model has now. The prompt is `None` if it has none yet.
    pub prompt: Option<Prompt>,
    pub symbols: Option<Vec<String>>,
    pub answers: AnswerFile,
}

impl Loaded {
    /// Makes the model ready for a job. What has not changed since the last is not done again.
    pub fn prepare(&mut self, request: &Request, run: &Run) -> Result<(), ModelError> {
        self.model.watch(run);
        if self.symbols != request.symbols {
            self.model.set_symbols(request.symbols.as_deref())?;
            self.symbols.clone_from(&request.symbols);
            // A cache file is for one alphabet, so it must be checked again.
            self.answers.opened = None;
        }
        if self.prompt.as_ref() != Some(&request.prompt) {
            self.model.set_prompt(&request.prompt)?;
            self.prompt = Some(request.prompt.clone());
        }
        Ok(())
    }
}

/// The cache file that each job's model is put behind, if there is one.
///
/// The first job opens it, and it is refused if its header is from another model, prompt or guide.
/// It then stays open, and keeps the answers of later jobs apart by how they differ from the first.
pub(super) struct AnswerFile {
    cache: Option<Cache>,
    /// The open file, with the prompt and the wrappers of the job that opened it.
    opened: Option<(CacheFile<()>, Prompt, String)>,
}

impl AnswerFile {
    pub fn new(cache: Option<Cache>) -> Self {
        Self { cache, opened: None }
    }

    /// Puts a model behind the file. `wrappers` names the guide and the decoding that it is under.
    pub fn around<'m>(
        &mut self,
        mut model: Box<dyn LanguageModel + 'm>,
        prompt: &Prompt,
        wrappers: String,
    ) -> Result<Box<dyn LanguageModel + 'm>, ModelError> {
        let Some(cache) = &self.cache else { return Ok(model) };
        let (file, first_prompt, first_wrappers) = match &mut self.opened {
            Some(opened) => opened,
            unopened => {
                let file = cache.around(&mut model)?.without_model();
                unopened.insert((file, prompt.clone(), wrappers.clone()))
            }
        };
        let departure = Departure {
            prompt: (prompt != first_prompt).then(|| prompt.clone()),
            wrappers: (wrappers != *first_wrappers).then_some(wrappers),
        };
        Ok(Box::new(file.around(model, departure)))
    }
}
