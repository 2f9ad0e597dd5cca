//! The weighted log densities of components at the frames of a strip.

use super::Gaussians;
use super::strip::{Line, four_registers, in_parts, read};
use crate::simd::*;

/// Transposed frames.
#[derive(Clone, Copy)]
pub struct Frames<'a> {
    pub strip: &'a [Line],
    pub height: usize,
    /// Whether they may hold NaN.
    pub incomplete: bool,
}

/// Fills a line for each component from `first` on.
pub fn fill(model: &Gaussians, first: usize, frames: Frames, terms: &mut [Line]) {
    let (strip, height) = (&frames.strip[..model.columns], frames.height);
    if model.correlated() {
        in_parts!(height, (simd, R, at) => for (k, term) in (first..).zip(&mut *terms) {
            let squares = match four_registers(simd) {
                4 => full::<_, R, 4>(simd, model, k, (strip, at)),
                _ => full::<_, R, 2>(simd, model, k, (strip, at)),
            };
            finish(squares, model.log_peaks[k], &mut term[at..]);
        });
    } else if frames.incomplete {
        let spreads = model.log_spreads();
        in_parts!(height, (simd, R, at) => for (k, term) in (first..).zip(&mut *terms) {
            let squares = gapped::<_, R>(simd, model, k, spreads, (strip, at));
            finish(squares, model.log_weights[k], &mut term[at..]);
        });
    } else {
        in_parts!(height, (simd, R, at) => {
            let last = first + terms.len() - 1;
            let (pairs, rest) = terms.as_chunks_mut();
            for (k, pair) in (first..).step_by(2).zip(pairs) {
                diagonal::<_, R, 2>(simd, model, k, (strip, at), pair);
            }
            if let Some(single) = rest.first_chunk_mut() {
                diagonal::<_, R, 1>(simd, model, last, (strip, at), single);
            }
        });
    }
}

#[inline(always)]
fn finish<S: Simd, const R: usize>(squares: [f64x8<S>; R], constant: f64, term: &mut [[f64; 8]]) {
    for (squares, lanes) in squares.into_iter().zip(&mut term[..R]) {
        squares.mul_add(-0.5, constant).store(lanes, 0);
    }
}

/// `C` diagonal components at once.
#[inline(always)]
fn diagonal<S: Simd, const R: usize, const C: usize>(
    simd: S,
    model: &Gaussians,
    first: usize,
    (strip, at): (&[Line], usize),
    terms: &mut [Line; C],
) {
    let (mut means, mut scales) = ([&[][..]; C], [&[][..]; C]);
    for c in 0..C {
        means[c] = &model.means[(first + c) * strip.len()..][..strip.len()];
        scales[c] = &model.whitening[(first + c) * strip.len()..][..strip.len()];
    }
    let mut squares = [[f64x8::splat(simd, 0.0); R]; C];
    for (j, line) in strip.iter().enumerate() {
        let x = read::<S, R>(simd, line, at);
        for c in 0..C {
            for r in 0..R {
                let z = (x[r] - means[c][j]) * scales[c][j];
                squares[c][r] = z.mul_add(z, squares[c][r]);
            }
        }
    }
    for c in 0..C {
        finish(squares[c], model.log_peaks[first + c], &mut terms[c][at..]);
    }
}

/// Σ (z² + ln 2πσ²) over the values that are present.
#[inline(always)]
fn gapped<S: Simd, const R: usize>(
    simd: S,
    model: &Gaussians,
    k: usize,
    log_spreads: &[f64],
    (strip, at): (&[Line], usize),
) -> [f64x8<S>; R] {
    let own = k * model.columns..(k + 1) * model.columns;
    let columns = model.mean(k).iter().zip(&model.whitening[own.clone()]).zip(&log_spreads[own]);
    let mut squares = [f64x8::splat(simd, 0.0); R];
    for (line, ((&mean, &scale), &log_spread)) in strip.iter().zip(columns) {
        for (sum, x) in squares.iter_mut().zip(read::<S, R>(simd, line, at)) {
            let z = (x - mean) * scale;
            *sum = x.is_nan().select(*sum, *sum + z.mul_add(z, log_spread));
        }
    }
    squares
}

/// ‖L⁻¹·(x − μ)‖², in bands of `B` rows of L⁻¹.
#[inline(always)]
fn full<S: Simd, const R: usize, const B: usize>(
    simd: S,
    model: &Gaussians,
    k: usize,
    frames: (&[Line], usize),
) -> [f64x8<S>; R] {
    let component = (model.mean(k), &model.whitening[k * model.width()..][..model.width()]);
    let mut squares = [f64x8::splat(simd, 0.0); R];
    let ragged = model.columns % B;
    match ragged {
        1 => band::<S, R, 1>(simd, component, 0, frames, &mut squares),
        2 => band::<S, R, 2>(simd, component, 0, frames, &mut squares),
        3 => band::<S, R, 3>(simd, component, 0, frames, &mut squares),
        _ => {}
    }
    for index in 0..model.columns / B {
        band::<S, R, B>(simd, component, ragged + index * B, frames, &mut squares);
    }
    for sum in &mut squares {
        // Overflow can leave ∞ − ∞.
        *sum = sum.is_nan().select(f64x8::splat(simd, f64::INFINITY), *sum);
    }
    squares
}

#[inline(always)]
fn band<S: Simd, const R: usize, const B: usize>(
    simd: S,
    (mean, whitening): (&[f64], &[f64]),
    top: usize,
    (strip, at): (&[Line], usize),
    squares: &mut [f64x8<S>; R],
) {
    let (mut rectangle, mut triangle) = ([&[][..]; B], [&[][..]; B]);
    for b in 0..B {
        (rectangle[b], triangle[b]) = whitening[(top + b) * mean.len()..][..top + B].split_at(top);
    }
    let (lines, last_lines) = strip[..top + B].split_at(top);
    let (means, last_means) = mean[..top + B].split_at(top);
    let mut z = [[f64x8::splat(simd, 0.0); R]; B];
    for j in 0..top {
        let x = read::<S, R>(simd, &lines[j], at);
        for b in 0..B {
            for r in 0..R {
                z[b][r] = (x[r] - means[j]).mul_add(rectangle[b][j], z[b][r]);
            }
        }
    }
    for j in 0..B {
        let x = read::<S, R>(simd, &last_lines[j], at);
        for b in 0..B {
            for r in 0..R {
                if b >= j {
                    z[b][r] = (x[r] - last_means[j]).mul_add(triangle[b][j], z[b][r]);
                }
            }
        }
        for r in 0..R {
            squares[r] = z[j][r].mul_add(z[j][r], squares[r]);
        }
    }
}
