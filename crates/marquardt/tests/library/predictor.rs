//! One row at a time.

use marquardt::model::Flag;
use marquardt::ndarray::Axis;
use marquardt::{Column, ColumnOptions, Model, Options, Table};

use crate::common::{noise, uniform};

const LEVELS: [&str; 3] = ["brass", "steel", "zinc"];

/// Rows as a predictor takes them: a number with missing values, one that spans decades, and a category.
fn rows() -> Vec<[f64; 3]> {
    let x = uniform(400, 2, 1);
    let first = |row: usize| match row % 20 {
        0 => f64::NAN,
        1 => -999.0,
        _ => x[[row, 0]],
    };
    (0..400).map(|row| [first(row), 1e4f64.powf(x[[row, 1]]), (row % 3) as f64]).collect()
}

fn columns(rows: &[[f64; 3]]) -> Vec<Column<'static>> {
    let numbers = |name, index: usize| Column::numbers(name, rows.iter().map(|row| row[index]).collect());
    let level = |row: &[f64; 3]| if row[2].is_nan() { "" } else { LEVELS[row[2] as usize] };
    vec![numbers("a", 0), numbers("b", 1), Column::labels("metal", rows.iter().map(level))]
}

fn fitted(classifies: bool) -> Model {
    let rows = rows();
    let y = rows
        .iter()
        .zip(noise(400, 2))
        .map(|(row, noise)| row[0].max(0.0).powi(2) + row[1].ln().sin() + row[2] + 0.1 * noise);
    let target = if classifies {
        Column::labels(
            "y",
            y.map(|y| {
                if y < 0.8 {
                    "low"
                } else if y < 1.8 {
                    "middle"
                } else {
                    "high"
                }
            }),
        )
    } else {
        Column::numbers("y", y.map(f64::exp).collect())
    };
    let table = Table::new([columns(&rows), vec![target]].concat()).unwrap();
    let columns = ColumnOptions { missing: vec!["-999".into()], ..ColumnOptions::default() };
    let options = Options {
        columns,
        log_target: !classifies,
        n_networks: Some(2),
        max_iter: Some(40),
        ..Options::default()
    };
    marquardt::fit(&table.with_targets(&["y"]).unwrap(), &options).unwrap()
}

fn bits(values: impl IntoIterator<Item = f64>) -> Vec<Option<u64>> {
    values.into_iter().map(|value| if value.is_nan() { None } else { Some(value.to_bits()) }).collect()
}

#[test]
fn it_gives_what_the_whole_table_does_to_the_last_bit() {
    let mut rows = rows();
    rows.extend([[7.0, 10.0, 0.0], [0.5, f64::NAN, 1.0], [f64::NAN; 3]]);
    let table = Table::new(columns(&rows)).unwrap();
    for classifies in [false, true] {
        let model = fitted(classifies);
        assert!(model.schema().has_ramps());
        let whole = model.assess(&table).unwrap();
        assert_eq!(whole.flags[400..], [Some(Flag::Range), Some(Flag::Missing), Some(Flag::Empty)]);
        let jacobians = model.jacobian(&table).unwrap();
        let intervals = model.intervals(&table, 0.9);
        assert_eq!(intervals.is_err(), classifies);
        let mut predictor = model.predictor();
        for (index, row) in rows.iter().enumerate() {
            assert_eq!(
                bits(predictor.predict(row).unwrap().to_vec()),
                bits(whole.values.row(index).to_vec())
            );
            assert_eq!(predictor.assess(row).unwrap().1, whole.flags[index]);
            let (_, jacobian) = predictor.jacobian(row).unwrap();
            assert_eq!(jacobian, jacobians.index_axis(Axis(0), index));
            if let Ok(intervals) = &intervals {
                let (_, &[found]) = predictor.intervals(row, 0.9).unwrap() else {
                    panic!("one target has one interval")
                };
                let expected = [&intervals.deviations, &intervals.lower, &intervals.upper]
                    .map(|array| array[[index, 0]]);
                assert_eq!(bits([found.deviation, found.lower, found.upper]), bits(expected));
            }
        }
    }
}

#[test]
fn it_allocates_nothing_for_a_prediction_and_for_the_rest_only_at_first() {
    count_allocations(&fitted(false));
}

#[test]
fn a_basis_function_network_allocates_no_more() {
    let rows = &rows()[2..62];
    let y = rows.iter().map(|row| row[0].max(0.0).powi(2) + row[1].ln().sin() + row[2]);
    let table = Table::new([columns(rows), vec![Column::numbers("y", y.collect())]].concat()).unwrap();
    let columns = ColumnOptions { missing: vec!["-999".into()], ..ColumnOptions::default() };
    let model =
        marquardt::fit(&table.with_targets(&["y"]).unwrap(), &Options { columns, ..Options::default() })
            .unwrap();
    assert!(!model.networks()[0].bases.is_empty());
    count_allocations(&model);
}

fn count_allocations(model: &Model) {
    let mut predictor = model.predictor();
    let rows = rows();
    let predictions = allocation_counter::measure(|| {
        for row in &rows {
            predictor.predict(row).unwrap();
        }
    });
    assert_eq!(predictions.count_total, 0);
    let mut all_else = |row: &[f64]| {
        predictor.assess(row).unwrap();
        predictor.intervals(row, 0.95).unwrap();
        predictor.jacobian(row).unwrap();
    };
    assert!(allocation_counter::measure(|| all_else(&rows[0])).count_total > 0);
    assert_eq!(allocation_counter::measure(|| all_else(&rows[5])).count_total, 0);
}

#[test]
fn a_bad_row_is_refused_by_its_column() {
    let model = fitted(false);
    let mut predictor = model.predictor();
    for (row, expected) in [
        (&[0.5, 10.0][..], "has 2 numbers and the model takes 3"),
        (&[f64::INFINITY, 10.0, 0.0], r#"column "a": the value is infinite"#),
        (&[0.5, 10.0, 3.0], r#"column "metal": 3 is no level"#),
        (&[0.5, 10.0, 0.5], r#"column "metal": 0.5 is no level"#),
    ] {
        let message = predictor.predict(row).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(model.classify(&Table::new(columns(&rows())).unwrap()).is_err());
}
