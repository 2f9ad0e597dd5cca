//! Project tasks: `cargo xtask test`, `bench`, `memory` and `accuracy`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const USAGE: &str = "\
usage: cargo xtask TASK [ARGUMENTS]
  test       every test, in Rust and Python; with MARKOVA_DATA set, those on real data too
  bench      time Markova beside its peers (see `cargo xtask bench --help`)
  memory     compare its peak memory with hmmlearn's
  accuracy   print the accuracy tables; needs MARKOVA_DATA";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("test", rest)) => test(rest),
        Some(("bench", rest)) => measure("compare", rest),
        Some(("memory", rest)) => measure("memory", rest),
        Some(("accuracy", rest)) => measure("accuracy", rest),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.map_or_else(
        |message| {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Runs the tests on this processor's best vector instructions, then again on each
/// lesser set, and then those of the Python package.
fn test(arguments: &[String]) -> Result<(), String> {
    let tests = |targets: &[&str]| {
        let mut command = cargo(&["test", "--workspace"]);
        command.args(targets).args(arguments);
        command
    };
    let with_data = env::var_os("MARKOVA_DATA").map(|_| ["--", "--include-ignored"]);
    run(tests(&[]).args(with_data.into_iter().flatten()))?;
    for instructions in ["avx2", "portable"] {
        run(tests(&["--tests", "--quiet"]).env("MARKOVA_SIMD", instructions))?;
    }
    test_python(arguments)
}

/// Builds the Python package into an environment of its own, and runs its tests.
fn test_python(arguments: &[String]) -> Result<(), String> {
    let (environment, (folder, system)) = (
        root().join("target/python"),
        if cfg!(windows) { ("Scripts", "python") } else { ("bin", "python3") },
    );
    run(Command::new(system).args(["-m", "venv"]).arg(&environment))?;
    let tool = |name: &str, arguments: &[&str]| {
        let mut command = Command::new(environment.join(folder).join(name));
        command.args(arguments).current_dir(root()).env("VIRTUAL_ENV", &environment);
        command
    };
    run(&mut tool(
        "pip",
        &["install", "--quiet", "--requirement", "python/tests/requirements.txt"],
    ))?;
    run(tool("maturin", &["develop", "--quiet"])
        .args(arguments.iter().filter(|own| *own == "--release")))?;
    run(&mut tool("pytest", &["--quiet"]))
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Runs a program of `benches`, with `markova` built beside it.
fn measure(program: &str, arguments: &[String]) -> Result<(), String> {
    let packages = ["--package=markova-benches", "--package=markova-cli"];
    run(cargo(&["build", "--release", "--features=markova-benches/peers"]).args(packages))?;
    let built = env::current_exe().map_err(|error| error.to_string())?.with_file_name(program);
    run(Command::new(built).args(arguments))
}

fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments).current_dir(root());
    command
}

fn run(command: &mut Command) -> Result<(), String> {
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{command:?} ended with {status}")),
        Err(error) => Err(format!("{command:?} did not start: {error}")),
    }
}
