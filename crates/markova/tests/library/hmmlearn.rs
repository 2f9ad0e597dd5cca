//! Agreement with hmmlearn's answers, which `benches/peers/agreement_hmmlearn.py` wrote.

use approx::assert_abs_diff_eq;
use markova::emissions::{Distribution, Family, Independent, Multinomial, Poisson, Trials};
use markova::gmm::{Component, Covariance, Form, Mixtures, Shape};
use markova::{Alignment, Automaton, Categorical, Hmm, Regularisation, Sequences, Start, StateId};
use ndarray::{Array1, Array2, aview1};
use serde::Deserialize;

const TOLERANCE: f64 = 1e-9;
type Rows = Vec<Vec<f64>>;

#[derive(Deserialize)]
struct Fixture {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    class: String,
    covariance: Option<String>,
    frames: Rows,
    lengths: Vec<usize>,
    log_likelihood: f64,
    path_log_probability: f64,
    path: Vec<StateId>,
    posteriors: Rows,
    before: Parameters,
    after: Parameters,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    start: Vec<f64>,
    transitions: Rows,
    table: Rows,
    weights: Rows,
    means: Vec<Rows>,
    covariances: Vec<Vec<Rows>>,
}

fn matrix(rows: &Rows) -> Array2<f64> {
    Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap()
}

impl Case {
    fn mixtures(&self, given: &Parameters) -> Mixtures {
        let component = |state: usize, k: usize| Component {
            weight: given.weights[state][k],
            mean: Array1::from(given.means[state][k].clone()),
            covariance: Covariance::Full(matrix(&given.covariances[state][k])),
        };
        let (states, components) = (given.weights.len(), given.weights[0].len());
        let shape = match self.covariance.as_deref() {
            Some("spherical") => Form::Spherical.into(),
            Some("diag") => Form::Diagonal.into(),
            Some("full") => Form::Full.into(),
            _ => Shape::tied(components),
        };
        let densities =
            (0..states).map(|state| (0..components).map(|k| component(state, k)).collect());
        Mixtures::new(densities.collect()).unwrap().with_shape(shape).unwrap()
    }

    fn model(&self, given: &Parameters) -> Hmm<Family> {
        let table = || matrix(&given.table);
        let emission: Family = match self.class.as_str() {
            "CategoricalHMM" => {
                Categorical::new(0..table().ncols(), table().view()).unwrap().into()
            }
            "MultinomialHMM" => {
                let trials = Trials::Fixed(self.frames[0].iter().sum::<f64>() as u64);
                Multinomial::new(table().view(), trials).unwrap().into()
            }
            "PoissonHMM" => {
                let column = |rates: ndarray::ArrayView1<f64>| {
                    rates.iter().map(|&rate| Poisson::from_parameters(&[rate])).collect()
                };
                Independent::from_columns(table().columns().into_iter().map(column).collect())
                    .unwrap()
                    .into()
            }
            _ => self.mixtures(given).into(),
        };
        let automaton =
            Automaton::new(aview1(&given.start), matrix(&given.transitions).view(), None);
        Hmm::new(automaton.unwrap(), emission).unwrap()
    }
}

fn for_each_case(check: impl Fn(&Case, &Hmm<Family>, &Sequences)) {
    let Fixture { cases } = serde_json::from_str(include_str!("hmmlearn.json")).unwrap();
    assert_eq!(cases.len(), 3 + 2 * 4);
    for case in &cases {
        println!("{} {:?}", case.class, case.covariance);
        check(
            case,
            &case.model(&case.before),
            &Sequences::owned(matrix(&case.frames), &case.lengths).unwrap(),
        );
    }
}

#[test]
fn scores_paths_and_posteriors_agree() {
    for_each_case(|case, model, data| {
        assert_abs_diff_eq!(
            model.log_likelihood(data).unwrap(),
            case.log_likelihood,
            epsilon = TOLERANCE
        );
        let paths = model.viterbi(data).unwrap();
        // Repeated symbols make paths tie, so there any path as likely as theirs is right.
        assert!(paths.states == case.path || case.class == "CategoricalHMM");
        let held = data.clone().with_labels(paths.states.into_iter().map(Some).collect()).unwrap();
        assert_abs_diff_eq!(
            model.log_likelihood(&held).unwrap(),
            case.path_log_probability,
            epsilon = TOLERANCE
        );
        assert_abs_diff_eq!(
            paths.log_probabilities.iter().sum::<f64>(),
            case.path_log_probability,
            epsilon = TOLERANCE
        );
        assert_abs_diff_eq!(
            model.posteriors(data).unwrap().probabilities,
            matrix(&case.posteriors),
            epsilon = TOLERANCE
        );
    });
}

#[test]
fn one_step_of_training_agrees() {
    let values =
        |model: &Hmm<Family>| model.quantities().iter().map(|own| own.value).collect::<Array1<_>>();
    for_each_case(|case, model, data| {
        let rule = model.rule(data, Start::Free, &Regularisation::none()).unwrap();
        let next = model.update(&model.statistics(data, Alignment::Soft).unwrap(), &rule).unwrap();
        assert_abs_diff_eq!(values(&next), values(&case.model(&case.after)), epsilon = TOLERANCE);
    });
}
