//! Rows' outputs beside their targets, as a loss has them.

use ndarray::{Array2, ArrayView1};

use crate::tiles::{Field, Rows, Source};

/// Some rows, each with a model's outputs.
#[derive(Clone, Debug)]
pub struct Cases {
    /// A row for each case.
    pub outputs: Array2<f64>,
    /// The same. A missing target is NaN.
    pub targets: Array2<f64>,
    pub weights: Vec<f64>,
    /// How many of the user's rows each stands for, whatever their weights.
    pub counts: Vec<f64>,
}

/// One of [`Cases`].
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub outputs: ArrayView1<'a, f64>,
    pub targets: ArrayView1<'a, f64>,
    pub weight: f64,
    pub count: f64,
}

impl Cases {
    /// At least one of the rows of `source`, whose `outputs` are given row by row. Each stands for one.
    pub fn new(source: &dyn Source, rows: &Rows, outputs: Vec<f64>) -> Self {
        let count = rows.count();
        let read = |field| rows.read(source, field);
        let columns: Vec<Vec<f64>> =
            (0..source.targets()).map(|target| read(Field::Target(target))).collect();
        Self {
            outputs: Array2::from_shape_vec((count, outputs.len() / count), outputs)
                .expect("each row has outputs"),
            targets: Array2::from_shape_fn((count, columns.len()), |(row, target)| columns[target][row]),
            weights: read(Field::Weight),
            counts: vec![1.0; count],
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Case<'_>> {
        (0..self.weights.len()).map(|row| Case {
            outputs: self.outputs.row(row),
            targets: self.targets.row(row),
            weight: self.weights[row],
            count: self.counts[row],
        })
    }

    /// The mean of `error` over the user's rows that have this target; `None` if it is not finite. Weights are left
    /// out, as they are of the training and test errors that an estimate stands beside.
    pub fn mean_error(&self, target: usize, error: impl Fn(Case) -> f64) -> Option<f64> {
        let mut sum = 0.0;
        let mut count = 0.0;
        for case in self.iter().filter(|case| !case.targets[target].is_nan()) {
            sum += case.count * error(case);
            count += case.count;
        }
        let mean = sum / count;
        if mean.is_finite() { Some(mean) } else { None }
    }

    /// The errors of a classifier: the share of rows that are not correct.
    pub fn error_rate(&self, is_correct: impl Fn(Case) -> bool) -> Vec<Option<f64>> {
        vec![self.mean_error(0, |case| f64::from(!is_correct(case)))]
    }
}

#[cfg(test)]
impl Cases {
    /// One case for each pair of outputs and targets, each with a weight of 1.
    pub fn listed<const OUTPUTS: usize, const TARGETS: usize>(
        cases: &[([f64; OUTPUTS], [f64; TARGETS])],
    ) -> Self {
        Self {
            outputs: Array2::from_shape_fn((cases.len(), OUTPUTS), |(row, output)| cases[row].0[output]),
            targets: Array2::from_shape_fn((cases.len(), TARGETS), |(row, target)| cases[row].1[target]),
            weights: vec![1.0; cases.len()],
            counts: vec![1.0; cases.len()],
        }
    }
}
