//! Praat's TextGrids. A tier whose labels all have no length is a tier of points.

mod read;
mod write;

pub(in crate::speech) use read::parse;
pub use write::write_textgrid;

impl super::Tier {
    /// Whether it has labels, and each is at one instant.
    pub fn has_points(&self) -> bool {
        let is_point =
            |label: &super::Label| label.span.as_ref().is_some_and(|own| own.start == own.end);
        !self.labels.is_empty() && self.labels.iter().all(is_point)
    }
}
