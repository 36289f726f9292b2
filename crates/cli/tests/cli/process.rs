//! Signals and pipes.

use std::process::Stdio;

use crate::common::Folder;

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = Folder::trained();
    for line in ["predict m.mq throws.csv", "test m.mq throws.csv", "show m.mq --json", "example"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_keeps_a_partial_model_beside_the_finished_one() {
    let folder = Folder::trained();
    let finished = folder.read("m.mq");
    let endless = "train throws.csv -t range_m --hidden 40,40 --solver lbfgs --alpha 0 --tol 0 \
                   --max-iter 100000000 --max-time 120 --threads 1 -o m.mq";
    let mut child = folder.command(endless).stderr(Stdio::piped()).spawn().unwrap();
    // Processor time, unlike the clock, shows on a busy machine too that training is under way.
    let id = child.id();
    let user_ticks = || {
        let status = std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap();
        status.split(' ').nth(13).unwrap().parse::<u64>().unwrap()
    };
    while user_ticks() < 20 {
        assert!(child.try_wait().unwrap().is_none(), "training ended by itself");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {id}")]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    crate::common::assert_says(&String::from_utf8_lossy(&output.stderr), &["m.mq.partial", "--resume"]);
    assert_eq!(folder.json("show m.mq.partial")["stop"]["reason"], "cancelled");
    assert!(folder.read("m.mq") == finished);
}

#[test]
fn a_killed_run_goes_on_from_its_checkpoint() {
    let folder = Folder::trained();
    let finished = folder.read("m.mq");
    let endless = "train throws.csv -t range_m --max-time 120 --tol 0 --checkpoint 0 --threads 1 -o m.mq";
    let mut child = folder.command(endless).stderr(Stdio::null()).spawn().unwrap();
    let is_under_way = || {
        marquardt::Model::load(folder.path("m.mq.partial"))
            .is_ok_and(|model| model.networks()[0].shape.layers.len() > 1)
    };
    while !is_under_way() {
        assert!(child.try_wait().unwrap().is_none(), "training ended by itself");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(folder.read("m.mq") == finished);
    let resumed = folder.json("train throws.csv -t range_m --resume m.mq.partial -o m.mq");
    assert!(resumed["training"]["r2"]["range_m"].as_f64().unwrap() > 0.99, "{resumed}");
}

/// A limit on the size of files stands in for a full disk.
#[cfg(unix)]
#[test]
fn a_failed_write_leaves_the_old_model_and_no_litter() {
    let folder = Folder::trained();
    let finished = folder.read("m.mq");
    let command = env!("CARGO_BIN_EXE_marquardt");
    let script =
        format!("trap '' XFSZ; ulimit -f 1; exec '{command}' {} --seed 1 -o m.mq", crate::common::TRAIN);
    let output =
        std::process::Command::new("sh").args(["-c", &script]).current_dir(folder.path("")).output().unwrap();
    crate::common::assert_says(&String::from_utf8_lossy(&output.stderr), &["cannot write m.mq"]);
    assert!(folder.read("m.mq") == finished && folder.path("").read_dir().unwrap().count() == 2);
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let folder = Folder::trained();
    let train = crate::common::TRAIN;
    for line in [
        &format!("{train} -o new.mq --report throws.csv")[..],
        &format!("{train} -o new.mq --report ./new.mq"),
        "export m.mq --to c -o m.mq",
        "report m.mq throws.csv -o throws.csv",
        "compare throws.csv -t range_m --report throws.csv",
    ] {
        folder.refuses(line, 1, &["would be replaced"]);
    }
}
