//! A corpus's alignment, and the examples that it gives in each epoch.

use hmm_core::{DensityId, Error, Result};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use crate::graph::check_targets;
use crate::targets::Example;
use crate::window::check_features;
use crate::{Corpus, Durations, Graph, Hybrid, Path, Targets, Varied};

/// The first alignment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// Each graph's states get equal shares of the frames.
    Uniform,
    /// A path for each utterance, from frame labels or another model. Utterances without one join
    /// in the second round.
    Given(Vec<Option<Path>>),
}

/// For each utterance that has a path, that path and its targets.
pub(crate) struct Aligned(pub Vec<Option<(Path, Targets)>>);

fn hard(path: Path) -> (Path, Targets) {
    let targets = Targets::hard(path.iter().copied());
    (path, targets)
}

impl Aligned {
    pub fn first(start: Start, corpus: &dyn Corpus, densities: usize) -> Result<Self> {
        let frames = |utterance| corpus.features(utterance).nrows();
        let paths = match start {
            Start::Given(paths) => paths,
            Start::Uniform => {
                let align = |at| corpus.graph(at).align_uniformly(frames(at));
                (0..corpus.utterances()).into_par_iter().map(align).collect::<Result<_>>()?
            }
        };
        if paths.len() != corpus.utterances() {
            let message = "the given alignment must have an entry for each utterance";
            return Err(Error::InvalidData(message.into()));
        }
        let check = |(at, path): (usize, &Option<Path>)| {
            let Graph { automaton, densities: own } = corpus.graph(at);
            check_targets(own, automaton.states(), densities)?;
            path.as_ref().map_or(Ok(()), |path| check_targets(path, frames(at), densities))
        };
        paths.par_iter().enumerate().try_for_each(check)?;
        Self::new(paths.into_iter().map(|path| path.map(hard)).collect())
    }

    /// The alignment by a hybrid. If it is `soft`, the targets are the posteriors.
    pub fn by(
        hybrid: &Hybrid,
        durations: &Durations,
        corpus: &dyn Corpus,
        soft: bool,
    ) -> Result<Self> {
        let align = |at| {
            let scores = hybrid.log_scores(corpus.features(at).view())?;
            let graph =
                Graph { automaton: &durations.apply(corpus.graph(at))?, ..corpus.graph(at) };
            let Some(path) = graph.align(scores.view())? else { return Ok(None) };
            if !soft {
                return Ok(Some(hard(path)));
            }
            Ok(graph
                .occupancy(scores.view())?
                .map(|all| (path, Targets::soft(all.posteriors.view()))))
        };
        Self::new((0..corpus.utterances()).into_par_iter().map(align).collect::<Result<_>>()?)
    }

    fn new(all: Vec<Option<(Path, Targets)>>) -> Result<Self> {
        let all: Vec<_> =
            all.into_iter().map(|own| own.filter(|(path, _)| !path.is_empty())).collect();
        if all.iter().all(Option::is_none) {
            let message =
                "no utterance has a path through its graph; are they shorter than their models?";
            return Err(Error::InvalidData(message.into()));
        }
        Ok(Self(all))
    }

    pub fn paths(&self) -> impl Iterator<Item = &[DensityId]> + Clone {
        self.0.iter().flatten().map(|(path, _)| &path[..])
    }

    /// A new variation of each utterance, and its path. Each has a generator of its own, so the order
    /// of the threads changes nothing.
    pub fn examples(
        &self,
        corpus: &dyn Corpus,
        hybrid: &Hybrid,
        seed: u64,
    ) -> Result<(Vec<Example>, Vec<Path>)> {
        let example = |utterance: usize, (path, targets): &(Path, Targets)| {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed ^ utterance as u64);
            let Varied { features, margins: [before, after] } =
                corpus.varied(utterance, &mut rng)?;
            check_features(features.view(), hybrid.columns())?;
            let inner = features.nrows().saturating_sub(before.len() + after.len());
            let sources = (0..inner).map(|t| (2 * t + 1) * path.len() / (2 * inner));
            let stretched = sources.clone().map(|frame| path[frame]);
            let path: Path =
                before.iter().copied().chain(stretched).chain(after.iter().copied()).collect();
            check_targets(&path, features.nrows(), hybrid.densities())?;
            let [before, after] = [before, after].map(Targets::hard);
            let shares = (0..before.frames()).map(|frame| before.at(frame));
            let shares = shares.chain(sources.map(|frame| targets.at(frame)));
            let shares = shares.chain((0..after.frames()).map(|frame| after.at(frame)));
            let targets = shares.map(|own| own.iter().copied()).collect();
            let features = features.as_standard_layout().into_owned();
            Ok((Example { utterance, features, targets }, path))
        };
        let all = self.0.par_iter().enumerate();
        all.filter_map(|(utterance, own)| Some(example(utterance, own.as_ref()?))).collect()
    }
}
