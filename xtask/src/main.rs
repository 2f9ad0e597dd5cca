//! Project tasks: `cargo xtask test`, `bench` and `accuracy`.

use std::env;
use std::path::Path;
use std::process::{Command, ExitCode};

const USAGE: &str = "\
usage: cargo xtask TASK [ARGUMENTS]
  test       every test; with MARKOVA_DATA set, those on real data too
  bench      time Markova beside its peers (see `cargo xtask bench --help`)
  accuracy   print the accuracy tables; needs MARKOVA_DATA";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("test", rest)) => test(rest),
        Some(("bench", rest)) => measure(&["compare", "--features", "peers"], rest),
        Some(("accuracy", rest)) => measure(&["accuracy"], rest),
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
/// lesser set.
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
    Ok(())
}

fn measure(program: &[&str], arguments: &[String]) -> Result<(), String> {
    let mut command = cargo(&["run", "--release", "--package", "markova-benches", "--bin"]);
    run(command.args(program).arg("--").args(arguments))
}

fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments).current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    command
}

fn run(command: &mut Command) -> Result<(), String> {
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{command:?} ended with {status}")),
        Err(error) => Err(format!("{command:?} did not start: {error}")),
    }
}
