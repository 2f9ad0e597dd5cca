//! Sets of models, the distances among them, and their clusters.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use markova::metric::{DistanceMatrix, Linkage, Measure, Settings, Words};
use markova::set::{Comparable, Member};
use ndarray::Array2;
use numpy::IntoPyArray;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::Matrix;
use crate::errors::{Result, invalid, unwritten};
use crate::inference::Chances;
use crate::model::Model;
use crate::running::{detached, watched};

/// The length of the words, whether to take the limit for each step, ln κ, and the smoothing.
type Options = (Option<usize>, bool, Option<f64>, f64);

#[pyclass(frozen, module = "markova._core")]
pub struct ModelSet(pub markova::set::ModelSet);

fn measure(name: &str) -> Result<Measure> {
    match name {
        "shape" => Ok(Measure::Shape),
        "cosine" => Ok(Measure::Cosine),
        "l2" => Ok(Measure::L2),
        _ => Err(invalid(format!("the measure must be 'shape', 'cosine' or 'l2', not {name:?}"))),
    }
}

impl ModelSet {
    fn prepared(
        &self,
        (length, per_step, log_kappa, smoothing): Options,
    ) -> Result<(Comparable, Settings)> {
        let (set, words) = (
            self.0.comparable()?,
            if per_step { Some(Words::PerStep) } else { length.map(Words::Length) },
        );
        Ok((
            if smoothing == 0.0 { set } else { set.smoothed(smoothing)? },
            Settings { words, log_kappa },
        ))
    }
}

#[pymethods]
impl ModelSet {
    #[new]
    fn new(members: Vec<(String, PyRef<Model>)>) -> Self {
        let members = members.into_iter().map(|(name, model)| Member::new(name, model.0.clone()));
        Self(markova::set::ModelSet { members: members.collect() })
    }

    fn __getnewargs__(&self) -> (Vec<(String, Model)>,) {
        (self.members(),)
    }

    fn __len__(&self) -> usize {
        self.0.members.len()
    }

    #[staticmethod]
    fn load(py: Python, paths: Vec<PathBuf>) -> Result<Self> {
        detached(py, || Ok(Self(markova::set::ModelSet::load(&paths)?)))
    }

    fn save(&self, path: PathBuf, htk: bool) -> Result<()> {
        if !htk {
            return self.0.save(path).map_err(unwritten);
        }
        let text = self.0.to_htk()?.without_aliases().definitions();
        markova::io::write_atomically(path, |file| file.write_all(text.as_bytes()))
            .map_err(unwritten)
    }

    fn members(&self) -> Vec<(String, Model)> {
        self.0
            .names()
            .into_iter()
            .zip(self.0.members.iter().map(|own| Model((*own.model).clone())))
            .collect()
    }

    /// `log_inner`, `l2`, `log_l2`, `cosine`, `shape` and `kappa` of the first two.
    fn pair(&self, py: Python, options: Options) -> Result<[f64; 6]> {
        detached(py, || {
            let (set, settings) = self.prepared(options)?;
            let own =
                set.comparison(&settings)?.distance(0, 1).map_err(|error| set.named(error))?;
            Ok([own.log_inner, own.l2, own.log_l2, own.cosine, own.shape, own.kappa])
        })
    }

    fn matrix(&self, py: Python, name: &str, options: Options, verbose: bool) -> Result<Distances> {
        watched(py, verbose, |pulse| {
            let ((set, settings), done) = (self.prepared(options)?, AtomicUsize::new(0));
            let all = set.names().len() * set.names().len().saturating_sub(1) / 2;
            let progress = |pairs| {
                pulse.beat(|| {
                    format!(
                        "compared {} of {all} pairs",
                        done.fetch_add(pairs, Ordering::Relaxed) + pairs
                    )
                })
            };
            let matrix = set.comparison(&settings)?.matrix(measure(name)?, &progress);
            Ok(Distances(matrix.map_err(|error| set.named(error))?))
        })
    }

    /// Some rows of the matrix, with zeros from the diagonal on.
    fn rows<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        options: Options,
        bounds: (usize, usize),
    ) -> Result<Chances<'py>> {
        let (start, end) = bounds;
        let (rows, count): (Range<usize>, _) =
            (start..end.min(self.0.members.len()), self.0.members.len());
        let values = detached(py, || {
            let ((set, settings), measure) = (self.prepared(options)?, measure(name)?);
            let comparison = set.comparison(&settings)?;
            let cell = |cell: usize| match (start + cell / count, cell % count) {
                (a, b) if b < a => {
                    comparison.measure(b, a, measure).map_err(|error| set.named(error))
                }
                _ => Ok(0.0),
            };
            Ok((0..rows.len() * count).into_par_iter().map(cell).collect::<markova::Result<_>>()?)
        })?;
        Ok(Array2::from_shape_vec((rows.len(), count), values)
            .expect("whole rows")
            .into_pyarray(py))
    }
}

#[pyclass(frozen, module = "markova._core")]
pub struct Distances(DistanceMatrix);

#[pymethods]
impl Distances {
    #[new]
    fn new(py: Python, matrix: Matrix) -> Result<Self> {
        let matrix = matrix.as_array();
        if !matrix.is_square() || matrix.iter().any(|value| value.is_nan() || *value < 0.0) {
            return Err(invalid("distances are a square matrix of numbers from 0 up"));
        }
        detached(py, || {
            Ok(Self(DistanceMatrix::from_fn(matrix.nrows(), |a, b| Ok(matrix[[a, b]]))?))
        })
    }

    fn to_array<'py>(&self, py: Python<'py>) -> Chances<'py> {
        self.0.to_array().into_pyarray(py)
    }

    /// Each model's group.
    fn groups(&self, py: Python, count: usize, method: &str, seed: u64) -> Result<Vec<usize>> {
        detached(py, || match method {
            "medoids" => Ok(self.0.medoids(count, seed)?.groups),
            "average" => Ok(self.0.tree(Linkage::Average).cut(count)?),
            "complete" => Ok(self.0.tree(Linkage::Complete).cut(count)?),
            _ => Err(invalid(format!(
                "the method must be 'average', 'complete' or 'medoids', not {method:?}"
            ))),
        })
    }
}
