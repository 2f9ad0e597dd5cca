use approx::assert_abs_diff_eq;
use hmm_core::{Automaton, DensityId};
use hybrid::*;
use ndarray::{Array2, array};
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// Two words that pass through the same three levels in opposite orders.
const WORDS: [[DensityId; 3]; 2] =
    [[DensityId(2), DensityId(0), DensityId(1)], [DensityId(4), DensityId(3), DensityId(5)]];
const LEVELS: [f32; 6] = [0.0, 1.0, -1.0, 0.0, 1.0, -1.0];

/// Utterances of the first so many words in turn, with uneven lengths, and their true paths.
fn spoken(automaton: &Automaton, words: usize, seed: u64) -> (Vec<Utterance<'_>>, Vec<Path>) {
    let mut rng = StdRng::seed_from_u64(seed);
    let utterance = |number: usize| {
        let densities = &WORDS[number % words];
        let path: Path = densities.map(|density| vec![density; rng.random_range(2..14)]).concat();
        let level = |(t, _): (usize, usize)| LEVELS[path[t].index()] + rng.random_range(-0.2..0.2);
        let features = Array2::from_shape_fn((path.len(), 1), level);
        (Utterance { features, graph: Graph { automaton, densities } }, path)
    };
    (0..40).map(utterance).unzip()
}

fn automaton() -> Automaton {
    Automaton::left_right(3, 0, 0.6).unwrap()
}

fn train(
    design: &Design,
    reach: u16,
    data: (&dyn Corpus, Start),
    rounds: usize,
) -> hmm_core::Result<Trained> {
    let (rng, window) = (&mut StdRng::seed_from_u64(2), Window { reach, spacing: 2 });
    let classes = WORDS.map(Vec::from).to_vec();
    let size = Size {
        columns: 1,
        window,
        step: 1 + reach.min(1) as u8,
        width: 32,
        dilations: vec![1],
        classes,
        mixtures: 0.0,
    };
    let descent = Descent { batch: 32, rate: 0.02, ..Default::default() };
    let training =
        Training { rounds, epochs: 24, criterion: design.criterion, descent, ties: Vec::new() };
    training.train(design.untrained(&size, rng)?, data, rng, &mut |_| ())
}

fn wrong_paths(trained: &Trained, truth: &[Path]) -> usize {
    trained.paths.iter().zip(truth).filter(|(found, truth)| found.as_ref() != Some(truth)).count()
}

#[test]
fn realignment_finds_the_true_paths_priors_and_durations_from_a_uniform_start() {
    let automaton = automaton();
    let (corpus, truth) = spoken(&automaton, 1, 1);
    let run = |rounds| train(&Design::of(Kind::Mlp), 0, (&corpus, Start::Uniform), rounds).unwrap();
    assert!(wrong_paths(&run(1), &truth) > 30);
    let (trained, all) = (run(4), truth.concat());
    assert_eq!(wrong_paths(&trained, &truth), 0);
    let frames = all.iter().filter(|own| own.0 == 2).count() as f64;
    assert_abs_diff_eq!(
        trained.hybrid.priors().logs()[2].exp(),
        frames / all.len() as f64,
        epsilon = 0.005
    );
    let lasting = trained.durations.apply(corpus[0].graph).unwrap();
    assert_abs_diff_eq!(lasting.transitions()[[0, 1]], 40.0 / frames, epsilon = 0.005);
}

#[test]
fn unlabelled_utterances_join_in_and_short_ones_are_left_out() {
    let (automaton, design) = (automaton(), Design::of(Kind::Mlp));
    let (mut corpus, truth) = spoken(&automaton, 1, 1);
    corpus.push(Utterance { features: Array2::zeros((2, 1)), graph: corpus[0].graph });
    let given = (0..corpus.len()).map(|k| (k < 10).then(|| truth[k].clone())).collect();
    let trained = train(&design, 0, (&corpus, Start::Given(given)), 3).unwrap();
    assert_eq!((wrong_paths(&trained, &truth), &trained.paths[40]), (0, &None));

    assert!(train(&design, 0, (&corpus, Start::Given(vec![None])), 3).is_err());
    assert!(train(&design, 0, (&corpus.split_off(40), Start::Uniform), 3).is_err());
}

#[test]
fn every_estimator_learns_by_every_criterion_and_comes_back_from_its_parts() {
    let automaton = automaton();
    let ((corpus, _), (tests, _)) = (spoken(&automaton, 2, 1), spoken(&automaton, 2, 2));
    for kind in [Kind::Mlp, Kind::Tdnn, Kind::TdnnState, Kind::Rnn, Kind::Gru] {
        for criterion in [Criterion::Viterbi, Criterion::ForwardBackward, Criterion::Mmi] {
            let design = Design {
                criterion,
                factored: criterion == Criterion::ForwardBackward,
                ..Design::of(kind)
            };
            let hybrid = train(&design, 1, (&corpus, Start::Uniform), 3).unwrap().hybrid;
            for (test, other) in tests.iter().zip(&tests[1..]) {
                let scores = hybrid.log_scores(test.features.view()).unwrap();
                let [own, other] =
                    [test, other].map(|one| one.graph.log_likelihood(scores.view()).unwrap());
                assert!(own > other, "{design:?}");
            }
            let (description, layers) = hybrid.to_parts();
            assert!(Hybrid::from_parts(description.clone(), &layers[1..]).is_err());
            assert_eq!(hybrid.estimators()[0].kind(), kind);
            assert!(Hybrid::from_parts(description, &layers).unwrap() == hybrid);
        }
    }
}

#[test]
fn a_segmental_net_knows_whole_units_from_halves() {
    let automaton = automaton();
    let ((corpus, _), (tests, _)) = (spoken(&automaton, 2, 1), spoken(&automaton, 2, 2));
    let whole = |(at, own): (usize, &Utterance)| {
        vec![Segment { frames: 0..own.features.nrows(), unit: at % 2 }]
    };
    let segments: Vec<_> = corpus.iter().enumerate().map(whole).collect();
    let net = Segmental::train(&corpus, &segments, 2, &mut StdRng::seed_from_u64(0)).unwrap();
    let mut lead = 0.0;
    for (at, Utterance { features, .. }) in tests.iter().enumerate() {
        let (frames, unit) = (features.nrows(), at % 2);
        let rivals = [(frames, unit), (frames, 1 - unit), (frames / 2, unit)]
            .map(|(end, unit)| Segment { frames: 0..end, unit });
        let logs = net.log_scores(features.view(), &rivals).unwrap();
        assert!(logs[0] > logs[1]);
        lead += (logs[0] - logs[2]) / tests.len() as f64;
    }
    assert!(lead > 1.0, "{lead}");
    assert!(
        net.log_scores(tests[0].features.view(), &[Segment { frames: 0..999, unit: 0 }]).is_err()
    );
}

#[test]
fn a_uniform_path_shares_the_frames() {
    let automaton = Automaton::left_right(3, 1, 0.1).unwrap();
    let graph = Graph { automaton: &automaton, densities: &WORDS[0] };
    assert_eq!(graph.align_uniformly(12).unwrap(), Some(WORDS[0].map(|d| [d; 4]).concat()));
    assert_eq!(graph.align_uniformly(1).unwrap(), None);
}

/// For a frame of x, its posteriors are as 1 to `odds`ˣ.
fn logistic(odds: f32) -> Estimator {
    let shape = Shape::new(1, Window { reach: 0, spacing: 1 }, 1).mlp(&[], 2);
    let network = Network::from_layers(shape, &[array![[0.0, odds.ln()], [0.0, 0.0]]]).unwrap();
    Estimator::new(network, Outputs::Tied(2)).unwrap()
}

#[test]
fn scores_are_a_geometric_mean_of_posteriors_over_whichever_priors() {
    let scaled = |hybrid: &Hybrid| hybrid.log_scores(array![[1.0]].view()).unwrap().exp();
    let hybrid = Hybrid::new(vec![logistic(3.0)], Priors::new(vec![5.0, 5.0]).unwrap()).unwrap();
    assert_abs_diff_eq!(scaled(&hybrid), array![[0.5, 1.5]], epsilon = 1e-6);
    let mut hybrid = hybrid.with_priors(Priors::new(vec![0.25, 0.75]).unwrap()).unwrap();
    assert_abs_diff_eq!(scaled(&hybrid), array![[1.0, 1.0]], epsilon = 1e-6);
    hybrid.mixtures = 0.5;
    let combined = hybrid.combined(array![[1.0]].view(), hybrid.mixtures, |scores| {
        scores.assign(&array![[-7.0, -3.0]])
    });
    assert_abs_diff_eq!(combined.unwrap(), array![[-2.0, 0.0]], epsilon = 1e-6);
    assert!(Priors::new(vec![1.0, 0.0]).is_err());
    assert!(hybrid.with_priors(Priors::new(vec![1.0]).unwrap()).is_err());

    let both =
        Hybrid::new(vec![logistic(1.0), logistic(9.0)], Priors::uniform(2).unwrap()).unwrap();
    assert_abs_diff_eq!(scaled(&both), array![[0.2, 1.8]].sqrt(), epsilon = 1e-6);
}

#[test]
fn overlaps_are_mean_products_of_scaled_likelihoods() {
    let hybrid = Hybrid::new(vec![logistic(3.0)], Priors::uniform(2).unwrap()).unwrap();
    // The scaled likelihoods are (0.5, 1.5) and (1, 1).
    let frames = [array![[1.0]], array![[0.0]]];
    let states = [vec![DensityId(0)], vec![DensityId(1)]];
    let found = hybrid.log_overlaps(&frames.each_ref().map(|own| own.view()), &states).unwrap();
    assert_abs_diff_eq!(found.exp(), array![[0.625, 0.875], [0.875, 1.625]], epsilon = 1e-6);
}
