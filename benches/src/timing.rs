//! Timing a call on one core and on two.

use std::time::Instant;

use anyhow::Result;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A call is timed this many times, and the best counts. The peers' drivers do the same.
const REPEATS: usize = 3;
/// A short call is repeated until one timing lasts this long.
const LEAST_SECONDS: f64 = 0.05;
/// A call that takes longer than this is not repeated.
const LONG_SECONDS: f64 = 1.0;

/// How long a call took, and a number from its result on which every library should agree.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Timing {
    /// The time.
    pub seconds: f64,
    /// The number.
    pub answer: Option<f64>,
}

/// Markova's times for one row.
pub struct Ours {
    /// On one thread.
    pub one_thread: Timing,
    /// On two, if that was timed.
    pub seconds_on_two: Option<f64>,
    /// The arithmetic that the work needs, in operations on `f64`, if that is known.
    pub operations: Option<f64>,
}

impl Ours {
    /// The same times, for work of so many operations.
    pub fn of(self, operations: f64) -> Self {
        Self { operations: Some(operations), ..self }
    }
}

/// Holds this thread, and so every peer that it starts, to one core.
pub struct Clock {
    two_threads: ThreadPool,
}

impl Clock {
    /// It sets the global thread pool, so there can be only one.
    pub fn new() -> Result<Self> {
        let two_threads = ThreadPoolBuilder::new().num_threads(2).build()?;
        ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
        if let Some(&core) = core_affinity::get_core_ids().unwrap_or_default().last() {
            core_affinity::set_for_current(core);
        }
        Ok(Self { two_threads })
    }

    /// Times one of Markova's calls.
    pub fn ours(&self, answer: Option<f64>, mut call: impl FnMut() + Send) -> Ours {
        let one_thread = Timing { seconds: seconds(&mut call), answer };
        let seconds_on_two = Some(self.two_threads.install(|| seconds(call)));
        Ours { one_thread, seconds_on_two, operations: None }
    }
}

/// The best time of a call.
pub fn seconds<T>(mut call: impl FnMut() -> T) -> f64 {
    let mut mean_of = |calls: u32| {
        let began = Instant::now();
        (0..calls).for_each(|_| drop(std::hint::black_box(call())));
        began.elapsed().as_secs_f64() / f64::from(calls)
    };
    let first = mean_of(1);
    if first > LONG_SECONDS {
        return first;
    }
    let calls = (LEAST_SECONDS / mean_of(1)) as u32 + 1;
    (0..REPEATS).map(|_| mean_of(calls)).fold(f64::INFINITY, f64::min)
}
