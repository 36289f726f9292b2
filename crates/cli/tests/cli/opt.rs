//! The programs of 1989, on the report's exclusive-or example.

use crate::common::{Folder, assert_close, assert_says};

const SAMPLES: &str = "4\n1 0 0\n2 0 1\n2 1 0\n1 1 1\n";

fn exclusive_or() -> Folder {
    let folder = Folder::trained();
    folder.write("opt.da0", "3 30 0.0000001 1989\n2 3 2\n");
    folder.write("clas.da0", SAMPLES);
    folder
}

fn numbers(text: &str) -> Vec<f64> {
    text.split_whitespace().map(|word| word.parse().unwrap()).collect()
}

#[cfg(unix)]
#[test]
fn the_example_runs_as_typed_and_more_iterations_classify_every_row() {
    let folder = exclusive_or();
    for name in ["opt", "optest", "wread"] {
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_marquardt"), folder.path(name)).unwrap();
    }
    let shell = |line: &str| {
        let mut command = std::process::Command::new("/bin/sh");
        command.args(["-ec", line]).current_dir(folder.path("")).env("PATH", folder.path(""));
        assert!(command.status().unwrap().success(), "{line}");
    };
    shell("opt 0 0 1 > e_log; optest 0 0; wread 0");
    let log = numbers(&folder.text("e_log"));
    assert!((2..=30).contains(&log.len()) && log.is_sorted_by(|a, b| a >= b), "{log:?}");
    assert!(folder.text("test.0").starts_with(&format!("# of its.: {}; % correct= ", log.len())));
    assert!(folder.text("wread.o0").starts_with(
        "# of layers: 3\nlayer 1 has 3 neurons\nlayer 2 has 3 neurons\nlayer 3 has 2 neurons\n\n\
         Weights:\n***Layer 1 to layer 2***\nTo neuron 1:\n"
    ));

    folder.write("opt.da0", "3 500 0.0000001 1989\n2 3 2\n");
    shell("opt 0 1 0; optest 0 0");
    let all_four =
        "% correct= 100.00\nlabel      1      2\n-----\n1:         2      0\n2:         0      2\n";
    assert_says(&folder.text("test.0"), &[all_four]);
    assert_close(&folder.json("test opt.o0 clas.da0")["accuracy"], 1.0);
}

#[test]
fn the_listed_weights_give_the_printed_criterion() {
    let folder = exclusive_or();
    folder.write("opt.da0", "3 3 0 1989 2 3 2");
    let printed = numbers(&folder.run("opt 0 0 1"))[2];
    folder.run("wread 0");
    let listing = folder.text("wread.o0");
    let neurons: Vec<_> =
        listing.split(":\n").skip(2).map(|rest| numbers(rest.lines().next().unwrap())).collect();
    let layer = |neurons: &[Vec<f64>], inputs: &[f64]| -> Vec<f64> {
        let sum = |weights: &Vec<f64>| weights.iter().zip(inputs).map(|(w, x)| w * x).sum::<f64>();
        neurons.iter().map(|weights| 1.0 / (1.0 + (-sum(weights)).exp())).collect()
    };
    let mut criterion = 0.0;
    for sample in numbers(SAMPLES)[1..].chunks(3) {
        let outputs = layer(&neurons[3..], &layer(&neurons[..3], &[sample[1], sample[2], 1.0]));
        for (output, class) in outputs.into_iter().zip([1.0, 2.0]) {
            let shortfall = if class == sample[0] { 0.7 - output } else { output - 0.3 };
            criterion += 0.5 * shortfall.max(0.0).powi(2);
        }
    }
    let listed = numbers(listing.rsplit(':').next().unwrap())[0];
    assert!((criterion - printed).abs() < 1e-4 && (criterion - listed).abs() < 1e-5, "{criterion}");
}

#[test]
fn opt_l_trains_a_linear_classifier_with_a_class_that_has_no_samples() {
    let folder = Folder::empty();
    folder.write("opt.da7", "2 100 1e-7 5 2 3");
    folder.write("clas.da7", "4  1 0 0  1 0 1  3 1 0  3 1 1");
    assert_eq!(folder.run("opt_l 7 0 0"), "");
    folder.run("optest 7 7");
    assert_says(&folder.text("test.7"), &["100.00", "2:         0      0      0\n"]);
}

#[test]
fn faults_are_named_with_their_file_and_line() {
    let folder = exclusive_or();
    folder.refuses("opt 0 1 0", 1, &["cannot read opt.o0"]);
    folder.refuses("opt 100 0 0", 2, &["100"]);
    folder.refuses("opt_l 0 0 0", 1, &["opt.da0, line 1", "is for opt;"]);
    folder.run("opt 0 0 0");
    for (file, text, words) in [
        ("clas.da0", "2\n1 0 0\n3 0 1\n", ["clas.da0, line 3", "the class is 3"]),
        ("clas.da0", "3\n1 0 0\n2 0 1\n", ["clas.da0, line 3", "ends early"]),
        ("opt.da0", "3 30 0 1\n2 0 2\n", ["opt.da0, line 2", "layer 2 is 0"]),
        ("opt.da0", "3 30 0 1\n2 3\n", ["opt.da0, line 2", "3 layers"]),
        ("opt.da0", "3 30 0 1\n2 4 2\n", ["opt.da0, line 2", "2-3-2"]),
    ] {
        folder.write("clas.da0", SAMPLES);
        folder.write(file, text);
        folder.refuses("opt 0 1 0", 1, &words);
    }
}
