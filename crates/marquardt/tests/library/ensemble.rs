//! A default ensemble is repeatable, and can be saved, resumed and cancelled.

use std::sync::LazyLock;

use marquardt::internals::Policy;
use marquardt::ndarray::{Array2, Axis};
use marquardt::{Cancel, Dataset, Model, Options, Progress, Stop, Trainer, with_threads};

use crate::common::{error, fit, noise, predict, surface, unseen};

fn data() -> (Array2<f64>, Array2<f64>) {
    let (x, y) = surface(300, 0.0);
    (x, y + 0.05 * noise(300, 1))
}

/// The race of dense networks as it runs on many rows, which other families would win on these.
static DENSE: LazyLock<Policy> = LazyLock::new(|| {
    let changes = ["splits.few_rows=0", "basis.most_features=0", "sizes.fewest_rows_for_corners=1000"];
    changes.into_iter().fold(Policy::default(), |policy, change| policy.with(change).unwrap())
});

fn fit_dense(options: &Options) -> Model {
    let (x, y) = data();
    Trainer { policy: Some(&DENSE), ..Trainer::default() }
        .fit(&Dataset::new(x.view(), y.view()), options)
        .unwrap()
}

fn fit_on(threads: usize) -> Model {
    let (x, y) = data();
    with_threads(Some(threads), || fit(&x, &y, &Options::default()))
}

static MODEL: LazyLock<Model> = LazyLock::new(|| fit_on(2));
static DENSE_MODEL: LazyLock<Model> =
    LazyLock::new(|| with_threads(Some(2), || fit_dense(&Options::default())));

#[test]
fn one_thread_gives_the_bytes_of_two() {
    assert!(fit_on(1).to_bytes() == MODEL.to_bytes());
    assert!(with_threads(Some(1), || fit_dense(&Options::default())).to_bytes() == DENSE_MODEL.to_bytes());
}

#[test]
fn shares_sum_to_one_and_the_loss_is_the_whole_models() {
    assert!(DENSE_MODEL.networks().len() > 1);
    for model in [&*DENSE_MODEL, &*MODEL] {
        assert!((model.networks().iter().map(|network| network.share).sum::<f64>() - 1.0).abs() < 1e-12);
        assert!((model.summary().loss.sqrt() / error(model, &data()) - 1.0).abs() < 1e-9);
    }
}

#[test]
fn it_survives_saving_and_loading() {
    let folder = tempfile::tempdir().unwrap();
    let (x, _) = unseen(300);
    let path = folder.path().join("m.mq");
    for model in [&*DENSE_MODEL, &*MODEL] {
        model.save(&path).unwrap();
        let loaded = Model::load(&path).unwrap();
        assert_eq!((predict(&loaded, &x), loaded.noise()), (predict(model, &x), model.noise()));
        assert!(loaded.to_bytes() == model.to_bytes());
    }
}

fn resume(model: &Model, (x, y): &(Array2<f64>, Array2<f64>), options: &Options) -> Model {
    let trainer = Trainer { start: Some(model), ..Trainer::default() };
    trainer.fit(&Dataset::new(x.view(), y.view()), options).unwrap()
}

#[test]
fn resuming_keeps_the_networks_and_their_accuracy() {
    for model in [&*DENSE_MODEL, &*MODEL] {
        let resumed = resume(model, &data(), &Options::default());
        let shapes = |model: &Model| model.networks().iter().map(|one| one.shape.clone()).collect::<Vec<_>>();
        assert_eq!(shapes(&resumed), shapes(model));
        let before = error(model, &unseen(300));
        let after = error(&resumed, &unseen(300));
        assert!(after < 1.2 * before, "{after} against {before}");
    }
}

#[test]
fn resuming_on_the_same_rows_goes_on_where_there_was_more_to_learn() {
    let (x, y) = data();
    // After a few more iterations, the error is near the least that the small networks of a brief fit allow.
    let brief = fit_dense(&Options { max_iter: Some(1), ..Options::default() });
    let before = error(&brief, &unseen(300));
    let after = error(&resume(&brief, &(x, y), &Options::default()), &unseen(300));
    assert!(after < 0.4 * before, "{after} against {before}");
}

#[test]
fn resuming_a_classifier_keeps_each_networks_kind_of_decay() {
    let (x, y) = data();
    let classes = (x, y.mapv(|y| f64::from(y > 1.0)));
    let options = Options { max_iter: Some(60), ..Options::default() };
    let model = fit(&classes.0, &classes.1, &options);
    let fixed = |model: &Model| {
        model.networks().iter().map(|one| one.training.evidence.is_none()).collect::<Vec<_>>()
    };
    assert!(fixed(&model).contains(&true));
    assert_eq!(model.effective_weights().is_some(), fixed(&model).contains(&false));
    assert_eq!(fixed(&resume(&model, &classes, &options)), fixed(&model));
}

/// The error on new rows of a fit that is cancelled once this share of it is done.
fn error_if_cancelled_at(done: f64, policy: &Policy) -> f64 {
    let (x, y) = data();
    let cancel = Cancel::default();
    let observer = |progress: &Progress| {
        if progress.done >= done {
            cancel.cancel();
        }
    };
    let trainer = Trainer {
        observer: Some(&observer),
        cancel: cancel.clone(),
        policy: Some(policy),
        ..Trainer::default()
    };
    let data = Dataset::new(x.view(), y.view());
    let model = with_threads(Some(1), || trainer.fit(&data, &Options::default())).unwrap();
    assert_eq!(model.training().stop, Stop::Cancelled);
    assert_eq!(predict(&Model::from_bytes(&model.to_bytes(), "m").unwrap(), &x).len_of(Axis(0)), 300);
    error(&model, &unseen(300))
}

#[test]
fn cancelling_the_first_wave_keeps_the_best_so_far() {
    let error = error_if_cancelled_at(0.2, &DENSE);
    assert!(error < 0.025, "{error}");
}

#[test]
fn cancelling_the_second_wave_leaves_out_untrained_networks() {
    let error = error_if_cancelled_at(0.2501, &DENSE);
    assert!(error < 0.025, "{error}");
}

#[test]
fn cancelling_the_last_wave_keeps_the_ensemble() {
    let error = error_if_cancelled_at(0.8, &DENSE);
    assert!(error < 0.025, "{error}");
}

#[test]
fn cancelling_a_fit_of_few_rows_keeps_the_best_so_far() {
    for done in [0.3, 0.69] {
        let error = error_if_cancelled_at(done, &Policy::default());
        assert!(error < 0.025, "{error} at {done}");
    }
}
