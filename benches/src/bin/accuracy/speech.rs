//! The speech recognisers' word error rates with default settings.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Context, Result};

use markova::Sequences;
use markova::io::speech::{Corpus, Signal};
use markova::metric::{Measure, distance_matrix};
use markova::recogniser::Estimator;
use markova::speech::errors::{WordErrors, interval};
use markova::speech::features::{FrontEnd, deltas};
use markova::speech::{Language, SpeechRecogniser, SpeechSettings, Vocabulary, read_lexicon};
use ndarray::{Array2, Axis};

use crate::retrieval::left_right;
use crate::{Arguments, in_data};

pub fn print(arguments: &Arguments) -> Result<()> {
    println!(
        "| data | estimator | speakers | word error rate | 95% interval | substituted, deleted, inserted | training |"
    );
    println!("| --- | --- | --- | --: | --- | --- | --: |");
    if arguments.wants("AN4") {
        let lexicon = Vocabulary::Lexicon(read_lexicon(in_data("an4/etc/an4.dic")?)?);
        rows("AN4", lexicon, &Language::File(in_data("an4/etc/an4.lm")?))?;
    }
    if arguments.wants("FSDD") {
        rows("FSDD", Vocabulary::Auto, &Language::Own)?;
        let (found, models) = same_digits()?;
        println!(
            "\nBy `shape`, the nearest model from another speaker is of the same digit for {found} of {models}."
        );
    }
    Ok(())
}

pub fn corpus(name: &str, part: &str) -> Result<Corpus> {
    Ok(Corpus::read(&[in_data(format!("{}/{part}.csv", name.to_lowercase()))?])?)
}

/// The best reading of each utterance, and its errors.
pub fn hear(
    recogniser: &SpeechRecogniser,
    test: &Corpus,
    language: &Language,
) -> Result<(Vec<String>, Vec<WordErrors>)> {
    let (grammar, _) = recogniser.grammar(language)?;
    let found = recogniser.recognise(test, &recogniser.model().decoding(&grammar), &|_| ())?;
    let judged = test.utterances.iter().zip(found).map(|(utterance, readings)| {
        let text = readings.into_iter().next().map(|best| best.text).unwrap_or_default();
        let errors = recogniser.errors(utterance.text.as_deref().unwrap_or_default(), &text);
        (text, errors)
    });
    Ok(judged.unzip())
}

fn rows(name: &str, vocabulary: Vocabulary, language: &Language) -> Result<()> {
    let (training, named) = (corpus(name, "train")?, corpus(name, "test")?);
    let mut unnamed = named.clone();
    unnamed.utterances.iter_mut().for_each(|utterance| utterance.speaker = None);
    for (estimator, title) in [(Estimator::Gmm, "mixtures"), (Estimator::Best, "hybrid")] {
        let settings =
            SpeechSettings { vocabulary: vocabulary.clone(), estimator, ..Default::default() };
        let began = Instant::now();
        let recogniser = SpeechRecogniser::train(&training, &settings, &mut |_| ())?;
        let seconds = began.elapsed().as_secs_f64();
        for (test, speakers) in [(&unnamed, "each clip alone"), (&named, "adapted to")] {
            let (_, errors) = hear(&recogniser, test, language)?;
            let (all, (low, high)) =
                (errors.iter().copied().sum::<WordErrors>(), interval(&errors, 0));
            let [rate, low, high] = [all.rate(), low, high].map(|share| 100.0 * share);
            let WordErrors { words, substitutions, deletions, insertions } = all;
            println!(
                "| {name} | {title} | {speakers} | {rate:.2}% | {low:.1}% to {high:.1}% | {substitutions}, {deletions}, {insertions} of {words} | {seconds:.0} s |"
            );
        }
    }
    Ok(())
}

/// Fits a model to each digit from each speaker, on cepstra and deltas that are normalised for each
/// speaker. Returns how many are nearest to their own digit among other speakers', and of how many.
fn same_digits() -> Result<(usize, usize)> {
    let (corpus, front_end) = (corpus("FSDD", "train")?, FrontEnd::at_rate(8000)?);
    let mut clips = BTreeMap::<_, BTreeMap<_, Vec<Array2<f64>>>>::new();
    for utterance in &corpus.utterances {
        let Signal::Audio(audio) = utterance.load()? else { anyhow::bail!("FSDD is audio") };
        let frames =
            deltas(front_end.extract(&audio.samples, audio.rate)?.view(), 2).mapv(f64::from);
        clips
            .entry(&utterance.speaker)
            .or_default()
            .entry(&utterance.text)
            .or_default()
            .push(frames);
    }
    let (mut names, mut models) = (Vec::new(), Vec::new());
    for (speaker, digits) in &clips {
        let all = Sequences::concatenate(digits.values().flatten().map(|clip| clip.view()))?;
        let mean = all.frames().mean_axis(Axis(0)).context("a speaker has no frames")?;
        let deviation = all.frames().std_axis(Axis(0), 0.0);
        for (digit, clips) in digits {
            let clips: Vec<_> = clips.iter().map(|clip| (clip - &mean) / &deviation).collect();
            let data = Sequences::concatenate(clips.iter().map(|clip| clip.view()))?;
            models.push(left_right(&data)?);
            names.push((speaker, digit));
        }
    }
    let matrix = distance_matrix(&models, Measure::Shape)?;
    let finds_its_digit = |&model: &usize| {
        let nearest = matrix.nearest(model, models.len()).into_iter().map(|other| names[other]);
        let mut others = nearest.filter(|(speaker, _)| *speaker != names[model].0);
        others.next().is_some_and(|(_, digit)| digit == names[model].1)
    };
    Ok(((0..models.len()).filter(finds_its_digit).count(), models.len()))
}

/// The mixtures and the default hybrid, as far as the user asked for them.
pub fn estimators(arguments: &Arguments) -> impl Iterator<Item = (&'static str, Estimator)> {
    [("gmm", Estimator::Gmm), ("default", Estimator::Best)]
        .into_iter()
        .filter(|own| arguments.wants_variant(own.0))
}
