//! Sources that stay loaded: any that the command takes, and the models that Python computes.

use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use arrow_array::Float32Array;
use pdfa_core::job::Budget;
use pdfa_core::{Alphabet, Distribution};
use pdfa_oracles::command::protocol::{self, Greeting};
use pdfa_oracles::hf::{Engine, Sequence, Vocabulary};
use pdfa_oracles::source::{Settings, Source};
use pdfa_oracles::{LanguageModel, ModelError, PrefixTrie, Query};
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;

use super::arrow::{downcast, import};
use super::call::{Call, Caller, lock};
use super::objects::Automaton;
use crate::command::commands::Command;
use crate::jobs;
use crate::options::source::SourceOptions;

/// A source, which serves one job at a time.
#[pyclass(frozen, name = "Source", module = "pdfa._native")]
#[derive(Clone)]
pub struct LoadedSource {
    source: Arc<Mutex<Source>>,
    caller: CurrentCaller,
}

/// The caller of the job that is using a source.
type CurrentCaller = Arc<Mutex<Option<Caller>>>;

#[pymethods]
impl LoadedSource {
    /// Opens the SOURCE of a call of `extract`.
    #[staticmethod]
    fn open(call: Call<'_>) -> PyResult<Self> {
        Self::new(call, |options, _| options.open(&Budget::default()))
    }

    /// A model as a source.
    #[staticmethod]
    fn of_automaton(model: &Automaton, name: &str) -> Self {
        let source = Source::from_automaton(Arc::clone(&model.0), name, &Settings::default());
        Self { source: Arc::new(Mutex::new(source)), caller: CurrentCaller::default() }
    }

    /// A function as a source. It speaks as a `cmd:` program does: the greeting is its first line,
    /// and it gives the reply to a list of prefixes.
    #[staticmethod]
    fn of_function(
        call: Call<'_>,
        name: String,
        greeting: String,
        function: Py<PyAny>,
    ) -> PyResult<Self> {
        Self::new(call, move |options, caller| {
            let greeting = protocol::read_greeting(greeting.as_bytes())?;
            let model = FunctionModel { function: Callback(Arc::new(function), caller), greeting };
            Ok(Source::from_model(model, &name, &options.settings()?))
        })
    }

    /// A `pdfa._transformers.Network` as a source.
    #[staticmethod]
    fn of_network(call: Call<'_>, network: Network) -> PyResult<Self> {
        Self::new(call, move |options, caller| {
            let Network { name, identity, tokenizer, config, token_count, context_window, logits } =
                network;
            let vocabulary = Vocabulary::from_json(&tokenizer, &config)?;
            let logits = Callback(Arc::new(logits), caller);
            let engine = NetworkEngine { logits, identity, token_count, context_window };
            let source = Source::from_engine(engine, vocabulary, &name, &options.settings()?);
            Ok(source.map_err(jobs::Error::from)?)
        })
    }
}

impl LoadedSource {
    fn new(
        call: Call<'_>,
        open: impl FnOnce(&SourceOptions, CurrentCaller) -> Result<Source> + Send + 'static,
    ) -> PyResult<Self> {
        call.run(|command, _| {
            let Command::Extract(args) = command else { bail!("this call opens no source") };
            let caller = CurrentCaller::default();
            let source = open(&args.source, Arc::clone(&caller))?;
            Ok(Self { source: Arc::new(Mutex::new(source)), caller })
        })
    }

    /// Lends the source to a job, once any earlier one has ended.
    pub fn lend<T>(&self, caller: &Caller, job: impl FnOnce(&mut Source) -> T) -> T {
        let mut source = lock(&self.source);
        *lock(&self.caller) = Some(caller.clone());
        job(&mut source)
    }
}

/// A Python function, which runs on the thread that called the present job.
struct Callback(Arc<Py<PyAny>>, CurrentCaller);

impl Callback {
    fn call<T: Send + 'static>(
        &self,
        arguments: impl for<'py> PyCallArgs<'py> + Send + 'static,
        convert: fn(&Bound<'_, PyAny>) -> PyResult<T>,
    ) -> Result<T, ModelError> {
        let (function, caller) = (Arc::clone(&self.0), lock(&self.1).clone());
        let caller = caller.ok_or(ModelError::Interrupted)?;
        Ok(caller.ask(move |py| convert(&function.bind(py).call1(arguments)?))?)
    }
}

struct FunctionModel {
    function: Callback,
    greeting: Greeting,
}

impl LanguageModel for FunctionModel {
    fn alphabet(&self) -> &Alphabet {
        &self.greeting.alphabet
    }

    fn separator(&self) -> &str {
        &self.greeting.separator
    }

    fn identity(&self) -> String {
        self.greeting.identity.clone().unwrap_or_default()
    }

    fn evaluate(
        &mut self,
        trie: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        if queries.is_empty() {
            return Ok(Vec::new());
        }
        let prefixes: Vec<_> = queries.iter().map(|query| trie.symbols(query.prefix)).collect();
        let indices =
            prefixes.iter().map(|prefix| Vec::from_iter(prefix.iter().map(|it| it.index())));
        let reply: String =
            self.function.call((Vec::from_iter(indices),), |reply| reply.extract())?;
        let answers = protocol::read_reply(reply.as_bytes(), self.alphabet(), &prefixes);
        let answers =
            answers.map_err(|fault| ModelError::failed(format!("the function: {fault}")))?;
        Ok(answers.into_iter().map(Some).collect())
    }
}

/// The attributes of `pdfa._transformers.Network`.
#[derive(FromPyObject)]
struct Network {
    name: String,
    identity: String,
    /// The texts of `tokenizer.json` and `tokenizer_config.json`.
    tokenizer: String,
    config: String,
    token_count: usize,
    context_window: Option<usize>,
    logits: Py<PyAny>,
}

struct NetworkEngine {
    logits: Callback,
    identity: String,
    token_count: usize,
    context_window: Option<usize>,
}

impl Engine for NetworkEngine {
    fn identity(&self) -> String {
        self.identity.clone()
    }

    fn token_count(&self) -> usize {
        self.token_count
    }

    fn context_window(&self) -> usize {
        self.context_window.unwrap_or(usize::MAX)
    }

    fn logits(&mut self, batch: &[Sequence]) -> Result<Vec<f32>, ModelError> {
        let batch = Vec::from_iter(batch.iter().map(|it| (it.tokens.clone(), it.prefixes.clone())));
        let logits: Float32Array = self.logits.call((batch,), |array| downcast(&import(array)?))?;
        Ok(logits.values().to_vec())
    }
}
