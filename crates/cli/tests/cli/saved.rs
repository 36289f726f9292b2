//! Models that an earlier build saved open whole, and predict what they did then.
//!
//! `tests/models/N` holds files of format N. They are never written again: a new format gets a new folder.

use std::path::Path;

use crate::common::{Folder, cells};

#[test]
fn each_kind_of_model_gives_its_stored_predictions() {
    for format in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models").read_dir().unwrap() {
        let folder = Folder::empty();
        for file in format.unwrap().path().read_dir().unwrap().map(Result::unwrap) {
            std::fs::copy(file.path(), folder.path("").join(file.file_name())).unwrap();
        }
        for (kind, line) in [
            ("plain", "predict plain.mq rows.csv"),
            ("ensemble", "predict ensemble.mq rows.csv --interval --flags"),
            ("classes", "predict classes.mq rows.csv --probabilities"),
            ("classic", "predict classic.mq rows.csv --probabilities"),
            ("series", "forecast series.mq record.csv --interval"),
        ] {
            let found = folder.run(line);
            let stored = folder.text(&format!("{kind}.csv"));
            assert_eq!(found.lines().count(), stored.lines().count(), "{kind}");
            for (found, stored) in cells(&found).concat().into_iter().zip(cells(&stored).concat()) {
                // Low digits differ between processors.
                let is_near = |(a, b): (f64, f64)| (a - b).abs() <= 1e-9 * (1.0 + b.abs());
                assert!(
                    found == stored || found.parse().ok().zip(stored.parse().ok()).is_some_and(is_near),
                    "{kind}: {found}"
                );
            }
            folder.run(&format!("show {kind}.mq --weights"));
        }
    }
}
