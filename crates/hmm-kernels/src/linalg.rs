//! Dense factorisations. They run in pure Rust, or on the system's OpenBLAS with the `lapack`
//! feature; no other module knows which.

use ndarray::{Array1, Array2, ArrayView2};

/// A matrix that is singular, or not positive definite where it must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the matrix is singular or not positive definite")]
pub struct Singular;

/// The lower triangular L with L·Lᵀ = `matrix`, which is symmetric.
pub fn cholesky(matrix: ArrayView2<f64>) -> Result<Array2<f64>, Singular> {
    finite(backend::cholesky(finite(matrix.to_owned())?))
}

/// The inverse of a lower triangular matrix.
pub fn invert_lower(matrix: ArrayView2<f64>) -> Result<Array2<f64>, Singular> {
    finite(backend::solve_lower(finite(matrix.to_owned())?, Array2::eye(matrix.nrows())))
}

/// The X with `matrix`·X = `right`, for a square matrix.
pub fn solve(matrix: ArrayView2<f64>, right: ArrayView2<f64>) -> Result<Array2<f64>, Singular> {
    finite(backend::solve(finite(matrix.to_owned())?, right.to_owned()))
}

/// The inverse of a square matrix.
pub fn invert(matrix: ArrayView2<f64>) -> Result<Array2<f64>, Singular> {
    solve(matrix, Array2::eye(matrix.nrows()).view())
}

/// The eigenvalues of a symmetric matrix in ascending order, and its eigenvectors as columns.
pub fn symmetric_eigen(matrix: ArrayView2<f64>) -> Result<(Array1<f64>, Array2<f64>), Singular> {
    backend::symmetric_eigen(finite(matrix.to_owned())?).ok_or(Singular)
}

fn finite(matrix: impl Into<Option<Array2<f64>>>) -> Result<Array2<f64>, Singular> {
    let matrix = matrix.into().filter(|m| m.iter().all(|x| x.is_finite())).ok_or(Singular)?;
    Ok(if matrix.is_standard_layout() { matrix } else { matrix.as_standard_layout().into_owned() })
}

#[cfg(not(feature = "lapack"))]
mod backend {
    use linfa_linalg::cholesky::CholeskyInplace;
    use linfa_linalg::eigh::{EigSort, EighInto};
    use linfa_linalg::qr::QRInto;
    use linfa_linalg::triangular::{SolveTriangularInplace, UPLO};
    use ndarray::{Array1, Array2};

    pub fn cholesky(matrix: Array2<f64>) -> Option<Array2<f64>> {
        matrix.cholesky_into().ok()
    }

    pub fn solve_lower(matrix: Array2<f64>, right: Array2<f64>) -> Option<Array2<f64>> {
        matrix.solve_triangular_into(right, UPLO::Lower).ok()
    }

    pub fn solve(matrix: Array2<f64>, right: Array2<f64>) -> Option<Array2<f64>> {
        matrix.qr_into().ok()?.solve_into(right).ok()
    }

    pub fn symmetric_eigen(matrix: Array2<f64>) -> Option<(Array1<f64>, Array2<f64>)> {
        Some(matrix.eigh_into().ok()?.sort_eig_asc())
    }
}

#[cfg(feature = "lapack")]
mod backend {
    use ndarray::{Array1, Array2};
    use ndarray_linalg::{CholeskyInto, Diag, Eigh, InverseInto, SolveTriangular, UPLO};

    pub fn cholesky(matrix: Array2<f64>) -> Option<Array2<f64>> {
        matrix.cholesky_into(UPLO::Lower).ok()
    }

    pub fn solve_lower(matrix: Array2<f64>, right: Array2<f64>) -> Option<Array2<f64>> {
        matrix.solve_triangular(UPLO::Lower, Diag::NonUnit, &right).ok()
    }

    pub fn solve(matrix: Array2<f64>, right: Array2<f64>) -> Option<Array2<f64>> {
        Some(matrix.inv_into().ok()?.dot(&right))
    }

    pub fn symmetric_eigen(matrix: Array2<f64>) -> Option<(Array1<f64>, Array2<f64>)> {
        matrix.eigh(UPLO::Lower).ok()
    }
}
