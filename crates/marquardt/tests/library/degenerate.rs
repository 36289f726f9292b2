//! With default settings, too little data or budget gives a finite model or a clear error.

use marquardt::ndarray::{Array2, Axis, array, concatenate};
use marquardt::{Dataset, Model, Options, Stop, Task};

use crate::common::{assert_close, error, fit, predict, surface, unseen};

/// Fits a model, and checks that it loads again and predicts numbers of the target's size.
#[track_caller]
fn sound_fit(x: &Array2<f64>, y: &Array2<f64>, options: Options) -> Model {
    let model = fit(x, y, &Options { task: Some(Task::Regress), ..options });
    let loaded = Model::from_bytes(&model.to_bytes(), "m").unwrap();
    assert_close(&predict(&loaded, x), y, 5.0);
    assert!(loaded.summary().loss.is_finite() && loaded.noise().iter().all(|noise| noise.is_finite()));
    model
}

#[test]
fn a_constant_target() {
    let x = surface(40, 0.0).0;
    let y = Array2::from_elem((40, 1), 0.1);
    assert_eq!(predict(&sound_fit(&x, &y, Options::default()), &x), y);
}

#[test]
fn two_and_five_rows() {
    for rows in [2, 5] {
        let (x, y) = surface(rows, 0.05);
        assert_eq!(sound_fit(&x, &y, Options::default()).summary().rows, rows);
    }
}

#[test]
fn one_row_is_refused_but_its_copies_are_a_constant() {
    let x = array![[1.0, 2.0]];
    let y = array![[3.0]];
    let refusal = marquardt::fit(&Dataset::new(x.view(), y.view()), &Options::default()).unwrap_err();
    assert!(refusal.to_string().contains("at least two rows"), "{refusal}");
    let model = sound_fit(&x.select(Axis(0), &[0; 3]), &y.select(Axis(0), &[0; 3]), Options::default());
    assert_eq!(predict(&model, &x), y);
}

#[test]
fn twenty_rows_with_duplicate_and_constant_columns() {
    let padded = |x: Array2<f64>| concatenate![Axis(1), x, x, Array2::from_elem((x.nrows(), 1), 5.0)];
    let (x, y) = surface(20, 0.01);
    let (new_x, new_y) = unseen(20);
    let x = padded(x);
    let new = (padded(new_x), new_y);
    for hidden_layer_sizes in [None, Some(vec![50])] {
        let error = error(&sound_fit(&x, &y, Options { hidden_layer_sizes, ..Options::default() }), &new);
        assert!(error < 0.2, "{error}");
    }
}

#[test]
fn no_iterations_or_two() {
    let (x, y) = surface(100, 0.05);
    for iterations in [0, 2] {
        let model = sound_fit(&x, &y, Options { max_iter: Some(iterations), ..Options::default() });
        assert_eq!(model.training().stop, Stop::MaxIter { iterations });
        assert!(model.networks().iter().all(|network| network.training.iterations() <= iterations));
    }
}

#[test]
fn no_time() {
    let (x, y) = surface(100, 0.05);
    let model = sound_fit(&x, &y, Options { max_time: Some(0.0), ..Options::default() });
    assert_eq!(model.training().stop, Stop::MaxTime { seconds: 0.0 });
}
