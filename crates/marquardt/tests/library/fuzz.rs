//! Damaged files and degenerate data give a result or a clear error, and never a panic.
//!
//! `PROPTEST_CASES=100000 cargo test fuzz` searches harder.

use std::sync::LazyLock;

use marquardt::ndarray::Array2;
use marquardt::{Column, Dataset, Error, Format, Model, NARX, Options, Reader, Solver, Table, Task};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::RngSeed;
use serde_json::Value;

const TABLE: &str = "id,when,kind,x,y\nA,2024-01-01,red,1.5,2.25\nB,2024-01-02,\"b,lue\",,3.5\nC,2024-01-03,red,-4e1,1.75\nD,2024-01-04,red,7,0.5\n";
const SEEDS: [&str; 7] = [
    TABLE,
    "Title;;\r\n\r\nx;z;y;;\r\nm;s;kg;;\r\n1,5;1.200,5;2,25;;\r\n2,5;3%;3,5;;\r\n;;;;\r\n",
    "# x   long name  y\n1.0D0  \"a b\"  2.5\n2.  c  3.5\n3  c  ?\n",
    "sep=|\n1|2.5\n3|4.5\n5|6.5\n",
    "y\n1,5\n\n2,5\n",
    "3 2 1\n0 0\n0.5\n0 1\n1.5\n1 1\n2.5\n",
    "3 1 1 2\n0.5 1\n1.5 2\n2.5 1\n",
];
const PIECES: [&str; 26] = [
    "",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\r",
    "\"",
    "#",
    "%",
    ".",
    "-",
    "0",
    "9",
    "e999",
    "1e-320",
    "inf",
    "NA",
    "é",
    "\u{feff}",
    "\0",
    "y",
    "99999999999999999999",
    "31/12/99 23:59",
    "\n\n\n",
    "PAR1\u{15}",
];

const VALUES: [&str; 13] = [
    "0",
    "1",
    "2",
    "7",
    "-1",
    "1e308",
    "18446744073709551615",
    "null",
    "[]",
    "true",
    "false",
    "\"\"",
    "\"y\"",
];

fn config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |given| given.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn quick() -> Options {
    Options { hidden_layer_sizes: Some(vec![2]), max_iter: Some(2), ..Options::default() }
}

/// Uses a model in every way. Only a panic is a fault.
fn exercise(model: &Model, table: &Table) {
    let data = Dataset::new(table.clone(), table.clone());
    let _ = (
        model.intervals(table, 0.9),
        model.jacobian(table),
        model.score(&data),
        model.forecast(table, 2, 0.9),
    );
    let _ = (model.report(&data), model.export(&Format::Onnx.into()), model.export(&Format::Json.into()));
}

static MODELS: LazyLock<(Table<'static>, Vec<Model>)> = LazyLock::new(|| {
    let wave = |speed: f64| (0..40).map(|step| (speed * f64::from(step)).sin()).collect();
    let kinds = Column::text("kind", (0..40).map(|row| ["a", "b", "c", ""][row % 4]));
    let table =
        Table::new(vec![kinds, Column::numbers("x", wave(0.7)), Column::numbers("y", wave(0.3))]).unwrap();
    let fit = |target| marquardt::fit(&table.with_targets(&[target]).unwrap(), &quick()).unwrap();
    let series =
        NARX { options: quick(), ..NARX::default() }.fit(&table.select([1, 2]).with_targets(&["y"]).unwrap());
    (table.clone(), vec![fit("y"), fit("kind"), series.unwrap()])
});

/// The paths of all the values within some JSON.
fn paths(value: &Value, path: String, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, child)| paths(child, format!("{path}/{key}"), found))
        }
        Value::Array(items) => items
            .iter()
            .take(2)
            .enumerate()
            .for_each(|(index, child)| paths(child, format!("{path}/{index}"), found)),
        _ => {}
    }
    found.push(path);
}

/// A model's file with one value of its description replaced, and the checksum made to agree.
fn forged(model: &Model, place: Index, replacement: &str) -> Vec<u8> {
    let bytes = model.to_bytes();
    let mut description = serde_json::from_str::<Value>(&model.description()).unwrap();
    let mut found = Vec::new();
    paths(&description, String::new(), &mut found);
    *description.pointer_mut(place.get::<String>(&found)).unwrap() =
        serde_json::from_str(replacement).unwrap();
    let mut tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap().tensors();
    tensors.sort_by_key(|(name, _)| (name == "leverage", name.clone()));
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(description.to_string().as_bytes());
    tensors.iter().for_each(|(_, tensor)| checksum.update(tensor.data()));
    let envelope = format!(r#"{{"format":2,"checksum":{},"model":{description}}}"#, checksum.finalize());
    safetensors::serialize(tensors, Some([("marquardt".to_owned(), envelope)].into())).unwrap()
}

#[test]
fn a_forgery_that_keeps_the_sense_opens() {
    let index = any::<Index>();
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let opens = |_: &u32| {
        Model::from_bytes(&forged(&MODELS.1[0], index.new_tree(&mut runner).unwrap().current(), "1"), "m")
            .is_ok()
    };
    assert!((1..50).contains(&(0..50).filter(opens).count()));
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn damaged_text(
        seed in select(&SEEDS[..]),
        edits in prop::collection::vec((any::<Index>(), 0..6usize, select(&PIECES[..])), 0..5),
    ) {
        let mut bytes = seed.as_bytes().to_vec();
        for (place, cut, piece) in edits {
            let at = place.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + cut * cut / 4), piece.bytes());
        }
        let Ok(table) = Reader::default().read_bytes(&bytes, "t") else { return Ok(()) };
        prop_assert!((1..table.rows()).all(|row| table.line(row - 1) <= table.line(row)));
        let last = table.columns().len().to_string();
        let options = Options { alpha: Some(0.1), ..quick() };
        if let Ok(model) = table.with_targets(&[&last]).and_then(|data| marquardt::fit(&data, &options)) {
            exercise(&Model::from_bytes(&model.to_bytes(), "m").unwrap(), &table);
        }
    }

    #[test]
    fn forged_models(
        kind in 0..3usize,
        place: Index,
        replacement in select(&VALUES[..]),
    ) {
        match Model::from_bytes(&forged(&MODELS.1[kind], place, replacement), "m") {
            Ok(model) => exercise(&model, &MODELS.0),
            Err(error) => prop_assert!(matches!(error, Error::ModelFile { .. }), "{error}"),
        }
    }

    #[test]
    fn every_solver_on_degenerate_data(
        solver in prop::option::weighted(0.9, select(Solver::ALL)),
        rows in select(&[1, 2, 3, 20][..]),
        task in select(Task::ALL),
        scales in prop::array::uniform3(select(&[1.0, 1.0, 1.0, 0.0, 1e300, 1e-300, 1e140, 1e-140][..])),
        weight in select(&[1.0, 1.0, 1.0, 0.0, 1e-300, 1e100][..]),
    ) {
        // The last two inputs are duplicates.
        let cell = |row: usize, input: usize| scales[input] * ((row * (input + 2)) as f64).sin();
        let x = Array2::from_shape_fn((rows, 3), |(row, input)| cell(row, input.min(1)));
        let y = Array2::from_shape_fn((rows, 1), |(row, _)| scales[2] * (row % 3) as f64);
        let weights = Some(Column::numbers("weight", vec![weight; rows]));
        let data = Dataset { weights, ..Dataset::new(x.view(), y.view()) };
        match marquardt::fit(&data, &Options { solver, task: Some(task), max_iter: Some(8), ..quick() }) {
            Ok(model) => {
                let predicted = Model::from_bytes(&model.to_bytes(), "m").unwrap().predict(&data.inputs).unwrap();
                prop_assert!(predicted.iter().all(|value| value.is_finite()));
            }
            Err(Error::Data { problem, .. }) => prop_assert!(problem.contains(';'), "no remedy in: {problem}"),
            Err(other) => prop_assert!(false, "{other}"),
        }
    }
}
