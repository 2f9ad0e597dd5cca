//! Reading the tokens of a network that was trained by CTC.

use std::collections::BTreeMap;
use std::path::Path;

use hmm_speech::Ctc;

use crate::Result;

/// What toolkits call the blank.
const BLANKS: [&str; 5] = ["<blank>", "<blk>", "<b>", "<pad>", "[pad]"];
/// Some put one of these first instead.
const FIRST_BLANKS: [&str; 3] = ["-", "_", "<eps>"];

/// Reads a JSON object of tokens and their numbers, a JSON list, or a token on each line with or
/// without its number. If no `blank` is named and none has a usual name, it is one more at the end.
pub fn read_tokens(path: impl AsRef<Path>, blank: Option<&str>) -> Result<Ctc> {
    parse_tokens(&path, &hmm_io::read_text(&path)?, blank)
}

/// As [`read_tokens`], from a file's text. The path is for messages.
pub fn parse_tokens(path: impl AsRef<Path>, text: &str, blank: Option<&str>) -> Result<Ctc> {
    let refuse = |reason: String| hmm_io::Error::new(reason).in_file(&path);
    let mut tokens = listed(text).map_err(refuse)?;
    let usual = |(at, token): (usize, &String)| {
        BLANKS.contains(&&*token.to_lowercase()) || at == 0 && FIRST_BLANKS.contains(&&**token)
    };
    let blank = match blank {
        Some(name) => tokens
            .iter()
            .position(|token| token == name)
            .ok_or_else(|| refuse(format!("it has no token {name:?}")))?,
        None => tokens.iter().enumerate().position(usual).unwrap_or(tokens.len()),
    };
    tokens.extend((blank == tokens.len()).then(|| BLANKS[0].to_owned()));
    Ok(Ctc::new(tokens, blank).map_err(|error| refuse(error.to_string()))?)
}

fn listed(text: &str) -> Result<Vec<String>, String> {
    if let Ok(tokens) = serde_json::from_str(text) {
        return Ok(tokens);
    }
    let lines = || text.lines().filter(|line| !line.is_empty());
    let numbered = |line: &str| {
        let (token, number) = line.trim_end().rsplit_once(char::is_whitespace)?;
        Some((token.trim().to_owned(), number.parse().ok()?))
    };
    let mut numbered: Vec<(String, usize)> = if text.trim_start().starts_with('{') {
        let map: BTreeMap<_, _> = serde_json::from_str(text)
            .map_err(|error| format!("it must give each token a number: {error}"))?;
        map.into_iter().collect()
    } else if let Some(numbered) = lines().map(numbered).collect() {
        numbered
    } else {
        return Ok(lines()
            .map(|line| if line == " " { line } else { line.trim() }.to_owned())
            .collect());
    };
    numbered.sort_by_key(|&(_, number)| number);
    match numbered.iter().enumerate().find(|(at, (_, number))| at != number) {
        Some((at, _)) => {
            Err(format!("tokens are numbered from 0, and there is not just one number {at}"))
        }
        None => Ok(numbered.into_iter().map(|(token, _)| token).collect()),
    }
}
