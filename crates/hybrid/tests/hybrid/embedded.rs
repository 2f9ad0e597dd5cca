use approx::assert_abs_diff_eq;
use hmm_core::{Automaton, DensityId};
use hybrid::*;
use ndarray::{Array2, array};
use rand::{RngExt, SeedableRng, rngs::StdRng};

const DENSITIES: [DensityId; 3] = [DensityId(2), DensityId(0), DensityId(1)];

/// Utterances of three noisy levels with uneven lengths, and their true paths.
fn spoken<'a>(graph: Graph<'a>) -> (Vec<Utterance<'a>>, Vec<Path>) {
    let mut rng = StdRng::seed_from_u64(1);
    let utterance = |_| {
        let lasting = |density| vec![density; rng.random_range(2..14)];
        let path: Path = DENSITIES.map(lasting).concat();
        let level = |(t, _): (usize, usize)| path[t].0 as f32 - 1.0 + rng.random_range(-0.2..0.2);
        (Utterance { features: Array2::from_shape_fn((path.len(), 1), level), graph }, path)
    };
    (0..40).map(utterance).unzip()
}

fn train(corpus: &impl Corpus, start: Start, rounds: usize) -> hmm_core::Result<Trained> {
    let mut rng = StdRng::seed_from_u64(2);
    let window = Window { reach: 0, spacing: 1 };
    let settings =
        MlpSettings { window, hidden: vec![32], batch: 32, rate: 0.01, ..Default::default() };
    let mut learner = MlpLearner::new(1, 3, &settings, &mut rng)?;
    EmbeddedViterbi { rounds, epochs: 12 }.train(&mut learner, corpus, start, &mut rng, &mut |_| ())
}

fn wrong_paths(trained: &Trained, truth: &[Path]) -> usize {
    trained.paths.iter().zip(truth).filter(|(found, truth)| found.as_ref() != Some(truth)).count()
}

#[test]
fn realignment_finds_the_true_paths_from_a_uniform_start() {
    let automaton = Automaton::left_right(3, 0, 0.85).unwrap();
    let (corpus, truth) = spoken(Graph { automaton: &automaton, densities: &DENSITIES });
    assert!(wrong_paths(&train(&corpus, Start::Uniform, 1).unwrap(), &truth) > 30);
    assert_eq!(wrong_paths(&train(&corpus, Start::Uniform, 4).unwrap(), &truth), 0);
}

#[test]
fn unlabelled_utterances_join_in_and_short_ones_are_left_out() {
    let automaton = Automaton::left_right(3, 0, 0.85).unwrap();
    let graph = Graph { automaton: &automaton, densities: &DENSITIES };
    let (mut corpus, truth) = spoken(graph);
    corpus.push(Utterance { features: Array2::zeros((2, 1)), graph });
    let given = (0..corpus.len()).map(|k| (k < 10).then(|| truth[k].clone())).collect();
    let trained = train(&corpus, Start::Given(given), 3).unwrap();
    assert_eq!((wrong_paths(&trained, &truth), &trained.paths[40]), (0, &None));

    assert!(train(&corpus, Start::Given(vec![None]), 3).is_err());
    assert!(train(&corpus.split_off(40), Start::Uniform, 3).is_err());
}

#[test]
fn a_uniform_path_shares_the_frames() {
    let automaton = Automaton::left_right(3, 1, 0.1).unwrap();
    let graph = Graph { automaton: &automaton, densities: &DENSITIES };
    assert_eq!(graph.align_uniformly(12).unwrap(), Some(DENSITIES.map(|d| [d; 4]).concat()));
    assert_eq!(graph.align_uniformly(1).unwrap(), None);
}

#[test]
fn scores_are_posteriors_over_whichever_priors() {
    // No weights, and biases that make the posteriors 1/4 and 3/4.
    let network = Network::from_layers(&[array![[0.0, 0.0], [0.0, 3f32.ln()]]]).unwrap();
    let mlp = Mlp::new(Window { reach: 0, spacing: 1 }, network).unwrap();
    let scaled = |hybrid: &Hybrid<Mlp>| hybrid.log_scores(array![[1.0]].view()).unwrap().exp();
    let hybrid = Hybrid::new(mlp, Priors::new(vec![5.0, 5.0]).unwrap()).unwrap();
    assert_abs_diff_eq!(scaled(&hybrid), array![[0.5, 1.5]], epsilon = 1e-6);
    let hybrid = hybrid.with_priors(Priors::new(vec![0.25, 0.75]).unwrap()).unwrap();
    assert_abs_diff_eq!(scaled(&hybrid), array![[1.0, 1.0]], epsilon = 1e-6);
    assert!(Priors::new(vec![1.0, 0.0]).is_err());
    assert!(hybrid.with_priors(Priors::new(vec![1.0]).unwrap()).is_err());
}
