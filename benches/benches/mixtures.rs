//! Gaussian mixtures: a step of fitting, overlaps, and scoring and accumulating at many sizes.

use std::cell::LazyCell;
use std::hint::black_box;

use criterion::{Criterion, Throughput};
use markova::{Emission, Learn, Overlap};
use markova_benches::mixtures::{STANDARD, Task, model};
use markova_benches::workloads::Graph;
use markova_benches::workloads::{Emits, Shape, Workload};
use ndarray::{Array2, Axis};

/// The frames in a block.
const BLOCK: usize = 256;

fn workload(states: usize, emits: Emits, seed: u64) -> Workload {
    let shape =
        Shape { states, graph: Graph::Dense, snag: None, emits, sequences: 1, length: BLOCK };
    Workload::new(shape, seed).expect("it is valid")
}

fn diagonal(components: usize, columns: usize) -> Emits {
    Emits::Diagonal { columns, components }
}

fn name(states: usize, emits: Emits) -> String {
    match emits {
        Emits::Diagonal { columns, components } => format!("{states}x{components}x{columns}"),
        other => format!("{states} {other:?}"),
    }
}

fn fitting(criterion: &mut Criterion) {
    for (name, points, components, emits) in STANDARD {
        let task = LazyCell::new(|| Task::new(points, components, emits, 0).expect("it is valid"));
        criterion.bench_function(&format!("step/{name}"), |bencher| {
            let task = &*task;
            bencher.iter(|| task.step());
        });
    }
}

fn overlaps(criterion: &mut Criterion) {
    for (states, emits) in [(8, diagonal(4, 39)), (3, diagonal(1, 2)), (8, Emits::Full(16))] {
        let [first, second] =
            [0, 1].map(|seed| model(&workload(states, emits, seed)).expect("it is Gaussian"));
        criterion.bench_function(&format!("overlaps/{}", name(states, emits)), |bencher| {
            bencher.iter(|| first.log_overlaps(&second));
        });
    }
}

/// Every frame has weight in every state, which is the most work that accumulating can be.
fn blocks(criterion: &mut Criterion) {
    let sizes = [
        (4, diagonal(1, 1)),
        (3, diagonal(1, 2)),
        (16, diagonal(1, 13)),
        (2, diagonal(1, 200)),
        (3, diagonal(3, 1)),
        (8, diagonal(8, 39)),
        (1, diagonal(64, 5)),
        (3, Emits::Full(3)),
        (8, Emits::Full(16)),
        (4, Emits::Full(101)),
    ];
    let mut group = criterion.benchmark_group("block");
    group.throughput(Throughput::Elements(BLOCK as u64));
    for (states, emits) in sizes {
        let workload = workload(states, emits, 0);
        let model = model(&workload).expect("it is Gaussian");
        let complete = workload.frames.index_axis(Axis(0), 0).to_owned();
        let gapped = complete.mapv(|x| if x.to_bits() % 50 == 0 { f64::NAN } else { x });
        let (mut scores, mut sums) = (Array2::zeros((BLOCK, states)), vec![0.0; model.sums()]);
        let posteriors = Array2::from_elem(scores.dim(), 1.0 / states as f64);
        for (kind, frames) in [("complete", complete), ("gapped", gapped)] {
            let name = name(states, emits);
            group.bench_function(format!("{kind}/score/{name}"), |bencher| {
                bencher.iter(|| model.log_scores(black_box(frames.view()), scores.view_mut()));
            });
            group.bench_function(format!("{kind}/accumulate/{name}"), |bencher| {
                bencher.iter(|| model.accumulate(frames.view(), posteriors.view(), &mut sums));
            });
        }
    }
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    fitting(&mut criterion);
    overlaps(&mut criterion);
    blocks(&mut criterion);
    criterion.final_summary();
}
