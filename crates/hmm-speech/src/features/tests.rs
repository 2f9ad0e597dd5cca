use std::f64::consts::TAU;

use approx::assert_abs_diff_eq;
use ndarray::{Array2, Axis, array, concatenate, s};

use super::*;

/// A quarter of a second of a rising tone, with noise and an offset.
fn signal(rate: u32) -> Vec<f32> {
    let mut state = 1_u32;
    let sample = |n: u32| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let (t, noise) = (f64::from(n) / f64::from(rate), f64::from(state) / 2f64.powi(32) - 0.5);
        (0.3 * (TAU * (200.0 + 9000.0 * t) * t).sin() + 0.1 * noise + 0.01) as f32
    };
    (0..rate / 4).map(sample).collect()
}

fn mfcc(samples: &[f32], rate: u32) -> Array2<f32> {
    FrontEnd::at_rate(16_000).unwrap().extract(samples, rate).unwrap()
}

/// The file has, for each of these settings, some frames' numbers and what version 1.24 gives there.
#[test]
fn agrees_with_kaldi_native_fbank() {
    let usual = Settings::default;
    let telephone = Settings { rate: 8000, low_hz: 100.0, high_hz: Some(3800.0), ..usual() };
    let bare = Settings { lifter: 0.0, pre_emphasis: 0.0, window: Window::Rectangular, ..usual() };
    let filterbank = Settings { kind: Kind::Filterbank, filters: 15, ..usual() };
    let cases = [
        usual(),
        Settings { energy: true, filters: 26, window: Window::Hamming, ..telephone },
        Settings { rate: 44_100, filters: 40, cepstra: 20, ..bare },
        Settings { frame_ms: 32.0, shift_ms: 8.0, window: Window::Hann, ..filterbank },
    ];
    let references = include_str!("kaldi-native-fbank.txt").lines().filter(|line| !line.is_empty());
    let references: Vec<Vec<f32>> =
        references.map(|line| line.split(' ').map(|x| x.parse().unwrap()).collect()).collect();
    assert_eq!(references.len(), 3 * cases.len());
    for (settings, rows) in cases.into_iter().zip(references.chunks(3)) {
        let rate = settings.rate;
        let ours = FrontEnd::new(settings).unwrap().extract(&signal(rate), rate).unwrap();
        assert_eq!(ours.nrows(), rows[2][0] as usize + 1);
        for row in rows {
            assert_abs_diff_eq!(ours.row(row[0] as usize).to_vec()[..], row[1..], epsilon = 1e-3);
        }
    }
}

#[test]
fn gain_shifts_only_c0_even_in_digital_silence() {
    let clip = [vec![0.0; 3000], signal(16_000), vec![0.0; 2000], signal(16_000)].concat();
    for gain in [1e-6_f32, 1e-3, 50.0] {
        let mut scaled = mfcc(&Vec::from_iter(clip.iter().map(|x| x * gain)), 16_000);
        scaled.column_mut(0).mapv_inplace(|c0| c0 - 2.0 * gain.ln() * 23f32.sqrt());
        assert_abs_diff_eq!(scaled, mfcc(&clip, 16_000), epsilon = 5e-3);
    }
}

#[test]
fn digital_silence_lies_a_little_below_the_sound_at_any_rate() {
    for rate in [8000, 16_000, 44_100] {
        let gap = vec![0.0; rate as usize / 2 + 17];
        let frames = mfcc(&[&gap[..], &signal(rate), &gap].concat(), rate);
        let decibels = frames.column(0).mapv(|c0| c0 / 23f32.sqrt() * 10.0 / 10f32.ln());
        let loudest = decibels.fold(f32::MIN, |a, &b| a.max(b));
        assert!(decibels.iter().all(|level| loudest - level < 55.0), "{decibels}");
        assert!(loudest - decibels[0] > 30.0 && loudest - decibels[frames.nrows() - 1] > 30.0);
    }
}

#[test]
fn nothing_and_nonsense_give_finite_features() {
    for (samples, rate) in [(0, 16_000), (399, 16_000), (0, 8000), (100, 44_100)] {
        assert_eq!(mfcc(&vec![0.5; samples], rate).dim(), (0, 13));
    }
    for value in [0.0, 0.3, f32::NAN, f32::MAX] {
        let frames = mfcc(&[value; 1600], 16_000);
        assert!(frames.nrows() == 8 && frames.iter().all(|x| x.abs() < 100.0), "{frames}");
    }
}

#[test]
fn blocks_of_any_size_give_the_same_frames() {
    let front_end = FrontEnd::at_rate(16_000).unwrap();
    for (rate, block) in [(16_000, 1), (16_000, 777), (8000, 80), (44_100, 5000), (22_051, 333)] {
        let streamed = |samples: &[f32]| {
            let mut stream = front_end.stream(rate).unwrap();
            let mut parts: Vec<_> = samples.chunks(block).map(|part| stream.push(part)).collect();
            parts.push(stream.finish());
            concatenate(Axis(0), &Vec::from_iter(parts.iter().map(|part| part.view()))).unwrap()
        };
        assert_eq!(streamed(&signal(rate)), mfcc(&signal(rate), rate));
        let late = [vec![0.0; 5000], signal(rate)].concat();
        assert_eq!(streamed(&late).dim(), mfcc(&late, rate).dim());
    }
}

/// A chirp shows a delay, and a tone above half the new rate would alias.
#[test]
fn resampling_keeps_times_and_removes_what_it_cannot_hold() {
    let chirp = |t: f64| (TAU * (100.0 + 3000.0 * t) * t).sin();
    let wave = |rate: u32, high: f64| -> Vec<f32> {
        let times = (0..rate / 2).map(|n| f64::from(n) / f64::from(rate));
        times.map(|t| (chirp(t) + high * (TAU * 9000.0 * t).sin()) as f32).collect()
    };
    for (rate, high) in [(8000, 0.0), (11_025, 0.0), (22_050, 1.0), (44_100, 1.0), (48_000, 1.0)] {
        let (mut resampler, mut output) = (resample::Resampler::new(rate, 16_000), Vec::new());
        resampler.push(&wave(rate, high), &mut output);
        resampler.finish(&mut output);
        assert!(output.len().abs_diff(8000) <= 1);
        // The sound may move by part of a sample, so compare where it changes slowly.
        assert_abs_diff_eq!(output[200..400], wave(16_000, 0.0)[200..400], epsilon = 0.1);
        let power = output[1000..7000].iter().map(|x| x * x).sum::<f32>() / 6000.0;
        assert_abs_diff_eq!(power, 0.5, epsilon = 2e-3);
    }
}

#[test]
fn saved_settings_are_checked_on_loading() {
    let front_end = FrontEnd::at_rate(8000).unwrap();
    let text = serde_json::to_string(&front_end).unwrap();
    assert_eq!(serde_json::from_str::<FrontEnd>(&text).unwrap(), front_end);
    for (from, to, cause) in [
        ("8000", "0", "sample rate"),
        ("\"filters\":23", "\"filters\":200", "narrower"),
        ("\"cepstra\":13", "\"cepstra\":24", "cepstra"),
        ("25.0", "1e30", "samples in a frame"),
        ("null", "5000", "highest frequency"),
    ] {
        let error = serde_json::from_str::<FrontEnd>(&text.replace(from, to)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn deltas_are_the_derivatives_of_a_parabola() {
    let frames = deltas(Array2::from_shape_fn((12, 1), |(t, _)| (t * t) as f64).view(), 2);
    assert_abs_diff_eq!(
        frames.slice(s![5..7, ..]),
        array![[25., 10., 2.], [36., 12., 2.]],
        epsilon = 1e-12
    );
    assert_abs_diff_eq!(frames[[0, 1]], 0.9, epsilon = 1e-12);
    assert_eq!(deltas(Array2::<f32>::zeros((0, 3)).view(), 2).dim(), (0, 9));
}

#[test]
fn splicing_repeats_the_end_frames() {
    let spliced = splice(array![[1, 2], [3, 4]].view(), 1);
    assert_eq!(spliced, array![[1, 2, 1, 2, 3, 4], [1, 2, 3, 4, 3, 4]]);
}
