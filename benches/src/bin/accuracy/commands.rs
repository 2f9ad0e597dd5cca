//! Rejecting words that were never taught, and finding commands in a stream of noise.

use std::time::Instant;

use anyhow::Result;
use markova::io::speech::Corpus;
use markova::speech::{Command, Language, Listener, Listening, SpeechRecogniser, SpeechSettings};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use crate::Arguments;
use crate::scenes::{Placed, Scene};
use crate::speech::{corpus, estimators};

const LEFT_OUT: [[&str; 2]; 5] =
    [["zero", "five"], ["one", "six"], ["two", "seven"], ["three", "eight"], ["four", "nine"]];
/// A command counts if it comes within so many seconds of sound after its clip.
const SOON: f64 = 0.5;

/// The shares of known words that are recognised, and of others that are rejected.
fn rejection(settings: &SpeechSettings, left_out: [&str; 2]) -> Result<[f64; 2]> {
    let is_known = |text: &Option<String>| !left_out.contains(&text.as_deref().unwrap_or_default());
    let (mut training, mut test) = (corpus("FSDD", "train")?, corpus("FSDD", "test")?);
    training.utterances.retain(|own| is_known(&own.text));
    test.utterances.iter_mut().for_each(|own| own.speaker = None);
    let recogniser = SpeechRecogniser::train(&training, settings, &mut |_| ())?;
    let (grammar, _) = recogniser.grammar(&Language::Own)?;
    let found = recogniser.recognise_or_reject(
        &test,
        &recogniser.model().decoding(&grammar),
        Some(0.0),
        &|_| (),
    )?;
    Ok([true, false].map(|known| {
        let group =
            test.utterances.iter().zip(&found).filter(|(own, _)| is_known(&own.text) == known);
        let wanted = |text: &Option<String>| text.clone().filter(|_| known).unwrap_or_default();
        let right = group.clone().filter(|(own, found)| {
            found.first().map_or("", |best| &best.text) == wanted(&own.text)
        });
        100.0 * right.count() as f64 / group.count() as f64
    }))
}

/// The commands that are found, the false alarms, and the share of a core that it took.
fn stream(
    recogniser: &SpeechRecogniser,
    test: &Corpus,
    below: f32,
    least: Option<f64>,
) -> Result<String> {
    let mut clips: Vec<_> = test.utterances.iter().collect();
    clips.shuffle(&mut StdRng::seed_from_u64(0));
    let Scene { audio, clips } = Scene::new(&clips, 0.8..2.4, Some(below), 0)?;
    let (usual, block, began) =
        (Listening::at_rate(audio.rate), audio.rate as usize / 50, Instant::now());
    let settings =
        Listening { least_familiarity: least.unwrap_or(usual.least_familiarity), ..usual };
    let mut listener = Listener::new(
        recogniser.model().clone(),
        recogniser.grammar(&Language::Own)?.0,
        &settings,
    )?;
    let mut heard = Vec::new();
    for (number, samples) in (1..).zip(audio.samples.chunks(block)) {
        heard.extend(
            listener.push(samples)?.into_iter().map(|command| (f64::from(number) / 50.0, command)),
        );
    }
    let load = 100.0 * began.elapsed().as_secs_f64() / audio.duration();
    let meets = |own: &Command, Placed { clip, .. }: &Placed| {
        own.seconds.start < clip.end && clip.start < own.seconds.end
    };
    let is_found = |clip: &&Placed| {
        heard.iter().any(|(when, own)| {
            meets(own, clip) && own.text == clip.text && *when <= clip.clip.end + SOON
        })
    };
    let found = clips.iter().filter(is_found).count();
    let met = clips.iter().filter(|clip| heard.iter().any(|(_, own)| meets(own, clip))).count();
    Ok(format!("{found} of {} | {} | {load:.2}%", clips.len(), heard.len().saturating_sub(met)))
}

pub fn print(arguments: &Arguments) -> Result<()> {
    for (name, estimator) in estimators(arguments) {
        let settings = SpeechSettings { estimator, ..Default::default() };
        let recogniser =
            SpeechRecogniser::train(&corpus("FSDD", "train")?, &settings, &mut |_| ())?;
        let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        println!(
            "| {name}: noise below the speech | `--reject` | found | false alarms | of one core |\n| --: | --- | --: | --: | --: |"
        );
        for (below, least) in [(30.0, None), (20.0, None), (10.0, None), (20.0, Some(0.0))] {
            let cells =
                one_core.install(|| stream(&recogniser, &corpus("FSDD", "test")?, below, least))?;
            println!("| {below} dB | {} | {cells} |", if least.is_some() { "yes" } else { "no" });
        }
        println!(
            "\n| {name}: left out | known words recognised | others rejected |\n| --- | --: | --: |"
        );
        for left_out in LEFT_OUT {
            let [kept, rejected] = rejection(&settings, left_out)?;
            println!("| {} | {kept:.1}% | {rejected:.1}% |", left_out.join(", "));
        }
        println!();
    }
    Ok(())
}
