//! Comparing solvers.

use marquardt::compare::Trial;
use marquardt::{Comparer, Dataset, Options, Solver, Study, compare};

use crate::common::{fit, options, surface};

fn study() -> Study {
    Study {
        solvers: vec![Some(Solver::Lm), Some(Solver::Lbfgs), None],
        hidden_layer_sizes: vec![vec![3], vec![4, 2]],
        seeds: 2,
    }
}

#[test]
fn solvers_share_their_starts_and_seeds_do_not() {
    let (x, y) = surface(60, 0.0);
    let trials = compare(&Dataset::new(x.view(), y.view()), &study(), &options(&[9], 5)).unwrap().trials;
    assert_eq!(trials.len(), 6);
    let start = |trial: &Trial, run: usize| trial.runs[run].curve[0].1;
    for rivals in trials.chunks(3) {
        assert_ne!(start(&rivals[0], 0), start(&rivals[0], 1));
        assert!(rivals.iter().all(|trial| (start(trial, 1) / start(&rivals[0], 1) - 1.0).abs() < 1e-5));
    }
}

#[test]
fn a_run_is_the_plain_fit_without_decay() {
    let (x, y) = surface(60, 0.1);
    let shared = Options { alpha: None, seed: 7, ..options(&[3], 8) };
    let trials = compare(&Dataset::new(x.view(), y.view()), &study(), &shared).unwrap().trials;
    let model = fit(&x, &y, &Options { alpha: Some(0.0), seed: 8, ..shared });
    let run = &trials[0].runs[1];
    assert_eq!((run.seed, run.iterations, run.reached), (8, 8, None));
    assert!(
        run.curve.iter().map(|point| point.1).eq(model.training().history.iter().map(|state| state.loss))
    );
    assert!((run.training_score - model.summary().loss.sqrt()).abs() < 1e-9);
}

#[test]
fn cancelling_keeps_the_finished_trials() {
    let (x, y) = surface(60, 0.0);
    let comparer = Comparer::default();
    let cancel = comparer.trainer.cancel.clone();
    let announce = |trial: &Trial| {
        if trial.solver == "auto" {
            cancel.cancel();
        }
    };
    let comparer = Comparer { announce: Some(&announce), ..comparer };
    let found = comparer.compare(&Dataset::new(x.view(), y.view()), &study(), &options(&[3], 5)).unwrap();
    assert_eq!((found.trials.len(), found.complete), (2, false));
}
