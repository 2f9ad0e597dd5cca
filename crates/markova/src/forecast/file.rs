//! The saved forecaster.

use std::path::Path;

use hmm_forecast::Forecaster;
use serde::{Deserialize, Serialize};

use crate::Result;

const FORMAT: &str = "markova forecaster";
/// The newest version that this release reads, and the one that it writes.
const VERSION: u32 = 1;

/// A forecaster in a JSON file, with the names of its columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedForecaster {
    /// The forecast column, and then the others.
    pub columns: Vec<String>,
    /// The model.
    pub forecaster: Forecaster,
}

#[derive(Serialize, Deserialize)]
struct File<T> {
    format: String,
    version: u32,
    #[serde(flatten)]
    content: T,
}

impl SavedForecaster {
    /// The text of its file, in which every number reads back exactly.
    pub fn to_json(&self) -> String {
        let file = File { format: FORMAT.into(), version: VERSION, content: self };
        serde_json::to_string(&file).expect("it has no maps")
    }

    /// Writes it. An existing file is replaced only once the new one is complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(hmm_io::write_atomically(path, |file| file.write_all(self.to_json().as_bytes()))?)
    }

    /// Reads and checks a file that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(&path, &hmm_io::read_text(&path)?)
    }

    /// As [`load`](Self::load), from a file's text. The path is for messages.
    pub fn parse(path: impl AsRef<Path>, text: &str) -> Result<Self> {
        let header = serde_json::from_str::<File<serde::de::IgnoredAny>>(text).ok();
        let reason = match header.filter(|own| own.format == FORMAT).map(|own| own.version) {
            None => "it is not a whole forecaster; `markova forecast --save` makes one".to_owned(),
            Some(1..=VERSION) => match serde_json::from_str::<File<Self>>(text) {
                Ok(file) if !file.content.columns.is_empty() => return Ok(file.content),
                Ok(_) => "it names no column".to_owned(),
                Err(error) => format!("the forecaster is damaged ({error}); fit it again"),
            },
            Some(version) => format!(
                "its format is version {version}, and this release reads 1 to {VERSION}; upgrade Markova"
            ),
        };
        Err(hmm_io::Error::new(reason).in_file(path).into())
    }
}
