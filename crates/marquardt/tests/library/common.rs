//! Small made-up problems, and fits that leave nothing to `auto`.

use marquardt::ndarray::Array2;
use marquardt::{Dataset, Model, Options, Solver, Task};

/// Two inputs spread evenly over a square, and a smooth target with a fixed jitter of size `noise`.
pub fn surface(rows: usize, noise: f64) -> (Array2<f64>, Array2<f64>) {
    let x = Array2::from_shape_fn((rows, 2), |(row, input)| (row as f64 * [0.7549, 0.5698][input]).fract());
    let y = Array2::from_shape_fn((rows, 1), |(row, _)| {
        (3.0 * x[[row, 0]]).sin() + x[[row, 1]].powi(2) + noise * ((row * row) as f64).sin()
    });
    (x, y)
}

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
