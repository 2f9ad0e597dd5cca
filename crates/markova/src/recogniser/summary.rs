//! A recogniser in figures.

use gmm::Form;
use hmm_core::DensityId;
use serde::Serialize;

use super::{Estimator, Recogniser, estimator};

/// What a recogniser holds, and the sizes that training chose.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// What scores the frames: the first of `estimators`.
    pub estimator: Estimator,
    /// All that do.
    pub estimators: Vec<Estimator>,
    /// The same in words, with the networks' widths.
    #[serde(skip)]
    pub described: Vec<String>,
    /// The classes' names.
    pub classes: Vec<String>,
    /// The training sequences of each class.
    pub sequences: Vec<usize>,
    /// The columns that the data must have.
    pub columns: Vec<String>,
    /// The steps that are averaged into a frame.
    pub steps_per_frame: usize,
    /// The values in a frame.
    pub features: usize,
    /// The states of each class.
    pub states: usize,
    /// The Gaussians of each state.
    pub components: usize,
    /// `full` or `diagonal`.
    pub covariance: &'static str,
    /// The widths of the first network's layers, from its inputs to its outputs; none for mixtures.
    pub layers: Vec<usize>,
}

impl Recogniser {
    /// What it holds, and the sizes that training chose.
    pub fn summary(&self) -> Summary {
        let mixtures = self.classes[0].model.emission();
        let (estimators, described) = estimator::described(self.hybrid());
        Summary {
            estimator: estimators[0],
            estimators,
            described,
            classes: self.classes().map(str::to_owned).collect(),
            sequences: self.classes.iter().map(|class| class.sequences).collect(),
            columns: self.layout.columns.clone(),
            steps_per_frame: self.front_end.stride,
            features: self.front_end.width(),
            states: self.states(),
            components: mixtures.component_count(DensityId(0)),
            covariance: if mixtures.shape().form == Form::Full { "full" } else { "diagonal" },
            layers: estimator::widths(self.hybrid()),
        }
    }
}

impl Summary {
    /// The same for people: headings, each with its text.
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let Self { columns, steps_per_frame, features, states, components, covariance, .. } = self;
        let counted = |count: usize, what: &str| {
            format!("{count} {what}{}", if count == 1 { "" } else { "s" })
        };
        let mut rows = vec![
            (
                "classes",
                format!(
                    "{}, from {} sequences",
                    self.classes.len(),
                    self.sequences.iter().sum::<usize>()
                ),
            ),
            (
                "frames",
                format!(
                    "{features} features from {} of {}",
                    counted(*steps_per_frame, "step"),
                    counted(columns.len(), "column")
                ),
            ),
            (
                "class models",
                format!(
                    "{}, each of {}",
                    counted(*states, "left-right state"),
                    counted(*components, &format!("{covariance} Gaussian"))
                ),
            ),
        ];
        if columns.first().is_some_and(|name| name != "1") {
            rows.insert(1, ("columns", crate::observations::listed(columns)));
        }
        rows.push(("estimator", self.described.join(" + ")));
        rows
    }
}
