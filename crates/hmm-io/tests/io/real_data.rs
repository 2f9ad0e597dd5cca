//! Public data sets, which are read with no option and need no note.

use std::path::Path;

#[test]
#[ignore = "needs MARKOVA_DATA"]
fn real_files_have_their_published_sizes() {
    let folder = std::env::var_os("MARKOVA_DATA").expect("MARKOVA_DATA names the data folder");
    let files = [
        ("timeseries/earthquakes.csv", 1, 107, 1),
        ("timeseries/fedfunds.csv", 1, 226, 3),
        ("timeseries/hamilton_gnp.csv", 1, 135, 1),
        ("timeseries/macrodata.csv", 1, 203, 12),
        ("timeseries/nile.csv", 1, 100, 1),
        ("timeseries/old_faithful.csv", 1, 272, 2),
        ("timeseries/sp500.csv", 1, 5031, 6),
        ("timeseries/wti.csv", 1, 8611, 1),
        ("discrete/lambda_phage.fa", 1, 48_502, 1),
        ("discrete/ewt_dev.tsv", 2001, 25_147, 1),
        ("discrete/ewt_test.tsv", 2077, 25_094, 1),
        ("uea/JapaneseVowels_TRAIN.ts", 270, 4274, 12),
        ("uea/SpokenArabicDigits_TEST.ts.gz", 2200, 87_063, 13),
    ];
    for (name, sequences, rows, columns) in files {
        let data = hmm_io::read(Path::new(&folder).join(name), &Default::default()).unwrap();
        let found = (data.sequences.len(), data.rows(), data.columns.len());
        assert_eq!(found, (sequences, rows, columns), "{name}");
        assert_eq!(data.notes, [""; 0], "{name}");
    }
}
