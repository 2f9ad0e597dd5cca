//! `markova show`: a model in words and figures.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use markova::recogniser::Recogniser;
use markova::set::{MemberSummary, ModelSet, Summary};
use markova::speech::SpeechRecogniser;
use markova::{Model, io};
use serde_json::json;

use super::speech::scoring::shares;
use crate::Global;
use crate::describe::{Tables, facts, merged};
use crate::output::{Table, print, print_json, significant};

/// Describe a model, a recogniser or a set of models
#[derive(Args)]
pub struct Arguments {
    /// A model file, a recogniser, or the files of an HTK model set
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// Describe the model or class of this name in full
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// List the priors of a hybrid's states, as `recognize --priors` reads them
    #[arg(long, conflicts_with = "name")]
    priors: bool,
}

pub fn run(Arguments { models, name, priors }: Arguments, global: &Global) -> Result<()> {
    if priors {
        return of_priors(&models[0], global);
    }
    // Only an ordinary file can be read twice.
    if let ([path], None) = (&models[..], &name)
        && path.is_file()
    {
        let bytes = io::read_bytes(path)?;
        if Recogniser::is_file(&bytes) {
            return of_recogniser(&Recogniser::from_bytes(path, &bytes)?, global);
        }
        if SpeechRecogniser::is_file(&bytes) {
            return super::speech::show(&SpeechRecogniser::from_bytes(path, &bytes)?, global);
        }
    }
    let mut set = ModelSet::load(&models)?;
    if let Some(name) = name {
        set = set.select(&[name])?;
    }
    match &set.members[..] {
        [only] => of_model(&only.model, global),
        _ => of_set(&set.summary(), global),
    }
}

fn of_priors(path: &PathBuf, global: &Global) -> Result<()> {
    let bytes = io::read_bytes(path)?;
    let shares = match SpeechRecogniser::is_file(&bytes) {
        true => shares(SpeechRecogniser::from_bytes(path, &bytes)?.model().network.as_ref())?,
        false => shares(Recogniser::from_bytes(path, &bytes)?.hybrid())?,
    };
    let lines: Vec<_> = shares.iter().map(f64::to_string).collect();
    if global.json { print_json(&json!({ "priors": shares })) } else { print(lines.join("\n")) }
}

pub fn of_recogniser(recogniser: &Recogniser, global: &Global) -> Result<()> {
    let summary = recogniser.summary();
    if global.json {
        return print_json(&summary);
    }
    let mut classes = Table::new(["class", "training sequences"]);
    for (class, sequences) in summary.classes.iter().zip(&summary.sequences) {
        classes.row([class, &sequences.to_string()]);
    }
    print(format_args!("{}\n\n{classes}", facts(summary.rows())))
}

fn of_set(summary: &Summary, global: &Global) -> Result<()> {
    if global.json {
        return print_json(summary);
    }
    let mut models = Table::new(Summary::HEADINGS);
    for cells in summary.models.iter().map(MemberSummary::cells) {
        models.row(cells);
    }
    print(format_args!("{}\n\n{models}", facts(summary.rows())))
}

fn of_model(model: &Model, global: &Global) -> Result<()> {
    let (description, notes) = (model.describe(None), &model.notes);
    let (tables, empty) = (Tables::new(model, &description), model.hmm.automaton().empty());
    if global.json {
        return print_json(&merged([
            tables.json(),
            json!({ "empty": empty, "description": notes.description, "fit": notes.fit }),
        ]));
    }
    let mut rows =
        Vec::from_iter(notes.description.clone().map(|text| ("description".to_owned(), text)));
    rows.push(("states".into(), model.hmm.states().to_string()));
    rows.extend(
        description
            .finishing_probability
            .map(|chance| ("finishing probability".into(), significant(chance, 6))),
    );
    rows.extend((empty > 0.0).then(|| ("chance of the empty word".into(), significant(empty, 6))));
    rows.extend(notes.fit.iter().map(|(name, value)| {
        let figure = value
            .as_f64()
            .filter(|_| value.is_f64())
            .map_or_else(|| value.to_string(), |x| format!("{x:.4}"));
        (format!("fit: {}", name.replace('_', " ")), figure)
    }));
    print([facts(rows)].into_iter().chain(tables.paragraphs(None)).collect::<Vec<_>>().join("\n\n"))
}
