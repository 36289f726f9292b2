//! Series models, through what they share with those of tables.

use std::sync::Mutex;
use std::time::Duration;

use marquardt::{Checkpoints, Column, Model, NARX, Options, Progress, Score, Stop, Table, Trainer};

use crate::common::{noise, uniform};

/// A record of y(t) = 0.8·y(t − 1) + tanh(2·u(t − 1)), measured with noise of 0.01.
fn record(seed: u64) -> Table<'static> {
    let levels = uniform(60, 1, seed);
    let u: Vec<f64> = (0..300).map(|t| 2.0 * levels[[t / 5, 0]] - 1.0).collect();
    let mut y = vec![0.0; u.len()];
    for t in 1..y.len() {
        y[t] = 0.8 * y[t - 1] + (2.0 * u[t - 1]).tanh();
    }
    let measured = y.iter().zip(noise(300, seed)).map(|(y, noise)| y + 0.01 * noise).collect();
    Table::new(vec![Column::numbers("u", u), Column::numbers("y", measured)]).unwrap()
}

fn narx() -> NARX {
    NARX { lags: Some(vec![1]), ..NARX::default() }
}

#[test]
fn it_predicts_and_scores_a_record_one_step_ahead() {
    let model = narx().fit(&record(0).with_targets(&["y"]).unwrap()).unwrap();
    let table = record(1);
    let [u, y] = [0, 1].map(|column| table.select([column]).to_array().unwrap().into_flat());
    let predicted = model.predict(&table).unwrap();
    assert!(predicted[[0, 0]].is_nan());
    let mut step = model.predictor();
    assert_eq!(model.schema().input_names(), ["y[t-1]", "u[t-1]"]);
    for t in 1..300 {
        assert_eq!(step.predict(&[y[t - 1], u[t - 1]]).unwrap(), [predicted[[t, 0]]]);
    }

    let one_step = model.runs(&table).unwrap().errors[0].one_step.unwrap();
    assert!(one_step < 0.03, "{one_step}");
    let data = table.with_targets(&["y"]).unwrap();
    for score in [model.test(&table), model.score(&data)] {
        let Score::Quantities(scores) = score.unwrap() else { panic!("a series has numbers") };
        assert!(scores[0].rows == 299 && (scores[0].rmse / one_step - 1.0).abs() < 1e-9);
    }
    assert_eq!(model.report(&data).unwrap(), model.report(&table.clone().into()).unwrap());
}

#[test]
fn it_reports_progress_and_saves_checkpoints_that_forecast() {
    let table = record(0);
    let data = table.with_targets(&["y"]).unwrap();
    let done = Mutex::new(Vec::new());
    let saved = Mutex::new(Vec::new());
    let trainer = Trainer {
        observer: Some(&|progress: &Progress| done.lock().unwrap().push(progress.done)),
        checkpoints: Some(Checkpoints {
            interval: Duration::ZERO,
            save: &|model| saved.lock().unwrap().push(model.to_bytes()),
        }),
        ..Trainer::default()
    };
    let model = trainer.fit_series(&data, &narx()).unwrap();
    assert_eq!(model.to_bytes(), narx().fit(&data).unwrap().to_bytes());

    let done = done.lock().unwrap();
    assert!(
        done[0] < 0.2 && done[done.len() - 1] > 0.8 && done.iter().all(|share| (0.0..=1.0).contains(share))
    );
    let checkpoint = Model::from_bytes(saved.lock().unwrap().last().unwrap(), "checkpoint").unwrap();
    assert_eq!(checkpoint.training().stop, Stop::Cancelled);
    let errors = checkpoint.runs(&record(1)).unwrap().errors[0];
    assert!(errors.free_run.unwrap() < 0.1 * errors.naive_free_run.unwrap(), "{errors:?}");
}

#[test]
fn what_it_cannot_take_is_refused_by_name() {
    let table = record(0);
    let data = table.with_targets(&["y"]).unwrap();
    let mut options = Options::default();
    options.classic.unscaled = true;
    assert!(NARX { options, ..narx() }.fit(&data).unwrap_err().to_string().starts_with("unscaled: "));
    let trainer = Trainer { validation: Some(&data), ..Trainer::default() };
    assert!(trainer.fit_series(&data, &narx()).unwrap_err().to_string().starts_with("validation: "));
}
