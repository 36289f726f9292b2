//! Least-squares models of one step ahead, by which lags are chosen and from which training starts.

use std::ops::Range;

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

use crate::cholesky::add_gram;
use crate::data::{Records, Tap, segments_of};
use crate::parallel::Cancel;

/// A sample is made of runs of this many steps.
const SAMPLE_RUN: usize = 100;
/// Steps whose taps are held at once, which bounds the memory.
const STEPS_AT_ONCE: usize = 1024;
/// Added to the diagonal for each step, so that taps which repeat each other can be solved for.
const RIDGE: f64 = 1e-10;
/// The least variance that a standardised output is taken to have left, below which that ridge decides.
const LEAST_VARIANCE: f64 = 1e-9;

/// The sums of products of the constant 1, some taps and the outputs with each other.
pub struct Products {
    taps: Vec<Tap>,
    /// In the lower triangle.
    sums: Mat<f64>,
    pub steps: f64,
}

pub struct LinearFit {
    /// As a layer holds them.
    pub weights: Vec<f64>,
    /// The sum over the outputs of the logarithm of the variance that is left.
    pub log_variance: f64,
}

impl Products {
    /// Over a sample of at most so many `steps`, or as many of those as come before cancellation.
    pub fn new(
        records: &Records,
        taps: &[Tap],
        stretches: &[Range<usize>],
        steps: usize,
        cancel: &Cancel,
    ) -> Self {
        let rows: Vec<usize> = segments_of(stretches, SAMPLE_RUN, steps).into_iter().flatten().collect();
        let outputs = (0..records.outputs.len()).map(|column| Tap { is_output: true, column, lag: 0 });
        let all: Vec<Tap> = taps.iter().copied().chain(outputs).collect();
        let terms = 1 + all.len();
        let mut sums = Mat::zeros(terms, terms);
        let mut steps = 0.0;
        for rows in rows.chunks(STEPS_AT_ONCE) {
            let values = Mat::from_fn(rows.len(), terms, |at, term| {
                if term == 0 { 1.0 } else { records.value(all[term - 1], rows[at]) }
            });
            steps += add_gram(&mut sums, values.as_ref(), cancel) as f64;
            if cancel.is_cancelled() {
                break;
            }
        }
        Self { taps: taps.to_vec(), sums, steps }
    }

    /// Solves the normal equations of the constant and the taps that `keep` accepts. If those have no solution, as with
    /// no steps, the weights are zero.
    pub fn fit(&self, keep: impl Fn(&Tap) -> bool) -> LinearFit {
        let kept = (1..=self.taps.len()).filter(|&term| keep(&self.taps[term - 1]));
        let terms: Vec<usize> = [0].into_iter().chain(kept).collect();
        let first_output = 1 + self.taps.len();
        let outputs = self.sums.ncols() - first_output;
        let mut matrix = Mat::from_fn(terms.len(), terms.len(), |i, j| self.sums[(terms[i], terms[j])]);
        for index in 0..terms.len() {
            matrix[(index, index)] += RIDGE * self.steps;
        }
        let sides = Mat::from_fn(terms.len(), outputs, |i, k| self.sums[(first_output + k, terms[i])]);
        let weights = match matrix.llt(Side::Lower) {
            Ok(factor) => factor.solve(&sides),
            Err(_) => Mat::zeros(terms.len(), outputs),
        };
        let variance_left = |k: usize| {
            let explained = weights.col(k).transpose() * sides.col(k);
            (self.sums[(first_output + k, first_output + k)] - explained) / self.steps
        };
        LinearFit {
            weights: weights.row_iter().flat_map(|row| row.iter().copied()).collect(),
            log_variance: (0..outputs).map(|k| variance_left(k).max(LEAST_VARIANCE).ln()).sum(),
        }
    }
}
