//! The topology of connectionist temporal classification (Graves and others, 2006), for the scores
//! of a network that was trained by it.
//!
//! A token may repeat, and a blank may follow it; between two equal tokens a blank must. Each token
//! is a phone of three states: the token with no blank after it, which is ruled out before its like;
//! the token before a blank; and the blank. Every frame then costs a third, whatever the path.

use std::ops::Range;

use hmm_core::{Automaton, DensityId, Error, Result};
use hmm_kernels::math::log_sum_exp;
use ndarray::{Array2, ArrayView2, array, s};

use crate::{Lexicon, Phone, PhoneId, Phones, Question, Tree};

/// What stands between words, as a token of its own.
const DELIMITERS: [&str; 3] = ["|", " ", "<space>"];
/// What SentencePiece puts before a word's first piece.
const WORD_START: char = '▁';

/// A network's tokens.
#[derive(Clone, Debug, PartialEq)]
pub struct Ctc {
    tokens: Vec<String>,
    blank: usize,
    delimiter: Option<usize>,
}

impl Ctc {
    /// The most tokens.
    pub const MAX_TOKENS: usize = 20_000;

    /// The tokens in the order of the network's outputs, and the position of the blank among them.
    pub fn new(tokens: Vec<String>, blank: usize) -> Result<Self> {
        let mut seen = std::collections::HashSet::new();
        let fault = if let Some(twice) = tokens.iter().find(|token| !seen.insert(*token)) {
            format!("the token {twice:?} is listed twice")
        } else if !(2..=Self::MAX_TOKENS).contains(&tokens.len()) || blank >= tokens.len() {
            format!("it takes from 2 to {} tokens, one of which is the blank", Self::MAX_TOKENS)
        } else {
            let delimiter = tokens.iter().position(|token| DELIMITERS.contains(&&**token));
            return Ok(Self { tokens, blank, delimiter });
        };
        Err(Error::InvalidData(fault))
    }

    /// A lexicon with the tokens for its phones, and no words yet.
    pub fn lexicon(&self) -> Lexicon {
        Lexicon::with_phones(&self.tokens)
    }

    /// A phone for each token. The blank's is the pause between words, which takes in the delimiter.
    pub fn phones(&self) -> Result<Phones> {
        const THIRD: f64 = 1.0 / 3.0;
        let token = Automaton::new(
            array![0.5, 0.5, 0.0].view(),
            array![[THIRD, 0.0, 0.0], [0.0, THIRD, THIRD], [0.0, 0.0, THIRD]].view(),
            Some(array![2.0 * THIRD, 0.0, 2.0 * THIRD].view()),
        )?;
        let pause = Automaton::new(
            array![0.5].view(),
            array![[THIRD]].view(),
            Some(array![2.0 * THIRD].view()),
        )?;
        let leaf = |column: usize| Tree::Leaf(DensityId::new(column));
        let phone = |(at, name): (usize, &String)| {
            let before_its_like = Question::Right(vec![PhoneId::new(at)]);
            let last =
                Tree::Split(Box::new((before_its_like, leaf(self.tokens.len() + 1), leaf(at))));
            let (automaton, trees) = match at == self.blank {
                true => (pause.clone(), vec![leaf(self.tokens.len())]),
                false => (token.clone(), vec![last, leaf(at), leaf(self.blank)]),
            };
            Phone { name: name.clone(), automaton, trees }
        };
        Phones::new(
            self.tokens.iter().enumerate().map(phone).collect(),
            Some(PhoneId::new(self.blank)),
        )
    }

    /// The scores of the [`phones`](Self::phones)' densities, from logits or log probabilities
    /// (frames × tokens).
    pub fn scores(&self, logits: ArrayView2<f64>) -> Result<Array2<f64>> {
        let count = self.tokens.len();
        if logits.ncols() != count {
            let found = logits.ncols();
            return Err(Error::InvalidData(format!(
                "it has {found} columns, but there are {count} tokens"
            )));
        }
        let mut scores = Array2::from_elem((logits.nrows(), count + 2), f64::NEG_INFINITY);
        for (mut row, logits) in scores.outer_iter_mut().zip(logits.outer_iter()) {
            row.slice_mut(s![..count]).assign(&(&logits - log_sum_exp(logits.iter().copied())));
            row[count] = row[self.blank].max(row[self.delimiter.unwrap_or(self.blank)]);
        }
        Ok(scores)
    }

    /// A word's tokens, the longest that fits each time: as typed, or else in upper or lower case.
    pub fn spell(&self, word: &str) -> Option<Vec<&str>> {
        let in_pieces = self.tokens.iter().any(|token| token.starts_with(WORD_START));
        let spell = |word: String| {
            let word = if in_pieces { format!("{WORD_START}{word}") } else { word };
            let (mut rest, mut tokens) = (&*word, Vec::new());
            while !rest.is_empty() {
                let fitting = self.spoken().filter(|token| rest.starts_with(token));
                let token = fitting.max_by_key(|token| token.len())?;
                rest = &rest[token.len()..];
                tokens.push(token);
            }
            Some(tokens).filter(|tokens| !tokens.is_empty())
        };
        let word = word.replace('’', "'");
        [word.clone(), word.to_uppercase(), word.to_lowercase()].into_iter().find_map(spell)
    }

    fn spoken(&self) -> impl Iterator<Item = &str> {
        let all = self.tokens.iter().enumerate();
        all.filter(|&(at, token)| !self.is_pause(at) && !token.is_empty())
            .map(|(_, token)| &**token)
    }

    fn is_pause(&self, token: usize) -> bool {
        token == self.blank || Some(token) == self.delimiter
    }

    /// The words of the likeliest token at each frame, with their frames, and the log probability of
    /// that path. Marks such as `<unk>` are left out.
    pub fn best_path(&self, scores: ArrayView2<f64>) -> (Vec<(String, Range<usize>)>, f64) {
        let (mut words, mut total) = (Vec::<(String, Range<usize>)>::new(), 0.0);
        let (mut previous, mut within) = (self.blank, false);
        for (frame, row) in scores.outer_iter().enumerate() {
            let best =
                (0..self.tokens.len()).max_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap_or(0);
            let (token, repeated) =
                (&self.tokens[best], best == std::mem::replace(&mut previous, best));
            total += row[best];
            within &= Some(best) != self.delimiter && (repeated || !token.starts_with(WORD_START));
            if self.is_pause(best) || token.len() > 2 && token.starts_with(['<', '[']) {
                continue;
            }
            if !std::mem::replace(&mut within, true) {
                words.push((String::new(), frame..frame));
            }
            let (text, frames) = words.last_mut().expect("a word has begun");
            frames.end = frame + 1;
            text.push_str(if repeated { "" } else { token.trim_start_matches(WORD_START) });
        }
        words.retain(|(text, _)| !text.is_empty());
        (words, total)
    }

    /// Some frames, without those at their end in which a pause is likelier than anything else.
    pub fn trimmed(&self, scores: ArrayView2<f64>, mut frames: Range<usize>) -> Range<usize> {
        while frames.len() > 1
            && scores[[frames.end - 1, self.tokens.len()]] > -std::f64::consts::LN_2
        {
            frames.end -= 1;
        }
        frames
    }
}
