//! What one model does: each family, and each kind of inference and of chain.

use std::path::Path;

use anyhow::Result;
use markova::emissions::{Equation, Family, Kind};
use markova::gmm::Form;
use markova::{
    Alignment, Automaton, Duration, Given, Hmm, Model, Regularisation, Search, Sequences, Start,
    Training,
};
use markova_benches::workloads::EXPONENTIAL;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::Feature;
use super::series::{self, STATES};

const LENGTH: usize = 1000;
const COLUMNS: usize = 4;
const PATHS: usize = 10;

/// A model and its data, which last as long as the program, with Python's set-up for them.
#[derive(Clone)]
struct Case {
    name: &'static str,
    hmm: &'static Hmm<Family>,
    data: &'static Sequences<'static>,
    setup: String,
}

/// A family's name, its kind, what it makes of a regime, and the operations for a density and column.
type Row = (&'static str, Kind, fn(f64) -> f64, f64);

fn families() -> [Row; 9] {
    let gaussian = Kind::Gaussian { components: 1, shape: Form::Diagonal.into() };
    let (count, amount) = (|x: f64| (4.0 * x).abs().round(), |x: f64| (0.3 * x).exp());
    let symbols = Kind::Categorical((0..20).map(|code| code.to_string()).collect());
    let (lagged, mixed) = (
        Kind::Regression(Equation { lags: 2, ..Equation::default() }),
        Kind::Mixed(vec![(Kind::Gamma, 2), (Kind::StudentT, 2)]),
    );
    [
        ("gaussian", gaussian, |x| x, 4.0),
        ("categorical", symbols, |x| (2.0 * x).abs().round().min(19.0), 0.0),
        ("poisson", Kind::Poisson, count, 2.0),
        ("negative-binomial", Kind::NegativeBinomial, count, 4.0 + 2.0 * EXPONENTIAL),
        ("student-t", Kind::StudentT, |x| x, 6.0 + EXPONENTIAL),
        ("gamma", Kind::Gamma, amount, 4.0),
        ("von-mises", Kind::VonMises, |x| (0.7 * x).rem_euclid(6.0) - 3.0, 4.0),
        ("autoregression", lagged, |x| x, 24.0),
        ("mixed", mixed, amount, 5.0 + EXPONENTIAL / 2.0),
    ]
}

impl Case {
    fn new(
        name: &'static str,
        hmm: Hmm<Family>,
        data: Sequences<'static>,
        folder: &Path,
    ) -> Result<Self> {
        series::write(&data, &[], &folder.join(name))?;
        Model::from(hmm.clone()).save(folder.join(name).with_extension("json"))?;
        let setup = format!(
            "model, X = markova.load('{name}.json'), np.load('{name}.npy'); model.n_iter = 1; \
             lengths = np.full({}, {LENGTH})",
            data.count()
        );
        Ok(Self { name, hmm: Box::leak(hmm.into()), data: Box::leak(data.into()), setup })
    }

    /// Scoring and a step of training, where a frame takes so many operations outside the chain.
    fn classics(&self, scoring: f64) -> Result<[Feature; 2]> {
        let Self { name, hmm, data, .. } = *self;
        let rule = hmm.rule(data, Start::default(), &Regularisation::default())?;
        let (rows, arcs) = (data.rows() as f64, hmm.trellis().automaton().arcs().len() as f64);
        let step = move || hmm.update(&hmm.statistics(data, Alignment::Soft)?, &rule);
        Ok([
            Feature::new(format!("{name}: score"), || hmm.log_likelihood(data))
                .of(rows * (scoring + 2.0 * arcs))
                .command(format!("score {name}.json {name}.csv"))
                .python(&self.setup, "model.score(X, lengths)"),
            Feature::new(format!("{name}: EM step"), step)
                .of(rows * (scoring + scoring / STATES as f64 + 6.0 * arcs)),
        ])
    }

    fn sampling(&self) -> Feature {
        let (name, hmm, rows) = (self.name, self.hmm, self.data.rows());
        let draw = move || anyhow::Ok(hmm.sample(rows, &mut Xoshiro256PlusPlus::seed_from_u64(0)));
        Feature::new(format!("{name}: sample"), draw)
            .command(format!("sample {name}.json --length {rows} -o out.csv"))
            .python(&self.setup, &format!("model.sample({rows})"))
    }

    fn inference(&self) -> [Feature; 7] {
        let Self { name, hmm, data, .. } = *self;
        let decode = |options: &str| format!("decode {name}.json {name}.csv -o out.csv{options}");
        let one_by_one = || {
            let mut filter = hmm.filter();
            data.frames()
                .outer_iter()
                .try_for_each(|row| filter.push(row.to_slice().unwrap_or_default()).map(drop))
        };
        let drawn = || hmm.sample_paths(data, PATHS, &mut Xoshiro256PlusPlus::seed_from_u64(0));
        [
            Feature::new("Viterbi", || hmm.viterbi(data))
                .command(decode(" --states-only"))
                .python(&self.setup, "model.predict(X, lengths)"),
            Feature::new("posteriors", || hmm.posteriors(data))
                .command(decode(""))
                .python(&self.setup, "model.predict_proba(X, lengths)"),
            Feature::new("filtering", || hmm.filtered(data))
                .python(&self.setup, "model.filter(X, lengths)"),
            Feature::new("filtering, a frame at a time", one_by_one),
            Feature::new(format!("{PATHS} best paths"), || hmm.best_paths(data, PATHS))
                .command(decode(&format!(" --states-only --nbest {PATHS}"))),
            Feature::new(format!("{PATHS} drawn paths"), drawn)
                .command(decode(&format!(" --states-only --draws {PATHS}"))),
            Feature::new("pseudo-residuals", || hmm.residuals(data, Given::Past))
                .command(decode(" --states-only --residuals")),
        ]
    }
}

/// On `size` × 10 sequences.
pub fn features(size: usize, seed: u64, folder: &Path) -> Result<Vec<Feature>> {
    let training = Training { iterations: 2, ..Training::default() };
    let search = Search { training, starts: Some(1), ..Search::default() };
    let (mut features, mut cases) = (Vec::new(), Vec::new());
    let scoring =
        |each: f64| STATES as f64 * (COLUMNS as f64 * each + EXPONENTIAL * f64::from(each > 0.0));
    for (name, kind, value, operations) in families() {
        let columns = if matches!(kind, Kind::Categorical(_)) { 1 } else { COLUMNS };
        let data = series::draw((10 * size, LENGTH, columns), value, seed)?;
        let shape = Hmm::new(Automaton::ergodic(STATES, 0.9)?, kind.template(&data, STATES)?)?;
        let case = Case::new(name, search.fit(&shape, &data)?.model, data, folder)?;
        features.extend(case.classics(scoring(operations))?);
        features.push(case.sampling());
        cases.push(case);
    }
    let Case { hmm, data, .. } = cases[0];
    features.extend(cases[0].inference());
    let durations = vec![Duration::NegativeBinomial { mean: 10.0, shape: 2.0, steps: 30 }; STATES];
    let timed =
        Case::new("durations", hmm.clone().with_durations(durations)?, data.clone(), folder)?;
    let wider = series::draw((10 * size, LENGTH, COLUMNS + 2), |x| x, seed)?;
    let shifted =
        Case::new("covariates", hmm.clone().with_covariates(vec![0.0; 2])?, wider, folder)?;
    features.extend(timed.classics(scoring(4.0))?);
    features
        .extend(shifted.classics(scoring(4.0) + (STATES * STATES) as f64 * (6.0 + EXPONENTIAL))?);
    Ok(features)
}
