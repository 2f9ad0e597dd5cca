//! Fits too many components to two groups of points, then reduces them to two.

use gmm::{Fitting, Form, Mixtures};
use hmm_core::{DensityId, Overlap, Sample};
use ndarray::{Array2, array};
use rand::SeedableRng;
use rand::rngs::StdRng;

fn main() -> hmm_core::Result<()> {
    let rng = &mut StdRng::seed_from_u64(0);
    let covariances = array![[[1.0, 0.6], [0.6, 1.0]], [[0.5, 0.0], [0.0, 2.0]]];
    let groups = Mixtures::full(array![[0.0, 0.0], [5.0, 1.0]].view(), covariances.view())?;
    let mut values = vec![0.0; 2 * 5000];
    for (row, point) in values.chunks_mut(2).enumerate() {
        groups.sample(DensityId::new(row % 2), point, rng);
    }
    let points = Array2::from_shape_vec((5000, 2), values).expect("the length is right");

    let fitting = Fitting { components: 6, shape: Form::Full.into(), ..Fitting::default() };
    let six = fitting.fit(points.view(), rng)?.mixture;
    let two = six.reduce(2)?;
    for component in two.components(DensityId(0)) {
        println!("weight {:.2}, mean {:.2}", component.weight, component.mean);
    }

    let inner = |f: &Mixtures, g| f.log_overlaps(g).map(|overlaps| overlaps[[0, 0]].exp());
    let squared = inner(&six, &six)? + inner(&two, &two)? - 2.0 * inner(&six, &two)?;
    println!("L2 distance from the six: {:.4}", squared.sqrt());
    Ok(())
}
