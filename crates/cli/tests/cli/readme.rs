//! The README's commands, as they are written there.

use crate::common::Folder;

#[test]
fn the_commands_give_an_accurate_model() {
    let folder = Folder::empty();
    let commands = include_str!("../../../../README.md").lines().flat_map(|line| line.split(" && "));
    for command in commands.filter_map(|command| {
        command.strip_prefix("marquardt ").or(command.strip_prefix("cargo run --release -- "))
    }) {
        match command.split_once(" > ") {
            Some((line, file)) => folder.write(file, folder.run(line)),
            None => assert!(!folder.run(command).is_empty(), "{command}"),
        }
    }
    let score = folder.json("test throws.mq new.csv");
    assert!(score["r2"]["range_m"].as_f64().unwrap() > 0.99, "{score}");
}
