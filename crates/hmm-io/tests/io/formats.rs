//! The formats that are not tables.

use hmm_io::{Format, Options};

use crate::{assert_refused, assert_sketches, entries, gzip, names, npy, read, read_with, sketch};

#[test]
fn arrays_of_any_type_order_and_rank() {
    let counting: Vec<u8> = (1..=8).collect();
    let floats: Vec<u8> =
        [1.5, f64::NAN, 2.0, 3.0].into_iter().flat_map(f64::to_le_bytes).collect();
    let cases = [
        (npy("'<f8'", "False", "(4,)", &floats), "1: 1.5 _ 2 3"),
        (npy("'<f8'", "False", "(2, 2, 1)", &floats), "1: 1.5 | 2 3"),
        (npy("'>f4'", "False", "(1,)", &(-0.5_f32).to_be_bytes()), "1: -0.5"),
        (npy("'<f2'", "False", "(1,)", &[0x00, 0x3e]), "1: 1.5"),
        (npy("'>i2'", "False", "(2,)", &[0xff, 0xfe, 1, 0]), "1: -2 256"),
        (npy("'|b1'", "False", "(2,)", &[1, 0]), "1: 1 0"),
        (npy("'|u1'", "False", "(4, 2)", &counting), "1: 1 3 5 7; 2: 2 4 6 8"),
        (npy("'|u1'", "True", "(4, 2)", &counting), "1: 1 2 3 4; 2: 5 6 7 8"),
        (npy("'|u1'", "False", "(2, 2, 2)", &counting), "1: 1 3 | 5 7; 2: 2 4 | 6 8"),
        (npy("'|u1'", "True", "(2, 2, 2)", &counting), "1: 1 3 | 2 4; 2: 5 7 | 6 8"),
    ];
    for (bytes, expected) in cases {
        assert_eq!(sketch(&read("a.npy", &bytes)), expected);
        assert_eq!(sketch(&read("a", gzip(&bytes))), expected);
    }
    let options = Options { extras: names(&["1"]), ..Options::default() };
    let data = read_with("a.npy", npy("'|u1'", "False", "(1, 2)", &[1, 2]), &options);
    assert_eq!((sketch(&data), entries(&data, &data.extras[0])), ("2: 2".into(), "1".into()));
}

#[test]
fn faulty_arrays_are_refused() {
    let cases = [
        (npy("'<f8'", "False", "(99999999999, 99999999999)", &[0; 8]), "cut short"),
        (npy("'<f8'", "False", "(1,)", &f64::INFINITY.to_le_bytes()), "column \"1\": row 1:"),
        (npy("'<c16'", "False", "(1,)", &[0; 16]), "real numbers"),
        (npy("[('a', '<f8')]", "False", "(1,)", &[0; 8]), "records"),
        (npy("'|u1'", "False", "(1, 1, 1, 1)", &[0]), "its shape is [1, 1, 1, 1]"),
        (npy("'|u1'", "False", "(0, 3)", &[]), "no data"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec(), "ends inside its header"),
        (b"1,2\n".to_vec(), "not a NumPy array"),
    ];
    for (bytes, expected) in cases {
        assert_refused("a.npy", bytes, expected);
    }
}

#[test]
fn fasta_ignores_case_and_knows_what_is_unknown() {
    let data = read("genome", ">one first\r\nacgT\r\nNRa-\r\n\r\n>none\r\n>two\r\nGG\r\n");
    assert_eq!(sketch(&data), "symbol: A C G T _ _ A _ | G G");
    assert_eq!(data.sequences[1].id.as_deref(), Some("two"));
    assert_eq!(data.line(4), Some(3));
    assert_eq!(read("a.fa", ">r\nGGu\n").columns[0].symbols().names, ["A", "C", "G", "U"]);
    assert_eq!(sketch(&read("a.fa", ">p\nMNRlXE\n")), "symbol: M N R L _ E");
    assert_refused("a.fa", ">d\nACGTACGTAC\nACGTE\n", "line 3: \"E\"");
    assert_refused("a.fa", ">d\n", "no data");
}

#[test]
fn text_has_a_sequence_on_each_line() {
    assert_sketches(
        "a.txt",
        &[
            ("sun sun rain\nrain fog\n", "symbol: sun sun rain | rain fog"),
            ("a b\nb a\na a\n", "symbol: a b | b a | a a"),
            (
                "fog sun sun\nsun rain sun\nrain sun rain\nsun sun sun\n",
                "symbol: fog sun sun | sun rain sun | rain sun rain | sun sun sun",
            ),
            ("abba\n\nbab\nab\n", "symbol: a b b a | b a b | a b"),
            ("0010\n110\n", "symbol: 0 0 1 0 | 1 1 0"),
            ("0 0 1\n", "symbol: 0 0 1"),
            ("0 ? 17\n5 0\n", "symbol: 0 _ 17 | 5 0"),
            ("0 1 1 0 1\n1 1 0 0 0\n", "symbol: 0 1 1 0 1 | 1 1 0 0 0"),
            ("a,b, c\nc,a\n", "symbol: a b c | c a"),
            ("well , is it null ?\nno .\n", "symbol: well , is it null ? | no ."),
            ("fog\nsun\nsun\nsun\n", "symbol: fog sun sun sun"),
            ("b\na\na\n", "symbol: b a a"),
            ("13\n14\n8\n", "1: 13 14 8"),
            ("1 2\n3 4\n5 6\n", "1: 1 3 5; 2: 2 4 6"),
            ("0.5 1 2 3 4\n1.5 1 2 3 4\n", "1: 0.5 1.5; 2: 1 1; 3: 2 2; 4: 3 3; 5: 4 4"),
            ("0.5 1 2 ? 4\n", "1: 0.5 1 2 _ 4"),
            ("x y\n1 2\n", "x: 1; y: 2"),
        ],
    );
    assert_eq!(read("a.txt", "41 38 35").matrix().unwrap().column(0).to_vec(), [41.0, 38.0, 35.0]);
}

#[test]
fn every_tagged_token_is_a_word() {
    let text =
        "\"\tPUNCT\nNA\tPROPN\n\"\tPUNCT\n\n#\tSYM\nnull\tADJ\n,\tPUNCT\n\nGo\tVERB\n.\tPUNCT\n\n";
    let saved = text.replace("\"\t", "\"\"\"\"\t").replace(",\t", "\",\"\t").replace('\t', ",");
    for (name, text) in [("a.tsv", text), ("a.csv", &format!("word,tag\n{saved}"))] {
        let data = read(name, text);
        assert_eq!(data.format, Format::Tagged);
        assert_eq!(sketch(&data), "word: \" NA \" | # null , | Go .");
        let tags = entries(&data, data.row_labels.as_ref().unwrap());
        assert_eq!(tags, "PUNCT PROPN PUNCT | SYM ADJ PUNCT | VERB PUNCT");
    }
    assert_sketches(
        "a.tsv",
        &[
            ("We\nran\n\nGo\n.\n\nNA\n!\n", "word: We ran | Go . | NA !"),
            ("sky\tmood\nsun\tgood\n\nrain\tbad\n", "sky: sun rain; mood: good bad"),
        ],
    );
}

#[test]
fn uea_files_have_any_lengths_missing_values_and_time_stamps() {
    let data =
        read("a.ts", "# note\n@problemName p\n@classLabel true A b\n@data\n1,2:3,?:A\n5: 6 :b\n");
    assert_eq!(
        (sketch(&data).as_str(), data.labels()),
        ("1: 1 2 | 5; 2: 3 _ | 6", Some(vec!["A", "b"]))
    );
    assert_sketches(
        "a.ts",
        &[
            ("@data\n1,2,NaN\n3,4,5\n", "1: 1 2 | 3 4 5"),
            ("@timeStamps true\n@data\n(9,1),(10,2):(10,4)\n", "1: 1 2; 2: _ 4"),
        ],
    );
}

#[test]
fn a_uea_file_that_is_cut_short_is_refused() {
    let text = "@dimensions 2\n@classLabel true yes no\n@data\n1,2:3,4:yes\n5.5,6:7,-8:no\n";
    for end in text.find("5.5").unwrap() + 1..text.len() - 1 {
        assert_refused("a.ts", &text[..end], "line 5");
    }
    let packed = gzip(text.as_bytes());
    assert_refused("a.ts.gz", &packed[..packed.len() - 9], "cut short");
    assert_refused(
        "a.ts",
        "@data\n1,inf\n",
        "line 2, column \"1\": \"inf\" is not a finite number",
    );
}
