//! What is minimised: weight decay, row weights and gaps.

use marquardt::ndarray::{Axis, array, concatenate, s};
use marquardt::{Column, Dataset, Options, Solver};

use crate::common::{assert_close, fit, options, predict, surface};

#[test]
fn a_linear_model_is_ridge_regression() {
    let (x, y) = surface(50, 0.1);
    let alpha = 7.0;
    let z = (&x - x.mean_axis(Axis(0)).unwrap()) / x.std_axis(Axis(0), 0.0);
    let a = z.t().dot(&z) + array![[alpha, 0.0], [0.0, alpha]];
    let inverse = array![[a[[1, 1]], -a[[0, 1]]], [-a[[0, 1]], a[[0, 0]]]]
        / (a[[0, 0]] * a[[1, 1]] - a[[0, 1]].powi(2));
    let expected = z.dot(&inverse.dot(&z.t().dot(&y))) + y.mean().unwrap();
    for solver in [Solver::Lm, Solver::Lbfgs] {
        let model = fit(&x, &y, &Options { alpha: Some(alpha), solver: Some(solver), ..options(&[], 100) });
        assert_close(&predict(&model, &x), &expected, 1e-7);
    }
}

#[test]
fn a_weight_repeats_its_row_and_zero_drops_it() {
    let (x, mut y) = surface(60, 0.1);
    y[[0, 0]] = 1e9;
    let copies = |row: usize| row % 4;
    let weights = Column::numbers("weight", (0..60).map(|row| copies(row) as f64).collect());
    let weighted = Dataset { weights: Some(weights), ..Dataset::new(x.view(), y.view()) };
    let rows: Vec<usize> = (0..60).flat_map(|row| vec![row; copies(row)]).collect();
    // These work in double precision from the start, so their paths agree step by step.
    for solver in [Solver::Levenberg, Solver::Bfgs] {
        let options = Options { solver: Some(solver), ..options(&[3], 8) };
        let repeated = fit(&x.select(Axis(0), &rows), &y.select(Axis(0), &rows), &options);
        assert_close(
            &predict(&marquardt::fit(&weighted, &options).unwrap(), &x),
            &predict(&repeated, &x),
            1e-7,
        );
    }
}

#[test]
fn a_gap_in_one_target_leaves_the_row_to_the_other() {
    let (x, y) = surface(60, 0.1);
    let mut both = concatenate![Axis(1), y, y.pow2()];
    both.slice_mut(s![40.., 1]).fill(f64::NAN);
    // Without hidden units or decay, each target is a least-squares problem of its own.
    let linear = Options { alpha: Some(0.0), ..options(&[], 100) };
    let first = fit(&x, &y, &linear);
    let second = fit(&x.slice(s![..40, ..]).to_owned(), &y.slice(s![..40, ..]).pow2(), &linear);
    let expected = concatenate![Axis(1), predict(&first, &x), predict(&second, &x)];
    assert_close(&predict(&fit(&x, &both, &linear), &x), &expected, 1e-7);
}
