//! A saved model comes back exactly, or not at all.

use marquardt::{Error, Model, Options, Solver};

use crate::common::{fit, options, predict, surface};

fn model() -> Model {
    let (x, y) = surface(30, 0.0);
    fit(&x, &y, &options(&[3, 2], 3))
}

#[test]
fn a_round_trip_changes_nothing_and_leaves_one_file() {
    let model = model();
    let folder = tempfile::tempdir().unwrap();
    let (x, _) = surface(50, 0.0);
    let path = folder.path().join("m.mq");
    let (other_x, other_y) = surface(20, 0.0);
    fit(&other_x, &other_y, &options(&[], 1)).save(&path).unwrap();
    model.save(&path).unwrap();
    let loaded = Model::load(&path).unwrap();
    assert_eq!(predict(&loaded, &x), predict(&model, &x));
    assert!(loaded.to_bytes() == model.to_bytes());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn every_truncation_is_refused() {
    let bytes = model().to_bytes();
    for length in 0..bytes.len() {
        assert!(matches!(Model::from_bytes(&bytes[..length], "m"), Err(Error::ModelFile { .. })), "{length}");
    }
}

#[test]
fn no_flipped_bit_gives_another_model() {
    let bytes = model().to_bytes();
    for bit in 0..8 * bytes.len() {
        let mut flipped = bytes.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        match Model::from_bytes(&flipped, "m") {
            Ok(model) => assert!(model.to_bytes() == bytes, "bit {bit}"),
            Err(error) => assert!(matches!(error, Error::ModelFile { .. }), "bit {bit}: {error}"),
        }
    }
}

#[test]
fn a_newer_format_asks_for_an_upgrade() {
    let mut bytes = model().to_bytes();
    let key = br#"format\":"#;
    let digit = bytes.windows(key.len()).position(|window| window == key).unwrap() + key.len();
    bytes[digit] = b'9';
    let message = Model::from_bytes(&bytes, "m.mq").unwrap_err().to_string();
    assert!(message.starts_with("m.mq has format 9") && message.ends_with("upgrade Marquardt"), "{message}");
}

#[test]
fn a_very_long_history_is_thinned_and_keeps_its_ends() {
    let (x, y) = surface(4, 0.3);
    let mut options = Options { solver: Some(Solver::IncrementalDescent), ..options(&[], 50_000) };
    options.settings.learning_rate = Some(1e-6);
    let model = fit(&x, &y, &options);
    let loaded = Model::from_bytes(&model.to_bytes(), "m").unwrap();
    let history = &loaded.training().history;
    assert_eq!((history[0].iteration, loaded.training().iterations()), (0, 50_000));
    assert!((10_000..=20_000).contains(&history.len()), "{}", history.len());
    assert!(loaded.to_bytes() == model.to_bytes());
}
