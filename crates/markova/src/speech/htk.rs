//! A speech recogniser from a set of phone models, such as HTK's, and a dictionary.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use gmm::{Component, Mixtures};
use hmm_core::{DensityId, Emission, StateId};
use hmm_emissions::Family;
use hmm_io::speech::read_dictionary;
use hmm_speech::{Lexicon, NGramCounts, Phone, Phones, Projection, SpeechModel, Weights};

use super::lexicon::add_entries;
use super::{SpeechRecogniser, refuse};
use crate::set::ModelSet;
use crate::{Model, Result};

/// The weights of the HTK Book's recipe.
const WEIGHTS: Weights = Weights { language: 5.0, word_penalty: 0.0 };

impl SpeechRecogniser {
    /// A recogniser for the features that the models were trained on.
    ///
    /// If the set has names such as `l-p+r`, each phone of a word takes the model for its
    /// neighbours within that word. Silence comes only where the dictionary and the grammar put it.
    pub fn from_models(set: &ModelSet, dictionary: impl AsRef<Path>) -> Result<Self> {
        let models: HashMap<&str, &Model> =
            set.members.iter().map(|member| (&*member.name, &*member.model)).collect();
        let contexts: HashSet<_> = models.keys().flat_map(|name| neighbours(name)).collect();
        let mut entries = read_dictionary(&dictionary)?;
        for entry in &mut entries {
            let named = |at: usize| {
                let names = [in_context(&entry.phones, at, &contexts), entry.phones[at].clone()];
                names.iter().find(|name| models.contains_key(name.as_str())).cloned().ok_or_else(
                    || {
                        let reason = format!(
                            "there is no model {:?} for the word {:?}",
                            names[0], entry.word
                        );
                        hmm_io::Error::new(reason).in_file(&dictionary).at_line(entry.line)
                    },
                )
            };
            entry.phones = (0..entry.phones.len()).map(named).collect::<Result<_, _>>()?;
        }
        let mut lexicon = Lexicon::default();
        add_entries(&mut lexicon, &entries)?;
        let mut pool = Pool::default();
        let phones = lexicon.phones().iter().map(|name| pool.phone(name, models[name.as_str()]));
        let phones = Phones::new(phones.collect::<Result<_>>()?, None)?;
        let mixtures = Mixtures::new(pool.densities)?;
        Self::new(SpeechModel {
            front_end: None,
            columns: mixtures.columns(),
            normaliser: None,
            projection: Projection::Deltas(0),
            speaker: None,
            phones,
            mixtures,
            adaptive_mixtures: None,
            network: None,
            background: None,
            lexicon,
            n_grams: NGramCounts::default(),
            weights: WEIGHTS,
        })
    }
}

/// The `l` and the `r` of a name such as `l-p+r`.
fn neighbours(name: &str) -> impl Iterator<Item = &str> {
    let (left, right) =
        (name.split_once('-').map(|parts| parts.0), name.rsplit_once('+').map(|parts| parts.1));
    left.into_iter().chain(right)
}

/// A phone's name with its neighbours. One that is nobody's neighbour, such as `sp`, is passed over.
fn in_context(phones: &[String], at: usize, contexts: &HashSet<&str>) -> String {
    let counts = |phone: &&String| contexts.contains(phone.as_str());
    let left = phones[..at].iter().rfind(counts).map(|phone| format!("{phone}-"));
    let right = phones[at + 1..].iter().find(counts).map(|phone| format!("+{phone}"));
    format!("{}{}{}", left.unwrap_or_default(), phones[at], right.unwrap_or_default())
}

/// The densities of all the phones, with each shared state once.
#[derive(Default)]
struct Pool {
    densities: Vec<Vec<Component>>,
    shared: HashMap<String, DensityId>,
}

impl Pool {
    fn phone(&mut self, name: &str, model: &Model) -> Result<Phone> {
        let hmm = model.hmm.plain()?;
        let Family::GaussianMixture(mixtures) = hmm.emission() else {
            return refuse(format!("the model {name:?} does not emit Gaussian mixtures"));
        };
        let density = |state: StateId| {
            let mut add = || {
                self.densities.push(mixtures.components(hmm.density(state)));
                DensityId::new(self.densities.len() - 1)
            };
            match model
                .notes
                .htk
                .as_ref()
                .and_then(|notes| notes.states.get(state.index())?.clone())
            {
                Some(shared) => *self.shared.entry(shared).or_insert_with(add),
                None => add(),
            }
        };
        Ok(Phone::new(name, hmm.automaton().clone(), hmm.automaton().state_ids().map(density)))
    }
}
