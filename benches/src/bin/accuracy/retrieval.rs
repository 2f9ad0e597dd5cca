//! Do the distances find models of the same class?
//!
//! Each class is cut into parts of ten neighbouring sequences, and each part gets a model. Every
//! model then ranks all the others, and those of its own class should come first.

use std::collections::BTreeMap;

use anyhow::Result;
use markova::gmm::{Form, Mixtures};
use markova::metric::{
    DistanceMatrix, Measure, Sampling, distance_matrix, sampled_kl_matrix, smoothed,
};
use markova::recogniser::Labelled;
use markova::{Automaton, Hmm, Search, Sequences, Training};
use rayon::prelude::*;

use crate::{Arguments, labelled};

const DATA: [(&str, &str); 2] = [
    ("SpokenArabicDigits", "uea/SpokenArabicDigits_TRAIN.ts.gz"),
    ("CharacterTrajectories", "uea/CharacterTrajectories.ts.gz"),
];
/// The sequences in a part. For the digits that is one speaker's.
const PART: usize = 10;
const STATES: usize = 8;
const ITERATIONS: usize = 10;
/// The sequences that the sampled divergence draws from each model.
const DRAWN: usize = 20;
const SMOOTHING: f64 = 2.0;

pub fn print(arguments: &Arguments) -> Result<()> {
    println!("| data | models | measure | nearest neighbour | mean average precision |");
    println!("| --- | --: | --- | --: | --: |");
    for (name, file) in DATA.into_iter().filter(|(name, _)| arguments.wants(name)) {
        let data = labelled(file)?;
        let (classes, models) = fit_parts(&data)?;
        let row =
            |measure: &str,
             seeds: u64,
             matrix: &dyn Fn(u64) -> markova::metric::Result<DistanceMatrix>| {
                let matrices = (0..seeds).map(matrix).collect::<Result<Vec<_>, _>>()?;
                let percent = |score: fn(&[bool]) -> f64| {
                    100.0
                        * matrices
                            .iter()
                            .map(|matrix| mean_score(matrix, &classes, score))
                            .sum::<f64>()
                        / seeds as f64
                };
                let (nearest, precision) =
                    (percent(|hits| hits[0].into()), percent(average_precision));
                println!(
                    "| {name} | {} | {measure} | {nearest:.1}% | {precision:.1}% |",
                    models.len()
                );
                anyhow::Ok(())
            };
        for (title, measure) in
            [("`l2`", Measure::L2), ("`cosine`", Measure::Cosine), ("`shape`", Measure::Shape)]
        {
            row(title, 1, &|_| distance_matrix(&models, measure))?;
        }
        let smooth = |_| distance_matrix(&smoothed(&models, SMOOTHING)?, Measure::Shape);
        row(&format!("`shape`, smoothing {SMOOTHING}"), 1, &smooth)?;
        let sampling = |seed| Sampling { sequences: DRAWN, seed, ..Sampling::default() };
        row("sampled KL", arguments.seeds, &|seed| {
            sampled_kl_matrix(&models, &sampling(seed), &|| ())
        })?;
    }
    Ok(())
}

/// Each part's class, and its model.
fn fit_parts<'a>(data: &'a Labelled) -> Result<(Vec<&'a str>, Vec<Hmm<Mixtures>>)> {
    let mut members: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    data.labels()
        .iter()
        .enumerate()
        .for_each(|(at, label)| members.entry(label).or_default().push(at));
    let parts = members.iter().flat_map(|(&class, all)| {
        all.as_chunks::<PART>().0.iter().map(move |part| (class, &part[..]))
    });
    let (classes, parts): (Vec<_>, Vec<_>) = parts.unzip();
    let fit = |part: &[usize]| {
        left_right(&Sequences::concatenate(part.iter().map(|&at| data.sequences().sequence(at)))?)
    };
    Ok((classes, parts.into_par_iter().map(fit).collect::<Result<_>>()?))
}

/// A left-right model with a diagonal Gaussian in each state, from sequences cut into equal parts.
pub fn left_right(data: &Sequences) -> Result<Hmm<Mixtures>> {
    let emission = Mixtures::standard(STATES, 1, data.columns(), Form::Diagonal.into())?;
    let shape = Hmm::new(Automaton::left_right(STATES, 0, 0.8)?, emission)?;
    let training = Training { iterations: ITERATIONS, ..Training::default() };
    Ok(Search { training, starts: Some(1), ..Search::default() }.fit(&shape, data)?.model)
}

/// The mean over models of a score of their rankings, in which a hit is a model of the same class.
fn mean_score(matrix: &DistanceMatrix, classes: &[&str], score: fn(&[bool]) -> f64) -> f64 {
    let of = |model: usize| {
        let ranking = matrix.nearest(model, classes.len());
        score(&Vec::from_iter(ranking.iter().map(|&other| classes[other] == classes[model])))
    };
    (0..classes.len()).map(of).sum::<f64>() / classes.len() as f64
}

fn average_precision(hits: &[bool]) -> f64 {
    let ranks: Vec<u32> = (1..).zip(hits).filter(|(_, hit)| **hit).map(|(rank, _)| rank).collect();
    (1..).zip(&ranks).map(|(found, &rank)| f64::from(found) / f64::from(rank)).sum::<f64>()
        / ranks.len() as f64
}
