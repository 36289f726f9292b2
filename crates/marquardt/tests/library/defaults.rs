//! What a fit with no options makes of noise, of its absence, and of the limits that a user may add.

use marquardt::ndarray::{Array2, Axis, concatenate};
use marquardt::{Model, Options, Stop};

use crate::common::{error, fit, noise, predict, surface, uniform, unseen};

#[test]
fn pure_noise_gives_about_the_mean() {
    let y = noise(300, 1) + 5.0;
    let model = fit(&uniform(300, 4, 2), &y, &Options::default());
    let distance = error(&model, &(uniform(500, 4, 3), Array2::from_elem((500, 1), y.mean().unwrap())));
    assert!(distance < 0.15, "{distance}");
}

#[test]
fn noiseless_data_is_fitted_precisely() {
    let (x, y) = surface(300, 0.0);
    let error = error(&fit(&x, &y, &Options::default()), &unseen(300));
    assert!(error < 1e-4, "{error}");
}

#[test]
fn the_noise_is_found_and_useless_inputs_cost_little() {
    let (x, y) = surface(400, 0.0);
    let (new_x, new_y) = unseen(400);
    let y = y + 0.1 * noise(400, 4);
    let plain = fit(&x, &y, &Options::default());
    let padded = fit(&concatenate![Axis(1), x, uniform(400, 10, 5)], &y, &Options::default());
    for model in [&plain, &padded] {
        assert!((model.noise()[0] / 0.1 - 1.0).abs() < 0.15, "{:?}", model.noise());
    }
    let new_y = new_y + 0.1 * noise(500, 6);
    let with = error(&padded, &(concatenate![Axis(1), new_x, uniform(500, 10, 7)], new_y.clone()));
    let without = error(&plain, &(new_x, new_y));
    assert!(without < 0.11 && with < 1.1 * without, "{with} against {without}");
}

#[test]
fn targets_far_apart_in_size_each_have_their_own_noise() {
    let (x, y) = surface(400, 0.0);
    for seed in 0..3 {
        let [quiet, loud] = [8, 9].map(|column| noise(400, 2 * seed + column));
        let both = concatenate![Axis(1), 1e4 * (&y + 0.01 * quiet), y.pow2() + 0.3 * loud];
        let found = fit(&x, &both, &Options { seed, ..Options::default() }).noise();
        assert!((found[0] / 100.0 - 1.0).abs() < 0.2 && (found[1] / 0.3 - 1.0).abs() < 0.2, "{found:?}");
    }
}

#[test]
fn max_weights_and_n_networks_are_obeyed() {
    let (x, y) = surface(200, 0.01);
    let small = fit(&x, &y, &Options { max_weights: Some(20), ..Options::default() });
    assert_eq!(small.networks().len(), 1);
    assert!(small.networks()[0].weights.len() <= 20 && error(&small, &unseen(200)) < 0.02);
    for count in [1, 3] {
        let model =
            fit(&x, &y, &Options { n_networks: Some(count), max_iter: Some(60), ..Options::default() });
        assert_eq!(model.networks().len(), count);
        assert!(error(&model, &unseen(200)) < 0.03, "{count}");
    }
}

#[test]
fn smooth_forgoes_the_ramps_that_steps_call_for() {
    let x = uniform(400, 2, 10);
    let y = (4.0 * &x).floor().sum_axis(Axis(1)).insert_axis(Axis(1)) + 0.05 * noise(400, 11);
    let has_ramps = |model: Model| model.schema().has_ramps();
    let options = Options { n_networks: Some(4), max_iter: Some(10), ..Options::default() };
    assert!(has_ramps(fit(&x, &y, &options)));
    assert!(!has_ramps(fit(&x, &y, &Options { smooth: true, ..options })));
}

#[test]
fn a_goal_on_tall_data_is_met_on_all_rows() {
    let (x, y) = surface(30_000, 0.0);
    let options = Options { hidden_layer_sizes: Some(vec![10]), goal: Some(1e-6), ..Options::default() };
    let model = fit(&x, &y, &options);
    let mse = (predict(&model, &x) - y).pow2().mean().unwrap();
    let stop = model.training().stop;
    assert!(mse <= 1e-6 && (model.summary().loss / mse - 1.0).abs() < 1e-6, "{mse}");
    assert!(matches!(stop, Stop::Goal { loss, .. } if (loss / mse - 1.0).abs() < 1e-6), "{stop}");
}

#[test]
fn a_goal_within_max_weights_is_reported_for_all_rows() {
    let (x, y) = surface(200, 0.0);
    let model = fit(&x, &y, &Options { max_weights: Some(40), goal: Some(1e-5), ..Options::default() });
    let mse = error(&model, &(x, y)).powi(2);
    let stop = model.training().stop;
    assert!(mse <= 1e-5, "{mse}");
    assert!(matches!(stop, Stop::Goal { loss, .. } if (loss / mse - 1.0).abs() < 1e-6), "{mse}: {stop}");
}
