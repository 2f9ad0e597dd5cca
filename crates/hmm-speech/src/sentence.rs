//! Forced alignment: the graph of one transcript, and the best path through it.

use hmm_core::{
    Automaton, DensityId, Emission, Error, Result, Sequences, StateId, Transition, Trellis,
};
use ndarray::ArrayView2;

use crate::network::{Junction, Network, NodeId, Said};
use crate::{
    AlignedPhone, AlignedWord, Alignment, Grammar, Lexicon, PhoneId, Phones, Weights, WordId,
};

/// Every way to say a transcript, with optional pauses, as one automaton.
#[derive(Clone, Debug)]
pub struct Sentence {
    automaton: Automaton,
    densities: Vec<DensityId>,
    /// The part to which each state belongs.
    owners: Vec<NodeId>,
    parts: Vec<Part>,
}

/// One phone in one context.
#[derive(Clone, Debug)]
struct Part {
    phone: PhoneId,
    first_state: usize,
    /// Whether it ends a word or a pause, and which word.
    ends: Option<Option<Said>>,
}

/// Where a path may go next: to some nodes, or with `None` to the end.
type Choices = Vec<(Option<NodeId>, f64)>;

impl Sentence {
    /// The most frames × states that an alignment may have, which then takes 2 GB.
    pub const MOST_CELLS: usize = 1 << 30;

    /// The graph of some words.
    pub fn new(phones: &Phones, lexicon: &Lexicon, words: &[WordId]) -> Result<Self> {
        let names: Vec<_> = words.iter().map(|&word| &lexicon[word].name).collect();
        let grammar = Grammar::sentence(&names);
        let weights = Weights { language: 1.0, word_penalty: 0.0 };
        let network = &mut Network::new(phones, lexicon, &grammar, weights)?;
        let mut first = Choices::new();
        choices_at(network, network.start(), 0.0, &mut first);
        let (mut parts, mut onward, mut densities) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(node) = network.nodes.get(parts.len()) {
            let (phone, own) = &network.units.all[node.unit.index()];
            let (phone, first_state) = (*phone, densities.len());
            densities.extend(own);
            let (choices, ends) = choices_after(network, NodeId::new(parts.len()));
            parts.push(Part { phone, first_state, ends });
            onward.push(choices);
            if densities.len() > Automaton::MAX_STATES {
                return Err(too_long());
            }
        }
        let owners = (0..).zip(&parts).flat_map(|(node, part)| {
            std::iter::repeat_n(NodeId(node), phones[part.phone].automaton.states())
        });
        let owners: Vec<_> = owners.collect();
        let automaton = join(phones, &parts, owners.len(), first, onward)?;
        Ok(Self { automaton, densities, owners, parts })
    }

    /// The graph of any start of those words.
    pub(crate) fn open_ended(self) -> Result<Self> {
        Ok(Self { automaton: self.automaton.open_ended()?, ..self })
    }

    /// The automaton, and the density of each of its states.
    pub fn graph(&self) -> hybrid::Graph<'_> {
        hybrid::Graph { automaton: &self.automaton, densities: &self.densities }
    }

    /// The automaton and its densities with no path through one phone.
    pub(crate) fn without(&self, phone: Option<PhoneId>) -> Result<(Automaton, Vec<DensityId>)> {
        let stays = |&state: &usize| Some(self.parts[self.owners[state].index()].phone) != phone;
        let kept: Vec<_> = (0..self.owners.len()).filter(stays).collect();
        let place = |state: StateId| kept.binary_search(&state.index()).ok().map(StateId::new);
        let arcs = self.automaton.arcs().iter();
        let arcs = arcs.filter_map(|arc| {
            Some(Transition { from: place(arc.from)?, to: place(arc.to)?, ..*arc })
        });
        let pick = |all: &[f64]| kept.iter().map(|&state| all[state]).collect();
        let automaton = Automaton::from_arcs(
            pick(self.automaton.start()),
            arcs,
            self.automaton.end().map(pick),
        )?;
        Ok((automaton, kept.iter().map(|&state| self.densities[state]).collect()))
    }

    /// The best path, or `None` if the frames are too few. No path is pruned.
    pub fn align(
        &self,
        emission: &dyn Emission,
        frames: ArrayView2<f64>,
    ) -> Result<Option<Alignment>> {
        self.align_tied(emission, &self.densities, frames)
    }

    /// As [`align`](Self::align), with the densities numbered as `ties` says.
    pub(crate) fn align_tied(
        &self,
        emission: &dyn Emission,
        ties: &[DensityId],
        frames: ArrayView2<f64>,
    ) -> Result<Option<Alignment>> {
        if frames.nrows().saturating_mul(ties.len()) > Self::MOST_CELLS {
            return Err(too_long());
        }
        let trellis = Trellis::new(&self.automaton, emission).tied(ties);
        match trellis.viterbi(&Sequences::single(frames)) {
            Ok(_) if frames.nrows() == 0 => Ok(None),
            Ok(best) => Ok(Some(self.read(&best.states, best.log_probabilities[0]))),
            Err(Error::Impossible { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn read(&self, path: &[StateId], log_probability: f64) -> Alignment {
        let owner = |state: &StateId| self.owners[state.index()];
        let (mut words, mut phones, mut states) = (Vec::new(), Vec::new(), Vec::new());
        for visit in path.chunk_by(|a, b| owner(a) == owner(b)) {
            let part = &self.parts[owner(&visit[0]).index()];
            phones.push(AlignedPhone {
                phone: part.phone,
                frames: states.len()..states.len() + visit.len(),
            });
            states.extend(visit.iter().map(|state| StateId::new(state.index() - part.first_state)));
            if let Some(said) = part.ends {
                let word = said.map(|said| (said.word, said.pronunciation));
                words.push(AlignedWord { word, phones: std::mem::take(&mut phones) });
            }
        }
        let densities = path.iter().map(|state| self.densities[state.index()]).collect();
        Alignment { words, states, densities, log_probability }
    }
}

fn too_long() -> Error {
    Error::Unsupported("it is too long to align at once; cut it into parts of a few minutes".into())
}

fn choices_at(network: &mut Network, junction: Junction, score: f32, choices: &mut Choices) {
    let chance = |more: f32| f64::from(score + more).exp();
    network.enter(junction, f32::MIN, |node, more| choices.push((Some(node), chance(more))));
    choices.push((None, chance(network.end(junction))));
}

fn choices_after(network: &mut Network, node: NodeId) -> (Choices, Option<Option<Said>>) {
    if !network.nodes[node.index()].ends_word {
        let within =
            network.successors(node).map(|(next, score)| (Some(next), f64::from(score).exp()));
        return (within.collect(), None);
    }
    let (mut endings, mut choices) = (Vec::new(), Choices::new());
    network.endings(node, network.history(node), f32::MIN, |ending| endings.push(ending));
    for ending in &endings {
        choices_at(network, ending.junction, ending.score, &mut choices);
    }
    (choices, Some(endings.first().and_then(|ending| network.variant(ending.variant).said)))
}

/// Joins the parts' automata, sharing the chance of leaving each among the choices that follow.
fn join(
    phones: &Phones,
    parts: &[Part],
    states: usize,
    first: Choices,
    onward: Vec<Choices>,
) -> Result<Automaton> {
    // The states in which the choices begin, and the chance of the end.
    let targets = |mut choices: Choices| {
        choices.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        choices.dedup_by_key(|(node, _)| *node);
        let total = choices.iter().map(|(_, chance)| chance).sum::<f64>().max(1.0);
        let (mut entries, mut end) = (Vec::new(), 0.0);
        for (node, chance) in choices {
            let Some(part) = node.map(|node| &parts[node.index()]) else {
                end = chance / total;
                continue;
            };
            let starts = (part.first_state..).zip(phones[part.phone].automaton.start());
            entries
                .extend(starts.filter(|&(_, &p)| p > 0.0).map(|(to, p)| (to, p * chance / total)));
        }
        (entries, end)
    };
    let (mut start, mut ends, mut arcs) = (vec![0.0; states], vec![0.0; states], Vec::new());
    targets(first).0.into_iter().for_each(|(state, chance)| start[state] = chance);
    let mut add = |from: usize, to: usize, probability: f64| {
        arcs.push(Transition { from: StateId::new(from), to: StateId::new(to), probability });
    };
    for (part, choices) in parts.iter().zip(onward) {
        let (own, (entries, end)) = (&phones[part.phone].automaton, targets(choices));
        for arc in own.arcs() {
            add(
                part.first_state + arc.from.index(),
                part.first_state + arc.to.index(),
                arc.probability,
            );
        }
        for (from, leaving) in (part.first_state..).zip(own.end().into_iter().flatten()) {
            entries.iter().for_each(|&(to, chance)| add(from, to, leaving * chance));
            ends[from] = leaving * end;
        }
    }
    Automaton::from_arcs(start, arcs, Some(ends))
}
