//! The power spectra of sixteen real frames at once, one in each lane.

use std::f64::consts::TAU;

use crate::simd::*;

/// A complex number in each lane: the real parts, then the imaginary ones.
type Complex<S> = [f32x16<S>; 2];

/// The tables for real frames of one size.
#[derive(Clone, Debug)]
pub(super) struct Fft {
    /// e^(−2πik/size) for each k below the size.
    roots: Vec<[f32; 2]>,
    /// Where the complex transform leaves each frequency.
    places: Vec<usize>,
}

impl Fft {
    /// `size` is a power of two, and at least 8.
    pub fn new(size: usize) -> Self {
        let root = |k: usize| {
            let (sin, cos) = (-TAU * k as f64 / size as f64).sin_cos();
            [cos as f32, sin as f32]
        };
        let place = |k: usize| k.reverse_bits() >> (usize::BITS - (size / 2).ilog2());
        Self { roots: (0..size).map(root).collect(), places: (0..size / 2).map(place).collect() }
    }

    pub fn size(&self) -> usize {
        self.roots.len()
    }

    /// The line in which [`power`](Self::power) leaves a frequency below half the size.
    pub fn line_of(&self, frequency: usize) -> usize {
        2 * self.places[frequency]
    }

    /// Replaces the samples by |X(k)|², each at [`line_of`](Self::line_of) k.
    #[inline(always)]
    pub fn power<S: Simd>(&self, lines: &mut [f32x16<S>]) {
        // Even and odd samples are the two parts of a complex signal of half the length.
        let (points, _) = lines.as_chunks_mut::<2>();
        self.transform(points);
        let sum = points[0][0] + points[0][1];
        points[0][0] = sum * sum;
        let half = points.len();
        for k in 1..=half / 2 {
            let (low, high) = (self.places[k], self.places[half - k]);
            let (a, b) = (points[low], points[high]);
            let even = [a[0] + b[0], a[1] - b[1]];
            let odd = rotate([a[1] + b[1], b[0] - a[0]], self.roots[k]);
            points[low][0] = squared_norm(add(even, odd)) * 0.25;
            points[high][0] = squared_norm(subtract(even, odd)) * 0.25;
        }
    }

    /// Decimation in frequency, two halvings to a pass. The result is in bit-reversed order.
    #[inline(always)]
    fn transform<S: Simd>(&self, points: &mut [Complex<S>]) {
        let mut span = points.len();
        if span.ilog2() % 2 == 1 {
            span /= 2;
            let (first, second) = points.split_at_mut(span);
            for (k, (a, b)) in first.iter_mut().zip(second).enumerate() {
                (*a, *b) = (add(*a, *b), rotate(subtract(*a, *b), self.roots[2 * k]));
            }
        }
        while span > 4 {
            let (quarter, step) = (span / 4, self.size() / span);
            for group in points.chunks_exact_mut(span) {
                for k in 0..quarter {
                    let at = [k, k + quarter, k + 2 * quarter, k + 3 * quarter];
                    let [a, b, c, d] =
                        butterfly([group[at[0]], group[at[1]], group[at[2]], group[at[3]]]);
                    group[at[0]] = a;
                    group[at[1]] = rotate(b, self.roots[2 * k * step]);
                    group[at[2]] = rotate(c, self.roots[k * step]);
                    group[at[3]] = rotate(d, self.roots[3 * k * step]);
                }
            }
            span = quarter;
        }
        for group in points.as_chunks_mut::<4>().0 {
            *group = butterfly(*group);
        }
    }
}

/// The transform of four points, as frequencies 0, 2, 1 and 3.
#[inline(always)]
fn butterfly<S: Simd>([a, b, c, d]: [Complex<S>; 4]) -> [Complex<S>; 4] {
    let (even, odd, difference) = (add(a, c), add(b, d), subtract(a, c));
    let turned = [b[1] - d[1], d[0] - b[0]];
    [add(even, odd), subtract(even, odd), add(difference, turned), subtract(difference, turned)]
}

#[inline(always)]
fn add<S: Simd>(a: Complex<S>, b: Complex<S>) -> Complex<S> {
    [a[0] + b[0], a[1] + b[1]]
}

#[inline(always)]
fn subtract<S: Simd>(a: Complex<S>, b: Complex<S>) -> Complex<S> {
    [a[0] - b[0], a[1] - b[1]]
}

#[inline(always)]
fn rotate<S: Simd>([re, im]: Complex<S>, [cos, sin]: [f32; 2]) -> Complex<S> {
    [re.mul_sub(cos, im * sin), im.mul_add(cos, re * sin)]
}

#[inline(always)]
fn squared_norm<S: Simd>([re, im]: Complex<S>) -> f32x16<S> {
    re.mul_add(re, im * im)
}
