//! Every reason to stop, and which weights are kept.

use marquardt::optimize::{Driver, Limits, Objective, Value};
use marquardt::{Cancel, Dataset, Options, Progress, Solver, Stop, Trainer};

use crate::common::{fit, options, predict, surface};

/// The reason and the iterations done, for each solver.
fn stops(options: Options) -> impl Iterator<Item = (Stop, usize)> {
    let (x, y) = surface(80, 0.01);
    [Solver::Lm, Solver::Lbfgs].into_iter().map(move |solver| {
        let model = fit(&x, &y, &Options { solver: Some(solver), ..options.clone() });
        (model.training().stop, model.training().iterations())
    })
}

#[test]
fn a_goal_is_in_the_units_of_the_target() {
    let (x, y) = surface(80, 0.0);
    let y = y * 100.0;
    let model = fit(&x, &y, &Options { goal: Some(5.0), ..options(&[5], 200) });
    let mse = (predict(&model, &x) - y).pow2().mean().unwrap();
    let stop = model.training().stop;
    assert!(matches!(stop, Stop::Goal { loss, .. } if loss <= 5.0 && (loss - mse).abs() < 1e-8), "{stop}");
}

#[test]
fn budgets() {
    for stop in stops(options(&[4], 3)) {
        assert_eq!(stop, (Stop::MaxIter { iterations: 3 }, 3));
    }
    for stop in stops(Options { max_time: Some(0.0), ..options(&[4], 3) }) {
        assert_eq!(stop, (Stop::MaxTime { seconds: 0.0 }, 0));
    }
}

#[test]
fn slow_progress() {
    for (stop, _) in stops(Options { tol: Some(0.1), ..options(&[4], 2000) }) {
        assert!(matches!(stop, Stop::SmallDecrease { decrease, .. } if decrease < 0.1), "{stop}");
    }
}

#[test]
fn the_limit_of_precision() {
    for (stop, _) in stops(options(&[], 2000)) {
        // Rounding decides whether the last gradient is exactly zero.
        assert!(matches!(stop, Stop::Stalled | Stop::SmallGradient { .. }), "{stop}");
    }
}

#[test]
fn a_flat_or_misleading_gradient() {
    /// A constant that claims this slope.
    struct Plateau(f64);

    impl Objective for Plateau {
        fn gradient(&self, _: &[f64], gradient: &mut [f64]) -> Value {
            gradient.fill(self.0);
            1.0.into()
        }
    }

    let stop =
        |slope| Driver::new(Limits::default()).minimize(&Plateau(slope), Solver::Lbfgs, &[0.0]).unwrap().stop;
    assert_eq!(stop(0.0), Stop::SmallGradient { norm: 0.0, tolerance: 0.0 });
    assert_eq!(stop(1.0), Stop::Stalled);
}

#[test]
fn cancelling_keeps_the_work_done() {
    let (x, y) = surface(80, 0.0);
    let cancel = Cancel::default();
    let observer = |progress: &Progress| {
        if progress.state.iteration == 4 {
            cancel.cancel();
        }
    };
    let trainer = Trainer { observer: Some(&observer), cancel: cancel.clone(), ..Trainer::default() };
    let model = trainer.fit(&Dataset::new(x.view(), y.view()), &options(&[4], 100)).unwrap();
    assert_eq!(model.training().stop, Stop::Cancelled);
    assert_eq!(predict(&model, &x), predict(&fit(&x, &y, &options(&[4], 4)), &x));
}

#[test]
fn validation_keeps_the_best_weights() {
    let (x, y) = surface(40, 0.5);
    let (held_x, held_y) = surface(200, 0.0);
    let held = Dataset::new(held_x.view(), held_y.view());
    let trainer = Trainer { validation: Some(&held), ..Trainer::default() };
    let overfitting = Options { alpha: Some(0.0), patience: Some(5), ..options(&[8], 200) };
    let model = trainer.fit(&Dataset::new(x.view(), y.view()), &overfitting).unwrap();
    let training = model.training();
    let Stop::Validation { best_iteration, .. } = training.stop else { panic!("{}", training.stop) };
    assert_eq!(training.iterations(), best_iteration + 5);
    let lowest = training.history.iter().filter_map(|state| state.validation_loss).fold(f64::MAX, f64::min);
    assert!(((predict(&model, &held_x) - &held_y).pow2().mean().unwrap() - lowest).abs() < 1e-10);
}

#[test]
fn steps_that_are_too_long_are_no_convergence() {
    let (x, y) = surface(200, 0.01);
    let descend = |learning_rate, max_iter| {
        let mut options =
            Options { solver: Some(Solver::IncrementalDescent), tol: None, ..options(&[8], max_iter) };
        options.settings.learning_rate = learning_rate;
        fit(&x, &y, &options)
    };
    for (rate, max_iter) in [(1.5, 2000), (1.5, 20), (1e6, 2000)] {
        let stop = descend(Some(rate), max_iter).training().stop;
        assert_eq!(stop, Stop::Diverged, "{rate}");
        assert!(!stop.is_convergence() && stop.to_string().contains("lower the learning rate"));
    }
    for rate in [Some(0.01), None] {
        let model = descend(rate, 300);
        assert!(
            model.training().stop != Stop::Diverged && model.summary().loss < 0.01,
            "{}",
            model.summary().loss
        );
    }
}
