//! Each refusal names the place and the remedy, and leaves the existing model alone.

use crate::common::{Folder, TRAIN};

#[test]
fn missing_files() {
    let folder = Folder::trained();
    for line in [
        "train gone -t y -o m.mq",
        "predict m.mq gone",
        "test gone throws.csv",
        "show gone",
        &format!("{TRAIN} -o m.mq --test gone"),
        &format!("{TRAIN} -o m.mq --validation gone"),
        &format!("{TRAIN} -o gone/m.mq"),
    ] {
        folder.refuses(line, 1, &["gone", "check the path"]);
    }
}

#[test]
fn missing_columns() {
    let folder = Folder::trained();
    folder.refuses("train throws.csv -t range -o m.mq", 1, &["throws.csv", "did you mean \"range_m\""]);
    folder.write("other.csv", "a,b\n1,2\n");
    folder.refuses("predict m.mq other.csv", 1, &["other.csv", "\"speed_m_s\"", "the columns are \"a\""]);
}

#[test]
fn bad_cells_in_any_file() {
    let folder = Folder::trained();
    for (row, column, problem) in [
        ("9,oops,1,0.1,0,7", "angle_deg", "\"oops\" is not a number"),
        ("9,inf,1,0.1,0,7", "angle_deg", "infinite"),
        ("9,30,1,0.1,0,oops", "range_m", "\"oops\" is not a number"),
        ("9,30,1,0.1,0,-inf", "range_m", "infinite"),
    ] {
        folder.write("bad.csv", marquardt::front_end::example_csv(30, 0) + row);
        let words = [&format!("bad.csv, line 32, column \"{column}\""), problem, "remove this row"];
        folder.refuses("train bad.csv -t range_m -o m.mq", 1, &words);
        folder.refuses("test m.mq bad.csv", 1, &words);
        for option in ["--test", "--validation"] {
            // Another seed, or a model saved by mistake would equal the old one.
            folder.refuses(&format!("{TRAIN} --seed 1 -o m.mq {option} bad.csv"), 1, &words);
        }
        if column != "range_m" {
            folder.refuses("predict m.mq bad.csv", 1, &words);
        }
    }
}

#[test]
fn tables_that_are_too_short_or_misshapen() {
    let folder = Folder::trained();
    for (table, words) in [
        (&b""[..], ["empty", "give a header"]),
        (b"x,y\n", ["no rows", "add some"]),
        (b"x,y\n1,2\n", ["only one", "at least two rows"]),
        (b"x,y\r\n1,2\r\n\r\n3\r\n", ["line 4", "check its separators"]),
        (b"x,x,y\n1,2,3\n", ["columns 1 and 2", "rename one"]),
        (b"x,y\n1,2\n3,\xff\n", ["line 3", "save the table as CSV in UTF-8"]),
    ] {
        folder.write("bad.csv", table);
        folder.refuses("train bad.csv -t y -o m.mq", 1, &["bad.csv", words[0], words[1]]);
    }
}

#[test]
fn damaged_models() {
    let folder = Folder::trained();
    let mut bytes = folder.read("m.mq");
    folder.write("cut.mq", &bytes[..bytes.len() / 2]);
    *bytes.last_mut().unwrap() ^= 1;
    folder.write("bad.mq", bytes);
    folder.refuses("show cut.mq", 1, &["cut.mq", "cut short", "give the file"]);
    for line in ["predict bad.mq throws.csv", &format!("{TRAIN} --resume bad.mq -o m.mq")] {
        folder.refuses(line, 1, &["bad.mq is damaged", "train it again"]);
    }
}

#[test]
fn a_matrix_too_large_for_memory() {
    let folder = Folder::trained();
    // Over 300,000 rows and weights: either form of the matrix takes hundreds of gigabytes.
    let rows: String = (0..300_000).map(|row| format!("{row},{row}.5\n")).collect();
    folder.write("long.csv", "x,y\n".to_owned() + &rows);
    let line = "train long.csv -t y --hidden 550,550 --solver lm -o m.mq";
    folder.refuses(line, 1, &["curvature matrix", "GB of memory", "lbfgs"]);
}

#[test]
fn an_output_that_is_an_input() {
    let folder = Folder::trained();
    let table = marquardt::front_end::example_csv(20, 1);
    folder.write("new.csv", &table);
    for options in ["-o ./throws.csv", "--test new.csv -o new.csv", "--validation new.csv -o new.csv"] {
        folder.refuses(&format!("{TRAIN} {options}"), 1, &["one of the input files", "another name"]);
    }
    assert_eq!(folder.read("new.csv"), table.as_bytes());
    assert_eq!(folder.read("throws.csv"), marquardt::front_end::example_csv(200, 0).as_bytes());
}

#[test]
fn wrong_usage_names_the_flag() {
    let folder = Folder::trained();
    for (flag, value) in [
        ("--hidden", "0"),
        ("--networks", "0"),
        ("--loss", "poisson"),
        ("--weights", "range_m"),
        ("--alpha", "-1"),
        ("--goal", "NaN"),
        ("--validation", "1.5"),
        ("--solver", "magic"),
    ] {
        folder.refuses(&format!("train throws.csv -t range_m -o m.mq {flag} {value}"), 2, &[flag, value]);
    }
}
