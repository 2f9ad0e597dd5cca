//! Prints the most memory that each classic operation holds at once, beside hmmlearn's.

use anyhow::Result;
use markova_benches::peers::{Peer, Peers, inputs};
use markova_benches::workloads::{Operation, STANDARD, Workload};
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// The one argument, if any, is a Python that has hmmlearn already.
fn main() -> Result<()> {
    let python = std::env::args_os().nth(1).map(Into::into);
    let peers = Peers::install(Some(vec![Peer::Hmmlearn]), python)?;
    println!("| MB, Markova / hmmlearn | {} |", Operation::ALL.map(|(title, _)| title).join(" | "));
    println!("| --- | --: | --: | --: | --: |");
    for &(name, shape) in &STANDARD[..STANDARD.len() - 1] {
        let workload = Workload::new(shape, 0)?;
        let folder = inputs(workload.arrays())?;
        let theirs = peers.ask::<f64>(Peer::Hmmlearn, "memory_hmmlearn", &folder)?;
        let mut cells = Vec::new();
        for (title, operation) in Operation::ALL {
            // A new thread has no buffers left from the call before.
            let (thread, task) =
                (rayon::ThreadPoolBuilder::new().num_threads(1).build()?, &workload.task);
            let ours = thread.install(|| {
                let before = HEAP.current_usage();
                HEAP.reset_peak_usage();
                task.run(operation);
                HEAP.peak_usage().saturating_sub(before)
            });
            cells.push(format!("{:.1} / {:.1}", ours as f64 / 1e6, theirs[title] / 1e6));
        }
        println!("| {name} | {} |", cells.join(" | "));
    }
    Ok(())
}
