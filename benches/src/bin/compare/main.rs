//! Times Markova beside other libraries: the same seeded data, the same core, the same run.

mod distance;
mod features;
mod fit;
mod hmmlearn_rs;
mod inference;
mod kaldi;
mod limit;
mod mfcc;
mod mixtures;
mod network;
mod reading;
mod table;

use anyhow::{Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;

use markova_benches::peers::{Peer, Peers};
use markova_benches::timing::Clock;
use table::Table;

const PARTS: &str = "A B C D E F G Poisson multinomial mixtures mfcc fit network distance kaldi reading sweep features";

/// Times Markova beside its peers, and checks that their answers agree.
#[derive(Parser)]
#[command(name = "cargo xtask bench")]
struct Arguments {
    /// The parts to run [default: all]
    #[arg(ignore_case = true, value_parser = PossibleValuesParser::new(PARTS.split(' ')))]
    parts: Vec<String>,
    /// The peers to run; PyTorch, pomegranate and dynamax are an install of several gigabytes
    /// [default: all]
    #[arg(long, value_delimiter = ',', num_args = 0..)]
    peers: Option<Vec<Peer>>,
    /// A Python that has the peers already [default: install them under target/peers]
    #[arg(long)]
    python: Option<std::path::PathBuf>,
    /// The number of random shapes in the sweep
    #[arg(long, default_value_t = 40)]
    shapes: usize,
    /// The seed of the shapes, the models and the data
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// What each part of the comparison works with.
struct Bench {
    parts: Vec<String>,
    seed: u64,
    clock: Clock,
    peers: Peers,
    table: Table,
}

impl Bench {
    /// Whether the user asked for a part.
    fn wants(&self, part: &str) -> bool {
        self.parts.is_empty() || self.parts.iter().any(|name| name.eq_ignore_ascii_case(part))
    }
}

fn main() -> Result<()> {
    let Arguments { parts, peers, python, shapes, seed } = Arguments::parse();
    let peers = Peers::install(peers, python)?;
    let (clock, gigaflops) = (Clock::new()?, limit::gigaflops());
    let mut bench = Bench { parts, seed, peers, clock, table: Table::begin(1e9 * gigaflops) };
    inference::compare(&mut bench)?;
    mixtures::compare(&mut bench)?;
    mfcc::compare(&mut bench)?;
    fit::compare(&mut bench)?;
    network::compare(&mut bench)?;
    distance::compare(&mut bench)?;
    kaldi::compare(&mut bench)?;
    reading::compare(&mut bench)?;
    inference::sweep(&mut bench, shapes)?;
    features::measure(&bench)?;
    println!("\nOne core can do {gigaflops:.1} GFLOP/s in f64, and twice that in f32.");
    bench.peers.list_skipped();
    ensure!(bench.table.agreed(), "some answers differ");
    Ok(())
}
