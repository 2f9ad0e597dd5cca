use hmm_io::speech::*;
use ndarray::{Array2, array, s};

use super::{Folder, assert_fails};
use crate::{read, sketch};

/// Its last column is constant.
pub fn entry(id: &str, rows: usize, layout: Layout) -> Features {
    let is_vector = matches!(layout, Layout::Vector | Layout::DoubleVector | Layout::Integers);
    let value = |(row, column): (usize, usize)| match layout {
        _ if column == 2 => 4.0,
        Layout::Integers => row as f64 - 3.0,
        _ if layout.is_single() => f64::from((row as f32 + 0.1 * column as f32).sin()),
        _ => (row as f64).sin() * 1e-200,
    };
    let frames = Array2::from_shape_fn((rows, if is_vector { 1 } else { 3 }), value);
    Features { id: id.into(), frames, layout }
}

fn distance(a: &Features, b: &Features) -> f64 {
    assert_eq!((&a.id, a.frames.dim()), (&b.id, b.frames.dim()));
    (&a.frames - &b.frames).fold(0.0, |most, x| x.abs().max(most))
}

#[test]
fn archives_and_scripts_return_what_was_written() {
    use Layout::*;
    let layouts = [Matrix, DoubleMatrix, Vector, DoubleVector, Integers, Matrix, Matrix];
    let make = |(at, (layout, rows))| entry(&format!("é{at}"), rows, layout);
    let entries: Vec<_> =
        layouts.into_iter().zip([40, 1, 3, 2, 9, 1, 5]).enumerate().map(make).collect();
    let folder = Folder::new();
    let (archive, script) = (folder.path("a b.ark"), folder.path("a.scp"));
    for (encoding, error) in
        [(Encoding::Text, 1e-7), (Encoding::Compressed, 0.01), (Encoding::Binary, 0.0)]
    {
        let index = write_archive(&archive, &entries, encoding).unwrap();
        write_script(&script, &archive, &index).unwrap();
        let found = read_features(&archive).unwrap();
        assert_eq!((found.len(), &found), (entries.len(), &read_features(&script).unwrap()));
        assert!(found.iter().zip(&entries).all(|(a, b)| distance(a, b) <= error), "{encoding:?}");
    }
    assert_eq!(read_features(&archive).unwrap(), entries);
    let part = read_features(folder.write("part.scp", "p a b.ark:4[1:2,0:0]\n")).unwrap();
    assert_eq!(part[0].frames, entries[0].frames.slice(s![1..3, ..1]));
    assert_fails(read_features(folder.write("part.scp", "p a b.ark:4[40:41]\n")), "40 rows");
}

#[test]
fn htk_files_return_what_was_written() {
    let folder = Folder::new();
    let path = folder.path("clip.any");
    for (name, error) in [("MFCC_0_D_A", 0.0), ("USER_K", 0.0), ("FBANK_C_K", 2e-5)] {
        let header = HtkHeader { kind: name.parse().unwrap(), period: 0.0125 };
        assert_eq!(header.kind.to_string(), name);
        let written = entry("clip", 30, Layout::Htk(header));
        write_htk(&path, written.frames.view(), header).unwrap();
        let found = read_features(&path).unwrap().remove(0);
        assert!(found.layout == written.layout && distance(&found, &written) <= error, "{name}");
    }
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[50] ^= 1;
    assert_fails(read_features(folder.write("bad", &bytes)), "checksum");
    assert_fails(read_features(folder.write("bad", &bytes[..60])), "cut short");
    let header = HtkHeader { kind: ParameterKind::USER.compressed(), period: 0.01 };
    assert_fails(write_htk(&path, array![[f64::NAN]].view(), header), "cannot be compressed");
}

#[test]
fn features_are_ordinary_data() {
    assert_eq!(
        sketch(&read("any", "a [\n1 2\n3 4 ]\nb [ ]\nc [\n5 nan ]\n")),
        "1: 1 3 | 5; 2: 2 4 | _"
    );
    assert_eq!(sketch(&read("ali.ark", "a 1 1 2\r\nb 3\r\n")), "1: 1 1 2 | 3");
    let little_endian = b"\x02\0\0\0\xa0\x86\x01\0\x02\0\x0a\0\x07\0\x09\0";
    assert_eq!(sketch(&read("any", little_endian)), "1: 7 9");
    crate::assert_refused(
        "any",
        b"a \0BFM \x04\xff\xff\xff\x7f\x04\xff\xff\xff\x7f",
        "ends in the middle",
    );
    crate::assert_refused("any", super::wav(1, &[1]), "markova features");
}

#[test]
fn arrays_are_padded_as_the_reader_expects() {
    let folder = Folder::new();
    let path = folder.path("all.npy");
    write_npy(&path, &[entry("a", 4, Layout::Matrix), entry("b", 2, Layout::Matrix)]).unwrap();
    assert_eq!(hmm_io::read(&path, &Default::default()).unwrap().lengths(), [4, 2]);
}
