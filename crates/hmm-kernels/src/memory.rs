//! Working memory: aligned scratch buffers that a thread reuses, and large results.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use ndarray::{ArrayView2, ArrayViewMut2};

/// Values in a cache line.
const LINE: usize = 8;
/// A thread keeps no buffer of more values than this (32 MB).
const LARGEST_KEPT: usize = 1 << 22;
/// The allocator keeps blocks of up to this many bytes at hand for each thread.
const LARGEST_CACHED: usize = 1024;

thread_local! {
    static SPARE: RefCell<Vec<Vec<f64>>> = const { RefCell::new(Vec::new()) };
}

/// A slice of `f64` that starts on a cache line, so that no vector load straddles two.
#[derive(Debug, Default)]
pub struct Aligned {
    storage: Vec<f64>,
    start: usize,
    len: usize,
}

impl Aligned {
    /// `len` copies of a value.
    #[inline]
    pub fn filled(len: usize, value: f64) -> Self {
        let mut storage = zeros(len + LINE);
        storage.fill(value);
        Self::within(storage, len)
    }

    #[inline]
    fn within(storage: Vec<f64>, len: usize) -> Self {
        let start = (storage.as_ptr().addr() / size_of::<f64>()).wrapping_neg() % LINE;
        Self { storage, start, len }
    }
}

impl Deref for Aligned {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &self.storage[self.start..self.start + self.len]
    }
}

impl DerefMut for Aligned {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.storage[self.start..self.start + self.len]
    }
}

/// An [`Aligned`] slice that holds arbitrary values.
///
/// Dropping it returns the memory to the thread, so a call repeated on small inputs allocates
/// nothing.
#[derive(Debug, Default)]
pub struct Scratch(Aligned);

impl Scratch {
    /// A buffer of `len` values.
    #[inline]
    pub fn new(len: usize) -> Self {
        let mut storage = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        if storage.len() < len + LINE {
            storage = zeros(len + LINE);
        }
        Self(Aligned::within(storage, len))
    }

    /// The same memory as four times as many 16-bit numbers.
    #[inline]
    pub fn as_u16(&mut self) -> &mut [u16] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

impl Drop for Scratch {
    #[inline]
    fn drop(&mut self) {
        let storage = std::mem::take(&mut self.0.storage);
        if (1..=LARGEST_KEPT).contains(&storage.len()) {
            // This fails only while the thread exits, when the memory should go anyway.
            let _ = SPARE.try_with(|spare| spare.borrow_mut().push(storage));
        }
    }
}

impl Deref for Scratch {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl DerefMut for Scratch {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.0
    }
}

/// The first values of a slice as a row-major matrix. ndarray's own constructor checks for any
/// strides, which is a noticeable share of a call on a few frames.
#[inline]
#[allow(unsafe_code)]
pub fn matrix(values: &[f64], rows: usize, columns: usize) -> ArrayView2<'_, f64> {
    assert!(holds(values, rows, columns));
    // SAFETY: the slice holds every entry, and stays borrowed for as long as the view.
    unsafe { ArrayView2::from_shape_ptr((rows, columns), values.as_ptr()) }
}

/// As [`matrix`], for writing.
#[inline]
#[allow(unsafe_code)]
pub fn matrix_mut(values: &mut [f64], rows: usize, columns: usize) -> ArrayViewMut2<'_, f64> {
    assert!(holds(values, rows, columns));
    // SAFETY: the slice holds every entry, and stays borrowed for as long as the view.
    unsafe { ArrayViewMut2::from_shape_ptr((rows, columns), values.as_mut_ptr()) }
}

#[inline]
fn holds(values: &[f64], rows: usize, columns: usize) -> bool {
    rows.saturating_mul(columns) <= values.len() && isize::try_from(rows.max(columns)).is_ok()
}

/// A vector of zeros. A large one asks Linux for huge pages, since faulting in small ones can cost
/// more than the computation that fills them.
#[inline]
pub fn zeros<T: Clone + Default>(len: usize) -> Vec<T> {
    if len * size_of::<T>() <= LARGEST_CACHED {
        // Left to itself the compiler asks for zeroed memory, which misses the allocator's cache.
        let mut values = std::hint::black_box(Vec::with_capacity(len));
        values.resize(len, T::default());
        return values;
    }
    let values = vec![T::default(); len];
    #[cfg(target_os = "linux")]
    advise_huge_pages(&values);
    values
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn advise_huge_pages<T>(values: &[T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let bytes = size_of_val(values);
    if bytes >= 2 * HUGE_PAGE {
        let base = values.as_ptr().cast::<u8>().cast_mut();
        let skip = base.addr().wrapping_neg() % HUGE_PAGE;
        // SAFETY: the range lies inside `values`, and this advice changes no contents.
        unsafe { libc::madvise(base.add(skip).cast(), bytes - skip, libc::MADV_HUGEPAGE) };
    }
}
