//! SVG pictures of results.

mod fan;
mod heat_map;
pub mod series;
mod tree_map;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use fan::fan;
pub use heat_map::HeatMap;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
pub use tree_map::{check_tree_map, tree_map};

use crate::output::{printable, significant};

/// A part of a picture, measured in pixels from its top left corner.
pub type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(86, 180, 233),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(240, 228, 66),
];
/// The longest name that is shown whole.
const NAME_LENGTH: usize = 40;

/// The argument of `--plot`, unless its name promises another format.
pub fn svg_path(name: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(name);
    let fits = path.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("svg"));
    fits.then_some(path).ok_or("plots are written as SVG; end the name in .svg")
}

/// Draws a picture of the given width and height on white, and writes it atomically.
pub fn save(path: &Path, size: (u32, u32), draw: impl FnOnce(&Canvas) -> Result<()>) -> Result<()> {
    let mut svg = String::new();
    {
        let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        canvas.fill(&WHITE)?;
        draw(&canvas)?;
        canvas.present()?;
    }
    Ok(markova::io::write_atomically(path, |file| file.write_all(svg.as_bytes()))?)
}

/// A user's text as a label: printable, and not too long. Plotters escapes the markup in it.
pub fn label(name: &str) -> String {
    let name = printable(name);
    match name.char_indices().nth(NAME_LENGTH) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name,
    }
}

/// Black text, centred in height on its anchor.
pub fn font(size: i32, anchor: HPos) -> TextStyle<'static> {
    TextStyle::from(("sans-serif", size).into_font()).pos(Pos::new(anchor, VPos::Center))
}

/// About how wide a text is. The viewer chooses the font, so it cannot be measured.
pub fn text_width(text: &str, size: i32) -> i32 {
    unicode_width::UnicodeWidthStr::width(text) as i32 * size * 11 / 20
}

/// The label of a tick on an axis of some span. Ticks are round numbers, at least a sixth of it apart.
fn tick(value: f64, span: f64) -> String {
    let decimals = (6.0 / span).log10().ceil().max(0.0) as usize;
    match value.abs() {
        size if size < span * 1e-6 => "0".to_owned(),
        size if decimals > 6 || size >= 1e10 => {
            significant(value, (size / span).log10().max(0.0) as usize + 2)
        }
        _ => format!("{value:.decimals$}"),
    }
}
