//! Files from instruments and simulators: the rows are found, and the line that names them.

use crate::common::{Folder, QUICK, assert_says, cells};

/// Twenty rows under `head`, with `X` and `Y` in `row` replaced by numbers, and `I` by the row's index.
fn file(head: &str, row: &str) -> String {
    let line = |index: u32| {
        let x = f64::from(index * 37 % 100) / 100.0;
        row.replace('I', &index.to_string())
            .replace('X', &x.to_string())
            .replace('Y', &format!("{:.2}", 2.0 * x + 5.0))
            + "\n"
    };
    head.to_owned() + &(0..20).map(line).collect::<String>()
}

#[test]
fn the_header_is_found_above_the_rows() {
    let folder = Folder::empty();
    let settings: String = (0..60).map(|index| format!("Setting {index},{index}.5\n")).collect();
    let padded = settings.replace('\n', ",\n");
    for (head, row, target, inputs) in [
        (
            "\"TOA5\",\"Site\",\"CR\",\"1\",\"Std\",\"a\"\n\"AT\",\"sun\",\"temp\"\n\"TS\",\"W\",\"C\"\n\"\",\"Avg\",\"Avg\"\n",
            "\"2024-01-01 I:00:00\",X,Y",
            "temp",
            &["sun"][..],
        ),
        (
            "Title\t\n***End***\t\n\t\nChannels\t2\t\t\nSamples\t20\t20\t\n***End***\t\t\t\nX_Value\tdrive\treply\tComment\n",
            "\tX\tY",
            "reply",
            &["drive"],
        ),
        ("x-axis,1,2\nsecond,Volt,Volt\n", "IE-06,X,Y", "2", &["x-axis", "1"]),
        ("x-axis,1\nsecond,Volt\n", "X,Y", "1", &["x-axis"]),
        ("CH1,CH2,Start,Increment,\nVolt,Volt,0.0,0.001\n", "X,Y,", "CH2", &["CH1"]),
        (
            "\"drag\"\n\"Time Step\" \"drag etc..\"\n(\"Time Step\" \"drag\" \"flow-time\")\n",
            "I Y X",
            "drag",
            &["Time Step", "flow-time"],
        ),
        ("\"drag\"\n\"Time Step\" \"drag etc..\"\n(\"Time Step\" \"drag\")\n", "I Y", "drag", &["Time Step"]),
        (
            "TITLE = \"demo\"\nVARIABLES = \"x\", \"z\", \"cp\"\nZONE T=\"a\", N=20\n",
            "I X Y",
            "cp",
            &["x", "z"],
        ),
        ("VARIABLES = x, cp\nZONE N=20\n", "X Y", "cp", &["x"]),
        ("% Model,demo.mph\n% Version,6\n% Table,Table 1\n% f (Hz),T (K)\n", "X,Y", "2", &["f (Hz)"]),
        ("% Model:  demo\n% x     T (K)\n", "X   Y", "2", &["x"]),
        (
            "% a, b\n@relation demo\n@attribute 'x 1' numeric\n@attribute c {u,v}\n@attribute y numeric\n\n@data\n",
            "X,u,Y",
            "y",
            &["x 1", "c"],
        ),
        ("# Column 1: time (s)\n# Column 2: force\n", "X Y", "force", &["time (s)"]),
        ("#Fields: load wear\n", "X Y", "wear", &["load"]),
        ("Time (s) Force [N]\n", "X Y", "2", &["Time (s)"]),
        ("Operator,Kim\nload,wear\nkN,mm\n", "X,Y", "wear", &["load"]),
        ("Inlet,,Outlet,\nT,p,T,p\nK,Pa,K,Pa\n", "X,I,X,Y", "4", &["Inlet T", "Inlet p", "Outlet T"]),
        (&format!("{settings}a,b,y\n"), "X,I,Y", "y", &["a", "b"]),
        (&format!("{padded}a,b,y\n"), "X,I,Y", "y", &["a", "b"]),
        (&format!("{}a b y\n", &settings[..settings.find("Setting 9,").unwrap()]), "X I Y", "y", &["a", "b"]),
        (
            "# run energy -f a.edr\n@ legend length 2\n@ s0 legend \"heat\"\n@ s1 legend \"p\"\n",
            "X X X Y",
            "4",
            &["column 1", "column 2", "column 3"],
        ),
        ("@TYPE xy\n", "X Y", "2", &["column 1"]),
        (
            "# Probe 0 (0.1 0 0)\n# Probe 1 (0.2 0 0)\n#  Probe  0  1  2\n#  Time\n",
            "X X X Y",
            "4",
            &["Probe", "0", "1"],
        ),
        ("# a b y\n# units are SI\n", "X X Y", "y", &["a", "b"]),
        ("\"cd\"\n\"Step\" \"cd etc..\"\n(\"Step\" \"cd\" \"cl\")\n", "X X Y", "cl", &["Step", "cd"]),
        ("! VNA\n# Hz S DB R 50\n! f gain phase\n", "X X Y", "phase", &["f", "gain"]),
        ("~Curve\nGR.API : gamma\n~A  DEPT GR RHOB\n", "X X Y", "RHOB", &["DEPT", "GR"]),
        ("#! FIELDS time phi psi\n#! SET low -pi\n#! SET high pi\n", "X X Y", "psi", &["time", "phi"]),
        ("ITEM: BOX pp pp\n0 10\nITEM: ATOMS a b y\n", "X X Y", "y", &["a", "b"]),
        ("Rate,1000\nGain,10\nOffset,0.5\n", "X,Y", "2", &["column 1"]),
        ("UNITS\tnm\nFIRST\t400\nPOINTS\t20\nDATA\n", "X\tY", "2", &["column 1"]),
        ("-----\ntime     v(in)    v(out)\n-----\n", "X\tX\tY\t", "3", &["time", "v(in)"]),
        ("# a b y\n", "X\tX\tY", "y", &["a", "b"]),
        ("400,410,420,430\n", "X,I.5,X,Y", "430", &["400", "410", "420"]),
        ("1550.5,1310.2,850.1\n", "X,I,Y", "850.1", &["1550.5", "1310.2"]),
    ] {
        folder.write("t.txt", file(head, row));
        let summary = folder.json(&format!("train t.txt -t {target} {QUICK} -o m.mq"));
        assert_eq!(
            (&summary["inputs"], &summary["rows"]),
            (&serde_json::json!(inputs), &20.into()),
            "{head}"
        );
        assert_eq!(folder.run("predict m.mq t.txt").lines().count(), 21, "{head}");
    }
    folder.write("t.txt", file("y\nmm\n", "Y"));
    assert_eq!(folder.json("train t.txt -t y --lags 1 --hidden none")["rows"], 19);
}

#[test]
fn a_faulty_row_is_never_taken_for_a_header_or_for_units() {
    let folder = Folder::trained();
    for (head, row, line) in [
        ("x,y\n0.5,oops\n", "X,Y", "line 2"),
        ("x,z,y\n0.5,1,5.5\n0.2,2,5.4\nERR,BAD,LOST\n", "X,I,Y", "line 4"),
        ("name,y\nu,<0.1\n", "v,Y", "line 2"),
        ("x,y\nERR,5.1\nBAD,5.2\n", "X,Y", "line 2"),
        ("0.5,oops,5.5\n", "X,I,Y", "line 1"),
    ] {
        folder.write("t.txt", file(head, row));
        let target = row.split(',').count();
        folder.refuses(&format!("train t.txt -t {target}"), 1, &[line, "is not a number"]);
    }
    // A first row that is only unusual stays a row.
    for first in ["0,0,0\n", "1,2,3\n", ",7,\n"] {
        folder.write("t.txt", file(first, "X,I,Y"));
        folder.run(&format!("train t.txt -t 3 {QUICK} -o other.mq"));
        assert_eq!(folder.run("predict other.mq t.txt").lines().count(), 22, "{first}");
    }
}

#[test]
fn rows_of_statistics_are_no_observations() {
    let folder = Folder::trained();
    let statistics = "Min,0,5\nMax,1,7\nStd Dev,0.3,0.6\n";
    let rows = file("", "runI,X,Y");
    for (text, line) in
        [(format!("{statistics}{rows}"), "line 2"), (format!("{rows}{statistics}"), "line 22")]
    {
        folder.write("t.csv", format!("name,x,y\n{text}"));
        folder.refuses("train t.csv -t y", 1, &[line, "\"Min\" marks a row that sums up"]);
    }
    folder.write("t.csv", format!("name,x,y\n{rows}Max,1,7\n"));
    assert_eq!(folder.json(&format!("train t.csv -t y {QUICK}"))["rows"], 21);
}

#[test]
fn column_numbers_are_those_that_a_spreadsheet_shows() {
    let folder = Folder::empty();
    let text =
        file("", ",,,X,Y,").replacen(",,,", "Record Length,20,,", 1).replacen("\n,,,", "\nSource,CH1,,", 1);
    folder.write("t.csv", text);
    let summary = folder.json(&format!("train t.csv -t 5 --inputs 4 {QUICK} -o m.mq"));
    assert_eq!((&summary["inputs"], &summary["rows"]), (&serde_json::json!(["column 4"]), &20.into()));
    assert_eq!(cells(&folder.run("predict m.mq t.csv --keep 4"))[1][0], "0.37");
}

#[test]
fn a_line_that_carries_a_value_is_not_to_be_deleted() {
    let folder = Folder::trained();
    let steps = file("v\ti\nStep Information: R=1\n", "X\tY") + &file("Step Information: R=2\n", "X\tY");
    folder.write("t.txt", &steps);
    folder.refuses("train t.txt -t i", 1, &["line 23", "R=2", "a column of its own", "begin it with #"]);
    folder.write("t.txt", steps.replace("Step", "# Step"));
    assert_eq!(folder.json(&format!("train t.txt -t i {QUICK}"))["rows"], 40);
}

#[test]
fn a_first_line_whose_counts_agree_with_the_file_makes_a_pattern_file() {
    let folder = Folder::empty();
    folder.write("t.train", file("20 3 3\n", "X I X\nY X I"));
    assert_eq!(
        folder.json(&format!("train t.train {QUICK}"))["targets"],
        serde_json::json!(["y1", "y2", "y3"])
    );
    folder.write("t.txt", file("20 3 3\n", "X I Y"));
    assert_eq!(folder.json(&format!("train t.txt -t 3 {QUICK}"))["rows"], 21);
}

/// A record with a row for each of these samples, which are a thirtieth of a second apart.
fn record(name: &str, samples: impl Iterator<Item = u32>) -> String {
    let row = |sample: u32| {
        format!("{:.2},{},{:.3}\n", f64::from(sample) / 30.0, sample / 7 % 3, 500.0 * f64::from(sample).sin())
    };
    format!("{name},u,y\n") + &samples.map(row).collect::<String>()
}

#[test]
fn rounded_times_are_even_and_a_clock_is_never_an_input() {
    let folder = Folder::trained();
    let train = "train t.csv -t y --lags 2 --hidden none";
    folder.write("t.csv", record("t", 0..200));
    folder.run(&format!("{train} --time t"));
    for name in ["t", "Zeit"] {
        folder.write("t.csv", record(name, (0..200).filter(|&sample| sample != 120)));
        folder.refuses(&format!("{train} --time {name}"), 1, &["line 122", "usual steps"]);
        assert_says(&folder.run(train), &[&format!("{name} (dates or times)")]);
    }
}

#[test]
fn a_series_models_loss_is_in_the_targets_units() {
    let folder = Folder::empty();
    let step = |level: &mut f64, row: u32| {
        *level += 100.0 * f64::from(row * row).sin();
        Some(format!("{level:.2}\n"))
    };
    folder.write("walk.csv", "y\n".to_owned() + &(0..300).scan(0.0, step).collect::<String>());
    folder.write("t.csv", record("t", 0..200));
    for options in ["walk.csv --lags auto", "t.csv --lags 1 --hidden 2"] {
        let summary = folder.json(&format!("train {options} -t y"));
        let [loss, rmse] =
            [&summary["loss"], &summary["training"]["one_step"]["y"]].map(|figure| figure.as_f64().unwrap());
        assert!(rmse > 10.0 && (loss.sqrt() / rmse - 1.0).abs() < 0.02, "{loss} against {rmse}");
    }
}

#[test]
fn a_row_of_sums_needs_no_label_to_be_refused() {
    let folder = Folder::trained();
    folder.write("t.csv", file("i,x,y\n", "I,X,Y") + "190,9.3,118.6\n");
    folder.refuses("train t.csv -t y", 1, &["line 22", "sums of the others"]);
}

#[test]
fn notes_beside_a_table_are_left_out() {
    let folder = Folder::empty();
    for head in
        ["x,y,,,\n0.1,5.2,,see log,\n0.2,5.4,,redo,\n", "x,y,,Gain,2.5\n0.1,5.2,,Mean,3\n0.2,5.4,,SD,1\n"]
    {
        folder.write("t.csv", file(head, "X,Y,,,"));
        let summary = folder.json(&format!("train t.csv -t y {QUICK} -o m.mq"));
        assert_eq!((&summary["inputs"], &summary["rows"]), (&serde_json::json!(["x"]), &22.into()), "{head}");
    }
}

#[test]
fn one_cell_with_the_other_decimal_mark_is_named() {
    let folder = Folder::trained();
    let rows = file("x;y\n", "X;Y").replace('.', ",");
    folder.write("t.csv", format!("{rows}0,5;6.125\n"));
    folder.refuses("train t.csv -t y", 1, &["line 22", "would be 6125"]);
    for mended in ["6,125", "6125"] {
        folder.write("t.csv", format!("{rows}0,5;{mended}\n"));
        folder.run(&format!("train t.csv -t y {QUICK} -o other.mq"));
    }
}

#[test]
fn octaves_own_formats_are_named() {
    let folder = Folder::trained();
    let variables = file("# Created by Octave 7\n# name: a\n", "X Y") + &file("\n# name: b\n", "X Y");
    for contents in [&variables, "Octave-1-L\0\u{1}"] {
        folder.write("t.mat", contents);
        folder.refuses("train t.mat -t 2", 1, &["Octave's own format", "save -v7"]);
    }
}

#[test]
fn a_series_model_keeps_to_its_step_in_time() {
    let folder = Folder::empty();
    folder.write("t.csv", file("t,u,y\n", "I,X,Y"));
    folder.run("train t.csv -t y --time t --lags 1 --hidden none -o m.mq");
    folder.write("slow.csv", file("t,u,y\n", "Ie1,X,Y"));
    folder.refuses("predict m.mq slow.csv", 1, &["10.000 times as long"]);
    let times = (0..100).filter(|&sample| sample != 70).map(|sample| f64::from(sample) / 60.0);
    let rows: String = times.map(|time| format!("{time:.2},{}\n", time.sin())).collect();
    folder.write("dropped.csv", format!("t,y\n{rows}"));
    folder.refuses("train dropped.csv -t y --time t --lags 1", 1, &["line 72"]);
}

#[test]
fn a_row_with_one_number_under_a_header_of_wavelengths_is_read() {
    let folder = Folder::empty();
    folder.write("t.csv", &(file("400,410,420,430\n", "X,Y,0.I,0.5I") + "0.5,,,\n"));
    let summary = folder.json(&format!("train t.csv -t 430 {QUICK}"));
    assert_eq!(summary["inputs"], serde_json::json!(["400", "410", "420"]));
}
