//! The states of phones, words and silence, and the chances of moving between them.

use hmm_core::{Automaton, Result, StateId, Transition};
use ndarray::Array2;

use crate::{Alignment, Phone, Phones};

const PHONE_STATES: usize = 3;
const SILENCE_STATES: usize = 5;
/// The chance of staying in a state, before training.
const STAY: f64 = 0.7;

pub(super) fn phone() -> Result<Automaton> {
    Automaton::left_right(PHONE_STATES, 0, STAY)
}

/// A word may skip states, since it can be said in half its usual time.
pub(super) fn word(states: usize) -> Result<Automaton> {
    Automaton::left_right(states, 1, STAY)
}

/// Silence passes among its inner states in any order, as a room's noises come in none.
pub(super) fn silence() -> Result<Automaton> {
    let last = SILENCE_STATES - 1;
    let transitions = Array2::from_shape_fn((SILENCE_STATES, SILENCE_STATES), |(from, to)| {
        let onward = from < last && to > 0 && (from > 0 || to < last);
        if from == to { STAY } else { f64::from(onward) * (1.0 - STAY) / (last - 1) as f64 }
    });
    let only = |state: usize, p: f64| Array2::<f64>::eye(SILENCE_STATES).row(state).mapv(|x| x * p);
    Automaton::new(only(0, 1.0).view(), transitions.view(), Some(only(last, 1.0 - STAY).view()))
}

/// The phones with the transitions that some alignments took, and one more use of each.
pub(super) fn reestimated<'a>(
    phones: &Phones,
    alignments: impl Iterator<Item = &'a Alignment>,
) -> Result<Phones> {
    // Each phone's counts have a last column for leaving it.
    let table = |phone: &Phone| Array2::<f64>::ones((phone.trees.len(), phone.trees.len() + 1));
    let mut counts: Vec<_> = phones.all().iter().map(table).collect();
    for alignment in alignments {
        for aligned in alignment.phones() {
            let (counts, states) =
                (&mut counts[aligned.phone.index()], &alignment.states[aligned.frames.clone()]);
            let targets = states.iter().skip(1).map(|state| state.index()).chain([counts.nrows()]);
            states.iter().zip(targets).for_each(|(from, to)| counts[[from.index(), to]] += 1.0);
        }
    }
    let reestimate = |(phone, counts): (&Phone, Array2<f64>)| {
        let (old, leave) = (&phone.automaton, counts.nrows());
        let count = |from: StateId, to: usize| counts[[from.index(), to]];
        let leaving = |from: StateId| {
            f64::from(old.end().is_some_and(|end| end[from.index()] > 0.0)) * count(from, leave)
        };
        let total = |from: StateId| {
            leaving(from)
                + old.arcs_from(from).iter().map(|arc| count(from, arc.to.index())).sum::<f64>()
        };
        let arcs = old.arcs().iter().map(|&arc| Transition {
            probability: count(arc.from, arc.to.index()) / total(arc.from),
            ..arc
        });
        let end = old.state_ids().map(|state| leaving(state) / total(state)).collect();
        Ok(Phone {
            automaton: Automaton::from_arcs(old.start().to_vec(), arcs, Some(end))?,
            ..phone.clone()
        })
    };
    Phones::new(
        phones.all().iter().zip(counts).map(reestimate).collect::<Result<_>>()?,
        phones.silence(),
    )
}
