//! Which states lead to which, and where a long run spends its time.

use hmm_kernels::stochastic::Eliminated;
use ndarray::Array1;

use super::Automaton;
use crate::{Error, Result};

/// The stationary distribution takes cubic time and square memory.
const MOST_STATIONARY_STATES: usize = 4096;

impl Automaton {
    /// Marks every state that a marked one leads to or, going `backward`, that leads to one.
    pub(crate) fn spread(&self, mut marked: Vec<bool>, backward: bool) -> Vec<bool> {
        let mut neighbours = vec![Vec::new(); self.states()];
        for (from, to, _) in self.arcs.iter().map(|arc| arc.entry()).filter(|&(_, _, p)| p > 0.0) {
            let (from, to) = if backward { (to, from) } else { (from, to) };
            neighbours[from].push(to);
        }
        let mut open: Vec<_> = (0..self.states()).filter(|&state| marked[state]).collect();
        while let Some(state) = open.pop() {
            for &next in &neighbours[state] {
                if !std::mem::replace(&mut marked[next], true) {
                    open.push(next);
                }
            }
        }
        marked
    }

    fn spread_from(&self, state: usize, backward: bool) -> Vec<bool> {
        self.spread((0..self.states()).map(|other| other == state).collect(), backward)
    }

    /// Whether every state leads to every other.
    pub(crate) fn is_irreducible(&self) -> bool {
        [false, true].into_iter().all(|backward| !self.spread_from(0, backward).contains(&false))
    }

    /// The long-run share of steps in each state, for an open-ended automaton that has only one
    /// such distribution. A run that hangs does not count: each row is scaled to add up to 1.
    pub fn stationary(&self) -> Result<Array1<f64>> {
        let refuse = |why: &str| {
            Err(Error::Unsupported(format!("there is no stationary distribution: {why}")))
        };
        if self.end.is_some() {
            return refuse("the model ends");
        }
        if self.states() > MOST_STATIONARY_STATES {
            return refuse(&format!("it is found only for up to {MOST_STATIONARY_STATES} states"));
        }
        // Moving on to a state that does not lead back ends in a class that is never left.
        let mut root = 0;
        let recurrent = loop {
            let (ahead, behind) = (self.spread_from(root, false), self.spread_from(root, true));
            match (0..self.states()).rfind(|&state| ahead[state] && !behind[state]) {
                Some(state) => root = state,
                None if behind.contains(&false) => {
                    return refuse("it depends on where the model starts");
                }
                None => break ahead,
            }
        };
        let kept: Vec<_> = (0..self.states()).filter(|&state| recurrent[state]).collect();
        let matrix = self
            .open_ended()?
            .transitions()
            .select(ndarray::Axis(0), &kept)
            .select(ndarray::Axis(1), &kept);
        let (mut values, mut among_kept) = (matrix.into_flat().to_vec(), vec![0.0; kept.len()]);
        Eliminated::new(&mut values, kept.len()).stationary(&mut among_kept);
        let mut shares = Array1::zeros(self.states());
        kept.into_iter().zip(among_kept).for_each(|(state, share)| shares[state] = share);
        Ok(shares)
    }
}
