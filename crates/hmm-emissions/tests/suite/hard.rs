//! Data that breaks other libraries, under default settings.

use std::f64::consts::PI;

use hmm_core::{
    DensityId, Emission, Hmm, Overlap, Parametric, Product, Search, Sequences, StateId,
};
use hmm_emissions::{Equation, Family, Form, Kind, Mixed, Regime, Regression, Term};
use ndarray::{Array2, Axis, array, concatenate, s};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::case::{Case, assert_near, assert_rising, chain, fit, frame_scores, one, shape};

fn named(model: &Hmm<Family>, name: &str) -> Vec<f64> {
    let parameters = model.emission().parameters().into_iter();
    parameters.filter(|p| p.name == name).map(|p| p.values[0]).collect()
}

fn path(model: &Hmm<Family>, frames: &Array2<f64>) -> Vec<StateId> {
    model.viterbi(&one(frames)).unwrap().states
}

fn noise(rows: usize, seed: u64) -> Array2<f64> {
    let mut rng = StdRng::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, 1), || rng.sample(rand_distr::StandardNormal))
}

fn regression(lags: usize, regressors: usize, form: Form) -> Kind {
    Kind::Regression(Equation { lags, regressors, form, ..Equation::default() })
}

#[test]
fn units_and_shifts_change_no_fit() {
    for name in
        ["student_t", "gamma", "autoregression", "vector_autoregression", "vector_switching_mean"]
    {
        let case = Case::named(name);
        let (frames, kind) = (case.draw(400, 0).0, case.kind());
        let (model, report) = fit(&kind, &frames, 2);
        let responses = frames.ncols() - case.emission.regressors().len();
        let scored = frames.slice(s![case.emission.lags().., ..responses]);
        let count = scored.iter().filter(|&&x| x != 0.0).count() as f64;
        for (factor, shift) in
            [(1e-6, 0.0), (1e6, 0.0), (1.0, if name == "gamma" { 0.0 } else { 1e9 })]
        {
            let changed = &frames * factor + shift;
            let (other, other_report) = fit(&kind, &changed, 2);
            let expected = report.log_likelihood - count * f64::ln(factor);
            assert!(
                (other_report.log_likelihood - expected).abs() < 1e-3,
                "{name} {factor} {shift}"
            );
            let same = path(&other, &changed)
                .into_iter()
                .zip(path(&model, &frames))
                .filter(|(a, b)| a == b);
            let same = same.count();
            // An intercept's order can change with a shift, when the lags' coefficients switch.
            assert!(same == 400 || (same == 0 && shift != 0.0), "{name} {factor} {shift}: {same}");
        }
    }
}

#[test]
fn a_value_a_million_deviations_out_is_finite() {
    for name in ["poisson", "negative_binomial", "student_t", "gamma", "switching_mean", "mixed"] {
        let case = Case::named(name);
        let mut frames = case.draw(100, 1).0;
        frames[[50, 0]] = 1e8;
        let posteriors = case.model().posteriors(&one(&frames)).unwrap().probabilities;
        posteriors.sum_axis(Axis(1)).iter().for_each(|&total| assert_near(total, 1.0, 1e-9));
        let report = fit(&case.kind(), &frames, 2).1;
        assert!(report.log_likelihood.is_finite(), "{name}");
        assert_rising(&report.objectives);
    }
}

#[test]
fn narrow_states_far_apart_keep_their_widths() {
    let frames = concatenate![Axis(0), noise(300, 2) + 100.0, noise(300, 3) + 1e7];
    let deviations = [s![..300, ..], s![300.., ..]].map(|half| frames.slice(half).std(0.0));
    let widths = |kind: Kind, width: &dyn Fn(&Hmm<Family>) -> Vec<f64>, tolerance| {
        for (found, expected) in width(&fit(&kind, &frames, 2).0).into_iter().zip(deviations) {
            assert_near(found, expected, tolerance);
        }
    };
    let roots = |model: &_| named(model, "variance").into_iter().map(f64::sqrt).collect();
    widths(regression(0, 0, Form::Intercept), &roots, 1e-7);
    widths(regression(1, 0, Form::Mean), &roots, 1e-2);
    widths(Kind::StudentT, &|model| named(model, "scale"), 0.1);
    let of_gamma = |model: &_| {
        named(model, "mean").iter().zip(named(model, "shape")).map(|(m, k)| m / k.sqrt()).collect()
    };
    widths(Kind::Gamma, &of_gamma, 1e-3);
}

#[test]
fn a_brief_narrow_state_inside_a_wide_one_keeps_its_width() {
    let mut frames = noise(1000, 14) / 4.0;
    frames.slice_mut(s![400..500, ..]).mapv_inplace(|x| x * 1e-4);
    frames += 2.0;
    for kind in [Kind::StudentT, Kind::Gamma, Kind::VonMises, regression(1, 0, Form::Intercept)] {
        let first = shape(&kind, &frames, 2);
        let labels = (0..1000).map(|t| Some(StateId(u32::from((400..500).contains(&t))))).collect();
        let data = one(&frames).with_labels(labels).unwrap();
        let model = Search::default().fit(&first, &data).unwrap().model;
        let peak = frame_scores(model.emission(), &vec![2.0; model.emission().lags() + 1])[1];
        assert!((peak - f64::ln(0.4 / 0.25e-4)).abs() < 0.3, "{kind:?} has the log density {peak}");
    }
}

#[test]
fn constant_and_identical_columns_stay_positive_definite() {
    let series = Case::named("autoregression").draw(200, 4).0;
    let constant = Array2::from_elem((200, 1), 0.1);
    let frames = concatenate![Axis(1), series, series, constant, constant, noise(200, 5)];
    for kind in [regression(1, 2, Form::Intercept), regression(1, 2, Form::Mean), Kind::StudentT] {
        let (model, report) = fit(&kind, &frames, 2);
        assert_rising(&report.objectives);
        assert!(report.log_likelihood.is_finite());
        let mut nearby = frames.clone();
        nearby.slice_mut(s![.., 1..4]).mapv_inplace(|x| x + 1e-3);
        assert!(model.log_likelihood(&one(&nearby)).unwrap().is_finite());
    }
}

#[test]
fn no_state_collapses_onto_a_repeated_value() {
    let mut frames = noise(400, 6).mapv(|z| 1.5 + z / 4.0);
    frames.slice_mut(s![100..250, ..]).fill(1.0);
    for kind in [Kind::StudentT, Kind::Gamma, Kind::VonMises, regression(1, 0, Form::Intercept)] {
        let model = fit(&kind, &frames, 2).0;
        let lags = model.emission().lags();
        let peak =
            frame_scores(model.emission(), &vec![1.0; lags + 1]).into_iter().fold(0.0, f64::max);
        assert!(peak < 6.0, "{kind:?} has the log density {peak}");
    }
}

#[test]
fn a_sharp_regression_is_not_blurred_by_its_floor() {
    let x = noise(400, 7);
    let slopes = Array2::from_shape_fn((400, 1), |(t, _)| if t / 50 % 2 == 0 { 2.0 } else { 3.0 });
    let frames = concatenate![Axis(1), &x * &slopes + noise(400, 8) * 0.01, x];
    let model = fit(&regression(0, 1, Form::Intercept), &frames, 2).0;
    named(&model, "variance")
        .into_iter()
        .for_each(|variance| assert_near(variance / 1e-4, 1.0, 0.25));
}

#[test]
fn exact_zeros_get_a_mass() {
    let frames = array![[0.0], [1.5], [0.0], [2.5], [2.0], [0.0], [0.7], [3.3]];
    let model = fit(&Kind::Gamma, &frames, 1).0;
    assert_near(named(&model, "zero")[0], 3.0 / 8.0, 1e-9);
    assert_near(named(&model, "mean")[0], 2.0, 1e-9);
}

#[test]
fn angles_on_both_sides_of_pi_have_their_mean_there() {
    let frames = array![[3.0], [-3.0], [3.1], [-3.1], [2.9], [2.0 * PI - 2.9]];
    assert_near(named(&fit(&Kind::VonMises, &frames, 1).0, "mean")[0].abs(), PI, 1e-9);
}

#[test]
fn counts_that_are_all_zero_leave_others_possible() {
    for kind in [Kind::Poisson, Kind::NegativeBinomial] {
        let (model, report) = fit(&kind, &Array2::zeros((50, 1)), 1);
        assert!(report.log_likelihood > -1e-3);
        assert!(frame_scores(model.emission(), &[3.0])[0].is_finite());
    }
}

#[test]
fn shapes_converge_on_data_of_the_limiting_family() {
    let counts = Case::named("poisson").draw(1000, 9).0;
    let (wide, plain) =
        (fit(&Kind::NegativeBinomial, &counts, 2).1, fit(&Kind::Poisson, &counts, 2).1);
    assert!(wide.converged && wide.log_likelihood > plain.log_likelihood - 1e-3);
    let (model, report) = fit(&Kind::StudentT, &noise(2000, 10), 1);
    assert!(report.converged && report.iterations() < 30, "{report:?}");
    assert!(named(&model, "freedom")[0] > 20.0);
}

#[test]
fn rows_without_their_lags_or_regressors_are_skipped_and_counted() {
    let equation = Equation { lags: 2, regressors: 1, ..Equation::default() };
    let regime = |level| Regime::univariate(level, &[0.5, 0.1], &[1.0], 1.0);
    let regression = Regression::new(equation, vec![regime(0.0), regime(2.0)]).unwrap();
    let mut frames = concatenate![Axis(1), noise(12, 11), noise(12, 12)];
    (frames[[3, 0]], frames[[7, 1]]) = (f64::NAN, f64::NAN);
    let data = Sequences::new(frames.view(), &[9, 3]).unwrap();
    assert_eq!(regression.skipped_rows(&data), [4, 5, 7]);
    let scores = chain(regression.clone()).trellis().log_scores(&data).unwrap();
    let scored: Vec<_> = (0..12).filter(|&row| scores[[row, 0]] != 0.0).collect();
    assert_eq!(scored, [2, 6, 8, 11]);

    let counts = Case::named("negative_binomial").emission;
    let mixed = Family::from(Mixed::new(vec![counts, regression.into()]).unwrap());
    let wider = concatenate![Axis(1), Array2::zeros((12, 1)), frames];
    assert_eq!(mixed.skipped_rows(&Sequences::new(wider.view(), &[9, 3]).unwrap()), [4, 5, 7]);
    assert_eq!(mixed.regressors(), [2]);
}

#[test]
fn any_terms_can_switch() {
    let frames = Case::named("vector_switching_mean").with_gaps(150, 13) + 5.0;
    for (choice, form) in (0..16).flat_map(|k| [(k, Form::Intercept), (k, Form::Mean)]) {
        let switching =
            Term::ALL.into_iter().filter(|&term| choice >> term as usize & 1 == 1).collect();
        let equation =
            Equation { lags: 1, regressors: 1, form, switching, diagonal: choice % 3 == 0 };
        let (model, report) = fit(&Kind::Regression(equation.clone()), &frames, 2);
        assert_rising(&report.objectives);
        let Family::Regression(fitted) = model.emission() else { panic!("another family") };
        let (a, b) = (&fitted.regimes()[0], &fitted.regimes()[1]);
        let differs = [
            a.level != b.level,
            a.ar != b.ar,
            a.coefficients != b.coefficients,
            a.covariance != b.covariance,
        ];
        assert_eq!(differs, Term::ALL.map(|term| equation.switches(term)));
    }
}

#[test]
fn a_regression_on_nothing_is_compared_as_a_gaussian() {
    let regimes =
        vec![Regime::univariate(0.0, &[], &[], 1.0), Regime::univariate(2.0, &[], &[], 0.5)];
    let plain = Family::from(Regression::new(Equation::default(), regimes).unwrap());
    let mixed = Case::named("mixed").emission;
    let gaussian = mixed.parts()[0].1;
    assert_eq!(plain.log_overlaps(gaussian), gaussian.log_overlaps(gaussian));
    let refusal = plain.log_overlaps(&Case::named("gamma").emission).unwrap_err().to_string();
    assert_eq!(refusal, "regression emissions cannot be compared exactly with gamma emissions");
}

#[test]
fn mixed_columns_multiply_though_a_part_exceeds_one() {
    let parts = ["von_mises", "categorical"].map(|name| Case::named(name).emission);
    let mixed = Family::from(Mixed::new(parts.to_vec()).unwrap());
    let narrow = mixed.with_parameters(&{
        let mut parameters = mixed.parameters();
        parameters[3].values = vec![30.0, 30.0];
        parameters
    });
    let (narrow, frame) = (narrow.unwrap(), [-0.4, 2.1, 2.0]);
    let log_kappa = narrow.log_self_overlaps().unwrap()[1];
    let product = narrow.product(&narrow, log_kappa).unwrap();
    assert_near(product.mass(DensityId(3)), 1.0, 1e-12);
    let expected = 2.0 * frame_scores(&narrow, &frame)[1] - log_kappa;
    assert_near(frame_scores(&product, &frame)[3], expected, 1e-12);
    assert!(narrow.product(&narrow, 0.0).unwrap_err().to_string().contains("larger κ"));
}
