//! Saying what may come after each case of a log.

use pdfa_core::job::{Cell, ColumnType, InvalidParameter, Run, Table};
use pdfa_core::log::Log;
use pdfa_core::traces::Format;
use pdfa_core::{Alphabet, Outcome, Symbol};
use pdfa_oracles::characters::Characters;
use pdfa_oracles::source::{Constrained, Request, Source};
use pdfa_oracles::using::{self, Prediction, has_tokens};

use super::Error;

/// How to [`predict`].
#[derive(Clone, Debug, Default)]
pub struct PredictParams {
    /// The prompt, the constraint and the decoding. With `characters`, or in a log of plain text,
    /// each case is the text that it spells. A model over tokens then predicts the next byte.
    pub request: Request,
    /// Lists only this many of the likeliest symbols, with their probabilities unchanged.
    pub top: Option<usize>,
}

impl PredictParams {
    /// How many symbols to list.
    pub fn top(&self) -> Result<usize, InvalidParameter> {
        InvalidParameter::at_least_one("top", self.top)?;
        Ok(self.top.unwrap_or(usize::MAX))
    }
}

/// What may come after each case. Its [`Table`] has a row for stopping and one for each symbol. An
/// impossible case has one row, with no outcome.
#[derive(Clone, Debug)]
pub struct Predictions {
    /// Each case's id and, unless the case is impossible, its prediction.
    pub cases: Vec<(String, Option<Prediction>)>,
    /// The names of the predicted symbols.
    pub alphabet: Alphabet,
}

/// Predicts the next step of each case. For a stream, see [`using::predict_all`].
pub fn predict(
    source: &mut Source,
    log: &Log,
    params: &PredictParams,
    run: &Run,
) -> Result<Predictions, Error> {
    let (top, request) = (params.top()?, Request { characters: false, ..params.request.clone() });
    let mut model = source.constrained(&request, run)?;
    let as_texts =
        has_tokens(&model) && (params.request.characters || log.report().format == Format::Chars);
    if as_texts {
        model = Constrained::Model(Box::new(Characters::new(model.into_model(), run)?));
    }
    let (names, alphabet) = (log.alphabet(), model.alphabet().clone());
    let unknown = Symbol::new(alphabet.len());
    let in_model = |symbol| match as_texts {
        true => names.text(symbol).iter().map(|&byte| Symbol::new(byte.into())).collect(),
        false => vec![alphabet.get(names.name(symbol)).unwrap_or(unknown)],
    };
    let in_model: Vec<_> = names.symbols().map(in_model).collect();
    let prefixes: Vec<Vec<_>> = (log.cases())
        .map(|case| {
            case.symbols.iter().flat_map(|symbol| &in_model[symbol.index()]).copied().collect()
        })
        .collect();
    let predictions = using::predict(&mut model, &prefixes, top, run)?;
    let cases = log.cases().map(|case| case.id.to_owned()).zip(predictions).collect();
    Ok(Predictions { cases, alphabet })
}

impl Predictions {
    /// How many of the cases are impossible.
    pub fn summary(&self) -> String {
        let impossible = self.cases.iter().filter(|case| case.1.is_none()).count();
        format!("{impossible} of {} prefixes impossible", self.cases.len())
    }
}

impl Table for Predictions {
    fn columns(&self) -> Vec<(&str, ColumnType)> {
        use ColumnType::{Count, Number, Text};
        vec![("prefix", Count), ("id", Text), ("next", Text), ("probability", Number)]
    }

    fn try_for_each_row<E>(
        &self,
        mut row: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        for (place, (id, prediction)) in (0..).zip(&self.cases) {
            let id = if id.is_empty() { Cell::Missing } else { Cell::Text(id) };
            let Some(Prediction { stop, symbols }) = prediction else {
                row(&[Cell::Count(place), id, Cell::Missing, Cell::Missing])?;
                continue;
            };
            let symbols = symbols.iter().map(|&(symbol, p)| (Outcome::Symbol(symbol), p));
            for (outcome, probability) in [(Outcome::Stop, *stop)].into_iter().chain(symbols) {
                let next = Cell::Outcome(outcome, &self.alphabet);
                row(&[Cell::Count(place), id, next, Cell::Number(probability)])?;
            }
        }
        Ok(())
    }
}
