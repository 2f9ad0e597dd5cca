//! Tying the states of phones in context by decision trees (Young, Odell and Woodland, 1994).
//!
//! The questions come from the data: phones are clustered by how they sound, and each cluster on
//! the way is a question. A tree splits while that gains more likelihood than one more density is
//! worth by Schwarz's criterion, so the number of tied states follows the amount of data.

use std::collections::BTreeMap;

use hmm_core::{DensityId, Result};
use ndarray::{Array1, ArrayView2};
use rayon::prelude::*;

use crate::{Alignment, Context, Phone, PhoneId, Phones, Question, Tree};

/// Features have about unit variance, and no cluster is taken to have less than this.
const LEAST_VARIANCE: f64 = 0.01;
/// A leaf has at least this many frames.
const LEAST_FRAMES: f64 = 100.0;
/// A tree is no deeper than this, which keeps it within what a model file may nest.
const DEEPEST: usize = 40;

/// The count of some frames, then the sums of their values, then those of the squares.
#[derive(Clone)]
struct Moments(Array1<f64>);

impl Moments {
    fn of<'a>(width: usize, parts: impl IntoIterator<Item = &'a Self>) -> Self {
        Self(parts.into_iter().fold(Array1::zeros(1 + 2 * width), |sum, part| sum + &part.0))
    }

    /// Their log-likelihood under the best diagonal Gaussian, less a constant for each frame.
    fn fit(&self) -> f64 {
        let (count, width) = (self.0[0].max(1e-9), self.0.len() / 2);
        let variance = |i: usize| self.0[width + i] / count - (self.0[i] / count).powi(2);
        -0.5 * count * (1..=width).map(|i| variance(i).max(LEAST_VARIANCE).ln()).sum::<f64>()
    }
}

/// The moments of one state of a phone in each context that it was seen in.
type Seen = BTreeMap<Context, Moments>;

struct Grower {
    questions: Vec<Question>,
    width: usize,
    least_gain: f64,
}

/// The phones with new trees, grown on aligned frames. Silence stays free of context.
pub(super) fn tie(phones: &Phones, aligned: &[(ArrayView2<f32>, &Alignment)]) -> Result<Phones> {
    let (seen, width) = (gather(phones, aligned), aligned[0].0.ncols());
    let frames = aligned.iter().map(|(frames, _)| frames.nrows()).sum::<usize>() as f64;
    // A left neighbour matters by how it ends, and a right one by how it begins.
    let by = |state: fn(&[Seen]) -> Option<&Seen>| {
        clusters(
            seen.iter()
                .map(|own| Moments::of(width, state(own).into_iter().flat_map(Seen::values))),
        )
    };
    let (endings, beginnings) = (by(<[_]>::last), by(<[_]>::first));
    let mut sets = [endings, beginnings, by(|own| own.get(own.len() / 2))].concat();
    sets.sort();
    sets.dedup();
    let about_sets =
        sets.into_iter().flat_map(|set| [Question::Left(set.clone()), Question::Right(set)]);
    let grower = Grower {
        questions: about_sets.chain([Question::First, Question::Last]).collect(),
        width,
        least_gain: width as f64 * frames.ln(),
    };
    let grow = |(index, (phone, seen)): (usize, (&Phone, &Vec<Seen>))| {
        let depth = if Some(PhoneId::new(index)) == phones.silence() { 0 } else { DEEPEST };
        let trees = seen.iter().map(|seen| grower.grow(seen.iter().collect(), depth)).collect();
        Phone { trees, ..phone.clone() }
    };
    let mut tied: Vec<_> = phones.all().par_iter().zip(&seen).enumerate().map(grow).collect();
    let mut densities = 0;
    tied.iter_mut()
        .flat_map(|phone| &mut phone.trees)
        .for_each(|tree| number(tree, &mut densities));
    Phones::new(tied, phones.silence())
}

fn gather(phones: &Phones, aligned: &[(ArrayView2<f32>, &Alignment)]) -> Vec<Vec<Seen>> {
    let mut seen: Vec<_> =
        phones.all().iter().map(|phone| vec![Seen::new(); phone.trees.len()]).collect();
    for (frames, alignment) in aligned {
        for (phone, context) in alignment.in_context(phones.edge()) {
            for row in phone.frames.clone() {
                let own = seen[phone.phone.index()][alignment.states[row].index()].entry(context);
                let Moments(sums) = own.or_insert_with(|| Moments::of(frames.ncols(), []));
                sums[0] += 1.0;
                for (i, x) in (1..).zip(frames.row(row).iter().map(|&x| f64::from(x))) {
                    sums[i] += x;
                    sums[frames.ncols() + i] += x * x;
                }
            }
        }
    }
    seen
}

/// Every set that forms as the two most alike are joined again and again, single phones included.
fn clusters(phones: impl Iterator<Item = Moments>) -> Vec<Vec<PhoneId>> {
    let heard = (0..).zip(phones).filter(|(_, moments)| moments.0[0] > 0.0);
    let mut open: Vec<_> = heard.map(|(phone, moments)| (vec![PhoneId(phone)], moments)).collect();
    let mut sets: Vec<_> = open.iter().map(|(set, _)| set.clone()).collect();
    while open.len() > 2 {
        // Each phone counts alike, or the rare ones would all join first.
        let alike = |(set, moments): &(Vec<_>, Moments)| {
            Moments(&moments.0 * (set.len() as f64 / moments.0[0]))
        };
        let scaled: Vec<_> = open.iter().map(alike).collect();
        let fits: Vec<_> = scaled.iter().map(Moments::fit).collect();
        let pairs = (1..open.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let losses = pairs
            .map(|(a, b)| (fits[a] + fits[b] - Moments(&scaled[a].0 + &scaled[b].0).fit(), a, b));
        let (_, a, b) = losses.min_by(|x, y| x.0.total_cmp(&y.0)).expect("there are pairs");
        open[a].0 = [&open[a].0[..], &open[b].0].concat();
        open[a].0.sort_unstable();
        open[a].1 = Moments(&scaled[a].0 + &scaled[b].0);
        open.remove(b);
        sets.push(open[a].0.clone());
    }
    sets
}

impl Grower {
    fn grow(&self, seen: Vec<(&Context, &Moments)>, depth: usize) -> Tree {
        let all = Moments::of(self.width, seen.iter().map(|&(_, moments)| moments));
        let (mut best, mut to_beat) = (None, all.fit() + self.least_gain);
        for question in self.questions.iter().filter(|_| depth > 0) {
            let holding = seen.iter().filter(|(context, _)| question.holds(**context));
            let yes = Moments::of(self.width, holding.map(|&(_, moments)| moments));
            let no = Moments(&all.0 - &yes.0);
            if yes.0[0].min(no.0[0]) >= LEAST_FRAMES && yes.fit() + no.fit() > to_beat {
                (best, to_beat) = (Some(question), yes.fit() + no.fit());
            }
        }
        let Some(question) = best else { return Tree::Leaf(DensityId(0)) };
        let (yes, no) = seen.into_iter().partition(|(context, _)| question.holds(**context));
        Tree::Split(Box::new((
            question.clone(),
            self.grow(yes, depth - 1),
            self.grow(no, depth - 1),
        )))
    }
}

fn number(tree: &mut Tree, count: &mut u32) {
    match tree {
        Tree::Leaf(density) => *density = DensityId(std::mem::replace(count, *count + 1)),
        Tree::Split(split) => {
            [&mut split.1, &mut split.2].into_iter().for_each(|own| number(own, count))
        }
    }
}
