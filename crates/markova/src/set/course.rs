//! Do sequences run through the same stages, as words and gestures do?
//!
//! Each sequence is cut into equal parts, and a column's means in those are its profile. Series that
//! wander among regimes have unrelated profiles, however slowly they move, so the mean profile is
//! no larger than chance makes it.

use hmm_io::Dataset;
use ndarray::{Array1, Array2, Axis};

const PARTS: usize = 6;
/// The mean profile must be this many times as large, in its square, as by chance.
const LEAST_RATIO: f64 = 4.0;
/// It must also make up this share of all profiles, since many sequences reveal the faintest trend.
const LEAST_SHARE: f64 = 0.02;

/// Whether the columns of numbers follow a common course in time.
pub(super) fn share_a_course(data: &[Dataset]) -> bool {
    let names = data.first().map(Dataset::names).unwrap_or_default();
    let figures: Vec<_> =
        names.iter().filter_map(|name| ratio_and_share(&profiles(data, name))).collect();
    let (ratios, shares): (f64, f64) =
        figures.iter().fold((0.0, 0.0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
    let columns = figures.len() as f64;
    ratios > LEAST_RATIO * columns && shares > LEAST_SHARE * columns
}

/// A row for each sequence that has a profile, centred and scaled to length 1.
fn profiles(data: &[Dataset], column: &str) -> Array2<f64> {
    let files = data.iter().filter_map(|file| Some((file, file.column(column).ok()?.numbers()?)));
    let sequences = files
        .flat_map(|(file, all)| file.sequences.iter().map(|sequence| &all[sequence.rows.clone()]));
    let values: Vec<_> = sequences.filter_map(profile).flatten().collect();
    Array2::from_shape_vec((values.len() / PARTS, PARTS), values).expect("whole profiles")
}

fn profile(values: &[f64]) -> Option<Array1<f64>> {
    let mean_of = |part: usize| {
        let own = &values[part * values.len() / PARTS..(part + 1) * values.len() / PARTS];
        Array1::from_iter(own.iter().copied().filter(|value| !value.is_nan())).mean()
    };
    let means = (0..PARTS).map(mean_of).collect::<Option<Array1<_>>>()?;
    let centred = &means - means.mean()?;
    let length = centred.dot(&centred).sqrt();
    length.is_normal().then(|| centred / length)
}

fn ratio_and_share(profiles: &Array2<f64>) -> Option<(f64, f64)> {
    let share = profiles.mean_axis(Axis(0))?.pow2().sum();
    Some((share * profiles.nrows() as f64, share))
}
