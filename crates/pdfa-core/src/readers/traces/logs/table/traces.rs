//! A table with a whole trace in a cell of each row.

use super::Table;
use super::frame::ListTraces;
use crate::log::{Report, Trace};
use crate::traces::error::{TraceError, malformed};
use crate::traces::input::Patience;
use crate::traces::logs::columns::{CASE, TRACE};
use crate::traces::rows::splitter::{SEPARATORS, Splitter, is_list};
use crate::traces::source::{Names, Next, Plan, Profile, Source};

impl<'a> Table<'a> {
    pub fn into_traces(self, plan: &Plan) -> Result<Box<dyn Source<'a> + 'a>, TraceError> {
        let (options, at_header) = (&plan.options, |error: TraceError| error.at(self.header_line));
        let column = TRACE.column(&self.names, options.trace.as_deref()).map_err(at_header)?;
        let case = match &options.case {
            Some(name) => Some(CASE.column(&self.names, Some(name)).map_err(at_header)?),
            None => CASE.usual(&self.names).filter(|&case| case != column),
        };
        let table = match ListTraces::new(self, column, case) {
            Ok(lists) => return Ok(Box::new(lists)),
            Err(table) => *table,
        };
        let plain = || table.leading_cells(column).filter(|cell| !is_list(cell));
        let is_used = |separator: &&str| {
            2 * plain().filter(|cell| cell.contains(separator)).count() > plain().count()
        };
        let separator = options.separator.as_deref().or(SEPARATORS.into_iter().find(is_used));
        let split =
            separator.map_or(String::new(), |separator| format!(", split at {separator:?}"));
        let layout = format!("traces {:?}{split}", table.names[column]);
        Ok(Box::new(TableTraces {
            table,
            column,
            case,
            splitter: Splitter::new(separator),
            layout,
        }))
    }
}

struct TableTraces<'a> {
    table: Table<'a>,
    column: usize,
    case: Option<usize>,
    splitter: Splitter,
    layout: String,
}

impl Source<'_> for TableTraces<'_> {
    fn read(
        &mut self,
        trace: &mut Trace,
        names: &mut Names,
        _: &mut Report,
        patience: Patience,
    ) -> Result<Next, TraceError> {
        let Self { table, column, case, splitter, .. } = self;
        while table.wait(patience) {
            if !table.advance()? {
                return Ok(Next::End);
            }
            if table.has_data([case.unwrap_or(*column), *column])? {
                if table.row.len() <= *column {
                    return Err(malformed("the row ends before its trace").at(table.line));
                }
                trace.line = table.line;
                trace.id.push_str(case.map_or(Ok(""), |case| table.text_cell(case))?);
                let cell = table.text_cell(*column)?;
                splitter.split_cell(cell, names, &mut trace.symbols);
                return Ok(Next::Trace);
            }
        }
        Ok(Next::Waiting)
    }

    fn profile(&self) -> Profile {
        Profile { layout: self.layout.clone(), ..Profile::default() }
    }
}
