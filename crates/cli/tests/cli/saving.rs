//! No work is lost: a model replaces only a writable model, and a job that memory cannot hold is refused.

use std::process::{Command, Stdio};

use crate::common::{Folder, TRAIN, assert_says};

#[test]
fn runs_at_once_with_the_default_name_each_keep_their_model() {
    let folder = Folder::trained();
    let start = |seed| {
        folder
            .command(&format!("{TRAIN} --seed {seed} --checkpoint 0"))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
    };
    let runs: Vec<_> = (0..4).map(start).collect();
    assert!(runs.into_iter().all(|run| run.unwrap().wait().unwrap().success()));
    let seed = |number: &str| {
        folder.json(&format!("show throws-range_m{number}.mq"))["options"]["seed"].as_u64().unwrap()
    };
    let mut seeds = ["", "-2", "-3", "-4"].map(seed);
    seeds.sort_unstable();
    assert_eq!((seeds, folder.path("").read_dir().unwrap().count()), ([0, 1, 2, 3], 6));
}

#[test]
fn a_file_is_replaced_only_by_one_of_its_kind() {
    let folder = Folder::trained();
    folder.write("other.csv", "a,b\n1,2\n");
    folder.write("old.mq", folder.read("m.mq"));
    folder.refuses(&format!("{TRAIN} -o other.csv"), 1, &["other.csv is not a model", "another name"]);
    folder.refuses("export m.mq --to c -o other.csv", 1, &["other.csv is a table"]);
    folder.refuses("report m.mq throws.csv -o old.mq", 1, &["old.mq is a model"]);
    assert_eq!(folder.text("other.csv"), "a,b\n1,2\n");
    folder.write("data.xlsx", "a workbook of the user's");
    folder.refuses("export m.mq --to xlsx -o data.xlsx", 1, &["data.xlsx is a table"]);

    folder.write("empty", "");
    folder.write("cut.mq", &folder.read("m.mq")[..100]);
    for line in [
        "export m.mq --to xlsx -o m.xlsx",
        "export m.mq --to c -o m.h",
        &format!("{TRAIN} -o empty"),
        &format!("{TRAIN} -o cut.mq"),
    ] {
        folder.run(line);
        folder.run(line);
    }
}

#[test]
fn a_read_only_model_is_kept() {
    let folder = Folder::trained();
    let mut permissions = folder.path("m.mq").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(folder.path("m.mq"), permissions).unwrap();
    folder.refuses(&format!("{TRAIN} --seed 1 -o m.mq"), 1, &["m.mq is read-only"]);
}

/// What a shell script says on standard error, and its exit code. `$0` is the command.
#[cfg(unix)]
fn in_shell(folder: &Folder, script: &str) -> (String, Option<i32>) {
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", script, env!("CARGO_BIN_EXE_marquardt")])
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    (String::from_utf8(output.stderr).unwrap(), output.status.code())
}

#[cfg(unix)]
#[test]
fn pipes_and_standard_output_are_neither_waited_for_nor_replaced() {
    let folder = Folder::trained();
    assert_says(
        &in_shell(&folder, &format!("mkfifo pipe; \"$0\" {TRAIN} -o pipe")).0,
        &["pipe is not an ordinary file"],
    );
    let through_link = format!("ln -s /dev/stdout link; \"$0\" {TRAIN} -o link > log");
    assert_says(&in_shell(&folder, &through_link).0, &["messages go"]);
    assert_eq!(folder.text("log"), "");
    let from_pipe = format!("cat throws.csv > pipe & \"$0\" {} -o m.mq", TRAIN.replace("throws.csv", "pipe"));
    assert_eq!(in_shell(&folder, &from_pipe).1, Some(0));
}

#[cfg(target_os = "linux")]
#[test]
fn a_limit_on_the_address_space_is_a_refusal() {
    let folder = Folder::empty();
    folder.write("throws.csv", marquardt::front_end::example_csv(20_000, 0));
    let script =
        "ulimit -v 900000; \"$0\" train throws.csv -t range_m --hidden 120,120 --solver lm --threads 1";
    let (message, code) = in_shell(&folder, script);
    assert_says(&message, &["curvature matrix", "GB of memory", "lbfgs"]);
    assert_eq!(code, Some(1));
}

#[cfg(target_os = "linux")]
#[test]
fn a_table_under_any_such_limit_is_fitted_or_refused() {
    let folder = Folder::empty();
    let rows: String =
        (0..1000).map(|row| format!("{}{}.5\n", format!("{},", row % 7).repeat(19), row)).collect();
    folder.write("large.csv", rows.repeat(200));
    let codes = [140, 180, 220, 2000].map(|megabytes| {
        let train = "train large.csv -t 20 --hidden 2 --alpha 1 --max-iter 1 --threads 1 -o m.mq";
        let (message, code) = in_shell(&folder, &format!("ulimit -v {megabytes}000; \"$0\" {train}"));
        assert!(code == Some(0) || message.contains("GB of memory"), "{megabytes}: {message}");
        code
    });
    assert!(matches!(codes, [Some(1), .., Some(0)]), "{codes:?}");
}
