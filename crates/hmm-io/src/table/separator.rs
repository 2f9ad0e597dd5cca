//! Finding what separates a table's cells.

use super::cells::{NO_SEPARATOR, SPACES};
use super::sample::{Kind, Row, commonest, rows};
use crate::{DecimalMark, number};

/// In order of preference: the earlier ones are rarer inside cells.
const CANDIDATES: [u8; 5] = [b'\t', b';', b'|', b',', SPACES];

/// How many rows are looked at, and how many cells of each.
const ROWS: usize = 120;
const CELLS: usize = 8;

/// A later candidate must score this many times an earlier one's to be preferred.
const ADVANTAGE: f64 = 1.15;

/// How well a separator cuts a text.
pub(super) struct Cut<'a> {
    pub separator: u8,
    pub rows: Vec<Row<'a>>,
    /// The commonest number of cells.
    pub width: usize,
    /// The number of rows with that many.
    pub agreeing: usize,
}

impl<'a> Cut<'a> {
    fn new(text: &'a str, separator: u8) -> Self {
        let rows: Vec<_> =
            rows(text, separator).filter(|row| !row.is_comment()).take(ROWS).collect();
        let (width, agreeing) = commonest(rows.iter().map(|row| row.cells.len())).unwrap_or((1, 0));
        Self { separator, rows, width, agreeing }
    }

    /// The best way to cut a text.
    pub fn find(text: &'a str, decimal: Option<DecimalMark>) -> Self {
        let cuts = CANDIDATES.into_iter().map(|separator| Self::new(text, separator));
        let scored = cuts.filter(|cut| cut.width > 1).map(|cut| (cut.score(), cut));
        let best =
            scored.reduce(|best, next| if next.0 > ADVANTAGE * best.0 { next } else { best });
        let whole = Self::new(text, NO_SEPARATOR);
        best.map(|(_, cut)| cut).filter(|cut| !cut.splits_entries(&whole, decimal)).unwrap_or(whole)
    }

    /// Each row of the common width counts once, and up to once more for holding clean values.
    fn score(&self) -> f64 {
        let score = |row: &Row| {
            let cells = &row.cells[..self.width.min(CELLS)];
            let clean = cells.iter().filter(|cell| Kind::of(cell) != Kind::Text).count();
            1.0 + clean as f64 / cells.len() as f64
        };
        self.rows.iter().filter(|row| row.cells.len() == self.width).map(score).sum()
    }

    /// Whether this is really one column, of entries such as `1,5`, `1 234` or `light rain`.
    fn splits_entries(&self, whole: &Self, decimal: Option<DecimalMark>) -> bool {
        let ([first, body @ ..], b',' | SPACES) = (&whole.rows[..], self.separator) else {
            return false;
        };
        let is_uncut = |row: &Row| row.cells.len() == 1;
        let is_number =
            |row: &Row| number::any(row.cell(0)).is_some() || number::is_missing(row.cell(0));
        if body.iter().all(is_number) && (is_number(first) || is_uncut(&self.rows[0])) {
            let is_padded = |row: &Row| row.cell(1).len() > 1 && row.cell(1).starts_with('0');
            let told = self.separator == b',' && decimal == Some(DecimalMark::Comma);
            return told || self.rows.iter().any(|row| is_uncut(row) || is_padded(row));
        }
        let has_values = |row: &Row| row.cells.iter().any(|cell| Kind::of(cell).is_value());
        self.separator == SPACES
            && self.agreeing < self.rows.len()
            && !self.rows.iter().any(has_values)
    }
}
