//! Prints the accuracy tables, in Markdown, from the data under `MARKOVA_DATA`.

mod alignment;
mod commands;
mod confusions;
mod forecast;
mod hybrids;
mod recognition;
mod retrieval;
mod scenes;
mod speech;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use markova::recogniser::Labelled;

/// Prints one table.
type Table = fn(&Arguments) -> Result<()>;

const TABLES: &[(&str, Table)] = &[
    ("recognition", recognition::print),
    ("retrieval", retrieval::print),
    ("speech", speech::print),
    ("hybrids", hybrids::print),
    ("alignment", alignment::print),
    ("commands", commands::print),
    ("forecast", forecast::print),
];

/// Prints the accuracy tables, from the data in the folder that MARKOVA_DATA names.
#[derive(Parser)]
#[command(name = "cargo xtask accuracy")]
struct Arguments {
    /// The tables to print [default: all]
    tables: Vec<String>,
    /// Only the data sets with these names [default: all]
    #[arg(long, value_delimiter = ',', value_name = "NAME,…")]
    only: Vec<String>,
    /// For speech, only these: `gmm`, `default`, or another row of the hybrids [default: all]
    #[arg(long, value_delimiter = ',', value_name = "NAME,…")]
    variants: Vec<String>,
    /// Give each of them so many passes over the data [default: as in `train`]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// A Python that has the package `arch` [default: install it under target/peers]
    #[arg(long)]
    python: Option<PathBuf>,
    /// Average over the seeds from 0 to one less than this
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
}

impl Arguments {
    /// Whether the user asked for an estimator or a variant of one.
    fn wants_variant(&self, name: &str) -> bool {
        self.variants.is_empty() || self.variants.iter().any(|own| own == name)
    }

    /// Whether the user asked for a data set.
    fn wants(&self, data_set: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|name| name.eq_ignore_ascii_case(data_set))
    }
}

/// The whole path of a file within the data's folder.
fn in_data(file: impl AsRef<Path>) -> Result<PathBuf> {
    let folder = std::env::var_os("MARKOVA_DATA").map(PathBuf::from);
    let folder = folder.context("set MARKOVA_DATA to the data's folder; see docs/accuracy.md")?;
    Ok(folder.join(file))
}

/// A labelled file, by its path within the data's folder.
fn labelled(file: impl AsRef<Path>) -> Result<Labelled<'static>> {
    Ok(Labelled::from_dataset(&markova::io::read(in_data(file)?, &Default::default())?)?)
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let names: Vec<_> = TABLES.iter().map(|&(name, _)| name).collect();
    for name in &arguments.tables {
        ensure!(names.contains(&name.as_str()), "there is no table {name:?}; there are {names:?}");
    }
    for &(name, print) in TABLES {
        if arguments.tables.is_empty() || arguments.tables.iter().any(|wanted| wanted == name) {
            print(&arguments)?;
            println!();
        }
    }
    Ok(())
}
