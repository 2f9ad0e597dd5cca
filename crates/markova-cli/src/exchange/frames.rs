//! Frames in and out.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use markova::io::speech::{self, Encoding, Features, HtkHeader, Layout, ParameterKind};
use markova::io::{Cell, write_csv};
use ndarray::s;
use rayon::prelude::*;

use super::{Form, Target};
use crate::data::DataOptions;
use crate::{Global, progress};

const FORMS: [Form; 4] = [Form::Npy, Form::Csv, Form::Htk, Form::Ark];

/// The usual seconds between frames, for a source that does not say.
const PERIOD: f64 = 0.01;

/// How frames are stored.
#[derive(Args)]
#[command(next_help_heading = "Writing frames")]
pub struct Storage {
    /// Compress an HTK file or an archive, which loses precision
    #[arg(long, conflicts_with = "text")]
    compress: bool,
    /// Write an archive as text
    #[arg(long)]
    text: bool,
    /// Also write the script that indexes an archive
    #[arg(long, value_name = "FILE.scp")]
    script: Option<PathBuf>,
    /// What an HTK file calls its features, such as MFCC_0_D_A [default: as the source, or USER]
    #[arg(long, value_name = "KIND")]
    htk_kind: Option<ParameterKind>,
    /// The frame period in an HTK file [default: as the source, or 10]
    #[arg(long, value_name = "MS")]
    htk_period: Option<f64>,
}

/// Recordings' frames, with what a table can add to them.
#[derive(Default)]
pub struct Frames {
    pub entries: Vec<Features>,
    /// The columns' names, or none.
    pub names: Vec<String>,
    /// For each entry its label and its speaker, or nothing at all.
    pub tags: Vec<[Option<String>; 2]>,
}

impl Storage {
    /// Checks that these recordings can go to `path`.
    pub fn target<'a>(
        &self,
        (path, form): (&'a Path, Option<Form>),
        ids: &[&str],
        inputs: &[&Path],
    ) -> Result<Target<'a>> {
        let target = Target::new(path, form, &FORMS, "frames")?;
        let (is_archive, is_htk) = (target.form == Form::Ark, target.form == Form::Htk);
        ensure!(!self.compress || is_archive || is_htk, "--compress is for HTK files and archives");
        ensure!(!self.text || is_archive, "--text is for an archive (.ark)");
        ensure!(
            self.script.is_none() || is_archive && !target.is_folder,
            "--script is for one archive"
        );
        target.check(ids, inputs, self.script.as_deref())?;
        Ok(target)
    }

    /// Writes the frames, and says so.
    pub fn write(&self, frames: &Frames, target: &Target, global: &Global) -> Result<()> {
        let ids: Vec<_> = frames.entries.iter().map(|entry| entry.id.as_str()).collect();
        target.files(&ids)?.into_par_iter().try_for_each(|(path, range)| {
            let entries = &frames.entries[range.clone()];
            match target.form {
                Form::Npy => speech::write_npy(path, entries),
                Form::Htk => {
                    speech::write_htk(path, entries[0].frames.view(), self.header(&entries[0]))
                }
                Form::Ark => self.write_archive(&path, entries),
                _ => write_table(
                    &path,
                    entries,
                    &frames.names,
                    frames.tags.get(range).unwrap_or(&[]),
                ),
            }
        })?;
        let counts: Vec<_> = frames.entries.iter().map(|entry| entry.frames.nrows()).collect();
        target.report(&ids, "frames", &counts, global)
    }

    fn header(&self, entry: &Features) -> HtkHeader {
        let (kind, period) = match entry.layout {
            Layout::Htk(HtkHeader { kind, period }) => (kind.plain(), period),
            _ => (ParameterKind::USER, PERIOD),
        };
        let kind = self.htk_kind.unwrap_or(kind);
        HtkHeader {
            kind: if self.compress { kind.compressed() } else { kind },
            period: self.htk_period.map_or(period, |milliseconds| milliseconds / 1000.0),
        }
    }

    fn write_archive(&self, path: &Path, entries: &[Features]) -> markova::io::Result<()> {
        let encoding = match (self.compress, self.text) {
            (true, _) => Encoding::Compressed,
            (_, true) => Encoding::Text,
            _ => Encoding::Binary,
        };
        let index = speech::write_archive(path, entries, encoding)?;
        self.script.iter().try_for_each(|script| speech::write_script(script, path, &index))
    }
}

/// The number with the shortest spelling that rounds to the same 32-bit float.
pub fn shortest(value: f64) -> f64 {
    (value as f32).to_string().parse().expect("a float reads back")
}

/// Several recordings get columns for their ids and, where they have them, labels and speakers.
fn write_table(
    path: &Path,
    entries: &[Features],
    names: &[String],
    tags: &[[Option<String>; 2]],
) -> markova::io::Result<()> {
    let width = speech::common_width(entries).map_err(|error| error.in_file(path))?;
    let has_ids = entries.len() > 1;
    let is_used = |&tag: &usize| has_ids && tags.iter().any(|tags| tags[tag].is_some());
    let used: Vec<_> = (0..2).filter(is_used).collect();
    let titles = has_ids.then_some("utterance").into_iter();
    let titles = titles.chain(used.iter().map(|&tag| ["label", "speaker"][tag])).map(String::from);
    let name = |column| names.get(column).cloned().unwrap_or_else(|| format!("x{}", column + 1));
    let rows = entries.iter().enumerate().flat_map(|(at, entry)| {
        let tags = used.iter().map(move |&tag| tags[at][tag].as_deref().unwrap_or(""));
        let leading = has_ids.then_some(entry.id.as_str()).into_iter().chain(tags).map(Cell::from);
        let cell = |&x: &f64| Cell::from(if entry.layout.is_single() { shortest(x) } else { x });
        entry
            .frames
            .rows()
            .into_iter()
            .map(move |row| leading.clone().chain(row.into_iter().map(cell)))
    });
    write_csv(path, titles.chain((0..width).map(name)), rows)
}

/// Converts files of features, or any data of numbers.
pub fn convert(
    files: &[PathBuf],
    output: (&Path, Option<Form>),
    (options, storage): (&DataOptions, &Storage),
    global: &Global,
) -> Result<()> {
    let mut frames = Frames::default();
    let mut inputs = files.to_vec();
    for path in files {
        if speech::is_features(path) && options.columns.is_empty() {
            frames.entries.extend(speech::read_features(path)?);
            frames.tags.resize(frames.entries.len(), [None, None]);
        } else {
            add_data(path, options, &mut frames)?;
        }
        if speech::name_parts(path).1 == "scp" {
            inputs.extend(speech::Corpus::read(&[path])?.utterances.into_iter().map(|it| it.path));
        }
    }
    ensure!(!frames.entries.is_empty(), "{}: it holds no frames", files[0].display());
    if speech::number_repeats(frames.entries.iter_mut().map(|entry| &mut entry.id)) {
        progress::note("some names occur more than once, so the later ones are numbered");
    }
    let ids: Vec<_> = frames.entries.iter().map(|entry| entry.id.as_str()).collect();
    inputs.dedup();
    let target =
        storage.target(output, &ids, &Vec::from_iter(inputs.iter().map(PathBuf::as_path)))?;
    if target.form != Form::Csv && frames.tags.iter().flatten().any(Option::is_some) {
        progress::note("this format has no place for the labels and speakers");
    }
    storage.write(&frames, &target, global)
}

fn add_data(path: &Path, options: &DataOptions, frames: &mut Frames) -> Result<()> {
    let options = markova::io::Options { model_columns: frames.names.clone(), ..options.options() };
    let data = crate::data::read(path, &options)?;
    let matrix = data.matrix()?;
    let is_single = |&x: &f64| x.is_nan() || f64::from(x as f32) == x || shortest(x) == x;
    let layout = if matrix.iter().all(is_single) { Layout::Matrix } else { Layout::DoubleMatrix };
    if data.named && frames.names.is_empty() {
        frames.names = data.names().into_iter().map(String::from).collect();
    }
    let (stem, count) = (speech::name_parts(path).0, data.sequences.len());
    let digits = count.to_string().len();
    for (number, sequence) in (1..).zip(data.sequences) {
        let numbered =
            || if count == 1 { stem.clone() } else { format!("{stem}-{number:0digits$}") };
        let (id, rows) =
            (sequence.id.unwrap_or_else(numbered), matrix.slice(s![sequence.rows, ..]));
        frames.entries.push(Features { id, frames: rows.to_owned(), layout });
        frames.tags.push([sequence.label, sequence.group]);
    }
    Ok(())
}
