//! How well a model does on rows whose answers are known.

use ndarray::{Array2, ArrayView1};
use serde::Serialize;

use super::predict::argmax;
use super::{Model, correct_rows};
use crate::data::{Classes, Coding, Column, Dataset, Encoded, Match, Table, Targets};
use crate::error::Result;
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

impl Model {
    /// The model's errors on a table that holds both its inputs and its targets.
    pub fn test(&self, table: &Table) -> Result<Score> {
        self.score(&Dataset::new(table.clone(), table.clone()))
    }

    /// The model's errors on a dataset.
    pub fn score(&self, data: &Dataset) -> Result<Score> {
        let (data, rows) = self.schema.align(data)?;
        let Dataset { inputs, targets, .. } = &data;
        let predictions = self.evaluate(inputs, &rows, false)?.values;
        Ok(match &self.schema.targets {
            Targets::Classes(classes) => {
                let mut score = score_classes(classes, &targets.columns()[0], &rows, &predictions);
                if classes.coding == Coding::OneOutput {
                    score.accuracy = self.within_margin(classes, &data, &rows)? as f64 / rows.count() as f64;
                }
                Score::Classes(score)
            }
            Targets::Quantities(_) => {
                let pairs = targets.columns().iter().zip(predictions.columns());
                Score::Quantities(
                    pairs
                        .map(|(column, predicted)| score_quantity(targets, column, &rows, predicted))
                        .collect(),
                )
            }
        })
    }

    /// The rows whose one output is near enough to their class's level: being nearest is not enough.
    fn within_margin(&self, classes: &Classes, data: &Dataset, rows: &Rows) -> Result<usize> {
        let column = &data.targets.columns()[0];
        let network = &self.networks[0];
        let index = classes.index();
        let known = rows.filter(|row| matches!(index.find_cell(column, row), Match::Label(_)));
        let source = Encoded::new(&self.schema, data, &known)?;
        Ok(correct_rows(&network.shape, &network.weights, classes, &source, &known))
    }
}

fn score_quantity(table: &Table, column: &Column, rows: &Rows, predicted: ArrayView1<f64>) -> QuantityScore {
    let case = |(row, &predicted)| WorstRow { line: table.line(row), actual: column.number(row), predicted };
    let mut cases: Vec<WorstRow> =
        rows.iter().zip(predicted).map(case).filter(|case| !case.actual.is_nan()).collect();
    let error = |case: &WorstRow| case.predicted - case.actual;
    cases.sort_by(|a, b| error(b).abs().total_cmp(&error(a).abs()));
    let mean = |of: &dyn Fn(&WorstRow) -> f64| cases.iter().map(of).sum::<f64>() / cases.len() as f64;
    let size_at = |rank: usize| cases.get(rank).map_or(f64::NAN, |case| error(case).abs());
    let center = mean(&|case| case.actual);
    let mse = mean(&|case| error(case).powi(2));
    let varies = cases.iter().any(|case| case.actual != cases[0].actual);
    QuantityScore {
        name: column.name.clone(),
        rows: cases.len(),
        rmse: mse.sqrt(),
        mae: mean(&|case| error(case).abs()),
        r2: if varies { 1.0 - mse / mean(&|case| (case.actual - center).powi(2)) } else { f64::NAN },
        bias: mean(&error),
        p95: size_at(cases.len() / 20),
        largest: size_at(0),
        worst: cases.iter().take(WORST_ROWS).copied().collect(),
    }
}

fn score_classes(classes: &Classes, column: &Column, rows: &Rows, probabilities: &Array2<f64>) -> ClassScore {
    let mut labels = classes.labels.clone();
    let known = classes.labels.len();
    let index = classes.index();
    let mut confusion = vec![vec![0; known]; known];
    let mut indices = std::collections::HashMap::new();
    let mut losses = Vec::new();
    for (row, probabilities) in rows.iter().zip(probabilities.rows()) {
        let actual = *indices.entry(column.key(row)).or_insert_with(|| {
            if let Match::Label(class) = index.find_cell(column, row) {
                return class;
            }
            labels.push(column.label(row).unwrap_or_default().into_owned());
            confusion.push(vec![0; known]);
            labels.len() - 1
        });
        confusion[actual][argmax(probabilities)] += 1;
        losses.extend(probabilities.get(actual).map(|probability| -probability.ln()));
    }
    ClassScore {
        rows: rows.count(),
        accuracy: (0..known).map(|class| confusion[class][class]).sum::<usize>() as f64 / rows.count() as f64,
        log_loss: if classes.coding == Coding::Logits {
            losses.iter().sum::<f64>() / losses.len() as f64
        } else {
            f64::NAN
        },
        classes: labels,
        confusion,
    }
}
