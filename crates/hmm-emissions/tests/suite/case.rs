//! The models that the suite runs on, and data drawn from them.

use std::sync::LazyLock;

use hmm_core::{Automaton, DensityId, Emission, Hmm, Report, Search, Sequences, StateId};
use hmm_emissions::{Family, Kind};
use ndarray::{Array2, ArrayView2, array};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::Deserialize;
use serde_json::{Map, Value};

static CASES: LazyLock<Map<String, Value>> =
    LazyLock::new(|| serde_json::from_str(include_str!("cases.json")).unwrap());

/// An emission of two states, and what SciPy's distributions give for one frame in each density.
#[derive(Deserialize)]
pub struct Case {
    pub emission: Family,
    pub frame: Vec<f64>,
    pub scores: Vec<f64>,
    /// P(X ≤ x) in the first column.
    pub cumulative: Vec<Option<f64>>,
}

pub fn names() -> Vec<&'static str> {
    CASES.keys().map(String::as_str).collect()
}

impl Case {
    pub fn named(name: &str) -> Self {
        Self::deserialize(&CASES[name]).unwrap()
    }

    pub fn model(&self) -> Hmm<Family> {
        chain(self.emission.clone())
    }

    /// Frames and their states. Regressors are uniform about 0.5.
    pub fn draw(&self, length: usize, seed: u64) -> (Array2<f64>, Vec<StateId>) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let shape = (length, self.emission.columns());
        let inputs = Array2::from_shape_simple_fn(shape, || rng.random_range(-1.5..2.5));
        let drawn = self.model().sample_given(inputs.view(), rng).unwrap();
        (drawn.frames, drawn.states)
    }

    /// Frames of which about one value in twelve is missing.
    pub fn with_gaps(&self, length: usize, seed: u64) -> Array2<f64> {
        let mut rng = StdRng::seed_from_u64(!seed);
        self.draw(length, seed).0.mapv(|x| if rng.random_bool(0.08) { f64::NAN } else { x })
    }

    pub fn kind(&self) -> Kind {
        kind(&self.emission)
    }
}

fn kind(family: &Family) -> Kind {
    match family {
        Family::Categorical(model) => Kind::Categorical(model.symbols().to_vec()),
        Family::GaussianMixture(model) => {
            Kind::Gaussian { components: model.component_count(DensityId(0)), shape: model.shape() }
        }
        Family::Multinomial(_) => Kind::Multinomial,
        Family::Poisson(_) => Kind::Poisson,
        Family::NegativeBinomial(_) => Kind::NegativeBinomial,
        Family::StudentT(_) => Kind::StudentT,
        Family::Gamma(_) => Kind::Gamma,
        Family::VonMises(_) => Kind::VonMises,
        Family::Regression(model) => Kind::Regression(model.equation().clone()),
        Family::Mixed(model) => {
            Kind::Mixed(model.parts().iter().map(|part| (kind(part), part.columns())).collect())
        }
        other => panic!("the suite lacks {}", other.name()),
    }
}

pub fn chain<E: Emission>(emission: E) -> Hmm<E> {
    let automaton =
        Automaton::new(ndarray::aview1(&[0.6, 0.4]), array![[0.9, 0.1], [0.15, 0.85]].view(), None);
    Hmm::new(automaton.unwrap(), emission).unwrap()
}

pub fn one(frames: &Array2<f64>) -> Sequences<'_> {
    Sequences::single(frames.view())
}

pub fn scores(emission: &impl Emission, frames: ArrayView2<f64>) -> Array2<f64> {
    emission.check(frames).unwrap();
    let mut scores = Array2::from_elem((frames.nrows(), emission.densities()), f64::NAN);
    emission.log_scores(frames, scores.view_mut());
    scores
}

pub fn frame_scores(emission: &impl Emission, frame: &[f64]) -> Vec<f64> {
    scores(emission, ArrayView2::from_shape((1, frame.len()), frame).unwrap()).row(0).to_vec()
}

pub fn shape(kind: &Kind, frames: &Array2<f64>, states: usize) -> Hmm<Family> {
    let template = kind.template(&one(frames), states).unwrap();
    Hmm::new(Automaton::ergodic(states, 0.8).unwrap(), template).unwrap()
}

/// A fit with default settings.
pub fn fit(kind: &Kind, frames: &Array2<f64>, states: usize) -> (Hmm<Family>, Report) {
    let found = Search::default().fit(&shape(kind, frames, states), &one(frames)).unwrap();
    (found.model, found.report)
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    let near = (found - expected).abs() <= tolerance * expected.abs().max(1.0);
    assert!(near || found == expected, "{found} is not {expected}");
}

#[track_caller]
pub fn assert_rising(objectives: &[f64]) {
    for pair in objectives.windows(2) {
        assert!(pair[1] >= pair[0] - 1e-10 * pair[0].abs().max(1.0), "it fell: {pair:?}");
    }
}
