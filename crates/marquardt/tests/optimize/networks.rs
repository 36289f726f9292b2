//! Every solver on small networks, through an ordinary fit.

use marquardt::ndarray::Array2;
use marquardt::{Dataset, Error, Model, Options, Result, Solver, Task};

/// Fits `target` of two inputs that are spread evenly over a square.
fn fit(rows: usize, target: impl Fn(f64, f64) -> f64, options: &Options) -> Result<Model> {
    let x = Array2::from_shape_fn((rows, 2), |(row, input)| (row as f64 * [0.7549, 0.5698][input]).fract());
    let y = Array2::from_shape_fn((rows, 1), |(row, _)| target(x[[row, 0]], x[[row, 1]]));
    marquardt::fit(&Dataset::new(x.view(), y.view()), options)
}

fn options(solver: Solver, task: Task, hidden: usize, max_iter: usize) -> Options {
    Options {
        solver: Some(solver),
        task: Some(task),
        hidden_layer_sizes: Some(vec![hidden]),
        max_iter: Some(max_iter),
        tol: Some(0.0),
        ..Options::default()
    }
}

fn wave(a: f64, b: f64) -> f64 {
    (4.0 * a).sin() + b * b
}

#[test]
fn every_solver_lowers_the_loss_of_quantities_and_of_classes() {
    for &solver in Solver::ALL {
        for classes in [None, Some(2.0), Some(3.0)] {
            let task = classes.map_or(Task::Regress, |_| Task::Classify);
            let target = |a, b| {
                classes.map_or(wave(a, b), |count: f64| {
                    (wave(a, b) * count / 2.0).floor().clamp(0.0, count - 1.0)
                })
            };
            let model = fit(300, target, &options(solver, task, 6, 100)).unwrap();
            let history = &model.training().history;
            let share = history[history.len() - 1].loss / history[0].loss;
            assert!(share < 0.25, "{solver} with {classes:?} classes leaves {share} of the loss");
        }
    }
}

#[test]
fn levenbergs_damping_is_meant_for_the_sum_over_rows() {
    // On a line through standardised data JᵀJ is n·I, so the first step leaves λ/(n + λ) of the error.
    let x = Array2::from_shape_fn((50, 1), |(row, _)| row as f64);
    let linear = Options {
        hidden_layer_sizes: Some(vec![]),
        alpha: Some(0.0),
        ..options(Solver::Levenberg, Task::Regress, 0, 1)
    };
    let model = marquardt::fit(&Dataset::new(x.view(), x.view()), &linear).unwrap();
    let history = &model.training().history;
    let left = (history[1].loss / history[0].loss).sqrt();
    assert!((left / (0.001 / 50.001) - 1.0).abs() < 1e-4, "{left}");
}

#[test]
fn a_matrix_that_cannot_fit_in_memory_is_refused() {
    for solver in [Solver::Levenberg, Solver::Marquardt, Solver::IncrementalLevenberg, Solver::Bfgs] {
        let result = fit(100, wave, &options(solver, Task::Regress, 250_000, 1));
        assert!(matches!(result, Err(Error::Memory { .. })), "{solver}: {:?}", result.err());
    }
}

#[test]
fn incremental_levenberg_settles_at_the_batch_minimum_under_weight_decay() {
    let loss = |solver| {
        let ridge = Options {
            hidden_layer_sizes: Some(vec![]),
            alpha: Some(100.0),
            ..options(solver, Task::Regress, 0, 50)
        };
        fit(100, wave, &ridge).unwrap().training().history.last().unwrap().loss
    };
    let ratio = loss(Solver::IncrementalLevenberg) / loss(Solver::Levenberg);
    assert!((ratio - 1.0).abs() < 0.01, "{ratio}");
}
