//! Where aligned words fall, and whether wrong transcripts are found.

use std::ops::Range;

use anyhow::Result;
use markova::io::speech::{Corpus, Label, Utterance};
use markova::speech::{SpeechRecogniser, SpeechSettings, Vocabulary, read_lexicon};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::scenes::{Placed, Scene};
use crate::speech::{corpus, estimators};
use crate::{Arguments, in_data};

/// The seconds by which a boundary may be off.
const SLACK: f64 = 0.05;

/// The share of boundaries that lie between a clip's edge and its speech, or nearly.
fn right(
    recogniser: &SpeechRecogniser,
    groups: &[&[&Utterance]],
    pauses: Range<f64>,
) -> Result<String> {
    let count = |(seed, clips): (usize, &&[&Utterance])| {
        let scene = Scene::new(clips, pauses.clone(), None, seed as u64)?;
        let found = recogniser.align(&scene.utterance())?.transcript;
        let near = |(word, Placed { clip, speech, .. }): (&Label, &Placed)| {
            let Range { start, end } = word.span.clone().unwrap_or_default();
            usize::from((clip.start - SLACK..speech.start + SLACK).contains(&start))
                + usize::from((speech.end - SLACK..clip.end + SLACK).contains(&end))
        };
        Ok(found
            .words()
            .iter()
            .filter(|word| !word.text.is_empty())
            .zip(&scene.clips)
            .map(near)
            .sum::<usize>())
    };
    let right: usize = groups.par_iter().enumerate().map(count).sum::<Result<_>>()?;
    Ok(format!("{:.1}%", 50.0 * right as f64 / groups.concat().len() as f64))
}

fn boundaries(arguments: &Arguments) -> Result<()> {
    println!(
        "| estimator | training clips | five words with pauses | without | all words as one recording |\n| --- | --: | --: | --: | --: |"
    );
    let (mut training, test, rng) =
        (corpus("FSDD", "train")?, corpus("FSDD", "test")?, &mut StdRng::seed_from_u64(0));
    let mut clips: Vec<_> = test.utterances.iter().collect();
    clips.shuffle(rng);
    clips.sort_by_key(|clip| &clip.speaker);
    training.utterances.shuffle(rng);
    for (name, estimator) in estimators(arguments) {
        for count in [training.utterances.len(), 300, 60] {
            let some =
                Corpus { utterances: training.utterances[..count].to_vec(), notes: Vec::new() };
            let recogniser = SpeechRecogniser::train(
                &some,
                &SpeechSettings { estimator, ..Default::default() },
                &mut |_| (),
            )?;
            let fives: Vec<_> = clips.chunks(5).collect();
            let cells = [(&fives[..], 0.2..0.8), (&fives, 0.0..0.0), (&[&clips[..]], 0.0..1.0)];
            let cells =
                cells.into_iter().map(|(groups, pauses)| right(&recogniser, groups, pauses));
            println!("| {name} | {count} | {} |", cells.collect::<Result<Vec<_>>>()?.join(" | "));
        }
    }
    Ok(())
}

/// Gives 2% of the training set each other's transcripts, and trains on that.
fn swapped(arguments: &Arguments) -> Result<()> {
    let mut all = corpus("AN4", "train")?;
    all.utterances.shuffle(&mut StdRng::seed_from_u64(0));
    let count = all.utterances.len() / 50;
    let texts: Vec<_> = all.utterances[..count].iter().map(|own| own.text.clone()).collect();
    (0..count).for_each(|at| all.utterances[at].text = texts[(at + 1) % count].clone());
    for (name, estimator) in estimators(arguments) {
        let vocabulary = Vocabulary::Lexicon(read_lexicon(in_data("an4/etc/an4.dic")?)?);
        let recogniser = SpeechRecogniser::train(
            &all,
            &SpeechSettings { estimator, vocabulary, ..Default::default() },
            &mut |_| (),
        )?;
        let fit = |(at, own)| (recogniser.align(own).map_or(0.0, |own| own.fit), at);
        let mut fits: Vec<_> = all.utterances.par_iter().enumerate().map(fit).collect();
        fits.sort_by(|a, b| a.0.total_cmp(&b.0));
        let found = fits[..2 * count].iter().filter(|&&(_, at)| at < count).count();
        println!(
            "\nOn AN4 with {name}, {found} of {count} swapped transcripts are among the worst {} fits.",
            2 * count
        );
    }
    Ok(())
}

pub fn print(arguments: &Arguments) -> Result<()> {
    arguments.wants("FSDD").then(|| boundaries(arguments)).transpose()?;
    arguments.wants("AN4").then(|| swapped(arguments)).transpose().map(drop)
}
