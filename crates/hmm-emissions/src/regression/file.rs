//! The saved form of a regression. A term stands in `shared` or in every state, and that alone says
//! whether it switches.

use hmm_core::{Error, Result};
use ndarray::{Array2, Axis, aview1};
use serde::{Deserialize, Serialize};

use super::{Equation, Form, Regime, Regression, Term};
use crate::table::{from_rows, rows};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    states: Vec<Terms>,
    #[serde(default, skip_serializing_if = "Terms::is_empty")]
    shared: Terms,
    #[serde(skip_serializing_if = "Option::is_none")]
    centre: Option<Vec<f64>>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Terms {
    #[serde(skip_serializing_if = "Option::is_none")]
    intercept: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mean: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ar: Option<Vec<Vec<f64>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    coefficients: Option<Vec<Vec<f64>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    variance: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    covariance: Option<Vec<Vec<f64>>>,
}

impl Terms {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The terms of a regime that switch, or those that do not.
    fn new(equation: &Equation, regime: &Regime, switching: bool) -> Self {
        let get = |term| {
            (equation.has(term) && equation.switches(term) == switching).then(|| regime.term(term))
        };
        let matrix = |term| get(term).map(|matrix| rows(matrix.view()));
        let level = || get(Term::Level).map(|level| level.column(0).to_vec());
        Self {
            intercept: level().filter(|_| equation.form == Form::Intercept),
            mean: level().filter(|_| equation.form == Form::Mean),
            ar: matrix(Term::Ar),
            coefficients: matrix(Term::Coefficients),
            variance: get(Term::Variance).filter(|_| equation.diagonal).map(|m| m.diag().to_vec()),
            covariance: matrix(Term::Variance).filter(|_| !equation.diagonal),
        }
    }

    /// One term's matrix, if it stands here.
    fn matrix(&self, term: Term) -> Result<Option<Array2<f64>>> {
        let column = |values: &Vec<f64>| Ok(aview1(values).insert_axis(Axis(1)).to_owned());
        let table =
            |rows: &Option<Vec<Vec<f64>>>, name| rows.as_ref().map(|rows| from_rows(rows, name));
        match term {
            Term::Level => self.intercept.as_ref().or(self.mean.as_ref()).map(column),
            Term::Ar => table(&self.ar, "`ar`"),
            Term::Coefficients => table(&self.coefficients, "`coefficients`"),
            Term::Variance => match &self.variance {
                Some(variance) if variance.len() > Regression::MAX_INPUTS => Some(Err(invalid(
                    format!("it has over {} responses, the limit", Regression::MAX_INPUTS),
                ))),
                Some(variance) => Some(Ok(Array2::from_diag(&aview1(variance)))),
                None => table(&self.covariance, "`covariance`"),
            },
        }
        .transpose()
    }
}

fn invalid(message: String) -> Error {
    Error::InvalidModel(message)
}

impl From<Regression> for File {
    fn from(Regression { equation, regimes, centre, .. }: Regression) -> Self {
        Self {
            states: regimes.iter().map(|regime| Terms::new(&equation, regime, true)).collect(),
            shared: Terms::new(&equation, &regimes[0], false),
            centre: Some(centre.to_vec()),
        }
    }
}

impl File {
    /// Whether the first of two fields is used. Exactly one of them must be.
    fn choose(&self, used: impl Fn(&Terms) -> [bool; 2], names: &str) -> Result<bool> {
        let any = |k: usize| self.states.iter().chain([&self.shared]).any(|terms| used(terms)[k]);
        if any(0) == any(1) {
            return Err(invalid(format!("a regression needs {names}, and not both")));
        }
        Ok(any(0))
    }

    /// The equation, but for its sizes.
    fn equation(&self) -> Result<Equation> {
        let level = |terms: &Terms| [terms.mean.is_some(), terms.intercept.is_some()];
        let noise = |terms: &Terms| [terms.variance.is_some(), terms.covariance.is_some()];
        let form =
            if self.choose(level, "`mean` or `intercept`")? { Form::Mean } else { Form::Intercept };
        let diagonal = self.choose(noise, "`variance` or `covariance`")?;
        Ok(Equation { form, diagonal, switching: Vec::new(), ..Equation::default() })
    }
}

impl TryFrom<File> for Regression {
    type Error = Error;

    fn try_from(file: File) -> Result<Self> {
        let mut equation = file.equation()?;
        let mut regimes = vec![Regime::standard(&equation, 0); file.states.len()];
        for term in Term::ALL {
            let own = file.states.iter().map(|terms| terms.matrix(term));
            let (own, shared) = (own.collect::<Result<Vec<_>>>()?, file.shared.matrix(term)?);
            if own.iter().any(Option::is_some) {
                if own.contains(&None) || shared.is_some() {
                    let name = equation.name(term);
                    return Err(invalid(format!(
                        "`{name}` must be in every state, or in `shared` alone"
                    )));
                }
                equation.switching.push(term);
            }
            for (regime, own) in regimes.iter_mut().zip(own) {
                let absent = || Array2::zeros((regime.level.nrows(), 0));
                *regime.term_mut(term) = own.or_else(|| shared.clone()).unwrap_or_else(absent);
            }
        }
        if let Some(first) = regimes.first() {
            equation.lags = first.ar.ncols().div_ceil(first.level.nrows().max(1));
            equation.regressors = first.coefficients.ncols();
        }
        let model = Self::new(equation, regimes)?;
        file.centre.into_iter().try_fold(model, Self::with_centre)
    }
}
