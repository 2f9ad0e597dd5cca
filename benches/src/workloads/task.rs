//! The four classic operations, through Markova's public calls.

use anyhow::Result;
use markova::{Alignment, Hmm, Learn, Regularisation, Rule, Sequences, Start};

/// One of the four classic operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The log-likelihood.
    Forward,
    /// The best paths.
    Viterbi,
    /// The states' posteriors.
    Posteriors,
    /// One step of Baum-Welch training.
    Step,
}

impl Operation {
    /// Each, with the name by which tables and the peers' drivers know it.
    pub const ALL: [(&str, Self); 4] = [
        ("forward", Self::Forward),
        ("Viterbi", Self::Viterbi),
        ("posteriors", Self::Posteriors),
        ("EM step", Self::Step),
    ];
}

/// Markova's side of a workload.
pub trait Task: Sync {
    /// Runs an operation through the public call, with default settings.
    fn run(&self, operation: Operation);

    /// A number from the operation's result on which every library should agree: the
    /// log-likelihood, the sum of the path, the first state's occupancy, or the trace of the new
    /// transitions.
    fn answer(&self, operation: Operation) -> Result<f64>;
}

struct Drawn<E: Learn> {
    model: Hmm<E>,
    data: Sequences<'static>,
    rule: Rule<E>,
}

pub(super) fn task<E: Learn + 'static>(
    model: Hmm<E>,
    data: Sequences<'static>,
) -> Result<Box<dyn Task>> {
    let rule = model.rule(&data, Start::default(), &Regularisation::default())?;
    Ok(Box::new(Drawn { model, data, rule }))
}

impl<E: Learn> Drawn<E> {
    fn step(&self, rule: &Rule<E>) -> Result<Hmm<E>, markova::HmmError> {
        self.model.update(&self.model.statistics(&self.data, Alignment::Soft)?, rule)
    }
}

impl<E: Learn> Task for Drawn<E> {
    fn run(&self, operation: Operation) {
        use std::hint::black_box;
        let (model, data) = black_box((&self.model, &self.data));
        assert!(match operation {
            Operation::Forward => black_box(&model.log_likelihood(data)).is_ok(),
            Operation::Viterbi => black_box(&model.viterbi(data)).is_ok(),
            Operation::Posteriors => black_box(&model.posteriors(data)).is_ok(),
            Operation::Step => black_box(&self.step(&self.rule)).is_ok(),
        });
    }

    fn answer(&self, operation: Operation) -> Result<f64> {
        let Self { model, data, .. } = self;
        Ok(match operation {
            Operation::Forward => model.log_likelihood(data)?,
            Operation::Viterbi => model.viterbi(data)?.states.iter().map(|s| f64::from(s.0)).sum(),
            Operation::Posteriors => model.posteriors(data)?.probabilities.column(0).sum(),
            Operation::Step => {
                let plain = model.rule(data, Start::Free, &Regularisation::none())?;
                self.step(&plain)?.automaton().transitions().diag().sum()
            }
        })
    }
}
