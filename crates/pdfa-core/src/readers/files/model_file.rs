//! The JSON model file. Its types stand apart from [`Pdfa`], so that either can change alone.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::anomaly::{ReleasedRule, RuleFile};
use crate::provenance::Provenance;
use crate::traces::SavedReading;
use crate::{
    Alphabet, Backoff, DuplicateSymbol, Edge, InvalidModel, Pdfa, PdfaBuilder, StateFault, StateId,
};

const FORMAT: &str = "pdfa";
/// The newest version. A model that needs nothing of it is written as version 1, which more
/// releases read.
const VERSION: u64 = 2;

/// Why some bytes are not a model file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelFileError {
    /// There is nothing to read.
    #[error("the file is empty")]
    Empty,
    /// The JSON stops before its end.
    #[error("the model file is cut short at line {line}")]
    Truncated {
        /// The last line.
        line: usize,
    },
    /// The JSON is malformed, or has the wrong shape. The message has the line and column.
    #[error("not a valid model file: {0}")]
    Json(serde_json::Error),
    /// The file says that it is something else.
    #[error("the file's format is {0:?}, not {FORMAT:?}")]
    Format(String),
    /// The file is from a newer release, or its version never existed.
    #[error("the model file has version {0}, and this release reads versions 1 to {VERSION}")]
    Version(u64),
    /// Two symbols have one name.
    #[error(transparent)]
    Alphabet(#[from] DuplicateSymbol),
    /// `texts` names a symbol that does not exist.
    #[error("\"texts\" has an entry for {0:?}, which is not in the alphabet")]
    UnknownText(String),
    /// The rule for anomalies makes no sense.
    #[error("the rule for anomalies {0}")]
    AnomalyRule(String),
    /// The record of an extraction does not fit the model.
    #[error("\"provenance\" {0}")]
    Provenance(String),
    /// A PAutomaC model file is malformed, or not deterministic.
    #[error("line {line}: {problem}")]
    Pautomac {
        /// The line at fault.
        line: usize,
        /// What is wrong there.
        problem: String,
    },
    /// The states do not make a model.
    #[error(transparent)]
    Invalid(#[from] InvalidModel),
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Deserialize)]
#[serde(expecting = "a JSON object with a model")]
struct File<'a> {
    format: String,
    version: u64,
    #[serde(borrow)]
    alphabet: Vec<Name<'a>>,
    #[serde(default)]
    texts: BTreeMap<String, Box<[u8]>>,
    separator: Option<String>,
    detector: Option<RuleFile>,
    anomaly: Option<ReleasedRule>,
    reading: Option<Box<SavedReading>>,
    provenance: Option<Box<Provenance>>,
    initial: u32,
    #[serde(deserialize_with = "states")]
    states: PdfaBuilder,
}

#[derive(Deserialize)]
#[serde(expecting = "a state: an object with \"stop\" and \"next\"")]
struct State<'a> {
    stop: f64,
    #[serde(borrow, default, deserialize_with = "entries")]
    next: Vec<(Name<'a>, Link)>,
    backoff: Option<Link>,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
#[serde(expecting = "[probability, state]")]
struct Link(f64, u32);

/// The states, put on flat tables as they come. The alphabet may come later in the file, so until
/// then the symbols are numbered as they are met.
fn states<'de, D: Deserializer<'de>>(json: D) -> Result<PdfaBuilder, D::Error> {
    struct States;
    impl<'de> Visitor<'de> for States {
        type Value = PdfaBuilder;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("an array of states")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut states: A) -> Result<PdfaBuilder, A::Error> {
            let (mut builder, mut met) =
                (PdfaBuilder::new(Alphabet::default()), Alphabet::default());
            while let Some(State { stop, next, backoff }) = states.next_element()? {
                let edges = next.into_iter().map(|(Name(name), Link(probability, target))| Edge {
                    symbol: met.intern(&name),
                    target: state_id(target),
                    probability,
                });
                let backoff =
                    backoff.map(|link| Backoff { weight: link.0, target: state_id(link.1) });
                builder.add_state(stop, edges, backoff);
            }
            builder.0.alphabet = met;
            Ok(builder)
        }
    }
    json.deserialize_seq(States)
}

/// Renumbers the symbols as the file's alphabet has them.
fn adopt(model: &mut Pdfa, alphabet: Alphabet) -> Result<(), InvalidModel> {
    let renamed: Vec<_> = model.alphabet.names().map(|name| alphabet.get(name)).collect();
    for state in model.states() {
        let row =
            &mut model.edges[model.row_starts[state.index()]..model.row_starts[state.index() + 1]];
        for edge in &mut *row {
            edge.symbol = renamed[edge.symbol.index()].ok_or_else(|| {
                let fault = StateFault::UnknownSymbol(model.alphabet.name(edge.symbol).to_owned());
                InvalidModel::State { state, fault }
            })?;
        }
        row.sort_unstable_by_key(|edge| edge.symbol);
    }
    model.alphabet = alphabet;
    Ok(())
}

/// An object's entries as they come, so that a repeated key is noticed later.
fn entries<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<(Name<'de>, Link)>, D::Error> {
    struct Entries;
    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<(Name<'de>, Link)>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("an object that maps symbols to [probability, state]")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut entries = Vec::with_capacity(24);
            while let Some(entry) = map.next_entry()? {
                entries.push(entry);
            }
            Ok(entries)
        }
    }
    json.deserialize_map(Entries)
}

fn check_header(format: &str, version: u64) -> Result<(), ModelFileError> {
    match (format, version) {
        (FORMAT, 1..=VERSION) => Ok(()),
        (FORMAT, _) => Err(ModelFileError::Version(version)),
        _ => Err(ModelFileError::Format(format.to_owned())),
    }
}

/// A newer version may have any shape, so the header gets the first word on what went wrong.
fn explain(bytes: &[u8], error: serde_json::Error) -> ModelFileError {
    let header = serde_json::from_slice::<Header>(bytes).ok();
    match header.and_then(|header| check_header(&header.format, header.version).err()) {
        Some(foreign) => foreign,
        None if bytes.trim_ascii().is_empty() => ModelFileError::Empty,
        None if error.is_eof() => ModelFileError::Truncated { line: error.line() },
        None => ModelFileError::Json(error),
    }
}

fn state_id(number: u32) -> StateId {
    StateId::new(number as usize)
}

impl Pdfa {
    /// Reads a model file.
    pub fn from_json(bytes: &[u8]) -> Result<Self, ModelFileError> {
        // Text that is known to be UTF-8 parses faster, and the other parser says where it is not.
        let file = str::from_utf8(bytes)
            .map_or_else(|_| serde_json::from_slice(bytes), serde_json::from_str);
        let file: File<'_> = file.map_err(|error| explain(bytes, error))?;
        check_header(&file.format, file.version)?;
        let mut alphabet = Alphabet::new(file.alphabet.iter().map(|name| &name.0))?;
        for (name, text) in file.texts {
            let symbol = alphabet.get(&name).ok_or(ModelFileError::UnknownText(name))?;
            alphabet.unusual_texts.insert(symbol, text);
        }
        let mut builder = file.states;
        adopt(&mut builder.0, alphabet)?;
        builder.set_initial(state_id(file.initial));
        let mut model = builder.build()?;
        let rule = file.detector.map(|rule| rule.check(&model.alphabet));
        let rule = rule.or_else(|| Some(file.anomaly?.migrate(&model.alphabet)));
        model.anomaly_rule = rule.transpose().map_err(ModelFileError::AnomalyRule)?.map(Box::new);
        if let Some(provenance) = &file.provenance {
            provenance.check(&model).map_err(ModelFileError::Provenance)?;
        }
        (model.reading, model.provenance) = (file.reading, file.provenance);
        Ok(match file.separator {
            Some(separator) => model.with_separator(separator),
            None => model,
        })
    }

    /// Writes a model file, with a state on each line. Every number reads back exactly.
    /// The writes are small, so buffer them.
    pub fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        let names: Vec<_> =
            self.alphabet.names().map(serde_json::to_string).collect::<Result<_, _>>()?;
        let has_families = self.anomaly_rule().is_some_and(|rule| rule.0.families.is_some());
        let version = if has_families { VERSION } else { 1 };
        write!(
            out,
            r#"{{"format":"{FORMAT}","version":{version},"alphabet":[{}],"#,
            names.join(",")
        )?;
        if !self.alphabet.unusual_texts.is_empty() {
            let texts = self.alphabet.unusual_texts.iter();
            let texts: BTreeMap<_, _> =
                texts.map(|(&s, text)| (self.alphabet.name(s), text)).collect();
            write!(out, r#""texts":{},"#, serde_json::to_string(&texts)?)?;
        }
        if self.separator != " " {
            write!(out, r#""separator":{},"#, serde_json::to_string(&self.separator)?)?;
        }
        if let Some(rule) = self.anomaly_rule() {
            let rule = serde_json::to_string(&RuleFile::new(rule))?;
            write!(out, "\n\"detector\":{rule},\n")?;
        }
        if let Some(reading) = &self.reading {
            write!(out, "\n\"reading\":{},\n", serde_json::to_string(reading)?)?;
        }
        if let Some(provenance) = &self.provenance {
            write!(out, "\n\"provenance\":{},\n", serde_json::to_string(provenance)?)?;
        }
        write!(out, r#""initial":{},"states":["#, self.initial)?;
        for state in self.states() {
            out.write_all(if state.index() == 0 { b"\n" } else { b",\n" })?;
            self.write_state(&mut out, state, &names)?;
        }
        out.write_all(b"]}\n")
    }

    fn write_state(
        &self,
        out: &mut impl Write,
        state: StateId,
        names: &[String],
    ) -> io::Result<()> {
        out.write_all(br#"{"stop":"#)?;
        serde_json::to_writer(&mut *out, &self.stop(state))?;
        out.write_all(br#","next":{"#)?;
        for (index, edge) in self.edges(state).iter().enumerate() {
            if index > 0 {
                out.write_all(b",")?;
            }
            out.write_all(names[edge.symbol.index()].as_bytes())?;
            out.write_all(b":")?;
            serde_json::to_writer(&mut *out, &(edge.probability, edge.target.index()))?;
        }
        out.write_all(b"}")?;
        if let Some(backoff) = self.backoff(state) {
            out.write_all(br#","backoff":"#)?;
            serde_json::to_writer(&mut *out, &(backoff.weight, backoff.target.index()))?;
        }
        out.write_all(b"}")
    }

    /// The model file as a string.
    pub fn to_json(&self) -> String {
        let mut bytes = Vec::new();
        self.write_json(&mut bytes).expect("writing to memory cannot fail");
        String::from_utf8(bytes).expect("JSON is UTF-8")
    }
}
