//! Whatever a file holds, reading it gives a sound data set or an error.

use hmm_io::{Dataset, Options, Values};
use rand::prelude::*;

use crate::npy;

const ROUNDS: usize = 2500;

const PIECES: [&str; 28] = [
    ",",
    ";",
    "\t",
    " ",
    "\"",
    "\n",
    "\r",
    ":",
    "-",
    ".",
    "/",
    "#",
    "(",
    ")",
    ">",
    "@",
    "0",
    "9",
    "99999999999",
    "1e308",
    "-1e308",
    "1e-320",
    "NA",
    "é",
    "\u{feff}",
    "Total",
    "id",
    "time",
];

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let texts = [
        (
            "a.csv",
            "Title\n\nid,date,x,label\na,1/2/24 9:00,1.5,u\nb,1/2/24 9:00,,v\na,1/2/24 10:00,2,u\na,1/2/24 13:00,\"3\",u\nTotal,,6.5,\n",
        ),
        ("a.csv", "year;quarter;x;s\n1959;1;1.234,5;a\n1959;2;2,5 %;b\n1960;1;(3);a\n"),
        ("a.csv", ",t,subject,trial\n0,0.1,a,1\n1,0.2,a,1\n2,0.5,b,1\n3,0.3,a,2\n"),
        ("a.csv", "date,x\n45292,1\n45293,2\n45296,3\n"),
        ("a.txt", "# x y\n1 2\n3 4\n5 6\n"),
        ("a.txt", "a b c\nb a\n"),
        ("a.tsv", "We\tPRON\nran\tVERB\n\n\"\tPUNCT\n"),
        ("a.fa", ">a b\nACGTN\n>c\nacg\n"),
        ("a.ts", "@classLabel true a b\n@data\n1,2:3,?:a\n4:5:b\n"),
        ("a.ts", "@timeStamps true\n@data\n(0,1),(1,2):(1,3)\n"),
    ];
    let texts = texts.into_iter().map(|(name, text)| (name, text.into()));
    texts.chain([("a.npy", npy("'<i2'", "True", "(2, 1, 2)", &[1; 8]))]).collect()
}

fn mutate(bytes: &mut Vec<u8>, rng: &mut StdRng) {
    let start = rng.random_range(0..=bytes.len());
    let end = bytes.len().min(start + rng.random_range(0..6));
    match rng.random_range(0..8) {
        0 => bytes.truncate(start),
        1 => bytes.insert(start, rng.random()),
        2 => bytes.extend_from_within(start..),
        3 => drop(bytes.drain(start..end)),
        _ => drop(bytes.splice(start..end, PIECES.choose(rng).unwrap().bytes())),
    }
}

fn assert_sound(data: &Dataset) {
    let mut end = 0;
    for sequence in &data.sequences {
        assert!(sequence.rows.start == end && !sequence.rows.is_empty());
        end = sequence.rows.end;
    }
    assert!(end > 0 && !data.columns.is_empty());
    assert!(data.lines.is_empty() || data.lines.len() == end);
    for column in data.columns.iter().chain(&data.dates).chain(&data.row_labels) {
        match &column.values {
            Values::Numbers(numbers) => {
                assert!(numbers.len() == end && !numbers.iter().any(|number| number.is_infinite()))
            }
            Values::Symbols(symbols) => assert_eq!(symbols.codes.len(), end),
        }
    }
}

#[test]
fn damaged_files_are_read_or_refused() {
    let mut rng = StdRng::seed_from_u64(1);
    for (name, sample) in samples() {
        let mut read = 0;
        for _ in 0..ROUNDS {
            let mut bytes = sample.clone();
            (0..rng.random_range(1..5)).for_each(|_| mutate(&mut bytes, &mut rng));
            let header = rng.random_bool(0.1).then(|| rng.random());
            let options = Options { header, keep_rows: rng.random_bool(0.1), ..Options::default() };
            let attempt = || hmm_io::parse(name, &bytes, &options).inspect(assert_sound).is_ok();
            let outcome = std::panic::catch_unwind(attempt);
            read += usize::from(
                outcome.unwrap_or_else(|_| panic!("{options:?} on {}", bytes.escape_ascii())),
            );
        }
        assert!((1..ROUNDS).contains(&read), "{read} mutants of {name} were read");
    }
}
