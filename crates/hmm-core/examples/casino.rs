//! A casino swaps between a fair and a loaded die. Learn both dice from the rolls alone, then find
//! where each was used.

use hmm_core::{Automaton, Categorical, Hmm, Result, Sequences, Training};
use ndarray::array;
use rand::SeedableRng;
use rand::rngs::StdRng;

fn casino(stay: f64, six: f64) -> Result<Hmm<Categorical>> {
    let (fair, other) = (1.0 / 6.0, (1.0 - six) / 5.0);
    let dice =
        array![[fair, fair, fair, fair, fair, fair], [other, other, other, other, other, six]];
    Hmm::new(Automaton::ergodic(2, stay)?, Categorical::new(1..=6, dice.view())?)
}

fn main() -> Result<()> {
    let rolls = casino(0.97, 0.5)?.sample(20_000, &mut StdRng::seed_from_u64(0));
    let data = Sequences::single(rolls.frames.view());

    let fit = Training::default().fit(&casino(0.8, 0.25)?, &data)?;
    println!("transitions\n{:.3}", fit.model.automaton().transitions());
    println!("dice\n{:.3}", fit.model.emission().table());

    let path = fit.model.viterbi(&data)?.states;
    let right = path.iter().zip(&rolls.states).filter(|(found, used)| found == used).count();
    println!("the die was named rightly for {right} of {} rolls", path.len());
    Ok(())
}
