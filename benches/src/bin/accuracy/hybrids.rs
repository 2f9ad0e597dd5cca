//! Every estimator and criterion, on speakers that it has never heard.
//!
//! AN4 is trained without every fourth training speaker, who are what choices rest on. FSDD leaves
//! out each speaker in turn. Every clip is recognised alone. The variants share their mixtures.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::Result;
use markova::hybrid::Criterion;
use markova::io::speech::{Corpus, Utterance};
use markova::recogniser::{Estimator, HybridSettings};
use markova::speech::errors::WordErrors;
use markova::speech::{Language, SpeechRecogniser, SpeechSettings, Vocabulary, read_lexicon};

use crate::confusions::Confusions;
use crate::speech::{corpus, hear};
use crate::{Arguments, in_data};

/// Each variant's name and its settings. The mixtures come first, and the default second.
fn variants(arguments: &Arguments) -> Vec<(&'static str, SpeechSettings)> {
    let plain = HybridSettings { criterion: Some(Criterion::Viterbi), ..Default::default() };
    let by = |criterion| HybridSettings { criterion: Some(criterion), ..Default::default() };
    let all = [
        ("gmm", Estimator::Gmm, HybridSettings::default()),
        ("default", Estimator::Best, HybridSettings::default()),
        ("mlp", Estimator::Mlp, plain.clone()),
        ("tdnn", Estimator::Tdnn, plain.clone()),
        ("tdnn-state", Estimator::TdnnState, plain.clone()),
        ("rnn", Estimator::Rnn, plain.clone()),
        ("gru", Estimator::Gru, plain.clone()),
        ("factored", Estimator::Tdnn, HybridSettings { factored: true, ..plain.clone() }),
        ("forward-backward", Estimator::Tdnn, by(Criterion::ForwardBackward)),
        ("mmi", Estimator::Tdnn, by(Criterion::Mmi)),
        ("segmental", Estimator::Tdnn, HybridSettings { segmental: true, ..plain }),
    ];
    let wanted = |name: &str| name == "gmm" || arguments.wants_variant(name);
    let settings = |(name, estimator, hybrid)| {
        (name, SpeechSettings { estimator, hybrid, epochs: arguments.epochs, ..Default::default() })
    };
    all.into_iter().filter(|own| wanted(own.0)).map(settings).collect()
}

/// Trains a variant, on the mixtures of the first if there is one yet. The seconds come second.
fn train(
    data: &Corpus,
    settings: SpeechSettings,
    first: &mut Option<SpeechRecogniser>,
) -> Result<(SpeechRecogniser, f64)> {
    let (began, settings) = (Instant::now(), SpeechSettings { init: first.clone(), ..settings });
    let recogniser = SpeechRecogniser::train(data, &settings, &mut |_| ())?;
    first.get_or_insert_with(|| recogniser.clone());
    Ok((recogniser, began.elapsed().as_secs_f64()))
}

fn part(corpus: &Corpus, wanted: impl Fn(&Utterance) -> bool) -> Corpus {
    let utterances = corpus.utterances.iter().filter(|own| wanted(own)).cloned().collect();
    Corpus { utterances, notes: Vec::new() }
}

fn unnamed(mut corpus: Corpus) -> Corpus {
    corpus.utterances.iter_mut().for_each(|utterance| utterance.speaker = None);
    corpus
}

fn speakers(corpus: &Corpus) -> BTreeSet<Option<String>> {
    corpus.utterances.iter().map(|utterance| utterance.speaker.clone()).collect()
}

fn percent(errors: &[WordErrors]) -> String {
    format!("{:.2}%", 100.0 * errors.iter().copied().sum::<WordErrors>().rate())
}

/// Each variant's cells.
fn an4(arguments: &Arguments) -> Result<Vec<String>> {
    let all = corpus("AN4", "train")?;
    let held_out: Vec<_> = speakers(&all).into_iter().step_by(4).collect();
    let training = part(&all, |own| !held_out.contains(&own.speaker));
    let tests =
        [part(&all, |own| held_out.contains(&own.speaker)), corpus("AN4", "test")?].map(unnamed);
    let vocabulary = Vocabulary::Lexicon(read_lexicon(in_data("an4/etc/an4.dic")?)?);
    let (language, mut first) = (Language::File(in_data("an4/etc/an4.lm")?), None);
    let cells = |(name, settings): (_, SpeechSettings)| {
        let settings = SpeechSettings { vocabulary: vocabulary.clone(), ..settings };
        let (recogniser, seconds) = train(&training, settings, &mut first)?;
        let [held_out, test] = tests.each_ref().map(|test| hear(&recogniser, test, &language));
        let cells = format!("{} | {} | {seconds:.0} s", percent(&held_out?.1), percent(&test?.1));
        eprintln!("AN4, {name}: {cells}");
        Ok(cells)
    };
    variants(arguments).into_iter().map(cells).collect()
}

/// What one variant has done on FSDD so far.
#[derive(Default)]
struct Tally {
    errors: Vec<WordErrors>,
    seconds: f64,
    /// The errors on a speaker's other clips, before and after adapting to 50.
    adaptation: [Vec<WordErrors>; 2],
    confusions: Confusions,
}

/// Each variant's cells, and further lines about the mixtures and the default.
fn fsdd(arguments: &Arguments) -> Result<(Vec<String>, Vec<String>)> {
    let (many, few, variants) =
        (corpus("FSDD", "train")?, corpus("FSDD", "test")?, variants(arguments));
    let (speakers, mut tallies) = (speakers(&many), Vec::new());
    tallies.resize_with(variants.len(), Tally::default);
    for speaker in &speakers {
        let (training, mut first) = (part(&many, |own| own.speaker != *speaker), None);
        let tests = [&many, &few].map(|all| unnamed(part(all, |own| own.speaker == *speaker)));
        for ((name, settings), tally) in variants.iter().zip(&mut tallies) {
            let (recogniser, seconds) = train(&training, settings.clone(), &mut first)?;
            tally.seconds += seconds / speakers.len() as f64;
            let before = tally.errors.len();
            for test in &tests {
                let (texts, errors) = hear(&recogniser, test, &Language::Own)?;
                tally.confusions.count(test, texts);
                tally.errors.extend(errors);
            }
            eprintln!(
                "FSDD without {}, {name}: {}",
                speaker.as_deref().unwrap_or_default(),
                percent(&tally.errors[before..])
            );
            if ["gmm", "default"].contains(name) {
                tally.confusions.measure(&recogniser, &training)?;
                tally.adaptation[0].extend(&tally.errors[before..][..tests[0].utterances.len()]);
                tally.adaptation[1]
                    .extend(hear(&recogniser.adapted_to(&tests[1])?, &tests[0], &Language::Own)?.1);
            }
        }
    }
    let line = |((name, _), tally): (&(&str, _), &Tally)| {
        let [before, after] = tally.adaptation.each_ref().map(|errors| percent(errors));
        let correlation = tally.confusions.rank_correlation()?;
        Some(format!(
            "On FSDD with `{name}`, adapting to 50 labelled clips takes the errors on the rest from {before} to {after}. \
             The rank correlation of nearness by `shape` with confusions is {correlation:.2}."
        ))
    };
    let cells =
        tallies.iter().map(|own| format!("{} | {:.0} s", percent(&own.errors), own.seconds));
    Ok((cells.collect(), variants.iter().zip(&tallies).filter_map(line).collect()))
}

pub fn print(arguments: &Arguments) -> Result<()> {
    let an4 = if arguments.wants("AN4") { an4(arguments)? } else { Vec::new() };
    let (fsdd, lines) = if arguments.wants("FSDD") { fsdd(arguments)? } else { Default::default() };
    println!(
        "| variant | AN4, held-out speakers | AN4, test | training | FSDD, speaker left out | training |"
    );
    println!("| --- | --: | --: | --: | --: | --: |");
    for (at, (name, _)) in variants(arguments).iter().enumerate() {
        let (an4, fsdd) =
            (an4.get(at).map_or("| |", |own| own), fsdd.get(at).map_or("|", |own| own));
        println!("| {name} | {an4} | {fsdd} |");
    }
    lines.iter().for_each(|line| println!("\n{line}"));
    Ok(())
}
