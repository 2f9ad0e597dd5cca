//! Views of the data without units, and ways to divide rows by them.

use std::collections::HashMap;

use ndarray::ArrayView2;
use rand::{Rng, RngExt};

use crate::chance::draw;

/// Lloyd's rounds after seeding. Training does the rest.
const ROUNDS: usize = 2;
/// The most scores of what follows a value, and the furthest that they look ahead.
const MOST_SEQUELS: usize = 8;
const MOST_SEQUEL_ROUNDS: usize = 3;
/// Quantiles are read from about this many rows.
const QUANTILE_ROWS: usize = 256;

/// Columns with mean 0 and, unless constant, variance 1. A missing value is 0.
#[derive(Clone)]
pub(super) struct Features {
    rows: usize,
    columns: Vec<Vec<f64>>,
}

fn standardised(mut values: Vec<f64>) -> Vec<f64> {
    let present = || values.iter().filter(|x| x.is_finite());
    let (first, count) =
        (present().next().copied().unwrap_or(0.0), present().count().max(1) as f64);
    let mean = first + present().map(|x| x - first).sum::<f64>() / count;
    let scale = (present().map(|x| (x - mean) * (x - mean)).sum::<f64>() / count).sqrt().recip();
    for value in &mut values {
        *value = Some((*value - mean) * scale).filter(|x| x.is_finite()).unwrap_or(0.0);
    }
    values
}

/// The mean of the values within `radius` of each.
fn local_means(values: impl Iterator<Item = f64>, radius: usize) -> Vec<f64> {
    let mut totals = vec![0.0];
    totals.extend(values.scan(0.0, |total, value| {
        *total += value;
        Some(*total)
    }));
    let rows = totals.len() - 1;
    let mean = |row: usize| {
        let (first, end) = (row.saturating_sub(radius), (row + radius + 1).min(rows));
        (totals[end] - totals[first]) / (end - first) as f64
    };
    (0..rows).map(mean).collect()
}

/// Moves a cut of standardised values to midway between the means on its sides. Returns what two
/// Gaussians then gain over one for each value, and which values lie above.
fn two_means(values: &[f64], mut cut: f64) -> (f64, Vec<bool>) {
    let (mut gain, mut sides) = (f64::NEG_INFINITY, Vec::new());
    for _ in 0..ROUNDS {
        sides = values.iter().map(|&x| x > cut).collect();
        let share = sides.iter().filter(|&&above| above).count() as f64 / values.len() as f64;
        if !(share > 0.0 && share < 1.0) {
            break;
        }
        let sum: f64 = values.iter().map(|&x| if x > cut { x } else { 0.0 }).sum();
        let upper = sum / (share * values.len() as f64);
        let lower = -upper * share / (1.0 - share);
        let entropy = -share * share.ln() - (1.0 - share) * (1.0 - share).ln();
        gain = -0.5 * (1.0 + upper * lower).max(f64::EPSILON).ln() - entropy;
        cut = (upper + lower) / 2.0;
    }
    (gain, sides)
}

impl Features {
    pub fn new(frames: ArrayView2<f64>) -> Self {
        let columns = frames.columns().into_iter().map(|column| standardised(column.to_vec()));
        Self { rows: frames.nrows(), columns: columns.collect() }
    }

    fn map(&self, change: impl Fn(&[f64]) -> Vec<f64>) -> Self {
        let columns = self.columns.iter().map(|column| standardised(change(column)));
        Self { rows: self.rows, columns: columns.collect() }
    }

    /// Each column's mean around each row.
    pub fn levels(&self, radius: usize) -> Self {
        self.map(|column| local_means(column.iter().copied(), radius))
    }

    /// Each column's dispersion around each row.
    pub fn spreads(&self, radius: usize) -> Self {
        self.map(|column| {
            let levels = local_means(column.iter().copied(), radius);
            let departures = column.iter().zip(levels).map(|(x, level)| (x - level).abs());
            local_means(departures, radius).into_iter().map(|spread| spread.abs().sqrt()).collect()
        })
    }

    /// The levels beside the spreads.
    pub fn neighbourhoods(&self, radius: usize) -> Self {
        let mut both = self.levels(radius);
        both.columns.extend(self.spreads(radius).columns);
        both
    }

    /// Divides some rows in two where one column has its clearest gap.
    pub fn halves(&self, rows: &[usize]) -> [Vec<usize>; 2] {
        let cuts = self.columns.iter().flat_map(|column| {
            let values = standardised(rows.iter().map(|&row| column[row]).collect());
            let (least, most) = values.iter().fold((0.0, 0.0), |(a, b), x| (x.min(a), x.max(b)));
            // A rare regime lies far from the mean.
            [0.0, (least + most) / 2.0].map(|cut| two_means(&values, cut))
        });
        let mut halves = [Vec::new(), Vec::new()];
        if let Some((_, sides)) = cuts.max_by(|a, b| a.0.total_cmp(&b.0)) {
            rows.iter().zip(sides).for_each(|(&row, above)| halves[usize::from(above)].push(row));
        }
        halves
    }

    /// One column, drawn at random.
    pub fn any_column(&self, rng: &mut dyn Rng) -> Self {
        let column = self.columns[rng.random_range(0..self.columns.len())].clone();
        Self { rows: self.rows, columns: vec![column] }
    }

    /// Some random scores of the first column's values, each replaced a few times by the mean score
    /// of the values that follow it. Values of one state come out alike, be they numbers or symbols.
    /// It is `None` if most values differ.
    pub fn sequels(&self, count: usize, rng: &mut dyn Rng) -> Option<Self> {
        let mut known = HashMap::new();
        let code = |value: &f64| {
            let next = known.len();
            (2 * next <= self.rows).then(|| *known.entry(value.to_bits()).or_insert(next))
        };
        let codes: Vec<_> = self.columns[0].iter().map(code).collect::<Option<_>>()?;
        let rounds = rng.random_range(1..=MOST_SEQUEL_ROUNDS);
        let column = |_| {
            let scores: Vec<f64> = (0..known.len()).map(|_| rng.random()).collect();
            let mut column = standardised(codes.iter().map(|&code| scores[code]).collect());
            for _ in 0..rounds {
                // One imaginary 0 keeps a rare value near the middle.
                let mut sums = vec![(0.0, 1.0); known.len()];
                for (&code, next) in codes.iter().zip(&column[1..]) {
                    sums[code] = (sums[code].0 + next, sums[code].1 + 1.0);
                }
                column = codes.iter().map(|&code| sums[code].0 / sums[code].1).collect();
            }
            standardised(column)
        };
        let columns = (0..count.clamp(1, MOST_SEQUELS)).map(column).collect();
        Some(Self { rows: self.rows, columns })
    }

    /// The sum of the columns.
    fn total(&self) -> Vec<f64> {
        (0..self.rows).map(|row| self.columns.iter().map(|column| column[row]).sum()).collect()
    }

    /// Each row's class when the sum of the columns is cut at some ascending shares of the rows.
    pub fn cut(&self, shares: &[f64]) -> Vec<usize> {
        let values = self.total();
        let mut sorted: Vec<_> =
            values.iter().copied().step_by(self.rows.div_ceil(QUANTILE_ROWS)).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let quantile = |share: &f64| sorted[(share * (sorted.len() - 1) as f64) as usize];
        let cuts: Vec<_> = shares.iter().map(quantile).collect();
        values.iter().map(|value| cuts.partition_point(|cut| cut < value)).collect()
    }

    pub fn row(&self, row: usize) -> Vec<f64> {
        self.columns.iter().map(|column| column[row]).collect()
    }

    /// Each row's squared distance from a point.
    pub fn distances(&self, point: &[f64]) -> Vec<f64> {
        let mut distances = vec![0.0; self.rows];
        for (column, centre) in self.columns.iter().zip(point) {
            distances
                .iter_mut()
                .zip(column)
                .for_each(|(sum, x)| *sum += (x - centre) * (x - centre));
        }
        distances
    }

    /// Each row's cluster by k-means. A cluster may be empty.
    pub fn clusters(&self, count: usize, rng: &mut dyn Rng) -> Vec<usize> {
        let mut centres = self.spread_centres(count, rng);
        let mut classes = self.nearest(&centres);
        for _ in 0..ROUNDS {
            let mut sizes = vec![0.0; count];
            classes.iter().for_each(|&class| sizes[class] += 1.0);
            for (index, column) in self.columns.iter().enumerate() {
                let mut sums = vec![0.0; count];
                classes.iter().zip(column).for_each(|(&class, x)| sums[class] += x);
                for class in (0..count).filter(|&class| sizes[class] > 0.0) {
                    centres[class][index] = sums[class] / sizes[class];
                }
            }
            classes = self.nearest(&centres);
        }
        classes
    }

    /// Greedy k-means++: each centre is the best of a few rows, drawn by their squared distance
    /// from the centres so far.
    fn spread_centres(&self, count: usize, rng: &mut dyn Rng) -> Vec<Vec<f64>> {
        let mut centres = vec![self.row(rng.random_range(0..self.rows))];
        let mut gaps = self.distances(&centres[0]);
        let mut total = ndarray::aview1(&gaps).sum();
        while centres.len() < count {
            let trials = (0..1 + count.ilog2()).map(|_| {
                let centre = self.row(draw(gaps.iter().copied(), total, rng).unwrap_or(0));
                let mut after = self.distances(&centre);
                after.iter_mut().zip(&gaps).for_each(|(after, &gap)| *after = after.min(gap));
                (ndarray::aview1(&after).sum(), centre, after)
            });
            let best = trials.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a trial");
            (total, gaps) = (best.0, best.2);
            centres.push(best.1);
        }
        centres
    }

    fn nearest(&self, centres: &[Vec<f64>]) -> Vec<usize> {
        let (mut classes, mut least) = (vec![0; self.rows], vec![f64::INFINITY; self.rows]);
        for (index, centre) in centres.iter().enumerate() {
            let rows = classes.iter_mut().zip(&mut least).zip(self.distances(centre));
            for ((class, least), distance) in rows {
                (*class, *least) =
                    if distance < *least { (index, distance) } else { (*class, *least) };
            }
        }
        classes
    }
}
