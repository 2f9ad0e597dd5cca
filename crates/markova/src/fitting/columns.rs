//! From a file's columns and the user's wishes to a family of emissions.

use std::collections::HashSet;

use gmm::Form;
use hmm_emissions::{Equation, Kind, Term};
use hmm_io::{Column, Dataset};

use super::{Covariance, Emissions, Fitter, Law, guess, refuse, sorted_names};
use crate::observations::{Encoding, Names, Observations, listed};
use crate::{Notes, Result};

/// Covariances are full by default if there are this many rows for each value that makes.
const ROWS_PER_VALUE: usize = 10;

/// The data in the order of a model that is yet to be made.
pub(super) struct Plan {
    pub observations: Observations,
    /// The family of all columns but the covariates.
    pub kind: Kind,
    /// The columns' names and returns.
    pub notes: Notes,
}

impl Fitter {
    /// `states` is about how many the model will have.
    pub(super) fn plan(&self, mut data: Dataset, states: usize) -> Result<Plan> {
        // A column with two roles was read for each.
        let mut seen: HashSet<_> = data.names().into_iter().map(str::to_owned).collect();
        data.extras.retain(|column| seen.insert(column.name.clone()));
        let returns = self.return_columns(&data)?;
        let mut remarks = Vec::new();
        let laws = self.emissions.laws(&data, &returns, &mut remarks)?;
        let angles = data.columns.iter().zip(&laws).filter(|(_, law)| **law == Law::VonMises);
        let in_degrees = angles.filter(|(column, _)| guess::are_degrees(column));
        let degrees: Vec<_> = in_degrees.map(|(column, _)| column.name.clone()).collect();
        remarks.extend(degrees.iter().map(|name| {
            format!("column {name:?} is in degrees; the model's parameters are in radians")
        }));
        let given = |names: &[String]| -> Result<Vec<Column>> {
            names.iter().map(|name| Ok(data.column(name)?.clone())).collect()
        };
        let (mut regressors, covariates) =
            (given(&self.emissions.regressors)?, given(&self.chain.covariates)?);
        let (rows, unsorted) = (data.rows(), data.names().join("\n"));
        let (mut columns, mut parts) = (Vec::new(), Vec::new());
        for (law, mut own) in grouped(std::mem::take(&mut data.columns), &laws) {
            let kind = self.emissions.kind(law, &own, rows / states)?;
            if law == Law::Gaussian {
                own.append(&mut regressors);
            }
            parts.push((kind, own.len()));
            columns.append(&mut own);
        }
        columns.extend(covariates);
        (data.columns, data.extras) = (columns, Vec::new());

        let kinds = parts.iter().flat_map(|(kind, width)| std::iter::repeat_n(Some(kind), *width));
        let wishes = data.columns.iter().zip(kinds.chain(std::iter::repeat(None)));
        let encodings = wishes.map(|(column, kind)| match kind {
            Some(Kind::Categorical(alphabet)) => Encoding::Symbols { alphabet, unseen: None },
            _ if returns.contains(&column.name) => Encoding::Returns,
            _ if degrees.contains(&column.name) => Encoding::Degrees,
            _ => Encoding::Numbers,
        });
        let encodings: Vec<_> = encodings.collect();
        // Positions are worth keeping as names only where they say more than their order does.
        let is_named =
            data.named || returns.len() + degrees.len() > 0 || data.names().join("\n") != unsorted;
        let columns = data.names().into_iter().filter(|_| is_named).map(str::to_owned).collect();
        let mut observations = Observations::new(data, &encodings)?;
        observations.notes.append(&mut remarks);
        let kind = if parts.len() == 1 { parts.remove(0).0 } else { Kind::Mixed(parts) };
        Ok(Plan {
            observations,
            kind,
            notes: Notes { columns, returns, degrees, ..Notes::default() },
        })
    }

    /// The names of the columns whose log changes are modelled.
    pub(super) fn return_columns(&self, data: &Dataset) -> Result<Vec<String>> {
        let Some(names) = &self.returns else { return Ok(Vec::new()) };
        let columns: Vec<_> = match names.is_empty() {
            true => data.columns.iter().filter(|column| column.to_numbers().is_some()).collect(),
            false => names.iter().map(|name| data.column(name)).collect::<Result<_, _>>()?,
        };
        if columns.is_empty() {
            return refuse("--returns needs a column of prices, but none holds numbers");
        }
        Ok(columns.into_iter().map(|column| column.name.clone()).collect())
    }
}

/// The columns of each family, in order of first appearance. Each column of symbols stands alone.
fn grouped(columns: Vec<Column>, laws: &[Law]) -> Vec<(Law, Vec<Column>)> {
    let mut groups: Vec<(Law, Vec<Column>)> = Vec::new();
    for (column, &law) in columns.into_iter().zip(laws) {
        match groups.iter_mut().find(|group| group.0 == law && law != Law::Categorical) {
            Some(group) => group.1.push(column),
            None => groups.push((law, vec![column])),
        }
    }
    groups
}

impl Emissions {
    /// The family that the user gave each observed column, if any.
    pub(super) fn asked(&self, columns: &[&Column]) -> Result<Vec<Option<Law>>> {
        let names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
        let has_numbers = columns.iter().any(|column| column.numbers().is_some());
        let mut laws: Vec<_> = match self.families[..] {
            [] => vec![None; columns.len()],
            [law] => {
                let own =
                    |column: &&Column| (column.numbers().is_some() || !has_numbers).then_some(law);
                columns.iter().map(own).collect()
            }
            _ if self.families.len() == columns.len() => {
                self.families.iter().copied().map(Some).collect()
            }
            _ => {
                let (given, found) = (self.families.len(), columns.len());
                return refuse(format!(
                    "--emission has {given} families for the {found} columns {}",
                    listed(&names)
                ));
            }
        };
        let places = Names::new(&names);
        for (name, law) in &self.by_column {
            let Some(place) = places.find(name) else {
                return refuse(format!(
                    "--emission names {name:?}, but the observed columns are {}",
                    listed(&names)
                ));
            };
            laws[place] = Some(*law);
        }
        Ok(laws)
    }

    /// The family of each observed column.
    fn laws(
        &self,
        data: &Dataset,
        returns: &[String],
        remarks: &mut Vec<String>,
    ) -> Result<Vec<Law>> {
        let columns: Vec<_> = data.columns.iter().collect();
        let mut laws = Vec::new();
        for (column, asked) in columns.iter().zip(self.asked(&columns)?) {
            let fault = |reason: &str| {
                hmm_io::Error::new(reason).in_column(&column.name).in_file(&data.path)
            };
            if (0..data.rows()).all(|row| column.text(row).is_none()) {
                return Err(fault("all its values are missing; leave it out with --columns").into());
            }
            let is_return = returns.contains(&column.name);
            let is_gaussian = is_return || self.wants_gaussians() && column.to_numbers().is_some();
            let (law, sign) = match asked {
                Some(Law::Categorical) if is_return => {
                    return Err(fault("symbols have no returns").into());
                }
                Some(law) => (law, None),
                None if is_gaussian => (Law::Gaussian, None),
                None => guess::law(column),
            };
            remarks.extend(sign.map(|sign| {
                format!(
                    "column {:?} holds {sign}, so its family is {}; --emission chooses another",
                    column.name,
                    law.name()
                )
            }));
            laws.push(law);
        }
        if self.wants_gaussians() && !laws.contains(&Law::Gaussian) {
            return refuse(
                "--covariance, --mixtures, --ar, --regressors and --switching are for Gaussian columns, and there is none",
            );
        }
        Ok(laws)
    }

    /// The family of some columns, of which a state has about `rows` rows.
    fn kind(&self, law: Law, columns: &[Column], rows: usize) -> Result<Kind> {
        Ok(match law {
            Law::Gaussian => self.gaussians(columns, rows)?,
            Law::Categorical => Kind::Categorical(sorted_names(&columns[0])),
            Law::Multinomial if columns.len() == 1 => {
                return refuse(
                    "a multinomial needs a column of counts for each category; one column of symbols is categorical",
                );
            }
            Law::Multinomial => Kind::Multinomial,
            Law::Poisson => Kind::Poisson,
            Law::NegativeBinomial => Kind::NegativeBinomial,
            Law::StudentT => Kind::StudentT,
            Law::Gamma => Kind::Gamma,
            Law::VonMises => Kind::VonMises,
        })
    }

    fn gaussians(&self, columns: &[Column], rows: usize) -> Result<Kind> {
        let (width, components) = (columns.len(), self.components.unwrap_or(1));
        let values = components.saturating_mul(width * (width + 3) / 2);
        // Diagonal states could follow a correlation only by multiplying.
        let is_full =
            rows / ROWS_PER_VALUE >= values || rows > width && guess::move_together(columns);
        let form = if width > 1 && is_full { Form::Full } else { Form::Diagonal };
        let covariance = self.covariance.unwrap_or(Covariance::Own(form));
        if self.is_regression() {
            return self.equation(covariance, width).map(Kind::Regression);
        }
        if components > rows.max(1) {
            return refuse(format!(
                "a state has about {rows} rows, too few for {components} Gaussians; ask for fewer --mixtures"
            ));
        }
        Ok(Kind::Gaussian { components, shape: covariance.shape(components) })
    }

    fn equation(&self, covariance: Covariance, width: usize) -> Result<Equation> {
        let asks = |term| self.switching.contains(&term);
        let fault = match covariance {
            _ if self.components.is_some_and(|count| count > 1) => {
                "a regression has one Gaussian in each state; leave out --mixtures"
            }
            _ if asks(Term::Ar) && self.lags == 0 => {
                "--switching ar needs lags; give their number with --ar"
            }
            _ if asks(Term::Coefficients) && self.regressors.is_empty() => {
                "--switching coefficients needs --regressors"
            }
            Covariance::Tied if asks(Term::Variance) => "a tied covariance cannot switch",
            Covariance::Own(Form::Spherical) if width > 1 => {
                "a regression's covariance is diagonal, full or tied"
            }
            _ => {
                let mut switching = if self.switching.is_empty() {
                    Term::ALL.to_vec()
                } else {
                    self.switching.clone()
                };
                switching.retain(|&term| term != Term::Variance || covariance != Covariance::Tied);
                let diagonal = covariance == Covariance::Own(Form::Diagonal);
                let (lags, regressors) = (self.lags, self.regressors.len());
                return Ok(Equation { lags, regressors, form: self.form, switching, diagonal });
            }
        };
        refuse(fault)
    }
}
