//! The four classic operations on the standard workloads.

use criterion::{Criterion, Throughput};
use markova_benches::workloads::{Operation, STANDARD, Workload};

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for (name, shape) in STANDARD {
        let workload = std::cell::LazyCell::new(|| Workload::new(shape, 0).expect("it is valid"));
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements((shape.sequences * shape.length) as u64));
        for (name, operation) in Operation::ALL {
            group.bench_function(name, |bencher| {
                let task = &workload.task;
                bencher.iter(|| task.run(operation));
            });
        }
    }
    criterion.final_summary();
}
