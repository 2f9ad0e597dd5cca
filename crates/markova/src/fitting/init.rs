//! Going on from a model that the user gave.

use hmm_core::{DensityId, Emission, Group};
use hmm_emissions::{Equation, Family};
use hmm_io::{Dataset, Options};

use super::{Chain, Fitter, Law, refuse, unseen};
use crate::observations::Names;
use crate::{Model, Observations, Result, Role};

impl Fitter {
    /// The model to start from, with its data.
    pub(super) fn continued(
        &self,
        init: &Model,
        data: Dataset,
        options: &Options,
    ) -> Result<(Model, Observations)> {
        let mut observations = init.observations(data, options)?;
        let mut model = init.clone();
        let data = &observations.dataset;
        self.check_agrees(init, data)?;
        if model.notes.columns.is_empty() && (data.named || self.returns.is_some()) {
            model.notes.columns = data.names().into_iter().map(str::to_owned).collect();
        }
        if model.notes.returns.is_empty() {
            let (returns, names) = (self.return_columns(data)?, data.names());
            let is_observed = |column: usize| init.roles()[column] == Role::Observed;
            let columns = (0..names.len())
                .filter(|&column| is_observed(column) && init.alphabet(column).is_none());
            let columns =
                columns.filter(|&column| returns.iter().any(|name| name == names[column]));
            model.notes.returns =
                columns.map(|column| model.notes.columns[column].clone()).collect();
        }
        let is_open = !self.search.training.regularisation.freezes(Group::Weights);
        if let Some(symbol) = model.notes.unseen_symbol.take_if(|_| is_open) {
            model.hmm = unseen::opened(&model.hmm, &data.columns, &symbol)?;
        }
        if let Family::GaussianMixture(mixtures) = model.hmm.emission() {
            let components = mixtures.component_count(DensityId(0));
            let wanted = self.emissions.components.unwrap_or(components);
            let mut mixtures =
                if wanted > components { mixtures.split(wanted)? } else { mixtures.clone() };
            if let Some(shape) =
                self.emissions.covariance.map(|covariance| covariance.shape(wanted))
            {
                mixtures = mixtures.with_shape(shape)?;
            }
            model.hmm = model.hmm.with_emission(mixtures.into())?;
        }
        if model != *init {
            // The columns are in the model's order by now, and one with two roles is there twice.
            let names = model.column_names();
            let mut data = observations.dataset;
            data.columns
                .iter_mut()
                .zip(&names)
                .for_each(|(column, name)| column.name.clone_from(name));
            observations = model.observations(data, options)?;
        }
        Ok((model, observations))
    }

    /// Refuses what the settings ask for and the model is not.
    fn check_agrees(&self, init: &Model, data: &Dataset) -> Result<()> {
        let (emission, emissions, states) =
            (init.hmm.emission(), &self.emissions, init.hmm.states());
        let inputs = |role| init.roles().into_iter().filter(|&own| own == role).count();
        let differs = |asked: usize, own: usize| asked != 0 && asked != own;
        let chain = Chain { covariates: Vec::new(), ..self.chain.clone() };
        let components = match emission {
            Family::GaussianMixture(mixtures) => Some(mixtures.component_count(DensityId(0))),
            _ => None,
        };
        let switches_so = |(_, part): &(_, &Family)| {
            let Family::Regression(model) = part else { return false };
            let Equation { form, switching, .. } = model.equation();
            let is_asked = |term| emissions.switching.contains(term);
            *form == emissions.form
                && switching.len() == emissions.switching.len()
                && switching.iter().all(is_asked)
        };
        let other_inputs = |asked: &[String], role| {
            let own = init.names_in(role);
            let is_other = |name: &String| !own.is_empty() && Names::new(&own).find(name).is_none();
            differs(asked.len(), inputs(role)) || asked.iter().any(is_other)
        };
        let faults = [
            ("--states", self.states.as_ref().is_some_and(|range| !range.contains(&states))),
            ("--state-names", differs(self.state_names.len(), states)),
            ("--emission", !self.has_laws_of(init, data)?),
            ("--ar", differs(emissions.lags, emission.lags())),
            ("--regressors", other_inputs(&emissions.regressors, Role::Regressor)),
            (
                "--switching",
                !emissions.switching.is_empty() && !emission.parts().iter().any(switches_so),
            ),
            ("--covariates", other_inputs(&self.chain.covariates, Role::Covariate)),
            ("--covariance", emissions.covariance.is_some() && components.is_none()),
            (
                "--mixtures",
                emissions
                    .components
                    .is_some_and(|asked| components.map_or(asked > 1, |own| asked < own)),
            ),
            ("--topology, --arcs, --ends, --ties or --durations", chain != Chain::default()),
        ];
        match faults.into_iter().find(|&(_, is_fault)| is_fault) {
            Some((option, _)) => refuse(format!(
                "{option} cannot change the model of --init, which has {states} states and {} emissions; leave out one or the other",
                emission.name()
            )),
            None => Ok(()),
        }
    }

    fn has_laws_of(&self, init: &Model, data: &Dataset) -> Result<bool> {
        let roles = init.roles();
        let parts = init.hmm.emission().parts();
        let families = parts
            .iter()
            .flat_map(|(columns, part)| columns.clone().map(|column| (column, part.name())));
        let observed = families.filter(|&(column, _)| roles[column] == Role::Observed);
        let (columns, laws): (Vec<_>, Vec<_>) = observed
            .map(|(column, name)| (&data.columns[column], name.parse().unwrap_or(Law::Gaussian)))
            .unzip();
        let asked = self.emissions.asked(&columns)?;
        Ok(asked.into_iter().zip(laws).all(|(asked, own)| asked.is_none_or(|asked| asked == own)))
    }
}
