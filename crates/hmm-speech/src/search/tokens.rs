//! Token passing within units: the best path into each state of each active node.

use std::ops::Range;

use crate::network::{Network, NodeId, UnitId};

/// The best path so far into a state.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    /// Its score, relative to the best of the frame before.
    pub score: f32,
    /// Its latest word boundary in the lattice.
    pub boundary: u32,
}

impl Token {
    const DEAD: Self = Self { score: f32::NEG_INFINITY, boundary: 0 };

    #[inline]
    pub fn plus(self, score: f32) -> Self {
        Self { score: self.score + score, ..self }
    }

    #[inline]
    fn or(self, other: Self) -> Self {
        std::hint::select_unpredictable(other.score > self.score, other, self)
    }
}

/// One state of a unit, with the log probabilities of the ways in and out.
struct State {
    density: u32,
    start: f32,
    stay: f32,
    from_previous: f32,
    end: f32,
    other_arcs: Range<u32>,
}

/// A node that holds a path.
#[derive(Clone, Copy)]
pub(super) struct Active {
    pub node: NodeId,
    /// Where its states' tokens begin.
    tokens: u32,
    /// The path that enters it with the next frame.
    entry: Token,
    /// The path that leaves it after the latest.
    pub exit: Token,
    pub best: f32,
}

#[derive(Default)]
pub(super) struct Tokens {
    pub active: Vec<Active>,
    /// For each node its position in `active`, which is stale unless that names the node.
    positions: Vec<u32>,
    /// They begin with dead ones, which a node that has just become active points to.
    tokens: Vec<Token>,
    spare: Vec<Token>,
    most_states: usize,
    units: Vec<Range<usize>>,
    states: Vec<State>,
    other_arcs: Vec<(u32, f32)>,
}

impl Tokens {
    pub fn new(network: &Network) -> Self {
        let sizes = network.phones.all().iter().map(|phone| phone.automaton.states());
        let most_states = sizes.max().unwrap_or(0);
        Self { most_states, tokens: vec![Token::DEAD; most_states], ..Self::default() }
    }

    /// Lets a path enter a node with the next frame, unless a better one does.
    #[inline]
    pub fn offer(&mut self, node: NodeId, entry: Token) {
        if self.positions.len() <= node.index() {
            self.positions.resize(2 * node.index() + 1, 0);
        }
        let position = &mut self.positions[node.index()];
        match self.active.get_mut(*position as usize) {
            Some(active) if active.node == node => active.entry = active.entry.or(entry),
            _ => {
                *position = self.active.len() as u32;
                self.active.push(Active {
                    node,
                    tokens: 0,
                    entry,
                    exit: Token::DEAD,
                    best: entry.score,
                });
            }
        }
    }

    /// Takes every path through one frame, and returns the best score.
    pub fn advance(&mut self, network: &Network, scores: &[f32]) -> f32 {
        (self.units.len()..network.units.all.len())
            .for_each(|unit| self.lay_out(network, UnitId::new(unit)));
        let (old, new) = (&self.tokens, &mut self.spare);
        new.clear();
        new.resize(self.most_states, Token::DEAD);
        let mut overall = f32::NEG_INFINITY;
        for active in &mut self.active {
            let states =
                &self.states[self.units[network.nodes[active.node.index()].unit.index()].clone()];
            let old = &old[active.tokens as usize..][..states.len()];
            let (mut previous, mut exit, mut best) = (Token::DEAD, Token::DEAD, f32::NEG_INFINITY);
            let (entry, tokens) = (active.entry, new.len() as u32);
            new.extend(states.iter().zip(old).map(|(state, &own)| {
                let mut token = own
                    .plus(state.stay)
                    .or(previous.plus(state.from_previous))
                    .or(entry.plus(state.start));
                for arc in state.other_arcs.clone() {
                    let (from, log) = self.other_arcs[arc as usize];
                    token = token.or(old[from as usize].plus(log));
                }
                token.score += scores[state.density as usize];
                (previous, exit) = (own, exit.or(token.plus(state.end)));
                best = if token.score > best { token.score } else { best };
                token
            }));
            *active = Active { node: active.node, tokens, entry: Token::DEAD, exit, best };
            overall = if best > overall { best } else { overall };
        }
        std::mem::swap(&mut self.tokens, &mut self.spare);
        overall
    }

    /// Drops the nodes that have no path as good as `floor`.
    pub fn prune(&mut self, floor: f32) {
        let mut kept = 0;
        for index in 0..self.active.len() {
            let active = self.active[index];
            (self.active[kept], self.positions[active.node.index()]) = (active, kept as u32);
            kept += usize::from(active.best >= floor);
        }
        self.active.truncate(kept);
    }

    fn lay_out(&mut self, network: &Network, unit: UnitId) {
        let (phone, densities) = &network.units.all[unit.index()];
        let (automaton, first) = (&network.phones[*phone].automaton, self.states.len());
        let log = |chance: f64| chance.ln() as f32;
        for (to, density) in automaton.state_ids().zip(densities) {
            let (mut stay, mut from_previous) = (f32::NEG_INFINITY, f32::NEG_INFINITY);
            let first_arc = self.other_arcs.len() as u32;
            for arc in automaton.arcs().iter().filter(|arc| arc.to == to) {
                match to.0.checked_sub(arc.from.0) {
                    Some(0) => stay = log(arc.probability),
                    Some(1) => from_previous = log(arc.probability),
                    _ => self.other_arcs.push((arc.from.0, log(arc.probability))),
                }
            }
            self.states.push(State {
                density: density.0,
                start: log(automaton.start()[to.index()]),
                stay,
                from_previous,
                end: log(automaton.end().map_or(0.0, |end| end[to.index()])),
                other_arcs: first_arc..self.other_arcs.len() as u32,
            });
        }
        self.units.push(first..self.states.len());
    }
}
