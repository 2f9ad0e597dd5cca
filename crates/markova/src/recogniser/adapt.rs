//! Fitting a recogniser to a new speaker, device or condition from a few sequences.

use gmm::Mixtures;
use hmm_core::{DensityId, Error as HmmError, Sequences};
use ndarray::{Array1, Array2, Array3, Axis, s};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::front_end::stretched;
use super::network::Examples;
use super::recognition::{densities, graphs};
use super::{Class, Recogniser};
use crate::Result;

/// A state's old mean counts as so many frames.
const INERTIA: f64 = 10.0;

impl Recogniser {
    /// This recogniser for the source of some sequences. One whose label is `None` is recognised
    /// first. The mixtures' means move, and the networks learn on from their weights.
    pub fn adapted_to(&self, data: &Sequences, labels: &[Option<&str>]) -> Result<Self> {
        if labels.len() != data.count() || labels.is_empty() {
            return Err(HmmError::InvalidData("each sequence needs a label, or none".into()).into());
        }
        let class = |(label, guess): (&Option<&str>, &str)| {
            let name = self.class_of(label.unwrap_or(guess));
            self.classes().position(|own| Some(own) == name).ok_or_else(|| {
                HmmError::InvalidData(format!(
                    "the recogniser has no class {:?}",
                    label.unwrap_or(guess)
                ))
            })
        };
        let guesses = self.recognise(data)?.hypotheses();
        let classes = labels.iter().zip(guesses).map(class).collect::<Result<Vec<_>, _>>()?;
        let long = |frames: &Array2<f64>| stretched(frames.view(), self.states()).into_owned();
        let frames: Vec<_> = self.frames(data)?.iter().map(long).collect();

        let mut adapted = Self { classes: self.moved(&frames, &classes)?, ..self.clone() };
        if let Some(network) = &mut adapted.network {
            let densities = densities(&self.classes);
            let graphs = graphs(&self.classes, &densities);
            let inputs = frames.iter().map(|own| network.scaler.apply(own.view())).collect();
            let rng = &mut Xoshiro256PlusPlus::seed_from_u64(0);
            network.hybrid =
                Examples::new(inputs, &classes, &graphs).adapt(&network.hybrid, rng)?;
        }
        Ok(adapted)
    }

    /// The classes with every mean moved by the frames' common offset, and each state's further
    /// towards its own frames.
    fn moved(&self, frames: &[Array2<f64>], classes: &[usize]) -> Result<Vec<Class>> {
        let shape = (self.classes.len(), self.states(), self.front_end.width());
        let (mut sums, mut counts) = (Array3::<f64>::zeros(shape), Array3::<f64>::zeros(shape));
        for (frames, &class) in frames.iter().zip(classes) {
            let model = &self.classes[class].model;
            let path = model.viterbi(&Sequences::single(frames.view()))?.states;
            for (frame, state) in frames.outer_iter().zip(path) {
                let offsets = &frame - model.emission().mean(model.density(state));
                for (column, offset) in offsets.iter().enumerate().filter(|(_, x)| !x.is_nan()) {
                    sums[[class, state.index(), column]] += offset;
                    counts[[class, state.index(), column]] += 1.0;
                }
            }
        }
        let total = |all: &Array3<f64>| all.sum_axis(Axis(0)).sum_axis(Axis(0));
        let common: Array1<f64> = total(&sums) / (total(&counts) + INERTIA);
        let shifts = (sums + &common * INERTIA) / (counts + INERTIA);
        let moved = |(at, class): (usize, &Class)| {
            let state = |state: usize| {
                let mut components = class.model.emission().components(DensityId::new(state));
                components.iter_mut().for_each(|own| own.mean += &shifts.slice(s![at, state, ..]));
                components
            };
            let mixtures = Mixtures::new((0..self.states()).map(state).collect())?;
            Ok(Class { model: class.model.with_emission(mixtures)?, ..class.clone() })
        };
        self.classes.iter().enumerate().map(moved).collect()
    }
}
