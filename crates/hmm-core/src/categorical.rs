//! Emissions over a finite alphabet.

use std::collections::HashMap;

use hmm_kernels::lookup::{add_rows, all_indices, copy_rows};
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis};
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::automaton::check_chances;
use crate::chance::{draw, reestimate};
use crate::{
    Cumulative, DensityId, Domain, Emission, Error, Group, Learn, Overlap, Parameter, Parametric,
    Product, Regularisation, Result, Sample, Sequences,
};

/// A table of symbol probabilities for each density. A frame is one symbol's position in
/// [`symbols`](Self::symbols).
///
/// Symbols are names: two models are compared by name, whatever their order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "CategoricalFile", into = "CategoricalFile")]
pub struct Categorical {
    symbols: Vec<String>,
    /// A row for each symbol, then one of masses, which is what a missing symbol scores.
    table: Array2<f64>,
    log_table: Array2<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CategoricalFile {
    symbols: Vec<String>,
    probabilities: Vec<Vec<f64>>,
}

/// How a [`Categorical`] is updated.
#[derive(Clone, Debug, PartialEq)]
pub struct CategoricalRule {
    /// Imaginary counts (densities × symbols), added to the observed ones.
    pub pseudo_counts: Array2<f64>,
    /// Whether the table keeps its values.
    pub frozen: bool,
}

impl Categorical {
    /// The weight of the default prior: this many imaginary symbols for each density, spread as in
    /// the data with one more of each symbol. No symbol's chance then falls to 0.
    pub const DEFAULT_PRIOR: f64 = 0.1;

    /// A model from its symbols and their probabilities (densities × symbols). A row may add up to
    /// less than 1. Training keeps zeros.
    pub fn new(
        symbols: impl IntoIterator<Item = impl ToString>,
        probabilities: ArrayView2<f64>,
    ) -> Result<Self> {
        let symbols: Vec<_> = symbols.into_iter().map(|symbol| symbol.to_string()).collect();
        let (densities, width) = probabilities.dim();
        if width != symbols.len() || width == 0 || densities == 0 {
            return Err(Error::InvalidModel(format!(
                "there are {} symbols, but `probabilities` is {densities} × {width}",
                symbols.len()
            )));
        }
        let mut seen = std::collections::HashSet::new();
        if let Some(symbol) = symbols.iter().find(|&symbol| !seen.insert(symbol)) {
            return Err(Error::InvalidModel(format!("the symbol {symbol:?} is listed twice")));
        }
        for (density, row) in probabilities.outer_iter().enumerate() {
            check_chances(row.iter().copied(), || {
                format!("the symbol probabilities of state {density}")
            })?;
        }
        Ok(Self::from_checked(symbols, probabilities))
    }

    /// A model in which every symbol is equally likely, to start training from.
    pub fn uniform(
        symbols: impl IntoIterator<Item = impl ToString>,
        densities: usize,
    ) -> Result<Self> {
        let symbols: Vec<_> = symbols.into_iter().collect();
        let table = Array2::from_elem((densities, symbols.len()), 1.0 / symbols.len() as f64);
        Self::new(symbols, table.view())
    }

    fn from_checked(symbols: Vec<String>, probabilities: ArrayView2<f64>) -> Self {
        let masses: Vec<f64> = probabilities.outer_iter().map(|row| row.iter().sum()).collect();
        let table =
            Array2::from_shape_fn((symbols.len() + 1, masses.len()), |(symbol, density)| {
                *probabilities.get((density, symbol)).unwrap_or(&masses[density])
            });
        Self { symbols, log_table: table.mapv(f64::ln), table }
    }

    /// The alphabet.
    pub fn symbols(&self) -> &[String] {
        &self.symbols
    }

    /// The probabilities, densities × symbols.
    pub fn table(&self) -> ArrayView2<'_, f64> {
        self.table.slice(ndarray::s![..-1, ..]).reversed_axes()
    }

    /// A word as a column of frames. It fails on a symbol outside the alphabet.
    pub fn encode(&self, word: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Array2<f64>> {
        let positions = self.positions();
        let codes = word.into_iter().enumerate().map(|(row, symbol)| {
            let symbol = symbol.as_ref();
            positions.get(symbol).map(|&position| position as f64).ok_or_else(|| Error::Value {
                row,
                column: 0,
                reason: format!("the model does not know the symbol {symbol:?}"),
            })
        });
        Ok(codes.collect::<Result<Array1<_>>>()?.insert_axis(Axis(1)))
    }

    fn positions(&self) -> HashMap<&str, usize> {
        self.symbols
            .iter()
            .enumerate()
            .map(|(position, symbol)| (symbol.as_str(), position))
            .collect()
    }

    /// The other model's probabilities of this one's symbols (densities × symbols).
    fn aligned(&self, other: &Self) -> Array2<f64> {
        let positions = other.positions();
        let mut table = Array2::zeros((other.densities(), self.symbols.len()));
        for (symbol, mut column) in self.symbols.iter().zip(table.columns_mut()) {
            if let Some(&position) = positions.get(symbol.as_str()) {
                column.assign(&other.table.row(position));
            }
        }
        table
    }
}

fn flat<'a>(block: ArrayView2<'a, f64>) -> &'a [f64] {
    block.to_slice().expect("blocks are contiguous")
}

fn look_up(table: &Array2<f64>, frames: ArrayView2<f64>, out: ArrayViewMut2<f64>) {
    copy_rows(
        flat(table.view()),
        table.ncols(),
        flat(frames),
        out.into_slice().expect("blocks are contiguous"),
    );
}

impl Emission for Categorical {
    fn densities(&self) -> usize {
        self.table.ncols()
    }

    fn columns(&self) -> usize {
        1
    }

    fn log_scores(&self, frames: ArrayView2<f64>, scores: ArrayViewMut2<f64>) {
        look_up(&self.log_table, frames, scores);
    }

    fn probabilities(&self, frames: ArrayView2<f64>, probabilities: ArrayViewMut2<f64>) -> bool {
        look_up(&self.table, frames, probabilities);
        true
    }

    fn check(&self, frames: ArrayView2<f64>) -> Result<()> {
        let (codes, count) = (flat(frames), self.symbols.len());
        if all_indices(codes, count) {
            return Ok(());
        }
        let row = codes.iter().take_while(|&&code| all_indices(&[code], count)).count();
        let reason =
            format!("{} is not a symbol: they are numbered 0 to {}", codes[row], count - 1);
        Err(Error::Value { row, column: 0, reason })
    }

    fn mass(&self, density: DensityId) -> f64 {
        self.table[[self.symbols.len(), density.index()]]
    }
}

impl Sample for Categorical {
    fn sample(&self, density: DensityId, frame: &mut [f64], rng: &mut dyn Rng) {
        let chances =
            self.table.column(density.index()).into_iter().copied().take(self.symbols.len());
        frame[0] = draw(chances, self.mass(density), rng).map_or(f64::NAN, |symbol| symbol as f64);
    }

    fn alphabet(&self, _column: usize) -> Option<&[String]> {
        Some(&self.symbols)
    }
}

impl Cumulative for Categorical {
    fn cumulative(
        &self,
        _density: DensityId,
        _frame: &[f64],
        _column: usize,
    ) -> Option<(f64, f64)> {
        None
    }
}

impl Learn for Categorical {
    type Rule = CategoricalRule;

    fn rule(&self, data: &Sequences, regularisation: &Regularisation) -> Result<CategoricalRule> {
        let mut counts = Array1::<f64>::ones(self.symbols.len());
        for code in data.frames().column(0).iter().filter(|code| **code >= 0.0) {
            if let Some(count) = counts.get_mut(*code as usize) {
                *count += 1.0;
            }
        }
        let weight = regularisation.prior.unwrap_or(Self::DEFAULT_PRIOR) / counts.sum();
        let pseudo_counts = self.table().mapv(|p| if p > 0.0 { weight } else { 0.0 }) * counts;
        Ok(CategoricalRule { pseudo_counts, frozen: regularisation.freezes(Group::Weights) })
    }

    fn sums(&self) -> usize {
        self.table.len()
    }

    fn accumulate(&self, frames: ArrayView2<f64>, posteriors: ArrayView2<f64>, sums: &mut [f64]) {
        add_rows(sums, self.densities(), flat(frames), flat(posteriors));
    }

    fn update(&self, sums: &[f64], rule: &CategoricalRule) -> Result<Self> {
        let mut table = self.table().as_standard_layout().into_owned();
        if !rule.frozen {
            for (density, (row, prior)) in
                table.outer_iter_mut().zip(rule.pseudo_counts.outer_iter()).enumerate()
            {
                let observed = sums[density..].iter().step_by(self.densities());
                let counts = observed.zip(prior).map(|(count, imagined)| count + imagined);
                reestimate(row.into_slice().expect("rows are contiguous"), counts);
            }
        }
        Ok(Self::from_checked(self.symbols.clone(), table.view()))
    }

    fn log_prior(&self, rule: &CategoricalRule) -> f64 {
        let logs = self.log_table.slice(ndarray::s![..-1, ..]).reversed_axes();
        rule.pseudo_counts
            .iter()
            .zip(logs)
            .filter(|(count, _)| **count > 0.0)
            .map(|(count, log)| count * log)
            .sum()
    }
}

impl Parametric for Categorical {
    fn parameters(&self) -> Vec<Parameter> {
        let parameter = |(density, row): (usize, ndarray::ArrayView1<f64>)| Parameter {
            name: "probability".into(),
            group: Group::Weights,
            owner: Some(DensityId::new(density)),
            domain: Domain::Simplex,
            columns: Vec::new(),
            values: row.to_vec(),
        };
        self.table().outer_iter().enumerate().map(parameter).collect()
    }

    fn with_parameters(&self, parameters: &[Parameter]) -> Result<Self> {
        let probabilities = parameters.iter().map(|parameter| parameter.values.clone()).collect();
        CategoricalFile { symbols: self.symbols.clone(), probabilities }.try_into()
    }

    fn select(&self, owners: &[DensityId]) -> Result<Self> {
        let rows: Vec<_> = owners.iter().map(|owner| owner.index()).collect();
        Self::new(&self.symbols, self.table().select(Axis(0), &rows).view())
    }
}

impl Overlap for Categorical {
    fn log_overlaps(&self, other: &Self) -> Result<Array2<f64>> {
        let overlaps = if self.symbols == other.symbols {
            self.table().dot(&other.table().t())
        } else {
            self.table().dot(&self.aligned(other).t())
        };
        Ok(overlaps.mapv_into(f64::ln))
    }
}

impl Product for Categorical {
    fn product(&self, other: &Self, log_kappa: f64) -> Result<Self> {
        let (first, second, m) =
            (self.table(), self.aligned(other) / log_kappa.exp(), other.densities());
        let table =
            Array2::from_shape_fn((self.densities() * m, self.symbols.len()), |(pair, symbol)| {
                first[[pair / m, symbol]] * second[[pair % m, symbol]]
            });
        Self::new(&self.symbols, table.view())
    }
}

impl From<Categorical> for CategoricalFile {
    fn from(model: Categorical) -> Self {
        let probabilities = model.table().outer_iter().map(|row| row.to_vec()).collect();
        Self { symbols: model.symbols, probabilities }
    }
}

impl TryFrom<CategoricalFile> for Categorical {
    type Error = Error;

    fn try_from(CategoricalFile { symbols, probabilities }: CategoricalFile) -> Result<Self> {
        if let Some(state) = probabilities.iter().position(|row| row.len() != symbols.len()) {
            return Err(Error::InvalidModel(format!(
                "there are {} symbols, but state {state} has {} probabilities",
                symbols.len(),
                probabilities[state].len()
            )));
        }
        let table = Array2::from_shape_fn((probabilities.len(), symbols.len()), |(i, j)| {
            probabilities[i][j]
        });
        Self::new(symbols, table.view())
    }
}
