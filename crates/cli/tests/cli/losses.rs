//! How much each row and each error counts.

use serde_json::json;

use crate::common::{Folder, assert_says, numbers};

const LINEAR: &str = "rows.csv -t y --hidden none --alpha 0";

/// Trains a linear model, and gives its prediction at x = 1. `compare` must fit the same one.
fn at_one(rows: &str, options: &str) -> f64 {
    let folder = Folder::empty();
    folder.write("rows.csv", rows);
    folder.write("one.csv", "x,y\n1,0.5\n");
    let options = format!("{LINEAR} {options} --task regress --test one.csv");
    assert_eq!(folder.json(&format!("train {options} --solver lm -o m.mq"))["inputs"], json!(["x"]));
    let predicted = numbers(&folder.run("predict m.mq one.csv"))[0][0];
    let compared = folder.json(&format!("compare {options} --solvers lm --seeds 1"));
    assert!((compared["trials"][0]["test_score"].as_f64().unwrap() - (predicted - 0.5)).abs() < 1e-9);
    predicted
}

#[test]
fn a_weight_column_counts_rows_and_is_no_input() {
    let rows = "n,x,y\n1,0,0\n3,1,2\n1,1,6\n0,1,100\n";
    for column in ["n", "1"] {
        let found = at_one(rows, &format!("--weights {column}"));
        assert!((found - 3.0).abs() < 1e-3, "{found}");
    }
}

#[test]
fn a_bad_weight_is_located() {
    let folder = Folder::trained();
    folder.write("rows.csv", "n,x,y\n1,0,0.5\n-1,1,2.5\n1,2,6.5\n");
    folder.refuses(&format!("train {LINEAR} --weights n -o m.mq"), 1, &["line 3, column \"n\"", "from 0"]);
}

#[test]
fn a_log_target_gives_the_geometric_mean() {
    let found = at_one("x,y\n0,1\n1,2\n1,50\n", "--log-target");
    assert!((found - 10.0).abs() < 1e-2, "{found}");
}

#[test]
fn the_noise_of_a_log_target_is_a_share() {
    let folder = Folder::trained();
    let summary = folder.run("train throws.csv -t speed_m_s --hidden none --log-target -o m.mq");
    assert_says(&summary, &["% of speed_m_s"]);
    assert_says(&folder.run("show m.mq"), &["log(speed_m_s)"]);
}

#[test]
fn huber_sees_past_an_outlier() {
    let row = |row: usize| format!("{},{}\n", row % 3, (row % 3) as f64 + 1.0 + 0.01 * (row as f64).sin());
    let rows = "x,y\n1,200\n".to_owned() + &(0..60).map(row).collect::<String>();
    let squared = at_one(&rows, "");
    let huber = at_one(&rows, "--loss huber");
    assert!(squared > 5.0 && (huber - 2.0).abs() < 0.1, "{squared}, {huber}");
}
