//! `markova._core`: arrays in, arrays out. The package in `python/` puts its classes on top.

#![cfg(feature = "python")]

mod arrays;
mod build;
mod errors;
mod forecast;
mod inference;
mod listener;
mod model;
mod recogniser;
mod running;
mod set;
mod speech;
mod training;

use pyo3::prelude::*;

/// Runs the program `markova`, and returns its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| markova_cli::main(arguments))
}

#[pymodule]
#[pyo3(name = "_core")]
fn core(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(running::set_threads, module)?)?;
    module.add_function(wrap_pyfunction!(build::gaussian, module)?)?;
    module.add_function(wrap_pyfunction!(build::table, module)?)?;
    module.add_function(wrap_pyfunction!(build::independent, module)?)?;
    module.add_function(wrap_pyfunction!(build::template, module)?)?;
    module.add_class::<inference::Chain>()?;
    module.add_class::<model::Model>()?;
    module.add_class::<training::Statistics>()?;
    module.add_class::<training::Trainer>()?;
    module.add_class::<set::ModelSet>()?;
    module.add_class::<set::Distances>()?;
    module.add_class::<recogniser::Recogniser>()?;
    module.add_class::<speech::SpeechRecogniser>()?;
    module.add_class::<speech::ScoreDecoder>()?;
    module.add_class::<listener::Listener>()?;
    module.add_class::<forecast::Forecaster>()
}
