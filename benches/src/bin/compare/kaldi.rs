//! The best paths of workload E by a whole process, from a Kaldi archive to a file of states.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use markova::io::speech::{Encoding, Features, Layout, write_archive};
use markova::{Automaton, Hmm, Model};
use markova_benches::peers::{Peer, inputs};
use markova_benches::workloads::{Parameters, STANDARD, Workload, mixtures};

use crate::Bench;

pub fn compare(bench: &mut Bench) -> Result<()> {
    if !bench.wants("kaldi") {
        return Ok(());
    }
    let (_, shape) =
        STANDARD.into_iter().find(|(name, _)| *name == "E").context("no workload E")?;
    let workload = Workload::new(shape, bench.seed)?;
    let folder = inputs(workload.arrays())?;
    write_files(&workload, folder.path())?;
    let theirs = bench.peers.run(Peer::Kaldi, "hmm_kaldi", &folder)?;

    let program = std::env::current_exe()?.with_file_name("markova");
    let decode = || {
        let mut command = Command::new(&program);
        command.args(["decode", "model.json", "frames.ark", "--states-only", "-o", "states.csv"]);
        command.arg(format!("--threads={}", rayon::current_num_threads()));
        command.current_dir(&folder).output()
    };
    ensure!(decode()?.status.success(), "markova decode failed");
    let options = markova::io::Options { columns: vec!["state".into()], ..Default::default() };
    let states = markova::io::read(folder.path().join("states.csv"), &options)?.matrix()?;
    let ours = bench.clock.ours(Some(states.sum()), || drop(decode()));
    for (name, timing) in theirs {
        bench.table.row(&format!("E as a process, beside {name}"), &ours, [(Peer::Kaldi, timing)]);
    }
    Ok(())
}

fn write_files(workload: &Workload, folder: &Path) -> Result<()> {
    let Workload { start, transitions, parameters, frames, .. } = workload;
    let Parameters::Gaussians { weights, means, spreads } = parameters else {
        bail!("Kaldi takes Gaussians")
    };
    let automaton = Automaton::new(start.view(), transitions.view(), None)?;
    let hmm =
        Hmm::new(automaton, markova::emissions::Family::from(mixtures(weights, means, spreads)?))?;
    Model::from(hmm).save(folder.join("model.json"))?;
    let entries = frames.outer_iter().enumerate().map(|(number, frames)| Features {
        id: format!("u{number:05}"),
        frames: frames.to_owned(),
        layout: Layout::Matrix,
    });
    write_archive(folder.join("frames.ark"), &entries.collect::<Vec<_>>(), Encoding::Binary)?;
    Ok(())
}
