//! All distances in a set. The peers are timed on some of the pairs, and scaled to all.

use anyhow::Result;
use markova_benches::distance::{MODELS, STANDARD, Task};
use ndarray::array;

use crate::Bench;
use markova_benches::peers::{Peer, inputs};

pub fn compare(bench: &mut Bench) -> Result<()> {
    if !bench.wants("distance") {
        return Ok(());
    }
    for (name, shape) in STANDARD {
        let task = Task::new(MODELS, shape, bench.seed)?;
        let mut arrays = task.arrays()?;
        arrays.push(("sampling", array![shape.sequences as f64, shape.length as f64].into_dyn()));
        let folder = inputs(arrays.iter().map(|(name, array)| (*name, array.view())))?;
        let matrix = task.all_pairs();
        let from_first = (0..MODELS).map(|model| matrix.get(0, model)).sum();
        let ours = bench.clock.ours(Some(from_first), || drop(task.all_pairs()));
        for (peer, method) in [(Peer::Numpy, "the same formula"), (Peer::Hmmlearn, "sampled KL")] {
            let theirs = bench.peers.run(peer, &format!("distance_{peer}"), &folder)?;
            let peers = theirs.into_values().map(|timing| (peer, timing));
            bench.table.row(
                &format!("all pairs of {MODELS}, {name}, beside {method}"),
                &ours,
                peers,
            );
        }
    }
    Ok(())
}
