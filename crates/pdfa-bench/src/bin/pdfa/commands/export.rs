//! `pdfa export`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use pdfa_core::export::{Listing, MAX_DRAWN_EDGES, Picture};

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
        let format = self.format()?;
        self.check_options(format)?;
        let output = Output::new(self.output.as_deref(), &[&self.model])?;
        let table = if format == Format::Openfst { self.symbol_table(&output)? } else { None };
        let model = input::model(&self.model)?;
        let listing = || Listing::new(&model).with_context(|| input::name(&self.model));
        let picture = || {
            let picture = Picture::new(&model, self.max_edges);
            let picture = picture.with_context(|| input::name(&self.model));
            picture.inspect(|picture| terminal::say(picture.summary()))
        };
        output.write(|out| {
            match format {
                Format::Html => picture()?.write_html(&self.title(), out)?,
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

    /// The model file's name, without the folders, which a page that is shared should not give away.
    fn title(&self) -> String {
        input::name(self.model.file_name().map_or(&self.model, Path::new))
    }

    fn format(&self) -> Result<Format, Usage> {
        let unzipped = |path: &Path| {
            if input::is_gzipped(path) { path.with_extension("") } else { path.to_owned() }
        };
        let name = self.output.as_deref().map(unzipped);
        let extension = name.as_deref().and_then(Path::extension);
        let by_extension = extension.and_then(|name| Format::from_str(name.to_str()?, true).ok());
        self.to.or(by_extension).ok_or_else(|| {
            let values = Format::value_variants().iter().filter_map(Format::to_possible_value);
            let names: Vec<_> = values.map(|value| value.get_name().to_owned()).collect();
            Usage(format!("the output's extension names no format: add --to {}", names.join("|")))
        })
    }

    fn check_options(&self, format: Format) -> Result<(), Usage> {
        let is_laid_out = matches!(format, Format::Html | Format::Svg);
        let problem = match self.max_edges {
            _ if self.symbol_table.is_some() && format != Format::Openfst => {
                "--symbol-table is only for --to openfst".to_owned()
            }
            Some(edges) if is_laid_out && edges > MAX_DRAWN_EDGES => {
                format!("--max-edges is limited to {MAX_DRAWN_EDGES}, except with --to dot")
            }
            Some(_) if !is_laid_out && format != Format::Dot => {
                "--max-edges is only for pictures: this format holds the whole model".to_owned()
            }
            _ => return Ok(()),
        };
        Err(Usage(problem))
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
