//! Many models: the matrix, nearest neighbours, and pairs of one name.

use std::iter::once;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use markova::io::{Cell, write_csv};
use markova::metric::{self, DistanceMatrix};
use markova::set::Comparable;
use rayon::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::Global;
use crate::comparing::{Subjects, Yardstick};
use crate::listing::{is_json, save_json};
use crate::output::from_log;
use crate::output::{self, Table, json_number, significant};

const DIGITS: usize = 4;
/// A wider matrix would not fit a terminal.
const WIDEST_SHOWN: usize = 12;

fn all_nearest(set: &Comparable, matrix: &DistanceMatrix, most: usize) -> Vec<Vec<usize>> {
    (0..matrix.count()).into_par_iter().map(|model| set.nearest(matrix, model, most)).collect()
}

/// The matrix, if it is small, and each model's neighbours.
pub fn tables(set: &Comparable, matrix: &DistanceMatrix, neighbours: usize) -> String {
    let names = set.names();
    let spelled = |a, b| from_log(matrix.get_log(a, b), DIGITS);
    let mut whole = Table::new(once("").chain(names.iter().map(String::as_str)));
    let headings = (1..=neighbours.min(names.len() - 1)).flat_map(|rank| match rank {
        1 => ["nearest", "at"],
        _ => ["then", "at"],
    });
    let mut nearest = Table::new(once("model").chain(headings));
    for (a, others) in all_nearest(set, matrix, neighbours).into_iter().enumerate() {
        let cells = others.into_iter().flat_map(|b| [names[b].clone(), spelled(a, b)]);
        nearest.row(once(names[a].clone()).chain(cells));
        if names.len() <= WIDEST_SHOWN {
            whole.row(once(names[a].clone()).chain((0..names.len()).map(|b| spelled(a, b))));
        }
    }
    if names.len() <= WIDEST_SHOWN {
        format!("{whole}\n\n{nearest}")
    } else {
        format!("{nearest}\n\n-o FILE.csv writes the whole matrix.")
    }
}

pub fn write_matrix(path: &Path, subjects: &Subjects, matrix: &DistanceMatrix) -> Result<()> {
    let names = subjects.set.names();
    let cell = |a, b| match matrix.get(a, b) {
        f64::MIN_POSITIVE => Cell::from(from_log(matrix.get_log(a, b), f64::DIGITS as usize)),
        value => Cell::from(value),
    };
    let row =
        |a: usize| once(Cell::from(&*names[a])).chain((0..names.len()).map(move |b| cell(a, b)));
    Ok(write_csv(path, once(&"model".to_owned()).chain(names), (0..names.len()).map(row))?)
}

/// A matrix that is written a row at a time.
struct Rows<'a>(&'a DistanceMatrix, fn(&DistanceMatrix, usize, usize) -> f64);

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(matrix, value) = self;
        let row =
            |a| Value::from_iter((0..matrix.count()).map(|b| json_number(value(matrix, a, b))));
        serializer.collect_seq((0..matrix.count()).map(row))
    }
}

/// The result as JSON.
#[derive(Serialize)]
pub struct Json<'a> {
    #[serde(flatten)]
    fields: &'a Map<String, Value>,
    names: &'a [String],
    matrix: Rows<'a>,
    /// For `l2`, which may be too small for JSON's numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    log_matrix: Option<Rows<'a>>,
    neighbours: Vec<Vec<usize>>,
}

impl<'a> Json<'a> {
    pub fn new(
        fields: &'a Map<String, Value>,
        subjects: &'a Subjects,
        matrix: &'a DistanceMatrix,
        neighbours: usize,
    ) -> Self {
        Self {
            fields,
            names: subjects.set.names(),
            matrix: Rows(matrix, DistanceMatrix::get),
            log_matrix: (subjects.measure == Yardstick::L2)
                .then_some(Rows(matrix, DistanceMatrix::get_log)),
            neighbours: all_nearest(&subjects.set, matrix, neighbours),
        }
    }
}

/// The chosen measure between the given pairs alone, largest first.
pub fn run_paired(
    subjects: &Subjects,
    pairs: &[(usize, usize)],
    file: Option<&Path>,
    global: &Global,
) -> Result<()> {
    ensure!(
        !pairs.is_empty(),
        "--paired needs models of the same name, from two recognisers or sets"
    );
    let (names, exact) = (subjects.set.names(), subjects.measure.exact());
    let paired: std::collections::HashSet<_> = pairs.iter().flat_map(|&(a, b)| [a, b]).collect();
    let alone: Vec<_> =
        (0..names.len()).filter(|at| !paired.contains(at)).map(|at| &*names[at]).collect();
    if !alone.is_empty() {
        crate::progress::note(format_args!("models with no namesake: {}", alone.join(", ")));
    }
    let comparison = exact.map(|_| subjects.comparison()).transpose()?;
    let value = |&(a, b): &(usize, usize)| match comparison.as_ref().zip(exact) {
        Some((comparison, measure)) => subjects.checked(comparison.measure(a, b, measure)),
        None => {
            let [first, second] = [a, b].map(|at| &subjects.set.model(at).hmm);
            let found = metric::sampled_kl(first, second, &subjects.sampling)
                .map_err(|error| error.cause().clone());
            Ok(found.with_context(|| format!("{} and {}", names[a], names[b]))?.symmetric.value)
        }
    };
    let values: Vec<_> =
        pairs.par_iter().map(|pair| Ok((&*names[pair.0], &*names[pair.1], value(pair)?))).collect();
    let mut rows = values.into_iter().collect::<Result<Vec<_>>>()?;
    rows.sort_by(|a, b| b.2.total_cmp(&a.2));

    let (mut basis, measure) = (subjects.basis(comparison.as_ref()), subjects.measure.name());
    let entries = rows
        .iter()
        .map(|&(a, b, value)| json!({"first": a, "second": b, "distance": json_number(value)}));
    basis.fields.insert("pairs".into(), entries.collect());
    let headings = ["first", "second", &measure];
    match file {
        Some(path) if is_json(path) => save_json(path, &basis.fields)?,
        Some(path) => write_csv(
            path,
            headings,
            rows.iter().map(|&(a, b, value)| [a.into(), b.into(), value.into()]),
        )?,
        None => {}
    }
    if global.json {
        return output::print_json(&basis.fields);
    }
    let mut table = Table::new(headings);
    for (a, b, value) in rows {
        table.row([a, b, &significant(value, DIGITS)]);
    }
    output::print(format_args!(
        "{measure} between namesakes, {}\n\n{table}",
        basis.phrases.join(", ")
    ))
}
