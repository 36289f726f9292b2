//! Finds rows that are listed more than once. A copy is no new evidence, and must not vouch for itself.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

use super::{Column, Dataset};
use crate::tiles::Rows;

impl<'a> Dataset<'a> {
    /// The dataset with each copy's weight moved to the row that it copies, and all weights scaled
    /// to a mean of 1; the rows that remain; and how many of the given rows each stands for.
    pub(crate) fn without_repeats(&self, rows: &Rows) -> (Self, Rows, Column<'static>) {
        let columns =
            self.inputs.columns().iter().chain(self.targets.columns()).chain(&self.groups).chain(&self.time);
        let originals = first_equals(&columns.cloned().collect::<Vec<_>>(), rows);
        let mut weights = vec![0.0; self.inputs.rows()];
        let mut listings = vec![0; self.inputs.rows()];
        for (row, &first) in rows.iter().zip(&originals) {
            weights[first] += self.weight(row);
            listings[first] += 1;
        }
        let distinct = listings.iter().filter(|&&count| count > 0).count();
        let copies = listings.iter().fold(0, |common, &count| greatest_common_divisor(common, count));
        // Where nearly all rows repeat, the columns have few values, and repeats are true observations.
        // They stay apart, or a fold would hold all the rows of one kind and training none.
        let apart = rows.count() / copies > 4 * distinct;
        let mut seen = vec![0; listings.len()];
        let mut shares = vec![0.0; listings.len()];
        let mut kept = Vec::new();
        let mut counts = vec![0.0; listings.len()];
        for (row, first) in rows.iter().zip(originals) {
            let observations = if apart { listings[first] / copies } else { 1 };
            seen[first] += 1;
            if seen[first] <= observations {
                shares[row] = weights[first] / observations as f64;
                counts[row] = listings[first] as f64 / observations as f64;
                kept.push(row);
            }
        }
        let total = shares.iter().sum::<f64>();
        let count = kept.len() as f64;
        shares.iter_mut().for_each(|share| *share = *share * count / total);
        (
            Self { weights: Some(Column::numbers("weight", shares)), ..self.clone() },
            kept.into_iter().collect(),
            Column::numbers("count", counts),
        )
    }
}

/// For each of `rows`, the first that has the same cells.
pub(crate) fn first_equals(columns: &[Column], rows: &Rows) -> Vec<usize> {
    let cells = |row: usize| columns.iter().map(move |column| column.key(row).unwrap_or(u64::MAX));
    let mut firsts = HashMap::with_capacity(rows.count());
    let first_equal = |row| {
        let mut hasher = DefaultHasher::new();
        cells(row).for_each(|bits| hasher.write_u64(bits));
        let first = *firsts.entry(hasher.finish()).or_insert(row);
        if first == row || cells(first).eq(cells(row)) { first } else { row }
    };
    rows.iter().map(first_equal).collect()
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
