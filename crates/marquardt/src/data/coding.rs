//! How a network's outputs stand for classes.

use ndarray::ArrayView1;

use crate::model::argmax;
use crate::named::named_enum;

/// The part of a logistic output's range that targets are kept to, since it never reaches 0 or 1.
pub const REACHABLE: [f64; 2] = [0.2, 0.8];
/// The share of the step between two levels by which an output may miss its own: the 40 of 40-20-40.
const MARGIN: f64 = 0.4;
/// The targets of the other classes' outputs, and of a row's own.
const CUTOFFS: [f64; 2] = [0.3, 0.7];

named_enum! {
    /// How a network's outputs stand for classes.
    #[derive(Default)]
    pub enum Coding for "class_coding" {
        /// Softmax logits, or for two classes the log-odds of the second.
        #[default]
        Logits = "logits",
        /// Tio's: one output, with the classes at even levels from 0.2 to 0.8.
        OneOutput = "one-output",
        /// Barnard and Cole's: an output for each class, to be above 0.7 for its own and else below 0.3.
        Cutoff = "cutoff",
    }
}

impl Coding {
    /// The network's outputs for this many classes.
    pub(crate) fn outputs(self, classes: usize) -> usize {
        match (self, classes) {
            (Self::OneOutput, _) | (Self::Logits, 2) => 1,
            _ => classes,
        }
    }

    /// The targets that the loss reads in each row.
    pub(crate) fn targets(self, classes: usize) -> usize {
        if self == Self::Cutoff { classes } else { 1 }
    }

    /// Target `index` of a row whose class, from 0, is `class`.
    pub(crate) fn target(self, class: f64, classes: usize, index: usize) -> f64 {
        match self {
            Self::Logits => class,
            Self::OneOutput => REACHABLE[0] + class * step(classes),
            Self::Cutoff => CUTOFFS[usize::from(class == index as f64)],
        }
    }

    /// Whether a row's outputs give the class that its targets stand for.
    pub(crate) fn is_correct(self, outputs: &[f64], targets: &[f64], classes: usize) -> bool {
        let highest = |values| argmax(ArrayView1::from(values));
        match (self, outputs) {
            (Self::OneOutput, _) => (outputs[0] - targets[0]).abs() < MARGIN * step(classes),
            (Self::Cutoff, _) => highest(outputs) == highest(targets),
            (Self::Logits, &[log_odds]) => f64::from(log_odds > 0.0) == targets[0],
            (Self::Logits, _) => highest(outputs) as f64 == targets[0],
        }
    }

    /// Turns a row that begins with logistic outputs into each class's share of 1.
    pub(crate) fn share_out(self, row: &mut [f64]) {
        if self == Self::OneOutput {
            // The two levels on either side of the output share it, by their nearness.
            let place = (row[0].clamp(REACHABLE[0], REACHABLE[1]) - REACHABLE[0]) / step(row.len());
            for (class, share) in row.iter_mut().enumerate() {
                *share = (1.0 - (place - class as f64).abs()).clamp(0.0, 1.0);
            }
        } else {
            row.iter_mut().for_each(|output| *output += f64::MIN_POSITIVE);
            let total: f64 = row.iter().sum();
            row.iter_mut().for_each(|output| *output /= total);
        }
    }
}

fn step(classes: usize) -> f64 {
    (REACHABLE[1] - REACHABLE[0]) / (classes - 1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_output_is_correct_within_two_fifths_of_a_step() {
        let coding = Coding::OneOutput;
        let correct = |output, class| coding.is_correct(&[output], &[coding.target(class, 4, 0)], 4);
        assert!(correct(0.321, 1.0) && correct(0.479, 1.0) && correct(0.879, 3.0));
        assert!(!correct(0.319, 1.0) && !correct(0.481, 1.0) && !correct(0.881, 3.0));
    }
}
