//! Whole tasks: distances, files of models, recognisers and forecasts.

use std::path::Path;

use anyhow::Result;
use markova::emissions::Family;
use markova::forecast::{Backtest, Forecaster, Request, Series};
use markova::metric::{Linkage, Measure, Sampling, distance_matrix, sampled_kl_matrix};
use markova::recogniser::{Estimator, Labelled, Recogniser, Settings};
use markova::set::{Member, ModelSet};
use markova::{Hmm, Sequences};
use markova_benches::distance::{STANDARD, Task};

use super::{Feature, series};

const CLASSES: [&str; 4] = ["a", "b", "c", "d"];
const STEPS: usize = 40;

fn lasting<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

pub fn features(size: usize, seed: u64, folder: &Path) -> Result<Vec<Feature>> {
    let all = [
        sets(size, seed, folder)?,
        recognisers(size, seed, folder)?,
        forecasts(size, seed, folder)?,
    ];
    Ok(all.into_iter().flatten().collect())
}

/// With `size` × 500 pairs of models.
fn sets(size: usize, seed: u64, folder: &Path) -> Result<Vec<Feature>> {
    let count = (1000.0 * size as f64).sqrt() as usize;
    let family =
        |hmm: &Hmm<_>| hmm.with_emission(Family::GaussianMixture(Clone::clone(hmm.emission())));
    let models = Task::new(count, STANDARD[0].1, seed)?.models;
    let models: &Vec<_> = lasting(models.iter().map(family).collect::<Result<_, _>>()?);
    let members =
        models.iter().enumerate().map(|(at, hmm)| Member::new(format!("m{at}"), hmm.clone()));
    let (set, path) =
        (lasting(ModelSet { members: members.collect() }), lasting(folder.join("set.json")));
    set.save(path)?;

    // Each pair of components has a sum, a difference, a square and a quotient for each column.
    let operations = (count * (count + 1) / 2 * 32 * 32 * 39 * 6) as f64;
    let setup = "models = markova.load_models('set.json')";
    let measure = |(name, measure)| {
        Feature::new(format!("distance: {name}"), move || distance_matrix(models, measure))
            .of(operations)
            .command(format!("distance set.json --measure {name}"))
            .python(setup, &format!("markova.distance_matrix(models, '{name}')"))
    };
    let measures = [("shape", Measure::Shape), ("cosine", Measure::Cosine), ("l2", Measure::L2)];
    let few = Sampling { sequences: 2, ..Sampling::default() };
    let matrix = distance_matrix(models, Measure::Shape)?;
    let others = [
        Feature::new("distance: kl, from 2 words", move || sampled_kl_matrix(models, &few, &|| ())),
        Feature::new("clustering", move || matrix.tree(Linkage::Average).cut(4)),
        Feature::new("saving models", move || set.save(path))
            .python(setup, "markova.save_models(models, 'out.json')"),
        Feature::new("loading models", move || ModelSet::load(&[path]))
            .command("show set.json")
            .python("", "markova.load_models('set.json')"),
    ];
    Ok(measures.map(measure).into_iter().chain(others).collect())
}

/// With `size` × 20 sequences.
fn recognisers(size: usize, seed: u64, folder: &Path) -> Result<Vec<Feature>> {
    let mut frames = series::draw((20 * size, STEPS, 6), |x| 0.2 * x, seed)?.frames().to_owned();
    for ((row, _), value) in frames.indexed_iter_mut() {
        *value += ((row % STEPS * (1 + row / STEPS % CLASSES.len())) as f64 / 8.0).sin();
    }
    let (data, labels) =
        (lasting(Sequences::owned(frames, &vec![STEPS; 20 * size])?), CLASSES.repeat(5 * size));
    series::write(data, &labels, &folder.join("strokes"))?;
    let labelled = lasting(Labelled::new(data.clone(), labels.clone())?);
    let labels: &Vec<_> = lasting(labels.into_iter().map(Some).collect());
    let mut features = Vec::new();
    for (name, estimator) in [
        ("gmm", Estimator::Gmm),
        ("mlp", Estimator::Mlp),
        ("tdnn", Estimator::Tdnn),
        ("tdnn-state", Estimator::TdnnState),
        ("rnn", Estimator::Rnn),
        ("gru", Estimator::Gru),
    ] {
        let sized = Settings { states: Some(6), components: Some(1), ..Settings::default() };
        let settings = Settings { estimator, epochs: (name != "gmm").then_some(1), ..sized };
        let recogniser = lasting(Recogniser::train(labelled, &settings)?);
        recogniser.save(folder.join(name))?;
        let setup = format!(
            "model, X = markova.load('{name}'), np.load('strokes.npy').reshape(-1, {STEPS}, 6)"
        );
        features.push(Feature::new(format!("{name}: train, one epoch"), move || {
            Recogniser::train(labelled, &settings)
        }));
        features.push(
            Feature::new(format!("{name}: recognise"), move || recogniser.recognise(data))
                .command(format!("recognize {name} strokes.csv"))
                .python(&setup, "model.predict(X)"),
        );
        if estimator == Estimator::Mlp {
            features.push(Feature::new("mlp: adapt", move || recogniser.adapted_to(data, labels)));
        }
    }
    Ok(features)
}

/// With `size` × 500 values.
fn forecasts(size: usize, seed: u64, folder: &Path) -> Result<Vec<Feature>> {
    let data = series::draw((1, 500 * size, 1), |x| (50.0 * x).sin() * (1.0 + x.abs()), seed)?;
    let values: &Vec<_> = lasting(data.frames().iter().copied().collect());
    series::write(&data, &[], &folder.join("series"))?;
    let fit = move || Forecaster::fit(&Series::new(values), &Default::default());
    let (forecaster, request) = (fit()?, Request { horizon: 2 * size, ..Request::default() });
    let setup = "x = np.load('series.npy')[:, 0]";
    Ok(vec![
        Feature::new("forecaster: fit", fit)
            .command("forecast series.csv --column x0")
            .python(setup, "markova.Forecaster().fit(x)"),
        Feature::new("forecaster: back-test", move || {
            Backtest::run(&Series::new(values), &Default::default(), None)
        })
        .command("forecast series.csv --column x0 --backtest")
        .python(setup, "markova.Forecaster().backtest(x)"),
        Feature::new("forecaster: simulate", move || forecaster.forecast(&request)),
    ])
}
