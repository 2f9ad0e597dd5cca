//! CSV, BED and atomic writing.

use std::{fs, io};

use hmm_io::{Cell, Options, check_writable, write_atomically, write_bed, write_csv};

use crate::{entries, read};

#[test]
fn text_stays_text_and_everything_reads_back() {
    let folder = tempfile::tempdir().unwrap();
    let texts = ["=1+1", "@x", "-", "-1", "a,\"b\""];
    let numbers = [0.1 + 0.2, -3.0, 1e-300, f64::NAN, 1e22];
    let rows =
        || texts.iter().zip(numbers).map(|(&text, number)| [Cell::from(text), number.into()]);
    let path = folder.path().join("out.csv");
    write_csv(&path, ["+s", "x"], rows()).unwrap();
    let expected =
        "'+s,x\n'=1+1,0.30000000000000004\n'@x,-3\n'-,1e-300\n-1,\n\"a,\"\"b\"\"\",1e+22\n";
    assert_eq!(fs::read_to_string(&path).unwrap(), expected);
    for path in [path.clone(), path.with_extension("tsv")] {
        write_csv(&path, ["+s", "x"], rows()).unwrap();
        let data = hmm_io::read(&path, &Options::default()).unwrap();
        assert_eq!(entries(&data, data.column("+s").unwrap()), texts.join(" "));
        assert_eq!(format!("{:?}", data.columns[1].numbers().unwrap()), format!("{numbers:?}"));
    }
}

#[test]
fn segments_start_again_in_each_record() {
    let mut bed = Vec::new();
    let data = read("a.fa", ">one\nACG\n>two\nTT\n");
    write_bed(&mut bed, &data, &[0, 0, 1, 1, 1], |&state| ["AT rich", "GC"][state]).unwrap();
    let expected = "one\t0\t2\tAT_rich\none\t2\t3\tGC\ntwo\t0\t2\tGC\n";
    assert_eq!(bed, expected.as_bytes());
}

#[test]
fn a_file_survives_a_failed_write() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    fs::write(&path, "old").unwrap();
    let fail =
        |file: &mut dyn io::Write| file.write_all(&[0; 99_999]).and(Err(io::Error::other("full")));
    assert!(write_atomically(&path, fail).unwrap_err().reason.contains("full"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert!(check_writable(folder.path()).unwrap_err().reason.contains("names a folder"));
    assert!(
        check_writable(folder.path().join("no/model"))
            .unwrap_err()
            .reason
            .contains("folder does not exist")
    );
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_private_file_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (path, link) = (folder.path().join("model"), folder.path().join("link"));
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    symlink("model", &link).unwrap();
    write_atomically(&link, |file| file.write_all(b"new")).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
}
