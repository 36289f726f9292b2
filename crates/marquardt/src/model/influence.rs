//! Which inputs matter to a model, and which cannot be told apart.

use faer::Mat;
use ndarray::Array2;
use serde::Serialize;

use super::Model;
use crate::data::{Column, Table};
use crate::error::Result;
use crate::simd::vectors::{add_scaled, dot, norm, scale};
use crate::tiles::Rows;

/// The fewest and the most rows that are looked at, and the multiply-adds that decide between them.
const SAMPLE_ROWS: (usize, usize) = (100, 2000);
const EFFORT: f64 = 4e9;
/// An input depends on others if they leave less than this share of its deviation unexplained.
const EXACT: f64 = 1e-6;

/// The inputs of a model, on some rows.
#[derive(Clone, Debug, Serialize)]
pub struct PermutationImportance {
    /// Each input with its influence, the largest first: the root mean square change in the prediction
    /// when that input alone is taken from another row, over the change when all are.
    pub ranking: Vec<(String, f64)>,
    /// Sets of inputs in which one is a linear function of the others. Their separate influences mean
    /// nothing.
    pub dependent: Vec<Vec<String>>,
}

impl Model {
    /// Ranks the inputs on a sample of the table's rows.
    pub fn influence(&self, table: &Table) -> Result<PermutationImportance> {
        let all = Rows::All(table.rows());
        let inputs = self.schema.inputs_of(table, &all)?;
        let affordable = EFFORT / (self.row_cost() * inputs.columns().len() as f64);
        let rows = inputs
            .filled_rows(&all)
            .shuffled_sample((affordable as usize).clamp(SAMPLE_ROWS.0, SAMPLE_ROWS.1));
        let sampled = |column: &Column, shift: usize| {
            Column::numbers(
                &column.name,
                (0..rows.len()).map(|at| column.number(rows[(at + shift) % rows.len()])).collect(),
            )
        };
        let own: Vec<Column> = inputs.columns().iter().map(|column| sampled(column, 0)).collect();
        let plain = Self { uncertainty: None, ..self.clone() };
        let predict = |columns| {
            plain.evaluate(&Table::new(columns)?, &Rows::All(rows.len()), false).map(|found| found.values)
        };
        let usual = predict(own.clone())?;
        let quantities = self.schema.targets.quantities();
        let change = |other: Array2<f64>| {
            let gain = |target: usize| {
                quantities.get(target).map_or(1.0, |own| 1.0 / (own.highest - own.lowest).max(1e-300))
            };
            let squares = other.indexed_iter().map(|(at, value)| ((value - usual[at]) * gain(at.1)).powi(2));
            squares.filter(|square| square.is_finite()).sum::<f64>().sqrt()
        };
        let whole = change(predict(inputs.columns().iter().map(|column| sampled(column, 1)).collect())?)
            .max(f64::MIN_POSITIVE);
        let mut ranking = Vec::new();
        for (index, column) in inputs.columns().iter().enumerate() {
            let mut columns = own.clone();
            columns[index] = sampled(column, 1);
            ranking.push((column.name.clone(), change(predict(columns)?) / whole));
        }
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        let numeric = inputs
            .columns()
            .iter()
            .zip(&self.schema.inputs)
            .filter(|(_, input)| input.numeric().is_some() && !input.has_missing());
        Ok(PermutationImportance {
            ranking,
            dependent: dependent(
                &numeric.map(|(column, _)| column).collect::<Vec<_>>(),
                &all.sample(SAMPLE_ROWS.1, 0),
            ),
        })
    }
}

/// Gram-Schmidt: a column with nothing left of it depends on those that it was made of.
fn dependent(columns: &[&Column], rows: &Rows) -> Vec<Vec<String>> {
    let rows = rows.filter(|row| columns.iter().all(|column| column.number(row).is_finite()));
    // Among more columns than that, some always depend on the others.
    let columns = &columns[..columns.len().min(rows.count() / 2)];
    let (mut basis, mut sets): (Vec<Vec<f64>>, Vec<Vec<usize>>) = (Vec::new(), Vec::new());
    // Column k holds basis vector k in terms of the original columns.
    let mut recipes = Mat::<f64>::zeros(columns.len(), columns.len());
    for (index, column) in columns.iter().enumerate() {
        let mut rest: Vec<f64> =
            rows.iter().map(|row| column.number(row) - column.number(rows.get(0))).collect();
        let mean = rest.iter().sum::<f64>() / rest.len() as f64;
        rest.iter_mut().for_each(|value| *value -= mean);
        let length = norm(&rest);
        let mut recipe = vec![0.0; columns.len()];
        if !length.is_normal() {
            continue;
        }
        scale(&mut rest, 1.0 / length);
        recipe[index] = 1.0;
        for (k, vector) in basis.iter().enumerate() {
            let part = dot(&rest, vector);
            add_scaled(&mut rest, -part, vector);
            add_scaled(&mut recipe, -part, recipes.col_as_slice(k));
        }
        let left = norm(&rest);
        if left < EXACT {
            sets.push((0..=index).filter(|&other| recipe[other].abs() > 100.0 * EXACT).collect());
        } else {
            scale(&mut rest, 1.0 / left);
            add_scaled(recipes.col_as_slice_mut(basis.len()), 1.0 / left, &recipe);
            basis.push(rest);
        }
    }
    sets.iter().map(|set| set.iter().map(|&index| columns[index].name.clone()).collect()).collect()
}
