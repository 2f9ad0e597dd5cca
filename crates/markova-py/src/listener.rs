//! Commands from sound that arrives block by block.

use std::path::PathBuf;

use markova::speech::{self, Command, Language, Listening};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::errors::{Result, invalid};
use crate::running::detached;
use crate::speech::SpeechRecogniser;

/// Each one's text, start, end and confidence.
type Commands = Vec<(String, f64, f64, f64)>;

fn plain(commands: Vec<Command>) -> Commands {
    commands
        .into_iter()
        .map(|own| (own.text, own.seconds.start, own.seconds.end, own.confidence))
        .collect()
}

/// It is `None` once it has finished.
#[pyclass(module = "markova._core")]
pub struct Listener(std::sync::Mutex<Option<speech::Listener>>);

#[pymethods]
impl Listener {
    #[new]
    fn new(
        recogniser: &SpeechRecogniser,
        lm: Option<PathBuf>,
        rate: u32,
        pause: Option<f64>,
        least: Option<f64>,
    ) -> Result<Self> {
        let (usual, (grammar, _)) =
            (Listening::at_rate(rate), recogniser.0.grammar(&Language::named(lm))?);
        let settings = Listening {
            rate,
            pause: pause.unwrap_or(usual.pause),
            least_familiarity: least.unwrap_or(usual.least_familiarity),
        };
        Ok(Self(
            Some(speech::Listener::new(recogniser.0.model().clone(), grammar, &settings)?).into(),
        ))
    }

    fn push(&mut self, py: Python, samples: PyReadonlyArray1<f32>) -> Result<Commands> {
        let (samples, listener) =
            (samples.as_array().to_vec(), self.state().as_mut().ok_or_else(finished)?);
        detached(py, || Ok(plain(listener.push(&samples)?)))
    }

    fn finish(&mut self, py: Python) -> Result<Commands> {
        let listener = self.state().take().ok_or_else(finished)?;
        detached(py, || Ok(plain(listener.finish()?)))
    }
}

impl Listener {
    fn state(&mut self) -> &mut Option<speech::Listener> {
        self.0.get_mut().expect("it is never locked")
    }
}

fn finished() -> crate::errors::Failure {
    invalid("this listener has finished; make a new one")
}
