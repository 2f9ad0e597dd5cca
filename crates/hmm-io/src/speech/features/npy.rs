//! Features as a NumPy array.

use std::io;
use std::path::Path;

use ndarray::{Array3, Axis, s};
use ndarray_npy::WriteNpyExt;

use super::{Features, Layout, common_width};
use crate::{Result, write_atomically};

/// Padding may multiply an array's size by this much.
const MAX_PADDING: usize = 50;

/// Writes one entry as frames × columns, or several as entries × frames × columns with NaN after the
/// end of each. A lone vector has one axis.
pub fn write_npy(path: impl AsRef<Path>, entries: &[Features]) -> Result<()> {
    let width = common_width(entries).map_err(|error| error.in_file(&path))?;
    let lengths = entries.iter().map(|entry| entry.frames.nrows());
    let (longest, total) = (lengths.clone().max().unwrap_or(0), lengths.sum::<usize>());
    write_atomically(path, |file| {
        if longest * entries.len() > MAX_PADDING * total.max(longest) {
            return Err(io::Error::other("the lengths differ too much to pad; write to a folder"));
        }
        let mut array = Array3::from_elem((entries.len(), longest, width), f64::NAN);
        for (at, entry) in entries.iter().enumerate().filter(|(_, entry)| !entry.frames.is_empty())
        {
            array.slice_mut(s![at, ..entry.frames.nrows(), ..]).assign(&entry.frames);
        }
        let mut array = array.into_dyn();
        if let [only] = entries {
            array.index_axis_inplace(Axis(0), 0);
            if !only.layout.is_matrix() && width == 1 {
                array.index_axis_inplace(Axis(1), 0);
            }
        }
        match entries {
            [Features { layout: Layout::Integers, .. }] => array.mapv(|x| x as i32).write_npy(file),
            _ if entries.iter().all(|entry| entry.layout.is_single()) => {
                array.mapv(|x| x as f32).write_npy(file)
            }
            _ => array.write_npy(file),
        }
        .map_err(io::Error::other)
    })
}
