//! A job's table as Arrow columns.

use std::convert::Infallible;
use std::sync::Arc;

use arrow_array::builder::{
    BooleanBuilder, Float64Builder, Int64Builder, LargeListBuilder, LargeStringBuilder,
};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchIterator};
use pdfa_core::Outcome;
use pdfa_core::escape::STOP;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::jobs::{Cell, ColumnType, Table};

/// A table that any frame library can take.
#[pyclass(frozen, name = "Table", module = "pdfa._native")]
pub struct ArrowTable(Vec<(String, ArrayRef)>);

#[pymethods]
impl ArrowTable {
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface lets a producer keep its own schema.
        _ = requested_schema;
        let columns = self.0.iter().map(|(name, array)| (name, Arc::clone(array), true));
        let batch = RecordBatch::try_from_iter_with_nullable(columns)
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        let schema = batch.schema();
        let stream =
            FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema)));
        PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
    }
}

impl ArrowTable {
    pub fn of(table: &impl Table) -> Self {
        let mut columns = Columns::default();
        columns.add(table);
        columns.finish()
    }

    /// The same table with a column of lists, in place of any column of that name.
    pub fn with_lists(
        mut self,
        name: &str,
        rows: impl Iterator<Item: IntoIterator<Item: AsRef<str>>>,
    ) -> Self {
        let mut lists = LargeListBuilder::new(LargeStringBuilder::new());
        rows.for_each(|row| lists.append_value(row.into_iter().map(Some)));
        let lists: ArrayRef = Arc::new(lists.finish());
        match self.0.iter_mut().find(|column| column.0 == name) {
            Some(column) => column.1 = lists,
            None => self.0.push((name.to_owned(), lists)),
        }
        self
    }
}

/// Takes a table in as many parts as it comes in.
#[derive(Default)]
pub struct Columns(Vec<(String, Column)>);

enum Column {
    Bool(BooleanBuilder),
    /// Counts are signed, since in a frame the difference of two unsigned ones wraps around.
    Count(Int64Builder),
    Number(Float64Builder),
    Text(LargeStringBuilder),
}

impl Columns {
    pub fn add(&mut self, part: &impl Table) {
        if self.0.is_empty() {
            let columns = part.columns().into_iter();
            self.0 = columns.map(|(name, kind)| (name.to_owned(), Column::new(kind))).collect();
        }
        let Ok(()) = part.try_for_each_row(|cells| {
            self.0.iter_mut().zip(cells).for_each(|((_, column), &cell)| column.push(cell));
            Ok::<_, Infallible>(())
        });
    }

    pub fn finish(self) -> ArrowTable {
        ArrowTable(self.0.into_iter().map(|(name, column)| (name, column.finish())).collect())
    }
}

impl Column {
    fn new(kind: ColumnType) -> Self {
        match kind {
            ColumnType::Bool => Self::Bool(BooleanBuilder::new()),
            ColumnType::Count => Self::Count(Int64Builder::new()),
            ColumnType::Number => Self::Number(Float64Builder::new()),
            ColumnType::Text => Self::Text(LargeStringBuilder::new()),
        }
    }

    fn push(&mut self, cell: Cell<'_>) {
        match (self, cell) {
            (Self::Bool(column), Cell::Bool(value)) => column.append_value(value),
            (Self::Bool(column), _) => column.append_null(),
            (Self::Count(column), Cell::Count(count)) => {
                column.append_option(count.try_into().ok())
            }
            (Self::Count(column), _) => column.append_null(),
            (Self::Number(column), Cell::Number(number)) => column.append_value(number),
            (Self::Number(column), Cell::Count(count)) => column.append_value(count as f64),
            (Self::Number(column), _) => column.append_null(),
            (Self::Text(column), cell) => match cell {
                Cell::Missing => column.append_null(),
                Cell::Bool(value) => column.append_value(value.to_string()),
                Cell::Count(count) => column.append_value(count.to_string()),
                Cell::Number(number) => column.append_value(number.to_string()),
                Cell::Text(text) => column.append_value(text),
                Cell::Outcome(Outcome::Stop, _) => column.append_value(STOP),
                Cell::Outcome(Outcome::Symbol(it), names) => column.append_value(names.name(it)),
            },
        }
    }

    fn finish(self) -> ArrayRef {
        match self {
            Self::Bool(mut column) => Arc::new(column.finish()),
            Self::Count(mut column) => Arc::new(column.finish()),
            Self::Number(mut column) => Arc::new(column.finish()),
            Self::Text(mut column) => Arc::new(column.finish()),
        }
    }
}
