//! One symbol typed in several ways: `Walk`, `WALK` and `walk.`.

use std::collections::HashMap;

use super::body::Table;
use super::roles::Roles;
use crate::error::quoted;
use crate::number::to_ascii;
use crate::{Options, Symbols, Values};

/// A column with more symbols holds words, in which letter case means something.
const MAX_SYMBOLS: usize = 200;

/// It does in shorter symbols too: the phones `s` and `S`, the genotypes `aa` and `AA`.
const MIN_LETTERS: usize = 3;

/// Gives each label and observed symbol its commonest spelling, but not in `text_columns`.
pub(super) fn unify(table: &mut Table, roles: &Roles, options: &Options) {
    for &column in roles.observed.iter().chain(&roles.label) {
        let column = &mut table.columns[column];
        let is_exact =
            options.text_columns.iter().any(|name| name.eq_ignore_ascii_case(&column.name));
        let Values::Symbols(symbols) = &mut column.values else { continue };
        if is_exact || symbols.names.len() > MAX_SYMBOLS {
            continue;
        }
        let usual = usual_spellings(symbols);
        let usual = |name: &str| {
            gist(name).and_then(|gist| usual.get(&gist)).map_or(name, |usual| usual).to_owned()
        };
        if let Some(odd) = symbols.names.iter().find(|&name| usual(name) != *name) {
            let (name, odd, meant) = (quoted(&column.name), quoted(odd), quoted(&usual(odd)));
            table.notes.push(format!(
                "read {odd} as {meant} in column {name}; --text-columns keeps them apart"
            ));
            *symbols = std::mem::take(symbols).renamed(|name| Some(usual(name).into()));
        }
    }
}

/// For each gist, the name that has it and is commonest.
fn usual_spellings(symbols: &Symbols) -> HashMap<String, String> {
    let mut names: Vec<_> = symbols.names.iter().map(|name| (0_usize, name)).collect();
    for &code in symbols.codes.iter().filter(|&&code| code != Symbols::MISSING) {
        names[code as usize].0 += 1;
    }
    names.sort_unstable();
    names.into_iter().filter_map(|(_, name)| Some((gist(name)?, name.clone()))).collect()
}

/// What spellings of one symbol share; `None` if its letter case is deliberate, as in `AaBb`.
fn gist(name: &str) -> Option<String> {
    let name: String = name.trim_end_matches('.').chars().map(to_ascii).collect();
    let is_capitalised = name.split(' ').all(|word| !word.chars().skip(1).any(char::is_uppercase));
    let is_plain = is_capitalised || !name.contains(char::is_lowercase);
    (is_plain && name.matches(char::is_alphabetic).count() >= MIN_LETTERS)
        .then(|| name.to_lowercase())
}
