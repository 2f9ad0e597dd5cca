//! Definitions of macros and models.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use ndarray::Array2;

use super::options::{Options, refuse_unsupported};
use super::tokens::{Token, Tokens};
use super::{Covariance, Gaussian, Model, ModelSet, Part, Source, State, VARIANCE_FLOOR};
use crate::Result;
use crate::error::quoted;

/// A model's states and transitions.
type Body = (Vec<Part<State>>, Part<Array2<f64>>);

/// The most weights that the repeat counts of tied mixtures may stand for.
const MOST_TIED_WEIGHTS: usize = 1 << 24;

/// The macros of one letter. A later definition replaces an earlier one from there on.
struct Macros<const LETTER: char, T>(HashMap<String, Part<T>>);

impl<const LETTER: char, T> Default for Macros<LETTER, T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<const LETTER: char, T: Clone> Macros<LETTER, T> {
    fn define(&mut self, name: String, value: T) {
        let part = Part { name: Some(name.as_str().into()), value: Arc::new(value) };
        self.0.insert(name, part);
    }

    fn named(&self, name: &str) -> Result<Part<T>, String> {
        let unknown = || {
            format!(
                "the macro ~{LETTER} {} is not defined; give the file that defines it too",
                quoted(name)
            )
        };
        self.0.get(name).cloned().ok_or_else(unknown)
    }

    /// The macro that is used next, if one is.
    fn used(&self, tokens: &mut Tokens) -> Result<Option<Part<T>>> {
        if tokens.next != Token::Macro(LETTER) {
            return Ok(None);
        }
        let line = tokens.line();
        tokens.advance();
        let part = self.named(&tokens.name()?);
        part.map(Some).map_err(|reason| crate::Error::new(reason).at_line(line))
    }
}

/// Reads a macro's use, or else what the method reads.
macro_rules! part {
    ($parser:ident . $macros:ident, $method:ident, $tokens:ident) => {
        match $parser.$macros.used($tokens)? {
            Some(part) => part,
            None => Part::from($parser.$method($tokens)?),
        }
    };
}

#[derive(Default)]
pub(super) struct Parser {
    options: Options,
    models: Vec<Model>,
    states: Macros<'s', State>,
    gaussians: Macros<'m', Gaussian>,
    means: Macros<'u', Vec<f64>>,
    variances: Macros<'v', Vec<f64>>,
    inverses: Macros<'i', Array2<f64>>,
    transitions: Macros<'t', Array2<f64>>,
    tied_weights: usize,
}

impl Parser {
    pub fn finish(self) -> ModelSet {
        let variance_floor =
            self.variances.named(VARIANCE_FLOOR).ok().map(|floor| floor.value.to_vec());
        ModelSet {
            kind: self.options.kind,
            variance_floor,
            models: self.models,
            aliases: Vec::new(),
        }
    }

    pub fn read(&mut self, source: &Source) -> Result<()> {
        let tokens = &mut Tokens::new(source.text);
        loop {
            let place = Some((source.path.to_owned(), tokens.line()));
            let name = match tokens.next {
                Token::End => return Ok(()),
                Token::Macro('h') => {
                    tokens.advance();
                    tokens.name()?
                }
                Token::Macro(letter) => {
                    self.definition(letter, tokens)?;
                    continue;
                }
                _ if tokens.is_at("BeginHMM") => {
                    source.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
                }
                _ => return tokens.expected("a macro such as ~h"),
            };
            let (states, transitions) = self.model(tokens)?;
            self.models.push(Model { name, place, states, transitions });
        }
    }

    fn definition(&mut self, letter: char, tokens: &mut Tokens) -> Result<()> {
        if !"osmuvit".contains(letter) {
            return tokens.fail(format!("{} is not supported", tokens.next));
        }
        tokens.advance();
        if letter == 'o' {
            return self.options.read(tokens);
        }
        let name = tokens.name()?;
        match letter {
            's' => self.state(tokens).map(|state| self.states.define(name, state)),
            'm' => self.gaussian(tokens).map(|gaussian| self.gaussians.define(name, gaussian)),
            'u' => self.mean(tokens).map(|mean| self.means.define(name, mean)),
            'v' => self.variance(tokens).map(|variance| self.variances.define(name, variance)),
            'i' => self.inverse(tokens).map(|inverse| self.inverses.define(name, inverse)),
            _ => self.matrix(tokens).map(|matrix| self.transitions.define(name, matrix)),
        }
    }

    fn model(&mut self, tokens: &mut Tokens) -> Result<Body> {
        tokens.require("BeginHMM")?;
        self.options.read(tokens)?;
        tokens.require("NumStates")?;
        let size = tokens.count()?;
        self.options.read(tokens)?;
        let mut states = BTreeMap::new();
        while states.is_empty() || states.len() + 2 < size {
            tokens.require("State")?;
            let is_new =
                |number: &usize| (2..size).contains(number) && !states.contains_key(number);
            let what = format!("a state from 2 to {} that was not given before", size - 1);
            let number = tokens.word(&what, |word| word.parse().ok().filter(is_new))?;
            states.insert(number, part!(self.states, state, tokens));
        }
        let transitions = part!(self.transitions, matrix, tokens);
        if transitions.value.nrows() != size {
            return tokens.fail(format!(
                "the model has {size} states, but transitions for {}",
                transitions.value.nrows()
            ));
        }
        refuse_unsupported(tokens)?;
        tokens.require("EndHMM")?;
        Ok((states.into_values().collect(), transitions))
    }

    fn state(&mut self, tokens: &mut Tokens) -> Result<State> {
        let size = if tokens.take("NumMixes") { tokens.count()? } else { 1 };
        if tokens.take("SWeights") && (tokens.count()? != 1 || tokens.number()? != 1.0) {
            return tokens.fail("stream weights other than 1 are not supported");
        }
        refuse_unsupported(tokens)?;
        if tokens.take("Stream") {
            tokens.word("stream 1", |word| (word == "1").then_some(()))?;
        }
        if tokens.take("TMix") {
            return self.tied_mixture(size, tokens);
        }
        if size == 1 && !tokens.is_at("Mixture") {
            return Ok(vec![(1.0, part!(self.gaussians, gaussian, tokens))]);
        }
        // HTK leaves out a component whose weight has vanished.
        let mut components = BTreeMap::new();
        while components.is_empty() || tokens.is_at("Mixture") {
            tokens.require("Mixture")?;
            let is_new =
                |number: &usize| (1..=size).contains(number) && !components.contains_key(number);
            let what = format!("a component from 1 to {size} that was not given before");
            let number = tokens.word(&what, |word| word.parse().ok().filter(is_new))?;
            components.insert(number, (tokens.number()?, part!(self.gaussians, gaussian, tokens)));
        }
        Ok(components.into_values().collect())
    }

    /// Weights for the macros pool1, pool2, …, in which `w*n` is n times w.
    fn tied_mixture(&mut self, size: usize, tokens: &mut Tokens) -> Result<State> {
        self.tied_weights += size;
        if self.tied_weights > MOST_TIED_WEIGHTS {
            return tokens
                .fail(format!("a set may have {MOST_TIED_WEIGHTS} weights of tied mixtures"));
        }
        let (pool, mut state) = (tokens.name()?, Vec::new());
        while state.len() < size {
            let (weight, times) = tokens.word("a weight", |word| {
                let (weight, times) = word.split_once('*').unwrap_or((word, "1"));
                Some((
                    weight.parse().ok()?,
                    times.parse().ok().filter(|&times: &usize| times <= size - state.len())?,
                ))
            })?;
            for _ in 0..times {
                let gaussian = self.gaussians.named(&format!("{pool}{}", state.len() + 1));
                state.push((weight, gaussian.or_else(|reason| tokens.fail(reason))?));
            }
        }
        Ok(state)
    }

    fn gaussian(&mut self, tokens: &mut Tokens) -> Result<Gaussian> {
        if tokens.take("RClass") {
            tokens.number()?;
        }
        let mean = part!(self.means, mean, tokens);
        refuse_unsupported(tokens)?;
        let covariance = if tokens.is_at("InvCovar") || tokens.next == Token::Macro('i') {
            Covariance::Inverse(part!(self.inverses, inverse, tokens))
        } else {
            Covariance::Variances(part!(self.variances, variance, tokens))
        };
        // It only repeats the determinant, to fewer digits.
        if tokens.take("GConst") {
            tokens.number()?;
        }
        Ok(Gaussian { mean, covariance })
    }

    fn mean(&mut self, tokens: &mut Tokens) -> Result<Vec<f64>> {
        self.vector("Mean", tokens)
    }

    fn variance(&mut self, tokens: &mut Tokens) -> Result<Vec<f64>> {
        self.vector("Variance", tokens)
    }

    fn vector(&mut self, keyword: &str, tokens: &mut Tokens) -> Result<Vec<f64>> {
        tokens.require(keyword)?;
        let width = self.options.read_width(tokens)?;
        tokens.numbers(width)
    }

    /// A symmetric matrix from its upper triangle.
    fn inverse(&mut self, tokens: &mut Tokens) -> Result<Array2<f64>> {
        tokens.require("InvCovar")?;
        let width = self.options.read_width(tokens)?;
        let rows = (0..width).map(|row| tokens.numbers(width - row)).collect::<Result<Vec<_>>>()?;
        Ok(Array2::from_shape_fn((width, width), |(i, j)| rows[i.min(j)][i.abs_diff(j)]))
    }

    fn matrix(&mut self, tokens: &mut Tokens) -> Result<Array2<f64>> {
        tokens.require("TransP")?;
        let size = tokens.count()?;
        let matrix =
            Array2::from_shape_vec((size, size), tokens.numbers(size * size)?).expect("a square");
        if matrix.column(0).iter().any(|&chance| chance != 0.0) {
            return tokens.fail("these transitions lead back into the entry state");
        }
        Ok(matrix)
    }
}
