//! The usual shapes of automata, with probabilities to start training from.

use super::{Automaton, Transition};
use crate::{Error, Result, StateId};

/// The most states of a model in which every state leads to every other.
const MAX_ERGODIC_STATES: usize = 10_000;

impl Automaton {
    /// An open-ended automaton that starts anywhere, stays with probability `stay` and otherwise
    /// moves to any other state.
    pub fn ergodic(states: usize, stay: f64) -> Result<Self> {
        check_size(states, MAX_ERGODIC_STATES)?;
        let arcs = (0..states).flat_map(|from| {
            let others = (0..states).filter(move |&to| to != from);
            spread(from, if states == 1 { 1.0 } else { stay }, others, states - 1)
        });
        Self::from_arcs(vec![1.0 / states as f64; states], arcs, None)
    }

    /// An automaton that starts in its first state and ends after its last. Each state stays with
    /// probability `stay`, and otherwise moves on, passing over at most `skips` states.
    pub fn left_right(states: usize, skips: usize, stay: f64) -> Result<Self> {
        check_size(states, Self::MAX_STATES)?;
        let arcs = (0..states).flat_map(|from| {
            let next = from + 1..(from + 2).saturating_add(skips).min(states);
            spread(from, stay, next.clone(), next.len())
        });
        let only =
            |state: usize, p: f64| (0..states).map(|s| if s == state { p } else { 0.0 }).collect();
        Self::from_arcs(only(0, 1.0), arcs, Some(only(states - 1, 1.0 - stay)))
    }

    /// This automaton without its ends: each state's arcs are scaled to add up to 1, and a state
    /// that had none stays where it is.
    pub fn open_ended(&self) -> Result<Self> {
        let mut arcs = Vec::with_capacity(self.arcs.len());
        for state in self.state_ids() {
            let total: f64 = self.arcs_from(state).iter().map(|arc| arc.probability).sum();
            if total == 0.0 {
                arcs.push(Transition { from: state, to: state, probability: 1.0 });
            } else {
                let scaled =
                    |arc: &Transition| Transition { probability: arc.probability / total, ..*arc };
                arcs.extend(self.arcs_from(state).iter().map(scaled));
            }
        }
        let start = self.start.iter().map(|p| p / (1.0 - self.empty)).collect();
        Self::from_arcs(start, arcs, None)
    }
}

fn check_size(states: usize, most: usize) -> Result<()> {
    if (1..=most).contains(&states) {
        return Ok(());
    }
    Err(Error::InvalidModel(format!("{states} states were asked for; the range is 1 to {most}")))
}

/// A self-loop, and what it leaves shared among `count` targets.
fn spread(
    from: usize,
    stay: f64,
    targets: impl Iterator<Item = usize>,
    count: usize,
) -> impl Iterator<Item = Transition> {
    let moves = targets.map(move |to| (to, (1.0 - stay) / count as f64));
    moves.chain([(from, stay)]).map(move |(to, probability)| Transition {
        from: StateId::new(from),
        to: StateId::new(to),
        probability,
    })
}
