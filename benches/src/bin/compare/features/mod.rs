//! Every feature, with or without a peer, through Rust, the command line and Python.
//!
//! Each is timed again on a tenth of the data, which shows how its time grows.

mod models;
mod series;
mod tasks;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use markova_benches::peers::Peer;
use markova_benches::timing::{Ours, seconds};
use tempfile::TempDir;

use crate::Bench;
use crate::table::time;

/// One piece of work, in each interface that has it.
struct Feature {
    title: String,
    rust: Box<dyn Fn() -> Result<()> + Sync>,
    /// The arithmetic that it needs, in operations on `f64`, if that can be counted.
    operations: Option<f64>,
    /// The program's arguments, in the folder of files.
    command: Option<String>,
    /// Python's set-up and its call, in that folder.
    python: Option<(String, String)>,
}

impl Feature {
    fn new<T, E>(title: impl Into<String>, call: impl Fn() -> Result<T, E> + Sync + 'static) -> Self
    where
        anyhow::Error: From<E>,
    {
        let rust = Box::new(move || Ok(std::hint::black_box(call()).map(drop)?));
        Self { title: title.into(), rust, operations: None, command: None, python: None }
    }

    fn of(self, operations: f64) -> Self {
        Self { operations: Some(operations), ..self }
    }

    fn command(self, arguments: impl Into<String>) -> Self {
        Self { command: Some(arguments.into()), ..self }
    }

    fn python(self, setup: &str, call: &str) -> Self {
        Self { python: Some((setup.into(), call.into())), ..self }
    }
}

/// Every feature on data of some size, with the folder that holds its files.
fn all(size: usize, seed: u64) -> Result<(Vec<Feature>, TempDir)> {
    let folder = TempDir::new()?;
    let mut features = models::features(size, seed, folder.path())?;
    features.extend(tasks::features(size, seed, folder.path())?);
    Ok((features, folder))
}

fn run_program(arguments: &str, folder: &Path) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?.with_file_name("markova"));
    command.args(arguments.split(' ')).arg("--threads=1").current_dir(folder).stdout(Stdio::null());
    let output = command.output()?;
    ensure!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

pub fn measure(bench: &Bench) -> Result<()> {
    if !bench.wants("features") {
        return Ok(());
    }
    let ((tenth, _files), (features, folder)) = (all(1, bench.seed)?, all(10, bench.seed)?);
    let calls = features.iter().filter_map(|own| Some((&own.title, own.python.as_ref()?)));
    let calls = serde_json::to_string(&calls.collect::<BTreeMap<_, _>>())?;
    std::fs::write(folder.path().join("calls.json"), calls)?;
    let python = bench.peers.run(Peer::Markova, "features_markova", &folder)?;

    println!(
        "\n| feature | Rust | of the limit | on two threads | to a tenth of the data | command line | Python |"
    );
    println!("| --- | --: | --: | --: | --: | --: | --: |");
    for (Feature { title, rust, operations, command, .. }, tenth) in features.iter().zip(tenth) {
        rust()?;
        let ours = Ours { operations: *operations, ..bench.clock.ours(None, || drop(rust())) };
        let program = |arguments: &String| {
            let run = || run_program(arguments, folder.path());
            run().map(|()| time(seconds(run)))
        };
        println!(
            "| {title} | {} | {} | {} | {:.1}x | {} | {} |",
            time(ours.one_thread.seconds),
            bench.table.share(&ours),
            ours.seconds_on_two.map_or_default(time),
            ours.one_thread.seconds / seconds(&tenth.rust),
            command.as_ref().map(program).transpose()?.unwrap_or_default(),
            python.get(title).map_or_default(|own| time(own.seconds)),
        );
    }
    Ok(())
}
