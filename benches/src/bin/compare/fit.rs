//! Whole fits from nothing, each library with its own initialisation and stopping rule.

use anyhow::{Result, ensure};
use markova::emissions::{
    Equation, Family, Form, Independent, Kind, Poisson, Regime, Regression, Term,
};
use markova::gmm::{self, Tying};
use markova::{Automaton, Hmm, Sample, Search, Sequences, Start, Training};
use markova_benches::workloads::{Emits, Shape, Workload, ergodic};
use ndarray::{Array3, Axis, arr0};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::Bench;
use markova_benches::peers::{Peer, inputs};

/// Markova's log-likelihood may be this much lower than a peer's, which its priors can cost.
const SLACK: f64 = 0.01;

/// Data, and the model that each library is to fit to it.
struct Problem {
    title: String,
    /// Sequences × steps × columns.
    frames: Array3<f64>,
    kind: Kind,
    states: usize,
}

pub fn compare(bench: &mut Bench) -> Result<()> {
    if !bench.wants("fit") {
        return Ok(());
    }
    let diagonal = |columns| Emits::Diagonal { columns, components: 1 };
    for (states, emits, sequences, length) in [
        (3, diagonal(2), 1, 2000),
        (4, diagonal(1), 1, 100_000),
        (8, diagonal(13), 100, 200),
        (4, Emits::Full(8), 40, 500),
        (4, Emits::Symbols(12), 1, 20_000),
    ] {
        let shape = ergodic(states, emits, sequences, length);
        race(bench, &of_workload(shape, bench.seed)?, Peer::Hmmlearn, Start::Free)?;
    }
    for length in [107, 20_000] {
        let rates = Independent::<Poisson>::from_values(&[[13.0], [20.0], [30.0]])?;
        let frames = draw(&Hmm::new(Automaton::ergodic(3, 0.9)?, rates)?, length, bench.seed);
        let problem = Problem { title: "Poisson".into(), frames, kind: Kind::Poisson, states: 3 };
        race(bench, &problem, Peer::Hmmlearn, Start::Free)?;
    }
    race(bench, &business_cycle(bench.seed)?, Peer::Statsmodels, Start::Stationary)
}

fn draw<E: Sample>(model: &Hmm<E>, length: usize, seed: u64) -> Array3<f64> {
    model.sample(length, &mut StdRng::seed_from_u64(seed)).frames.insert_axis(Axis(0))
}

fn of_workload(shape: Shape, seed: u64) -> Result<Problem> {
    let gaussian =
        |form| Kind::Gaussian { components: 1, shape: gmm::Shape { form, tying: Tying::Separate } };
    let (title, kind) = match shape.emits {
        Emits::Symbols(count) => {
            ("categorical", Kind::Categorical((0..count).map(|code| code.to_string()).collect()))
        }
        Emits::Diagonal { .. } => ("diagonal", gaussian(gmm::Form::Diagonal)),
        Emits::Full(_) => ("full", gaussian(gmm::Form::Full)),
        Emits::Poisson(_) => ("Poisson", Kind::Poisson),
        Emits::Multinomial(_) => ("multinomial", Kind::Multinomial),
    };
    let frames = Workload::new(shape, seed)?.frames;
    Ok(Problem { title: title.into(), frames, kind, states: shape.states })
}

/// As many quarters as Hamilton had, drawn from his estimates.
fn business_cycle(seed: u64) -> Result<Problem> {
    let equation =
        Equation { lags: 4, form: Form::Mean, switching: vec![Term::Level], ..Equation::default() };
    let regime = |mean| Regime::univariate(mean, &[0.013, -0.058, -0.247, -0.213], &[], 0.591);
    let emission = Regression::new(equation.clone(), vec![regime(-0.359), regime(1.164)])?;
    let (start, moves) =
        (ndarray::array![0.28, 0.72], ndarray::array![[0.755, 0.245], [0.096, 0.904]]);
    let model = Hmm::new(Automaton::new(start.view(), moves.view(), None)?, emission)?;
    let (frames, kind) = (draw(&model, 135, seed), Kind::Regression(equation));
    Ok(Problem { title: "Hamilton".into(), frames, kind, states: 2 })
}

fn race(bench: &mut Bench, problem: &Problem, peer: Peer, start: Start) -> Result<()> {
    let Problem { title, frames, kind, states } = problem;
    let data = Sequences::concatenate(frames.outer_iter())?;
    let training = Training { start, ..Training::default() };
    let search = Search { training, seed: bench.seed, ..Search::default() };
    let fit = || -> Result<f64> {
        let shape: Hmm<Family> =
            Hmm::new(Automaton::ergodic(*states, 0.9)?, kind.template(&data, *states)?)?;
        Ok(search.fit(&shape, &data)?.report.log_likelihood)
    };
    let (own, ours) = (fit()?, bench.clock.ours(None, || assert!(fit().is_ok())));

    // The name of the frames tells the driver which model to fit.
    let count = arr0(*states as f64).into_dyn();
    let folder = inputs([(title.as_str(), frames.view().into_dyn()), ("states", count.view())])?;
    let theirs = bench.peers.run(peer, &format!("fit_{peer}"), &folder)?.remove("fit");
    let (sequences, length, columns) = frames.dim();
    let work = format!("fit: {title}, {states} states, {sequences} × {length} × {columns}");
    let titled = |own: Option<f64>| {
        let lead =
            own.zip(theirs.and_then(|timing| timing.answer)).map(|(own, theirs)| own - theirs);
        ensure!(lead.is_none_or(|lead| lead > -SLACK), "{peer} found a better fit");
        Ok(lead.map_or_else(|| work.clone(), |lead| format!("{work} (ln L {lead:+.2})")))
    };
    bench.table.row(&titled(Some(own))?, &ours, theirs.map(|timing| (peer, timing)));
    if peer == Peer::Hmmlearn
        && let Some(mut python) =
            bench.peers.run(Peer::Markova, "fit_markova", &folder)?.remove("fit")
    {
        bench.table.row_from_python(&titled(python.answer.take())?, Some(&python), theirs.as_ref());
    }
    Ok(())
}
