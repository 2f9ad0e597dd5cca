//! Separators, headers, numbers and missing values.

use hmm_io::{DecimalMark, Options};

use crate::{assert_refused, assert_sketches, gzip, names, read, read_with, sketch};

#[test]
fn every_way_to_save_a_table_gives_the_same_one() {
    let ways = [
        "x,y\n1.5,1200\n-2,3\n",
        "x,y\r\n1.5,1200\r\n-2,3",
        "x,y\r1.5,1200\r-2,3\r",
        "\u{feff}\"x\",\"y\"\n\"1.5\",\"1,200\"\n\"-2\",\"3\"\n",
        "x;y\n1,5;1.200\n-2;3\n",
        "sep=;\nx;y\n1,5;1 200\n−2;3\n",
        "x\ty\n1.5\t1200\n(2)\t3\n",
        "x|y\n1.5|1.2e3\n2-|+3\n",
        "  x     y\n 1.5  1200\n  -2 \t3  \n",
        "x y\n1,5 1200\n-2,0 3\n",
        "x , \"y\" \n1.5 , 1200\n-2 , 3\n",
        "x,y,\n1.5,1200,\n-2,3,\n,,\n,,\n",
        "x,y\n1.5,1200,\n-2,3,\n",
        "\n\nx,y\n\n1.5,1200\n  \n-2,3\n\n",
        "Sales, by region\n\nx,y\n1.5,1200\n-2,3\n",
        "Report,\n,\nx,y\n1.5,1200\n-2,3\n",
        "Exported,2024-01-31\nx,y\n1.5,1200\n-2,3\n",
        "# made today\n# x y\n1.5 1200\n# pause\n-2 3\n",
        "Values,Values\nx,y\n1.5,1200\n-2,3\n",
        "x,y\n[m],[kg]\n1.5,1200\n-2,3\n",
        "x,y\n-,-\n1.5,1200\n-2,3\n",
        "x,y\n1.5 m,$1200\n-2 m,$3\n",
        "x,y\n1.5,1200\n-2,3\nTotal,1203\n",
        "x,y\n1.5,1200\n-2,3\n\nSource: our own count, 2024\n",
        "x,y\n1.5,1200\nx,y\n-2,3\n",
        "```csv\nx,y\n1.5,1200\n-2,3\n```\n",
        ",x,y\n0,1.5,1200\n1,-2,3\n",
        "\"x\" \"y\"\n\"1\" 1.5 1200\n\"2\" -2 3\n",
        "x,y,notes\n1.5,1200,\"one,\n\"\"two\"\"\"\n-2,3\n",
    ];
    assert_sketches("a.csv", &ways.map(|text| (text, "x: 1.5 -2; y: 1200 3")));
}

#[test]
fn encodings_and_gzip_change_nothing() {
    let text = "Größe;Straße\n1,5;Müller\n2,5;Jäger\n";
    let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    let little: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = units().flat_map(u16::to_be_bytes).collect();
    let latin: Vec<u8> = text.chars().map(|character| character as u8).collect();
    let decomposed = text.replace('ü', "u\u{308}").into_bytes();
    for bytes in [gzip(&little), little, big, latin, decomposed] {
        assert_eq!(sketch(&read("a.csv", bytes)), "Größe: 1.5 2.5; Straße: Müller Jäger");
    }
}

#[test]
fn headers_are_told_from_data() {
    assert_sketches(
        "a.csv",
        &[
            ("1.5,2\n3,4\n", "1: 1.5 3; 2: 2 4"),
            ("A title\n1.5,2\n3,4\n", "1: 1.5 3; 2: 2 4"),
            ("nan\n1\n2\n", "1: _ 1 2"),
            ("0,1\n0.5,0.25\n1.5,2.5\n", "0: 0.5 1.5; 1: 0.25 2.5"),
            ("0,1\n1,1\n0,0\n", "1: 0 1 0; 2: 1 1 0"),
            ("date,1,2\n2024-01-30,5,6\n2024-01-31,7,8\n", "1: 5 7; 2: 6 8"),
            ("x,inf\n1,2\n", "x: 1; inf: 2"),
            ("value\n1,5\n2,25\n", "value: 1.5 2.25"),
            ("sky\nlight rain\nsun\nlight rain\n", "sky: light rain sun light rain"),
            ("sun\nrain\nsun\n", "1: sun rain sun"),
        ],
    );
    let told = |header| Options { header: Some(header), ..Options::default() };
    assert_eq!(sketch(&read_with("a.csv", "sun\nrain\n", &told(false))), "1: sun rain");
    assert_eq!(sketch(&read_with("a.csv", "10,20\n1,2\n", &told(true))), "10: 1; 20: 2");
}

#[test]
fn missing_values_have_many_spellings() {
    for spelling in ["", "NA", "n/a", "#N/A", "null", "NaN", ".", "-", "?", "None", "#DIV/0!"] {
        let text = format!("x,y\n{spelling},1\n2,{spelling}\n3,4\n");
        assert_eq!(sketch(&read("a.csv", text)), "x: _ 2 3; y: 1 _ 4", "{spelling}");
    }
    assert_sketches(
        "a.csv",
        &[
            ("x,y\n,\n1,2\n,\n3,4\n,\n", "x: _ 1 _ 3; y: _ 2 _ 4"),
            ("x\n1\n\"\"\n\n2\n", "x: 1 _ 2"),
            ("t,x\n1,5\n,\n2,6\n", "x: 5 6"),
            ("strand\n+\n-\nNA\nnone\n-\n", "strand: + - _ none -"),
        ],
    );
}

#[test]
fn faults_are_refused_with_their_place() {
    let cases = [
        ("x,y\n1,2\n3,-inf\n", r#"a.csv, line 3, column "y": "-inf" is infinite"#),
        ("x\r\n\r\n1e999\r\n2\r\n", r#"line 3, column "x": "1e999" is infinite"#),
        ("x,y\nabout 1,2\n3,4\n5,6\n", r#"line 2, column "x": "about 1" is not a number"#),
        ("x\n1\n2\nabc\n", r#"line 4, column "x": "abc" is not a number"#),
        ("1,abc\n2,3\n4,5\n", r#"line 1, column "2": "abc" is not a number"#),
        ("x,s\n1,\"a\nb\"\noops,c\n2,c\n", r#"line 4, column "x""#),
        ("x,y\n1,2\n3,4\n5", "line 4: the row has 1 cell, and the table has 2 columns"),
        ("x,y,z\n1,2\n3,4\n", "line 2: the row has 2 cells"),
        ("x,y\n1,2,5\n3,4,5\n", "line 2: the row has 3 cells"),
        ("x;y\n1,234;1\n2,345;2\n", "give --decimal"),
        ("x\ty\n912\t1\n2.501\t2\n", "give --decimal"),
        ("x;y\n1.5;1\n2.5;1\n3,5;2\n", "line 4, column \"x\": \"3,5\" has another decimal mark"),
        ("x\n1 kg\n2 kg\n900 g\n3 kg\n", "another unit"),
        ("x,y\n", "no rows of data"),
        (" \n", "it is empty"),
        ("PK\x03\x04…", "save the sheet as CSV"),
        ("x\0,\0y\0", "neither text nor"),
    ];
    for (text, expected) in cases {
        assert_refused("a.csv", text, expected);
    }
}

#[test]
fn options_choose_and_convert_columns() {
    let text = "Code;X;junk\n007;1,234;oops\n7;2,345;1\n";
    let options = Options {
        columns: names(&["x", "code"]),
        text_columns: names(&["CODE"]),
        decimal: Some(DecimalMark::Comma),
        ..Options::default()
    };
    assert_eq!(sketch(&read_with("a.csv", text, &options)), "X: 1.234 2.345; Code: 007 7");
    let trained = Options { model_columns: names(&["b", "a"]), ..Options::default() };
    assert_eq!(sketch(&read_with("a.csv", "a,c,b\n1,2,3\n", &trained)), "b: 3; a: 1");
    assert_eq!(sketch(&read_with("a.csv", "1,2\n", &trained)), "1: 1; 2: 2");
    let error = hmm_io::parse("a.csv", b"x,c\n1,2\n", &options).unwrap_err();
    assert_eq!(error.reason, r#"no column is named "code"; it has "x", "c""#);
}

#[test]
fn a_blank_line_in_a_lone_column_is_reported() {
    let data = read_with("a.csv", "x\n1.5\n\n2.5\n", &Options::default());
    assert!(data.rows() == 2 && data.notes[0].contains("from line 3"));
}

#[test]
fn symbols_are_names() {
    let data = read("a.csv", "code,sky,phone\n1000,Sun,s\n7.0,sun,S\n1000,sun,s\n");
    assert_eq!(sketch(&data), "code: 1000 7 1000; sky: sun sun sun; phone: s S s");
    assert_eq!(data.columns[0].symbols().names, ["1000", "7"]);
}

/// A table of many blocks, with quoted line ends, CR LF and wide characters across their edges.
#[test]
fn a_long_table_is_read_as_a_short_one_is() {
    const ROWS: usize = 60_000;
    let late = |row| if row == ROWS - 1 { "here" } else { "" };
    let row = |row: usize| format!("{}.5,\"é{}\r\n€\",{}\r\n", row * 7, row % 3, late(row));
    let text = "x,s,late\r\n".to_owned() + &(0..ROWS).map(row).collect::<String>() + "Total,,\r\n";
    let options = Options { columns: names(&["x", "s", "late"]), ..Options::default() };
    let data = read_with("a.csv", gzip(text.as_bytes()), &options);
    let expected = (0..ROWS).map(|row| row as f64 * 7.0 + 0.5);
    assert!(data.columns[0].numbers().unwrap().iter().copied().eq(expected));
    assert_eq!(data.columns[1].symbols().names.len(), 3);
    assert_eq!(data.columns[2].text(ROWS - 1).unwrap(), "here");
    assert!((0..ROWS).all(|row| data.line(row) == Some(2 + 2 * row)));
}

#[test]
fn limits_are_stated() {
    assert_refused("a.csv", "1,".repeat(hmm_io::MAX_COLUMNS) + "1", "the limit is 100000");
    let long =
        "x\n".to_owned() + &"1\n".repeat(200_000) + &"2".repeat(hmm_io::MAX_ROW_BYTES + (1 << 20));
    assert_refused("a.csv", long, "line 200002: the row is longer than 16 MiB");
}
