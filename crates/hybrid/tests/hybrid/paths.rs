//! Every path of a short utterance.

use hmm_core::Automaton;

/// Each sequence of states with the probability that an automaton gives it, if that is above 0.
pub fn all(automaton: &Automaton, frames: usize) -> Vec<(Vec<usize>, f64)> {
    let (states, transitions) = (automaton.states(), automaton.transitions());
    let path = |number: usize| {
        let path: Vec<_> = (0..frames).map(|t| number / states.pow(t as u32) % states).collect();
        let moves: f64 = path.array_windows().map(|&[i, j]| transitions[[i, j]]).product();
        let end = automaton.end().map_or(1.0, |end| end[path[frames - 1]]);
        let chance = automaton.start()[path[0]] * moves * end;
        (path, chance)
    };
    (0..states.pow(frames as u32)).map(path).filter(|(_, chance)| *chance > 0.0).collect()
}
