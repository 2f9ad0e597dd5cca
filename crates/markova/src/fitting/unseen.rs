//! The chance that a fitted model keeps for symbols that its data did not have.
//!
//! After Good and Turing, new symbols come about as often as those that were seen only once. So a
//! state with a chance m for those symbols gets m/(1 + m) for new ones, and a trace in any case.

use hmm_core::{Categorical, Emission, Hmm, Result, Sequences};
use hmm_emissions::{Family, Mixed};
use hmm_io::Column;
use ndarray::{Array2, Axis, s};

use crate::observations::Names;

/// The symbol that stands for any unseen one.
pub const UNSEEN: &str = "<unseen>";
/// With fewer symbols than this that were seen only once, the alphabet is taken to be closed.
const LEAST_SINGLES: usize = 20;
/// The trace is this divided by the rows, so it costs the log-likelihood about this much.
const TRACE: f64 = 1e-4;

/// The model with each table of symbols, which is told its column, replaced.
fn with_tables(
    hmm: &Hmm<Family>,
    change: impl Fn(usize, &Categorical) -> Result<Categorical>,
) -> Result<Hmm<Family>> {
    let parts = hmm.emission().parts();
    if !parts.iter().any(|(_, part)| matches!(part, Family::Categorical(_))) {
        return Ok(hmm.clone());
    }
    let parts = parts.into_iter().map(|(columns, part)| match part {
        Family::Categorical(table) => change(columns.start, table).map(Family::from),
        other => Ok(other.clone()),
    });
    let mut parts = parts.collect::<Result<Vec<_>>>()?;
    hmm.with_emission(if parts.len() == 1 { parts.remove(0) } else { Mixed::new(parts)?.into() })
}

/// Adds the symbol `unseen` at the end of every alphabet that lacks it.
pub(super) fn reserved(hmm: &Hmm<Family>, data: &Sequences, unseen: &str) -> Result<Hmm<Family>> {
    with_tables(hmm, |column, old| {
        let symbols = old.symbols();
        if symbols.iter().any(|symbol| symbol == unseen) {
            return Ok(old.clone());
        }
        let mut counts = vec![0_usize; symbols.len()];
        for code in data.frames().column(column).iter().filter(|code| !code.is_nan()) {
            counts[*code as usize] += 1;
        }
        let mut singles: Vec<_> =
            (0..symbols.len()).filter(|&symbol| counts[symbol] == 1).collect();
        if singles.len() < LEAST_SINGLES {
            singles.clear();
        }
        let mut table = Array2::zeros((old.densities(), symbols.len() + 1));
        for (mut row, seen) in table.outer_iter_mut().zip(old.table().outer_iter()) {
            let rare = singles.iter().map(|&symbol| seen[symbol]).sum::<f64>();
            let (mass, new) = (seen.sum(), rare + TRACE / data.rows() as f64);
            row.slice_mut(s![..-1]).assign(&seen);
            row[symbols.len()] = new;
            row *= mass / (mass + new);
        }
        Categorical::new(symbols.iter().map(String::as_str).chain([unseen]), table.view())
    })
}

/// Takes `unseen` out of every alphabet, and shares its chance among the new symbols of `columns`.
pub(super) fn opened(hmm: &Hmm<Family>, columns: &[Column], unseen: &str) -> Result<Hmm<Family>> {
    with_tables(hmm, |column, old| {
        let Some(spare) = old.symbols().iter().position(|symbol| symbol == unseen) else {
            return Ok(old.clone());
        };
        let kept: Vec<_> = (0..old.symbols().len()).filter(|&symbol| symbol != spare).collect();
        let mut symbols: Vec<_> =
            kept.iter().map(|&symbol| old.symbols()[symbol].clone()).collect();
        let (known, mut new) = (Names::new(&symbols), super::sorted_names(&columns[column]));
        new.retain(|symbol| known.find(symbol).is_none());
        let places = [kept, vec![spare; new.len()]].concat();
        let mut table = old.table().select(Axis(1), &places);
        for (mut row, before) in table.outer_iter_mut().zip(old.table().outer_iter()) {
            row.slice_mut(s![symbols.len()..]).mapv_inplace(|chance| chance / new.len() as f64);
            row *= before.sum() / row.sum().max(f64::MIN_POSITIVE);
        }
        symbols.extend(new);
        Categorical::new(symbols, table.view())
    })
}
