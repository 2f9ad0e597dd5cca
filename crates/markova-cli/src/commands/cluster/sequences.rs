//! From data files to a model of each sequence.

use std::num::NonZeroU8;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use markova::io::{self, Dataset};
use markova::set::{self, Design, ModelSet};

use crate::data::DataOptions;
use crate::progress;

#[derive(Args)]
#[command(next_help_heading = "Clustering sequences")]
pub struct SequenceOptions {
    /// The states of each sequence's model [default: chosen by BIC]
    #[arg(long, value_name = "N")]
    states: Option<NonZeroU8>,
    /// The moves between them [default: left-right if the sequences share a course in time]
    #[arg(long, ignore_case = true)]
    topology: Option<Topology>,
    #[command(flatten)]
    data: DataOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Topology {
    /// Any: for series that go in and out of regimes
    Ergodic,
    /// Through each state in turn: for words, strokes and gestures
    LeftRight,
}

impl SequenceOptions {
    /// Whether any was given that shapes the models.
    pub fn any(&self) -> bool {
        self.states.is_some() || self.topology.is_some()
    }

    /// The models, and the sequences' labels if all have one. `check` sees their number first.
    pub fn fit(
        &self,
        files: Vec<(PathBuf, Vec<u8>)>,
        check: &dyn Fn(usize) -> Result<()>,
        seed: u64,
    ) -> Result<(ModelSet, Option<Vec<String>>)> {
        let options = self.data.options();
        let data = files.into_iter().map(|(path, bytes)| io::parse(path, &bytes, &options));
        let data = data.collect::<io::Result<Vec<Dataset>>>()?;
        for file in &data {
            file.notes
                .iter()
                .for_each(|note| progress::note(format_args!("{}: {note}", file.path.display())));
        }
        let sequences = || data.iter().flat_map(|file| &file.sequences);
        check(sequences().count())?;

        let bar = progress::bar("fitting", sequences().count() as u64);
        let topology = self.topology.map(|topology| match topology {
            Topology::Ergodic => set::Topology::Ergodic,
            Topology::LeftRight => set::Topology::LeftRight,
        });
        let design =
            Design::choose(&data, self.states.map(|states| states.get().into()), topology, seed)?;
        progress::note(format_args!("each sequence gets {design}"));
        let models = ModelSet::fit_each(&data, design, seed, &|| bar.inc(1))?;
        Ok((models, sequences().map(|sequence| sequence.label.clone()).collect()))
    }
}
