//! A scratch folder to run the command in, and readers for what it prints.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

/// A quick fit of the example table that leaves nothing to `auto`.
pub const TRAIN: &str = "train throws.csv -t range_m --hidden 6 --solver lm --max-iter 30";

/// The same for any table, where only its reading matters.
pub const QUICK: &str = "--hidden 2 --solver lm --alpha 0.1 --max-iter 4 --folds 0";

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with `throws.csv`, and `m.mq` trained on it.
    pub fn trained() -> Self {
        let folder = Self::empty();
        folder.write("throws.csv", marquardt::front_end::example_csv(200, 0));
        folder.run(&format!("{TRAIN} -o m.mq"));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The command with the words of `line` as its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_marquardt"));
        command.args(line.split_whitespace()).current_dir(&self.0).env_remove("OMP_NUM_THREADS");
        command
    }

    /// Standard output of a run that must succeed.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).unwrap()
    }

    /// What a run that must succeed says on standard error.
    #[track_caller]
    pub fn notices(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let notices = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{line}: {notices}");
        notices
    }

    /// Asserts that a run ends with `code`, says all of `words`, gives no result and leaves `m.mq` alone.
    #[track_caller]
    pub fn refuses(&self, line: &str, code: i32, words: &[&str]) {
        let model = self.read("m.mq");
        let output = self.command(line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{line}: {message}");
        assert_says(&message, words);
        assert!(output.stdout.is_empty(), "{line} printed a result");
        assert!(self.read("m.mq") == model, "{line} changed the model");
    }
}

/// The cells below the header of CSV text that has no quotes.
pub fn cells(csv: &str) -> Vec<Vec<&str>> {
    csv.lines().skip(1).map(|line| line.split(',').collect()).collect()
}

pub fn numbers(csv: &str) -> Vec<Vec<f64>> {
    cells(csv).iter().map(|row| row.iter().map(|cell| cell.parse().unwrap()).collect()).collect()
}

pub fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

#[track_caller]
pub fn assert_says(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is not in: {text}");
    }
}

#[track_caller]
pub fn assert_close(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-9, "{found} is not {expected}");
}
