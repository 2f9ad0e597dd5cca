//! `markova sample`: sequences drawn from a model.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use markova::{Model, Outcome, Sampled, StateId};
use serde::Serialize;

use crate::data::DataOptions;
use crate::listing::{self, Lists};
use crate::output::print_json;
use crate::{Global, destination, progress, single};

/// Draw sequences from a model
///
/// Each step is a row with its sequence, its state and its values, which `fit`, `score` and `decode`
/// can read.
#[derive(Args)]
pub struct Arguments {
    /// A model file
    model: PathBuf,
    /// The steps in each sequence; for a model that ends, the most [default: 100; until it ends]
    #[arg(long, value_name = "N", alias = "steps")]
    length: Option<NonZeroUsize>,
    /// The number of sequences
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::MIN, alias = "count")]
    sequences: NonZeroUsize,
    /// Take the lengths, regressors and covariates from this data
    #[arg(long, value_name = "DATA", conflicts_with_all = ["length", "sequences"])]
    like: Option<PathBuf>,
    /// Write the rows (.csv or .tsv) or the object of --json (.json)
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: DataOptions,
}

#[derive(Serialize)]
struct Object<'a> {
    lengths: Vec<usize>,
    states: Vec<StateId>,
    state_names: Vec<String>,
    columns: Lists<'a>,
    hung: usize,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<()> {
    let Arguments { model: path, length, sequences, like, output, reading } = &arguments;
    destination::check(&[output.as_deref()], &like.iter().chain([path]).collect::<Vec<_>>())?;
    listing::check_name(output.as_deref())?;
    let model = single::model(path)?;
    let sampled = match like {
        Some(data) => {
            model.sample_like(&single::observations(&model, data, reading)?, global.seed)?
        }
        None => model.sample(sequences.get(), length.map(NonZeroUsize::get), global.seed)?,
    };
    remark(&model, &sampled, like.is_some());
    let table = sampled.table(&model);
    let object = || Object {
        lengths: sampled.sequences.iter().map(|drawn| drawn.states.len()).collect(),
        states: sampled.sequences.iter().flat_map(|drawn| drawn.states.iter().copied()).collect(),
        state_names: model.state_names(),
        columns: Lists(&table),
        hung: sampled.hung,
    };
    match output {
        Some(path) if listing::is_json(path) => listing::save_json(path, &object())?,
        Some(path) => listing::save(path, &table)?,
        None if !global.json => listing::print(&table)?,
        None => {}
    }
    if global.json { print_json(&object()) } else { Ok(()) }
}

fn remark(model: &Model, sampled: &Sampled, has_inputs: bool) {
    let count = |holds: fn(&markova::Drawn) -> bool| {
        sampled.sequences.iter().filter(|drawn| holds(drawn)).count()
    };
    let counts = [
        (sampled.hung, "draws that hung, and were made again"),
        (count(|drawn| drawn.outcome == Outcome::Cut), "sequences that were cut before their end"),
        (count(|drawn| drawn.states.is_empty()), "empty sequences, which have no row"),
    ];
    for (count, what) in counts.into_iter().filter(|own| own.0 > 0) {
        progress::note(format_args!("{what}: {count}"));
    }
    if !has_inputs && model.roles().iter().any(|&role| role != markova::Role::Observed) {
        progress::note(
            "regressors and covariates are at their typical values; --like takes them from data",
        );
    }
}
