//! Logarithms of targets and inputs, and inputs with wild values.

use marquardt::data::Transform;
use marquardt::ndarray::Array2;
use marquardt::{Dataset, Options, Trainer};

use crate::common::{error, fit, noise, predict, surface, uniform, unseen};

/// Quicker than the whole default ensemble, with the same scaling.
fn two_networks() -> Options {
    Options { n_networks: Some(2), max_iter: Some(150), ..Options::default() }
}

/// The first input, spread from 1e2 to 1e7.
fn over_decades(mut x: Array2<f64>) -> Array2<f64> {
    x.column_mut(0).mapv_inplace(|x| 10f64.powf(2.0 + 5.0 * x));
    x
}

#[test]
fn a_log_target_stays_positive_and_its_errors_are_relative() {
    let (x, y) = surface(200, 0.0);
    let (new_x, new_y) = unseen(200);
    let grown = |y: Array2<f64>| 58.0 * (1.7 * y).exp();
    let options = Options { log_target: true, ..two_networks() };
    let model = fit(&x, &grown(y.clone() + 0.02 * noise(200, 1)), &options);
    assert!(predict(&model, &(40.0 * uniform(500, 2, 2) - 20.0)).iter().all(|&value| value > 0.0));
    let relative = (predict(&model, &new_x) / grown(new_y) - 1.0).abs().mean().unwrap();
    assert!(relative < 0.02, "{relative}");
    assert!((model.noise()[0] / 0.034 - 1.0).abs() < 0.25, "{:?}", model.noise());

    let refusal = marquardt::fit(&Dataset::new(x.view(), y.view()), &options).unwrap_err().to_string();
    assert!(refusal.contains("row"), "the zero is not pointed out: {refusal}");
}

#[test]
fn an_input_that_spans_decades_is_taken_in_logarithms_unless_raw() {
    let (x, y) = surface(300, 0.0);
    let (new_x, new_y) = unseen(300);
    let y = y + 0.002 * noise(300, 3);
    let by_hand = error(&fit(&x, &y, &two_networks()), &(new_x.clone(), new_y.clone()));
    let x = over_decades(x);
    let new = (over_decades(new_x), new_y);
    let [warped, raw] =
        [false, true].map(|raw_inputs| fit(&x, &y, &Options { raw_inputs, ..two_networks() }));
    assert!(matches!(
        warped.schema().inputs[0].numeric().unwrap().transform,
        Some(Transform::Asinh { center: 0.0, .. })
    ));
    assert_eq!(
        (
            warped.schema().inputs[1].numeric().unwrap().transform,
            raw.schema().inputs[0].numeric().unwrap().transform
        ),
        (None, None)
    );
    let found = error(&warped, &new);
    let unwarped = error(&raw, &new);
    assert!(found < 1.5 * by_hand && found < 0.1 * unwarped, "{found} against {by_hand} and {unwarped}");
    assert!(predict(&warped, &-&new.0).iter().all(|value| value.is_finite()));
}

#[test]
fn a_warped_model_is_not_resumed_as_raw() {
    let (x, y) = surface(100, 0.0);
    let x = over_decades(x);
    let options = Options { max_iter: Some(2), ..two_networks() };
    let model = fit(&x, &y, &options);
    let trainer = Trainer { start: Some(&model), ..Trainer::default() };
    let resumed = trainer.fit(&Dataset::new(x.view(), y.view()), &Options { raw_inputs: true, ..options });
    assert!(resumed.is_err_and(|error| error.to_string().contains("raw_inputs")));
}

#[test]
fn a_few_wild_inputs_do_not_spoil_the_scaling() {
    let (mut x, y) = surface(300, 0.01);
    for (row, wild) in [(17, 1e6), (130, -4e4), (251, 9999.0)] {
        x[[row, 0]] = wild;
    }
    let model = fit(&x, &y, &Options::default());
    let error = error(&model, &unseen(300));
    assert!(model.schema().inputs[0].numeric().unwrap().transform.is_some() && error < 0.02, "{error}");
}
