//! `markova demo`: the main job, on built-in data.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use markova::metric::{DistanceMatrix, Measure, distance_matrix};
use markova::recogniser::{Labelled, Settings};
use serde_json::json;

use crate::output::{Table, print, print_json};
use crate::plot::HeatMap;
use crate::{Global, confusion, destination};

const TRAIN: &[u8] = include_bytes!("../../data/JapaneseVowels_TRAIN.ts.gz");
const TEST: &[u8] = include_bytes!("../../data/JapaneseVowels_TEST.ts.gz");
const CREDIT: &str =
    "Japanese Vowels, by Kudo, Toyama and Shimbo (UCI Machine Learning Repository, CC BY 4.0)";

/// Train two recognisers on built-in data, test them, and compare the class models
#[derive(Args)]
pub struct Arguments {
    /// Write the hybrid recogniser, to try other commands on
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Draw the distances between the speakers
    #[arg(long, value_name = "FILE.svg", value_parser = crate::plot::svg_path)]
    plot: Option<PathBuf>,
}

pub fn run(Arguments { output, plot }: Arguments, global: &Global) -> Result<()> {
    destination::check(&[output.as_deref(), plot.as_deref()], &[] as &[PathBuf])?;
    let (training, test) = (built_in(TRAIN)?, built_in(TEST)?);
    let hybrid =
        super::train::train(&training, &Settings { seed: global.seed, ..Settings::default() })?;
    let (by_mixtures, by_network) =
        (hybrid.without_network().evaluate(&test)?, hybrid.evaluate(&test)?);
    let names = hybrid.summary().classes;
    let distances = distance_matrix(hybrid.class_models().map(|(_, model)| model), Measure::Shape)?;

    if let Some(plot) = plot {
        HeatMap {
            title: "Distances between the speakers' models",
            values: distances.to_array().view(),
            rows: &names,
            columns: &names,
            row_title: "speaker",
            column_title: "speaker",
            value_title: "shape",
        }
        .save(&plot)?;
    }
    if let Some(output) = output {
        hybrid.save(output)?;
    }
    if global.json {
        let matrix: Vec<_> = distances.to_array().outer_iter().map(|row| row.to_vec()).collect();
        return print_json(&json!({
            "data": CREDIT,
            "accuracy": { "gmm": by_mixtures.accuracy(), "mlp": by_network.accuracy() },
            "names": names,
            "matrix": matrix,
        }));
    }
    let mut accuracies = Table::new(["recogniser", "test accuracy"]);
    accuracies.row(["Gaussian mixtures", &confusion::accuracy(&by_mixtures)]);
    accuracies.row(["hybrid", &confusion::accuracy(&by_network)]);
    print(format_args!(
        "Which of {} speakers said it? Trained on {} utterances of\n{CREDIT}.\n\n{accuracies}\n\n\
         The exact `shape` distance between the speakers' models:\n\n{}",
        names.len(),
        training.labels().len(),
        table(&names, &distances),
    ))
}

fn built_in(bytes: &[u8]) -> markova::Result<Labelled<'static>> {
    Labelled::from_dataset(&markova::io::parse("JapaneseVowels.ts", bytes, &Default::default())?)
}

fn table(names: &[String], distances: &DistanceMatrix) -> Table {
    let mut table = Table::new(
        ["speaker"].into_iter().chain(names.iter().map(String::as_str)).chain(["nearest"]),
    );
    for (a, name) in names.iter().enumerate() {
        let row = (0..names.len()).map(|b| format!("{:.1}", distances.get(a, b)));
        let nearest = distances.nearest(a, 1).into_iter().map(|b| names[b].clone());
        table.row([name.clone()].into_iter().chain(row).chain(nearest));
    }
    table
}
