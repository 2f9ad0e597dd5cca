//! `markova decode`: the states behind each row.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use markova::decoding::{Decoding, Wanted};
use markova::io::{self, Column, Format};
use markova::{Given, StateId, Tally};
use ndarray::Array2;
use serde::Serialize;

use crate::data::DataOptions;
use crate::describe::facts;
use crate::listing::{self, List, Lists, has_extension};
use crate::output::{self, print, print_json};
use crate::{Global, destination, plot, progress, single};

/// Give each row's most likely state, and the chance of every state
///
/// The state and the smoothed chances depend on later rows too. The filtered chances do not, so
/// only they are fit for a back-test.
#[derive(Args)]
pub struct Arguments {
    /// A model file
    model: PathBuf,
    /// The sequences
    data: PathBuf,
    /// Write the rows (.csv or .tsv), the segments (.bed) or the object of --json (.json)
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Give runs of one state in place of the rows, or write them to FILE too; BED for FASTA
    #[arg(long, value_name = "FILE", num_args = 0..=1)]
    segments: Option<Option<PathBuf>>,
    /// Leave out the chances and the log-likelihood, which is quicker
    #[arg(long)]
    states_only: bool,
    /// Add so many of the most likely paths
    #[arg(long, value_name = "N")]
    nbest: Option<NonZeroUsize>,
    /// Add so many paths drawn from the posterior
    #[arg(long, value_name = "N")]
    draws: Option<NonZeroUsize>,
    /// Add normal pseudo-residuals, given the earlier rows (the default) or all the others
    #[arg(long, value_enum, value_name = "GIVEN", num_args = 0..=1, default_missing_value = "past")]
    residuals: Option<Residuals>,
    /// Predict so many steps after each sequence, in place of the rows
    #[arg(long, value_name = "H", conflicts_with = "segments", alias = "horizon")]
    predict: Option<NonZeroUsize>,
    /// Hold each row that has a label to the state of that name
    #[arg(long)]
    hold_labels: bool,
    /// Draw the states over the series
    #[arg(long, value_name = "FILE.svg", value_parser = crate::plot::svg_path)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    reading: DataOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Residuals {
    Past,
    Rest,
}

impl Arguments {
    fn writes(&self, extension: &str) -> bool {
        self.output.as_ref().is_some_and(|path| has_extension(path, extension))
    }

    fn lists_segments(&self) -> bool {
        self.segments == Some(None) || self.writes("bed")
    }

    fn wanted(&self, global: &Global) -> Wanted {
        let has_rows =
            global.json || self.writes("json") || !self.lists_segments() && self.predict.is_none();
        let has_chances = has_rows && !self.states_only;
        Wanted {
            log_likelihood: !self.states_only,
            smoothed: has_chances || self.plot.is_some(),
            filtered: has_chances,
            best_paths: self.nbest.map_or(0, NonZeroUsize::get),
            drawn_paths: self.draws.map_or(0, NonZeroUsize::get),
            residuals: self.residuals.map(|given| match given {
                Residuals::Past => Given::Past,
                Residuals::Rest => Given::Rest,
            }),
            seed: global.seed,
        }
    }
}

pub fn run(arguments: Arguments, global: &Global) -> Result<()> {
    let Arguments { model, data, output, segments, plot, .. } = &arguments;
    let (output, segments) = (output.as_deref(), segments.as_ref().and_then(Option::as_deref));
    destination::check(&[output, segments, plot.as_deref()], &[model, data])?;
    [output, segments].into_iter().try_for_each(listing::check_name)?;
    let model = single::model(model)?;
    let mut observations = single::observations(&model, data, &arguments.reading)?;
    if arguments.hold_labels {
        observations = observations.held_to_labels(&model)?;
    }
    let mut decoding = model.decode(&observations, &arguments.wanted(global))?;
    let prediction =
        arguments.predict.map(|steps| model.predict(&observations, steps.get())).transpose()?;

    if let Some(plot) = plot {
        plot::series::states(&decoding, plot)?;
    }
    decoding.smoothed.take_if(|_| arguments.states_only);
    if let Some(path) = segments {
        save_segments(&decoding, path)?;
    }
    let runs = arguments.segments.as_ref().map(|_| decoding.segments());
    let table = || prediction.clone().unwrap_or_else(|| decoding.table());
    let order = observations.dataset.file_order();
    let names = (global.json || arguments.writes("json")).then(|| observations.row_names(&order));
    let object =
        names.as_ref().map(|names| Object::new(&decoding, &order, names, [&runs, &prediction]));
    match (output, &object) {
        (Some(path), Some(object)) if arguments.writes("json") => listing::save_json(path, object)?,
        (Some(path), _) if arguments.lists_segments() => save_segments(&decoding, path)?,
        (Some(path), _) => listing::save(path, &table())?,
        (None, _) => {}
    }
    if let Some(object) = object.filter(|_| global.json) {
        return print_json(&object);
    } else if output.is_some() || segments.is_some() {
        return print(facts(summary(&decoding)));
    }
    summary(&decoding)
        .into_iter()
        .skip(PLAIN_FACTS)
        .for_each(|(heading, text)| progress::note(format_args!("{heading}: {text}")));
    match runs {
        Some(_) if observations.dataset.format == Format::Fasta => {
            output::write(|out| write_bed(&decoding, out))
        }
        Some(runs) => listing::print(&runs),
        None => listing::print(&table()),
    }
}

fn save_segments(decoding: &Decoding, path: &Path) -> Result<()> {
    let data = &decoding.observations.dataset;
    let is_table = has_extension(path, "csv") || has_extension(path, "tsv");
    if has_extension(path, "json") {
        listing::save_json(path, &Lists(&decoding.segments()))
    } else if has_extension(path, "bed") || data.format == Format::Fasta && !is_table {
        Ok(io::write_atomically(path, |out| write_bed(decoding, out))?)
    } else {
        listing::save(path, &decoding.segments())
    }
}

fn write_bed(decoding: &Decoding, out: &mut dyn Write) -> std::io::Result<()> {
    let (data, names) = (&decoding.observations.dataset, decoding.model.state_names());
    io::write_bed(out, data, &decoding.paths.states, |state| names[state.index()].clone())
}

/// How many of the [`summary`]'s facts every decoding has.
const PLAIN_FACTS: usize = 4;

fn summary(decoding: &Decoding) -> Vec<(String, String)> {
    let (observations, path) = (decoding.observations, &decoding.paths.states);
    let tally = observations.tally(decoding.model);
    let runs = io::segments(&observations.dataset, path).count();
    let counts = [("sequences", tally.sequences), ("rows", tally.rows), ("segments", runs)];
    let (heading, log) = match decoding.log_likelihood {
        Some(log) => ("log-likelihood", log),
        None => ("log probability of the path", decoding.paths.log_probabilities.iter().sum()),
    };
    let mut rows = vec![(heading.to_owned(), format!("{log:.6}"))];
    rows.extend(
        counts
            .into_iter()
            .chain(tally.gaps())
            .map(|(heading, count)| (heading.into(), count.to_string())),
    );
    rows.extend(decoding.agreement().map(|(right, all)| {
        (
            "rows in their label's state".into(),
            format!("{right} of {all} ({:.2}%)", 100.0 * right as f64 / all as f64),
        )
    }));
    rows.extend((0..decoding.ranks()).filter(|_| tally.sequences == 1).map(|rank| {
        (
            format!("log probability of path {}", rank + 1),
            format!("{:.6}", decoding.best_paths[0][rank].log_probability),
        )
    }));
    rows
}

/// Every list of rows is in the file's order.
#[derive(Serialize)]
struct Object<'a> {
    log_likelihood: Option<f64>,
    path_log_probability: f64,
    #[serde(flatten)]
    tally: Tally,
    accuracy: Option<f64>,
    state_names: Vec<String>,
    states: Vec<StateId>,
    ids: Option<List<'a>>,
    dates: Option<List<'a>>,
    smoothed: Option<Vec<&'a [f64]>>,
    filtered: Option<Vec<&'a [f64]>>,
    residuals: Option<Vec<&'a [f64]>>,
    nbest: Vec<Ranked>,
    draws: Vec<Vec<StateId>>,
    segments: Option<Lists<'a>>,
    prediction: Option<Lists<'a>>,
}

/// Each sequence's path of one rank, or null where it has no more.
#[derive(Serialize)]
struct Ranked {
    log_probabilities: Vec<Option<f64>>,
    states: Vec<Option<StateId>>,
}

impl<'a> Object<'a> {
    fn new(
        decoding: &'a Decoding,
        order: &[usize],
        (ids, dates): &'a (Option<Column>, Column),
        [segments, prediction]: [&'a Option<Vec<Column>>; 2],
    ) -> Self {
        let observations = decoding.observations;
        let rows = |matrix: &'a Option<Array2<f64>>| {
            let row = |matrix: &'a Array2<f64>, row| {
                matrix.row(row).to_slice().expect("rows are contiguous")
            };
            matrix.as_ref().map(|matrix| order.iter().map(|&at| row(matrix, at)).collect())
        };
        let ranked = |rank| {
            let path = decoding.ranked_path(rank);
            let log_probabilities =
                decoding.best_paths.iter().map(|paths| Some(paths.get(rank)?.log_probability));
            Ranked {
                log_probabilities: log_probabilities.collect(),
                states: order.iter().map(|&row| path[row]).collect(),
            }
        };
        let draws = decoding.drawn_paths.iter().flat_map(|paths| paths.outer_iter());
        Self {
            log_likelihood: decoding.log_likelihood,
            path_log_probability: decoding.paths.log_probabilities.iter().sum(),
            tally: observations.tally(decoding.model),
            accuracy: decoding.agreement().map(|(right, all)| right as f64 / all as f64),
            state_names: decoding.model.state_names(),
            states: order.iter().map(|&row| decoding.paths.states[row]).collect(),
            ids: ids.as_ref().map(List),
            dates: observations.dataset.dates.as_ref().map(|_| List(dates)),
            smoothed: rows(&decoding.smoothed),
            filtered: rows(&decoding.filtered),
            residuals: rows(&decoding.residuals),
            nbest: (0..decoding.ranks()).map(ranked).collect(),
            draws: draws.map(|path| order.iter().map(|&row| path[row]).collect()).collect(),
            segments: segments.as_deref().map(Lists),
            prediction: prediction.as_deref().map(Lists),
        }
    }
}
