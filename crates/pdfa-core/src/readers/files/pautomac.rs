//! The model files of the PAutomaC competition, as far as they are deterministic.

use std::collections::{BTreeMap, BTreeSet};

use crate::automaton::builder::SUM_TOLERANCE;
use crate::automaton::sample::natural_order;
use crate::escape::unescape;
use crate::{Alphabet, Edge, ModelFileError, Pdfa, PdfaBuilder, StateId};

/// A probability, and the line that gives it.
type Entry = (f64, usize);

/// A symbol's name, its probability and its target.
type NamedEdge<'a> = (&'a str, f64, u64);

/// The file's four tables, without their zeros.
#[derive(Default)]
struct Tables {
    initial: Option<(u64, Entry)>,
    stops: BTreeMap<u64, Entry>,
    symbols: BTreeMap<(u64, String), Entry>,
    targets: BTreeMap<(u64, String), (u64, Entry)>,
}

fn error(line: usize, problem: impl Into<String>) -> ModelFileError {
    ModelFileError::Pautomac { line, problem: problem.into() }
}

impl Tables {
    fn parse(text: &str) -> Result<Self, ModelFileError> {
        let (mut tables, mut section) = (Self::default(), None);
        let text = text.replace("\r\n", "\n");
        for (row, line) in text.split(['\n', '\r']).map(str::trim).zip(1..) {
            match (row.as_bytes(), section) {
                ([], _) => {}
                ([letter @ (b'I' | b'F' | b'S' | b'T'), b':', ..], _) => section = Some(*letter),
                (_, None) => return Err(error(line, "expected the heading I: (state)")),
                (_, Some(section)) => {
                    tables.add(section, row, line).map_err(|problem| error(line, problem))?;
                }
            }
        }
        Ok(tables)
    }

    fn add(&mut self, section: u8, row: &str, line: usize) -> Result<(), String> {
        const SHAPE: &str =
            "expected a key in brackets that fits its table, and then a probability";
        const RANDOM: &str = "only deterministic models can be read";
        let (key, number) =
            row.strip_prefix('(').and_then(|row| row.split_once(')')).ok_or(SHAPE)?;
        let probability: f64 = number.trim().parse().map_err(|_| SHAPE)?;
        if !(0.0..=1.0 + SUM_TOLERANCE).contains(&probability) {
            return Err(format!("the probability {probability} is not between 0 and 1"));
        }
        let state = |text: &str| text.parse::<u64>().map_err(|_| "a state must be a number");
        let (entry, name) = ((probability, line), |word| unescape(word).into_owned());
        let is_new = match (section, &key.split(',').map(str::trim).collect::<Vec<_>>()[..]) {
            _ if probability == 0.0 => true,
            (b'I', [only]) if self.initial.is_none() => {
                self.initial.replace((state(only)?, entry)).is_none()
            }
            (b'I', [_]) => return Err(format!("this is a second initial state; {RANDOM}")),
            (b'F', [only]) => self.stops.insert(state(only)?, entry).is_none(),
            (b'S', [from, symbol]) => {
                self.symbols.insert((state(from)?, name(symbol)), entry).is_none()
            }
            (b'T', [from, symbol, to]) => {
                if self.targets.insert((state(from)?, name(symbol)), (state(to)?, entry)).is_some()
                {
                    return Err(format!("state {from} has a second target for {symbol}; {RANDOM}"));
                }
                true
            }
            _ => return Err(SHAPE.to_owned()),
        };
        if is_new { Ok(()) } else { Err(format!("({key}) is listed twice")) }
    }

    /// A state's stop probability, and its edges.
    fn row(&self, state: u64, line: usize) -> Result<(f64, Vec<NamedEdge<'_>>), ModelFileError> {
        let stop = self.stops.get(&state).map_or(0.0, |entry| entry.0);
        let (mut edges, mut sum) = (Vec::new(), 0.0);
        let own =
            self.symbols.range((state, String::new())..).take_while(|(key, _)| key.0 == state);
        for (key, &(share, line)) in own {
            let certain = self.targets.get(key).filter(|(_, entry)| is_one(entry.0));
            let problem = || format!("T gives state {state} no certain target for {:?}", key.1);
            let (target, _) = certain.ok_or_else(|| error(line, problem()))?;
            edges.push((key.1.as_str(), (1.0 - stop).max(0.0) * share, *target));
            sum += share;
        }
        if !is_one(stop + (1.0 - stop) * sum) {
            return Err(error(
                line,
                format!("state {state}'s entries in S sum to {sum}, not to 1"),
            ));
        }
        Ok((stop, edges))
    }
}

fn is_one(probability: f64) -> bool {
    (probability - 1.0).abs() <= SUM_TOLERANCE
}

/// Reads bytes that should be UTF-8.
pub(super) fn read(bytes: &[u8]) -> Result<Pdfa, ModelFileError> {
    Pdfa::from_pautomac(str::from_utf8(bytes).map_err(|bad| {
        let line_ends = memchr::memchr_iter(b'\n', &bytes[..bad.valid_up_to()]);
        error(line_ends.count() + 1, "this is not UTF-8 text")
    })?)
}

impl Pdfa {
    /// Reads a PAutomaC model that has one initial state, and one target for each state and symbol.
    /// States keep their order, and are numbered without gaps.
    pub fn from_pautomac(text: &str) -> Result<Self, ModelFileError> {
        let tables = Tables::parse(text)?;
        let initial = tables.initial.filter(|(_, entry)| is_one(entry.0));
        let (initial, (_, initial_line)) =
            initial.ok_or_else(|| error(1, "I must give one state the probability 1"))?;

        // Each state, with the first line that is about it, or else one that leads to it.
        let mut lines = BTreeMap::new();
        let sources = tables.symbols.iter().map(|(key, entry)| (key.0, entry.1));
        let stopping = tables.stops.iter().map(|(&state, entry)| (state, entry.1));
        let taken = tables.targets.iter().filter(|(key, _)| tables.symbols.contains_key(key));
        let targets = taken.map(|(_, &(state, entry))| (state, entry.1));
        for (state, line) in sources.chain(stopping).chain(targets).chain([(initial, initial_line)])
        {
            lines.entry(state).or_insert(line);
        }
        let states: Vec<u64> = lines.keys().copied().collect();
        let id = |state: u64| StateId::new(states.partition_point(|&other| other < state));

        let names: BTreeSet<_> = tables.symbols.keys().map(|key| key.1.as_str()).collect();
        let mut names = Vec::from_iter(names);
        names.sort_by(|a, b| natural_order(a, b));
        let mut alphabet = Alphabet::new(names)?;
        let mut builder = PdfaBuilder::new(alphabet.clone());
        builder.set_initial(id(initial));
        for (&state, &line) in &lines {
            let (stop, edges) = tables.row(state, line)?;
            let edge = |(name, probability, target)| Edge {
                symbol: alphabet.intern(name),
                target: id(target),
                probability,
            };
            builder.add_state(stop, edges.into_iter().map(edge), None);
        }
        Ok(builder.build()?)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Pdfa, Scorer};

    const FILE: &str = "I: (state)\r\n\t(7) 1.0\r\nF: (state)\r\n\t(7) 0.2\r\n\t(9000000000) 1.0\r\n\
        S: (state,symbol) \r\n\t(7,10) 0.25\r\n\t(7,2) 0.75\r\n\
        T: (state,symbol,state) \r\n\t(7,10,7) 1.0\r\n\t(7,2,9000000000) 1.0\r\n";

    #[test]
    fn symbols_share_what_stopping_leaves() {
        let model = Pdfa::from_file_bytes(FILE.as_bytes()).unwrap();
        assert!(model.alphabet().names().eq(["2", "10"]));
        let trace = ["10", "2"].map(|name| model.alphabet().get(name).unwrap());
        assert!((Scorer::new(&model).log_probability(&trace).exp() - 0.2 * 0.6).abs() < 1e-15);
    }

    #[test]
    fn faults_have_their_line() {
        let cases = [
            (FILE.replace("(7,10,7) 1.0", "(7,2,7) 0.5"), "line 11", "deterministic"),
            (FILE.replace("F: (state)", "(1) 0.5"), "line 3", "deterministic"),
            (FILE.replace("0.75", "0.5"), "line 7", "sum to 0.75"),
            (FILE.replace("(7,10,7)", "(7,10,8)"), "line 10", "state 8"),
            (FILE[..FILE.len() - 9].to_owned(), "line 11", "expected"),
            (FILE.replace("\t(7,10,7) 1.0", ""), "line 7", "target"),
        ];
        for (file, line, cause) in cases {
            let message = Pdfa::from_pautomac(&file).unwrap_err().to_string();
            assert!(message.contains(line) && message.contains(cause), "{message}");
        }
    }
}
