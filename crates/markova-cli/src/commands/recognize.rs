//! `markova recognize`: the class of each sequence, or the words of each recording.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use markova::io::{Column, Dataset};
use markova::recogniser::{Candidate, Confusion, Recogniser};
use markova::speech::SpeechRecogniser;
use serde_json::{Value, json};

use super::speech;
use crate::data::DataOptions;
use crate::output::{Table, json_number, print, print_json};
use crate::{Global, confusion, destination, listing, progress};

/// How a score names what is none of the classes.
const NONE: &str = "(none of these)";

/// Name the class of each sequence, or the words of each recording
///
/// If the data has labels or transcripts, the result is scored against them.
#[derive(Args)]
pub struct Arguments {
    /// A recogniser, from `markova train`, or HTK's models
    pub(super) model: PathBuf,
    /// The sequences, or the recordings
    #[arg(required = true)]
    pub(super) data: Vec<PathBuf>,
    /// List so many answers for each, the likeliest first
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::MIN)]
    pub(super) nbest: NonZeroUsize,
    /// Write the list as .csv or .json (for speech also .ctm or .mlf), and print only the score
    #[arg(short, long, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,
    /// Draw the confusion matrix; the data must have labels
    #[arg(long, value_name = "FILE.svg", value_parser = crate::plot::svg_path)]
    pub(super) plot: Option<PathBuf>,
    #[command(flatten)]
    pub(super) rejection: Rejection,
    #[command(flatten)]
    reading: DataOptions,
    #[command(flatten)]
    pub(super) speech: speech::recognize::Options,
    #[command(flatten)]
    pub(super) scoring: speech::scoring::Scoring,
}

#[derive(Args)]
#[group(skip)]
pub struct Rejection {
    /// Answer "none of these" for what is none of the known classes or words
    #[arg(long)]
    reject: bool,
    /// Reject what is less familiar than this: 0 is --reject, and 1 a usual training example
    #[arg(long, value_name = "LEVEL", allow_negative_numbers = true, value_parser = level)]
    reject_below: Option<f64>,
}

fn level(text: &str) -> Result<f64> {
    text.parse().ok().filter(|level: &f64| !level.is_nan()).context("give a number, such as 0.2")
}

impl Rejection {
    /// The least familiarity that is accepted, if anything is to be rejected.
    pub fn least(&self) -> Option<f64> {
        self.reject_below.or(self.reject.then_some(0.0))
    }
}

/// What was found for one sequence.
struct Answer<'a> {
    id: String,
    truth: Option<&'a str>,
    /// One that was rejected has just one, with no label.
    candidates: Vec<Candidate<'a>>,
    familiarity: Option<f64>,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<()> {
    let Arguments { model, data, nbest, output, plot, rejection, reading, speech, scoring } =
        &arguments;
    let bytes = if model.is_dir() { Vec::new() } else { markova::io::read_bytes(model)? };
    if speech.any() || scoring.are_given() || model.is_dir() || SpeechRecogniser::is_file(&bytes) {
        return speech::recognize::run(&arguments, global);
    }
    let recogniser = Recogniser::from_bytes(model, &bytes)?;
    let priors = scoring.priors(recogniser.hybrid().map_or(1, |own| own.densities()))?;
    let recogniser = priors.into_iter().try_fold(recogniser, Recogniser::with_priors)?;
    let [path] = &data[..] else {
        anyhow::bail!("labelled sequences come in one file, not {}", data.len())
    };
    let inputs: Vec<_> = [model, path].into_iter().chain(&scoring.priors).collect();
    destination::check(&[output.as_deref(), plot.as_deref()], &inputs)?;
    let data = crate::data::read_by(path, || recogniser.read(path, &reading.options()))?;
    let answers = recognise(&recogniser, &data, nbest.get(), rejection.least())?;
    let scored = answers.iter().filter_map(|answer| {
        let is_other =
            |truth: &&str| answer.familiarity.is_some() && recogniser.class_of(truth).is_none();
        let names = [
            answer.truth.map(|truth| if is_other(&truth) { "" } else { truth })?,
            answer.candidates[0].label,
        ];
        Some(names.map(|name| if name.is_empty() { NONE } else { name }).into())
    });
    let confusion = Some(Confusion::new(scored)).filter(|confusion| confusion.total() > 0);

    if let Some(plot) = plot {
        let Some(confusion) = &confusion else {
            anyhow::bail!(
                "{}: it has no labels to plot against; name their column with --label-column",
                path.display()
            );
        };
        confusion::plot(confusion, plot)?;
    }
    if let Some(output) = output.as_ref().filter(|path| listing::is_json(path)) {
        listing::save_json(output, &json(&answers, confusion.as_ref()))?;
    } else if let Some(output) = output {
        let columns = columns(&answers);
        let rows = (0..answers.len()).map(|row| columns.iter().map(move |column| column.cell(row)));
        markova::io::write_csv(output, columns.iter().map(|column| &column.name), rows)?;
    }
    if global.json {
        return print_json(&json(&answers, confusion.as_ref()));
    }
    let list = output.is_none().then(|| table(&answers).to_string());
    let score = confusion.map(|confusion| confusion::report("accuracy", &confusion));
    let parts: Vec<_> = list.into_iter().chain(score).collect();
    if parts.is_empty() { Ok(()) } else { print(parts.join("\n\n")) }
}

fn recognise<'a>(
    recogniser: &'a Recogniser,
    data: &'a Dataset,
    count: usize,
    least: Option<f64>,
) -> Result<Vec<Answer<'a>>> {
    let spinner = progress::spinner("recognising");
    let sequences = recogniser.observations(data)?;
    let found = recogniser.recognise(&sequences)?;
    let familiarities = least.map(|_| recogniser.familiarities(&sequences, &found)).transpose()?;
    let familiarity = |k: usize| familiarities.as_ref().map(|all| all[k]);
    drop(spinner);
    found.notes.iter().for_each(progress::note);
    let labels = || data.sequences.iter().filter_map(|sequence| sequence.label.as_deref());
    let mut unknown = labels().filter(|label| recogniser.class_of(label).is_none());
    if let Some(first) = unknown.next().filter(|_| least.is_none()) {
        let count = 1 + unknown.count();
        progress::note(format_args!(
            "sequences of classes that the recogniser lacks, such as {first:?}, which count as errors: {count}"
        ));
    }
    let answer = |(k, sequence): (usize, &'a markova::io::Sequence)| Answer {
        id: sequence.id.clone().unwrap_or_else(|| (k + 1).to_string()),
        truth: sequence.label.as_deref().map(|label| recogniser.class_of(label).unwrap_or(label)),
        candidates: if familiarity(k) < least {
            vec![Candidate { label: "", confidence: 0.0 }]
        } else {
            found.best(k, count)
        },
        familiarity: familiarity(k),
    };
    Ok(data.sequences.iter().enumerate().map(answer).collect())
}

/// A row for each sequence: its id, its truth if any has one, and each candidate.
fn columns(answers: &[Answer]) -> Vec<Column> {
    let text = |name: String, entry: &dyn Fn(&Answer) -> Option<String>| {
        Column::of_symbols(name, answers.iter().map(entry).collect())
    };
    let mut columns = vec![text("sequence".into(), &|answer| Some(answer.id.clone()))];
    if answers.iter().any(|answer| answer.truth.is_some()) {
        columns.push(text("truth".into(), &|answer| answer.truth.map(str::to_owned)));
    }
    for rank in 0..answers.iter().map(|answer| answer.candidates.len()).max().unwrap_or(0) {
        let suffix = if rank == 0 { String::new() } else { format!("_{}", rank + 1) };
        columns.push(text(format!("hypothesis{suffix}"), &|answer| {
            Some(answer.candidates.get(rank)?.label.to_owned())
        }));
        let confidences = answers
            .iter()
            .map(|answer| answer.candidates.get(rank).map_or(0.0, |own| own.confidence));
        columns.push(Column::of_numbers(format!("confidence{suffix}"), confidences.collect()));
    }
    columns
}

fn table(answers: &[Answer]) -> Table {
    let columns = columns(answers);
    let mut table = Table::new(columns.iter().map(|column| &column.name));
    for row in 0..answers.len() {
        table.row(columns.iter().map(|column| match column.numbers() {
            Some(confidences) => format!("{:.3}", confidences[row]),
            None => column.text(row).unwrap_or_default().into_owned(),
        }));
    }
    table
}

fn json(answers: &[Answer], confusion: Option<&Confusion>) -> Value {
    let each = |entry: fn(&Answer) -> Value| answers.iter().map(entry).collect();
    let mut object = confusion.map_or(json!({ "error_rate": null }), confusion::json);
    object["sequences"] = each(|answer| json!(answer.id));
    object["hypotheses"] = each(|answer| json!(answer.candidates[0].label));
    object["confidences"] = each(|answer| json!(answer.candidates[0].confidence));
    object["familiarities"] = each(|answer| answer.familiarity.map(json_number).into());
    object["nbest"] = each(|answer| json!(answer.candidates));
    object
}
