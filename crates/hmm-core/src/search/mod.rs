//! Fitting from nothing: short runs from many starts, the best continued.

mod choice;
mod features;
mod guess;
mod matching;
mod mend;
mod order;
mod race;
mod seed;
mod subset;

use std::ops::ControlFlow;

pub use choice::{Choice, Criteria, Criterion};

use self::race::Race;
use self::seed::Seeder;
use crate::{
    Automaton, Error, Group, Hmm, Learn, Regularisation, Report, Result, Rule, Sequences,
    StartRule, Training,
};

/// The settings of a fit that finds its own starting point.
///
/// ```
/// use hmm_core::{Automaton, Categorical, Hmm, Search, Sequences};
///
/// let symbols = Categorical::uniform(["a", "b"], 2)?;
/// let text = ["a"; 40].into_iter().chain(["b"; 40]);
/// let frames = symbols.encode(text)?;
/// let shape = Hmm::new(Automaton::ergodic(2, 0.9)?, symbols)?;
/// let found = Search::default().fit(&shape, &Sequences::single(frames.view()))?;
/// assert!(found.model.emission().table()[[1, 0]] > 0.99);
/// # Ok::<(), hmm_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search {
    /// How each run trains.
    pub training: Training,
    /// The same seed gives the same bits on any number of threads.
    pub seed: u64,
    /// How many starts to try. `None` chooses by the sizes of the model and the data.
    pub starts: Option<usize>,
    /// The groups that training starts from as the model has them, as it does for frozen ones.
    /// With [`Group::ALL`] there is a single run, from the model itself.
    pub given: Vec<Group>,
}

/// How far a [`Search`] has come.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// Short runs are being compared.
    Searching {
        /// The model's number of states.
        states: usize,
        /// How many runs are still going.
        running: usize,
    },
    /// The best of them is being continued on all the data.
    Training(&'a Report),
}

/// A caller's view of a fit, which can end it.
type Watch<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

/// The result of a [`Search`].
#[derive(Clone, Debug)]
pub struct Found<E: Learn> {
    /// The model.
    pub model: Hmm<E>,
    /// How its last run, on all the data, went.
    pub report: Report,
    /// What is needed to compare it with other models of the same data.
    pub criteria: Criteria,
    /// The rule that it was trained by.
    pub rule: Rule<E>,
}

impl Search {
    /// Fits a model with the graph, ties, dynamics, family and structural zeros of `shape`. Its
    /// other values matter only where they are [`given`](Self::given) or frozen.
    ///
    /// Rows may be [labelled](Sequences::with_labels): all, some or none. States that nothing but
    /// the data tells apart come out [in order](Hmm::ordered).
    pub fn fit<E: Learn>(&self, shape: &Hmm<E>, data: &Sequences) -> Result<Found<E>> {
        self.fit_watched(shape, data, &mut |_| ControlFlow::Continue(()))
    }

    /// As [`fit`](Self::fit). `watch` is called on this thread between updates; if it breaks, the
    /// result is the best model so far.
    pub fn fit_watched<E: Learn>(
        &self,
        shape: &Hmm<E>,
        data: &Sequences,
        watch: Watch,
    ) -> Result<Found<E>> {
        let rule = shape.rule(data, self.training.start, &self.training.regularisation)?;
        let mut flow = ControlFlow::Continue(());
        let mut watch = |progress: Progress| {
            if flow.is_continue() {
                flow = watch(progress);
            }
            flow
        };
        let first = self.first_model(shape, data, &rule, &mut watch)?;
        let watch = &mut |report: &Report| watch(Progress::Training(report));
        let fit = self.training.fit_by(&first, data, &rule, watch)?;
        let model =
            if self.may_reorder(shape, data) { fit.model.ordered(data)? } else { fit.model };
        let criteria = Criteria::new(shape, data, &rule, &fit.report);
        Ok(Found { model, report: fit.report, criteria, rule })
    }

    /// The user's regularisation, with the given groups frozen too.
    fn keeping(&self) -> Regularisation {
        let mut regularisation = self.training.regularisation.clone();
        regularisation.frozen.extend(&self.given);
        regularisation
    }

    /// Whether the states' numbers mean nothing yet.
    fn may_reorder<E: Learn>(&self, shape: &Hmm<E>, data: &Sequences) -> bool {
        labelled_rows(data) == 0 && !matching::tells_states_apart(shape, &self.keeping())
    }

    /// The model from which the last run starts.
    fn first_model<E: Learn>(
        &self,
        shape: &Hmm<E>,
        data: &Sequences,
        rule: &Rule<E>,
        watch: Watch,
    ) -> Result<Hmm<E>> {
        let keeping = self.keeping();
        if Group::ALL.iter().all(|&group| keeping.freezes(group)) || data.rows() == 0 {
            return Ok(shape.clone());
        }
        if self.starts == Some(0) {
            return Err(Error::Unsupported("a fit needs at least one start".into()));
        }
        match labelled_rows(data) {
            rows if rows == data.rows() && seed::is_table(shape) => return Ok(shape.clone()),
            rows if rows == data.rows() => return Seeder::new(shape, data, keeping)?.labelled(),
            0 if data.rows() < shape.states() => {
                return Err(Error::InvalidData(format!(
                    "{} states cannot be fitted to {} rows; ask for fewer states",
                    shape.states(),
                    data.rows()
                )));
            }
            _ => {}
        }
        match subset::of(shape, data, shape.free_parameters(rule))? {
            None => Race::new(self, &Seeder::new(shape, data, keeping)?, rule).winner(watch),
            Some(subset) => self.race_on(&subset, shape, data, rule, watch),
        }
    }

    /// The best model of a subset. What the subset lacks stays possible in it.
    fn race_on<E: Learn>(
        &self,
        subset: &Sequences,
        shape: &Hmm<E>,
        data: &Sequences,
        rule: &Rule<E>,
        watch: Watch,
    ) -> Result<Hmm<E>> {
        let regularisation = &self.training.regularisation;
        let mut rule = match regularisation.prior {
            Some(0.0) => {
                let guarded = Regularisation { prior: None, ..regularisation.clone() };
                shape.rule(data, self.training.start, &guarded)?
            }
            _ => rule.clone(),
        };
        // Pieces begin where the data does not, so they say nothing about its start.
        if rule.start != StartRule::Frozen {
            rule.start = StartRule::Counts(vec![1.0; shape.states()]);
        }
        let winner = Seeder::new(shape, subset, self.keeping())
            .and_then(|seeder| Race::new(self, &seeder, &rule).winner(watch))
            // All the data gives an error its true row or sequence.
            .map_err(|error| shape.viterbi(data).err().unwrap_or(error))?;
        let (first, found) = (shape.automaton(), winner.automaton());
        let (arcs, end) = (found.arcs().to_vec(), found.end().map(<[f64]>::to_vec));
        winner.with_automaton(Automaton::from_valid(
            first.start().to_vec(),
            arcs,
            end,
            first.empty(),
        ))
    }
}

fn labelled_rows(data: &Sequences) -> usize {
    data.labels().map_or(0, |labels| labels.iter().flatten().count())
}
