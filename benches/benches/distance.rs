//! All distances in a set, clustering them, and single pairs of large models.

use std::cell::LazyCell;

use criterion::{Criterion, Throughput};
use markova::metric::{Linkage, distance};
use markova_benches::distance::{STANDARD, Task};
use markova_benches::workloads::Graph;
use markova_benches::workloads::Shape;

const MODELS: usize = 200;

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for (name, shape) in STANDARD {
        let task = LazyCell::new(|| Task::new(MODELS, shape, 0).expect("it is valid"));
        let matrix = LazyCell::new(|| task.all_pairs());
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements((MODELS * (MODELS - 1) / 2) as u64));
        group.bench_function("all pairs", |bencher| bencher.iter(|| task.all_pairs()));
        group.bench_function("tree", |bencher| bencher.iter(|| matrix.tree(Linkage::Average)));
        group.bench_function("medoids", |bencher| bencher.iter(|| matrix.medoids(10, 0)));
    }
    for (name, states, graph) in [
        ("1000 states in a row", 1000, Graph::LeftRight),
        ("200 ergodic states", 200, Graph::Dense),
    ] {
        criterion.bench_function(name, |bencher| {
            let shape = Shape { states, graph, ..STANDARD[1].1 };
            let models = Task::new(2, shape, 0).expect("it is valid").models;
            bencher.iter(|| distance(&models[0], &models[1]).expect("the models are alike"));
        });
    }
    criterion.final_summary();
}
