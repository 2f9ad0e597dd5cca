//! `markova convert`: models between HTK's text form and JSON.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use markova::io::{htk, write_atomically};
use markova::set::{Content, ModelSet};
use serde_json::json;

use crate::comparing::is_json;
use crate::{Global, destination, output, progress};

/// Convert models between HTK's text form and JSON
#[derive(Args)]
#[command(override_usage = "markova convert [OPTIONS] <IN>... <OUT>")]
pub struct Arguments {
    /// Models as `distance` takes them, and last the file to write
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The file to write, in place of the last FILE
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The form to write [default: JSON for a name in .json, otherwise HTK]
    #[arg(long, value_name = "FORM", ignore_case = true)]
    to: Option<Form>,
    /// Only the models with these names; one alone becomes a plain model file
    #[arg(long, value_delimiter = ',', value_name = "NAME,…")]
    models: Vec<String>,
    /// For HTK, also write the list of models, which keeps logical names tied
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Form {
    Json,
    Htk,
}

pub fn run(
    Arguments { mut files, output, to, models, list }: Arguments,
    global: &Global,
) -> Result<()> {
    let named = output.is_some();
    let output = output.or_else(|| files.pop()).context("give the file to write")?;
    if files.is_empty() {
        let message = "give the models to read, and then the file to write\n";
        bail!(clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, message));
    }
    // `convert macros hmmdefs tiedlist`, with the output forgotten, must not cost the user a file.
    let may_be_input =
        !named && output.is_file() && files.iter().any(|file| is_json(file) == is_json(&output));
    ensure!(
        !may_be_input,
        "{0}: it exists, and looks like one more input; to replace it, write -o {0}",
        output.display()
    );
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
