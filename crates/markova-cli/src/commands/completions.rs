//! `markova completions`.

use std::io::Write;

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::{Program, output};

/// Print a script that makes a shell complete commands and options
#[derive(Args)]
#[command(after_help = "Example:\n  source <(markova completions bash)")]
pub struct Arguments {
    /// The shell
    shell: Shell,
}

pub fn run(Arguments { shell }: Arguments) -> Result<()> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Program::command(), "markova", &mut script);
    output::write(|out| out.write_all(&script))
}
