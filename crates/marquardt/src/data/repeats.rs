//! Rows that are listed more than once. A copy is no new evidence, and must not be used to validate its original.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

use super::{Column, Dataset};
use crate::policy::PreprocessingPolicy;
use crate::tiles::Rows;

/// A dataset's rows once copies are merged.
pub(crate) struct Merged {
    pub rows: Rows,
    /// Each row's weight with those of its copies, scaled to a mean of 1.
    pub weights: Column<'static>,
    /// How many of the given rows each stands for.
    pub counts: Column<'static>,
}

impl Dataset<'_> {
    pub(crate) fn merge_copies(&self, rows: &Rows, policy: &PreprocessingPolicy) -> Merged {
        let length = self.inputs.rows();
        let columns = self.inputs.columns().iter().chain(self.targets.columns());
        let columns: Vec<Column> = columns.chain(&self.groups).chain(&self.time).cloned().collect();
        let originals = first_equals(&columns, rows);
        let mut total_weights = vec![0.0; length];
        let mut listings = vec![0; length];
        for (row, &original) in rows.iter().zip(&originals) {
            total_weights[original] += self.weight(row);
            listings[original] += 1;
        }
        let distinct = listings.iter().filter(|&&count| count > 0).count();
        let table_copies = listings.iter().fold(0, |common, &count| greatest_common_divisor(common, count));
        // Where nearly all rows repeat, the columns have few values, and repeats are true observations.
        // They stay apart, or a fold would hold all the rows of one kind and training none.
        let repeats_are_observations =
            rows.count() / table_copies > policy.repeats_as_observations * distinct;

        let mut seen = vec![0; length];
        let mut kept = Vec::new();
        let mut weights = vec![0.0; length];
        let mut counts = vec![0.0; length];
        for (row, original) in rows.iter().zip(originals) {
            let observations = if repeats_are_observations { listings[original] / table_copies } else { 1 };
            seen[original] += 1;
            if seen[original] <= observations {
                weights[row] = total_weights[original] / observations as f64;
                counts[row] = listings[original] as f64 / observations as f64;
                kept.push(row);
            }
        }
        let total: f64 = weights.iter().sum();
        for weight in &mut weights {
            *weight = *weight * kept.len() as f64 / total;
        }
        Merged {
            rows: kept.into_iter().collect(),
            weights: Column::numbers("weight", weights),
            counts: Column::numbers("count", counts),
        }
    }
}

/// For each of `rows`, the first that has the same cells.
pub(crate) fn first_equals(columns: &[Column], rows: &Rows) -> Vec<usize> {
    let cells = |row: usize| columns.iter().map(move |column| column.key(row).unwrap_or(u64::MAX));
    let mut firsts = HashMap::with_capacity(rows.count());
    let first_equal = |row| {
        let mut hasher = DefaultHasher::new();
        for bits in cells(row) {
            hasher.write_u64(bits);
        }
        let first = *firsts.entry(hasher.finish()).or_insert(row);
        if first == row || cells(first).eq(cells(row)) { first } else { row }
    };
    rows.iter().map(first_equal).collect()
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
