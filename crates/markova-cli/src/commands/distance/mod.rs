//! `markova distance`: how far apart models are.

mod hybrid;
mod pair;
mod set;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use markova::metric::Linkage;
use markova::set::Content;

use crate::comparing::{CompareOptions, Subjects};
use crate::listing::{is_json, save_json};
use crate::{Global, destination, output, plot};

/// Measure exactly how far apart two models are, or all pairs of a set
#[derive(Args)]
pub struct Arguments {
    /// Model files, folders of them, recognisers, or HTK's macros, models and lists
    #[arg(required = true, value_name = "MODEL")]
    inputs: Vec<PathBuf>,
    /// For two models, show the pairs of states that carry their overlap
    #[arg(long)]
    explain: bool,
    /// Compare only models of the same name from different files, as before and after retraining
    #[arg(long, conflicts_with_all = ["explain", "plot"])]
    paired: bool,
    /// How many nearest neighbours to list for each model
    #[arg(long, alias = "neighbors", default_value_t = 3, value_name = "N")]
    neighbours: usize,
    /// Write the matrix as CSV, or with a name in .json the whole result
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the matrix as a heat map with its dendrogram
    #[arg(long, value_name = "FILE.svg", value_parser = crate::plot::svg_path)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    compare: CompareOptions,
    #[command(flatten)]
    recogniser: hybrid::Options,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<()> {
    let Arguments { inputs, output, plot, compare, recogniser, .. } = &arguments;
    let files = [Content::files(inputs)?, Vec::from_iter(recogniser.frames.clone())].concat();
    destination::check(&[output.as_deref(), plot.as_deref()], &files)?;
    let models = compare.select(recogniser.models(inputs)?)?;
    let (count, namesakes) = (models.members.len(), models.namesakes());
    ensure!(
        count >= 2,
        "{}: a distance needs two models, and there is {count}",
        inputs[0].display()
    );
    ensure!(
        count == 2 || !arguments.explain,
        "--explain needs two models; choose them with --models A,B"
    );
    plot::check_tree_map(plot.as_deref(), count)?;
    let subjects = recogniser.measured(compare.prepare(models, 0.0, global.seed)?, inputs)?;
    if arguments.paired {
        return set::run_paired(&subjects, &namesakes, output.as_deref(), global);
    }
    all_pairs(&subjects, &arguments, global)
}

fn all_pairs(subjects: &Subjects, arguments: &Arguments, global: &Global) -> Result<()> {
    let names = subjects.set.names();
    let (matrix, mut basis) = subjects.all_pairs()?;
    let heading = subjects.heading(&basis);
    let text = if names.len() == 2 && arguments.recogniser.frames.is_none() {
        pair::describe(subjects, arguments.explain, &mut basis.fields)?
    } else {
        format!("{heading}\n\n{}", set::tables(&subjects.set, &matrix, arguments.neighbours))
    };
    let json = || set::Json::new(&basis.fields, subjects, &matrix, arguments.neighbours);
    match &arguments.output {
        Some(path) if is_json(path) => save_json(path, &json())?,
        Some(path) => set::write_matrix(path, subjects, &matrix)?,
        None => {}
    }
    if let Some(path) = &arguments.plot {
        plot::tree_map(path, subjects, &matrix, &matrix.tree(Linkage::Average), None)?;
    }
    if global.json { output::print_json(&json()) } else { output::print(text) }
}
