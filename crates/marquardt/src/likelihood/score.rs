//! How well a model does on rows whose answers are known.

use std::collections::HashMap;

use ndarray::Array2;
use serde::Serialize;

use crate::data::{Classes, Match, Table};
use crate::stats::{argmax, mean};
use crate::tiles::Rows;

/// How many of the worst rows a score names.
const WORST_ROWS: usize = 3;

/// A model's errors on some rows. Rows without a target or without any input are left out, and the others
/// count equally.
#[derive(Clone, Debug)]
pub enum Score {
    /// One for each target.
    Quantities(Vec<QuantityScore>),
    /// For a classifier.
    Classes(ClassScore),
}

/// The errors of one target, in its own units. An error is the prediction less the true value.
#[derive(Clone, Debug)]
pub struct QuantityScore {
    /// The target's name.
    pub name: String,
    /// Rows that have this target. If none has, the figures are NaN.
    pub rows: usize,
    /// Root mean squared error.
    pub rmse: f64,
    /// Mean absolute error.
    pub mae: f64,
    /// The share of the variance that is explained; NaN if the target is constant.
    pub r2: f64,
    /// Mean error.
    pub bias: f64,
    /// The size that 95% of the errors do not exceed.
    pub p95: f64,
    /// The size of the largest error.
    pub largest: f64,
    /// The rows with the largest errors, the worst first.
    pub worst: Vec<WorstRow>,
}

/// A row that was predicted badly.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct WorstRow {
    /// Its line in the file, or its index in the array.
    pub line: usize,
    /// The true value.
    pub actual: f64,
    /// The prediction.
    pub predicted: f64,
}

/// A classifier's results.
#[derive(Clone, Debug, Serialize)]
pub struct ClassScore {
    /// Rows that have a class.
    pub rows: usize,
    /// The share of them classified correctly; with the one-output coding, by the 40-20-40 rule.
    pub accuracy: f64,
    /// Mean log-loss over the rows whose class the model knows; NaN unless it gives logits.
    pub log_loss: f64,
    /// The model's classes, and then any others that the rows have.
    pub classes: Vec<String>,
    /// Counts, with a row for each true class and a column for each class that the model can give.
    pub confusion: Vec<Vec<usize>>,
}

/// A model's predictions beside the true values.
pub struct Scored<'a> {
    /// The target columns, as the schema gives them.
    pub actual: &'a Table<'a>,
    pub rows: &'a Rows,
    /// A row for each of `rows`.
    pub predicted: Array2<f64>,
    /// Computes the same before the link, for a likelihood whose score needs that.
    pub outputs: &'a dyn Fn() -> Array2<f64>,
}

impl Scored<'_> {
    /// The score of a target that is a number, and has the same column in the prediction.
    pub fn quantity(&self, target: usize) -> QuantityScore {
        let column = &self.actual.columns()[target];
        let case = |(row, &predicted)| WorstRow {
            line: self.actual.line(row),
            actual: column.number(row),
            predicted,
        };
        let cases = self.rows.iter().zip(self.predicted.column(target)).map(case);
        let mut cases: Vec<WorstRow> = cases.filter(|case| !case.actual.is_nan()).collect();
        let error = |case: &WorstRow| case.predicted - case.actual;
        cases.sort_by(|a, b| error(b).abs().total_cmp(&error(a).abs()));
        let size_at = |rank: usize| cases.get(rank).map_or(f64::NAN, |case| error(case).abs());
        let mse = mean(cases.iter().map(|case| error(case).powi(2)));
        let center = mean(cases.iter().map(|case| case.actual));
        let variance = mean(cases.iter().map(|case| (case.actual - center).powi(2)));
        let varies = cases.iter().any(|case| case.actual != cases[0].actual);
        QuantityScore {
            name: column.name.clone(),
            rows: cases.len(),
            rmse: mse.sqrt(),
            mae: mean(cases.iter().map(|case| error(case).abs())),
            r2: if varies { 1.0 - mse / variance } else { f64::NAN },
            bias: mean(cases.iter().map(error)),
            p95: size_at(cases.len() / 20),
            largest: size_at(0),
            worst: cases.iter().take(WORST_ROWS).copied().collect(),
        }
    }

    /// The score of the one target column, whose predictions are probabilities of these classes.
    pub fn classes(&self, classes: &Classes) -> ClassScore {
        let column = &self.actual.columns()[0];
        let index = classes.index();
        let known = classes.labels.len();
        let mut labels = classes.labels.clone();
        let mut confusion = vec![vec![0; known]; known];
        let mut class_of_cell = HashMap::new();
        let mut losses = Vec::new();
        for (row, probabilities) in self.rows.iter().zip(self.predicted.rows()) {
            let actual = *class_of_cell.entry(column.key(row)).or_insert_with(|| {
                if let Match::Label(class) = index.find_cell(column, row) {
                    return class;
                }
                labels.push(column.label(row).unwrap_or_default().into_owned());
                confusion.push(vec![0; known]);
                labels.len() - 1
            });
            confusion[actual][argmax(probabilities)] += 1;
            if let Some(probability) = probabilities.get(actual) {
                losses.push(-probability.ln());
            }
        }
        let correct: usize = (0..known).map(|class| confusion[class][class]).sum();
        ClassScore {
            rows: self.rows.count(),
            accuracy: correct as f64 / self.rows.count() as f64,
            log_loss: mean(losses),
            classes: labels,
            confusion,
        }
    }
}
