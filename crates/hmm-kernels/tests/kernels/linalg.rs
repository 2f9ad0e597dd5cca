//! Factorisations multiplied back together, on whichever back end is built.

use approx::assert_abs_diff_eq;
use hmm_kernels::linalg::{cholesky, invert, invert_lower, symmetric_eigen};
use ndarray::{Array2, array};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

#[test]
fn factors_give_back_the_matrix() {
    let mut rng = StdRng::seed_from_u64(0);
    for size in [1, 2, 5, 17] {
        let eye = Array2::<f64>::eye(size);
        let any = Array2::from_shape_simple_fn((size, size), || rng.random::<f64>()) + &eye;
        assert_abs_diff_eq!(invert(any.view()).unwrap().dot(&any), eye, epsilon = 1e-10);

        let definite = any.dot(&any.t());
        let lower = cholesky(definite.view()).unwrap();
        assert_abs_diff_eq!(lower.dot(&lower.t()), definite, epsilon = 1e-10);
        assert_abs_diff_eq!(invert_lower(lower.view()).unwrap().dot(&lower), eye, epsilon = 1e-10);

        let (values, vectors) = symmetric_eigen(definite.view()).unwrap();
        assert_abs_diff_eq!((&vectors * &values).dot(&vectors.t()), definite, epsilon = 1e-10);
    }
}

#[test]
fn a_singular_matrix_is_refused() {
    assert!(cholesky(array![[1.0, 2.0], [2.0, 1.0]].view()).is_err());
    assert!(invert(array![[1.0, 0.0], [1.0, 0.0]].view()).is_err());
}
