//! Units and degenerate columns do not disturb a fit.

use marquardt::Options;
use marquardt::ndarray::{Array2, Axis, concatenate};

use crate::common::{assert_close, fit, options, predict, surface};

#[test]
fn the_units_of_the_target_do_not_matter() {
    let (x, y) = surface(80, 0.01);
    let options = options(&[4], 10);
    let expected = predict(&fit(&x, &y, &options), &x);
    for scale in [1e-8, 1e8] {
        assert_close(&(predict(&fit(&x, &(&y * scale), &options), &x) / scale), &expected, 1e-7);
    }
}

#[test]
fn a_constant_target_is_predicted_exactly() {
    let x = surface(30, 0.0).0;
    let y = Array2::from_elem((30, 1), 0.1);
    assert_eq!(predict(&fit(&x, &y, &options(&[3], 20)), &x), y);
}

#[test]
fn duplicate_and_constant_inputs_are_harmless_even_without_decay() {
    let (x, y) = surface(80, 0.0);
    let with_constant = |value| concatenate![Axis(1), x, x, Array2::from_elem((80, 1), value)];
    let model = fit(&with_constant(5.0), &y, &Options { alpha: Some(0.0), ..options(&[5], 100) });
    let predicted = predict(&model, &with_constant(5.0));
    assert_close(&predicted, &y, 0.02);
    assert_eq!(predict(&model, &with_constant(-9.0)), predicted);
}
