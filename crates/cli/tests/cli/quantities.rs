//! From a table of numbers to a model, its errors and its predictions.

use serde_json::{Value, json};

use crate::common::{Folder, TRAIN, assert_close, assert_says, mean, numbers};

#[test]
fn the_figures_of_test_follow_from_the_predictions() {
    let folder = Folder::trained();
    let table = marquardt::front_end::example_csv(100, 1);
    folder.write("new.csv", &table);
    let actual: Vec<f64> = numbers(&table).iter().map(|row| row[5]).collect();
    let predicted = numbers(&folder.run("predict m.mq new.csv")).concat();
    let mut errors: Vec<(usize, f64)> = (0..100).map(|row| (row + 2, predicted[row] - actual[row])).collect();
    errors.sort_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
    let mse = mean(errors.iter().map(|(_, error)| error * error));
    let center = mean(actual.iter().copied());
    let r2 = 1.0 - mse / mean(actual.iter().map(|value| (value - center).powi(2)));
    assert!(r2 > 0.95, "{r2}");

    let score = folder.json("test m.mq new.csv");
    assert_eq!(score["rows"], 100);
    for (name, expected) in [
        ("rmse", mse.sqrt()),
        ("mae", mean(errors.iter().map(|(_, error)| error.abs()))),
        ("r2", r2),
        ("bias", mean(errors.iter().map(|(_, error)| *error))),
        ("p95", errors[94].1.abs()),
        ("largest", errors[99].1.abs()),
    ] {
        assert_close(&score[name]["range_m"], expected);
    }
    for (rank, (line, _)) in errors.iter().rev().take(3).enumerate() {
        assert_eq!(score["worst"]["range_m"][rank]["line"], *line);
    }
    assert_eq!(folder.json(&format!("{TRAIN} --test new.csv"))["test"]["worst"], score["worst"]);
    assert_says(&folder.run("test m.mq new.csv"), &["RMSE", "Bias", "Worst rows", "range_m"]);
}

#[test]
fn the_shown_weights_reproduce_the_predictions() {
    let folder = Folder::trained();
    folder.run("train throws.csv -t range_m --hidden 4,3 --solver lbfgs --max-iter 20 -o m.mq");
    let shown = folder.json("show m.mq --weights");
    let apply = |inputs: Vec<f64>, layer: &Value| {
        let unit = |unit: usize| {
            let terms =
                inputs.iter().enumerate().map(|(i, x)| x * layer["weights"][i][unit].as_f64().unwrap());
            let sum = terms.sum::<f64>() + layer["biases"][unit].as_f64().unwrap();
            if layer["activation"] == "tanh" { sum.tanh() } else { sum }
        };
        (0..layer["biases"].as_array().unwrap().len()).map(unit).collect()
    };
    let predicted = numbers(&folder.run("predict m.mq throws.csv"));
    assert_eq!(predicted.len(), 200);
    for (row, predicted) in numbers(&marquardt::front_end::example_csv(200, 0)).iter().zip(predicted) {
        let outputs = shown["weights"][0].as_array().unwrap().iter().fold(row[..5].to_vec(), apply);
        assert_close(&outputs[0].into(), predicted[0]);
    }
    assert_says(&folder.run("show m.mq --weights"), &["5-4-3-1", "lbfgs", "angle_deg", "layer 3"]);
}

#[test]
fn targets_go_by_name_or_number_and_inputs_in_any_order() {
    let folder = Folder::trained();
    let summary = folder.json("train throws.csv -t range_m,1 --hidden none --solver lm -o two.mq");
    assert_eq!(summary["targets"], json!(["range_m", "speed_m_s"]));
    folder.write("a.csv", "angle_deg,height_m,mass_kg,wind_m_s\n40,2,0.1,3\n");
    folder.write("b.csv", "note,wind_m_s,mass_kg,height_m,angle_deg\nwet,3,0.1,2,40\n");
    let predicted = folder.run("predict two.mq a.csv");
    assert!(predicted.starts_with("range_m,speed_m_s\n"));
    assert_eq!(folder.run("predict two.mq b.csv"), predicted);
}

#[test]
fn a_default_name_never_replaces_a_file() {
    let folder = Folder::trained();
    assert_says(&folder.run(TRAIN), &["200 rows", "RMSE", "throws-range_m.mq"]);
    assert_eq!(folder.json(TRAIN)["model"], "throws-range_m-2.mq");
}

#[test]
fn resuming_starts_at_the_saved_loss() {
    let folder = Folder::trained();
    folder.run(&format!("{TRAIN} --resume m.mq -o more.mq"));
    let first = folder.json("show more.mq")["history"][0]["loss"].as_f64().unwrap();
    assert_close(&folder.json("show m.mq")["loss"], first);
}

#[test]
fn one_and_two_threads_write_the_same_bytes() {
    let folder = Folder::empty();
    // Both are far above the size at which the pool starts; the short one takes the dual form.
    for (rows, recipe) in
        [(3000, "20 --solver lm"), (3000, "20,20 --solver lbfgs"), (300, "30,30 --solver lm")]
    {
        folder.write("throws.csv", marquardt::front_end::example_csv(rows, 0));
        let [one, two] = [1, 2].map(|threads| {
            folder.run(&format!(
                "train throws.csv -t 6 --hidden {recipe} --max-iter 4 --threads {threads} -o m.mq"
            ));
            folder.read("m.mq")
        });
        assert!(one == two, "{recipe}");
    }
}
