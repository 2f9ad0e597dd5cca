//! From labelled sequences to a recogniser.

use hmm_core::{Error as HmmError, Sequences};
use hybrid::{Design, Path, Start};
use ndarray::Array2;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::estimator::MOST_EPOCHS;
use super::frames::Frames;
use super::front_end::{FrontEnd, stretched};
use super::mixtures;
use super::network::{self, Examples};
use super::recognition::{densities, graphs};
use super::scaler::Scaler;
use super::sizing::{self, MOST_COMPONENTS, MOST_STATES};
use super::{Class, Estimator, HybridSettings, Labelled, Network, Recogniser};
use crate::Result;

/// The factor from a hybrid's mean log scaled likelihood to a logit.
const NETWORK_SHARPNESS: f64 = 1.5;

/// How to train. Whatever is `None` is chosen from the training data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// What scores the frames.
    pub estimator: Estimator,
    /// What else a hybrid has, and how it learns.
    pub hybrid: HybridSettings,
    /// The states of each class, from 1 to 32.
    pub states: Option<usize>,
    /// The Gaussians of each state, from 1 to 32.
    pub components: Option<usize>,
    /// The network's passes over the data.
    pub epochs: Option<usize>,
    /// The seed of all random choices.
    pub seed: u64,
}

/// Where training has got to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Another size of model is about to be tried on held-out sequences.
    Sizing,
    /// The mixtures of the chosen size are about to be trained.
    Mixtures,
    /// The network has finished so many epochs.
    Network {
        /// The epochs that are done.
        epoch: usize,
        /// All epochs.
        epochs: usize,
    },
}

impl Settings {
    fn check(&self) -> hmm_core::Result<()> {
        let sizes = [
            ("states", self.states, MOST_STATES),
            ("components", self.components, MOST_COMPONENTS),
            ("epochs", self.epochs, MOST_EPOCHS),
        ];
        for (what, given, most) in sizes {
            if let Some(given) = given.filter(|given| !(1..=most).contains(given)) {
                let message = format!("{given} {what} were asked for; the range is 1 to {most}");
                return Err(HmmError::Unsupported(message));
            }
        }
        Ok(())
    }
}

impl Recogniser {
    /// The most classes.
    pub const MAX_CLASSES: usize = 2000;

    /// Trains a model of Gaussian mixtures for each class and then, for a hybrid, the network. The
    /// same data and settings give the same recogniser on any number of threads.
    pub fn train(data: &Labelled, settings: &Settings) -> Result<Self> {
        Self::train_watched(data, settings, &mut |_| ())
    }

    /// As [`train`](Self::train), telling `watch` how far it has got.
    pub fn train_watched(
        data: &Labelled,
        settings: &Settings,
        watch: &mut dyn FnMut(Progress),
    ) -> Result<Self> {
        settings.check()?;
        let design = settings.hybrid.design(settings.estimator, network::best())?;
        watch(Progress::Sizing);
        let front_end = FrontEnd::fit(data.sequences())?;
        let frames = Frames::new(data, &front_end)?;
        let trial = sizing::choose(&frames, settings, &mut || watch(Progress::Sizing))?;

        watch(Progress::Mixtures);
        let all: Vec<_> = (0..frames.sequences.len()).collect();
        let models =
            mixtures::train(&frames.by_class(&all, trial.size.states)?, trial.size, settings.seed)?;
        let classes = frames.names.iter().zip(frames.counts()).zip(models);
        let mut classes: Vec<_> = classes
            .map(|((name, sequences), model)| Class { name: name.clone(), sequences, model })
            .collect();

        let train = |design| train_network(&frames, &mut classes, (&design, settings), watch);
        let network = design.map(train).transpose()?;
        Ok(Self {
            layout: data.layout.clone(),
            front_end,
            classes,
            sharpness: trial.sharpness,
            network,
            rejection: super::rejection::learn(&frames, &trial, settings.seed)?,
        })
    }

    /// What the user should know about the data that it was trained on.
    pub fn training_notes(&self, data: &Labelled) -> Vec<String> {
        let mut notes = self.notes_on(data.sequences(), "which are left out");
        let lost = data.labels().iter().filter(|label| !self.classes().any(|name| name == *label));
        let lost: std::collections::BTreeSet<_> = lost.collect();
        if !lost.is_empty() {
            notes.push(format!("classes with no values at all, which are left out: {lost:?}"));
        }
        let mut unused: Vec<_> = self.layout.columns.iter().map(Some).collect();
        self.front_end.columns().for_each(|column| unused[column] = None);
        let constant: Vec<_> = unused.into_iter().flatten().collect();
        if !constant.is_empty() {
            notes.push(format!("columns that never vary, and are not used: {constant:?}"));
        }
        let symbolic: Vec<_> = self.layout.alphabets.iter().map(|own| &own.column).collect();
        if !symbolic.is_empty() {
            notes.push(format!("columns of text, which are taken as categories: {symbolic:?}"));
        }
        let lone = self.classes.iter().filter(|class| class.sequences == 1);
        let lone: Vec<_> = lone.map(|class| &class.name).collect();
        if !lone.is_empty() {
            notes.push(format!(
                "classes with only one sequence, which will often be missed: {lone:?}"
            ));
        }
        notes
    }
}

/// Trains the networks, starting from the mixtures' alignment, and gives the classes their durations.
fn train_network(
    frames: &Frames,
    classes: &mut [Class],
    (design, settings): (&Design, &Settings),
    watch: &mut dyn FnMut(Progress),
) -> hmm_core::Result<Network> {
    let densities = densities(classes);
    let graphs = graphs(classes, &densities);
    let scaler = Scaler::fit(&frames.sequences, frames.width());
    let prepare = |(frames, &class): (&Array2<f64>, &usize)| {
        let model = &classes[class].model;
        let frames = stretched(frames.view(), model.states());
        let states = model.viterbi(&Sequences::single(frames.view()))?.states;
        let path: Path =
            states.iter().map(|state| graphs[class].densities[state.index()]).collect();
        Ok((scaler.apply(frames.view()), Some(path)))
    };
    let prepared = frames.sequences.par_iter().zip(&frames.classes).map(prepare);
    let (inputs, paths) = prepared.collect::<hmm_core::Result<_>>()?;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(settings.seed);
    let examples = Examples::new(inputs, &frames.classes, &graphs);
    let trained = examples.train(design, Start::Given(paths), settings.epochs, &mut rng, watch)?;
    let automata = graphs.iter().map(|&graph| trained.durations.apply(graph));
    let automata = automata.collect::<hmm_core::Result<Vec<_>>>()?;
    for (class, automaton) in classes.iter_mut().zip(automata) {
        class.model = class.model.with_automaton(automaton)?;
    }
    Ok(Network { scaler, hybrid: trained.hybrid, sharpness: NETWORK_SHARPNESS })
}
