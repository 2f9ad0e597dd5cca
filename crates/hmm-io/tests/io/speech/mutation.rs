//! Whatever a file holds, reading it gives a sound result or an error.

use hmm_io::speech::*;
use rand::prelude::*;

use super::features::entry;
use super::{Folder, TONES, labels, wav, words};

const ROUNDS: usize = 300;

/// Most changes are this near the start, where the headers are.
const HEAD: usize = 120;

const PIECES: [&[u8]; 14] = [
    b"\0",
    b"\0\0\0\0",
    b"\xff\xff\xff\xff",
    b"\xff\xff\xff\x7f",
    b" ",
    b"\n",
    b"\"",
    b"\\",
    b"[",
    b"]",
    b"=",
    b"99999999999999999999",
    b"-1e308",
    b"\xc3\xa9",
];

/// Calls `read` on damaged copies of a file.
fn mutate(name: &str, original: impl AsRef<[u8]>, read: impl Fn(&std::path::Path)) {
    let (folder, mut rng) = (Folder::new(), StdRng::seed_from_u64(0));
    folder.write("a.wav", wav(2, &[1; 8]));
    for _ in 0..ROUNDS {
        let mut bytes = original.as_ref().to_vec();
        for _ in 0..rng.random_range(1..4) {
            let reach = if rng.random_bool(0.7) { HEAD.min(bytes.len()) } else { bytes.len() };
            let (at, piece) = (rng.random_range(0..=reach), *PIECES.choose(&mut rng).unwrap());
            let end = |length: usize| bytes.len().min(at + length);
            match rng.random_range(0..8) {
                0 => bytes.truncate(at),
                1 => drop(bytes.drain(at..end(3))),
                2 => drop(bytes.splice(at..at, piece.iter().copied())),
                3..=5 => drop(bytes.splice(at..end(piece.len()), piece.iter().copied())),
                _ => drop(bytes.splice(at..end(1), [rng.random()])),
            }
        }
        read(&folder.write(name, bytes));
    }
}

#[test]
fn recordings() {
    for bytes in TONES.map(|(_, bytes)| bytes).into_iter().chain([&wav(2, &[5; 40])[..]]) {
        mutate("clip", bytes, |path| {
            let Ok(audio) = Audio::read(path) else { return };
            assert!(audio.rate > 0 && audio.samples.len().is_multiple_of(audio.channels));
            assert!(audio.samples.iter().all(|sample| sample.is_finite()));
        });
    }
}

#[test]
fn features() {
    let folder = Folder::new();
    let path = folder.path("original");
    let entries = [entry("a", 9, Layout::Matrix), entry("b", 2, Layout::Integers)];
    let damage = || {
        mutate("any.ark", std::fs::read(&path).unwrap(), |path| {
            let Ok(data) = hmm_io::read(path, &Default::default()) else { return };
            assert!(data.rows() > 0 && data.matrix().is_ok());
        });
    };
    for encoding in [Encoding::Binary, Encoding::Text, Encoding::Compressed] {
        for entries in [&entries[..1], &entries[1..]] {
            write_archive(&path, entries, encoding).unwrap();
            damage();
        }
    }
    for kind in ["USER", "MFCC_C"] {
        let header = HtkHeader { kind: kind.parse().unwrap(), period: 0.01 };
        write_htk(&path, entries[0].frames.view(), header).unwrap();
        damage();
    }
}

#[test]
fn language_models_and_dictionaries() {
    for text in [
        words::ARPA,
        words::NETWORK,
        "#JSGF V1.0;\npublic <é> = /2/ [a] <b>* {c} | \"d\"; <b> = e <b>;",
        "/* é */\n>a\n b\n>b a\n",
        "<s> a\na </s>\n",
    ] {
        mutate("model", text, |path| match LanguageModel::read(path) {
            Ok(LanguageModel::Arpa(Arpa { orders, .. })) => {
                assert!((1..).zip(orders).all(|(n, it)| it.words.len() == n * it.backoffs.len()));
            }
            Ok(LanguageModel::Network(WordNetwork { nodes, links, .. })) => {
                assert!(links.iter().all(|link| link.from.max(link.to) < nodes.len()));
            }
            _ => {}
        });
    }
    mutate("words", "\"é\" [a] 0.5 0.1 1 1 a b\nb(2) b # c\n", |path| {
        assert!(read_dictionary(path).iter().flatten().all(|entry| !entry.phones.is_empty()));
    });
}

#[test]
fn labels_and_lists() {
    for (name, text) in [
        ("a.mlf", labels::MLF),
        ("a.TextGrid", super::grids::SHORT),
        ("a.ctm", "a 1 0.1 0.2 é 0.5\n"),
    ] {
        mutate(name, text, |path| {
            assert!(read_labels(path).iter().flatten().all(|it| !it.tiers.is_empty()));
        });
    }
    let manifest = "audio,start,end,channel,text\na.wav,0.001,0.003,2,\"é, b\"\n";
    for (name, text) in
        [("a.csv", manifest), ("a.scp", "a a.wav:3[0:1,0:0]\nb=a.wav[0,1]\na.wav\n")]
    {
        mutate(name, text, |path| {
            for utterance in Corpus::read(&[path]).iter().flat_map(|corpus| &corpus.utterances) {
                assert!(!matches!(utterance.load(), Ok(Signal::Audio(it)) if it.channels != 1));
            }
        });
    }
}
