//! Labels in and out.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use markova::io::speech::{self, Label, Transcript};
use markova::io::{Cell, write_csv};

use super::{Form, Target};
use crate::{Global, progress};

const FORMS: [Form; 5] = [Form::Lab, Form::Mlf, Form::Ctm, Form::Textgrid, Form::Csv];

/// Converts label files, keeping one tier if it is named.
pub fn convert(
    files: &[PathBuf],
    (path, form): (&Path, Option<Form>),
    tier: Option<&str>,
    overwrite: bool,
    global: &Global,
) -> Result<()> {
    let target = Target::new(path, form, &FORMS, "labels")?;
    let mut transcripts = Vec::new();
    for file in files {
        let mut found = speech::read_labels(file)?;
        if target.form != Form::Mlf || target.is_folder {
            drop_alternatives(&mut found, file);
        }
        transcripts.append(&mut found);
    }
    ensure!(!transcripts.is_empty(), "{}: it holds no labels", files[0].display());
    tier.map(|name| keep_tier(&mut transcripts, name)).transpose()?;
    let names: Vec<_> = transcripts.iter().map(Transcript::name).collect();
    let ids: Vec<_> = names.iter().map(String::as_str).collect();
    target.check(&ids, &Vec::from_iter(files.iter().map(PathBuf::as_path)), None)?;
    let outputs = target.files(&ids)?;
    // A label file that is there already may hold a transcript, or corrections made by hand.
    for (path, _) in outputs.iter().filter(|_| target.is_folder && !overwrite) {
        ensure!(
            !path.exists(),
            "{} exists; choose another folder, or pass --overwrite",
            path.display()
        );
    }
    for (path, range) in outputs {
        let part = &transcripts[range];
        match target.form {
            Form::Lab => speech::write_lab(path, &part[0]),
            Form::Mlf => speech::write_mlf(path, part),
            Form::Ctm => speech::write_ctm(path, part),
            Form::Textgrid => speech::write_textgrid(path, part[0].end(), &part[0].tiers),
            _ => write_table(&path, part),
        }?;
    }
    let count = |transcript: &Transcript| match target.form {
        Form::Ctm => transcript.words().len(),
        _ => transcript.tiers.iter().map(|tier| tier.labels.len()).sum(),
    };
    target.report(&ids, "labels", &Vec::from_iter(transcripts.iter().map(count)), global)
}

fn drop_alternatives(transcripts: &mut Vec<Transcript>, file: &Path) {
    let before = transcripts.len();
    transcripts.dedup_by_key(|transcript| transcript.name());
    if transcripts.len() < before {
        let file = file.display();
        progress::note(format_args!(
            "{file}: only the first of a recording's alternatives is kept"
        ));
    }
}

fn keep_tier(transcripts: &mut [Transcript], name: &str) -> Result<()> {
    for Transcript { id, tiers, .. } in transcripts {
        let names = tiers.iter().map(|tier| tier.name.as_str()).collect::<Vec<_>>().join(", ");
        let is_silent = tiers.iter().all(|tier| tier.labels.is_empty());
        tiers.retain(|tier| is_silent || tier.name.eq_ignore_ascii_case(name));
        ensure!(!tiers.is_empty(), "{id:?} has no tier {name:?}; it has {names}");
    }
    Ok(())
}

fn write_table(path: &Path, transcripts: &[Transcript]) -> markova::io::Result<()> {
    let tiers = transcripts.iter().flat_map(|it| it.tiers.iter().map(move |tier| (it, tier)));
    let rows = tiers.flat_map(|(transcript, tier)| {
        tier.labels.iter().map(|Label { text, span, score }| -> [Cell; 6] {
            let span = span.clone().unwrap_or(f64::NAN..f64::NAN);
            let [start, end, score] =
                [span.start, span.end, score.unwrap_or(f64::NAN)].map(Cell::from);
            [
                transcript.name().into(),
                tier.name.as_str().into(),
                start,
                end,
                text.as_str().into(),
                score,
            ]
        })
    });
    write_csv(path, ["utterance", "tier", "start", "end", "label", "score"], rows)
}
