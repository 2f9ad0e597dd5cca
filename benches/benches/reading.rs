//! How fast data files are read. `peers/reading.py` times pandas on the same tables.

use std::fmt::Write;
use std::path::Path;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use markova::io;
use rand::prelude::*;
use rand_distr::StandardNormal;

const FILE_BYTES: usize = 100_000_000;

/// A file's name, its first line, and what adds a given row to it.
type Kind = (&'static str, &'static str, fn(&mut String, usize, &mut StdRng));

const KINDS: [Kind; 7] = [
    ("full_precision.csv", "a,b,c,d,e,f,g,h", |text, _, rng| {
        cells(text, 8, ',', || normal(rng).to_string())
    }),
    ("four_decimals.csv", "a,b,c,d,e,f,g,h", |text, _, rng| {
        cells(text, 8, ',', || format!("{:.4}", normal(rng)))
    }),
    ("counts.csv", "a,b,c,d,e,f,g,h", |text, _, rng| {
        cells(text, 8, ',', || rng.random_range(0..200).to_string())
    }),
    ("decimal_commas.csv", "a;b;c;d;e;f;g;h", |text, _, rng| {
        cells(text, 8, ';', || format!("{:.4}", normal(rng)).replace('.', ","))
    }),
    ("dated.csv", "id,time,a,b,c,d,e,f", |text, row, rng| {
        let (id, second) = (row / 500_000, row % 500_000);
        let (day, hour, minute) = (1 + second / 86_400, second / 3600 % 24, second / 60 % 60);
        write!(text, "s{id},2024-01-{day:02} {hour:02}:{minute:02}:{:02},", second % 60).unwrap();
        cells(text, 6, ',', || format!("{:.6}", normal(rng)));
    }),
    ("frames.ts", "@classLabel true\n@data", |text, row, rng| {
        for _ in 0..13 {
            cells(text, 40, ',', || format!("{:.4}", normal(rng)));
            text.push(':');
        }
        write!(text, "{}", row % 10).unwrap();
    }),
    ("genome.fa", ">random", |text, _, rng| {
        text.extend((0..70).map(|_| ['A', 'C', 'G', 'T'].choose(rng).unwrap()))
    }),
];

fn normal(rng: &mut StdRng) -> f64 {
    rng.sample(StandardNormal)
}

fn cells(text: &mut String, count: usize, separator: char, mut cell: impl FnMut() -> String) {
    for _ in 0..count {
        text.push_str(&cell());
        text.push(separator);
    }
    text.pop();
}

fn generate(path: &Path, (_, header, add_row): Kind) {
    let (mut text, mut rng, mut row) = (format!("{header}\n"), StdRng::seed_from_u64(0), 0);
    while text.len() < FILE_BYTES {
        add_row(&mut text, row, &mut rng);
        text.push('\n');
        row += 1;
    }
    io::write_atomically(path, |file| file.write_all(text.as_bytes())).unwrap();
}

/// The files stay in `target/tmp/reading`, for the next run and for the peers.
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
