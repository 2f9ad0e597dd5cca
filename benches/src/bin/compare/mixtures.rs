//! One step of fitting a mixture.

use anyhow::Result;
use markova_benches::mixtures::{STANDARD, Task};
use markova_benches::workloads::EXPONENTIAL;

use crate::Bench;
use markova_benches::peers::{Peer, inputs};

pub fn compare(bench: &mut Bench) -> Result<()> {
    if !bench.wants("mixtures") {
        return Ok(());
    }
    for (name, points, components, emits) in STANDARD {
        let task = Task::new(points, components, emits, bench.seed)?;
        let folder = inputs(task.workload.arrays())?;
        let theirs = bench.peers.run(Peer::ScikitLearn, "mixtures_scikit_learn", &folder)?;
        let scoring = (components * points) as f64 * (emits.operations() + EXPONENTIAL);
        let ours = bench.clock.ours(Some(task.step()), || _ = task.step()).of(scoring);
        let peers = theirs.into_values().map(|timing| (Peer::ScikitLearn, timing));
        bench.table.row(&format!("mixture step, {name}"), &ours, peers);
    }
    Ok(())
}
