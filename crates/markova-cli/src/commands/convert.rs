//! `markova convert`: models, features and labels between other tools' formats.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use markova::io::{htk, write_atomically};
use markova::set::{Content, ModelSet};
use serde_json::json;

use crate::data::DataOptions;
use crate::exchange::{self, Form, frames, labels};
use crate::listing::is_json;
use crate::{Global, destination, output, progress};

/// Convert models, features and labels between other tools' formats
#[derive(Args)]
#[command(override_usage = "markova convert [OPTIONS] <IN>... <OUT>")]
pub struct Arguments {
    /// Models as `distance` takes them, features, data or labels; and last the file to write
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The file to write, in place of the last FILE
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The form to write [default: by the name of OUT; models are HTK unless it is .json]
    #[arg(long, value_name = "FORM", ignore_case = true)]
    to: Option<Form>,
    /// Only the models with these names; one alone becomes a plain model file
    #[arg(long, value_delimiter = ',', value_name = "NAME,…")]
    models: Vec<String>,
    /// For HTK, also write the list of models, which keeps logical names tied
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    /// Of labels with several levels, only this one, such as words or phones
    #[arg(long, value_name = "NAME")]
    tier: Option<String>,
    /// Replace label files that are in the folder already
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    storage: frames::Storage,
    #[command(flatten)]
    data: DataOptions,
}

pub fn run(mut arguments: Arguments, global: &Global) -> Result<()> {
    let named = arguments.output.is_some();
    let output = arguments.output.take().or_else(|| arguments.files.pop());
    let output = output.context("give the file to write")?;
    let Some(first) = arguments.files.first() else {
        let message = "give the files to read, and then the file to write\n";
        bail!(clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, message));
    };
    let Some(kind) = exchange::Kind::of(first) else {
        return convert_models(arguments, output, named, global);
    };
    let Arguments { files, to, models, list, tier, overwrite, storage, data, .. } = &arguments;
    ensure!(models.is_empty() && list.is_none(), "--models and --list are for models");
    // Nor must `convert *.mfc`.
    let is_alike = |file: &PathBuf| Form::of(file) == Form::of(&output);
    ensure!(named || !output.is_file() || !files.iter().any(is_alike), one_more_input(&output));
    match kind {
        exchange::Kind::Frames => frames::convert(files, (&output, *to), (data, storage), global),
        exchange::Kind::Labels => {
            labels::convert(files, (&output, *to), tier.as_deref(), *overwrite, global)
        }
        exchange::Kind::Audio => {
            bail!("{}: it is a recording; `markova features` turns it into frames", first.display())
        }
    }
}

fn one_more_input(output: &Path) -> String {
    let name = output.display();
    format!("{name}: it exists, and looks like one more input; to replace it, write -o {name}")
}

fn convert_models(
    Arguments { files, to, models, list, .. }: Arguments,
    output: PathBuf,
    named: bool,
    global: &Global,
) -> Result<()> {
    // `convert macros hmmdefs tiedlist`, with the output forgotten, must not cost the user a file.
    let may_be_input =
        !named && output.is_file() && files.iter().any(|file| is_json(file) == is_json(&output));
    ensure!(!may_be_input, one_more_input(&output));
    destination::check(&[Some(&output), list.as_deref()], &Content::files(&files)?)?;
    let form = to.unwrap_or(if is_json(&output) { Form::Json } else { Form::Htk });
    ensure!(
        form == Form::Htk || list.is_none(),
        "--list is for HTK; JSON keeps the names in its one file"
    );

    let set = ModelSet::load(&files)?;
    let set = if models.is_empty() { set } else { set.select(&models)? };
    match (form, &set.members[..]) {
        (_, []) => bail!("{}: it holds no model", files[0].display()),
        (Form::Json, [only]) => only.model.save(&output)?,
        (Form::Json, _) => set.save(&output)?,
        (Form::Htk, _) => write_htk(set.to_htk()?, &output, list.as_deref())?,
        _ => bail!("models can be written as json or htk"),
    }
    if global.json {
        return output::print_json(
            &json!({"names": set.names(), "output": output.to_string_lossy()}),
        );
    }
    let count = set.members.len();
    output::print(format_args!(
        "wrote {count} model{} to {}",
        if count == 1 { "" } else { "s" },
        output.display()
    ))
}

fn write_htk(set: htk::ModelSet, path: &Path, list: Option<&Path>) -> Result<()> {
    if set.kind.is_none() {
        progress::note("HTK will take the features to be of the kind USER");
    }
    let set = if list.is_some() { set } else { set.without_aliases() };
    write_atomically(path, |file| file.write_all(set.definitions().as_bytes()))?;
    list.map(|list| write_atomically(list, |file| file.write_all(set.list().as_bytes())))
        .transpose()?;
    Ok(())
}
