//! Small made-up problems, and short ways to fit them.

use marquardt::ndarray::{Array2, Axis, s};
use marquardt::{Dataset, Model, Options, Solver, Task};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Two inputs spread evenly over a square, and a smooth target with a fixed jitter of size `noise`.
pub fn surface(rows: usize, noise: f64) -> (Array2<f64>, Array2<f64>) {
    let x = Array2::from_shape_fn((rows, 2), |(row, input)| (row as f64 * [0.7549, 0.5698][input]).fract());
    let y = Array2::from_shape_fn((rows, 1), |(row, _)| {
        (3.0 * x[[row, 0]]).sin() + x[[row, 1]].powi(2) + noise * ((row * row) as f64).sin()
    });
    (x, y)
}

/// Independent values between 0 and 1.
pub fn uniform(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || random.random())
}

/// A column of nearly normal noise with a standard deviation of 1.
pub fn noise(rows: usize, seed: u64) -> Array2<f64> {
    uniform(rows, 12, seed).sum_axis(Axis(1)).insert_axis(Axis(1)) - 6.0
}

/// Noiseless rows of [`surface`] that follow its first `rows`.
pub fn unseen(rows: usize) -> (Array2<f64>, Array2<f64>) {
    let (x, y) = surface(rows + 500, 0.0);
    (x.slice(s![rows.., ..]).to_owned(), y.slice(s![rows.., ..]).to_owned())
}

/// The root mean squared error of the model's predictions.
pub fn error(model: &Model, (x, y): &(Array2<f64>, Array2<f64>)) -> f64 {
    (predict(model, x) - y).pow2().mean().unwrap().sqrt()
}

/// Leaves nothing to `auto`.
pub fn options(hidden: &[usize], max_iter: usize) -> Options {
    Options {
        task: Some(Task::Regress),
        hidden_layer_sizes: Some(hidden.to_vec()),
        solver: Some(Solver::Lm),
        alpha: Some(0.01),
        max_iter: Some(max_iter),
        tol: Some(0.0),
        ..Options::default()
    }
}

pub fn fit(x: &Array2<f64>, y: &Array2<f64>, options: &Options) -> Model {
    marquardt::fit(&Dataset::new(x.view(), y.view()), options).unwrap()
}

pub fn predict(model: &Model, x: &Array2<f64>) -> Array2<f64> {
    model.predict(&x.view().into()).unwrap()
}

#[track_caller]
pub fn assert_close(found: &Array2<f64>, expected: &Array2<f64>, tolerance: f64) {
    assert_eq!(found.dim(), expected.dim());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
    }
}
