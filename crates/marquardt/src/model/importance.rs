//! Which inputs matter to a model, by permutation importance.

use ndarray::Array2;
use serde::Serialize;

use super::collinearity::collinear_sets;
use super::{Detail, Model};
use crate::data::{Column, Input, Table};
use crate::error::Result;
use crate::tiles::Rows;

/// The fewest and the most rows that are looked at, and the multiply-adds that decide between them.
const FEWEST_ROWS: usize = 100;
const MOST_ROWS: usize = 2000;
const FLOPS: f64 = 4e9;

/// The inputs of a model, on some rows.
#[derive(Clone, Debug, Serialize)]
pub struct PermutationImportance {
    /// Each input with its influence, the largest first: the root mean square change in the prediction
    /// when that input alone is taken from another row, over the change when all are.
    pub ranking: Vec<(String, f64)>,
    /// Sets of inputs in which one is a linear function of the others, or nearly so. Their separate
    /// influences and slopes mean little.
    pub dependent: Vec<Vec<String>>,
}

impl Model {
    /// Ranks the inputs on a sample of the table's rows.
    pub fn influence(&self, table: &Table) -> Result<PermutationImportance> {
        let all = Rows::All(table.rows());
        let inputs = self.graph_inputs(table)?;
        let affordable = FLOPS / (self.graph.sum().row_cost() * inputs.columns().len() as f64);
        let rows =
            inputs.filled_rows(&all).shuffled_sample((affordable as usize).clamp(FEWEST_ROWS, MOST_ROWS));
        // The rows are in random order, so shifting a column by one permutes it.
        let sampled = |shift: usize| -> Vec<Column> {
            let of_column = |column: &Column| {
                let values = (0..rows.len()).map(|at| column.number(rows[(at + shift) % rows.len()]));
                Column::numbers(&column.name, values.collect())
            };
            inputs.columns().iter().map(of_column).collect()
        };
        let predict = |columns| -> Result<Array2<f64>> {
            Ok(self.evaluate(&Table::new(columns)?, &Rows::All(rows.len()), Detail::Values)?.values)
        };
        let original = sampled(0);
        let permuted = sampled(1);
        let usual = predict(original.clone())?;
        let of_all = self.distance(&usual, &predict(permuted.clone())?).max(f64::MIN_POSITIVE);
        let mut ranking = Vec::new();
        for (index, column) in permuted.iter().enumerate() {
            let mut columns = original.clone();
            columns[index] = column.clone();
            ranking.push((column.name.clone(), self.distance(&usual, &predict(columns)?) / of_all));
        }
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));

        let is_complete_numeric = |input: &Input| input.numeric().is_some() && !input.has_missing();
        let columns = inputs.columns().iter().zip(&self.schema.inputs);
        let numeric: Vec<&Column> =
            columns.filter(|(_, input)| is_complete_numeric(input)).map(|(column, _)| column).collect();
        Ok(PermutationImportance { ranking, dependent: collinear_sets(&numeric, &all.sample(MOST_ROWS, 0)) })
    }

    /// The Euclidean distance between two predictions, with each quantity in units of its training range.
    fn distance(&self, first: &Array2<f64>, second: &Array2<f64>) -> f64 {
        let quantities = self.schema.targets.quantities();
        let mut sum = 0.0;
        for ((row, column), value) in second.indexed_iter() {
            let range =
                quantities.get(column).map_or(1.0, |target| (target.highest - target.lowest).max(1e-300));
            let square = ((value - first[[row, column]]) / range).powi(2);
            if square.is_finite() {
                sum += square;
            }
        }
        sum.sqrt()
    }
}
