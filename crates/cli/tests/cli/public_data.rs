//! Real tables, found through `MARQUARDT_DATA`.

use serde_json::Value;

use crate::common::Folder;

/// Trains on a public table, checks that every row gets a prediction, and gives the figures of `test`.
fn score(table: &str, options: &str) -> Value {
    let data = std::env::var("MARQUARDT_DATA").expect("MARQUARDT_DATA names the folder that holds tables/");
    let (folder, text) =
        (Folder::empty(), std::fs::read_to_string(format!("{data}/tables/{table}")).unwrap());
    folder.write(table, &text);
    folder.run(&format!("train {table} {options} -o m.mq"));
    assert_eq!(folder.run(&format!("predict m.mq {table}")).lines().count(), text.lines().count());
    folder.json(&format!("test m.mq {table}"))
}

#[test]
#[ignore = "needs MARQUARDT_DATA"]
fn concrete() {
    let score = score("concrete.csv", "-t strength --hidden 10 --solver lm --max-iter 30");
    assert!(score["r2"]["strength"].as_f64().unwrap() > 0.9, "{score}");
}

#[test]
#[ignore = "needs MARQUARDT_DATA"]
fn energy_with_two_targets() {
    let score = score("energy.csv", "-t heating_load,cooling_load --hidden 10 --solver lm --max-iter 40");
    for target in ["heating_load", "cooling_load"] {
        assert!(score["r2"][target].as_f64().unwrap() > 0.95, "{score}");
    }
}

#[test]
#[ignore = "needs MARQUARDT_DATA"]
fn letter() {
    let score = score("letter.csv", "-t letter --hidden 30 --solver lbfgs --max-iter 50");
    assert!(score["accuracy"].as_f64().unwrap() > 0.75, "{}", score["accuracy"]);
}
