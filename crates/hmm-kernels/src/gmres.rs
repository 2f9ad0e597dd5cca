//! Saad and Schultz's generalised minimal residual method, for a matrix known only by its action.

use ndarray::Array1;

/// The x that leaves the least residual in `apply`(x) = `right`, among those that `steps` calls of
/// `apply` can reach. It stops early once the residual has shrunk by the factor `reduction`.
pub fn gmres<E>(
    mut apply: impl FnMut(&Array1<f64>) -> Result<Array1<f64>, E>,
    right: &Array1<f64>,
    steps: usize,
    reduction: f64,
) -> Result<Array1<f64>, E> {
    let size = right.dot(right).sqrt();
    let mut basis = vec![right / size];
    // The Hessenberg matrix is kept triangular by Givens rotations, which also turn the residual.
    let (mut columns, mut rotations, mut residual) = (Vec::new(), Vec::new(), vec![size]);
    while columns.len() < steps && residual[columns.len()].abs() > reduction * size {
        let k = columns.len();
        let mut next = apply(&basis[k])?;
        let mut column = orthogonalise(&mut next, &basis);
        let length = next.dot(&next).sqrt();
        for (i, &(cos, sin)) in rotations.iter().enumerate() {
            let (upper, lower): (f64, f64) = (column[i], column[i + 1]);
            (column[i], column[i + 1]) = (cos * upper + sin * lower, cos * lower - sin * upper);
        }
        let diagonal = column[k].hypot(length);
        if !diagonal.is_normal() {
            break;
        }
        let (cos, sin) = (column[k] / diagonal, length / diagonal);
        column[k] = diagonal;
        residual.push(-sin * residual[k]);
        residual[k] *= cos;
        rotations.push((cos, sin));
        columns.push(column);
        basis.push(next / length);
    }
    let mut solution = Array1::zeros(right.len());
    for (k, column) in columns.iter().enumerate().rev() {
        let weight = residual[k] / column[k];
        residual.iter_mut().zip(column).for_each(|(rest, entry)| *rest -= weight * entry);
        solution.scaled_add(weight, &basis[k]);
    }
    Ok(solution)
}

/// Removes from `vector` its parts along the basis, and returns their sizes. The second pass
/// removes what rounding left in the first.
fn orthogonalise(vector: &mut Array1<f64>, basis: &[Array1<f64>]) -> Vec<f64> {
    let mut parts = vec![0.0; basis.len()];
    for _ in 0..2 {
        for (part, direction) in parts.iter_mut().zip(basis) {
            let size = vector.dot(direction);
            vector.scaled_add(-size, direction);
            *part += size;
        }
    }
    parts
}
