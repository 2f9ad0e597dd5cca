//! A matrix as coloured cells, with named rows and columns and a colour bar.

use std::path::Path;

use anyhow::{Result, ensure};
use ndarray::ArrayView2;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::{Canvas, font, label, text_width};
use crate::output::{printable, significant};

/// Beyond this many names on a side, the file is too large for viewers.
pub(super) const MAX_NAMES: usize = 1000;
/// The side of the grid, in pixels, unless that makes cells too small to name or needlessly large.
const GRID: i32 = 720;
const SMALLEST_CELL: i32 = 10;
const LARGEST_CELL: i32 = 72;
const TITLE_SIZE: i32 = 22;
const TEXT_SIZE: i32 = 15;
const SMALLEST_TEXT: i32 = 10;
const GAP: i32 = 8;
/// The room for a title along an edge.
const MARGIN: i32 = 48;
const BAR_WIDTH: i32 = 16;
/// The room for the colour bar, its numbers and its title.
const BAR_ROOM: i32 = 130;
/// From light to dark in even steps of lightness, so that it survives colour blindness and print.
const COLOURS: [[f64; 3]; 4] =
    [[250., 252., 240.], [140., 205., 195.], [40., 125., 180.], [15., 30., 90.]];
const NOT_FINITE: RGBColor = RGBColor(190, 190, 190);

/// A matrix to draw. Larger values are darker, and those that are not finite are grey.
pub struct HeatMap<'a> {
    /// The heading.
    pub title: &'a str,
    /// The matrix.
    pub values: ArrayView2<'a, f64>,
    /// The rows' names.
    pub rows: &'a [String],
    /// The columns' names.
    pub columns: &'a [String],
    /// What the rows are; may be empty.
    pub row_title: &'a str,
    /// What the columns are; may be empty.
    pub column_title: &'a str,
    /// What the values are.
    pub value_title: &'a str,
}

/// Where things are, in pixels, and the values at the ends of the colour bar.
struct Layout {
    cell: i32,
    name_size: i32,
    left: i32,
    right: i32,
    bottom: i32,
    low: f64,
    high: f64,
    whole_numbers: bool,
}

impl HeatMap<'_> {
    /// Writes the picture.
    pub fn save(&self, path: &Path) -> Result<()> {
        self.save_beside(path, 0, |_, _| Ok(()))
    }

    /// Writes the picture with a panel of the given width, for a dendrogram, at the right of the
    /// cells. `panel` gets its canvas, which is exactly as high as the rows, and a row's height.
    pub fn save_beside(
        &self,
        path: &Path,
        width: i32,
        panel: impl FnOnce(&Canvas, i32) -> Result<()>,
    ) -> Result<()> {
        let names = self.rows.len().max(self.columns.len());
        ensure!(names <= MAX_NAMES, "a heat map shows at most {MAX_NAMES} names, not {names}");
        let at = self.layout(names as i32);
        let widest = widest(self.columns, at.name_size);
        let upright = widest < at.cell;
        let names_end = at.bottom + GAP + if upright { at.name_size } else { widest };
        let right = (at.right + width + BAR_ROOM).max(at.left + text_width(self.title, TITLE_SIZE));
        super::save(path, (right as u32, (names_end + MARGIN) as u32), |canvas| {
            self.draw_cells(canvas, &at)?;
            self.draw_names(canvas, &at, upright)?;
            self.draw_titles(canvas, &at, names_end)?;
            self.draw_bar(canvas, &at, at.right + width + 2 * GAP)?;
            panel(&canvas.clone().shrink((at.right, MARGIN), (width, at.bottom - MARGIN)), at.cell)
        })
    }

    fn layout(&self, names: i32) -> Layout {
        let cell = (GRID / names.max(1)).clamp(SMALLEST_CELL, LARGEST_CELL);
        let name_size = cell.min(TEXT_SIZE);
        let left = MARGIN + widest(self.rows, name_size);
        let finite = || self.values.iter().copied().filter(|value| value.is_finite());
        let low = finite().reduce(f64::min).unwrap_or(0.0);
        Layout {
            cell,
            name_size,
            left,
            right: left + cell * self.columns.len() as i32,
            bottom: MARGIN + cell * self.rows.len() as i32,
            low,
            high: finite().reduce(f64::max).filter(|&high| high > low).unwrap_or(low + 1.0),
            whole_numbers: finite().all(|value| value.fract() == 0.0),
        }
    }

    fn draw_cells(&self, canvas: &Canvas, at: &Layout) -> Result<()> {
        let longest = self.values.iter().map(|&value| at.spell(value).len()).max().unwrap_or(1);
        let fits = |&size: &i32| size < at.cell && text_width(&"0".repeat(longest), size) < at.cell;
        let size = (SMALLEST_TEXT..=TEXT_SIZE).rev().find(fits);
        for ((row, column), &value) in self.values.indexed_iter() {
            let (x, y) = (at.left + at.cell * column as i32, MARGIN + at.cell * row as i32);
            let share = (value - at.low) / (at.high - at.low);
            canvas.draw(&Rectangle::new(
                [(x, y), (x + at.cell, y + at.cell)],
                colour(share).filled(),
            ))?;
            if let Some(size) = size {
                let ink = if share.is_finite() && share > 0.55 { &WHITE } else { &BLACK };
                let centre = (x + at.cell / 2, y + at.cell / 2);
                canvas.draw_text(&at.spell(value), &font(size, HPos::Center).color(ink), centre)?;
            }
        }
        Ok(canvas.draw(&Rectangle::new([(at.left, MARGIN), (at.right, at.bottom)], NOT_FINITE))?)
    }

    fn draw_names(&self, canvas: &Canvas, at: &Layout, upright: bool) -> Result<()> {
        let centres = || (0..).map(|index| at.cell * index + at.cell / 2);
        let style = font(at.name_size, HPos::Right);
        for (name, y) in self.rows.iter().zip(centres()) {
            canvas.draw_text(&label(name), &style, (at.left - GAP, MARGIN + y))?;
        }
        let (style, y) = if upright {
            (font(at.name_size, HPos::Center), at.bottom + GAP + at.name_size / 2)
        } else {
            (style.transform(FontTransform::Rotate270), at.bottom + GAP)
        };
        for (name, x) in self.columns.iter().zip(centres()) {
            canvas.draw_text(&label(name), &style, (at.left + x, y))?;
        }
        Ok(())
    }

    fn draw_titles(&self, canvas: &Canvas, at: &Layout, names_end: i32) -> Result<()> {
        let title = printable(self.title);
        canvas.draw_text(&title, &font(TITLE_SIZE, HPos::Left), (at.left, MARGIN / 2))?;
        let below = ((at.left + at.right) / 2, names_end + MARGIN / 2);
        canvas.draw_text(&label(self.column_title), &font(TEXT_SIZE, HPos::Center), below)?;
        draw_sideways(canvas, self.row_title, (2 * GAP, (MARGIN + at.bottom) / 2))
    }

    fn draw_bar(&self, canvas: &Canvas, at: &Layout, x: i32) -> Result<()> {
        let height = (at.bottom - MARGIN).min(GRID / 2);
        let bottom = MARGIN + height;
        for step in 0..height {
            let shade = colour(f64::from(step) / f64::from(height)).filled();
            canvas.draw(&Rectangle::new([(x, MARGIN), (x + BAR_WIDTH, bottom - step)], shade))?;
        }
        canvas.draw(&Rectangle::new([(x, MARGIN), (x + BAR_WIDTH, bottom)], NOT_FINITE))?;
        for (value, y) in [(at.low, bottom), (at.high, MARGIN)] {
            canvas.draw_text(
                &at.spell(value),
                &font(TEXT_SIZE, HPos::Left),
                (x + BAR_WIDTH + GAP, y),
            )?;
        }
        draw_sideways(canvas, self.value_title, (x + BAR_WIDTH + 2 * GAP, MARGIN + height / 2))
    }
}

impl Layout {
    fn spell(&self, value: f64) -> String {
        significant(value, if self.whole_numbers { 1 } else { 3 })
    }
}

fn draw_sideways(canvas: &Canvas, text: &str, centre: (i32, i32)) -> Result<()> {
    let style = font(TEXT_SIZE, HPos::Center).transform(FontTransform::Rotate270);
    Ok(canvas.draw_text(&label(text), &style, centre)?)
}

fn widest(names: &[String], size: i32) -> i32 {
    names.iter().map(|name| text_width(&label(name), size)).max().unwrap_or(0)
}

/// The colour at a share of the way from the lowest value to the highest.
fn colour(share: f64) -> RGBColor {
    if !share.is_finite() {
        return NOT_FINITE;
    }
    let place = share * (COLOURS.len() - 1) as f64;
    let below = (place as usize).min(COLOURS.len() - 2);
    let (from, to, part) = (COLOURS[below], COLOURS[below + 1], place - below as f64);
    let mix = |channel: usize| (from[channel] + part * (to[channel] - from[channel])) as u8;
    RGBColor(mix(0), mix(1), mix(2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_and_values_show_when_they_fit() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (count, has_values) in [(2, true), (100, false)] {
            let names: Vec<_> = (0..count).map(|at| format!("<b>&\x07{at}")).collect();
            let values =
                ndarray::Array2::from_shape_fn((count, count), |(i, j)| (7 * i + j) as f64);
            let map = HeatMap {
                title: "Title",
                values: values.view(),
                rows: &names,
                columns: &names,
                row_title: "truth",
                column_title: "guess",
                value_title: "count",
            };
            map.save(file.path()).unwrap();
            let svg = std::fs::read_to_string(file.path()).unwrap();
            assert_eq!(svg.matches("&lt;b&gt;&amp;\\u{7}").count(), 2 * count);
            assert_eq!(svg.contains(">\n7\n<"), has_values);
        }
    }
}
