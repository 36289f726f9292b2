//! Huber's loss sees past gross errors in the target, with any solver.

use marquardt::{ErrorLoss, Options, Solver};

use crate::common::{error, fit, noise, surface, unseen};

#[track_caller]
fn assert_huber_wins(options: Options) {
    let (x, y) = surface(300, 0.0);
    let mut y = y + 0.02 * noise(300, 1);
    y.iter_mut().step_by(20).for_each(|y| *y += 8.0);
    let [squared, huber] = [ErrorLoss::Squared, ErrorLoss::Huber]
        .map(|loss| error(&fit(&x, &y, &Options { loss, ..options.clone() }), &unseen(300)));
    assert!(huber < 0.04 && huber < 0.2 * squared, "{huber} against {squared}");
}

fn with(solver: Solver) -> Options {
    Options { solver: Some(solver), hidden_layer_sizes: Some(vec![4]), ..Options::default() }
}

#[test]
fn with_auto() {
    for seed in 0..3 {
        assert_huber_wins(Options { seed, ..Options::default() });
    }
}

#[test]
fn with_lm() {
    assert_huber_wins(with(Solver::Lm));
}

#[test]
fn with_lbfgs() {
    assert_huber_wins(with(Solver::Lbfgs));
}

#[test]
fn with_a_solver_from_the_papers() {
    assert_huber_wins(with(Solver::CgPowell));
}

#[test]
fn the_noise_is_that_of_the_ordinary_rows() {
    let (x, y) = surface(300, 0.0);
    let mut y = y + 0.02 * noise(300, 1);
    y.iter_mut().step_by(20).for_each(|y| *y += 8.0);
    let found = fit(&x, &y, &Options { loss: ErrorLoss::Huber, ..Options::default() }).noise()[0];
    assert!((0.015..0.04).contains(&found), "{found}");
}
