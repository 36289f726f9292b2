//! Finds inputs that are linear functions of each other, or nearly so, by Gram-Schmidt.

use crate::data::Column;
use crate::simd::vectors::{add_scaled, dot, norm, scale};
use crate::stats::mean;
use crate::tiles::Rows;

/// A column depends on others if they leave less than this share of its deviation unexplained. That is a variance
/// inflation factor of 100, or for two columns a correlation of 0.995.
const UNEXPLAINED: f64 = 0.1;
/// A smaller coefficient than this in that relation is rounding.
const LEAST_COEFFICIENT: f64 = 1e-4;

/// A unit vector over the rows, and its coefficients on the original columns.
struct Direction {
    values: Vec<f64>,
    coefficients: Vec<f64>,
}

/// The names of each set of columns in which the last is a linear function of the others.
pub fn collinear_sets(columns: &[&Column], rows: &Rows) -> Vec<Vec<String>> {
    let rows = rows.filter(|row| columns.iter().all(|column| column.number(row).is_finite()));
    // Among more columns than that, some always depend on the others.
    let columns = &columns[..columns.len().min(rows.count() / 2)];
    let mut basis: Vec<Direction> = Vec::new();
    let mut sets = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        let Some(mut values) = centered_unit_vector(column, &rows) else { continue };
        let mut coefficients = vec![0.0; columns.len()];
        coefficients[index] = 1.0;
        for direction in &basis {
            let part = dot(&values, &direction.values);
            add_scaled(&mut values, -part, &direction.values);
            add_scaled(&mut coefficients, -part, &direction.coefficients);
        }
        let left = norm(&values);
        if left < UNEXPLAINED {
            // A column that adds less than is left unexplained may be there by chance.
            let members =
                (0..=index).filter(|&other| coefficients[other].abs() > left.max(LEAST_COEFFICIENT));
            sets.push(members.map(|member| columns[member].name.clone()).collect());
        } else {
            scale(&mut values, 1.0 / left);
            scale(&mut coefficients, 1.0 / left);
            basis.push(Direction { values, coefficients });
        }
    }
    sets
}

/// `None` for a constant column.
fn centered_unit_vector(column: &Column, rows: &Rows) -> Option<Vec<f64>> {
    // Subtracting the first value keeps the digits of a column with a large offset.
    let mut values: Vec<f64> =
        rows.iter().map(|row| column.number(row) - column.number(rows.get(0))).collect();
    let center = mean(values.iter().copied());
    for value in &mut values {
        *value -= center;
    }
    let length = norm(&values);
    if !length.is_normal() {
        return None;
    }
    scale(&mut values, 1.0 / length);
    Some(values)
}
