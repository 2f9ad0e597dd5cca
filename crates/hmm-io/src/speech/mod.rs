//! The files of speech work: recordings and corpora, dictionaries, language models, other tools'
//! features, and labels in time.
//!
//! ```
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("words.dict");
//! std::fs::write(&path, "read R IY1 D\nread(2) R EH1 D # past tense\n").unwrap();
//! let entries = hmm_io::speech::read_dictionary(&path)?;
//! assert_eq!(entries[1].word, "read");
//! assert_eq!(entries[1].phones, ["R", "EH1", "D"]);
//! # Ok::<(), hmm_io::Error>(())
//! ```

mod audio;
mod corpus;
mod dictionary;
pub(crate) mod features;
mod labels;
mod language;
mod lines;

use std::path::Path;

pub(crate) use audio::is_audio;
pub use audio::{Audio, AudioReader};
pub use corpus::{Corpus, Grid, Signal, Utterance, is_speech, number_repeats, write_grid};
pub use dictionary::{Pronunciation, read_dictionary};
pub use features::{
    Encoding, Features, HtkHeader, Layout, ParameterKind, common_width, is_features, read_features,
    write_archive, write_htk, write_npy, write_script,
};
pub use labels::{
    Label, Tier, Transcript, is_labels, read_labels, write_ctm, write_lab, write_mlf,
    write_textgrid,
};
pub use language::{Arpa, LanguageModel, Link, Ngrams, Successors, WordNetwork};

/// A file's name without its folder, in two parts: the stem, and the extension in lower case. A
/// final `.gz` belongs to neither.
pub fn name_parts(path: &Path) -> (String, String) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    let parts = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty());
    let (stem, extension) = parts.unwrap_or((name, ""));
    (stem.to_owned(), extension.to_lowercase())
}
