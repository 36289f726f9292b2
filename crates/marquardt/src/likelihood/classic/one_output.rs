//! Tio's (1996) coding: one output, with the classes at even levels from 0.2 to 0.8.

use crate::data::{Classes, Match, Table};
use crate::error::Result;
use crate::likelihood::{Cases, ClassScore, Likelihood, Link, Score, Scored, SquaredLoss};
use crate::loss::Criterion;
use crate::tiles::{Rows, TileRows};

/// The part of a logistic output's range that targets are kept to, since it never reaches 0 or 1.
pub const REACHABLE: [f64; 2] = [0.2, 0.8];
/// The share of the step between two levels by which an output may miss its own: the 40 of 40-20-40.
const MARGIN: f64 = 0.4;

#[derive(Debug)]
pub struct OneOutput(pub Classes);

fn step(classes: usize) -> f64 {
    (REACHABLE[1] - REACHABLE[0]) / (classes - 1) as f64
}

fn level(class: f64, classes: usize) -> f64 {
    REACHABLE[0] + class * step(classes)
}

/// Being nearest to the level is not enough.
fn is_correct(output: f64, level: f64, classes: usize) -> bool {
    (output - level).abs() < MARGIN * step(classes)
}

/// The two levels on either side of the output share a probability of 1, by their nearness.
fn share_between_levels(row: &mut [f64]) {
    let place = (row[0].clamp(REACHABLE[0], REACHABLE[1]) - REACHABLE[0]) / step(row.len());
    for (class, share) in row.iter_mut().enumerate() {
        *share = (1.0 - (place - class as f64).abs()).clamp(0.0, 1.0);
    }
}

impl Likelihood for OneOutput {
    fn outputs(&self) -> usize {
        1
    }

    fn criterion(&self) -> Criterion {
        Criterion::new(SquaredLoss, 1)
    }

    fn target_numbers<'a>(&self, columns: &Table<'a>, rows: &Rows) -> Result<Table<'a>> {
        self.0.numbers(columns, rows)
    }

    fn read_target(&self, numbers: &Table, _: usize, rows: &TileRows, out: &mut [f64]) {
        numbers.columns()[0].read(rows, out);
        for value in out {
            *value = level(*value, self.0.labels.len());
        }
    }

    fn link(&self) -> Link {
        Link::Rule { width: self.0.labels.len(), apply: share_between_levels }
    }

    fn errors(&self, cases: &Cases) -> Vec<Option<f64>> {
        cases.error_rate(|case| is_correct(case.outputs[0], case.targets[0], self.0.labels.len()))
    }

    fn score(&self, scored: &Scored) -> Score {
        let classes = self.0.labels.len();
        let index = self.0.index();
        let mut correct = 0;
        for (row, output) in scored.rows.iter().zip((scored.outputs)()) {
            if let Match::Label(class) = index.find_cell(&scored.actual.columns()[0], row) {
                correct += usize::from(is_correct(output, level(class as f64, classes), classes));
            }
        }
        let accuracy = correct as f64 / scored.rows.count() as f64;
        Score::Classes(ClassScore { accuracy, log_loss: f64::NAN, ..scored.classes(&self.0) })
    }

    fn has_noise(&self) -> bool {
        true
    }

    fn classes(&self) -> Option<&Classes> {
        Some(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_output_is_correct_within_two_fifths_of_a_step() {
        let correct = |output, class| is_correct(output, level(class, 4), 4);
        assert!(correct(0.321, 1.0) && correct(0.479, 1.0) && correct(0.879, 3.0));
        assert!(!correct(0.319, 1.0) && !correct(0.481, 1.0) && !correct(0.881, 3.0));
    }
}
