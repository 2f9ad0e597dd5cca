//! Minimisation by limited-memory BFGS (Nocedal and Wright, *Numerical Optimization*, chapter 7).

use std::collections::VecDeque;

use ndarray::Array1;

/// So many past steps shape the next.
const MEMORY: usize = 12;
const MOST_STEPS: usize = 500;
const MOST_HALVINGS: i32 = 30;
/// A step must gain this share of what its slope promises.
const SUFFICIENT: f64 = 1e-4;
/// Descent ends when a step gains less than this share of the value.
const TOLERANCE: f64 = 1e-10;

/// A step, and the change in the gradient along it.
type Secant = (Array1<f64>, Array1<f64>);

/// A local minimum of a positive function whose coordinates are of order 1, and its value.
/// `function` gives a value and a gradient, or `None` outside its domain.
pub fn minimise(
    mut point: Array1<f64>,
    function: impl Fn(&Array1<f64>) -> Option<(f64, Array1<f64>)>,
) -> (Array1<f64>, f64) {
    let Some((mut value, mut gradient)) = function(&point) else { return (point, f64::INFINITY) };
    let mut history = VecDeque::new();
    for _ in 0..MOST_STEPS {
        let direction = direction(&history, &gradient);
        let longest = direction.fold(1.0, |longest: f64, x| longest.max(x.abs()));
        let found = (0..MOST_HALVINGS).find_map(|halvings| {
            let step = &direction * (0.5f64.powi(halvings) / longest);
            let (next, slopes) = function(&(&point + &step))?;
            (next < value + SUFFICIENT * gradient.dot(&step).min(0.0))
                .then_some((step, next, slopes))
        });
        let Some((step, next, slopes)) = found else { break };
        let (gain, change) = (value - next, &slopes - &gradient);
        (point, value, gradient) = (point + &step, next, slopes);
        if gain < TOLERANCE * value {
            break;
        }
        if step.dot(&change) > 0.0 {
            history.truncate(MEMORY - 1);
            history.push_front((step, change));
        } else {
            history.clear();
        }
    }
    (point, value)
}

/// The quasi-Newton step, by the two-loop recursion; with no history, a unit step downhill.
fn direction(history: &VecDeque<Secant>, gradient: &Array1<f64>) -> Array1<f64> {
    let Some((step, change)) = history.front() else {
        return gradient / -gradient.dot(gradient).sqrt().max(f64::MIN_POSITIVE);
    };
    let (mut direction, mut shares) = (-gradient, Vec::new());
    for (step, change) in history {
        let share = step.dot(&direction) / step.dot(change);
        direction.scaled_add(-share, change);
        shares.push(share);
    }
    direction *= step.dot(change) / change.dot(change);
    for ((step, change), share) in history.iter().zip(shares).rev() {
        let back = change.dot(&direction) / step.dot(change);
        direction.scaled_add(share - back, step);
    }
    direction
}
