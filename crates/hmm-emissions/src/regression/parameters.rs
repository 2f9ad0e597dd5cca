//! A regression's parameters as a list.

use hmm_core::{DensityId, Domain, Parameter, Parametric, Result};

use super::{Regression, Term};

impl Regression {
    /// Each state's own terms, and then the shared ones.
    fn listed_terms(&self) -> impl Iterator<Item = (Option<usize>, Term)> {
        let owners = (0..self.regimes.len()).map(Some).chain([None]);
        let all = owners.flat_map(|owner| Term::ALL.map(|term| (owner, term)));
        all.filter(|(owner, term)| owner.is_some() == self.equation.switches(*term))
    }

    /// `ar2` is the second lag, and `ar2[1]` that of the first of several responses.
    fn column_name(&self, term: Term, column: usize) -> String {
        let (lag, response) = (column / self.responses() + 1, column % self.responses() + 1);
        match term {
            Term::Ar if self.responses() == 1 => format!("ar{lag}"),
            Term::Ar => format!("ar{lag}[{response}]"),
            Term::Coefficients => format!("coefficient{}", column + 1),
            Term::Level | Term::Variance => self.equation.name(term).into(),
        }
    }
}

/// Each column of a term is a parameter, with a value for each response.
impl Parametric for Regression {
    fn parameters(&self) -> Vec<Parameter> {
        let mut list = Vec::new();
        for (owner, term) in self.listed_terms() {
            let matrix = self.regimes[owner.unwrap_or(0)].term(term);
            let parameter = |column, domain, values| Parameter {
                name: self.column_name(term, column),
                group: term.group(),
                owner: owner.map(DensityId::new),
                domain,
                columns: (0..self.responses()).collect(),
                values,
            };
            match term {
                Term::Variance if self.equation.diagonal => {
                    list.push(parameter(0, Domain::Positive, matrix.diag().to_vec()));
                }
                Term::Variance => {
                    list.push(parameter(0, Domain::Covariance, matrix.flatten().to_vec()));
                }
                _ => list.extend(
                    (0..matrix.ncols())
                        .map(|k| parameter(k, Domain::Real, matrix.column(k).to_vec())),
                ),
            }
        }
        list
    }

    fn with_parameters(&self, parameters: &[Parameter]) -> Result<Self> {
        let mut values = parameters.iter().flat_map(|parameter| parameter.values.iter().copied());
        let mut next = |x: &mut f64| *x = values.next().unwrap_or(f64::NAN);
        let mut regimes = self.regimes.clone();
        for (owner, term) in self.listed_terms() {
            let mut matrix = self.regimes[0].term(term).clone();
            match term {
                Term::Variance if self.equation.diagonal => {
                    matrix.diag_mut().iter_mut().for_each(&mut next)
                }
                _ => matrix.view_mut().reversed_axes().iter_mut().for_each(&mut next),
            }
            let owners = owner.map_or(0..regimes.len(), |state| state..state + 1);
            regimes[owners].iter_mut().for_each(|regime| regime.term_mut(term).assign(&matrix));
        }
        Self::assemble(self.equation.clone(), regimes, self.centre.clone())
    }

    fn select(&self, owners: &[DensityId]) -> Result<Self> {
        let regimes = owners.iter().map(|owner| self.regimes[owner.index()].clone()).collect();
        Self::new(self.equation.clone(), regimes)?.with_centre(self.centre.to_vec())
    }
}
