//! The lines that pass between us and a child process. Each is one JSON object.
//!
//! ```text
//! child: {"alphabet": ["a", "b"], "separator": " ", "identity": "my model, version 3"}
//! us:    {"prefixes": [[], ["a", "b"]]}
//! child: {"distributions": [{"stop": 0.1, "next": {"a": 0.9}}, {"stop": 1, "next": {}}]}
//! ```
//!
//! `separator` and `identity` are optional. `next` may also be an array with a probability for
//! every symbol, in alphabet order.

use std::io;

use pdfa_core::{Alphabet, Distribution, Symbol};
use serde::de::{DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::cache::json_line;

/// How far a row may sum from 1 before it is normalised. This leaves room for 32-bit floats.
const SUM_TOLERANCE: f64 = 1e-3;

/// What is wrong with a line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Fault(String);

/// A child's first line.
#[derive(Clone, Debug, PartialEq)]
pub struct Greeting {
    /// The model's symbols.
    pub alphabet: Alphabet,
    /// What stands between them in a text.
    pub separator: String,
    /// A text that changes whenever the answers would.
    pub identity: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with \"alphabet\"")]
struct GreetingLine {
    alphabet: Vec<String>,
    separator: Option<String>,
    identity: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with \"distributions\"")]
struct ReplyLine {
    distributions: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with \"stop\" and \"next\"")]
struct Row {
    stop: f64,
    next: Next,
}

enum Next {
    Named(Vec<(String, f64)>),
    Dense(Vec<f64>),
}

impl<'de> Deserialize<'de> for Next {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Next;

            fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str("an object or an array of probabilities")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Next, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose())
                    .collect::<Result<_, _>>()
                    .map(Next::Named)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Next, A::Error> {
                std::iter::from_fn(|| seq.next_element().transpose())
                    .collect::<Result<_, _>>()
                    .map(Next::Dense)
            }
        }
        json.deserialize_any(Either)
    }
}

/// Parses a line. A fault quotes the place, which shows a stray `NaN` or a line of logging.
fn parse<T: DeserializeOwned>(line: &[u8]) -> Result<T, Fault> {
    const CONTEXT: usize = 40;
    let line = line.trim_ascii_end();
    serde_json::from_slice(line).map_err(|error| {
        let at = error.column().min(line.len());
        let near = String::from_utf8_lossy(
            &line[at.saturating_sub(CONTEXT)..line.len().min(at + CONTEXT)],
        );
        Fault(format!("not the JSON that was due ({error}), near {near:?}"))
    })
}

/// Reads a child's first line.
pub fn read_greeting(line: &[u8]) -> Result<Greeting, Fault> {
    let GreetingLine { alphabet, separator, identity } = parse(line)?;
    let alphabet = Alphabet::new(alphabet).map_err(|error| Fault(error.to_string()))?;
    Ok(Greeting { alphabet, separator: separator.unwrap_or_else(|| " ".to_owned()), identity })
}

pub(super) fn write_request(alphabet: &Alphabet, prefixes: &[Vec<Symbol>]) -> io::Result<Vec<u8>> {
    #[derive(serde::Serialize)]
    struct Request<'a> {
        prefixes: Vec<Vec<&'a str>>,
    }
    let names = |prefix: &Vec<Symbol>| prefix.iter().map(|&symbol| alphabet.name(symbol)).collect();
    json_line(&Request { prefixes: prefixes.iter().map(names).collect() })
}

/// Reads a child's reply to a request for these prefixes.
pub fn read_reply(
    line: &[u8],
    alphabet: &Alphabet,
    prefixes: &[Vec<Symbol>],
) -> Result<Vec<Distribution>, Fault> {
    let ReplyLine { distributions } = parse(line)?;
    if distributions.len() != prefixes.len() {
        return Err(Fault(format!(
            "{} distributions for {} prefixes",
            distributions.len(),
            prefixes.len()
        )));
    }
    let check = |(row, prefix): (Row, &Vec<Symbol>)| {
        read_row(row, alphabet)
            .map_err(|cause| Fault(format!("after {}, {cause}", alphabet.describe(prefix))))
    };
    distributions.into_iter().zip(prefixes).map(check).collect()
}

fn read_row(Row { stop, next }: Row, alphabet: &Alphabet) -> Result<Distribution, String> {
    let next: Vec<(Symbol, f64)> = match next {
        Next::Dense(row) if row.len() == alphabet.len() => alphabet.symbols().zip(row).collect(),
        Next::Dense(row) => {
            return Err(format!("{} probabilities for {} symbols", row.len(), alphabet.len()));
        }
        Next::Named(row) => {
            let symbol = |name: &str| {
                alphabet.get(name).ok_or_else(|| format!("{name:?} is not in the alphabet"))
            };
            row.iter().map(|(name, p)| Ok((symbol(name)?, *p))).collect::<Result<_, String>>()?
        }
    };
    let probabilities = || next.iter().map(|entry| entry.1).chain([stop]);
    if let Some(negative) = probabilities().find(|&p| p < 0.0) {
        return Err(format!("the probability {negative} is negative"));
    }
    let sum: f64 = probabilities().sum();
    let distribution = match (sum - 1.0).abs() {
        // Normalising would change the last bits, and could move a probability to another class.
        error if error <= 1e-9 => Distribution::from_probabilities(stop, next),
        error if error <= SUM_TOLERANCE => Distribution::from_weights(stop, next),
        _ => None,
    };
    distribution.ok_or_else(|| format!("the probabilities sum to {sum}, not to 1"))
}
