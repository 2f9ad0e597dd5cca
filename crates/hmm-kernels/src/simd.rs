//! Run-time choice of vector instructions.
//!
//! A kernel is a function generic over [`Simd`] and marked `#[inline(always)]`, as is everything it
//! calls. [`vectorised!`](crate::vectorised) compiles it once for each instruction set and runs
//! the best one. The environment variable `MARKOVA_SIMD` (`avx2` or `portable`) lowers the choice.

use std::sync::LazyLock;

use fearless_simd::Level;
pub use fearless_simd::{f32x16, f64x2, f64x4, f64x8, prelude::*};

/// A vector of `f64` of any width.
pub trait Lanes<S: Simd>: SimdFloat<S, Element = f64, Bits: SimdInt<S, Element = u64>> {
    /// Loads the lanes that begin at `values[at]`.
    #[inline(always)]
    fn load(simd: S, values: &[f64], at: usize) -> Self {
        Self::from_slice(simd, &values[at..][..Self::LEN])
    }

    /// Stores the lanes from `values[at]` on.
    #[inline(always)]
    fn store(self, values: &mut [f64], at: usize) {
        self.store_slice(&mut values[at..][..Self::LEN]);
    }
}

impl<S: Simd, V: SimdFloat<S, Element = f64, Bits: SimdInt<S, Element = u64>>> Lanes<S> for V {}

/// The instruction sets for which kernels are compiled.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub enum Instructions {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Portable(fearless_simd::Sse2),
    #[cfg(target_arch = "aarch64")]
    Portable(fearless_simd::Neon),
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    Portable(fearless_simd::Fallback),
}

#[cfg(target_arch = "x86_64")]
fn detect() -> Instructions {
    let level = Level::new();
    let cap = std::env::var("MARKOVA_SIMD").unwrap_or_default();
    match (cap.as_str(), level.as_avx512(), level.as_avx2()) {
        (cap, Some(simd), _) if cap != "avx2" && cap != "portable" => Instructions::Avx512(simd),
        (cap, _, Some(simd)) if cap != "portable" => Instructions::Avx2(simd),
        _ => Instructions::Portable(level.as_sse2().expect("every x86-64 processor has SSE2")),
    }
}

#[cfg(target_arch = "aarch64")]
fn detect() -> Instructions {
    Instructions::Portable(Level::new().as_neon().expect("every AArch64 processor has NEON"))
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn detect() -> Instructions {
    Instructions::Portable(fearless_simd::Fallback::new())
}

#[doc(hidden)]
#[inline]
pub fn instructions() -> Instructions {
    static CHOSEN: LazyLock<Instructions> = LazyLock::new(detect);
    *CHOSEN
}

/// Evaluates an expression with `simd` bound to the best instruction set of this processor.
///
/// ```
/// use hmm_kernels::{simd::*, vectorised};
///
/// #[inline(always)]
/// fn total<S: Simd>(simd: S, values: &[f64]) -> f64 {
///     f64x8::load(simd, values, 0).reduce_sum()
/// }
/// assert_eq!(vectorised!(simd => total(simd, &[0.5; 8])), 4.0);
/// ```
#[macro_export]
macro_rules! vectorised {
    ($simd:ident => $body:expr) => {
        match $crate::simd::instructions() {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Instructions::Avx512($simd) => $crate::simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Instructions::Avx2($simd) => $crate::simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
            $crate::simd::Instructions::Portable($simd) => $crate::simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
        }
    };
}

/// Loads as many lanes as `values` has, and zeros after them.
#[inline(always)]
pub(crate) fn load_up_to<S: Simd, V: Lanes<S>>(simd: S, values: &[f64]) -> V {
    if values.len() >= V::LEN {
        return V::load(simd, values, 0);
    }
    let mut lanes = [0.0; 8];
    for (i, lane) in lanes.iter_mut().enumerate() {
        *lane = values.get(i).copied().unwrap_or(0.0);
    }
    V::load(simd, &lanes, 0)
}

/// Stores as many lanes as `values` has room for.
#[inline(always)]
pub(crate) fn store_up_to<S: Simd, V: Lanes<S>>(lanes: V, values: &mut [f64]) {
    if values.len() >= V::LEN {
        return lanes.store(values, 0);
    }
    for i in 0..V::LEN {
        if let Some(value) = values.get_mut(i) {
            *value = lanes[i];
        }
    }
}
