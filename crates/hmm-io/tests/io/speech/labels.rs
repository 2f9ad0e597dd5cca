use hmm_io::speech::*;

use super::{Folder, assert_fails};

pub const MLF: &str = "#!MLF!#\n\"*/a.b.rec\"\n0 1000000 w -1.5 \"1\" -9.0\n1000000 3000000 n -2.0\n\
    3000000 3000000 sp\n3000000 4000000 t \\303\\251\n///\nother\n.\n\"*/empty.lab\"\n.\n";

#[test]
fn master_label_files_have_levels_and_alternatives() {
    let folder = Folder::new();
    let transcripts = read_labels(folder.write("in.mlf", MLF)).unwrap();
    assert_eq!(Vec::from_iter(transcripts.iter().map(Transcript::name)), ["a.b", "a.b", "empty"]);
    let one = Label { score: Some(-9.0), ..Label::timed("1", 0.0..0.3) };
    assert_eq!(transcripts[0].words(), [one, Label::timed("é", 0.3..0.4)]);
    write_mlf(folder.path("out"), &transcripts).unwrap();
    assert_eq!(read_labels(folder.path("out")).unwrap(), transcripts);
    assert_fails(read_labels(folder.write("in.mlf", MLF.replace(".\n\"", "\""))), "full stop");
}

#[test]
fn ctm_keeps_times_and_confidences() {
    let folder = Folder::new();
    let text = "a 1 0.1 0.2 yes 0.9000\na B 0 1.5 no\n";
    let transcripts = read_labels(folder.write("in.ctm", format!(";; remark\n{text}"))).unwrap();
    assert_eq!(transcripts[0].words()[0].span, Some(0.1..0.3));
    write_ctm(folder.path("out.ctm"), &transcripts).unwrap();
    assert_eq!(hmm_io::read_text(folder.path("out.ctm")).unwrap(), text);
    let untimed = read_labels(folder.write("in.lab", "yes\n")).unwrap();
    assert_fails(write_ctm(folder.path("out.ctm"), &untimed), "needs times");
}

#[test]
fn textgrids_cover_the_recording_with_touching_intervals() {
    let labels = [("say \"a\"\n", 0.1..0.1 + 0.2), ("sp", 0.3..0.3), ("b", 0.25..0.9)];
    let labels = labels.map(|(text, span)| Label::timed(text, span)).to_vec();
    let folder = Folder::new();
    write_textgrid(folder.path("a"), 0.864, &[Tier { name: "words".into(), labels }]).unwrap();
    let text = hmm_io::read_text(folder.path("a")).unwrap();
    let values = text.lines().filter_map(|line| Some(line.split_once(" = ")?.1.trim())).skip(9);
    let expected = r#"3|0|0.1|""|0.1|0.3|"say ""a"" "|0.3|0.864|"b""#;
    assert_eq!(values.collect::<Vec<_>>().join("|"), expected);
}
