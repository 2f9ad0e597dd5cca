//! Groups as a table, and a tree in box-drawing characters.

use std::collections::BTreeMap;

use markova::metric::Tree;

use super::Clusters;
use crate::output::{Table, significant};

/// The characters between height 0 and the greatest finite height.
const TREE_WIDTH: usize = 48;
/// A longer list of members or labels is cut short.
const MOST_LISTED: usize = 12;
/// The sides of a character that lines reach, as bits.
const LEFT: usize = 1;
const RIGHT: usize = 2;
const UP: usize = 4;
const DOWN: usize = 8;
const BOXES: [char; 16] =
    [' ', '─', '─', '─', '│', '┘', '└', '┴', '│', '┐', '┌', '┬', '│', '┤', '├', '┼'];

pub fn describe(clusters: &Clusters) -> Table {
    match &clusters.groups {
        Some(groups) => grouped(clusters, groups),
        None => drawn(clusters.names, &clusters.tree),
    }
}

fn listed(items: &[impl AsRef<str>]) -> String {
    let shown: Vec<_> = items.iter().take(MOST_LISTED).map(AsRef::as_ref).collect();
    shown.join(", ") + if items.len() > MOST_LISTED { ", …" } else { "" }
}

fn grouped(clusters: &Clusters, groups: &[usize]) -> Table {
    let Clusters { names, labels, medoids, .. } = clusters;
    let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    groups.iter().enumerate().for_each(|(at, &group)| members.entry(group).or_default().push(at));
    let last = if labels.is_some() { "labels" } else { "members" };
    let mut table = Table::new(
        ["group", "size"].into_iter().chain(medoids.as_ref().map(|_| "medoid")).chain([last]),
    );
    for (group, members) in members {
        let list = match labels {
            Some(labels) => tally(members.iter().map(|&at| &labels[at])),
            None => members.iter().map(|&at| names[at].clone()).collect(),
        };
        let medoid = medoids.as_ref().map(|medoids| names[medoids[group]].clone());
        table.row(
            [group.to_string(), members.len().to_string()]
                .into_iter()
                .chain(medoid)
                .chain([listed(&list)]),
        );
    }
    table
}

/// Each label with its count, the commonest first.
fn tally<'a>(labels: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut counts = BTreeMap::new();
    labels.for_each(|label| *counts.entry(label).or_insert(0usize) += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.iter().map(|(label, count)| format!("{label} ({count})")).collect()
}

/// A group runs along the row of its first member, and joins the group above it.
fn drawn(names: &[String], tree: &Tree) -> Table {
    let leaves = tree.leaves();
    let mut rows = vec![0; names.len()];
    leaves.iter().enumerate().for_each(|(row, &leaf)| rows[leaf] = row);
    let mut grid = vec![[0; TREE_WIDTH + 2]; names.len()];
    let mut joins = vec![String::new(); names.len()];
    for (merge, share) in tree.merges().iter().zip(tree.relative_heights()) {
        let (upper, lower) = (rows[merge.left], rows[merge.right]);
        let column = ((share * TREE_WIDTH as f64).round() as usize).min(TREE_WIDTH + 1);
        for (row, side) in [(upper, DOWN), (lower, UP)] {
            grid[row][..column].iter_mut().for_each(|cell| *cell |= LEFT | RIGHT);
            grid[row][column] |= LEFT | side;
        }
        grid[upper + 1..lower].iter_mut().for_each(|row| row[column] |= UP | DOWN);
        joins[lower] = significant(merge.height, 4);
        rows.push(upper);
    }
    let mut table = Table::new(["model", "joins at", ""]);
    for ((&leaf, join), row) in leaves.iter().zip(&joins).zip(&grid) {
        table.row([&names[leaf], join, &row.iter().map(|&sides| BOXES[sides]).collect()]);
    }
    table
}
