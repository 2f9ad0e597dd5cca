//! Training and inference of the networks, in frames a second.

use criterion::{Criterion, Throughput};
use markova_benches::network::{NAMES, Workload};

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for name in NAMES {
        let workload = Workload::new(name, 0).expect("it is valid");
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(workload.targets.len() as u64));
        let mut optimiser = workload.optimiser();
        group.bench_function("training", |bencher| bencher.iter(|| workload.train(&mut optimiser)));
        group.bench_function("inference", |bencher| bencher.iter(|| workload.infer()));
        group.finish();
    }
    criterion.final_summary();
}
