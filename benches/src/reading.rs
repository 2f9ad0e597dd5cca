//! Large data files of several kinds.

use std::fmt::Write;
use std::path::Path;

use markova::io;
use rand::prelude::*;
use rand_distr::StandardNormal;

/// The size of each.
pub const FILE_BYTES: usize = 100_000_000;

/// A file's name, its first line, and what adds a given row to it.
pub type Kind = (&'static str, &'static str, fn(&mut String, usize, &mut StdRng));

/// Tables, then the other formats.
pub const KINDS: [Kind; 7] = [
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

/// Writes a file of one kind.
pub fn generate(path: &Path, (_, header, add_row): Kind) {
    let (mut text, mut rng, mut row) = (format!("{header}\n"), StdRng::seed_from_u64(0), 0);
    while text.len() < FILE_BYTES {
        add_row(&mut text, row, &mut rng);
        text.push('\n');
        row += 1;
    }
    io::write_atomically(path, |file| file.write_all(text.as_bytes())).unwrap();
}
