//! `markova listen`: commands from sound on standard input, as they are said.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use markova::io::speech::AudioReader;
use markova::speech::{Command, Language, Listener, Listening, SpeechRecogniser};

use super::recognize::Rejection;
use crate::output::printable;
use crate::{Global, progress};

/// Print each spoken command on standard input, soon after it ends
///
/// The input is WAV, or one channel of raw 16-bit little-endian samples. Each line of the output has
/// a command's start, end, confidence and words, with tabs between them; or with --json, an object.
#[derive(Args)]
pub struct Arguments {
    /// A speech recogniser, from `markova train`
    model: PathBuf,
    /// The samples in a second of raw input
    #[arg(long, value_name = "HZ", default_value_t = 16_000, value_parser = clap::value_parser!(u32).range(1..))]
    rate: u32,
    /// What can be said, as for `recognize`
    #[arg(long, value_name = "FILE")]
    lm: Option<PathBuf>,
    /// More words, in the recogniser's own phones
    #[arg(long, value_name = "FILE")]
    lexicon: Option<PathBuf>,
    /// The quiet that ends a command
    #[arg(long, value_name = "SECONDS", default_value_t = Listening::at_rate(0).pause)]
    pause: f64,
    #[command(flatten)]
    rejection: Rejection,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<()> {
    let Arguments { model, rate, lm, lexicon, pause, rejection } = arguments;
    let recogniser =
        lexicon.iter().try_fold(SpeechRecogniser::load(model)?, SpeechRecogniser::with_words)?;
    let (grammar, note) = recogniser.grammar(&Language::named(lm))?;
    note.into_iter().for_each(progress::note);
    ensure!(
        !std::io::stdin().is_terminal(),
        "pipe sound into it, as in `arecord -f S16_LE -r 16000 | markova listen MODEL`"
    );
    let sound = AudioReader::live(std::io::stdin(), rate, "standard input")?;
    let usual = Listening::at_rate(sound.rate());
    let settings = Listening {
        pause,
        least_familiarity: rejection.least().unwrap_or(usual.least_familiarity),
        ..usual
    };
    let mut listener = Listener::new(recogniser.model().clone(), grammar, &settings)?;
    let (rate, mut heard) = (sound.rate(), 0);
    for block in sound {
        let commands = listener.push(&block?.into_mono().samples)?;
        heard += commands.len();
        if !show(&commands, global)? {
            return Ok(());
        }
    }
    let commands = listener.finish()?;
    if heard + commands.len() == 0 {
        progress::note(format_args!(
            "no command was heard at {rate} Hz; --rate gives that of raw input"
        ));
    }
    show(&commands, global).map(drop)
}

/// Returns whether anyone still reads the output.
fn show(commands: &[Command], global: &Global) -> Result<bool> {
    for command @ Command { text, seconds, confidence, .. } in commands {
        let line = match global.json {
            true => serde_json::to_string(command)?,
            false => format!(
                "{:.2}\t{:.2}\t{confidence:.3}\t{}",
                seconds.start,
                seconds.end,
                printable(text)
            ),
        };
        match writeln!(std::io::stdout(), "{line}") {
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => return Ok(false),
            written => written?,
        }
    }
    Ok(true)
}
