//! Reading large tables beside pandas.

use anyhow::Result;
use markova::io;
use markova_benches::peers::Peer;
use markova_benches::reading::{KINDS, generate};

use crate::Bench;

pub fn compare(bench: &mut Bench) -> Result<()> {
    if !bench.wants("reading") {
        return Ok(());
    }
    for kind in KINDS.into_iter().filter(|(name, ..)| name.ends_with(".csv")) {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join(kind.0);
        generate(&path, kind);
        let theirs = bench.peers.run(Peer::Pandas, "reading_pandas", &folder)?;
        let read = || io::read(&path, &Default::default());
        let ours = bench.clock.ours(Some(read()?.rows() as f64), || drop(read()));
        let peers = theirs.into_values().map(|timing| (Peer::Pandas, timing));
        bench.table.row(&format!("reading 100 MB, {}", kind.0), &ours, peers);
    }
    Ok(())
}
