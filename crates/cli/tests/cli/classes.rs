//! Targets that are classes.

use crate::common::{Folder, assert_close, assert_says, cells, mean};

/// A grid of points, cut into a band for each label.
fn bands(labels: &[&str]) -> String {
    let row = |row: usize| format!("{},{},{}\n", row % 12, row / 12, labels[row % 12 * labels.len() / 12]);
    "x,y,band\n".to_owned() + &(0..96).map(row).collect::<String>()
}

#[test]
fn the_figures_of_test_follow_from_the_probabilities() {
    for labels in [&["no", "yes"][..], &["a", "b", "c"]] {
        let folder = Folder::empty();
        folder.write("bands.csv", bands(labels));
        folder.run("train bands.csv -t band --hidden 4 --solver lm --max-iter 30 -o m.mq");
        // One wrong label, so that the confusion matrix is not symmetric.
        let table = bands(labels) + &format!("0,0,{}\n", labels[1]);
        folder.write("new.csv", &table);
        let output = folder.run("predict m.mq new.csv --probabilities");
        let mut confusion = vec![vec![0; labels.len()]; labels.len()];
        let mut losses = Vec::new();
        let index = |label| labels.iter().position(|known| *known == label).unwrap();
        for (row, answer) in cells(&table).iter().zip(cells(&output)) {
            confusion[index(row[2])][index(answer[0])] += 1;
            losses.push(-answer[1 + index(row[2])].parse::<f64>().unwrap().ln());
        }
        let score = folder.json("test m.mq new.csv");
        assert_eq!(score["confusion"], serde_json::json!(confusion));
        assert_close(&score["accuracy"], 96.0 / 97.0);
        assert_close(&score["log_loss"], mean(losses.into_iter()));
        assert_says(&folder.run("test m.mq new.csv"), &["98.97%", "Actual \\ predicted"]);
    }
}

#[test]
fn a_few_whole_numbers_need_a_task() {
    let folder = Folder::trained();
    folder.write("bands.csv", bands(&["1", "2", "3"]));
    let train = "train bands.csv -t band --hidden none --solver lbfgs -o m.mq";
    folder.refuses(train, 2, &["--task", "classify or regress"]);
    folder.run(&format!("{train} --task classify"));
    assert!(folder.run("predict m.mq bands.csv").starts_with("band\n1\n"));
}

#[test]
fn class_weights_shift_the_odds() {
    let folder = Folder::trained();
    // The input says nothing of the label, so the best probability is the class's share of the weight.
    folder.write(
        "odds.csv",
        "x,size\n".to_owned() + &"0,<=5\n0,>5\n0,>5\n0,>5\n1,<=5\n1,>5\n1,>5\n1,>5\n".repeat(4),
    );
    let train = "train odds.csv -t size --hidden none --solver lm --alpha 0 -o m.mq --class-weight";
    for (weights, share) in [("balanced", 0.5), ("<=5=18,>5=2", 0.75)] {
        folder.run(&format!("{train} {weights}"));
        let found: f64 = cells(&folder.run("predict m.mq odds.csv --probabilities"))[0][1].parse().unwrap();
        assert!((found - share).abs() < 1e-3, "{weights}: {found}");
    }
    folder.refuses(&format!("{train} heavy"), 2, &["--class-weight", "balanced"]);
    folder.refuses(&format!("{train} >5=1,>5=2"), 2, &["once"]);
    folder.refuses(&format!("{train} huge=2"), 2, &["--class-weight", "no class"]);
}
