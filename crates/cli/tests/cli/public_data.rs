//! Real tables, found through `MARQUARDT_DATA`.

use serde_json::Value;

use crate::common::Folder;

/// Trains on a public table, checks that every row gets a prediction, and gives the figures of `test`.
fn score(table: &str, options: &str) -> Value {
    let data = std::env::var("MARQUARDT_DATA").expect("MARQUARDT_DATA names the folder that holds tables/");
    let folder = Folder::empty();
    let text = std::fs::read_to_string(format!("{data}/tables/{table}")).unwrap();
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

#[test]
#[ignore = "needs MARQUARDT_DATA"]
fn files_as_they_were_published() {
    let data = std::env::var("MARQUARDT_DATA").unwrap();
    let folder = Folder::trained();
    let air = format!("train {data}/as-saved/AirQualityUCI.csv -t C6H6(GT) --hidden 2 --max-iter 20 -o m.mq");
    folder.refuses(&air, 1, &["--missing -200"]);
    let fires = format!("train {data}/as-saved/Algerian_forest_fires_dataset_UPDATE.csv -t FWI -o m.mq");
    folder.refuses(&fires, 1, &["line 127", "second time"]);
    for (line, rows) in [
        (format!("{air} --missing -200"), 8991),
        (format!("train {data}/as-saved/auto-mpg.data -t 1"), 398),
        (format!("train {data}/tables/auto_mpg.csv -t mpg"), 398),
        (format!("train {data}/tables/penguins.csv -t species"), 344),
    ] {
        assert_eq!(folder.json(&line)["rows"], rows, "{line}");
    }
}

#[test]
#[ignore = "needs MARQUARDT_DATA"]
fn every_solver_learns_a_sorted_table_with_its_defaults() {
    for solver in marquardt::Solver::ALL {
        let options = format!("-t sound_level --hidden 8 --solver {solver} --folds 0");
        let r2 = score("airfoil.csv", &options)["r2"]["sound_level"].as_f64().unwrap();
        assert!(r2 > 0.6, "{solver}: {r2}");
    }
}

#[test]
#[ignore = "needs MARQUARDT_DATA"]
fn marquardt_and_levenberg_are_alike_on_the_thesiss_classifier() {
    let [marquardt, levenberg] = ["marquardt", "levenberg"].map(|solver| {
        let accuracy = |seed| {
            let options = format!(
                "-t class --hidden 3 --solver {solver} --seed {seed} --folds 0 --class-coding one-output --unscaled \
                 --activation half-logistic --output-activation half-logistic --start-range 0.5"
            );
            score("lymphography.csv", &options)["accuracy"].as_f64().unwrap()
        };
        (0..8).map(accuracy).sum::<f64>() / 8.0
    });
    assert!(marquardt > 0.8 && marquardt > levenberg - 0.08, "{marquardt} against {levenberg}");
}
