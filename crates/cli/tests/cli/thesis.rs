//! Pattern files, and the options that rebuild Tio's program.

use serde_json::Value;

use crate::common::{Folder, assert_close, numbers};

const CLASSIFY: &str = "train TRAIN.IN --hidden 3 --solver lm --alpha 0 --class-coding one-output \
    --activation half-logistic --output-activation half-logistic --unscaled --start-range 0.5 -o t.mq";

/// Three of four declared classes, in order along the first input.
fn with_patterns() -> Folder {
    let rows = "0 1\n1\n0.1 0 1\n1,1,2\n1.1D0 0 2\n3 1 4\n3.1 0 4\n";
    let folder = Folder::trained();
    folder.write("TRAIN.IN", format!("6 2 1 4\n{rows}"));
    folder.write("TEST.IN", format!("6\n{rows}"));
    folder
}

fn first_weights(shown: &Value) -> Vec<f64> {
    serde_json::from_value::<Vec<Vec<f64>>>(shown["weights"][0][0]["weights"].clone()).unwrap().concat()
}

#[test]
fn training_stops_at_the_first_iteration_with_every_row_correct() {
    let folder = with_patterns();
    let summary = folder.json(&format!("{CLASSIFY} --until-correct --test TEST.IN --check-gradient"));
    assert_eq!(summary["stop"]["reason"], "all_correct");
    assert_eq!(summary["networks"][0]["shape"], "2-3-1");
    assert_eq!(summary["test"]["classes"], serde_json::json!(["1", "2", "3", "4"]));
    assert_close(&summary["test"]["accuracy"], 1.0);
    assert!((1e-16..1e-6).contains(&summary["gradient_error"].as_f64().unwrap()));
    assert_eq!(folder.run("predict t.mq TEST.IN"), "y1\n1\n1\n2\n2\n4\n4\n");

    folder.run(&format!("{CLASSIFY} --max-iter {}", summary["iterations"].as_u64().unwrap() - 1));
    assert!(folder.json("test t.mq TEST.IN")["accuracy"].as_f64().unwrap() < 1.0);
}

#[test]
fn the_start_is_uniform_in_its_range_and_damping_reaches_the_solver() {
    let folder = with_patterns();
    let weights = |options: &str| {
        folder.run(&format!("{CLASSIFY} {options}"));
        first_weights(&folder.json("show t.mq --weights"))
    };
    let start = weights("--max-iter 0");
    assert!((0.2..0.5).contains(&start.iter().fold(0.0, |size: f64, weight| size.max(weight.abs()))));
    let damped = weights("--max-iter 1 --damping 1000");
    assert!(start != damped && start.iter().zip(damped).all(|(a, b)| (a - b).abs() < 1e-3));
}

#[test]
fn a_solver_from_the_papers_has_no_weight_decay_unless_given() {
    let folder = with_patterns();
    let alpha = |options| {
        folder.json(&format!("train TRAIN.IN --max-iter 1 {options}"))["networks"][0]["alpha"].clone()
    };
    assert_eq!(alpha("--solver scg"), 0.0);
    assert_eq!(alpha("--solver scg --alpha 2"), 2.0);
    assert_ne!(alpha("--solver lbfgs"), 0.0);
}

#[test]
fn logistic_outputs_fit_a_fann_file_in_its_own_units() {
    let folder = Folder::empty();
    folder.write("line.train", "\u{feff}3 1 2\r\n0\r\n100 -5\r\n1\r\n200 -6\r\n2\r\n300 -7\r\n");
    folder.run("train line.train --validation line.train --output-activation logistic --goal 1e-8 -o t.mq");
    let middle = &numbers(&folder.run("predict t.mq line.train"))[1];
    assert!((middle[0] - 200.0).abs() < 0.01 && (middle[1] + 6.0).abs() < 0.01, "{middle:?}");
}

#[test]
fn faults_are_named_with_their_file_and_line() {
    let folder = with_patterns();
    for (text, words) in [
        ("2 1 1\n0 1\n1 x\n", ["line 3", "\"x\" is not a number"]),
        ("3 1 1\n0 1\n1 2\n", ["line 3", "ends early"]),
        ("1 1 1\n0 1\n1 2\n", ["line 3", "should have ended"]),
        ("2 1 1 2\n0 1\n1 0\n", ["line 3", "the class is 0"]),
        ("2 1 1\n0 1\ninf 0\n", ["line 3", "infinite"]),
        ("99999999999999 9 9\n0\n", ["line 2", "ends early"]),
        ("2\n0 1\n1 0\n", ["line 1", "only the number of rows"]),
    ] {
        folder.write("bad.in", text);
        folder.refuses("train bad.in -o m.mq", 1, &["bad.in", words[0], words[1]]);
    }
    folder.refuses("test m.mq TRAIN.IN", 1, &["TRAIN.IN, line 1", "2 inputs"]);
    folder.refuses("train throws.csv", 2, &["--target"]);
    folder.refuses("train throws.csv -t range_m --until-correct", 2, &["--until-correct"]);
    folder.refuses("train TRAIN.IN --output-activation logistic", 2, &["--output-activation"]);
    folder.refuses("train TRAIN.IN --momentum 2", 2, &["--momentum"]);
}
