//! The markova program: arguments in, results out.

mod commands;
mod comparing;
mod confusion;
mod data;
mod describe;
mod destination;
mod exchange;
mod listing;
mod output;
mod plot;
mod progress;
mod single;

use std::ffi::OsString;
use std::num::NonZeroU16;

use clap::{Args, Parser, Subcommand};

/// Hidden Markov models: fit and decode sequences, train recognisers, measure exact distances.
#[derive(Parser)]
#[command(name = "markova", version)]
struct Program {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    Demo(commands::demo::Arguments),
    Train(commands::train::Arguments),
    #[command(alias = "recognise")]
    Recognize(commands::recognize::Arguments),
    Distance(commands::distance::Arguments),
    Cluster(commands::cluster::Arguments),
    Features(Box<commands::features::Arguments>),
    Convert(Box<commands::convert::Arguments>),
    Fit(Box<commands::fit::Arguments>),
    Score(commands::score::Arguments),
    Decode(commands::decode::Arguments),
    Sample(commands::sample::Arguments),
    Show(commands::show::Arguments),
    Align(commands::align::Arguments),
    Listen(commands::listen::Arguments),
    Adapt(commands::adapt::Arguments),
    Forecast(Box<commands::forecast::Arguments>),
    Completions(commands::completions::Arguments),
}

impl Command {
    fn run(self, global: &Global) -> anyhow::Result<()> {
        match self {
            Self::Demo(arguments) => commands::demo::run(arguments, global),
            Self::Train(arguments) => commands::train::run(arguments, global),
            Self::Recognize(arguments) => commands::recognize::run(arguments, global),
            Self::Distance(arguments) => commands::distance::run(arguments, global),
            Self::Cluster(arguments) => commands::cluster::run(arguments, global),
            Self::Features(arguments) => commands::features::run(*arguments, global),
            Self::Convert(arguments) => commands::convert::run(*arguments, global),
            Self::Fit(arguments) => commands::fit::run(*arguments, global),
            Self::Score(arguments) => commands::score::run(arguments, global),
            Self::Decode(arguments) => commands::decode::run(arguments, global),
            Self::Sample(arguments) => commands::sample::run(arguments, global),
            Self::Show(arguments) => commands::show::run(arguments, global),
            Self::Align(arguments) => commands::align::run(arguments, global),
            Self::Listen(arguments) => commands::listen::run(arguments, global),
            Self::Adapt(arguments) => commands::adapt::run(arguments, global),
            Self::Forecast(arguments) => commands::forecast::run(*arguments, global),
            Self::Completions(arguments) => commands::completions::run(arguments),
        }
    }
}

/// The options that every command takes.
#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
struct Global {
    /// Print the result as one JSON object
    ///
    /// JSON has no infinite numbers, so these are the strings "Infinity" and "-Infinity". An
    /// undefined or missing number is null.
    #[arg(long, global = true)]
    pub json: bool,
    /// Seed of all random choices; the same seed gives the same result
    #[arg(long, global = true, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    /// Number of threads, which does not change the result [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroU16>,
}

/// A mistake in the arguments that clap could not see.
fn misuse(message: &str) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).into()
}

/// More threads than any machine has cores would only exhaust its memory.
const MAX_THREADS: usize = 1024;

fn run(Program { command, global }: Program) -> anyhow::Result<()> {
    if let Some(threads) = global.threads {
        let threads = usize::from(threads.get()).min(MAX_THREADS);
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build_global()
            .map_err(|error| anyhow::anyhow!("{threads} threads cannot be started: {error}"))?;
    }
    command.run(&global)
}

/// Runs the program on its name and arguments. The status is 1 after a failure, and 2 after a mistake
/// in the arguments, which a command reports by returning a `clap::Error`.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match run(Program::parse_from(arguments)).map_err(anyhow::Error::downcast::<clap::Error>) {
        Ok(()) => 0,
        Err(Ok(usage)) => usage.exit(),
        Err(Err(error)) => {
            progress::report("error", format_args!("{error:#}"));
            1
        }
    }
}
