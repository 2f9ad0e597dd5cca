//! How a network's outputs become the posteriors of densities.
//!
//! Each form is a sum of log-softmaxes, so any loss that weighs the scores has one gradient routine:
//! cross-entropy weighs them by the targets, and mutual information by a difference of occupancies.

use hmm_core::{DensityId, Error, Result};
use hmm_kernels::dense::{chances, log_softmax};
use ndarray::{Array2, s};
use serde::{Deserialize, Serialize};

use crate::{Share, Succession};

/// What a network's outputs mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Outputs {
    /// One softmax over so many densities, which may be tied states in context.
    Tied(usize),
    /// Franco's P(class | x)·P(density | class, x). These are the densities of each class. The
    /// outputs are one for each class, then one for each of these in turn.
    Factored(Vec<Vec<DensityId>>),
    /// P(j | x, i) for the state j after i, and then P(i | x).
    ///
    /// The previous state enters the last layer with the weights ln P(j | i), so P(j | x, i) is
    /// P(j | i)·exp(zⱼ)/Zᵢ. An arc's score πᵢⱼ·P(j | x, i)·P(i | x)/P(i, j) then falls into πᵢⱼ, the
    /// factor exp(zⱼ) of the state that it enters, and the factor P(i | x)/(Zᵢ·P(i)) of the one that
    /// it leaves. Each factor joins its state's score, and any decoder is exact.
    PreviousState(Succession),
}

impl Outputs {
    /// The number of densities.
    pub fn densities(&self) -> usize {
        match self {
            Self::Tied(densities) => *densities,
            Self::Factored(classes) => classes.iter().map(Vec::len).sum(),
            Self::PreviousState(succession) => succession.densities(),
        }
    }

    /// The number of outputs that a network needs.
    pub fn width(&self) -> usize {
        match self {
            Self::Tied(densities) => *densities,
            Self::Factored(classes) => classes.len() + self.densities(),
            Self::PreviousState(_) => 2 * self.densities(),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let sound = match self {
            Self::Tied(_) => true,
            Self::Factored(classes) => {
                let mut all = classes.concat();
                all.sort_unstable();
                (0..).zip(all).all(|(at, density)| density.0 == at)
            }
            Self::PreviousState(succession) => succession.is_valid(),
        };
        let fault = || Error::InvalidModel("its outputs do not fit its densities".into());
        sound.then_some(()).ok_or_else(fault)
    }

    /// The log posteriors (frames × densities) of an utterance's outputs. With the previous state
    /// they hold the next frame's word too, and the last frame stands in for the one after it.
    pub fn scores(&self, mut outputs: Array2<f32>) -> Array2<f32> {
        let (frames, densities) = (outputs.nrows(), self.densities());
        let rows = outputs.as_slice_mut().expect("the standard layout").chunks_mut(self.width());
        match self {
            Self::Tied(_) => rows.for_each(log_softmax),
            Self::Factored(classes) => {
                let mut scores = Array2::zeros((frames, densities));
                for (row, mut scores) in rows.zip(scores.outer_iter_mut()) {
                    factors(classes, row, |class, logs, members| {
                        members
                            .iter()
                            .zip(logs)
                            .for_each(|(d, log)| scores[d.index()] = *class + *log);
                    });
                }
                return scores;
            }
            Self::PreviousState(succession) => {
                for (entering, leaving) in rows.map(|row| row.split_at_mut(densities)) {
                    log_softmax(entering);
                    log_softmax(leaving);
                    let odds = odds(entering);
                    let totals = succession.totals(&odds);
                    (0..).map(DensityId).zip(leaving).for_each(|(i, log)| *log -= totals(i).ln());
                }
                let next =
                    |frame: usize| outputs.slice(s![(frame + 1).min(frames - 1), densities..]);
                let mut scores =
                    outputs.slice(s![.., ..densities]).as_standard_layout().into_owned();
                scores
                    .outer_iter_mut()
                    .enumerate()
                    .for_each(|(frame, mut own)| own += &next(frame));
                return scores;
            }
        }
        outputs
    }

    /// Replaces one frame's outputs by the derivatives of a loss, and returns that loss: minus the
    /// frame's part in the scores, weighed by its `own` shares and those of the frame `before`.
    pub fn loss(&self, row: &mut [f32], own: &[Share], before: &[Share]) -> f32 {
        let indexed =
            |shares: &[Share]| -> Vec<_> { shares.iter().map(|&(d, w)| (d.index(), w)).collect() };
        match self {
            Self::Tied(_) => {
                log_softmax(row);
                cross_entropy(row, own.iter().map(|&(density, weight)| (density.index(), weight)))
            }
            Self::Factored(classes) => {
                let (mut loss, mut by_class) = (0.0, Vec::new());
                factors(classes, row, |_, logs, members| {
                    let place = |&(density, weight): &Share| {
                        Some((members.iter().position(|&own| own == density)?, weight))
                    };
                    let within = own.iter().filter_map(place);
                    by_class.push(within.clone().map(|(_, weight)| weight).sum::<f32>());
                    loss += cross_entropy(logs, within);
                });
                loss + cross_entropy(&mut row[..classes.len()], by_class.into_iter().enumerate())
            }
            Self::PreviousState(succession) => {
                let (entering, leaving) = row.split_at_mut(self.densities());
                log_softmax(entering);
                log_softmax(leaving);
                let (odds, own) = (odds(entering), indexed(own));
                let (totals, mut loss) = (succession.totals(&odds), 0.0);
                loss += cross_entropy(leaving, indexed(before).into_iter());
                loss += cross_entropy(entering, own.into_iter());
                // The derivative of ln Zᵢ is P(j | x, i), less the softmax that normalised z.
                let mut everywhere = 0.0;
                for &(i, weight) in before {
                    let (total, (seen, unseen)) = (totals(i), succession.after(i));
                    loss += weight * total.ln();
                    everywhere += weight * (unseen / total - 1.0);
                    seen.for_each(|(j, p)| {
                        entering[j.index()] += weight * p * odds[j.index()] / total
                    });
                }
                entering
                    .iter_mut()
                    .zip(&odds)
                    .for_each(|(slope, odds)| *slope += everywhere * odds);
                loss
            }
        }
    }
}

fn odds(logs: &[f32]) -> Vec<f32> {
    let mut odds = logs.to_vec();
    chances(&mut odds, 1.0);
    odds
}

/// Normalises a row of factored outputs, and visits each class's log chance with its densities'.
fn factors(
    classes: &[Vec<DensityId>],
    row: &mut [f32],
    mut visit: impl FnMut(&f32, &mut [f32], &[DensityId]),
) {
    let (tops, mut rest) = row.split_at_mut(classes.len());
    log_softmax(tops);
    for (class, members) in tops.iter().zip(classes) {
        let logs = rest.split_off_mut(..members.len()).expect("an output for each");
        log_softmax(logs);
        visit(class, logs, members);
    }
}

/// Returns −Σ weight·log, and replaces a log-softmax by the derivatives of that by its inputs.
fn cross_entropy(logs: &mut [f32], weights: impl Iterator<Item = (usize, f32)> + Clone) -> f32 {
    let loss = weights.clone().map(|(at, weight)| -weight * logs[at]).sum();
    chances(logs, weights.clone().map(|(_, weight)| weight).sum());
    weights.for_each(|(at, weight)| logs[at] -= weight);
    loss
}
