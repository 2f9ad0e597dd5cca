//! An automaton made ready for comparison: trimmed, and numbered along its arcs.

mod arcs;
mod order;

use std::ops::Range;
use std::sync::OnceLock;

use hmm_core::Automaton;
use hmm_kernels::wide::Wide;
use ndarray::Array2;

pub(crate) use arcs::{Arc, Arcs, step};
pub(crate) use order::depths;
use order::{Search, components};

/// In a component with more arcs than this for each state, following them in order costs more
/// than the matrix products that it would save.
const MOST_ORDERED_ARCS: usize = 16;

/// Transitions with the self-loops set apart, since those are summed in closed form.
#[derive(Debug)]
pub(crate) struct Moves {
    pub stay: Vec<Wide>,
    pub onward: Arcs,
}

impl Moves {
    fn new(states: usize, arcs: impl Iterator<Item = Arc> + Clone) -> Self {
        let mut stay = vec![Wide::ZERO; states];
        for arc in arcs.clone().filter(|arc| arc.from == arc.to) {
            stay[arc.to] = Wide::new(arc.chance);
        }
        Self { stay, onward: Arcs::new(states, arcs.filter(|arc| arc.from != arc.to)) }
    }
}

/// A strongly connected component. Its own arcs number its states from 0.
#[derive(Debug)]
pub(crate) struct Component {
    pub states: Range<usize>,
    /// The arcs that enter from earlier components, with sources numbered as in the whole graph.
    pub entries: Vec<Vec<(usize, Wide)>>,
    /// Its own arcs, which are `ordered` and `lagged` together.
    pub all: Arcs,
    /// Arcs that close no cycle but a self-loop, so that one sweep follows them all.
    pub ordered: Arcs,
    /// `ordered`, laid out for that sweep.
    pub moves: Moves,
    /// The rest, which an iteration takes one at a time.
    pub lagged: Arcs,
}

impl Component {
    /// `arcs` are all those that end in `states`.
    fn new(states: Range<usize>, arcs: &[Arc]) -> Self {
        let (first, size) = (states.start, states.len());
        let (mut entries, mut own) = (vec![Vec::new(); size], Vec::new());
        for arc in arcs {
            match arc.from.checked_sub(first) {
                Some(from) => own.push(Arc { from, to: arc.to - first, chance: arc.chance }),
                None => entries[arc.to - first].push((arc.from, Wide::new(arc.chance))),
            }
        }
        let sparse = own.len() <= MOST_ORDERED_ARCS * size;
        let in_order = |arc: &Arc| arc.from == arc.to || (sparse && arc.from < arc.to);
        let (ordered, lagged): (Vec<_>, Vec<_>) = own.iter().copied().partition(in_order);
        Self {
            states,
            entries,
            all: Arcs::new(size, own),
            moves: Moves::new(size, ordered.iter().copied()),
            ordered: Arcs::new(size, ordered),
            lagged: Arcs::new(size, lagged),
        }
    }
}

/// The states of an automaton that lie on a path from a start to an end.
#[derive(Debug)]
pub(crate) struct Graph {
    /// Each state's number in the automaton.
    pub origin: Vec<usize>,
    /// The states that can come first, with their chances.
    pub starts: Vec<(usize, Wide)>,
    /// The states that can come last. In an open-ended automaton all can, with chance 1.
    pub ends: Vec<(usize, Wide)>,
    pub moves: Moves,
    /// Ordered by target.
    arcs: Vec<Arc>,
    sizes: Vec<usize>,
    all: OnceLock<Arcs>,
    matrix: OnceLock<Array2<f64>>,
    components: OnceLock<Vec<Component>>,
}

/// The direction in which a graph reads words.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Forward,
    Backward,
}

impl Graph {
    /// Keeps the `usable` states that can be reached and can finish.
    pub fn new(
        automaton: &Automaton,
        usable: &dyn Fn(usize) -> bool,
        direction: Direction,
    ) -> Self {
        let states = automaton.states();
        let mut start = automaton.start().to_vec();
        let mut end = automaton.end().map_or_else(|| vec![1.0; states], <[f64]>::to_vec);
        let mut arcs: Vec<_> = (automaton.arcs().iter())
            .map(|arc| Arc { from: arc.from.index(), to: arc.to.index(), chance: arc.probability })
            .filter(|arc| arc.chance > 0.0 && usable(arc.from) && usable(arc.to))
            .collect();
        if direction == Direction::Backward {
            std::mem::swap(&mut start, &mut end);
            arcs.iter_mut().for_each(|arc| std::mem::swap(&mut arc.from, &mut arc.to));
        }
        let mut finishes = vec![false; states];
        let lasts = (0..states).filter(|&state| end[state] > 0.0 && usable(state));
        let mut backward = Search::new(states, arcs.iter().map(|arc| (arc.to, arc.from)));
        backward.post_order(lasts).into_iter().for_each(|state| finishes[state] = true);
        arcs.retain(|arc| finishes[arc.to]);
        let roots: Vec<_> = (0..states).filter(|&s| start[s] > 0.0 && finishes[s]).collect();
        Self::renumbered(components(states, &arcs, &roots), &arcs, &start, &end)
    }

    fn renumbered(components: Vec<Vec<usize>>, arcs: &[Arc], start: &[f64], end: &[f64]) -> Self {
        let origin = components.concat();
        let mut position = vec![None; start.len()];
        origin.iter().enumerate().for_each(|(new, &old)| position[old] = Some(new));
        let moved =
            |arc: &Arc| Some(Arc { from: position[arc.from]?, to: position[arc.to]?, ..*arc });
        let mut arcs: Vec<_> = arcs.iter().filter_map(moved).collect();
        arcs.sort_by_key(|arc| arc.to);
        let listed = |chances: &[f64]| {
            let all = origin.iter().map(|&old| Wide::new(chances[old])).enumerate();
            all.filter(|(_, chance)| !chance.is_zero()).collect()
        };
        Self {
            starts: listed(start),
            ends: listed(end),
            moves: Moves::new(origin.len(), arcs.iter().copied()),
            sizes: components.iter().map(Vec::len).collect(),
            origin,
            arcs,
            all: OnceLock::new(),
            matrix: OnceLock::new(),
            components: OnceLock::new(),
        }
    }

    pub fn states(&self) -> usize {
        self.origin.len()
    }

    /// Whether self-loops are its only cycles.
    pub fn is_acyclic(&self) -> bool {
        self.sizes.len() == self.states()
    }

    /// The whole transition matrix.
    pub fn all(&self) -> &Arcs {
        self.all.get_or_init(|| Arcs::new(self.states(), self.arcs.iter().copied()))
    }

    /// The same with every entry written out.
    pub fn matrix(&self) -> &Array2<f64> {
        self.matrix.get_or_init(|| arcs::matrix_of(self.states(), &self.arcs))
    }

    /// The strongly connected components, in order.
    pub fn components(&self) -> &[Component] {
        self.components.get_or_init(|| {
            let before = |state: usize| self.arcs.partition_point(|arc| arc.to < state);
            let mut first = 0;
            let component = |size: &usize| {
                let states = first..first + size;
                first = states.end;
                Component::new(states.clone(), &self.arcs[before(states.start)..before(states.end)])
            };
            self.sizes.iter().map(component).collect()
        })
    }
}
