//! Searches in a graph: what can be reached, and an order that follows the arcs.

use std::collections::VecDeque;

use hmm_core::{Automaton, StateId};

use super::Arc;

/// The fewest moves that lead to each state from the start, through `usable` states only.
pub(crate) fn depths(automaton: &Automaton, usable: &dyn Fn(usize) -> bool) -> Vec<Option<usize>> {
    let mut depths = vec![None; automaton.states()];
    let starts = automaton.start().iter().enumerate().filter(|(_, chance)| **chance > 0.0);
    let mut queue: VecDeque<_> = starts.map(|(state, _)| (state, 0)).collect();
    while let Some((state, depth)) = queue.pop_front() {
        if depths[state].is_none() && usable(state) {
            depths[state] = Some(depth);
            let arcs = automaton.arcs_from(StateId::new(state)).iter();
            let targets = arcs.filter(|arc| arc.probability > 0.0).map(|arc| arc.to.index());
            queue.extend(targets.filter(|&to| depths[to].is_none()).map(|to| (to, depth + 1)));
        }
    }
    depths
}

/// Depth-first searches that visit no state twice.
pub(super) struct Search {
    neighbours: Vec<Vec<usize>>,
    seen: Vec<bool>,
}

impl Search {
    pub fn new(states: usize, links: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut neighbours = vec![Vec::new(); states];
        links.for_each(|(from, to)| neighbours[from].push(to));
        Self { neighbours, seen: vec![false; states] }
    }

    /// The states newly reached from the roots, each after all that were found from it.
    pub fn post_order(&mut self, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let (mut order, mut path) = (Vec::new(), Vec::new());
        let mut roots = roots.into_iter();
        loop {
            let next = match path.last() {
                Some(&state) => Vec::pop(&mut self.neighbours[state]),
                None => roots.next(),
            };
            match next {
                Some(state) if std::mem::replace(&mut self.seen[state], true) => {}
                Some(state) => path.push(state),
                None if path.is_empty() => return order,
                None => order.extend(path.pop()),
            }
        }
    }
}

/// The strongly connected components reached from the roots, by Kosaraju's method. Arcs between
/// components lead forward, and within one only those that close a cycle lead back.
pub(super) fn components(states: usize, arcs: &[Arc], roots: &[usize]) -> Vec<Vec<usize>> {
    let mut forward = Search::new(states, arcs.iter().map(|arc| (arc.from, arc.to)));
    let mut order = forward.post_order(roots.iter().copied());
    order.reverse();
    let mut rank = vec![0; states];
    order.iter().enumerate().for_each(|(position, &state)| rank[state] = position);
    let reached = arcs.iter().filter(|arc| forward.seen[arc.from]);
    let mut backward = Search::new(states, reached.map(|arc| (arc.to, arc.from)));
    let found = order.iter().map(|&root| backward.post_order([root]));
    let mut components: Vec<_> = found.filter(|component| !component.is_empty()).collect();
    components.iter_mut().for_each(|component| component.sort_by_key(|&state| rank[state]));
    components
}
