//! Other tools' own files. The expected figures are from soundfile, kaldiio and NumPy.

use std::path::{Path, PathBuf};

use hmm_io::speech::*;

fn data(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("MARKOVA_DATA").expect("MARKOVA_DATA names a folder")).join(name)
}

/// Compares a sum in which the values' order matters.
#[track_caller]
fn assert_digest(name: &str, values: impl Iterator<Item = f64>, expected: f64) {
    let found: f64 = values.zip((1..=7).cycle()).map(|(x, weight)| x * f64::from(weight)).sum();
    assert!((found - expected).abs() < 2e-5 * (1.0 + expected.abs()), "{name}: {found}");
}

#[test]
#[ignore = "needs MARKOVA_DATA"]
fn recordings() {
    for (name, rate, channels, frames, digest) in [
        ("wav/hound/pcmwaveformat-16bit-44100Hz-mono-extra.wav", 44100, 1, 4, -0.000519),
        ("wav/hound/pcmwaveformat-16bit-44100Hz-mono.wav", 44100, 1, 4, -0.000519),
        ("wav/hound/pcmwaveformat-8bit-44100Hz-mono.wav", 44100, 1, 4, -2.5625),
        ("wav/hound/pop.wav", 44100, 1, 100, 0.04895),
        ("wav/hound/waveformatex-16bit-44100Hz-mono-extra.wav", 44100, 1, 4, -0.000519),
        ("wav/hound/waveformatex-16bit-44100Hz-mono.wav", 44100, 1, 4, -0.000519),
        ("wav/hound/waveformatex-16bit-44100Hz-stereo.wav", 44100, 2, 4, 0.001831),
        ("wav/hound/waveformatex-8bit-11025Hz-mono.wav", 11025, 1, 4, -10.0),
        ("wav/hound/waveformatex-ieeefloat-44100Hz-mono.wav", 44100, 1, 4, -45149.0),
        ("wav/hound/waveformatextensible-24bit-192kHz-mono.wav", 192000, 1, 4, 2.734372),
        ("wav/hound/waveformatextensible-32bit-48kHz-stereo.wav", 48000, 2, 2, -3.953293),
        ("wav/hound/waveformatextensible-ieeefloat-44100Hz-mono.wav", 44100, 1, 4, -45149.0),
        ("wav/scipy/test-44100Hz-2ch-32bit-float-be.wav", 44100, 2, 441, 184.806924),
        ("wav/scipy/test-44100Hz-2ch-32bit-float-le.wav", 44100, 2, 441, 184.806812),
        ("wav/scipy/test-44100Hz-le-1ch-4bytes-rf64.wav", 44100, 1, 4410, 0.008218),
        ("wav/scipy/test-44100Hz-le-1ch-4bytes.wav", 44100, 1, 4410, 0.008218),
        ("wav/scipy/test-48000Hz-2ch-64bit-float-le-wavex.wav", 48000, 2, 480, 199.678783),
        ("wav/scipy/test-8000Hz-le-1ch-1byte-ulaw.wav", 8000, 1, 9, -4.182983),
        ("wav/scipy/test-8000Hz-le-2ch-1byteu.wav", 8000, 2, 800, 1.726562),
        ("wav/scipy/test-8000Hz-le-3ch-5S-24bit.wav", 8000, 3, 5, 8.999998),
        ("wav/scipy/test-8000Hz-le-4ch-9S-12bit.wav", 8000, 4, 9, 2.228516),
        ("wav/sphere/chan3.sph", 11025, 1, 230108, -52.299988),
        ("an4/wav/an4_clstk/fash/an251-fash-b.flac", 16000, 1, 16000, 0.927917),
        ("formats/htk_features/test.wav", 16000, 1, 23001, 1037.274567),
    ] {
        let audio = Audio::read(data(name)).unwrap();
        let shape = (audio.rate, audio.channels, audio.samples.len());
        assert_eq!(shape, (rate, channels, frames * channels), "{name}");
        assert_digest(name, audio.samples.into_iter().map(f64::from), digest);
    }
}

#[test]
#[ignore = "needs MARKOVA_DATA"]
fn features() {
    for (name, count, frames, digest) in [
        ("kaldi/tests/data/ali.ark", 10, 3294, 7.002010e7),
        ("kaldi/tests/data/ali_ascii.ark", 10, 3294, 7.002010e7),
        ("kaldi/tests/data/conf.ark", 10, 3373, 8585.639),
        ("kaldi/tests/data/conf.scp", 10, 3373, 8585.639),
        ("kaldi/tests/data/conf_ascii.ark", 10, 3373, 8585.639),
        ("kaldi/tests/data/feats.ark", 10, 2395, 478_484.4),
        ("kaldi/tests/data/feats_compressed.ark", 10, 2395, 478_484.4),
        ("kaldi/tests/data/feats_ascii.ark", 2, 484, 112_462.0),
        ("htk_features/test.wav.fbank_htk.1", 1, 142, 232_676.8),
        ("htk_features/test.wav.fea_htk.1", 1, 142, 91_992.66),
        ("htk_features/test.wav.plp_htk.1", 1, 142, 853.8655),
        ("htk_pizza/mfc/test1.mfc", 1, 166, 32_018.11),
    ] {
        let read = hmm_io::read(data("formats").join(name), &Default::default()).unwrap();
        assert_eq!((read.sequences.len(), read.rows()), (count, frames), "{name}");
        assert_digest(name, read.matrix().unwrap().into_iter(), digest);
    }
    let parts = read_features(data("formats/kaldi/tests/data/feats_ascii.scp")).unwrap();
    let shapes = Vec::from_iter(parts.iter().map(|part| part.frames.dim()));
    assert_eq!(shapes, [(285, 13), (199, 13), (199, 13), (6, 13), (199, 6), (11, 6)]);
    assert_eq!(parts[5].frames[[0, 0]], parts[1].frames[[20, 7]]);
}

#[test]
#[ignore = "needs MARKOVA_DATA"]
fn corpora() {
    for (name, count) in [
        ("an4/test.csv", 130),
        ("fsdd/test.csv", 300),
        ("formats/htk_pizza/mfc", 30),
        ("formats/htk_pizza/wav", 5),
        ("formats/kaldi/tests/data/feats_ascii.scp", 6),
    ] {
        let loaded =
            Corpus::read(&[data(name)]).unwrap().utterances.into_iter().map(|it| it.load());
        assert_eq!(loaded.map(Result::unwrap).count(), count, "{name}");
    }
}

#[test]
#[ignore = "needs MARKOVA_DATA"]
fn words_and_labels() {
    for (name, counts) in [
        ("an4/etc/an4.lm", &[107, 1][..]),
        ("formats/arpa/sphinx_100.lm", &[400, 1082, 1307]),
        ("formats/arpa/kaldi_input.arpa", &[4, 2, 2]),
        ("formats/arpa/kaldi_missing_backoffs.arpa", &[4, 1, 2]),
        ("formats/arpa/kaldi_unused_backoffs.arpa", &[4, 2, 2, 2]),
    ] {
        let Ok(LanguageModel::Arpa(model)) = LanguageModel::read(data(name)) else {
            panic!("{name}")
        };
        assert_eq!(Vec::from_iter(model.orders.iter().map(|it| it.backoffs.len())), counts);
    }
    let network = LanguageModel::read(data("formats/htk_pizza/wdnet")).unwrap();
    let LanguageModel::Network(WordNetwork { nodes, links, start, end }) = network else {
        panic!()
    };
    assert_eq!((nodes.len(), links.len(), start, end), (46, 72, 45, 44));
    for (name, count) in [
        ("an4/etc/an4.dic", 130),
        ("formats/cmudict/cmudict_excerpt.dict", 1135),
        ("formats/htk_pizza/dict", 17),
        ("formats/htk_pizza/dict-tri", 17),
    ] {
        let entries = read_dictionary(data(name)).unwrap();
        assert_eq!(entries.len(), count, "{name}");
        assert!(
            entries.iter().all(|it| !it.word.ends_with(')') && !it.phones.concat().contains(','))
        );
    }
    let labels = |name| read_labels(data(&format!("formats/htk_pizza/mlf/{name}.mlf"))).unwrap();
    let counts = ["aligned", "phones0", "phones1", "wintri", "words", "testwords"].map(labels);
    assert_eq!(counts.map(|all| all.len()), [200, 200, 200, 200, 200, 30]);
    let no = Label { score: Some(-5035.291504), ..Label::timed("NO", 0.09..0.78) };
    assert_eq!(labels("recout")[0].words()[0], no);
}
