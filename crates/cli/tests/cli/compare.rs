//! `marquardt compare`.

use crate::common::{Folder, assert_says};

const COMPARE: &str = "compare throws.csv -t range_m --solvers lm,lbfgs --seeds 2 --max-iter 20";

#[test]
fn the_table_has_a_line_for_each_solver_and_network() {
    let table = Folder::trained().run(&format!("{COMPARE} --hidden 3,2 --hidden none"));
    let starts: Vec<Vec<&str>> =
        table.lines().map(|line| line.split_whitespace().take(2).collect()).collect();
    assert_eq!(starts[1..], [["lm", "3,2"], ["lbfgs", "3,2"], ["lm", "none"], ["lbfgs", "none"]]);
    assert_says(&table, &["Seconds", "Evaluations", "Training RMSE", "Speed"]);
    assert!(!table.contains("Reached") && !table.contains("Test"), "{table}");
}

#[test]
fn only_a_solver_that_reaches_the_goal_has_a_speed() {
    let found = Folder::trained().json(&format!("{COMPARE} --goal 4 --test throws.csv"));
    let lm = &found["trials"][0];
    let lbfgs = &found["trials"][1];
    assert!(lm["reached"] == 1.0 && lm["speed"] == 1.0, "{lm}");
    assert!(lbfgs["reached"] == 0.0 && lbfgs["speed"].is_null(), "{lbfgs}");
    assert_eq!(lm["test_score"], lm["training_score"]);
    assert_eq!(lbfgs["runs"][1]["curve"].as_array().unwrap().len(), 21);
}

#[test]
fn a_refusal_for_memory_is_a_note() {
    let table = Folder::trained().run(&format!("{COMPARE} --hidden 1000000,1000000 --hidden 2"));
    assert_says(&table, &["lm, hidden 1000000,1000000: ", "GB of memory", "Speed"]);
}

#[test]
fn bad_studies_are_wrong_usage() {
    let folder = Folder::trained();
    folder.refuses("compare throws.csv -t range_m --seeds 0", 2, &["--seeds", "1 or more"]);
    folder.refuses("compare throws.csv -t range_m --solvers lm,adam", 2, &["adam", "lbfgs"]);
    folder.refuses(&format!("{COMPARE} --hidden 3 --hidden 0"), 2, &["--hidden"]);
}
