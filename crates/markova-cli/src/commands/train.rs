//! `markova train`: labelled sequences or transcribed recordings in, a recogniser out.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};
use indicatif::ProgressBar;
use markova::recogniser::{self, CrossValidation, Labelled, Progress, Recogniser, Settings};
use serde_json::json;

use super::estimators::EstimatorOptions;
use super::speech;
use crate::data::DataOptions;
use crate::output::{Table, print, print_json};
use crate::{Global, confusion, destination, misuse, progress};

const DEFAULT_FOLDS: &str = "5";

/// Train a recogniser on labelled sequences or transcribed recordings
///
/// Each class, word or phone gets a left-right hidden Markov model. Sizes are chosen from the data.
/// A training on speech that is stopped goes on when the same command is run again.
#[derive(Args)]
pub struct Arguments {
    /// The labelled sequences, or a manifest or folder of recordings
    data: PathBuf,
    /// Where to write the recogniser
    #[arg(short, long, value_name = "MODEL", required_unless_present_any = ["cross_validate", "plot"])]
    output: Option<PathBuf>,
    /// The states of each class [default: from the data]
    #[arg(long, value_name = "N")]
    states: Option<usize>,
    /// The Gaussians of each state [default: from the data]
    #[arg(long, value_name = "N")]
    mixtures: Option<usize>,
    /// Measure the accuracy on each of so many parts of the data, trained on the others
    ///
    /// The parts are whole speakers or subjects if the data names them.
    #[arg(long, value_name = "FOLDS", num_args = 0..=1, default_missing_value = DEFAULT_FOLDS)]
    #[arg(value_parser = value_parser!(u16).range(2..), default_value_if("plot", clap::builder::ArgPredicate::IsPresent, DEFAULT_FOLDS))]
    cross_validate: Option<u16>,
    /// Cross-validate, and draw the confusion matrix
    #[arg(long, value_name = "FILE.svg", value_parser = crate::plot::svg_path)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    estimators: EstimatorOptions,
    #[command(flatten)]
    reading: DataOptions,
    #[command(flatten)]
    speech: speech::train::Options,
}

impl Arguments {
    fn settings(&self, seed: u64) -> Settings {
        let (estimator, hybrid) = self.estimators.settings();
        let (states, components, epochs) = (self.states, self.mixtures, self.estimators.epochs);
        Settings { estimator, hybrid, states, components, epochs, seed }
    }
}

pub fn run(arguments: Arguments, global: &Global) -> Result<()> {
    let Arguments { data: path, output, plot, .. } = &arguments;
    arguments.estimators.note_idle();
    if arguments.speech.any() || markova::io::speech::is_speech(path) {
        return on_speech(&arguments, global);
    }
    destination::check(&[output.as_deref(), plot.as_deref()], &[path])?;
    let dataset =
        crate::data::read_by(path, || recogniser::read(path, &arguments.reading.options()))?;
    let (data, settings) = (Labelled::from_dataset(&dataset)?, arguments.settings(global.seed));
    let placed = |error| match error {
        markova::Error::Hmm(error) if !matches!(error, markova::HmmError::Unsupported(_)) => {
            markova::Error::in_data(error, &dataset)
        }
        other => other,
    };

    let validate = |folds| cross_validate(&data, usize::from(folds), &settings).map_err(placed);
    let validation = arguments.cross_validate.map(validate).transpose()?;
    let recogniser =
        output.as_ref().map(|_| train(&data, &settings).map_err(placed)).transpose()?;
    // The model goes last, so that no failure comes after an old one has been replaced.
    if let (Some(validation), Some(plot)) = (&validation, plot) {
        confusion::plot(&validation.confusion, plot)?;
    }
    if let (Some(recogniser), Some(output)) = (&recogniser, output) {
        recogniser.training_notes(&data).into_iter().for_each(progress::note);
        recogniser.save(output)?;
    }
    show(recogniser.as_ref(), validation.as_ref(), global)
}

fn on_speech(arguments: &Arguments, global: &Global) -> Result<()> {
    let Arguments { data, output, states, mixtures, cross_validate, speech, .. } = arguments;
    let (Some(output), None, None) = (output, states.or(*mixtures), cross_validate) else {
        let message = "--states, --mixtures, --cross-validate and --plot are for labelled sequences, not for speech";
        return Err(misuse(message));
    };
    speech::train::run(data, output, arguments.settings(global.seed), speech, global)
}

/// Trains under a progress bar.
pub fn train(data: &Labelled, settings: &Settings) -> markova::Result<Recogniser> {
    let mut bars = Bars::default();
    Recogniser::train_watched(data, settings, &mut |at| bars.show("", at))
}

fn cross_validate(
    data: &Labelled,
    folds: usize,
    settings: &Settings,
) -> markova::Result<CrossValidation> {
    let mut bars = Bars::default();
    recogniser::cross_validate(data, folds, settings, &mut |fold, at| {
        bars.show(&format!("fold {}: ", fold + 1), at);
    })
}

/// The bar of the present stage.
#[derive(Default)]
struct Bars(Option<ProgressBar>);

impl Bars {
    fn show(&mut self, prefix: &str, at: Progress) {
        let spinner = |task| progress::spinner(&format!("{prefix}{task}"));
        let bar = match (at, self.0.take()) {
            (Progress::Sizing, _) => spinner("choosing sizes"),
            (Progress::Mixtures, _) => spinner("training the mixtures"),
            (Progress::Network { epoch: 1.., .. }, Some(bar)) => {
                bar.inc(1);
                bar
            }
            (Progress::Network { epochs, .. }, _) => {
                progress::bar(&format!("{prefix}training the network"), epochs as u64)
            }
        };
        self.0 = Some(bar);
    }
}

fn show(
    recogniser: Option<&Recogniser>,
    validation: Option<&CrossValidation>,
    global: &Global,
) -> Result<()> {
    let summary = recogniser.map(Recogniser::summary);
    if global.json {
        let mut object = summary.map_or(json!({}), |summary| json!(summary));
        if let Some(CrossValidation { folds, by_group, hypotheses, confusion }) = validation {
            let mut result = confusion::json(confusion);
            (result["folds"], result["by_group"]) = (json!(folds), json!(by_group));
            result["hypotheses"] = json!(hypotheses);
            object["cross_validation"] = result;
        }
        return print_json(&object);
    }
    let sizes = summary.map(|summary| {
        let mut table = Table::default();
        for (heading, text) in summary.rows() {
            table.row([heading, &text]);
        }
        table.to_string()
    });
    let accuracy = validation.map(|CrossValidation { folds, by_group, confusion, .. }| {
        let kind = if *by_group { "of whole groups" } else { "of every class" };
        confusion::report(&format!("accuracy over {folds} folds {kind}"), confusion)
    });
    print(sizes.into_iter().chain(accuracy).collect::<Vec<_>>().join("\n\n"))
}
