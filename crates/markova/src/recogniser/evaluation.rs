//! How often a recogniser is right.

use hmm_core::Error as HmmError;
use ndarray::Array2;

use super::folds::Folds;
use super::labelled::numbered;
use super::{Labelled, Progress, Recogniser, Settings};
use crate::Result;

/// True labels beside the recognised ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confusion {
    names: Vec<String>,
    /// For each sequence, the places in `names` of its truth and its hypothesis.
    pairs: Vec<(usize, usize)>,
}

impl Confusion {
    /// From pairs of a truth and a hypothesis.
    pub fn new<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let labels: Vec<_> = pairs.into_iter().flat_map(<[_; 2]>::from).collect();
        let (names, places) = numbered(&labels);
        Self { names, pairs: places.as_chunks().0.iter().map(|&[a, b]| (a, b)).collect() }
    }

    /// Every label that occurs, numbers first and in order of size.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// How often each truth (row) got each hypothesis (column).
    pub fn counts(&self) -> Array2<usize> {
        let mut counts = Array2::zeros((self.names.len(), self.names.len()));
        self.pairs.iter().for_each(|&pair| counts[pair] += 1);
        counts
    }

    /// Each kind of error as (truth, hypothesis, count), the commonest first.
    pub fn mistakes(&self) -> Vec<(&str, &str, usize)> {
        let mut wrong: Vec<_> = self.pairs.iter().filter(|(a, b)| a != b).collect();
        wrong.sort_unstable();
        let name = |place: usize| self.names[place].as_str();
        let kinds = wrong.chunk_by(|a, b| a == b);
        let mut kinds: Vec<_> =
            kinds.map(|same| (name(same[0].0), name(same[0].1), same.len())).collect();
        kinds.sort_by_key(|&(_, _, count)| std::cmp::Reverse(count));
        kinds
    }

    /// The number of sequences.
    pub fn total(&self) -> usize {
        self.pairs.len()
    }

    /// The number of wrong hypotheses.
    pub fn errors(&self) -> usize {
        self.pairs.iter().filter(|(truth, hypothesis)| truth != hypothesis).count()
    }

    /// The share of wrong hypotheses, from 0 to 1.
    pub fn error_rate(&self) -> f64 {
        self.errors() as f64 / self.total() as f64
    }

    /// The share of right hypotheses, from 0 to 1.
    pub fn accuracy(&self) -> f64 {
        1.0 - self.error_rate()
    }
}

/// The result of [`cross_validate`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CrossValidation {
    /// The number of folds, which is lower than asked if there were too few groups or sequences.
    pub folds: usize,
    /// Whether the folds were whole groups.
    pub by_group: bool,
    /// Each sequence's class, according to the recogniser that did not see it.
    pub hypotheses: Vec<String>,
    /// Those beside the truth.
    pub confusion: Confusion,
}

/// Holds out each of `folds` parts in turn, and recognises it after training afresh on the rest.
///
/// The parts are whole groups if the data has several, and else a run of neighbours from every
/// class. Sizes are chosen again for each part, so nothing held out shapes its recogniser. `watch`
/// gets the fold, from 0, and its progress.
pub fn cross_validate(
    data: &Labelled,
    folds: usize,
    settings: &Settings,
    watch: &mut dyn FnMut(usize, Progress),
) -> Result<CrossValidation> {
    if folds < 2 || data.labels().len() < 2 {
        let message = "cross-validation needs at least two folds and two sequences";
        return Err(HmmError::Unsupported(message.into()).into());
    }
    let folds = Folds::new(&numbered(data.labels()).1, data.groups(), folds);
    let mut hypotheses = vec![String::new(); data.labels().len()];
    for fold in 0..folds.count {
        let (kept, held_out) = folds.split(fold);
        // Nothing can be trained on one class, and nothing else could be answered.
        let first = &data.labels()[kept[0]];
        if kept.iter().all(|&k| data.labels()[k] == *first)
            && held_out.iter().any(|&k| data.labels()[k] != *first)
        {
            held_out.into_iter().for_each(|sequence| hypotheses[sequence].clone_from(first));
            continue;
        }
        let trained =
            Recogniser::train_watched(&data.select(&kept)?, settings, &mut |at| watch(fold, at));
        let recogniser = trained.map_err(|error| {
            HmmError::InvalidData(format!("with fold {} held out, {error}", fold + 1))
        })?;
        let found = recogniser.recognise(data.select(&held_out)?.sequences())?;
        for (sequence, hypothesis) in held_out.into_iter().zip(found.hypotheses()) {
            hypotheses[sequence] = hypothesis.to_owned();
        }
    }
    let pairs = data.labels().iter().zip(&hypotheses).map(|(a, b)| (a.as_str(), b.as_str()));
    Ok(CrossValidation {
        folds: folds.count,
        by_group: folds.by_group,
        confusion: Confusion::new(pairs),
        hypotheses,
    })
}

impl Recogniser {
    /// Recognises labelled sequences, and sets the results beside the labels.
    pub fn evaluate(&self, data: &Labelled) -> Result<Confusion> {
        let found = self.recognise(data.sequences())?;
        let truths = data.labels().iter().map(|label| self.class_of(label).unwrap_or(label));
        Ok(Confusion::new(truths.zip(found.hypotheses())))
    }
}
