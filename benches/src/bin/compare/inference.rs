//! The four classic operations, on the standard workloads and on shapes drawn at random.

use anyhow::Result;
use markova_benches::peers::{Peer, inputs};
use markova_benches::timing::Ours;
use markova_benches::workloads::{COUNTS, Operation, STANDARD, Shape, Snag, Workload};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::{Bench, hmmlearn_rs};

/// The Python libraries whose drivers take the standard workloads.
const DRIVEN: &[Peer] = &[Peer::Hmmlearn, Peer::Pomegranate, Peer::Dynamax, Peer::Expert];
/// From Python, the sweep sums up shapes with at most so many states.
const FEW_STATES: usize = 64;

/// Each operation's ratio to the fastest library and, from Python, to hmmlearn.
#[derive(Default)]
struct Ratios {
    rust: Vec<f64>,
    python: Vec<f64>,
}

pub fn compare(bench: &mut Bench) -> Result<()> {
    let mut ratios = Ratios::default();
    for (at, (name, shape)) in STANDARD.into_iter().chain(COUNTS).enumerate() {
        if at + 1 == STANDARD.len() {
            bench.table.sum_up("the rows above", &ratios.rust);
        }
        if bench.wants(name) {
            let driven = if at < STANDARD.len() { DRIVEN } else { &DRIVEN[..1] };
            compare_on(bench, name, shape, driven, &mut ratios)?;
        }
    }
    Ok(())
}

pub fn sweep(bench: &mut Bench, shapes: usize) -> Result<()> {
    if !bench.wants("sweep") {
        return Ok(());
    }
    let (rng, mut python) = (&mut StdRng::seed_from_u64(bench.seed), Vec::new());
    let [mut dense, mut sparse] = [Vec::new(), Vec::new()];
    for _ in 0..shapes {
        let (shape, mut ratios) = (Shape::random(rng), Ratios::default());
        // The other two take only sequences of one length, and lead only with many states.
        let all = shape.states > FEW_STATES && shape.snag != Some(Snag::Ragged);
        compare_on(
            bench,
            &format!("{shape}:"),
            shape,
            &DRIVEN[..if all { 3 } else { 1 }],
            &mut ratios,
        )?;
        (if shape.is_dense() { &mut dense } else { &mut sparse }).extend(ratios.rust);
        python.extend(ratios.python.into_iter().filter(|_| shape.states <= FEW_STATES));
    }
    bench.table.sum_up("dense graphs", &dense);
    bench.table.sum_up("other graphs", &sparse);
    bench.table.sum_up(&format!("from Python, up to {FEW_STATES} states"), &python);
    Ok(())
}

fn compare_on(
    bench: &mut Bench,
    name: &str,
    shape: Shape,
    driven: &[Peer],
    ratios: &mut Ratios,
) -> Result<()> {
    let workload = Workload::new(shape, bench.seed)?;
    let folder = inputs(workload.arrays())?;
    let mut libraries = Vec::new();
    for &peer in driven {
        libraries.push((peer, bench.peers.run(peer, &format!("hmm_{peer}"), &folder)?));
    }
    if bench.peers.has(Peer::HmmlearnRs) {
        libraries.push((Peer::HmmlearnRs, hmmlearn_rs::timings(&workload)?));
    }
    let mut python = bench.peers.run(Peer::Markova, "hmm_markova", &folder)?;
    let hmmlearn = libraries.iter().find(|own| own.0 == Peer::Hmmlearn);
    for (title, operation) in Operation::ALL {
        // Libraries differ on what a step does with a state that no frame visits.
        let is_settled =
            operation != Operation::Step || STANDARD.iter().chain(&COUNTS).any(|own| own.0 == name);
        let (work, comparable) =
            (format!("{name} {title}"), is_settled && workload.gapped.is_none());
        let answer = comparable.then(|| workload.task.answer(operation)).transpose()?;
        let ours = bench.clock.ours(answer, || workload.task.run(operation));
        let peers = libraries.iter().filter_map(|(peer, all)| Some((*peer, *all.get(title)?)));
        let ratio = bench.table.row(
            &work,
            &Ours { operations: shape.operations(operation), ..ours },
            peers,
        );
        // Without the strongest peer, a ratio would flatter the summary.
        let is_fair =
            libraries.iter().all(|own| own.0 != Peer::HmmlearnRs || own.1.contains_key(title));
        ratios.rust.extend(ratio.filter(|_| is_fair));
        python.entry(title.into()).and_modify(|own| own.answer = own.answer.filter(|_| comparable));
        let theirs = hmmlearn.and_then(|own| own.1.get(title));
        ratios.python.extend(bench.table.row_from_python(&work, python.get(title), theirs));
    }
    Ok(())
}
