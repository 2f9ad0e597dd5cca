//! Mazurenko's form of an automaton: one upper triangular M×M matrix, in which the first state is
//! the start and the last is final and silent.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, s};

use super::Automaton;
use crate::{Error, Result};

impl Automaton {
    /// Reads the paper's matrix π.
    pub fn from_paper_form(pi: ArrayView2<f64>) -> Result<Self> {
        let (m, columns) = pi.dim();
        if m != columns || m < 2 {
            return Err(Error::InvalidModel(format!(
                "the paper's matrix is square with at least 2 rows, but this is {m} × {columns}"
            )));
        }
        let stray = pi.indexed_iter().find(|&((i, j), &p)| p != 0.0 && (i > j || i == m - 1));
        if let Some(((i, j), p)) = stray {
            return Err(Error::InvalidModel(format!(
                "the paper's matrix is upper triangular with an empty last row, but entry ({i}, {j}) is {p}"
            )));
        }
        let start = Array1::from_shape_fn(m - 1, |state| f64::from(state == 0));
        Self::new(start.view(), pi.slice(s![..-1, ..-1]), Some(pi.slice(s![..-1, -1])))
    }

    /// The paper's matrix π. It fails for an automaton that has no such form.
    pub fn paper_form(&self) -> Result<Array2<f64>> {
        let refuse = |why: &str| {
            Err(Error::Unsupported(format!("the automaton has no form in the paper: {why}")))
        };
        let Some(end) = self.end() else { return refuse("it is open-ended") };
        if self.empty != 0.0 {
            return refuse("it can give the empty word");
        }
        if self.start.iter().enumerate().any(|(state, &p)| p != f64::from(state == 0)) {
            return refuse("it does not always start in its first state");
        }
        if self.arcs.iter().any(|arc| arc.from > arc.to && arc.probability > 0.0) {
            return refuse("it can move back to an earlier state");
        }
        let mut pi = Array2::zeros((self.states() + 1, self.states() + 1));
        pi.slice_mut(s![..-1, ..-1]).assign(&self.transitions());
        pi.slice_mut(s![..-1, -1]).assign(&ArrayView1::from(end));
        Ok(pi)
    }
}
