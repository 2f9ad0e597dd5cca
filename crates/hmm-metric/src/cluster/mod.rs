//! Groups of models, from their distances.

mod medoids;
mod tree;

pub use medoids::Medoids;
pub use tree::{Linkage, Merge, Tree};

use crate::Result;
use crate::error::unsupported;

/// Stands for an infinite distance among finite ones of at most 1. Any mean over pairs of models
/// that includes it is still above 1.
fn far(models: usize) -> f64 {
    4.0 * (models * models) as f64
}

fn check_groups(groups: usize, models: usize) -> Result<()> {
    if (1..=models).contains(&groups) {
        return Ok(());
    }
    unsupported(format!("{models} models make 1 to {models} groups, not {groups}"))
}

/// Numbers groups in the order of their first members. `leaders` names each model's group by a
/// number below `limit`.
fn numbered(leaders: impl Iterator<Item = usize>, limit: usize) -> Vec<usize> {
    let (mut numbers, mut unused) = (vec![None; limit], 0..);
    leaders
        .map(|leader| *numbers[leader].get_or_insert_with(|| unused.next().expect("endless")))
        .collect()
}
