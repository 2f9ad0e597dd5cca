//! Running work without the interpreter's lock, and stopping it on Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::{Result, invalid};

/// How often the calling thread looks for a signal, and shows progress.
const POLL: Duration = Duration::from_millis(100);
/// More threads than any machine has cores would only exhaust its memory.
const MOST_THREADS: usize = 1024;

/// The number of threads, or 0 for one on each core, and a pool with the process that it belongs to.
/// A forked child has none of its parent's threads, and would wait for them forever.
type Threads = (usize, Option<(u32, Arc<ThreadPool>)>);
static THREADS: Mutex<Threads> = Mutex::new((0, None));

/// Sets the number of threads, which changes no result. 0 is one for each core.
#[pyfunction]
pub fn set_threads(count: usize) {
    let mut threads = THREADS.lock().expect("nothing panics while it is held");
    threads.0 = count.min(MOST_THREADS);
    if let Some(inherited) = threads.1.take().filter(|own| own.0 != std::process::id()) {
        std::mem::forget(inherited);
    }
}

/// The token shows that the interpreter's lock is held, so no fork can come in between.
fn pool(_: Python) -> Result<Arc<ThreadPool>> {
    let (count, known) = &mut *THREADS.lock().expect("nothing panics while it is held");
    if let Some((_, pool)) = known.as_ref().filter(|own| own.0 == std::process::id()) {
        return Ok(pool.clone());
    }
    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(*count).build().map_err(invalid)?);
    std::mem::forget(known.replace((std::process::id(), pool.clone())));
    Ok(pool)
}

/// Runs one pass over some data on the package's threads.
pub fn detached<T: Send>(py: Python, job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = pool(py)?;
    py.detach(|| pool.install(job))
}

/// A long job's link to its caller.
#[derive(Default)]
pub struct Pulse {
    stopped: AtomicBool,
    status: Mutex<Option<String>>,
}

impl Pulse {
    /// Says how far the job has got. If it was interrupted, this unwinds it, without a message.
    pub fn beat(&self, status: impl FnOnce() -> String) {
        if self.stopped.load(Ordering::Relaxed) {
            resume_unwind(Box::new(()));
        }
        *self.status.lock().expect("nothing panics while it is held") = Some(status());
    }

    /// Raises a pending signal, and shows the latest status if it is wanted.
    fn attend(&self, py: Python, verbose: bool) -> PyResult<()> {
        let status = self.status.lock().expect("nothing panics while it is held").take();
        if let Some(status) = status.filter(|_| verbose) {
            py.import("sys")?
                .getattr("stderr")?
                .call_method1("write", (format!("{status:<60}\r"),))?;
        }
        py.check_signals()
    }
}

/// Runs a long job, while this thread answers signals and, if it is `verbose`, shows progress.
pub fn watched<T: Send>(
    py: Python,
    verbose: bool,
    job: impl FnOnce(&Pulse) -> Result<T> + Send,
) -> Result<T> {
    let (pool, pulse) = (pool(py)?, &Pulse::default());
    let outcome = py.detach(|| -> PyResult<std::thread::Result<Result<T>>> {
        let (sender, receiver) = channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(catch_unwind(AssertUnwindSafe(|| job(pulse))))));
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(outcome) => return Ok(outcome),
                    Err(RecvTimeoutError::Disconnected) => unreachable!("the job always answers"),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| pulse.attend(py, verbose))
                            .inspect_err(|_| pulse.stopped.store(true, Ordering::Relaxed))?
                    }
                }
            }
        })
    })?;
    pulse.beat(String::new);
    pulse.attend(py, verbose)?;
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}
