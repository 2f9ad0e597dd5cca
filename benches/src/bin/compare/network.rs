//! The networks beside PyTorch.

use anyhow::Result;
use markova_benches::network::{NAMES, Workload};
use ndarray::{Array1, ArrayD, arr0, arr1};

use crate::Bench;
use markova_benches::peers::{Peer, inputs};

pub fn compare(bench: &mut Bench) -> Result<()> {
    if bench.wants("network") {
        NAMES.iter().try_for_each(|name| compare_one(bench, name))?;
    }
    Ok(())
}

fn compare_one(bench: &mut Bench, name: &str) -> Result<()> {
    let workload = Workload::new(name, bench.seed)?;
    let peer = bench.peers.run(Peer::Pytorch, "network_pytorch", &folder(name, &workload)?)?;
    let mut optimiser = workload.optimiser();
    let training = bench.clock.ours(None, || workload.train(&mut optimiser));
    let inference = bench.clock.ours(Some(workload.infer()), || {
        std::hint::black_box(workload.infer());
    });
    // An operation on f32 is half of one on f64. Training finds no gradient for the frames.
    let all: usize = workload.network.layers().iter().map(|layer| layer.len()).sum();
    let rows = workload.targets.len();
    let shape = workload.network.shape();
    let on_frames =
        shape.layers[0].taps.iter().filter(|tap| tap.layer.is_none()).count() * shape.columns;
    let training = training.of((rows * (3 * all - on_frames * shape.layers[0].width)) as f64);
    for (operation, ours) in
        [("training", training), ("inference", inference.of((rows * all) as f64))]
    {
        let title = format!("{name} {operation}, {} frames", workload.targets.len());
        bench.table.row(&title, &ours, peer.get(operation).map(|&timing| (Peer::Pytorch, timing)));
    }
    Ok(())
}

fn folder(name: &str, workload: &Workload) -> Result<tempfile::TempDir> {
    let targets: Array1<_> = workload.targets.iter().map(|target| f64::from(target.0)).collect();
    let mut arrays: Vec<(String, ArrayD<f64>)> = vec![
        ("frames".into(), workload.frames.mapv(f64::from).into_dyn()),
        ("targets".into(), targets.into_dyn()),
        ("batch".into(), arr1(&[workload.batch.0 as f64, workload.batch.1 as f64]).into_dyn()),
        (name.into(), arr0(1.0).into_dyn()),
    ];
    for (number, layer) in workload.network.layers().iter().enumerate() {
        arrays.push((format!("layer{number}"), layer.mapv(f64::from).into_dyn()));
    }
    inputs(arrays.iter().map(|(name, array)| (name.as_str(), array.view())))
}
