//! Whether words whose models are near are those that a recogniser confuses.

use std::collections::BTreeMap;

use anyhow::Result;
use markova::io::speech::Corpus;
use markova::metric::Measure;
use markova::speech::SpeechRecogniser;
use ndarray::Array1;

/// For each pair of words, its confusions in both directions and its distance, summed over folds.
#[derive(Default)]
pub struct Confusions {
    counts: BTreeMap<[String; 2], f64>,
    distances: BTreeMap<[String; 2], f64>,
}

fn pair(a: &str, b: &str) -> [String; 2] {
    [a.min(b).to_owned(), a.max(b).to_owned()]
}

impl Confusions {
    /// Counts what was heard in clips of one word each.
    pub fn count(&mut self, clips: &Corpus, heard: Vec<String>) {
        for (clip, heard) in clips.utterances.iter().zip(heard) {
            *self
                .counts
                .entry(pair(clip.text.as_deref().unwrap_or_default(), &heard))
                .or_default() += 1.0;
        }
    }

    /// Adds a recogniser's distances. A hybrid's are measured on its training data.
    pub fn measure(&mut self, recogniser: &SpeechRecogniser, training: &Corpus) -> Result<()> {
        let mut words = recogniser.word_models()?.comparable()?;
        if recogniser.model().network.is_some() {
            words = recogniser.measured(words, true, training)?;
        }
        let matrix = words.comparison(&Default::default())?.matrix(Measure::Shape, &|_| ())?;
        for (a, first) in words.names().iter().enumerate() {
            for (b, second) in words.names()[..a].iter().enumerate() {
                *self.distances.entry(pair(first, second)).or_default() += matrix.get(a, b);
            }
        }
        Ok(())
    }

    /// Spearman's, between nearness and confusions, unless no distance was measured.
    pub fn rank_correlation(&self) -> Option<f64> {
        let counts =
            self.distances.keys().map(|pair| self.counts.get(pair).copied().unwrap_or(0.0));
        let (a, b) = (
            centred_ranks(counts.collect()),
            centred_ranks(self.distances.values().copied().collect()),
        );
        (!a.is_empty()).then(|| -a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt())
    }
}

/// For each value, how many are below it less how many are above.
fn centred_ranks(values: Vec<f64>) -> Array1<f64> {
    let rank = |x: &f64| values.iter().map(|y| f64::from(y < x) - f64::from(y > x)).sum();
    values.iter().map(rank).collect()
}
