//! Reading the priors of a network's states.

use std::path::Path;

use hybrid::Priors;

use crate::Result;

/// Reads a count or a share for each state, in their order: numbers with white space or commas
/// between them, in brackets or not, as Kaldi and JSON write them. A state with 0 gets the least of
/// the others'.
pub fn read_priors(path: impl AsRef<Path>) -> Result<Priors> {
    let refuse = |reason: String| hmm_io::Error::new(reason).in_file(&path);
    let mut shares = Vec::new();
    let mut text = hmm_io::read_text(&path)?;
    // A spreadsheet's column has one number on each line, so a comma in it is a decimal mark.
    let is_single = |line: &str| {
        line.matches(',').count() <= 1
            && line.split_whitespace().count() <= 1
            && !line.contains(['[', ']', '.'])
            && !line.trim_end().ends_with(',')
    };
    if text.trim().contains('\n') && text.lines().all(is_single) {
        text = text.replace(',', ".");
    }
    for (number, line) in (1..).zip(text.lines()) {
        let words = line.split(|c: char| c.is_whitespace() || "[],".contains(c));
        for word in words.filter(|word| !word.is_empty()) {
            let share = word.parse().ok().filter(|share| (0.0..f64::INFINITY).contains(share));
            let fault = || refuse(format!("{word:?} is not a count or a share")).at_line(number);
            shares.push(share.ok_or_else(fault)?);
        }
    }
    let least = shares.iter().copied().filter(|&share| share > 0.0).fold(f64::INFINITY, f64::min);
    let shares = shares.into_iter().map(|share| share.max(least)).collect();
    Ok(Priors::new(shares).map_err(|_| refuse("it holds no number above 0".into()))?)
}

pub(crate) fn no_network() -> hmm_core::Error {
    hmm_core::Error::Unsupported("priors are for a network, and this recogniser has none".into())
}
