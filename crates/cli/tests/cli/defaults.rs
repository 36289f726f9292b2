//! What `auto` chooses, how it is shown, and the options that narrow it.

use serde_json::json;

use crate::common::{Folder, assert_close, assert_says};

const TRAIN: &str = "train rows.csv -t y --max-iter 20 -o m.mq";

/// `dose` spans decades, and `spiky` has a median of zero and one wild value.
fn awkward() -> Folder {
    let row = |row: usize| {
        let x = (row as f64 * 0.618).fract();
        let power = (row as f64 * 0.414).fract();
        let spiky = if row == 7 { 1e6 } else { (row % 5) as f64 - 2.0 };
        format!("{x},{},{spiky},{}\n", 1e6f64.powf(power), (4.0 * x).sin() + power)
    };
    let folder = Folder::empty();
    folder.write("rows.csv", "x,dose,spiky,y\n".to_owned() + &(0..300).map(row).collect::<String>());
    folder
}

#[test]
fn an_ensemble_is_shown_by_shape_with_its_ramps_and_transforms() {
    let folder = awkward();
    // Of twelve networks, two are of each kind.
    let summary = folder.json(&format!("{TRAIN} --networks 12"));
    let shapes = summary["shapes"].as_array().unwrap();
    let total = |key: &str| shapes.iter().map(|shape| shape[key].as_f64().unwrap()).sum::<f64>();
    assert!(shapes.len() <= 6 && total("count") == 12.0, "{summary}");
    assert_close(&total("share").into(), 1.0);
    assert_eq!((&summary["log_inputs"], &summary["wild_inputs"]), (&json!(["dose"]), &json!(["spiky"])));
    assert!(summary["noise"]["y"].as_f64().unwrap() > 0.0, "{summary}");
    assert!(summary["effective_weights"].as_f64().unwrap() > 1.0, "{summary}");

    let shown = folder.run("show m.mq --weights");
    assert_says(&shown, &["2 × ", "with ramps", "Noise", "Effective weights", "--raw-inputs"]);
    assert_says(
        &shown,
        &["in logarithms: dose", "outliers compressed: spiky", "those of asinh(dose / ", "\nramp(x, "],
    );
    for network in folder.json("show m.mq --weights")["weights"].as_array().unwrap() {
        let count = |key: &str| network[0][key].as_array().unwrap().len();
        assert_eq!(count("inputs"), count("weights"));
    }
}

#[test]
fn options_narrow_the_choice() {
    let folder = awkward();
    let plain = folder.json(&format!("{TRAIN} --networks 6 --smooth --raw-inputs --alpha 1"));
    assert!(plain["shapes"].as_array().unwrap().iter().all(|shape| shape["ramps"] == false), "{plain}");
    assert_eq!((&plain["log_inputs"], &plain["wild_inputs"]), (&json!([]), &json!([])));
    assert!(plain["noise"].is_null() && plain["effective_weights"].is_null(), "{plain}");

    let small = folder.json(&format!("{TRAIN} --max-weights 20"));
    let [only] = &small["networks"].as_array().unwrap()[..] else { panic!("{small}") };
    assert!(only["weights"].as_u64().unwrap() <= 20, "{small}");
    folder.refuses(&format!("{TRAIN} --max-weights 3"), 2, &["--max-weights", "4 weights"]);
    folder.refuses(&format!("{TRAIN} --smooth --activation relu"), 2, &["--smooth", "softplus"]);
}
