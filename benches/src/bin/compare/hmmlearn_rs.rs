//! The four classic operations in hmmlearn-rs, in its fast mode.

use std::time::Instant;

use anyhow::Result;
use hmmlearn::core::{EmissionModel, Fitted, Implementation};
use hmmlearn::covariance::{CovarStore, CovarianceType};
use hmmlearn::models::{
    CategoricalHmm, GaussianHmm, GmmCovars, GmmHmm, MultinomialHmm, PoissonHmm,
};
use hmmlearn::ndarray as theirs;
use markova_benches::workloads::{Operation, Parameters, Spreads, TRIALS, Workload};
use ndarray::{ArrayRef, Axis, Dimension};

use markova_benches::peers::Timings;
use markova_benches::timing::{Timing, seconds};

/// Enough steps to stand out from the noise in the time of k-means, which is subtracted.
const FURTHER_STEPS: usize = 30;

/// An array in the release of ndarray that it uses.
fn convert<D: theirs::Dimension>(array: &ArrayRef<f64, impl Dimension>) -> theirs::Array<f64, D> {
    let copy = theirs::ArrayD::from_shape_vec(array.shape(), array.iter().copied().collect());
    copy.and_then(|copy| copy.into_dimensionality()).expect("the ranks are equal")
}

/// Its times in scaled arithmetic or, if that underflows, in logarithms.
pub fn timings(workload: &Workload) -> Result<Timings> {
    timings_in(Implementation::Scaling, workload)
        .or_else(|_| timings_in(Implementation::Log, workload))
}

fn timings_in(arithmetic: Implementation, workload: &Workload) -> Result<Timings> {
    let (states, (count, length, columns)) = (workload.start.len(), workload.frames.dim());
    let frames = convert(&workload.frames.to_shape((count * length, columns))?);
    let lengths: Vec<_> = workload.lengths.iter().map(|&own| own as usize).collect();
    let (frames, lengths) = (frames.view(), Some(&lengths[..]));
    // Its models have the same methods, but share no trait.
    macro_rules! time {
        ($builder:expr) => {{
            let builder = $builder.implementation(arithmetic).init_params("");
            let builder = builder.start_prob(convert(&workload.start)).tol(f64::NEG_INFINITY);
            let builder = builder.trans_mat(convert(&workload.transitions));
            let fit = |steps| builder.clone().n_iter(steps).fit(frames, lengths);
            operations(workload, &builder.clone().into_fitted()?, (frames, lengths), fit)
        }};
    }
    match &workload.parameters {
        Parameters::Table(table) => {
            time!(
                CategoricalHmm::new(states).n_features(table.ncols()).emissionprob(convert(table))
            )
        }
        Parameters::Rates(rates) => time!(PoissonHmm::new(states).lambdas(convert(rates))),
        Parameters::Shares(shares) => {
            let builder = MultinomialHmm::new(states).n_features(columns).n_trials(TRIALS as i64);
            time!(builder.emissionprob(convert(shares)))
        }
        Parameters::Gaussians { weights, means, spreads: Spreads::Variances(variances) }
            if weights.ncols() > 1 =>
        {
            time!(
                GmmHmm::new(states, weights.ncols())
                    .covariance_type(CovarianceType::Diag)
                    .weights(convert(weights))
                    .means(convert(means))
                    .covars(GmmCovars::Diag(convert(variances)))
            )
        }
        Parameters::Gaussians { means, spreads, .. } => {
            let (kind, store) = match spreads {
                Spreads::Variances(all) => {
                    (CovarianceType::Diag, CovarStore::Diag(convert(&all.index_axis(Axis(1), 0))))
                }
                Spreads::Covariances(all) => {
                    (CovarianceType::Full, CovarStore::Full(convert(&all.index_axis(Axis(1), 0))))
                }
            };
            let means = convert(&means.index_axis(Axis(1), 0));
            time!(GaussianHmm::new(states).covariance_type(kind).means(means).covars(store))
        }
    }
}

fn operations<E: EmissionModel>(
    workload: &Workload,
    model: &Fitted<E>,
    (frames, lengths): (theirs::ArrayView2<f64>, Option<&[usize]>),
    fit: impl Fn(usize) -> hmmlearn::Result<Fitted<E>>,
) -> Result<Timings> {
    // Its mixtures run k-means first, even when every parameter is given.
    let clusters = matches!(&workload.parameters, Parameters::Gaussians { weights, .. } if weights.ncols() > 1);
    let whole = frames.nrows() >= 100_000;
    let mut timings = Timings::new();
    for (name, operation) in Operation::ALL {
        let (seconds, answer) = match operation {
            Operation::Forward => {
                (seconds(|| model.score(frames, lengths)), model.score(frames, lengths)?)
            }
            Operation::Viterbi => {
                let call = || model.decode(frames, lengths, None);
                (seconds(call), call()?.1.sum() as f64)
            }
            Operation::Posteriors => {
                let call = || model.predict_proba(frames, lengths);
                (seconds(call), call()?.column(0).sum())
            }
            // With fewer frames the steps are lost in the time of k-means.
            Operation::Step if clusters && !whole => continue,
            Operation::Step if clusters => {
                let (mut found, began) = (Vec::new(), Instant::now());
                found.push(fit(1));
                let first = began.elapsed().as_secs_f64();
                found.push(fit(1 + FURTHER_STEPS));
                let step = (began.elapsed().as_secs_f64() - 2.0 * first) / FURTHER_STEPS as f64;
                // It fails with fewer frames than Gaussians, and where one of those is left without any.
                let [Ok(first), Ok(_)] = &found[..] else { continue };
                (step, first.trans_mat().diag().sum())
            }
            Operation::Step => {
                let Ok(found) = fit(1) else { continue };
                (seconds(|| fit(1)), found.trans_mat().diag().sum())
            }
        };
        timings.insert(name.to_owned(), Timing { seconds, answer: Some(answer) });
    }
    Ok(timings)
}
