//! States over a series: its values on their state's colour, and each state's smoothed chance.
//!
//! Rows are pooled to one pixel each, so the picture's size does not grow with their number.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use markova::Role;
use markova::decoding::Decoding;
use ndarray::{Axis, s};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::{COLOURS, Canvas, font, label, text_width, tick};

const WIDTH: u32 = 1200;
/// The heights of a line of the legend and of a panel.
const LINE: u32 = 26;
const PANEL: u32 = 190;
/// The most pools of rows, and the most windows in which symbols are counted.
const POOLS: usize = 1090;
const WINDOWS: usize = 100;
/// The fewest rows in such a window.
const WINDOW_ROWS: usize = 10;
const MOST_PANELS: usize = 4;
const MOST_SYMBOLS: usize = 8;
const MOST_BOUNDARIES: usize = 60;
const MOST_IN_LEGEND: usize = 48;

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

fn colour(index: usize) -> RGBAColor {
    COLOURS.get(index).map_or_else(|| Palette99::pick(index).to_rgba(), Color::to_rgba)
}

/// At most `count` ranges of about equal length that cover the rows.
fn pools(rows: usize, count: usize) -> Vec<Range<usize>> {
    let count = count.clamp(1, rows);
    (0..count).map(|pool| pool * rows / count..(pool + 1) * rows / count).collect()
}

/// Draws a decoding that has its smoothed chances.
pub fn states(decoding: &Decoding, path: &Path) -> Result<()> {
    let model = decoding.model;
    let is_drawn = |&(column, role): &(usize, Role)| {
        role == Role::Observed
            && model.alphabet(column).is_none_or(|symbols| symbols.len() <= MOST_SYMBOLS)
    };
    let columns: Vec<_> =
        model.roles().into_iter().enumerate().filter(is_drawn).take(MOST_PANELS).collect();
    let entries = legend(&model.state_names());
    let top = LINE * (1 + entries.last().map_or(0, |entry| entry.1.1) as u32 / LINE) + 4;
    let picture = Picture { decoding, pools: pools(decoding.paths.states.len(), POOLS) };
    super::save(path, (WIDTH, top + PANEL * (columns.len() as u32 + 1)), |canvas| {
        for (state, (name, (x, y))) in entries.into_iter().enumerate() {
            canvas.draw(&Rectangle::new([(x, y - 6), (x + 12, y + 6)], colour(state).filled()))?;
            canvas.draw_text(&name, &font(13, HPos::Left), (x + 17, y))?;
        }
        let panels = canvas.split_vertically(top).1.split_evenly((columns.len() + 1, 1));
        for (panel, (column, _)) in panels.iter().zip(&columns) {
            match model.alphabet(*column) {
                Some(symbols) => picture.symbols(panel, *column, symbols)?,
                None => picture.numbers(panel, *column)?,
            }
        }
        picture.chances(&panels[columns.len()])
    })
}

/// Each state's name and its place.
fn legend(names: &[String]) -> Vec<(String, (i32, i32))> {
    const LEFT: i32 = 90;
    let (mut x, mut y) = (LEFT, LINE as i32 / 2 + 2);
    let place = |name: &String| {
        let name =
            if name.parse::<usize>().is_ok() { format!("state {name}") } else { label(name) };
        let width = text_width(&name, 13) + 40;
        if x + width > WIDTH as i32 {
            (x, y) = (LEFT, y + LINE as i32);
        }
        x += width;
        (name, (x - width, y))
    };
    names.iter().take(MOST_IN_LEGEND).map(place).collect()
}

struct Picture<'a> {
    decoding: &'a Decoding<'a>,
    pools: Vec<Range<usize>>,
}

impl Picture<'_> {
    fn chart<'a, 'b>(
        &self,
        panel: &'a Canvas<'b>,
        title: &str,
        values: Range<f64>,
    ) -> Result<Chart<'a, 'b>> {
        let (data, span) = (&self.decoding.observations.dataset, values.end - values.start);
        let mut builder = ChartBuilder::on(panel);
        builder
            .margin_top(6)
            .margin_left(8)
            .margin_right(40)
            .x_label_area_size(26)
            .y_label_area_size(82);
        let mut chart = builder.build_cartesian_2d(0.0..data.rows() as f64, values.clone())?;
        let time = |x: &f64| match &data.dates {
            _ if x.fract() != 0.0 => String::new(),
            Some(dates) => (*x as usize..data.rows())
                .find_map(|row| dates.text(row))
                .map_or(String::new(), |date| label(&date)),
            None => {
                let starts = data.sequences.iter().map(|sequence| sequence.rows.start as f64);
                format!("{}", x - starts.take_while(|start| start <= x).last().unwrap_or(0.0))
            }
        };
        let value = |&y: &f64| tick(y, span);
        let mut mesh = chart.configure_mesh();
        mesh.disable_mesh()
            .x_labels(9)
            .y_labels(5)
            .x_label_formatter(&time)
            .y_label_formatter(&value);
        mesh.label_style(("sans-serif", 15)).y_desc(label(title)).draw()?;
        Ok(chart)
    }

    /// Colours each pool by the state that most of its rows have on the path.
    fn shade(&self, chart: &mut Chart) -> Result<()> {
        let (path, values) = (&self.decoding.paths.states, chart.y_range());
        let commonest = |pool: &Range<usize>| {
            let mut counts = vec![0_usize; self.decoding.model.hmm.states()];
            path[pool.clone()].iter().for_each(|state| counts[state.index()] += 1);
            (pool.clone(), (0..counts.len()).max_by_key(|&state| counts[state]).unwrap_or(0))
        };
        let pools: Vec<_> = self.pools.iter().map(commonest).collect();
        chart.draw_series(pools.chunk_by(|a, b| a.1 == b.1).map(|run| {
            let corners = [
                (run[0].0.start as f64, values.start),
                (run[run.len() - 1].0.end as f64, values.end),
            ];
            Rectangle::new(corners, colour(run[0].1).mix(0.35).filled())
        }))?;
        self.divide(chart)
    }

    /// Marks where sequences meet, if they are few.
    fn divide(&self, chart: &mut Chart) -> Result<()> {
        let (data, values) = (&self.decoding.observations.sequences, chart.y_range());
        let starts = data
            .ranges()
            .skip(1)
            .filter(|_| data.count() <= MOST_BOUNDARIES)
            .map(|rows| rows.start as f64);
        chart.draw_series(starts.map(|x| {
            PathElement::new([(x, values.start), (x, values.end)], WHITE.stroke_width(2))
        }))?;
        Ok(())
    }

    /// A line through each pool's least and greatest value.
    fn numbers(&self, panel: &Canvas, column: usize) -> Result<()> {
        let (model, frames) = (self.decoding.model, self.decoding.observations.sequences.frames());
        let bounds = |rows: Range<usize>| {
            frames
                .slice(s![rows, column])
                .fold((f64::NAN, f64::NAN), |(low, high), &x| (low.min(x), high.max(x)))
        };
        let (low, high) = Some(bounds(0..frames.nrows()))
            .filter(|own| (own.1 - own.0).is_finite())
            .unwrap_or((0.0, 0.0));
        let margin = if high > low { (high - low) / 20.0 } else { 1.0 }.max(high.abs() * 1e-9);
        let change = if model.takes_returns(column) { "log change of " } else { "" };
        let mut chart = self.chart(
            panel,
            &format!("{change}{}", model.column_names()[column]),
            low - margin..high + margin,
        )?;
        self.shade(&mut chart)?;
        let points = self.pools.iter().flat_map(|pool| {
            let (x, (low, high)) =
                (pool.start.midpoint(pool.end - 1) as f64 + 0.5, bounds(pool.clone()));
            [(x, low), (x, high)]
        });
        for stretch in points.collect::<Vec<_>>().split(|point| point.1.is_nan()) {
            match stretch {
                [] => continue,
                [a, b] if a == b => chart.draw_series([Circle::new(*a, 1, BLACK.filled())])?,
                _ => chart.draw_series([PathElement::new(stretch, BLACK.mix(0.8))])?,
            };
        }
        Ok(())
    }

    /// A line for each symbol's share of a window.
    fn symbols(&self, panel: &Canvas, column: usize, symbols: &[String]) -> Result<()> {
        let frames = self.decoding.observations.sequences.frames();
        let windows = pools(frames.nrows(), WINDOWS.min(frames.nrows() / WINDOW_ROWS));
        let shares = |rows: &Range<usize>| {
            let mut counts = vec![0.0; symbols.len()];
            frames
                .slice(s![rows.clone(), column])
                .iter()
                .filter(|code| !code.is_nan())
                .for_each(|&code| counts[code as usize] += 1.0);
            let total = counts.iter().sum::<f64>().max(1.0);
            counts.into_iter().map(|count| count / total).collect::<Vec<_>>()
        };
        let shares: Vec<_> = windows.iter().map(shares).collect();
        let highest = shares.iter().flatten().copied().fold(0.1, f64::max);
        let title = format!("share of {}", self.decoding.model.column_names()[column]);
        let mut chart = self.chart(panel, &title, 0.0..1.05 * highest)?;
        self.shade(&mut chart)?;
        let occurring =
            (0..symbols.len()).filter(|&symbol| shares.iter().any(|own| own[symbol] > 0.0));
        for (at, symbol) in occurring.enumerate() {
            let ink = HSLColor(at as f64 * 0.275 % 1.0, 0.85, 0.3);
            let steps = windows
                .iter()
                .zip(&shares)
                .flat_map(|(rows, own)| [rows.start, rows.end].map(|x| (x as f64, own[symbol])));
            chart.draw_series([PathElement::new(steps.collect::<Vec<_>>(), ink)])?;
            let place = (WIDTH as i32 - 34, 16 + 17 * at as i32);
            panel.draw_text(&label(&symbols[symbol]), &font(15, HPos::Left).color(&ink), place)?;
        }
        Ok(())
    }

    /// Bands as high as each state's mean chance in a pool.
    fn chances(&self, panel: &Canvas) -> Result<()> {
        let mut chart = self.chart(panel, "smoothed chance", 0.0..1.0)?;
        let Some(smoothed) = &self.decoding.smoothed else { return Ok(()) };
        let means = self
            .pools
            .iter()
            .map(|pool| smoothed.slice(s![pool.clone(), ..]).sum_axis(Axis(0)) / pool.len() as f64);
        let (means, mut floor): (Vec<_>, _) = (means.collect(), vec![0.0; self.pools.len()]);
        let edge = |heights: &[f64]| -> Vec<_> {
            self.pools
                .iter()
                .zip(heights)
                .flat_map(|(pool, &y)| [(pool.start as f64, y), (pool.end as f64, y)])
                .collect()
        };
        for state in 0..smoothed.ncols() {
            let below = edge(&floor);
            floor.iter_mut().zip(&means).for_each(|(height, own)| *height += own[state]);
            let outline: Vec<_> = below.into_iter().chain(edge(&floor).into_iter().rev()).collect();
            chart.draw_series([Polygon::new(outline, colour(state).filled())])?;
        }
        self.divide(&mut chart)?;
        self.name_sequences(&mut chart)
    }

    /// Writes each sequence's name at its start, if there are several and it fits.
    fn name_sequences(&self, chart: &mut Chart) -> Result<()> {
        let (data, names) =
            (&self.decoding.observations.sequences, self.decoding.observations.sequence_names());
        let named =
            data.ranges().zip(names).map(|(rows, name)| (rows, format!(" {}", label(&name))));
        let fitting = named.filter(|(rows, name)| {
            data.count() > 1 && text_width(name, 14) as usize * data.rows() < POOLS * rows.len()
        });
        chart.draw_series(fitting.map(|(rows, name)| {
            Text::new(name, (rows.start as f64, 0.07), font(14, HPos::Left))
        }))?;
        Ok(())
    }
}
