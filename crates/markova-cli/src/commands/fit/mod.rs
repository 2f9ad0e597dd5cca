//! `markova fit`: one hidden Markov model of a file.

mod options;
mod values;

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use markova::Progress;
use markova::decoding::Wanted;
use markova::fitting::{Fitted, Fitter};
use markova::io::{Dataset, Options};
use serde_json::{Value, json};

use crate::data::DataOptions;
use crate::describe::{Tables, facts, merged};
use crate::output::{Table, json_number, print, print_json};
use crate::{Global, destination, plot, progress};

/// Fit one hidden Markov model to sequences
///
/// Whatever is not given comes from the data. With --label-column, the rows that have a label are
/// held to the state of that name.
#[derive(Args)]
pub struct Arguments {
    /// The sequences: a table, .npy, FASTA, tagged words or text of symbols
    data: PathBuf,
    /// Where to write the model, as JSON
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Draw the states over the series
    #[arg(long, value_name = "FILE.svg", value_parser = crate::plot::svg_path)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    states: options::StateOptions,
    #[command(flatten)]
    emissions: options::EmissionOptions,
    #[command(flatten)]
    training: options::TrainingOptions,
    #[command(flatten)]
    reading: DataOptions,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<()> {
    let Arguments { data, output, plot, states, emissions, training, reading } = &arguments;
    let inputs: Vec<_> = training.init.iter().chain([data]).collect();
    destination::check(&[output.as_deref(), plot.as_deref()], &inputs)?;
    let (fitter, options) =
        (options::fitter(states, emissions, training, global.seed)?, reading.options());
    let fitted =
        fit(&fitter, crate::data::read(data, &fitter.reading_options(&options))?, &options)?;

    if let Some(output) = output {
        fitted.model.save(output)?;
    }
    let description = fitted.model.describe(fitted.estimates.as_deref());
    let tables = Tables::new(&fitted.model, &description);
    if global.json {
        print_json(&merged([
            json(&fitted),
            json!(fitted.observations.tally(&fitted.model)),
            tables.json(),
        ]))?;
    } else {
        let paragraphs = sizes(&fitted)
            .into_iter()
            .chain([summary(&fitted)])
            .chain(tables.paragraphs(level(&fitted)));
        print(paragraphs.collect::<Vec<_>>().join("\n\n"))?;
    }
    let Some(plot) = plot else { return Ok(()) };
    let wanted = Wanted { smoothed: true, ..Wanted::default() };
    plot::series::states(&fitted.model.decode(&fitted.observations, &wanted)?, plot)
}

fn fit(fitter: &Fitter, data: Dataset, options: &Options) -> Result<Fitted> {
    let spinner = progress::spinner("fitting");
    let fitted = fitter.fit_watched(data, options, &mut |progress| {
        match progress {
            _ if spinner.is_hidden() => {}
            Progress::Searching { states, running } => {
                spinner.set_message(format!("{states} states: comparing {running} starts"))
            }
            Progress::Training(report) => {
                spinner.set_message(format!(
                    "update {}: log-likelihood {:.4}",
                    report.iterations(),
                    report.log_likelihood
                ));
            }
        }
        ControlFlow::Continue(())
    })?;
    drop(spinner);
    fitted.notes.iter().for_each(progress::note);
    Ok(fitted)
}

fn level(fitted: &Fitted) -> Option<f64> {
    fitted.estimates.as_ref().map(|_| fitted.level)
}

fn left_out(fitted: &Fitted) -> Vec<String> {
    let names = fitted.observations.sequence_names();
    fitted.report.left_out.iter().map(|&sequence| names[sequence].clone()).collect()
}

/// How each number of states did, if there were several.
fn sizes(fitted: &Fitted) -> Option<String> {
    let mut table = Table::new(["states", "log-likelihood", "parameters", "AIC", "BIC"]);
    for (states, criteria) in &fitted.sizes {
        let cells = match criteria {
            Ok(own) => [
                format!("{:.4}", own.log_likelihood),
                own.parameters.to_string(),
                format!("{:.2}", own.aic()),
                format!("{:.2}", own.bic()),
                if *states == fitted.criteria.states { "chosen" } else { "" }.to_owned(),
            ],
            Err(error) => ["-".into(), "-".into(), "-".into(), "-".into(), error.to_string()],
        };
        table.row([states.to_string()].into_iter().chain(cells));
    }
    (fitted.sizes.len() > 1).then(|| table.to_string())
}

fn summary(fitted: &Fitted) -> String {
    const NAMED: usize = 5;
    let (criteria, tally) = (&fitted.criteria, fitted.observations.tally(&fitted.model));
    let verdict = if fitted.report.converged { "yes" } else { "no; --iterations allows more" };
    let joint = if fitted.known_states > 0 { ", with the known states" } else { "" };
    let mut rows = vec![
        ("states", criteria.states.to_string()),
        ("log-likelihood", format!("{:.4}{joint}", criteria.log_likelihood)),
        ("free parameters", criteria.parameters.to_string()),
        ("AIC", format!("{:.2}", criteria.aic())),
        ("BIC", format!("{:.2}", criteria.bic())),
        ("updates", fitted.report.iterations().to_string()),
        ("converged", verdict.into()),
        ("sequences", tally.sequences.to_string()),
        ("rows", tally.rows.to_string()),
    ];
    rows.extend(
        (fitted.known_states > 0).then(|| ("rows of known state", fitted.known_states.to_string())),
    );
    rows.extend(tally.gaps().into_iter().map(|(heading, count)| (heading, count.to_string())));
    let impossible = left_out(fitted);
    if !impossible.is_empty() {
        let (first, more) = (
            impossible[..impossible.len().min(NAMED)].join(", "),
            if impossible.len() > NAMED { ", …" } else { "" },
        );
        rows.push((
            "impossible sequences, left out",
            format!("{} ({first}{more})", impossible.len()),
        ));
    }
    facts(rows)
}

fn json(fitted: &Fitted) -> Value {
    let Fitted { criteria, report, .. } = fitted;
    let size = |(states, criteria): &markova::fitting::Trial| match criteria {
        Ok(own) => json!({
            "states": states,
            "log_likelihood": json_number(own.log_likelihood),
            "free_parameters": own.parameters,
            "aic": own.aic(),
            "bic": own.bic(),
        }),
        Err(error) => json!({ "states": states, "error": error.to_string() }),
    };
    let fit = json!({
        "converged": report.converged,
        "iterations": report.iterations(),
        "observations": criteria.observations,
        "known_states": fitted.known_states,
        "left_out": left_out(fitted),
        "level": level(fitted),
        "sizes": fitted.sizes.iter().map(size).collect::<Value>(),
        "objectives": report.objectives,
    });
    merged([size(&(criteria.states, Ok(*criteria))), fit])
}
