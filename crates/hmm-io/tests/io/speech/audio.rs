use hmm_io::speech::Audio;

use super::{Folder, TONES, assert_fails, shorts, wav};
use crate::gzip;

fn read(bytes: impl AsRef<[u8]>) -> hmm_io::Result<Audio> {
    Audio::read(Folder::new().write("clip", bytes))
}

#[test]
fn every_format_gives_the_tone_at_the_right_time() {
    for (name, bytes) in TONES {
        let audio = read(bytes).unwrap();
        assert_eq!((audio.rate, audio.channels), (8000, 1), "{name}");
        assert!(audio.samples.len().abs_diff(2000) <= 20, "{name}: {}", audio.samples.len());
        let tone = |n: usize| 0.5 * (std::f32::consts::TAU * 440.0 * n as f32 / 8000.0).sin();
        let error = (200..1800).map(|n| (audio.samples[n] - tone(n)).abs()).fold(0.0, f32::max);
        // A delay of one sample would make an error of 0.17.
        assert!(error < 0.08, "{name}: {error}");
    }
}

#[test]
fn a_length_that_the_writer_could_not_know_is_read_to_the_end() {
    for (riff, data) in [(!0, !0), (0x7fff_f024, 0x7fff_f000), (36, 0), (0, 0)] {
        let mut bytes = wav(1, &[1, -2, 3]);
        bytes[4..8].copy_from_slice(&u32::to_le_bytes(riff));
        bytes[40..44].copy_from_slice(&u32::to_le_bytes(data));
        assert_eq!(shorts(&read(bytes).unwrap()), [1, -2, 3]);
    }
}

#[test]
fn channels_gzip_and_empty_clips() {
    assert_eq!(shorts(&read(gzip(&wav(2, &[2, 4, -8, 0]))).unwrap().into_mono()), [3, -4]);
    assert_eq!(read(wav(2, &[])).unwrap().duration(), 0.0);
    let htk = read(b"\0\0\0\x02\0\0\0\xe2\0\x02\0\0\0\x05\xff\xfe").unwrap();
    assert_eq!((htk.rate, shorts(&htk)), (44_100, vec![5, -2]));
}

#[test]
fn damage_is_named() {
    assert_fails(read(&wav(1, &[7; 100])[..100]), "cut short");
    assert_fails(read(&wav(1, &[7; 100])[..30]), "damaged");
    assert_fails(read(wav(0, &[])), "0 channels");
    assert_fails(read(&TONES[0].1[..1000]), "damaged");
    assert_fails(read("hello"), "not audio");
    assert_fails(read(""), "empty");
    let shorten = "NIST_1A\n     64\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n";
    assert_fails(read(shorten), "sph2pipe");
}
