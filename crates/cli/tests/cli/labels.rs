//! Values do not change on the way in: a label is the text that was written, and a code is not trained on.

use crate::common::{Folder, QUICK, assert_says, cells, numbers};

/// A table `x,y` in which `y` takes each label in turn, as `x` rises.
fn classes(labels: &[&str]) -> String {
    let row = |row: usize| format!("{row}.5,{}\n", labels[row * labels.len() / 60]);
    "x,y\n".to_owned() + &(0..60).map(row).collect::<String>()
}

fn predicted(folder: &Folder, file: &str) -> Vec<String> {
    let mut labels: Vec<String> =
        folder.run(&format!("predict c.mq {file}")).lines().skip(1).map(str::to_owned).collect();
    labels.dedup();
    labels
}

const SHARP: &str = "--hidden none --alpha 1e-6 --folds 0 -o c.mq";

#[test]
fn classes_are_predicted_as_they_were_written() {
    let folder = Folder::empty();
    for labels in [
        &["007", "1.1", "1.10"][..],
        &["9007199254740992", "9007199254740993"],
        &["0.0", "1.0", "2.0"],
        &["1E5", "100000", "+5"],
        &["+ve", "-ve", "-", "@home"],
        &["FALSE", "TRUE"],
    ] {
        folder.write("t.csv", classes(labels));
        folder.run(&format!("train t.csv -t y --task classify {SHARP}"));
        assert_eq!(predicted(&folder, "t.csv"), labels);
    }
}

#[test]
fn codes_that_could_be_numbers_are_asked_about() {
    let folder = Folder::trained();
    folder.write("t.csv", classes(&["007", "1.1", "1.10"]));
    folder.refuses("train t.csv -t y", 2, &["3 codes", "choose classify or regress"]);
}

#[test]
fn a_spelling_far_down_a_long_file_is_kept() {
    let folder = Folder::empty();
    let rows = "38,1.25\n250.1,2.25\n".repeat(150_000) + &"038,3.25\n250.10,4.25\n".repeat(3);
    folder.write("t.csv", format!("c,y\n{rows}"));
    assert_says(
        &folder.notices(&format!("train t.csv -t y --categorical c {SHARP}")),
        &["038, 38, 250.1, 250.10"],
    );
}

#[test]
fn plain_numbers_and_truths_are_found_in_any_spelling() {
    let folder = Folder::empty();
    for (trained, tested) in
        [(["1.0", "2.0"], ["1", "2.00"]), (["False", "True"], ["0", "TRUE"]), (["0", "1"], ["false", "true"])]
    {
        folder.write("t.csv", classes(&trained));
        folder.write("new.csv", classes(&tested));
        folder.run(&format!("train t.csv -t y {SHARP}"));
        assert_eq!(folder.json("test c.mq new.csv")["accuracy"], 1.0);
        folder.run(&format!("train t.csv -t x --categorical y {SHARP}"));
        assert_eq!(folder.run("predict c.mq new.csv --flags"), folder.run("predict c.mq t.csv --flags"));
    }
    folder.write("t.csv", classes(&["007", "12"]));
    folder.write("new.csv", "y\n7\n");
    folder.run(&format!("train t.csv -t x --categorical y {SHARP}"));
    assert_says(&folder.notices("predict c.mq new.csv"), &["line 2", "no category \"7\""]);
}

#[test]
fn only_formulas_are_escaped_and_they_read_back() {
    let folder = Folder::empty();
    let labels = ["=1+1", "-2+3", "+A1", "@SUM(A1)", "-cmd|x!A0", "+ve"];
    folder.write("t.csv", classes(&labels));
    folder.run(&format!("train t.csv -t y {SHARP}"));
    assert_eq!(predicted(&folder, "t.csv"), ["'=1+1", "'-2+3", "'+A1", "'@SUM(A1)", "'-cmd|x!A0", "+ve"]);
    folder.write("back.csv", folder.run("predict c.mq t.csv --keep x"));
    assert_eq!(folder.json("test c.mq back.csv")["accuracy"], 1.0);
}

#[test]
fn a_class_that_could_be_a_gap_is_named_and_both_remedies_work() {
    let folder = Folder::trained();
    for word in ["NA", "Na", "null"] {
        folder.write("t.csv", classes(&["APAC", word, "EU"]));
        folder.refuses(
            "train t.csv -t y",
            1,
            &["line 22", "20 rows", &format!("--missing {word};"), "--allow-codes"],
        );
        assert_eq!(folder.json(&format!("train t.csv -t y --missing {word} {SHARP}"))["rows"], 40);
        assert_eq!(folder.json("test c.mq t.csv")["rows"], 40);
        folder.run(&format!("train t.csv -t y --allow-codes {SHARP}"));
        assert_eq!(predicted(&folder, "t.csv"), ["APAC", word, "EU"]);
        assert_eq!(folder.json("test c.mq t.csv")["rows"], 60);
    }
    folder.write("t.csv", classes(&["APAC", "?", "EU"]));
    assert_eq!(folder.json(&format!("train t.csv -t y {SHARP}"))["rows"], 40);
}

#[test]
fn a_level_called_na_is_not_merged_with_empty_cells() {
    let folder = Folder::empty();
    folder.write(
        "t.csv",
        format!("z,region,y\n{}", "0,NA,1.5\n1,,2.5\n0,EU,3.5\n1,NA,1.5\n0,,2.5\n".repeat(4)),
    );
    folder.run(&format!("train t.csv -t y {SHARP}"));
    let found = numbers(&folder.run("predict c.mq t.csv")).concat();
    assert!(found.iter().zip([1.5, 2.5, 3.5]).all(|(found, y)| (found - y).abs() < 1e-3), "{found:?}");
}

#[test]
fn an_overload_is_named_even_if_there_is_one() {
    let folder = Folder::trained();
    let table = |cell: &dyn Fn(u32) -> String| {
        "x,y\n".to_owned() + &(0..30).map(|row| format!("{row},{}\n", cell(row))).collect::<String>()
    };
    for (codes, remedy) in [
        (&["9.9E+37"][..], "--missing 9.9e37"),
        (&["-999"], "--missing -999"),
        (&["1000000", "1000000"], "--missing 1000000"),
        (&["-3.4028235e38", "1e30", "1e30"], "--missing -3.4028235e38 --missing 1e30"),
    ] {
        folder.write(
            "t.csv",
            table(&|row| codes.get(row as usize).map_or(format!("{row}.25"), |&code| code.to_owned())),
        );
        let first: Vec<&str> = remedy.split(' ').take(2).collect();
        folder.refuses("train t.csv -t y", 1, &["line 2", &(first.join(" ") + ";"), "--allow-codes"]);
        assert_eq!(folder.json(&format!("train t.csv -t y {QUICK} {remedy}"))["rows"], 30 - codes.len());
    }
    // Values that truly span many decades have no such leap.
    folder.write("t.csv", table(&|row| format!("1.5e{row}")));
    folder.run(&format!("train t.csv -t y {QUICK}"));
}

#[test]
fn text_that_hardly_repeats_is_no_target() {
    let folder = Folder::trained();
    for cell in [|row| format!("({row}.5 0.1 0)"), |row| format!("{row}.5-0.25i")] {
        folder.write(
            "t.csv",
            "x\ty\n".to_owned()
                + &(0..60).map(|row: u32| format!("{row}\t{}\n", cell(row))).collect::<String>(),
        );
        folder.refuses("train t.csv -t y", 1, &["line 2", &format!("{:?} is not a number", cell(0))]);
    }
}

#[test]
fn percentages_beside_bare_numbers_are_refused() {
    let folder = Folder::trained();
    folder.write("t.csv", "x,y\n0,1.5\n13%,2.5\n85,3.5\n");
    folder.refuses("train t.csv -t y", 1, &["line 4", "\"85\" has no percent sign", "\"13%\""]);
    folder.write("t.csv", "x,y\n0,1.5\n13%,2.5\n85%,3.5\n");
    assert_says(&folder.notices(&format!("train t.csv -t y {QUICK}")), &["from 0 to 0.85"]);
}

#[test]
fn the_model_remembers_the_decimal_mark() {
    let folder = Folder::trained();
    folder.write("t.csv", "x;y\n1.000,5;10,005\n2.000,5;20,005\n3.000,5;30,005\n");
    folder.run(&format!("train t.csv -t y {SHARP}"));
    folder.write("ask.csv", "x\n1.500\n");
    assert!((numbers(&folder.run("predict c.mq ask.csv"))[0][0] - 15.0).abs() < 1e-3);
    // Commas between the cells speak for a point.
    folder.write("ask.csv", "n,x\n1,1.500\n");
    folder.refuses("predict c.mq ask.csv", 1, &["line 2", "\"1.500\"", "--decimal point"]);
    assert_eq!(cells(&folder.run("predict c.mq ask.csv --decimal point --flags"))[0][1], "range");
}

#[test]
fn an_estimate_counts_rows_as_the_test_error_beside_it_does() {
    let folder = Folder::empty();
    let table = |rows: std::ops::Range<u32>| {
        let row = |row| {
            let [x, chance] = [0.754_877_666, 0.569_840_291].map(|step| (f64::from(row) * step).fract());
            let is_rare = chance < 0.1 * x;
            format!("{x},{},{}\n", if is_rare { 100 } else { 1 }, if is_rare { "pos" } else { "neg" })
        };
        "x,w,y\n".to_owned() + &rows.map(row).collect::<String>()
    };
    folder.write("t.csv", table(0..1000));
    folder.write("new.csv", table(1000..3000));
    for weights in ["--ignore w --class-weight pos=100", "--weights w"] {
        let summary = folder.json(&format!("train t.csv -t y {weights} --hidden 2 --test new.csv"));
        let [estimate, test] = ["estimate", "test"].map(|key| summary[key]["accuracy"].as_f64().unwrap());
        assert!(test < 0.5 && (estimate - test).abs() < 0.2, "{estimate} against {test}");
    }
}
