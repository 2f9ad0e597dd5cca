//! Mixtures and points drawn from them, for timing a step of fitting.

use anyhow::Result;
use markova::gmm::{Mixtures, MixturesRule};
use markova::{Learn, Regularisation, Sequences};
use ndarray::{Array2, Axis};

use crate::workloads::{Emits, Parameters, Workload, ergodic};

/// The standard fitting tasks, by name: points, components and what each component is.
pub const STANDARD: [(&str, usize, usize, Emits); 2] = [
    ("200,000 × 39, 64 diagonal", 200_000, 64, Emits::Diagonal { columns: 39, components: 1 }),
    ("100,000 × 16, 16 full", 100_000, 16, Emits::Full(16)),
];

/// A mixture of equally weighted components, and points drawn from those.
pub struct Task {
    /// The components, one in each state.
    pub workload: Workload,
    mixture: Mixtures,
    points: Array2<f64>,
    rule: MixturesRule,
}

impl Task {
    /// Draws a task.
    pub fn new(points: usize, components: usize, emits: Emits, seed: u64) -> Result<Self> {
        let workload = Workload::new(ergodic(components, emits, 1, points), seed)?;
        let parts = (0..components).flat_map({
            let apart = model(&workload)?;
            move |state| apart.components(markova::DensityId::new(state))
        });
        let weight = 1.0 / components as f64;
        let mixture = Mixtures::new(vec![
            parts.map(|own| markova::gmm::Component { weight, ..own }).collect(),
        ])?;
        let points = workload.frames.index_axis(Axis(0), 0).to_owned();
        let rule = mixture.rule(&Sequences::single(points.view()), &Regularisation::default())?;
        Ok(Self { workload, mixture, points, rule })
    }

    /// One step of fitting with default settings. It returns the log-likelihood before the step.
    pub fn step(&self) -> f64 {
        self.mixture.em_step(self.points.view(), &self.rule).expect("the task is valid").1
    }
}

/// The emissions of a Gaussian workload.
pub fn model(workload: &Workload) -> Result<Mixtures> {
    let Parameters::Gaussians { weights, means, spreads } = &workload.parameters else {
        anyhow::bail!("the workload has no Gaussians");
    };
    crate::workloads::mixtures(weights, means, spreads)
}
