//! `markova cluster`: a tree or groups of models, or of sequences through a model of each.

mod sequences;
mod text;

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use markova::io::{Cell, write_csv};
use markova::metric::{Linkage, Merge, Tree};
use markova::set::{Content, Member, ModelSet};
use serde_json::{Map, Value, json};

use self::sequences::SequenceOptions;
use crate::comparing::CompareOptions;
use crate::listing::{has_extension, is_json, save_json};
use crate::output::{self, json_number};
use crate::{Global, destination, misuse, plot, progress};

/// Sort models, or sequences, into a tree or into groups
#[derive(Args)]
pub struct Arguments {
    /// Models as `distance` takes them, or data: each sequence then gets a small model
    #[arg(required = true, value_name = "SET")]
    inputs: Vec<PathBuf>,
    /// The number of groups [default: the whole tree]
    #[arg(
        short = 'k',
        long,
        visible_alias = "clusters",
        value_name = "K",
        required_if_eq("method", "medoids")
    )]
    groups: Option<NonZeroUsize>,
    /// How groups are formed [default: medoids for groups of sequences, otherwise average]
    #[arg(long, alias = "linkage", ignore_case = true)]
    method: Option<Method>,
    /// Write the groups or the tree's merges as CSV, or with a name in .json the whole result
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw the distances as a heat map with the dendrogram
    #[arg(long, value_name = "FILE.svg", value_parser = crate::plot::svg_path)]
    plot: Option<PathBuf>,
    /// Write the models as one set, for `distance`
    #[arg(long, value_name = "FILE.json")]
    save_models: Option<PathBuf>,
    #[command(flatten)]
    compare: CompareOptions,
    #[command(flatten)]
    sequences: SequenceOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Method {
    /// A tree, by the mean distance between groups
    Average,
    /// A tree, by the greatest distance
    Complete,
    /// A tree, by the least distance
    Single,
    /// K groups, each around one of its members
    #[value(alias = "k-medoids")]
    Medoids,
}

/// What clustering found.
struct Clusters<'a> {
    names: &'a [String],
    /// The labels that the data gave its sequences. They play no part in the result.
    labels: Option<Vec<String>>,
    tree: Tree,
    /// Each model's group, from 0.
    groups: Option<Vec<usize>>,
    medoids: Option<Vec<usize>>,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<()> {
    let Arguments { inputs, groups, method, output, plot, save_models, compare, sequences } =
        arguments;
    let files = Content::files(&inputs)?;
    destination::check(&[&output, &plot, &save_models].map(Option::as_deref), &files)?;
    let check_count = |count: usize| {
        ensure!(
            count >= 2,
            "{}: clustering needs two models or sequences, and there is {count}; \
             in a table, --sequence-column says which rows belong together",
            inputs[0].display()
        );
        ensure!(
            groups.is_none_or(|groups| groups.get() <= count),
            "there are only {count} to put into groups"
        );
        plot::check_tree_map(plot.as_deref(), count)
    };
    let content = Content::read(&inputs)?;
    // Models of single sequences include strays, to each of which a tree would give a group.
    let has_strays = matches!(content, Content::Other(_)) && groups.is_some();
    let method = method.unwrap_or(if has_strays { Method::Medoids } else { Method::Average });
    let (models, labels, smoothing) = match content {
        Content::Models(_) if sequences.any() => {
            return Err(misuse("--states and --topology are for sequences, and these are models"));
        }
        Content::Models(models) => {
            note_tables(&files);
            (compare.select(models)?, None, 0.0)
        }
        Content::Other(files) => {
            let (all, labels) = sequences.fit(files, &check_count, global.seed)?;
            let models = compare.select(all.clone())?;
            let labels = labels.map(|labels| labels_of(&models, &all, &labels));
            (models, labels, ModelSet::SMOOTHING_FOR_SEQUENCES)
        }
    };
    check_count(models.members.len())?;
    save_models.as_ref().map(|path| models.save(path)).transpose()?;
    let subjects = compare.prepare(models, smoothing, global.seed)?;
    if save_models.is_some() && subjects.smoothing != 0.0 {
        progress::note(format_args!(
            "the saved models give these distances with --smoothing {}",
            subjects.smoothing
        ));
    }
    let (matrix, mut basis) = subjects.all_pairs()?;

    let tree = matrix.tree(method.linkage());
    let (groups, medoids) = match groups {
        Some(count) if method == Method::Medoids => {
            let found = matrix.medoids(count.get(), global.seed)?;
            (Some(found.groups), Some(found.medoids))
        }
        count => (count.map(|count| tree.cut(count.get())).transpose()?, None),
    };
    let clusters = Clusters { names: subjects.set.names(), labels, tree, groups, medoids };
    clusters.add_to(&mut basis.fields);
    match &output {
        Some(path) if is_json(path) => save_json(path, &basis.fields)?,
        Some(path) => clusters.write(path)?,
        None => {}
    }
    if let Some(path) = &plot {
        plot::tree_map(path, &subjects, &matrix, &clusters.tree, clusters.groups.as_deref())?;
    }
    if global.json {
        return output::print_json(&basis.fields);
    }
    output::print(format_args!("{}\n\n{}", subjects.heading(&basis), text::describe(&clusters)))
}

/// The labels of some of the models, given those of all.
fn labels_of(some: &ModelSet, all: &ModelSet, labels: &[String]) -> Vec<String> {
    let key = |member: &Member| Arc::as_ptr(&member.model);
    let labels: HashMap<_, _> = all.members.iter().map(key).zip(labels).collect();
    some.members.iter().map(|member| labels[&key(member)].clone()).collect()
}

/// A folder that holds models stands for those alone.
fn note_tables(files: &[PathBuf]) {
    let is_data =
        |path: &&PathBuf| ["csv", "tsv", "npy", "ts"].iter().any(|own| has_extension(path, own));
    if let Some(path) = files.iter().find(is_data) {
        progress::note(format_args!(
            "the models are clustered, and data such as {} is passed over; name the data files to cluster those",
            path.display()
        ));
    }
}

impl Method {
    /// Medoids have no tree of their own, but their plot shows one.
    fn linkage(self) -> Linkage {
        match self {
            Self::Average | Self::Medoids => Linkage::Average,
            Self::Complete => Linkage::Complete,
            Self::Single => Linkage::Single,
        }
    }
}

impl Clusters<'_> {
    fn add_to(&self, fields: &mut Map<String, Value>) {
        let merge = |&Merge { left, right, height, size }: &Merge| {
            json!([left, right, json_number(height), size])
        };
        let all = [
            ("names", json!(self.names)),
            ("labels", json!(self.labels)),
            ("groups", json!(self.groups)),
            ("medoids", json!(self.medoids)),
            ("order", json!(self.tree.leaves())),
            ("merges", self.tree.merges().iter().map(merge).collect()),
        ];
        fields.extend(
            all.into_iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(key, value)| (key.into(), value)),
        );
    }

    fn write(&self, path: &Path) -> Result<()> {
        let Some(groups) = &self.groups else {
            let node = |at: usize| match self.names.get(at) {
                Some(name) => Cell::from(&**name),
                None => format!("merge {}", at - self.names.len()).into(),
            };
            let row = |(at, merge): (usize, &Merge)| {
                [
                    at.into(),
                    node(merge.left),
                    node(merge.right),
                    merge.height.into(),
                    merge.size.into(),
                ]
            };
            let rows = self.tree.merges().iter().enumerate().map(row);
            return Ok(write_csv(path, ["merge", "left", "right", "height", "size"], rows)?);
        };
        let row = |(at, &group): (usize, &usize)| {
            let label = self.labels.as_ref().map(|labels| Cell::from(&*labels[at]));
            [Cell::from(&*self.names[at]), group.into()].into_iter().chain(label)
        };
        let headings = ["name", "group"].into_iter().chain(self.labels.as_ref().map(|_| "label"));
        Ok(write_csv(path, headings, groups.iter().enumerate().map(row))?)
    }
}
