//! A data frame as a table for the trace reader.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowTimestampType, Int32Type};
use arrow_array::{
    Array, ArrayRef, Int32Array, LargeListArray, LargeStringArray, PrimitiveArray, types,
};
use arrow_schema::{DataType, TimeUnit};
use pdfa_core::log::Time;
use pdfa_core::traces::{Frame, Lists, Texts, Times};
use pyo3::prelude::*;

use super::arrow::{downcast, import};
use super::call::Caller;

/// A `pdfa._frames.Frame`, which converts each column to Arrow when it is asked for.
#[derive(Debug)]
pub struct PythonFrame {
    object: Arc<Py<PyAny>>,
    caller: Caller,
    name: String,
    headings: Vec<String>,
    row_count: usize,
}

impl PythonFrame {
    pub fn new(frame: &Bound<'_, PyAny>, caller: &Caller) -> PyResult<Self> {
        Ok(Self {
            object: Arc::new(frame.clone().unbind()),
            caller: caller.clone(),
            name: frame.getattr("name")?.extract()?,
            headings: frame.getattr("headings")?.extract()?,
            row_count: frame.getattr("row_count")?.extract()?,
        })
    }

    /// Converts the array that a method gives for a column's first rows, if it gives one.
    fn fetch<T: Send + 'static>(
        &self,
        method: &'static str,
        column_and_rows: (usize, usize),
        convert: fn(&ArrayRef) -> PyResult<T>,
    ) -> Option<T> {
        let object = Arc::clone(&self.object);
        let fetched = self.caller.ask(move |py| {
            let array = object.bind(py).call_method1(method, column_and_rows)?;
            (!array.is_none()).then(|| convert(&import(&array)?)).transpose()
        });
        fetched.ok().flatten()
    }
}

impl Frame for PythonFrame {
    fn name(&self) -> &str {
        &self.name
    }

    fn headings(&self) -> &[String] {
        &self.headings
    }

    fn row_count(&self) -> usize {
        self.row_count
    }

    fn texts(&self, column: usize, rows: usize) -> Box<dyn Texts> {
        let empty = || Box::new(Strings(LargeStringArray::new_null(0))) as _;
        self.fetch("texts", (column, rows), texts).unwrap_or_else(empty)
    }

    fn times(&self, column: usize) -> Option<Times> {
        self.fetch("times", (column, self.row_count), |array| match array.data_type() {
            DataType::Timestamp(TimeUnit::Second, _) => {
                times::<types::TimestampSecondType>(array, Time::from_seconds)
            }
            DataType::Timestamp(TimeUnit::Millisecond, _) => {
                times::<types::TimestampMillisecondType>(array, Time::from_milliseconds)
            }
            DataType::Timestamp(TimeUnit::Microsecond, _) => {
                times::<types::TimestampMicrosecondType>(array, Time::from_microseconds)
            }
            _ => times::<types::TimestampNanosecondType>(array, Time::from_nanoseconds),
        })
    }

    fn lists(&self, column: usize) -> Option<Lists> {
        self.fetch("lists", (column, self.row_count), |array| {
            let lists: LargeListArray = downcast(array)?;
            let range = |(row, ends): (usize, &[i64])| {
                lists.is_valid(row).then(|| ends[0] as usize..ends[1] as usize)
            };
            let ranges = lists.value_offsets().windows(2).enumerate().map(range).collect();
            Ok(Lists { items: Box::new(Strings(downcast(lists.values())?)), ranges })
        })
    }
}

fn times<T: ArrowTimestampType>(
    array: &ArrayRef,
    time: impl Fn(i64) -> Time + Send + 'static,
) -> PyResult<Times> {
    let counts: PrimitiveArray<T> = downcast(array)?;
    Ok(Box::new(move |row| has_value(&counts, row).then(|| time(counts.value(row)))))
}

fn texts(array: &ArrayRef) -> PyResult<Box<dyn Texts>> {
    Ok(match array.as_dictionary_opt::<Int32Type>() {
        Some(coded) => Box::new(Coded(coded.keys().clone(), Strings::of_cells(coded.values())?)),
        None => Box::new(Strings::of_cells(array)?),
    })
}

#[inline]
fn has_value(array: &impl Array, row: usize) -> bool {
    row < array.len() && array.is_valid(row)
}

struct Strings(LargeStringArray);

impl Strings {
    /// As in a CSV file, a no-break space in a cell counts as a space.
    fn of_cells(array: &ArrayRef) -> PyResult<Self> {
        let (cells, space): (LargeStringArray, _) = (downcast(array)?, "\u{a0}");
        let ends = cells.value_offsets();
        let bytes = &cells.value_data()[ends[0] as usize..ends[cells.len()] as usize];
        if bytes.is_ascii() || !bytes.windows(2).any(|pair| pair == space.as_bytes()) {
            return Ok(Self(cells));
        }
        Ok(Self(cells.iter().map(|cell| Some(cell?.replace(space, " "))).collect()))
    }
}

impl Texts for Strings {
    #[inline]
    fn get(&self, row: usize) -> &str {
        if has_value(&self.0, row) { self.0.value(row) } else { "" }
    }
}

/// A categorical column: each row's code, and each code's text.
struct Coded(Int32Array, Strings);

impl Texts for Coded {
    fn get(&self, row: usize) -> &str {
        if has_value(&self.0, row) { self.1.get(self.0.value(row) as usize) } else { "" }
    }
}
