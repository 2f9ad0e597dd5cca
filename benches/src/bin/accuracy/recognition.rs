//! The recognisers' accuracy with default settings.

use std::time::Instant;

use anyhow::Result;
use markova::recogniser::{Estimator, Labelled, Progress, Recogniser, Settings, cross_validate};

use crate::{Arguments, labelled};

const FOLDS: usize = 5;

/// Each data set's name, its training file and its test file, if it has one.
const DATA_SETS: [(&str, &str, Option<&str>); 3] = [
    ("JapaneseVowels", "uea/JapaneseVowels_TRAIN.ts", Some("uea/JapaneseVowels_TEST.ts")),
    (
        "SpokenArabicDigits",
        "uea/SpokenArabicDigits_TRAIN.ts.gz",
        Some("uea/SpokenArabicDigits_TEST.ts.gz"),
    ),
    ("CharacterTrajectories", "uea/CharacterTrajectories.ts.gz", None),
];

/// One seed's result with one estimator.
struct Run {
    accuracy: f64,
    /// The time of one training.
    seconds: f64,
}

pub fn print(arguments: &Arguments) -> Result<()> {
    println!("| data | scored on | estimator | mean accuracy | lowest | highest | training |");
    println!("| --- | --- | --- | --: | --: | --: | --: |");
    for (name, training, test) in DATA_SETS.into_iter().filter(|(name, ..)| arguments.wants(name)) {
        let (training, test) = (labelled(training)?, test.map(labelled).transpose()?);
        let run = |seed| match &test {
            Some(test) => tested(&training, test, seed),
            None => Ok([
                validated(&training, Estimator::Gmm, seed)?,
                validated(&training, Estimator::Best, seed)?,
            ]),
        };
        let runs = (0..arguments.seeds).map(run).collect::<Result<Vec<_>>>()?;
        let method = match &test {
            Some(test) => format!("{} test sequences", test.labels().len()),
            None => format!("{} sequences, {FOLDS} folds", training.labels().len()),
        };
        for (which, estimator) in ["mixtures", "hybrid"].into_iter().enumerate() {
            let percentages = || runs.iter().map(|pair| 100.0 * pair[which].accuracy);
            println!(
                "| {name} | {method} | {estimator} | {:.2}% | {:.2}% | {:.2}% | {:.1} s |",
                percentages().sum::<f64>() / runs.len() as f64,
                percentages().fold(f64::INFINITY, f64::min),
                percentages().fold(0.0, f64::max),
                runs.iter().map(|pair| pair[which].seconds).sum::<f64>() / runs.len() as f64,
            );
        }
    }
    Ok(())
}

/// The mixtures and the hybrid, from one training: a hybrid starts from the mixtures and keeps them.
fn tested(training: &Labelled, test: &Labelled, seed: u64) -> Result<[Run; 2]> {
    let (began, mut mixtures_seconds) = (Instant::now(), 0.0);
    let hybrid = Recogniser::train_watched(
        training,
        &Settings { seed, ..Settings::default() },
        &mut |at| {
            if matches!(at, Progress::Network { epoch: 0, .. }) {
                mixtures_seconds = began.elapsed().as_secs_f64();
            }
        },
    )?;
    let seconds = began.elapsed().as_secs_f64();
    Ok([
        Run {
            accuracy: hybrid.without_network().evaluate(test)?.accuracy(),
            seconds: mixtures_seconds,
        },
        Run { accuracy: hybrid.evaluate(test)?.accuracy(), seconds },
    ])
}

fn validated(data: &Labelled, estimator: Estimator, seed: u64) -> Result<Run> {
    let (began, settings) = (Instant::now(), Settings { estimator, seed, ..Settings::default() });
    let accuracy = cross_validate(data, FOLDS, &settings, &mut |_, _| ())?.confusion.accuracy();
    Ok(Run { accuracy, seconds: began.elapsed().as_secs_f64() / FOLDS as f64 })
}
