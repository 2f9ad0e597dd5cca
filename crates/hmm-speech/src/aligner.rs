//! Aligning real transcripts: long ones, and those with unknown words or with words left out.
//!
//! One more density stands for any speech at all. As in Bourlard's on-line garbage model, its score
//! follows from the others' at the same frame, so it needs no training and suits any estimator.
//! Unknown words emit from it, and so may a pause.

use std::ops::Range;

use hmm_core::{Automaton, DensityId, GivenScores, Result, StateId, Transition};
use ndarray::{Array2, ArrayView1, Axis, s};

use crate::{AlignedWord, Alignment, Lexicon, Phone, PhoneId, Phones, Sentence, Tree, WordId};

/// The name of the phone of an unknown word: spoken noise.
pub const SPOKEN_NOISE: &str = "spn";

/// A frame's scores are put on a scale that is 0 at their mean and 1 at their best. This is the
/// score of any speech.
const ANY_SPEECH: f64 = 0.65;
/// For that mean, no score counts as further below the best than this.
const FARTHEST: f64 = 100.0;
/// The chance that a pause turns into speech.
const OUTBURST: f64 = 1e-12;
/// The chance that any speech goes on.
const STAY: f64 = 0.9;
/// A frame or a word that scores less fits badly.
const BAD: f64 = 0.7;
/// So many such frames in a pause, with no longer gaps among them, are speech that the transcript lacks.
const UNTRANSCRIBED: (usize, usize) = (20, 50);

/// A long recording is aligned so many frames at a time, of which all but so many are kept.
const WINDOW: (usize, usize) = (2000, 500);
/// A window is doubled, up to so many frames, while more than this share of the last so many fit badly.
const DOUBT: (usize, f64, usize) = (16_000, 0.1, 1000);
/// It is aligned at once if it has no more frames × densities, and frames × words, than these.
const AT_ONCE: (usize, usize) = (16_000_000, 1_000_000);
/// A window is offered this many words beyond those that it uses.
const SPARE_WORDS: usize = 25;

/// Gives the log scores of some frames (frames × densities).
pub type Scores<'a> = &'a dyn Fn(Range<usize>) -> Result<Array2<f64>>;

/// An alignment, and how well the sound bears it out.
#[derive(Clone, Debug, PartialEq)]
pub struct Checked {
    /// The words and pauses. An unknown word's id, and its phone's, are the first beyond the lexicon's.
    pub words: Vec<AlignedWord>,
    /// The mean score of the words' frames, from 0 (no better than any density) to 1 (the best).
    /// Frames of untranscribed speech count as 0.
    pub fit: f64,
    /// Frames in pauses that sound like speech.
    pub untranscribed: Vec<Range<usize>>,
    /// The frames of known words that fit badly, and may not have been said.
    pub doubtful: Vec<Range<usize>>,
}

/// Aligns one transcript.
pub struct Aligner {
    phones: Phones,
    /// Just the transcript's words, and each one's id in the whole lexicon.
    lexicon: Lexicon,
    originals: Vec<WordId>,
    words: Vec<WordId>,
}

/// The best path of some frames, with each frame's score on the scale from 0 to 1.
struct Piece(Alignment, Vec<f64>);

impl Aligner {
    /// For some words, of which `None` is one that the lexicon lacks.
    pub fn new(phones: &Phones, lexicon: &Lexicon, words: &[Option<WordId>]) -> Result<Self> {
        let (any, mut all) = (DensityId::new(phones.densities()), phones.all().to_vec());
        if let Some(silence) = phones.silence() {
            all[silence.index()] = with_outbursts(&phones[silence], any)?;
        }
        all.push(Phone::new(SPOKEN_NOISE, Automaton::left_right(3, 0, STAY)?, [any; 3]));
        let noise = PhoneId::new(phones.all().len());
        let (small, originals, words) = lexicon.excerpt(words, noise)?;
        Ok(Self { phones: Phones::new(all, phones.silence())?, lexicon: small, originals, words })
    }

    /// The best path of so many frames, or `None` if they are too few. Its memory is bounded but for
    /// a number for each frame.
    pub fn align(&self, frames: usize, scores: Scores) -> Result<Option<Checked>> {
        let (mut found, mut fits) = (Vec::<AlignedWord>::new(), Vec::with_capacity(frames));
        let (mut left, mut offer, mut window) = (&self.words[..], 4 * SPARE_WORDS, WINDOW.0);
        // The scores from the first frame that is not settled.
        let mut held = Array2::zeros((0, self.phones.densities()));
        let affords = |frames: usize| frames * self.phones.densities() <= AT_ONCE.0;
        loop {
            let (start, rest) = (fits.len(), frames - fits.len());
            let is_last =
                rest <= window + WINDOW.0 || affords(rest) && rest * left.len() <= AT_ONCE.1;
            let end = if is_last { frames } else { start + window.max(held.nrows()) };
            let more = with_any_speech(scores(start + held.nrows()..end)?);
            held.append(Axis(0), more.view()).expect("they have one width");
            let piece = match is_last {
                true => self.piece(Sentence::new(&self.phones, &self.lexicon, left)?, &held)?,
                false => self.window(left, &mut offer, &held)?,
            };
            let Some(Piece(Alignment { words, .. }, own)) = piece else { return Ok(None) };
            // Where transcript and sound part company, only what follows shows how they meet again.
            let bad = own.iter().rev().take(DOUBT.2).filter(|&&fit| fit < BAD).count();
            if !is_last
                && bad as f64 > DOUBT.1 * DOUBT.2 as f64
                && window < DOUBT.0
                && affords(2 * window)
            {
                (window, offer) = (2 * window, 2 * offer);
                continue;
            }
            let words = if is_last { words } else { settled(words, held.nrows() - WINDOW.1) };
            (offer, window) =
                (SPARE_WORDS + offer.saturating_sub(SPARE_WORDS) * WINDOW.0 / window, WINDOW.0);
            let Some(last) = words.last() else { return Ok(None) };
            fits.extend(&own[..last.frames().end]);
            held = held.slice(s![last.frames().end.., ..]).to_owned();
            left = &left[words.iter().filter(|own| own.word.is_some()).count()..];
            words.into_iter().for_each(|word| append(&mut found, word, start));
            if is_last {
                return Ok(Some(self.checked(found, &fits)));
            }
        }
    }

    /// The best path that starts on the first of some words, and ends wherever it has got to.
    fn window(
        &self,
        words: &[WordId],
        offer: &mut usize,
        scores: &Array2<f64>,
    ) -> Result<Option<Piece>> {
        loop {
            let some = &words[..words.len().min(*offer)];
            let piece = self
                .piece(Sentence::new(&self.phones, &self.lexicon, some)?.open_ended()?, scores)?;
            let used =
                piece.iter().flat_map(|own| &own.0.words).filter(|own| own.word.is_some()).count();
            *offer = used + used / 4 + SPARE_WORDS;
            if used + SPARE_WORDS / 2 < some.len() || some.len() == words.len() {
                return Ok(piece);
            }
        }
    }

    fn piece(&self, sentence: Sentence, scores: &Array2<f64>) -> Result<Option<Piece>> {
        let Some(alignment) =
            sentence.align(&GivenScores { densities: scores.ncols() }, scores.view())?
        else {
            return Ok(None);
        };
        let fit = |(row, density): (ArrayView1<f64>, &DensityId)| {
            let (mean, best) = spread(row.slice(s![..-1]));
            ((row[density.index()] - mean) / (best - mean)).max(0.0)
        };
        let fits = scores.outer_iter().zip(&alignment.densities).map(fit).collect();
        Ok(Some(Piece(alignment, fits)))
    }

    fn checked(&self, mut words: Vec<AlignedWord>, fits: &[f64]) -> Checked {
        let (mut total, mut count, mut untranscribed, mut doubtful) =
            (0.0, 0, Vec::new(), Vec::new());
        for aligned in &mut words {
            let frames = aligned.frames();
            if let Some((word, _)) = &mut aligned.word {
                *word = self.originals[word.index()];
                let sum: f64 = fits[frames.clone()].iter().sum();
                let is_known = aligned.phones[0].phone.index() + 1 < self.phones.all().len();
                (total, count) = (total + sum, count + frames.len());
                doubtful.extend((is_known && sum < BAD * frames.len() as f64).then_some(frames));
                continue;
            }
            let loud: Vec<_> = frames.filter(|&frame| fits[frame] < BAD).collect();
            for run in loud
                .chunk_by(|a, b| b - a <= UNTRANSCRIBED.1)
                .filter(|run| run.len() >= UNTRANSCRIBED.0)
            {
                untranscribed.push(run[0]..run[run.len() - 1] + 1);
                count += run.len();
            }
        }
        Checked {
            words,
            fit: if count == 0 { 1.0 } else { total / count as f64 },
            untranscribed,
            doubtful,
        }
    }
}

/// The mean and the best of a frame's scores.
fn spread(scores: ArrayView1<f64>) -> (f64, f64) {
    let best = scores.fold(-1e300, |best, &x| if x > best { x } else { best });
    let behind =
        scores.fold(0.0, |sum, &x| sum + if best - x < FARTHEST { best - x } else { FARTHEST });
    (best - behind / scores.len() as f64, best)
}

fn with_any_speech(scores: Array2<f64>) -> Array2<f64> {
    let mut wider = Array2::zeros((scores.nrows(), scores.ncols() + 1));

    for (mut row, own) in wider.outer_iter_mut().zip(scores.outer_iter()) {
        let (mean, best) = spread(own);
        row.slice_mut(s![..-1]).assign(&own);
        row[own.len()] = mean + ANY_SPEECH * (best - mean);
    }
    wider
}

/// Silence with one more state, which emits any speech and leads to and from all the others.
fn with_outbursts(silence: &Phone, any: DensityId) -> Result<Phone> {
    let (old, new) = (&silence.automaton, StateId::new(silence.trees.len()));
    let back = (1.0 - STAY) / (old.states() + 1) as f64;
    let arc = |from, to, probability| Transition { from, to, probability };
    let arcs = old.state_ids().flat_map(|own| [arc(own, new, OUTBURST), arc(new, own, back)]);
    let arcs = arcs.chain([arc(new, new, STAY)]).chain(old.arcs().iter().copied());
    let (start, end) =
        ([old.start(), &[OUTBURST]].concat(), old.end().map(|own| [own, &[back]].concat()));
    let trees = silence.trees.iter().cloned().chain([Tree::Leaf(any)]).collect();
    Ok(Phone {
        automaton: Automaton::from_arcs(start, arcs, end)?,
        trees,
        name: silence.name.clone(),
    })
}

/// A window's words and pauses that no later frame could change. A pause may be cut short.
fn settled(mut words: Vec<AlignedWord>, kept: usize) -> Vec<AlignedWord> {
    words.retain(|own| own.frames().start < kept);
    if words.len() > 1 && words.last().is_some_and(|last| last.word.is_some()) {
        words.pop();
    } else if let Some(pause) = words.last_mut().filter(|last| last.word.is_none()) {
        pause.phones[0].frames.end = pause.phones[0].frames.end.min(kept);
    }
    words
}

/// Adds a word or a pause of a piece that starts at some frame.
fn append(words: &mut Vec<AlignedWord>, mut next: AlignedWord, start: usize) {
    next.phones
        .iter_mut()
        .for_each(|own| own.frames = start + own.frames.start..start + own.frames.end);
    match words.last_mut() {
        Some(last) if last.word.is_none() && next.word.is_none() => {
            last.phones[0].frames.end = next.frames().end
        }
        _ => words.push(next),
    }
}
