//! How fast data files are read.

use std::path::Path;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use markova::io;
use markova_benches::reading::{FILE_BYTES, KINDS, generate};

/// The files stay in `target/tmp/reading`, for the next run.
fn reading(criterion: &mut Criterion) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("reading");
    std::fs::create_dir_all(&folder).unwrap();
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let mut group = criterion.benchmark_group("reading");
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.throughput(Throughput::BytesDecimal(FILE_BYTES as u64));
    for kind in KINDS {
        let path = folder.join(kind.0);
        group.bench_function(kind.0, |bencher| {
            if !path.exists() {
                generate(&path, kind);
            }
            bencher.iter(|| one_thread.install(|| io::read(&path, &Default::default()).unwrap()));
        });
    }
}

criterion_group!(benches, reading);
criterion_main!(benches);
