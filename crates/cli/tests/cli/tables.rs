//! One table, saved in the ways that people save tables.

use crate::common::{Folder, QUICK, assert_says, cells};

/// A header and rows, with a large number, a share, a category, a gap and the target.
fn rows() -> Vec<Vec<String>> {
    let row = |index: u32| {
        let load = 1200.5 + 37.25 * f64::from(index * 7 % 23);
        let share = f64::from(index * 5 % 17) / 100.0;
        let alloy = ["steel", "étain"][index as usize % 2];
        let gappy = f64::from(index * 3 % 11) - 4.5;
        let gappy = if index == 3 { "NA".to_owned() } else { gappy.to_string() };
        vec![
            load.to_string(),
            share.to_string(),
            alloy.to_owned(),
            gappy,
            (load / 1024.0 + f64::from(index % 2)).to_string(),
        ]
    };
    [["load", "share", "alloy", "tilt", "wear"].map(str::to_owned).to_vec()]
        .into_iter()
        .chain((0..24).map(row))
        .collect()
}

/// The table with each cell as `cell` writes it, given its column.
fn written(separator: &str, end: &str, cell: impl Fn(usize, &str) -> String) -> String {
    let line = |row: &Vec<String>| {
        row.iter().enumerate().map(|(column, text)| cell(column, text)).collect::<Vec<_>>().join(separator)
            + end
    };
    rows().iter().map(line).collect()
}

fn plain(separator: &str, end: &str) -> String {
    written(separator, end, |_, text| text.to_owned())
}

fn forms() -> Vec<(&'static str, Vec<u8>)> {
    let clean = plain(",", "\n");
    let (header, body) = clean.split_once('\n').unwrap();
    let number = |wanted: usize, write: fn(f64, &str) -> String| {
        move |column: usize, text: &str| {
            text.parse().ok().filter(|_| column == wanted).map_or(text.to_owned(), |value| write(value, text))
        }
    };
    let german = |column, text: &str| {
        number(0, |_, text| format!("{}.{}", &text[..1], &text[1..]))(column, &text.replace('.', "#"))
            .replace('#', ",")
    };
    let texts = [
        ("tabs", plain("\t", "\n")),
        ("semicolons and Windows", plain(";", ";;\r\n") + ";;;;;;\r\n"),
        ("old Mac", plain(",", "\r")),
        ("spaces after commas", plain(", ", "\n")),
        ("aligned", written("", "\n", |_, text| format!("{text:>16}"))),
        ("quotes", written(",", "\n", |_, text| format!("\"{text}\""))),
        ("decimal commas", written(";", "\n", german)),
        ("quoted decimal commas", written(",", "\n", |_, text| format!("\"{}\"", text.replace('.', ",")))),
        ("thousands", written(",", "\n", number(0, |_, text| format!("\"{},{}\"", &text[..1], &text[1..])))),
        ("percent", written(",", "\n", number(1, |share, _| format!("{:.0}%", 100.0 * share)))),
        ("Fortran", written(" ", "\n", number(0, |load, _| format!("{load:.6e}").replace('e', "D+")))),
        ("other gaps", clean.replace("NA", "?")),
        ("decomposed accents", clean.replace('é', "e\u{301}")),
        ("mark", format!("\u{feff}{clean}")),
        ("title", format!("Wear tests, series 2\n# exported 2024-05-17\nOperator:,lab\n\n{clean}")),
        ("commented header", format!("# made by numpy\n# {header}\n{body}")),
        ("units", format!("{header}\nN,-,,deg,mm\n{body}")),
        ("declared separator", format!("sep=;\n{}", plain(";", "\n"))),
        ("letter case", format!("{}\n{body}\n\n", header.to_uppercase().replace(',', " ,"))),
        (
            "empty columns",
            written(
                ",,",
                "\n",
                |column, text| if column == 0 { format!(",{text}") } else { text.to_owned() },
            ),
        ),
        ("a note far to the right", plain(",", ",,,,,,,,,,,,\n").trim_end().to_owned() + "NA\n"),
        ("no header", body.to_owned()),
    ];
    let utf16 =
        format!("\u{feff}{}", plain("\t", "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    texts.into_iter().map(|(name, text)| (name, text.into_bytes())).chain([("UTF-16", utf16)]).collect()
}

/// A folder with the clean table as `t.csv`, and `m.mq` trained on it.
fn trained() -> Folder {
    let folder = Folder::empty();
    folder.write("t.csv", plain(",", "\n"));
    folder.run(&format!("train t.csv -t wear {QUICK} -o m.mq"));
    folder
}

#[test]
fn every_form_trains_and_predicts_as_the_clean_one() {
    let folder = trained();
    let expected = folder.run("predict m.mq t.csv");
    for (name, contents) in forms() {
        folder.write("form.txt", contents);
        assert_eq!(folder.run("predict m.mq form.txt"), expected, "{name}");
        let target = if name == "no header" { "5" } else { "wear" };
        folder.run(&format!("train form.txt -t {target} {QUICK} -o form.mq"));
        assert_eq!(cells(&folder.run("predict form.mq form.txt")), cells(&expected), "{name}");
    }
    let input = std::fs::File::open(folder.path("t.csv")).unwrap();
    assert_eq!(folder.command("predict m.mq -").stdin(input).output().unwrap().stdout, expected.as_bytes());
}

#[test]
fn what_is_ambiguous_or_broken_is_named() {
    let folder = trained();
    let clean = plain(",", "\n");
    let latin = clean.chars().map(|c| c as u8).collect();
    let units: String = (0..20).map(|row| format!("{row}.5 kg,{row}.25\n")).collect();
    let coded: String =
        (0..20).map(|row| format!("{},{row}.25\n", if row % 7 == 0 { -999 } else { row })).collect();
    let many: String = (0..6300).map(|row| format!("v{},{row}.25\n", row % 2100)).collect();
    for (contents, words) in [
        (Vec::from("x;wear\n1.250;1\n2.500;2\n"), ["line 2", "1.25 or 1250", "--decimal"]),
        (latin, ["line 3", "not UTF-8", "--encoding"]),
        (format!("{clean}{clean}").into(), ["line 26", "second time", "several tables"]),
        (format!("{clean}1,2,Total,3,4\n").into(), ["line 26", "\"Total\"", "remove this row"]),
        (format!("{clean}1,2,steel,3,4,5\n").into(), ["line 26", "cell 6 has no column", "separators"]),
        (format!("{clean}1,2,steel,3,\"4\n1,2,steel,3,4\n").into(), ["line 26", "quote", "not closed"]),
        (
            format!("{clean}1,<0.1,steel,3,4\n").into(),
            ["line 26, column \"share\"", "\"<0.1\" is not a number", "--categorical"],
        ),
        (format!("mass,wear\n{units}").into(), ["line 2", "\"0.5 kg\"", "remove units"]),
        (format!("x,wear\n{coded}").into(), ["line 2", "--missing -999", "--allow-codes"]),
        (format!("x,wear\n{many}").into(), ["2100 categories", "limit", "--ignore"]),
        (format!("{clean}1,2,{},3,4\n", "x".repeat(2 << 20)).into(), ["line 26", "1 MB", "shorten"]),
    ] {
        folder.write("bad.csv", contents);
        folder.refuses("train bad.csv -t wear -o m.mq", 1, &words);
    }
    folder.write("latin.csv", clean.chars().map(|c| c as u8).collect::<Vec<_>>());
    assert_eq!(folder.run("predict m.mq latin.csv --encoding latin1"), folder.run("predict m.mq t.csv"));
    folder.refuses("predict m.mq latin.csv --encoding utf-8", 1, &["line 3", "not UTF-8"]);
    folder.write("broken.csv", [clean.replace('é', "e").as_bytes(), b"1,2,\x81,3,4\n"].concat());
    folder.refuses(
        "predict m.mq broken.csv --encoding shift_jis",
        1,
        &["line 26", "encoding that was named"],
    );
    folder.write("marked.csv", format!("\u{feff}{clean}"));
    assert_eq!(folder.run("predict m.mq marked.csv --encoding latin1"), folder.run("predict m.mq t.csv"));
}

#[test]
fn columns_are_chosen_by_name_range_and_pattern() {
    let folder = trained();
    for (options, inputs) in [
        ("--inputs 1-2,TILT", "load,share,tilt"),
        ("--ignore *a*", "tilt"),
        ("--inputs share..tilt --ignore alloy", "share,tilt"),
    ] {
        let summary = folder.json(&format!("train t.csv -t wear {QUICK} -o other.mq {options}"));
        assert_eq!(summary["inputs"], serde_json::json!(inputs.split(',').collect::<Vec<_>>()));
    }
    folder.run(&format!("train t.csv -t wear {QUICK} -o other.mq --categorical 4"));
    assert_says(&folder.run("show other.mq"), &["Categories of tilt: -4.5, -3.5"]);
    folder.refuses("train t.csv -t wear --ignore aloy -o m.mq", 1, &["did you mean \"alloy\""]);
}

#[test]
fn the_reading_is_told_before_training() {
    let folder = Folder::empty();
    let row = |row: u32| {
        format!(
            "{row},2024-01-{:02},S{row},{},{}.5,{}.5\n",
            1 + row % 28,
            row * 7 % 13,
            2 * (row * 11 % 61),
            row * 11 % 61
        )
    };
    folder.write(
        "t.csv",
        "id,day,name,x,twice,y\n".to_owned() + &(0..60).map(row).collect::<String>() + "60,,S60,1,2,\n",
    );
    let told = folder.command(&format!("train t.csv -t y {QUICK}")).output().unwrap().stderr;
    let lines = [
        "id     left out: an identifier",
        "day    left out: dates",
        "name   left out",
        "60 of 61 rows",
        "\"twice\" alone",
    ];
    assert_says(&String::from_utf8(told).unwrap(), &lines);
}

#[test]
fn predict_keeps_every_row_and_carries_text_as_text() {
    let folder = trained();
    folder.write(
        "new.csv",
        "id,tilt,alloy,share,load\n007,1,steel,0.1,1500\n,,,,\n=cmd(),1,steel,,1500\nfar,1,tin,0.1,9e9\n",
    );
    folder.refuses("predict m.mq new.csv --unknown error", 1, &["line 5", "\"tin\"", "--unknown missing"]);
    let printed = folder.run("predict m.mq new.csv --keep id --flags");
    let found: Vec<_> = cells(&printed).iter().map(|row| (row[0], row[1].is_empty(), row[2])).collect();
    assert_eq!(
        found,
        [("007", false, ""), ("", true, "empty"), ("'=cmd()", false, "gap"), ("far", false, "gap")]
    );
}

#[test]
fn a_file_of_many_blocks_keeps_its_rows_and_lines() {
    let folder = trained();
    let rows: String =
        (0..250_000).map(|row| format!("\"note, on\ntwo lines {row}\",1500,0.1,steel,1\n")).collect();
    folder.write("long.csv", format!("note,load,share,alloy,tilt\n{rows}"));
    assert_eq!(folder.run("predict m.mq long.csv").lines().count(), 250_001);
    folder.write("long.csv", format!("note,load,share,alloy,wear\n{rows}last,oops,0.1,steel,1\n"));
    folder.refuses(
        "train long.csv -t wear --task regress --ignore note -o m.mq",
        1,
        &["line 500002", "oops"],
    );
}

#[test]
fn a_test_on_the_training_rows_says_so() {
    let folder = Folder::trained();
    folder.write("new.csv", marquardt::front_end::example_csv(100, 1));
    assert!(folder.run("test m.mq throws.csv").starts_with("Training error"));
    assert!(folder.run("test m.mq new.csv").starts_with("Target"));
    let summary = folder.json("train throws.csv -t range_m --hidden 6 --goal 1 --test new.csv -o other.mq");
    let [estimate, test] = ["estimate", "test"].map(|key| summary[key]["rmse"]["range_m"].as_f64().unwrap());
    assert!(estimate > 1.0 && (0.4..2.5).contains(&(estimate / test)), "{estimate} against {test}");
}

#[test]
fn compare_reads_standard_input_and_a_backward_range_of_lags_is_refused() {
    let folder = Folder::trained();
    let rows: String = (0..40).map(|row| format!("{row},{}\n", f64::from(row).sqrt())).collect();
    folder.write("t.csv", format!("x,y\n{rows}"));
    let input = std::fs::File::open(folder.path("t.csv")).unwrap();
    let mut compare = folder.command("compare - -t y --hidden 2 --solvers lm --max-iter 2 --seeds 1");
    let output = compare.stdin(input).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    folder.refuses("train t.csv -t y --lags 1,5-3", 2, &["shorter lag to the longer"]);
}
