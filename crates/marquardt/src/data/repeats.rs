//! Finds rows that are listed more than once. A copy is no new evidence, and must not vouch for itself.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

use super::{Column, Dataset};
use crate::tiles::Rows;

impl<'a> Dataset<'a> {
    /// The dataset with each repeated row's weight moved to its first listing, and all weights scaled
    /// to sum to the number of independent observations; and the rows that remain.
    pub(crate) fn without_repeats(&self, rows: &Rows) -> (Self, Rows) {
        let cells = |row: usize| {
            let columns = self.inputs.columns().iter().chain(self.targets.columns());
            columns.map(move |column| (column.number(row) + 0.0).to_bits())
        };
        let (mut weights, mut listings) = (vec![0.0; self.inputs.rows()], vec![0; self.inputs.rows()]);
        let mut firsts = HashMap::with_capacity(rows.count());
        for row in rows.iter() {
            let mut hasher = DefaultHasher::new();
            cells(row).for_each(|bits| hasher.write_u64(bits));
            let first = *firsts.entry(hasher.finish()).or_insert(row);
            let first = if first == row || cells(first).eq(cells(row)) { first } else { row };
            weights[first] += self.weight(row);
            listings[first] += 1;
        }
        let kept: Rows = rows.iter().filter(|&row| listings[row] > 0).collect();
        // Where nearly all rows repeat, the columns have few values, and repeats are true observations.
        let listed =
            rows.count() / listings.iter().fold(0, |common, &count| greatest_common_divisor(common, count));
        let observations = if listed > 4 * kept.count() { listed } else { kept.count() };
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight = *weight * observations as f64 / total);
        (Self { weights: Some(Column::numbers("weight", weights)), ..self.clone() }, kept)
    }
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
