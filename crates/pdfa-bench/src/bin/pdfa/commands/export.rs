//! `pdfa export`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use pdfa_core::export::{Listing, MAX_DRAWN_EDGES, Picture};
use pdfa_core::files::is_gzipped;

use crate::Usage;
use crate::system::output::Output;
use crate::system::{input, terminal};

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
    to: Option<Format>,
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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// One page on which to explore the model
    #[value(alias = "htm")]
    Html,
    /// A picture
    Svg,
    /// A picture for Graphviz to lay out
    #[value(alias = "gv")]
    Dot,
    /// A Markov chain for PRISM or Storm
    #[value(alias = "pm")]
    Prism,
    /// Exact fractions, for Ebi
    Sdfa,
    /// Text for fstcompile, in the log semiring
    #[value(alias = "att")]
    Openfst,
    /// The PAutomaC competition's model format
    Pautomac,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let format = format_of(self.to, self.output.as_deref())?;
        self.check_options(format)?;
        let output = Output::new(self.output.as_deref(), &[&self.model])?;
        let table = if format == Format::Openfst { self.symbol_table(&output)? } else { None };
        let model = input::model(&self.model)?;
        let listing = || Listing::new(&model).with_context(|| input::name(&self.model));
        let picture = || {
            let picture = Picture::with_max_states(&model, self.max_states, self.max_edges);
            let picture = picture.with_context(|| input::name(&self.model));
            picture.inspect(|picture| terminal::say(picture.summary()))
        };
        output.write(|out| {
            match format {
                Format::Html => picture()?.write_html(&title(&[&self.model]), out)?,
                Format::Svg => picture()?.write_svg(out)?,
                Format::Dot => picture()?.write_dot(out)?,
                Format::Prism => listing()?.write_prism(out)?,
                Format::Sdfa => listing()?.write_sdfa(out)?,
                Format::Openfst => listing()?.write_openfst(out)?,
                Format::Pautomac => listing()?.write_pautomac(out)?,
            }
            Ok(())
        })?;
        if let Some((path, table)) = table {
            table.write(|out| Ok(listing()?.write_openfst_symbols(out)?))?;
            terminal::say(format_args!("The symbol table is in {}.", path.display()));
        } else if format == Format::Openfst {
            terminal::say("fstcompile also needs the symbol table: add --symbol-table FILE.");
        }
        Ok(())
    }

    fn check_options(&self, format: Format) -> Result<(), Usage> {
        if self.symbol_table.is_some() && format != Format::Openfst {
            return Err(Usage("--symbol-table is only for --to openfst".to_owned()));
        }
        let max_states = self.max_states.map(NonZeroUsize::get);
        for (option, value) in [("--max-edges", self.max_edges), ("--max-states", max_states)] {
            match format {
                Format::Html | Format::Svg => check_limit(option, value)?,
                _ if format == Format::Dot || value.is_none() => {}
                _ => {
                    let why = "this format holds the whole model";
                    return Err(Usage(format!("{option} is only for pictures: {why}")));
                }
            }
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

/// Refuses a size that is too large for a picture that is laid out here.
pub fn check_limit(option: &str, value: Option<usize>) -> Result<(), Usage> {
    match value {
        Some(size) if size > MAX_DRAWN_EDGES => {
            Err(Usage(format!("{option} is limited to {MAX_DRAWN_EDGES}, except with --to dot")))
        }
        _ => Ok(()),
    }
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
