//! Installing the peers and running their drivers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use ndarray::ArrayViewD;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::timing::Timing;

/// Another library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[expect(missing_docs, reason = "they are the libraries' names")]
pub enum Peer {
    Arch,
    Hmmlearn,
    HmmlearnRs,
    Pomegranate,
    Dynamax,
    /// dynamax's recursions on emissions rewritten as matrix products
    Expert,
    /// Kaldi's programs, if they are on the PATH
    Kaldi,
    KaldiNativeFbank,
    Librosa,
    /// Markova's own Python package
    Markova,
    Numpy,
    Pandas,
    Pytorch,
    ScikitLearn,
    Statsmodels,
}

impl std::fmt::Display for Peer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.to_possible_value().expect("none is hidden").get_name())
    }
}

/// A driver's results, by operation.
pub type Timings = BTreeMap<String, Timing>;

/// The peers that the user chose.
pub struct Peers {
    chosen: Vec<Peer>,
    python: PathBuf,
}

fn in_benches(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("{command:?} did not start"))?;
    ensure!(output.status.success(), "{command:?} ended with {}", output.status);
    Ok(output.stdout)
}

impl Peers {
    /// Installs the chosen peers in an environment of their own, unless a Python is given.
    pub fn install(chosen: Option<Vec<Peer>>, python: Option<PathBuf>) -> Result<Self> {
        let mut chosen = chosen.unwrap_or_else(|| Peer::value_variants().to_vec());
        let has_kaldi = || Command::new("gmm-copy").arg("--help").output().is_ok();
        chosen.retain(|&peer| peer != Peer::Kaldi || has_kaldi());
        if let Some(python) = python {
            return Ok(Self { chosen, python });
        }
        let environment = in_benches("../target/peers");
        let python = environment.join("bin/python");
        let mut lists: Vec<_> = chosen.iter().filter_map(|peer| peer.requirements()).collect();
        lists.sort_unstable();
        lists.dedup();
        for list in lists {
            eprintln!("installing benches/{list}");
            output(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
            let file = list.ends_with(".txt").then_some("-r");
            output(
                Command::new(&python)
                    .args(["-m", "pip", "install"])
                    .args(file)
                    .arg(in_benches(list)),
            )?;
        }
        Ok(Self { chosen, python })
    }

    /// Whether a peer is to be run.
    pub fn has(&self, peer: Peer) -> bool {
        self.chosen.contains(&peer)
    }

    /// Runs `benches/peers/DRIVER.py` on a folder of inputs, on one thread. A peer that was not
    /// chosen has no results.
    pub fn run(&self, peer: Peer, driver: &str, inputs: &TempDir) -> Result<Timings> {
        self.ask(peer, driver, inputs)
    }

    /// As [`run`](Self::run), for a driver that reports something other than timings.
    pub fn ask<T: DeserializeOwned>(
        &self,
        peer: Peer,
        driver: &str,
        inputs: &TempDir,
    ) -> Result<BTreeMap<String, T>> {
        if !self.has(peer) {
            return Ok(BTreeMap::new());
        }
        let mut command = Command::new(&self.python);
        command.arg(in_benches(&format!("peers/{driver}.py"))).arg(inputs.path());
        command.envs(
            ["OMP", "OPENBLAS", "MKL", "RAYON"].map(|name| (format!("{name}_NUM_THREADS"), "1")),
        );
        command.env("XLA_FLAGS", "--xla_cpu_multi_thread_eigen=false").env("JAX_PLATFORMS", "cpu");
        // Where they are set, these hold NumPy to an older processor's speed.
        command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
        Ok(serde_json::from_slice(&output(&mut command)?)?)
    }

    /// Says which were not.
    pub fn list_skipped(&self) {
        let skipped = Peer::value_variants().iter().filter(|&&peer| !self.has(peer));
        let skipped: Vec<_> = skipped.map(Peer::to_string).collect();
        if !skipped.is_empty() {
            println!("\nSkipped: {}.", skipped.join(", "));
        }
    }
}

impl Peer {
    fn requirements(self) -> Option<&'static str> {
        match self {
            Self::HmmlearnRs => None,
            Self::Markova => Some(".."),
            Self::Pomegranate | Self::Dynamax | Self::Expert | Self::Pytorch => {
                Some("peers/requirements-large.txt")
            }
            _ => Some("peers/requirements.txt"),
        }
    }
}

/// A folder with each array as `NAME.npy`, for a driver to read.
pub fn inputs<'a>(
    arrays: impl IntoIterator<Item = (&'a str, ArrayViewD<'a, f64>)>,
) -> Result<TempDir> {
    let folder = TempDir::new()?;
    for (name, array) in arrays {
        ndarray_npy::write_npy(folder.path().join(format!("{name}.npy")), &array)?;
    }
    Ok(folder)
}
