//! The recogniser of labelled sequences.

use std::path::PathBuf;

use markova::recogniser::{self, Estimator, HybridSettings, Labelled, Progress, Settings};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::{self, Data};
use crate::errors::{Result, named, unwritten};
use crate::inference::Chances;
use crate::running::{detached, watched};
use crate::set::ModelSet;

/// The estimators' names, the criterion, whether outputs are factored, and whether there is a
/// segmental net.
pub type Design = (Vec<String>, Option<String>, bool, bool);

pub fn design(
    (names, criterion, factored, segmental): Design,
) -> Result<(Estimator, HybridSettings)> {
    let mut all =
        names.iter().map(|name| named("estimator", name)).collect::<Result<Vec<_>>>()?.into_iter();
    let (first, criterion) = (
        all.next().unwrap_or_default(),
        criterion.map(|name| named("criterion", &name)).transpose()?,
    );
    Ok((first, HybridSettings { with: all.collect(), factored, criterion, segmental }))
}

#[pyclass(frozen, module = "markova._core")]
pub struct Recogniser(recogniser::Recogniser);

#[pymethods]
impl Recogniser {
    /// From the bytes of its file.
    #[new]
    fn new(bytes: &[u8], name: PathBuf) -> Result<Self> {
        Ok(Self(recogniser::Recogniser::from_bytes(name, bytes)?))
    }

    fn __getnewargs__(&self) -> (Vec<u8>, &'static str) {
        (self.0.to_bytes(), "the recogniser")
    }

    /// A recogniser, and notes about its data.
    #[staticmethod]
    fn train(
        py: Python,
        data: Data,
        names: (Vec<String>, Option<Vec<String>>, Option<Vec<String>>),
        hybrid: Design,
        sizes: (Option<usize>, Option<usize>, Option<usize>),
        running: (u64, bool),
    ) -> Result<(Self, Vec<String>)> {
        let ((labels, groups, columns), (states, components, epochs), (seed, verbose)) =
            (names, sizes, running);
        let data = Labelled::new(arrays::sequences(&data)?, labels)?;
        let data = groups.into_iter().try_fold(data, Labelled::with_groups)?;
        let data = columns.into_iter().try_fold(data, Labelled::with_columns)?;
        let (estimator, hybrid) = design(hybrid)?;
        let settings = Settings { estimator, hybrid, states, components, epochs, seed };
        watched(py, verbose, |pulse| {
            let trained =
                recogniser::Recogniser::train_watched(&data, &settings, &mut |progress| {
                    pulse.beat(|| match progress {
                        Progress::Sizing => "choosing sizes".into(),
                        Progress::Mixtures => "training the mixtures".into(),
                        Progress::Network { epoch, epochs } => {
                            format!("training the network: epoch {epoch} of {epochs}")
                        }
                    });
                })?;
            let notes = trained.training_notes(&data);
            Ok((Self(trained), notes))
        })
    }

    fn save(&self, path: PathBuf) -> Result<()> {
        self.0.save(path).map_err(unwritten)
    }

    /// Its sizes, as JSON.
    fn summary(&self) -> Result<String> {
        Ok(serde_json::to_string(&self.0.summary())?)
    }

    fn log_confidences<'py>(&self, py: Python<'py>, data: Data) -> Result<Chances<'py>> {
        let data = arrays::sequences(&data)?;
        Ok(detached(py, || Ok(self.0.recognise(&data)?.log_confidences().to_owned()))?
            .into_pyarray(py))
    }

    fn familiarities(&self, py: Python, data: Data) -> Result<Vec<f64>> {
        let data = arrays::sequences(&data)?;
        detached(py, || Ok(self.0.familiarities(&data, &self.0.recognise(&data)?)?))
    }

    fn adapted(&self, py: Python, data: Data, labels: Vec<Option<String>>) -> Result<Self> {
        let (data, labels) =
            (arrays::sequences(&data)?, labels.iter().map(Option::as_deref).collect::<Vec<_>>());
        detached(py, || Ok(Self(self.0.adapted_to(&data, &labels)?)))
    }

    fn models(&self) -> Result<ModelSet> {
        Ok(ModelSet(markova::set::ModelSet::of_classes(&self.0)?))
    }
}
