//! The training sequences as frames.

use hmm_core::{Error as HmmError, Sequences};
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use super::front_end::{FrontEnd, observed, quantile};
use super::labelled::numbered;
use super::mixtures::joined;
use super::{Labelled, Recogniser};
use crate::{Result, lending};

/// The training sequences as frames, with their classes by number.
pub(super) struct Frames {
    pub sequences: Vec<Array2<f64>>,
    pub names: Vec<String>,
    pub classes: Vec<usize>,
    pub groups: Option<Vec<String>>,
}

impl Frames {
    /// Sequences without values are left out.
    pub fn new(data: &Labelled, front_end: &FrontEnd) -> Result<Self> {
        let steps = |k: usize| observed(data.sequences().sequence(k));
        let used: Vec<_> = (0..data.labels().len()).filter(|&k| !steps(k).is_empty()).collect();
        let pick = |names: &[String]| used.iter().map(|&k| names[k].clone()).collect::<Vec<_>>();
        let (names, classes) = numbered(&pick(data.labels()));
        check_classes(&names, used.len())?;
        let sequences = used.par_iter().map(|&k| front_end.frames(steps(k))).collect();
        Ok(Self { sequences, names, classes, groups: data.groups().map(pick) })
    }

    pub fn width(&self) -> usize {
        self.sequences[0].ncols()
    }

    /// The number of frames that a `share` of the sequences falls below.
    pub fn length(&self, share: f64) -> usize {
        quantile(self.sequences.iter().map(Array2::nrows), share)
    }

    /// The number of sequences in each class.
    pub fn counts(&self) -> Array1<usize> {
        let mut counts = Array1::zeros(self.names.len());
        self.classes.iter().for_each(|&class| counts[class] += 1);
        counts
    }

    /// Each class's share of some sequences, ready for models of so many states.
    pub fn by_class(
        &self,
        chosen: &[usize],
        states: usize,
    ) -> hmm_core::Result<Vec<Sequences<'static>>> {
        let mut members = vec![Vec::new(); self.names.len()];
        chosen.iter().for_each(|&k| members[self.classes[k]].push(&self.sequences[k]));
        let classes = members.into_par_iter().map(|members| joined(members, states));
        let classes = classes.collect::<hmm_core::Result<Vec<_>>>()?;
        classes.iter().map(|class| with_lent_features(class, &classes)).collect()
    }
}

fn check_classes(names: &[String], sequences: usize) -> hmm_core::Result<()> {
    const MOST: usize = Recogniser::MAX_CLASSES;
    Err(HmmError::InvalidData(match names.len() {
        2..=MOST => return Ok(()),
        0 | 1 => format!(
            "a recogniser needs at least two classes, but the only label is {:?}",
            names.concat()
        ),
        count => format!(
            "its {sequences} sequences have {count} different labels, and the limit is {MOST}; \
             is the label column the right one?"
        ),
    }))
}

/// A class's frames, with the others' values for a feature that it wholly lacks.
fn with_lent_features(
    class: &Sequences,
    all: &[Sequences],
) -> hmm_core::Result<Sequences<'static>> {
    let mut frames = class.frames().to_owned();
    for (feature, column) in frames.columns_mut().into_iter().enumerate() {
        if lending::is_blank(column.view()) {
            let donors =
                all.iter().flat_map(|other| lending::donors(other.frames().column(feature)));
            lending::fill(column, &donors.collect::<Vec<_>>());
        }
    }
    Sequences::owned(frames, &class.ranges().map(|rows| rows.len()).collect::<Vec<_>>())
}
