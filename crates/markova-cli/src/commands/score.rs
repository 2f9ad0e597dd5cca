//! `markova score`: the log-likelihood of each sequence.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use markova::Model;
use markova::io::{self, Column, Dataset};
use markova::recogniser::Recogniser;
use serde_json::{Value, json};

use crate::data::DataOptions;
use crate::describe::{facts, merged};
use crate::output::{json_number, json_numbers, print, print_json};
use crate::{Global, destination, listing, progress, single};

/// Give the log-likelihood of each sequence, and of all together
///
/// It is -inf for a sequence that the model cannot produce. A recogniser gives one for each class.
#[derive(Args)]
pub struct Arguments {
    /// A model file or a recogniser
    model: PathBuf,
    /// The sequences
    data: PathBuf,
    /// Write a row for each sequence (.csv or .tsv) or the object of --json (.json)
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: DataOptions,
}

/// The result in both its forms.
struct Scores {
    table: Vec<Column>,
    facts: Vec<(&'static str, String)>,
    /// Whether the facts leave anything out.
    has_rows: bool,
    object: Value,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<()> {
    let Arguments { model, data, output, reading } = &arguments;
    destination::check(&[output.as_deref()], &[model, data])?;
    listing::check_name(output.as_deref())?;
    let bytes = io::read_bytes(model)?;
    let scores = match Recogniser::is_file(&bytes) {
        true => of_classes(&Recogniser::from_bytes(model, &bytes)?, data, reading)?,
        false => of_model(&Model::parse(model, &io::decode(&bytes))?, data, reading)?,
    };
    match output {
        Some(path) if listing::is_json(path) => listing::save_json(path, &scores.object)?,
        Some(path) => listing::save(path, &scores.table)?,
        None => {}
    }
    if global.json {
        return print_json(&scores.object);
    }
    if scores.has_rows && output.is_none() {
        listing::print(&scores.table)?;
        print("")?;
    }
    print(facts(scores.facts))
}

/// Each sequence's id and length, as columns and as fields.
fn sequences(data: &Dataset) -> (Vec<Column>, Value) {
    let name = |(sequence, number): (&io::Sequence, usize)| {
        sequence.id.clone().unwrap_or_else(|| number.to_string())
    };
    let (ids, lengths): (Vec<_>, _) =
        (data.sequences.iter().zip(1..).map(name).collect(), data.lengths());
    let object = json!({ "ids": ids, "lengths": lengths });
    let ids = Column::of_symbols("sequence", ids.iter().map(Some).collect());
    (
        vec![
            ids,
            Column::of_numbers("steps", lengths.into_iter().map(|steps| steps as f64).collect()),
        ],
        object,
    )
}

fn of_model(model: &Model, path: &Path, reading: &DataOptions) -> Result<Scores> {
    let observations = single::observations(model, path, reading)?;
    let data = &observations.sequences;
    let each = model.hmm.log_likelihoods(data).map_err(|error| observations.place(error))?;
    let (total, tally) = (each.iter().sum::<f64>(), observations.tally(model));
    let impossible: Vec<_> =
        (0..each.len()).filter(|&sequence| each[sequence] == f64::NEG_INFINITY).collect();
    let mut facts = vec![("log-likelihood", format!("{total:.6}"))];
    facts.extend(
        [("sequences", tally.sequences), ("rows", tally.rows)]
            .into_iter()
            .chain(tally.gaps())
            .map(|own| (own.0, own.1.to_string())),
    );
    if let Some(&first) = impossible.first() {
        progress::note(observations.place(model.hmm.trellis().impossible(data, first)));
        facts.push(("impossible sequences", impossible.len().to_string()));
    }
    let (mut table, names) = sequences(&observations.dataset);
    let scores = json!({ "log_likelihood": json_number(total), "log_likelihoods": json_numbers(&each), "impossible": impossible.len() });
    table.push(Column::of_numbers("log_likelihood", each));
    Ok(Scores {
        table,
        facts,
        has_rows: data.count() > 1,
        object: merged([scores, names, json!(tally)]),
    })
}

/// The total takes each sequence under its likeliest class.
fn of_classes(recogniser: &Recogniser, path: &Path, reading: &DataOptions) -> Result<Scores> {
    let data = crate::data::read_by(path, || recogniser.read(path, &reading.options()))?;
    let scores = recogniser.log_likelihoods(&recogniser.observations(&data)?)?;
    let is_scaled = !recogniser.summary().layers.is_empty();
    if is_scaled {
        progress::note(
            "a hybrid's likelihoods are scaled, so only those of one sequence can be compared",
        );
    }
    let best: Vec<_> = scores
        .outer_iter()
        .map(|row| row.fold(f64::NEG_INFINITY, |best, &own| best.max(own)))
        .collect();
    let total: f64 = best.iter().sum();
    let (mut table, names) = sequences(&data);
    let classes = recogniser.classes().zip(scores.columns());
    table.extend(
        classes
            .map(|(class, scores)| Column::of_numbers(format!("class_{class}"), scores.to_vec())),
    );
    let object = json!({
        "log_likelihood": json_number(total),
        "log_likelihoods": json_numbers(&best),
        "classes": recogniser.classes().collect::<Vec<_>>(),
        "class_log_likelihoods": scores.outer_iter().map(json_numbers).collect::<Value>(),
    });
    let heading = match is_scaled {
        true => "scaled log-likelihood, each under its likeliest class",
        false => "log-likelihood, each under its likeliest class",
    };
    let facts = vec![(heading, format!("{total:.6}"))];
    Ok(Scores { table, facts, has_rows: true, object: merged([object, names]) })
}
