//! The frames that a network sees at once.

use hmm_core::{Error, Result};
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

/// 2·`reach` + 1 frames about the current one. Past either end the end frame is repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Window {
    /// The frames on each side.
    pub reach: u16,
    /// The steps from one of its frames to the next: 1 for neighbours.
    pub spacing: u16,
}

impl Window {
    /// The number of frames in it.
    pub fn frames(self) -> usize {
        2 * usize::from(self.reach) + 1
    }

    /// Writes the window about frame `centre` of a row-major matrix.
    pub(crate) fn fill(self, features: &[f32], columns: usize, centre: usize, row: &mut [f32]) {
        let (reach, spacing) = (usize::from(self.reach), usize::from(self.spacing));
        let last = features.len() / columns - 1;
        let centre = centre.min(last);
        for (k, place) in row.chunks_exact_mut(columns).enumerate() {
            let frame = (centre + k * spacing).saturating_sub(reach * spacing).min(last);
            place.copy_from_slice(&features[frame * columns..][..columns]);
        }
    }
}

/// Checks that frames have the right width and only finite values.
pub(crate) fn check_features(features: ArrayView2<f32>, columns: usize) -> Result<()> {
    if features.ncols() != columns {
        return Err(Error::Columns { expected: columns, found: features.ncols() });
    }
    if features.fold(true, |finite, x| finite & x.is_finite()) {
        return Ok(());
    }
    let place = features.indexed_iter().find(|(_, x)| !x.is_finite());
    let (row, column) = place.map_or((0, 0), |(place, _)| place);
    Err(Error::Value {
        row,
        column,
        reason: "a network needs a finite number; fill in missing values".into(),
    })
}
