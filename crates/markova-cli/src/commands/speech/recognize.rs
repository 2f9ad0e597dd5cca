//! `markova recognize` on recordings.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use markova::io::Cell;
use markova::io::speech::{Corpus, Label, Tier, Utterance, name_parts, write_ctm, write_mlf};
use markova::recogniser::Confusion;
use markova::speech::errors::{WordErrors, interval};
use markova::speech::{Beam, Decoding, Grammar, Language, Reading, Weights, bare};
use serde_json::{Value, json};

use super::WordFiles;
use super::scoring::Scorer;
use crate::commands::recognize::Arguments;
use crate::output::{Table, json_number, print, print_json};
use crate::{Global, confusion, destination, listing, progress};

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Options for speech")]
pub struct Options {
    #[command(flatten)]
    files: WordFiles,
    /// What can be said: a file, `loop` (any words) or `word` (just one) [default: the trigram of
    /// the training transcripts]
    ///
    /// The file is an ARPA n-gram, a JSGF grammar, an HTK word network, a word-pair grammar, or a
    /// list of phrases or words.
    #[arg(long, value_name = "FILE")]
    lm: Option<PathBuf>,
    /// The language model's weight against the sound [default: as set in training]
    #[arg(long, value_name = "WEIGHT")]
    lm_weight: Option<f32>,
    /// What each word costs; more gives fewer words [default: as set in training]
    #[arg(long, value_name = "COST", allow_negative_numbers = true)]
    word_penalty: Option<f32>,
    /// Make the beam so many times as wide
    #[arg(long, value_name = "TIMES", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    widen: u16,
    /// Do not adapt to the speakers that the data names
    #[arg(long)]
    no_adapt: bool,
}

impl Options {
    /// Whether one was given that only speech can have.
    pub fn any(&self) -> bool {
        self.files.lexicon.is_some() || self.files.transcripts.is_some() || self.lm.is_some()
    }

    fn language(&self) -> Language {
        Language::named(self.lm.clone())
    }

    fn decoding<'a>(&self, usual: Weights, grammar: &'a Grammar, sentences: usize) -> Decoding<'a> {
        let weights = Weights {
            language: self.lm_weight.unwrap_or(usual.language),
            word_penalty: self.word_penalty.unwrap_or(usual.word_penalty),
        };
        Decoding {
            grammar,
            weights,
            beam: Beam::for_weights(weights).widened(self.widen.into()),
            sentences,
        }
    }
}

/// What was found for one utterance.
struct Answer<'a> {
    utterance: &'a Utterance,
    readings: Vec<Reading>,
    errors: Option<WordErrors>,
}

impl Answer<'_> {
    fn text(&self) -> &str {
        self.readings.first().map_or("", |best| &best.text)
    }

    fn words(&self) -> &[Label] {
        self.readings.first().map_or(&[], |best| &best.words)
    }
}

pub fn run(arguments: &Arguments, global: &Global) -> Result<()> {
    let Arguments { model, data, nbest, output, plot, speech: options, scoring, rejection, .. } =
        arguments;
    let (scorer, mut corpus) = scoring.open(&options.files, (model, data), &options.language())?;
    let words = scorer.words();
    if rejection.least().is_some() && scoring.are_given() {
        return Err(crate::misuse("--reject needs the sound itself, not a network's scores"));
    }
    let named = [model].into_iter().chain(data).chain(&options.lm).chain(&scoring.priors);
    destination::check(
        &[output.as_deref(), plot.as_deref()],
        &options.files.inputs(named, &corpus),
    )?;
    if options.no_adapt {
        corpus.utterances.iter_mut().for_each(|utterance| utterance.speaker = None);
    }
    let mut texts = corpus.utterances.iter().filter_map(|utterance| utterance.text.as_deref());
    if let Some(first) = texts
        .clone()
        .next()
        .filter(|_| rejection.least().is_none() && !texts.any(|text| words.knows_some_of(text)))
    {
        progress::note(format_args!(
            "nothing is scored, as no transcript or folder name, such as {first:?}, has a known word"
        ));
        corpus.utterances.iter_mut().for_each(|utterance| utterance.text = None);
    }
    let (grammar, note) = words.grammar(&options.language())?;
    note.into_iter().for_each(progress::note);
    let decoding = options.decoding(words.weights, &grammar, nbest.get());
    let answers = recognise(&scorer, &corpus, &decoding, rejection.least())?;

    plot.iter().try_for_each(|path| plot_confusions(&answers, path))?;

    let errors: Vec<_> = answers.iter().filter_map(|answer| answer.errors).collect();
    let score = (!errors.is_empty())
        .then(|| (errors.iter().copied().sum(), interval(&errors, global.seed)));
    match output {
        Some(path) if listing::is_json(path) => listing::save_json(path, &json(&answers, score))?,
        Some(path) => write(&answers, path)?,
        None => {}
    }
    if global.json {
        return print_json(&json(&answers, score));
    }
    let list = output.is_none().then(|| table(&answers).to_string());
    let parts: Vec<_> = list.into_iter().chain(score.map(report)).collect();
    if parts.is_empty() { Ok(()) } else { print(parts.join("\n\n")) }
}

fn recognise<'a>(
    scorer: &Scorer,
    corpus: &'a Corpus,
    decoding: &Decoding,
    least_familiarity: Option<f64>,
) -> Result<Vec<Answer<'a>>> {
    let bar = progress::bar("recognising", corpus.utterances.len() as u64);
    let found =
        scorer.recognise(corpus, decoding, least_familiarity, &|count| bar.inc(count as u64))?;
    drop(bar);
    let allowed: HashSet<_> =
        decoding.grammar.words().iter().map(|word| bare(word).to_lowercase()).collect();
    let answer = |(utterance, readings): (&'a Utterance, Vec<Reading>)| {
        if readings.is_empty() {
            progress::note(
                utterance
                    .error("it is silent, or too short for any sentence of the language model"),
            );
        }
        let answer = Answer { utterance, readings, errors: None };
        let errors = |truth: &String| {
            let errors = scorer.words().errors(truth, answer.text());
            let is_other = least_familiarity.is_some()
                && !truth
                    .split_whitespace()
                    .any(|word| allowed.contains(&bare(word).to_lowercase()));
            // Rejecting words that the grammar lacks is right.
            WordErrors { deletions: if is_other { 0 } else { errors.deletions }, ..errors }
        };
        Answer { errors: utterance.text.as_ref().map(errors), ..answer }
    };
    Ok(corpus.utterances.iter().zip(found).map(answer).collect())
}

fn plot_confusions(answers: &[Answer], path: &Path) -> Result<()> {
    let pairs = answers.iter().filter_map(|answer| {
        let truth = answer.utterance.text.as_deref()?;
        Some((truth, if answer.errors?.total() == 0 { truth } else { answer.text() }))
    });
    let pairs: Vec<_> = pairs.collect();
    let single_words = !pairs.is_empty() && pairs.iter().all(|(truth, _)| !truth.contains(' '));
    ensure!(single_words, "a confusion matrix needs recordings of one word each, with transcripts");
    confusion::plot(&Confusion::new(pairs), path)
}

const HEADER: [&str; 5] = ["utterance", "rank", "hypothesis", "confidence", "truth"];

/// A row for each reading, and an empty one for an utterance that has none.
fn rows<'a>(
    answers: &'a [Answer],
) -> impl Iterator<Item = (&'a str, usize, &'a str, f64, &'a str)> {
    answers.iter().flat_map(|Answer { utterance, readings, .. }| {
        (0..readings.len().max(1)).map(|rank| {
            let (text, confidence) =
                readings.get(rank).map_or(("", 0.0), |own| (&*own.text, own.confidence));
            (
                &*utterance.id,
                rank + 1,
                text,
                confidence,
                utterance.text.as_deref().unwrap_or_default(),
            )
        })
    })
}

fn table(answers: &[Answer]) -> Table {
    let has_truth = answers.iter().any(|answer| answer.errors.is_some());
    let has_ranks = answers.iter().any(|answer| answer.readings.len() > 1);
    let shown = |cells: [String; 5]| {
        cells
            .into_iter()
            .zip([true, has_ranks, true, true, has_truth])
            .filter_map(|(cell, shown)| shown.then_some(cell))
    };
    let mut table = Table::new(shown(HEADER.map(String::from)));
    for (id, rank, text, confidence, truth) in rows(answers) {
        table.row(shown([
            id.into(),
            rank.to_string(),
            text.into(),
            format!("{confidence:.3}"),
            truth.into(),
        ]));
    }
    table
}

fn write(answers: &[Answer], path: &Path) -> Result<()> {
    let transcript = |answer: &Answer| {
        answer
            .utterance
            .transcript(vec![Tier { name: "words".into(), labels: answer.words().to_vec() }])
    };
    let transcripts = || answers.iter().map(transcript).collect::<Vec<_>>();
    let cells = rows(answers).map(|(id, rank, text, confidence, truth)| {
        [Cell::from(id), rank.into(), text.into(), confidence.into(), truth.into()]
    });
    Ok(match &*name_parts(path).1 {
        "ctm" => write_ctm(path, &transcripts()),
        "mlf" => write_mlf(path, &transcripts()),
        _ => markova::io::write_csv(path, HEADER, cells),
    }?)
}

/// The errors of all utterances, and the 95% interval of their rate.
type Score = (WordErrors, (f64, f64));

fn report((errors, (low, high)): Score) -> String {
    let WordErrors { words, substitutions, deletions, insertions } = errors;
    let [rate, low, high] = [errors.rate(), low, high].map(|share| 100.0 * share);
    format!(
        "word error rate: {rate:.2}% (95% interval {low:.2}% to {high:.2}%)\n\
         of {words} words: {substitutions} substituted, {deletions} deleted, {insertions} inserted"
    )
}

fn json(answers: &[Answer], score: Option<Score>) -> Value {
    let word = |Label { text, span, score }: &Label| {
        let (start, end) = span.as_ref().map(|span| (span.start, span.end)).unzip();
        json!({ "word": text, "start": start, "end": end, "confidence": score })
    };
    let reading = |own: &Reading| json!({ "text": own.text, "score": own.score, "confidence": own.confidence });
    let each = |entry: &dyn Fn(&Answer) -> Value| answers.iter().map(entry).collect::<Value>();
    let (errors, interval) = score.unzip();
    json!({
        "error_rate": errors.map(|errors| errors.rate()),
        "error_rate_interval": interval,
        "errors": errors,
        "utterances": each(&|answer| json!(answer.utterance.id)),
        "hypotheses": each(&|answer| json!(answer.text())),
        "confidences": each(&|answer| json!(answer.readings.first().map(|best| best.confidence))),
        "familiarities": each(&|answer| answer.readings.first().and_then(|best| best.familiarity).map(json_number).into()),
    "words": each(&|answer| answer.words().iter().map(word).collect()),
        "nbest": each(&|answer| answer.readings.iter().map(reading).collect()),
    })
}
