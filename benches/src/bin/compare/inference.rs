//! The four classic operations on the standard workloads.

use anyhow::Result;
use markova_benches::workloads::{COUNTS, Operation, STANDARD, Shape, Workload};

use crate::{Bench, hmmlearn_rs};
use markova_benches::peers::{Peer, inputs};

/// The Python libraries whose drivers take the standard workloads.
const DRIVEN: &[Peer] = &[Peer::Hmmlearn, Peer::Pomegranate, Peer::Dynamax, Peer::Expert];

pub fn compare(bench: &mut Bench) -> Result<()> {
    let (small_call, large) = STANDARD.split_last().expect("there are workloads");
    let mut ratios = Vec::new();
    for &(name, shape) in large {
        ratios.extend(compare_on(bench, name, shape, DRIVEN)?);
    }
    bench.table.geometric_mean("the rows above", &ratios);
    compare_on(bench, small_call.0, small_call.1, DRIVEN)?;
    let counts = |(name, shape)| compare_on(bench, name, shape, &[Peer::Hmmlearn]).map(drop);
    COUNTS.into_iter().try_for_each(counts)
}

/// Returns each operation's ratio to the fastest library.
fn compare_on(bench: &mut Bench, name: &str, shape: Shape, driven: &[Peer]) -> Result<Vec<f64>> {
    if !bench.wants(name) {
        return Ok(Vec::new());
    }
    let workload = Workload::new(shape, bench.seed)?;
    let folder = inputs(workload.arrays())?;
    let mut libraries = Vec::new();
    for &peer in driven {
        libraries.push((peer, bench.peers.run(peer, &format!("hmm_{peer}"), &folder)?));
    }
    if bench.peers.has(Peer::HmmlearnRs) {
        libraries.push((Peer::HmmlearnRs, hmmlearn_rs::timings(&workload)?));
    }
    let python = bench.peers.run(Peer::Markova, "hmm_markova", &folder)?;
    let hmmlearn = libraries.iter().find(|own| own.0 == Peer::Hmmlearn);
    let (task, mut ratios) = (&workload.task, Vec::new());
    for (title, operation) in Operation::ALL {
        let ours = bench.clock.ours(Some(task.answer(operation)?), || task.run(operation));
        let peers = libraries.iter().filter_map(|(peer, all)| Some((*peer, *all.get(title)?)));
        ratios.extend(bench.table.row(&format!("{name} {title}"), &ours, peers));
        let theirs = hmmlearn.and_then(|own| own.1.get(title));
        bench.table.row_from_python(&format!("{name} {title}"), python.get(title), theirs);
    }
    Ok(ratios)
}
