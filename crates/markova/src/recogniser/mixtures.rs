//! Training a left-right Gaussian-mixture model for each class.

use std::ops::ControlFlow;

use gmm::{Covariance, Form, Mixtures, MixturesRule, Shape, Tying};
use hmm_core::{
    Automaton, DensityId, Hmm, Learn, Regularisation, Result, Sequences, Start, Training,
};
use ndarray::{Array2, ArrayView2};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

use super::front_end::stretched;
use super::pooling::prior_covariances;

/// The weight of a full covariance's prior, in frames for each feature.
const FULL_PRIOR: f64 = 2.0;
/// The weight of a diagonal covariance's prior, in frames.
const DIAGONAL_PRIOR: f64 = 5.0;
/// The most updates of Baum-Welch. More fit the training data better, but recognise no better.
const ITERATIONS: usize = 6;
/// Baum-Welch stops when less log-likelihood than this is to be gained in a thousand frames.
const TOLERANCE: f64 = 10.0;

/// How large the class models are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Size {
    pub states: usize,
    pub components: usize,
    pub form: Form,
}

/// Sequences of frames, laid end to end, each long enough to pass through so many states.
pub(super) fn joined<'a>(
    sequences: impl IntoIterator<Item = &'a Array2<f64>>,
    states: usize,
) -> Result<Sequences<'static>> {
    let long: Vec<_> =
        sequences.into_iter().map(|frames| stretched(frames.view(), states)).collect();
    Sequences::concatenate(long.iter().map(|frames| frames.view()))
}

/// The state of each frame when each sequence is shared evenly among the states.
pub(super) fn even_shares(data: &Sequences, states: usize) -> Vec<DensityId> {
    let shares = |length| (0..length).map(move |t| DensityId::new(t * states / length));
    data.ranges().flat_map(|rows| shares(rows.len())).collect()
}

/// A model for each class, from the class's sequences.
pub(super) fn train(classes: &[Sequences], size: Size, seed: u64) -> Result<Vec<Hmm<Mixtures>>> {
    let width = classes[0].columns();
    let shape = Shape { form: size.form, tying: Tying::Separate };
    // One set of floors, since a column that is constant in two classes must favour neither.
    let floors = Mixtures::standard(1, 1, width, shape)?
        .rule(&sample(classes)?, &Regularisation::default())?;
    let train = |(class, (data, prior)): (usize, (&Sequences, Covariance))| {
        let frames =
            if size.form == Form::Full { FULL_PRIOR * width as f64 } else { DIAGONAL_PRIOR };
        let rule = floors.clone().towards(&prior, frames);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed.wrapping_add(class as u64));
        let stay =
            1.0 - size.states as f64 * data.count() as f64 / (data.rows() + data.count()) as f64;
        let automaton = Automaton::left_right(size.states, 0, stay)?;
        let template = |components| Mixtures::standard(size.states, components, width, shape);
        let single =
            fit(&automaton, &template(1)?, data, &even_shares(data, size.states), &rule, &mut rng)?;
        if size.components == 1 {
            return Ok(single);
        }
        let path: Vec<_> =
            single.viterbi(data)?.states.iter().map(|&state| single.density(state)).collect();
        fit(single.automaton(), &template(size.components)?, data, &path, &rule, &mut rng)
    };
    classes.par_iter().zip(prior_covariances(classes, size)).enumerate().map(train).collect()
}

/// Some frames from every class.
fn sample(classes: &[Sequences]) -> Result<Sequences<'static>> {
    const FRAMES: usize = 256;
    fn some<'a>(data: &'a Sequences) -> ArrayView2<'a, f64> {
        data.frames().slice_move(ndarray::s![..;data.rows().div_ceil(FRAMES), ..])
    }
    Sequences::concatenate(classes.iter().map(some))
}

/// Baum-Welch, from densities that each fit the frames assigned to them.
fn fit(
    automaton: &Automaton,
    template: &Mixtures,
    data: &Sequences,
    assignment: &[DensityId],
    emission_rule: &MixturesRule,
    rng: &mut dyn Rng,
) -> Result<Hmm<Mixtures>> {
    let model =
        Hmm::new(automaton.clone(), template.seed(data.frames(), assignment, emission_rule, rng)?)?;
    let mut rule = model.rule(data, Start::Free, &Regularisation::none())?;
    rule.emission = emission_rule.clone();
    rule.arc_counts.fill(1.0);
    let training = Training { iterations: ITERATIONS, tolerance: TOLERANCE, ..Training::default() };
    Ok(training.fit_by(&model, data, &rule, &mut |_| ControlFlow::Continue(()))?.model)
}

/// Each sequence's log-likelihood under each model (sequences × models).
pub(super) fn log_likelihoods<'a>(
    models: impl IndexedParallelIterator<Item = &'a Hmm<Mixtures>>,
    data: &Sequences,
) -> Result<Array2<f64>> {
    let scores = models.map(|model| model.log_likelihoods(data)).collect::<Result<Vec<_>>>()?;
    Ok(Array2::from_shape_fn((data.count(), scores.len()), |(sequence, model)| {
        scores[model][sequence]
    }))
}
