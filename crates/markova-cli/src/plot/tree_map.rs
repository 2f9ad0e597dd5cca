//! Distances as a heat map, in the order of the dendrogram beside it.

use std::path::Path;

use anyhow::{Result, ensure};
use markova::metric::{DistanceMatrix, Tree};
use ndarray::Array2;
use plotters::prelude::*;

use super::heat_map::MAX_NAMES;
use super::{COLOURS, Canvas, HeatMap};
use crate::comparing::{Subjects, Yardstick};

const TREE_WIDTH: i32 = 220;
/// The room beyond the greatest finite height, where infinitely distant groups join.
const BEYOND: i32 = 12;
const TRUNK: RGBColor = RGBColor(70, 70, 70);
/// The colours that show well as thin lines, the darkest first.
const GROUPS: [RGBColor; 6] =
    [COLOURS[4], COLOURS[5], COLOURS[2], COLOURS[3], COLOURS[1], COLOURS[0]];

/// Refuses, before the work is done, a plot of more models than it can show.
pub fn check_tree_map(plot: Option<&Path>, models: usize) -> Result<()> {
    ensure!(
        plot.is_none() || models <= MAX_NAMES,
        "--plot shows at most {MAX_NAMES} models, not {models}"
    );
    Ok(())
}

/// Writes the picture. Branches within one of the `groups` have its colour.
pub fn tree_map(
    path: &Path,
    subjects: &Subjects,
    matrix: &DistanceMatrix,
    tree: &Tree,
    groups: Option<&[usize]>,
) -> Result<()> {
    let (order, measure) = (tree.leaves(), subjects.measure.name());
    let names: Vec<_> = order.iter().map(|&at| subjects.set.names()[at].clone()).collect();
    // `l2` spans many powers of ten, and may lie below the least `f64`.
    let (value, value_title): (fn(&DistanceMatrix, usize, usize) -> f64, _) = match subjects.measure
    {
        Yardstick::L2 => (DistanceMatrix::get_log, "ln l2"),
        _ => (DistanceMatrix::get, &*measure),
    };
    let values = Array2::from_shape_fn((order.len(), order.len()), |(i, j)| {
        value(matrix, order[i], order[j])
    });
    let map = HeatMap {
        title: &format!("Distances between models: {measure}"),
        values: values.view(),
        rows: &names,
        columns: &names,
        row_title: "",
        column_title: "",
        value_title,
    };
    map.save_beside(path, TREE_WIDTH, |canvas, row| draw_tree(canvas, row, tree, groups))
}

/// Where a model or a merge lies, and the group that all its members share.
#[derive(Clone, Copy, Default)]
struct Node {
    x: i32,
    y: i32,
    group: Option<usize>,
}

fn draw_tree(canvas: &Canvas, row: i32, tree: &Tree, groups: Option<&[usize]>) -> Result<()> {
    let mut nodes = vec![Node::default(); tree.merges().len() + 1];
    for (at, leaf) in (0..).zip(tree.leaves()) {
        nodes[leaf] =
            Node { x: 0, y: row * at + row / 2, group: groups.map(|groups| groups[leaf]) };
    }
    for (merge, share) in tree.merges().iter().zip(tree.relative_heights()) {
        let (left, right) = (nodes[merge.left], nodes[merge.right]);
        let x = ((share * f64::from(TREE_WIDTH - BEYOND)) as i32).clamp(2, TREE_WIDTH - 2);
        for Node { x: from, y, group } in [left, right] {
            let colour = group.map_or(TRUNK, |group| GROUPS[group % GROUPS.len()]);
            let branch = [(from, y), (x, y), (x, i32::midpoint(left.y, right.y))];
            canvas.draw(&PathElement::new(branch, colour.stroke_width(2)))?;
        }
        nodes.push(Node {
            x,
            y: i32::midpoint(left.y, right.y),
            group: left.group.filter(|_| left.group == right.group),
        });
    }
    Ok(())
}
