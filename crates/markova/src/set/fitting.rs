//! A small model for each sequence, so that sequences can be compared as models are.

use std::borrow::Cow;

use gmm::{Form, Shape, Tying};
use hmm_core::{Automaton, Found, Hmm, Search, Sequences, Training};
use hmm_emissions::{Family, Kind};
use hmm_io::{Column, Dataset};
use ndarray::{Array2, s};
use rayon::prelude::*;
use serde::Serialize;

use super::course::share_a_course;
use super::{Member, ModelSet};
use crate::{HmmError, Model, Notes, Result, lending};

/// The sizes among which a design is chosen.
const SIZES: [usize; 6] = [1, 2, 3, 4, 6, 8];
/// The fewest frames that a sequence of the mean length leaves to each state.
const FRAMES_FOR_A_STATE: usize = 5;
/// The sequences on which the size is chosen.
const TRIAL_SEQUENCES: usize = 16;
/// A model that only serves for comparison needs few starts and no last digits.
const STARTS: usize = 3;
const ITERATIONS: usize = 30;
const TOLERANCE: f64 = 1e-2;
const GAUSSIAN: Kind =
    Kind::Gaussian { components: 1, shape: Shape { form: Form::Diagonal, tying: Tying::Separate } };

/// Which moves a model may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topology {
    /// Any, without end: for series that go in and out of regimes.
    Ergodic,
    /// Through each state in turn: for words, strokes and gestures.
    LeftRight,
}

/// The graph of the model that each sequence gets. Its states emit a diagonal Gaussian for the
/// columns of numbers, and a categorical for each column of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Design {
    /// The number of states. A shorter sequence gets one for each of its steps.
    pub states: usize,
    /// Their moves.
    pub topology: Topology,
}

impl std::fmt::Display for Design {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.states, self.topology) {
            (1, _) => write!(formatter, "a model of one state"),
            (states, Topology::Ergodic) => write!(formatter, "an ergodic model of {states} states"),
            (states, Topology::LeftRight) => {
                write!(formatter, "a left-right model of {states} states")
            }
        }
    }
}

/// A file's observations as numbers, and the family that emits them.
struct Encoded<'a> {
    data: &'a Dataset,
    frames: Array2<f64>,
    names: Vec<String>,
    kind: Kind,
}

impl<'a> Encoded<'a> {
    /// The columns of numbers come first.
    fn new(data: &'a Dataset) -> Self {
        let (numbers, text): (Vec<_>, Vec<_>) =
            data.columns.iter().partition(|column| column.numbers().is_some());
        let mut values: Vec<_> =
            numbers.iter().filter_map(|column| column.numbers()).map(Cow::from).collect();
        let mut parts = Vec::from_iter((!numbers.is_empty()).then_some((GAUSSIAN, numbers.len())));
        for symbols in text.iter().map(|column| column.symbols()) {
            let value =
                |&code: &u32| if code == hmm_io::Symbols::MISSING { f64::NAN } else { code.into() };
            values.push(symbols.codes.iter().map(value).collect());
            parts.push((Kind::Categorical(symbols.names.clone()), 1));
        }
        let names = numbers
            .iter()
            .chain(&text)
            .filter(|_| data.named)
            .map(|column| column.name.clone())
            .collect();
        let mut frames = hmm_kernels::transpose::side_by_side(data.rows(), &values);
        for mut column in frames.columns_mut() {
            let donors = lending::donors(column.view());
            for sequence in &data.sequences {
                let own = column.slice_mut(s![sequence.rows.clone()]);
                if lending::is_blank(own.view()) {
                    lending::fill(own, &donors);
                }
            }
        }
        Self {
            data,
            frames,
            names,
            kind: if parts.len() == 1 { parts.remove(0).0 } else { Kind::Mixed(parts) },
        }
    }

    fn name(&self, sequence: usize) -> String {
        match (&self.data.sequences[sequence].id, self.data.sequences.len()) {
            (Some(id), _) => id.clone(),
            (None, 1) => {
                self.data.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
            }
            (None, _) => (sequence + 1).to_string(),
        }
    }

    fn fit(&self, sequence: usize, design: Design, seed: u64) -> Result<Found<Family>> {
        let rows = self.data.sequences[sequence].rows.clone();
        let (data, states) = (
            Sequences::single(self.frames.slice(s![rows.clone(), ..])),
            design.states.min(rows.len()),
        );
        let fit = || {
            let is_blank = |column: &Column| rows.clone().all(|row| column.text(row).is_none());
            if self.data.columns.iter().all(is_blank) {
                return Err(HmmError::InvalidData("it has no values; remove it".into()));
            }
            let automaton = match design.topology {
                Topology::Ergodic => Automaton::ergodic(states, 0.8)?,
                Topology::LeftRight => Automaton::left_right(states, 0, 0.8)?,
            };
            let training =
                Training { iterations: ITERATIONS, tolerance: TOLERANCE, ..Training::default() };
            let search = Search { training, seed, starts: Some(STARTS), ..Search::default() };
            search.fit(&Hmm::new(automaton, self.kind.template(&data, states)?)?, &data)
        };
        fit().map_err(|error| {
            self.data
                .error_at(rows.start, None, format!("sequence {}: {error}", self.name(sequence)))
                .into()
        })
    }
}

/// Every sequence, by its file and its number there.
fn all_sequences<'a>(files: &'a [Encoded<'a>]) -> Vec<(&'a Encoded<'a>, usize)> {
    files
        .iter()
        .flat_map(|file| (0..file.data.sequences.len()).map(move |sequence| (file, sequence)))
        .collect()
}

impl Design {
    /// Chooses what is not given. The topology is left-right if the sequences share a course in
    /// time. The states are those with the least total BIC on a few of the sequences.
    pub fn choose(
        data: &[Dataset],
        states: Option<usize>,
        topology: Option<Topology>,
        seed: u64,
    ) -> Result<Self> {
        let topology = topology.unwrap_or_else(|| {
            if share_a_course(data) { Topology::LeftRight } else { Topology::Ergodic }
        });
        if let Some(states) = states {
            return Ok(Self { states, topology });
        }
        let files: Vec<_> = data.iter().map(Encoded::new).collect();
        let all = all_sequences(&files);
        let trial: Vec<_> =
            all.iter().step_by(all.len().div_ceil(TRIAL_SEQUENCES).max(1)).collect();
        let most =
            data.iter().map(Dataset::rows).sum::<usize>() / all.len().max(1) / FRAMES_FOR_A_STATE;
        let mut best = (f64::INFINITY, Self { states: 1, topology });
        for states in SIZES.into_iter().take_while(|&states| states <= most) {
            let design = Self { states, topology };
            let bic =
                |&&(file, at): &&(&Encoded, usize)| Ok(file.fit(at, design, seed)?.criteria.bic());
            let each: Vec<Result<f64>> = trial.par_iter().map(bic).collect();
            match each.into_iter().sum::<Result<f64>>()? {
                total if total < best.0 => best = (total, design),
                _ => break,
            }
        }
        Ok(best.1)
    }
}

impl ModelSet {
    /// The smoothing that suits Gaussian models of single sequences, whose variances rest on few
    /// frames.
    pub const SMOOTHING_FOR_SEQUENCES: f64 = 2.0;

    /// Fits a model to each sequence, on threads. `progress` hears of each one done.
    pub fn fit_each(
        data: &[Dataset],
        design: Design,
        seed: u64,
        progress: &(dyn Fn() + Sync),
    ) -> Result<Self> {
        let files: Vec<_> = data.iter().map(Encoded::new).collect();
        let member = |(file, sequence): (&Encoded, usize)| {
            let hmm = file.fit(sequence, design, seed)?.model;
            progress();
            let model =
                Model { hmm, notes: Notes { columns: file.names.clone(), ..Notes::default() } };
            Ok(Member {
                source: Some(file.data.path.clone()),
                ..Member::new(file.name(sequence), model)
            })
        };
        let members: Vec<_> = all_sequences(&files).into_par_iter().map(member).collect();
        Ok(Self { members: members.into_iter().collect::<Result<_>>()? })
    }
}
