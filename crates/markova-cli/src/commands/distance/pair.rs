//! Two models: every measure, and why.

use anyhow::{Result, ensure};
use markova::metric::{self, Comparison, Measure, StatePair, Words};
use serde_json::{Map, Value, json};

use crate::comparing::{Subjects, Yardstick};
use crate::output::from_log;
use crate::output::{Table, json_number, significant};
use crate::progress;

const DIGITS: usize = 6;
/// The table of an explanation ends once its rows carry this share of the steps.
const SHOWN_SHARE: f64 = 0.99;
const MOST_SHOWN: usize = 30;

type Fields = Map<String, Value>;

/// The result for people. It adds the same to the JSON `fields`.
pub fn describe(subjects: &Subjects, explain: bool, fields: &mut Fields) -> Result<String> {
    let (mut table, mut phrases, mut explanation) = (Table::default(), Vec::new(), String::new());
    let mut exact = || {
        let comparison = subjects.comparison()?;
        add_exact(subjects, &comparison, &mut table, fields)?;
        let basis = subjects.basis(Some(&comparison));
        phrases.extend(basis.phrases);
        fields.extend(basis.fields);
        if explain {
            explanation = format!("\n\n{}", explained(subjects, &comparison, fields)?);
        }
        anyhow::Ok(())
    };
    // Sampling is the way out for models that have no exact distance.
    match exact() {
        Err(error) if subjects.measure == Yardstick::Kl && !explain => progress::note(error),
        other => other?,
    }
    if subjects.measure == Yardstick::Kl {
        add_sampled(subjects, &mut table, fields)?;
        phrases.push(format!("kl {}", subjects.basis(None).phrases[0]));
    }
    Ok(format!(
        "{}, {}\n\n{table}{explanation}",
        subjects.set.names().join(" and "),
        phrases.join(", ")
    ))
}

fn add_exact(
    subjects: &Subjects,
    comparison: &Comparison,
    table: &mut Table,
    fields: &mut Fields,
) -> Result<()> {
    let (log_inner, cosine, shape) = if comparison.words() == Words::PerStep {
        let [cosine, shape] =
            [Measure::Cosine, Measure::Shape].map(|measure| comparison.measure(0, 1, measure));
        (
            subjects.checked(comparison.log_inner(0, 1))?,
            subjects.checked(cosine)?,
            subjects.checked(shape)?,
        )
    } else {
        let found = subjects.checked(comparison.distance(0, 1))?;
        let meaning = if found.l2 == 0.0 { "the models are equivalent" } else { "a true metric" };
        table.row(["l2", &from_log(found.log_l2, DIGITS), meaning]);
        fields.extend([
            ("l2".into(), json_number(found.l2)),
            ("log_l2".into(), json_number(found.log_l2)),
        ]);
        (found.log_inner, found.cosine, found.shape)
    };
    for (name, value, meaning) in [
        ("cosine", cosine, "with the models' norms removed"),
        ("shape", shape, "with each state's norm removed too; the one to rank by"),
        ("log_inner", log_inner, "ln ⟨A,B⟩"),
    ] {
        table.row([name, &significant(value, DIGITS), meaning]);
        fields.insert(name.into(), json_number(value));
    }
    Ok(())
}

fn add_sampled(subjects: &Subjects, table: &mut Table, fields: &mut Fields) -> Result<()> {
    let [a, b] = [0, 1].map(|at| &subjects.set.model(at).hmm);
    let found = subjects.checked(metric::sampled_kl(a, b, &subjects.sampling))?;
    for (name, estimate, meaning) in [
        ("kl", found.symmetric, "nats a step, the mean of the next two"),
        ("kl_forward", found.forward, "on words of the first"),
        ("kl_backward", found.backward, "on words of the second"),
    ] {
        let meaning = match estimate.value {
            f64::INFINITY => "one model gave a word that the other cannot".into(),
            _ => format!("± {}; {meaning}", significant(estimate.standard_error, 2)),
        };
        table.row([name, &significant(estimate.value, DIGITS), &meaning]);
        fields.insert(name.into(), json_number(estimate.value));
        fields.insert(format!("{name}_standard_error"), json_number(estimate.standard_error));
    }
    Ok(())
}

fn explained(subjects: &Subjects, comparison: &Comparison, fields: &mut Fields) -> Result<String> {
    ensure!(
        comparison.words() != Words::PerStep,
        "--explain needs words of some length, not --per-step"
    );
    let pairs =
        subjects.checked(comparison.explain(0, 1, subjects.measure.exact().unwrap_or_default()))?;
    let entry = |pair: &StatePair| {
        let StatePair { first, second, steps, share, mismatch } = *pair;
        json!({"first": first, "second": second, "steps": steps, "share": share, "mismatch": json_number(mismatch)})
    };
    fields.insert("explanation".into(), pairs.iter().map(entry).collect());
    let [first, second] = [0, 1].map(|at| subjects.set.model(at).state_names());
    let states = subjects.set.names().iter().map(|name| format!("state of {name}"));
    let mut table =
        Table::new(states.chain(["steps together", "share", "mismatch a step"].map(String::from)));
    let mut shown = 0.0;
    for pair in pairs.iter().take(MOST_SHOWN) {
        let numbers = [
            significant(pair.steps, 3),
            format!("{:.1}%", 100.0 * pair.share),
            significant(pair.mismatch, 3),
        ];
        table.row(
            [&first[pair.first.index()], &second[pair.second.index()]].into_iter().chain(&numbers),
        );
        shown += pair.share;
        if shown >= SHOWN_SHARE {
            break;
        }
    }
    Ok(if pairs.is_empty() { "They have no word in common.".into() } else { table.to_string() })
}
