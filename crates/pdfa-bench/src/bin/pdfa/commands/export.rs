//! `pdfa export`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use pdfa_bench::jobs::{self, ExportFormat, ExportParams};
use pdfa_core::Pdfa;
use pdfa_core::export::Listing;
use pdfa_core::files::{is_gzipped, looks_like_model};

use crate::Usage;
use crate::system::input;
use crate::system::output::Output;
use crate::system::terminal::{self, OnSignal};

/// Draw a model, or write it for another tool
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pdfa export model.json -o model.html
  pdfa export model.json -o model.svg --max-edges 25
  pdfa export model.json --to prism > model.prism")]
pub struct Args {
    /// A model file
    model: PathBuf,
    /// The format [default: by the output file's extension]
    #[arg(long, value_name = "FORMAT", ignore_case = true, required_unless_present = "output")]
    to: Option<ExportFormat>,
    /// Where to write it [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the N edges with the most flow [default: as many as are easy to read]
    #[arg(long, value_name = "N")]
    max_edges: Option<usize>,
    /// Draw the model as it is if it has at most N states, and else reduce it to N [default: as
    /// many as are easy to read]
    #[arg(long, value_name = "N")]
    max_states: Option<NonZeroUsize>,
    /// Where OpenFst's symbol table goes [default: the output file's name with .syms added]
    #[arg(long, value_name = "FILE")]
    symbol_table: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let to = format_of(self.to, self.output.as_deref())?;
        let needs_table = to == ExportFormat::Openfst;
        if self.symbol_table.is_some() && !needs_table {
            return Err(Usage("--symbol-table is only for --to openfst".to_owned()).into());
        }
        let Self { max_edges, max_states, .. } = self;
        let params = ExportParams { to, max_edges, max_states, title: title(&[&self.model]) };
        params.check()?;
        let output = Output::new(self.output.as_deref(), &[&self.model])?;
        let table = if needs_table { self.symbol_table(&output)? } else { None };
        let model = read_model(&self.model)?;
        let run = terminal::run(OnSignal::Abort);
        let shown = output
            .write(|out| input::blame(jobs::export(&model, &params, &run, out), &[&self.model]))?;
        shown.into_iter().for_each(terminal::say);
        if let Some((path, table)) = table {
            table.write(|out| Ok(Listing::new(&model)?.write_openfst_symbols(out)?))?;
            terminal::say(format_args!("The symbol table is in {}.", path.display()));
        } else if needs_table {
            terminal::say("fstcompile also needs the symbol table: add --symbol-table FILE.");
        }
        Ok(())
    }

    /// The place for OpenFst's symbol table, unless it has none.
    fn symbol_table(&self, output: &Output) -> Result<Option<(PathBuf, Output)>> {
        let beside = self.output.as_ref().filter(|_| matches!(output, Output::File(_)));
        let beside = beside.map(|path| path.with_added_extension("syms"));
        let Some(path) = self.symbol_table.clone().or(beside) else { return Ok(None) };
        let others: Vec<&Path> = [&*self.model].into_iter().chain(self.output.as_deref()).collect();
        let table = Output::new(Some(&path), &others)?;
        Ok(Some((path, table)))
    }
}

/// The model in a file. For a file that is not even meant as one, the error names `pdfa map`.
fn read_model(path: &Path) -> Result<Pdfa> {
    let (text, name) = (input::bytes(path)?, input::name(path));
    match Pdfa::from_file_bytes(&text) {
        Err(error) if !text.is_empty() && !looks_like_model(&text) => {
            bail!("{name}: {error}. To draw a log, use `pdfa map`")
        }
        model => model.context(name),
    }
}

/// The format that was asked for, or else the one that the output's extension names.
pub fn format_of<F: ValueEnum>(to: Option<F>, output: Option<&Path>) -> Result<F, Usage> {
    let unzipped = |path: &Path| {
        if is_gzipped(path) { path.with_extension("") } else { path.to_owned() }
    };
    let name = output.map(unzipped);
    let extension = name.as_deref().and_then(Path::extension);
    let by_extension = extension.and_then(|name| F::from_str(name.to_str()?, true).ok());
    to.or(by_extension).ok_or_else(|| {
        let values = F::value_variants().iter().filter_map(F::to_possible_value);
        let names: Vec<_> = values.map(|value| value.get_name().to_owned()).collect();
        Usage(format!("the output's extension names no format: add --to {}", names.join("|")))
    })
}

/// The files' names, without the folders, which a page that is shared should not give away.
pub fn title(paths: &[&Path]) -> String {
    let name = |path: &Path| input::name(path.file_name().map_or(path, Path::new));
    match paths {
        [first, others @ ..] if others.len() > 1 => {
            format!("{} and {} more", name(first), others.len())
        }
        _ => paths.iter().map(|path| name(path)).collect::<Vec<_>>().join(" and "),
    }
}
