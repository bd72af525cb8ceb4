//! The jobs that write a model or a map in some format.

use std::io::Write;
use std::num::NonZeroUsize;

use pdfa_core::Pdfa;
use pdfa_core::export::{Coverage, Listing, MAX_DRAWN_EDGES, MapData, Picture};
use pdfa_core::job::{Message, Run};
use pdfa_core::map::ProcessMap;

use super::Error;

/// A format for a model. [`clap::ValueEnum::from_str`] finds one by its name or its extension.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ExportFormat {
    /// One page on which to explore the model
    #[default]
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

/// A format for a map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum MapFormat {
    /// One page, with the bottlenecks, variants, endings and unusual cases
    #[default]
    #[value(alias = "htm")]
    Html,
    /// A picture
    Svg,
    /// A picture for Graphviz to lay out
    #[value(alias = "gv")]
    Dot,
    /// Every box and step, with its figures
    Json,
}

/// How to [`export`] a model.
#[derive(Clone, Debug, Default)]
pub struct ExportParams {
    /// The format.
    pub to: ExportFormat,
    /// The edges to draw. By default, as many as are easy to read.
    pub max_edges: Option<usize>,
    /// A model with more states is reduced to so many. By default, as many as are easy to read.
    pub max_states: Option<NonZeroUsize>,
    /// The title of a page.
    pub title: String,
}

/// How to [draw a map](draw_map).
#[derive(Clone, Debug, Default)]
pub struct DrawParams {
    /// The format.
    pub to: MapFormat,
    /// The edges to draw. By default, enough for 90% of the steps and endings.
    pub max_edges: Option<usize>,
    /// The title of a page.
    pub title: String,
}

/// What a picture of a map shows. It serialises as the command's `--stats`.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct DrawnMap {
    /// The size of the picture, and its share of the log.
    #[serde(flatten)]
    pub coverage: Coverage,
    /// The log's cases.
    pub cases: u64,
    /// Their events.
    pub events: u64,
    /// The distinct traces of those that are whole.
    pub variants: usize,
    /// The same in words, and how the log was read.
    #[serde(skip)]
    pub summary: String,
}

impl ExportParams {
    /// Fails if a size is of no use in the format, or too large for it.
    pub fn check(&self) -> Result<(), Error> {
        let max_states = self.max_states.map(NonZeroUsize::get);
        for (name, size) in [("max_edges", self.max_edges), ("max_states", max_states)] {
            match self.to {
                ExportFormat::Html | ExportFormat::Svg => check_size(name, size)?,
                _ if self.to == ExportFormat::Dot || size.is_none() => {}
                _ => {
                    let why = "is only for pictures: this format holds the whole model";
                    return Err(Error::Usage(Message::new(|s| {
                        format!("{} {why}", s.option(name))
                    })));
                }
            }
        }
        Ok(())
    }
}

impl DrawParams {
    /// Fails if there are too many edges for the format.
    pub fn check(&self) -> Result<(), Error> {
        check_size(
            "max_edges",
            self.max_edges.filter(|_| matches!(self.to, MapFormat::Html | MapFormat::Svg)),
        )
    }
}

/// Refuses a size that is too large for a picture that is laid out here.
fn check_size(name: &str, size: Option<usize>) -> Result<(), Error> {
    if size.is_none_or(|size| size <= MAX_DRAWN_EDGES) {
        return Ok(());
    }
    Err(Error::Usage(Message::new(|spelling| {
        let (option, dot) = (spelling.option(name), spelling.text("to", "dot"));
        format!("{option} is limited to {MAX_DRAWN_EDGES}, except with {dot}")
    })))
}

/// Draws a model, or writes it for another tool. For a picture, it gives what that shows, in words.
pub fn export(
    model: &Pdfa,
    params: &ExportParams,
    run: &Run,
    out: &mut impl Write,
) -> Result<Option<String>, Error> {
    params.check()?;
    let listing = || Listing::new(model).map_err(Error::input);
    let picture = || {
        Picture::with_max_states(model, params.max_states, params.max_edges).map_err(Error::input)
    };
    run.watch(|| {
        let mut drawn = None;
        match params.to {
            ExportFormat::Html => drawn.insert(picture()?).write_html(&params.title, out),
            ExportFormat::Svg => drawn.insert(picture()?).write_svg(out),
            ExportFormat::Dot => drawn.insert(picture()?).write_dot(out),
            ExportFormat::Prism => listing()?.write_prism(out),
            ExportFormat::Sdfa => listing()?.write_sdfa(out),
            ExportFormat::Openfst => listing()?.write_openfst(out),
            ExportFormat::Pautomac => listing()?.write_pautomac(out),
        }?;
        Ok(drawn.map(|picture| picture.summary()))
    })?
}

/// Draws a [map](super::map).
pub fn draw_map(
    map: &ProcessMap,
    params: &DrawParams,
    run: &Run,
    out: &mut impl Write,
) -> Result<DrawnMap, Error> {
    params.check()?;
    run.watch(|| {
        let picture = Picture::of_map(map, params.max_edges);
        match params.to {
            MapFormat::Html => picture.write_html(&params.title, out),
            MapFormat::Svg => picture.write_svg(out),
            MapFormat::Dot => picture.write_dot(out),
            MapFormat::Json => MapData::new(map, params.max_edges).write_json(out),
        }?;
        Ok(DrawnMap {
            summary: format!("{} ({})", picture.summary(), map.report()),
            coverage: picture.coverage(),
            cases: map.states()[0].count.cases,
            events: map.event_count(),
            variants: map.sample().distinct_count(),
        })
    })?
}
