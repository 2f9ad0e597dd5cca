//! The fan chart: a series' last values, and the bands in which its next ones will lie.

use std::path::Path;

use anyhow::Result;
use markova::forecast::History;
use ndarray::Array2;
use plotters::prelude::*;

use super::{COLOURS, label, tick};

const SIZE: (u32, u32) = (1100, 520);
/// The central shares of the paths that have a band.
const BANDS: [f64; 3] = [0.95, 0.8, 0.5];
/// The past that is shown is so many times as long as the forecast, and at least so many steps.
const PAST: (usize, usize) = (4, 30);

/// Draws a history and some paths (paths × steps) that go on from it.
pub fn fan(history: &History, paths: &Array2<f64>, path: &Path) -> Result<()> {
    let (values, horizon) = (history.values(), paths.ncols());
    let (last, shown) = (values.len() - 1, values.len().min((PAST.0 * horizon).max(PAST.1)));
    let past: Vec<_> =
        (values.len() - shown..=last).map(|at| (at as f64 - last as f64, values[at])).collect();
    let mut steps: Vec<_> = paths.columns().into_iter().map(|step| step.to_vec()).collect();
    steps.iter_mut().for_each(|step| step.sort_unstable_by(f64::total_cmp));
    let line = |chance: f64| -> Vec<_> {
        let ahead =
            steps.iter().map(|step| step[(chance * (step.len() - 1) as f64).round() as usize]);
        (0..).map(f64::from).zip([values[last]].into_iter().chain(ahead)).collect()
    };
    let band = |share: f64| -> Vec<_> {
        line(0.5 - share / 2.0)
            .into_iter()
            .chain(line(0.5 + share / 2.0).into_iter().rev())
            .collect()
    };
    let all = || past.iter().copied().chain(band(BANDS[0])).map(|point| point.1);
    let (low, high) = (all().fold(f64::MAX, f64::min), all().fold(f64::MIN, f64::max));
    let margin = ((high - low) / 20.0).max(1e-9 * high.abs()).max(1e-300);
    anyhow::ensure!(margin.is_finite(), "the forecast is too wide to draw; give a shorter horizon");
    super::save(path, SIZE, |canvas| {
        let mut builder = ChartBuilder::on(canvas);
        builder.margin(16).margin_right(40).x_label_area_size(30).y_label_area_size(90);
        let mut chart =
            builder.build_cartesian_2d(past[0].0..horizon as f64, low - margin..high + margin)?;
        let time = |&x: &f64| match x {
            _ if x.fract() != 0.0 => String::new(),
            _ if x > 0.0 => format!("+{x}"),
            _ => history
                .date(last - (-x as usize).min(last))
                .map_or(format!("{}", x as i64), |date| label(&date)),
        };
        let value = |&y: &f64| tick(y, high - low);
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0).bold_line_style(BLACK.mix(0.08)).x_labels(8).y_labels(6);
        mesh.x_label_formatter(&time).y_label_formatter(&value);
        mesh.label_style(("sans-serif", 15)).y_desc(label(history.names()[0])).draw()?;
        for (depth, share) in (1..).zip(BANDS) {
            let shade = move |layers: i32| COLOURS[4].mix(1.0 - 0.8f64.powi(layers)).filled();
            let drawn = chart.draw_series([Polygon::new(band(share), shade(1))])?;
            drawn.label(format!("{:.0}% of outcomes", 100.0 * share));
            drawn.legend(move |(x, y)| Rectangle::new([(x, y - 6), (x + 16, y + 6)], shade(depth)));
        }
        let median =
            chart.draw_series([PathElement::new(line(0.5), COLOURS[4].stroke_width(2))])?;
        median
            .label("median")
            .legend(|(x, y)| PathElement::new([(x, y), (x + 16, y)], COLOURS[4].stroke_width(2)));
        chart.draw_series([PathElement::new(past.clone(), BLACK)])?;
        let mut legend = chart.configure_series_labels();
        Ok(legend
            .position(SeriesLabelPosition::LowerLeft)
            .background_style(WHITE.mix(0.8))
            .label_font(("sans-serif", 15))
            .draw()?)
    })
}
