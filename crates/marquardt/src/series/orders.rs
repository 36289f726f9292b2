//! Linear models of one step ahead, by which lags are chosen and from which training starts.

use std::ops::Range;

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

use super::records::{Records, cut, steps};
use crate::model::{Series, Tap};

/// Steps that a linear fit uses.
const SAMPLE_STEPS: usize = 20_000;
/// The longest lag that is tried, and the steps that there must be for each tap.
const LONGEST: usize = 26;
const STEPS_PER_TAP: usize = 8;
/// The share of the one-step variance that an input of the same moment must bring it down to. Short of
/// that, it is more likely to have moved with the output than to have moved it.
const AT_ONCE: f64 = 0.25;

/// The products of the constant 1, some taps and the outputs with each other.
pub struct Products {
    taps: Vec<Tap>,
    sums: Mat<f64>,
    count: f64,
}

impl Products {
    pub fn new(records: &Records, taps: &[Tap], stretches: &[Range<usize>]) -> Self {
        let rows: Vec<usize> = cut(stretches, 100, SAMPLE_STEPS).into_iter().flatten().collect();
        let outputs = (0..records.outputs.len()).map(|column| Tap { is_output: true, column, lag: 0 });
        let all: Vec<Tap> = taps.iter().copied().chain(outputs).collect();
        let values = Mat::from_fn(rows.len(), 1 + all.len(), |at, term| {
            if term == 0 { 1.0 } else { records.value(all[term - 1], rows[at]) }
        });
        Self { taps: taps.to_vec(), sums: values.transpose() * &values, count: rows.len() as f64 }
    }

    /// The least-squares weights on the taps that `keep` accepts, as a layer holds them; and the sum over
    /// the outputs of the logarithm of the variance that is left.
    pub fn fit(&self, keep: impl Fn(&Tap) -> bool) -> (Vec<f64>, f64) {
        let terms: Vec<usize> =
            [0].into_iter().chain((1..=self.taps.len()).filter(|&term| keep(&self.taps[term - 1]))).collect();
        let first = 1 + self.taps.len();
        let outputs = self.sums.ncols() - 1 - self.taps.len();
        let ridge = |i: usize, j: usize| if i == j { 1e-10 * self.count + 1e-300 } else { 0.0 };
        let matrix =
            Mat::from_fn(terms.len(), terms.len(), |i, j| self.sums[(terms[i], terms[j])] + ridge(i, j));
        let sides = Mat::from_fn(terms.len(), outputs, |i, k| self.sums[(terms[i], first + k)]);
        let weights = matrix
            .llt(Side::Lower)
            .map_or_else(|_| Mat::zeros(terms.len(), outputs), |factor| factor.solve(&sides));
        let left = |k: usize| {
            (self.sums[(first + k, first + k)] - weights.col(k).transpose() * sides.col(k)) / self.count
        };
        (
            weights.row_iter().flat_map(|row| row.iter().copied()).collect(),
            (0..outputs).map(|k| left(k).max(1e-9).ln()).sum(),
        )
    }
}

/// The longest lags of outputs and of inputs by Schwarz's criterion, and the first lag of inputs.
pub fn choose(records: &Records) -> (usize, usize, usize) {
    let outputs = records.outputs.len();
    let inputs = records.inputs.len();
    let is_affordable = |&lag: &usize| {
        let left = steps(&records.stretches(lag));
        left >= STEPS_PER_TAP * lag * (outputs + inputs)
            && 4 * left >= 3 * steps(&records.stretches(1))
            && lag * (outputs + inputs) <= 300
    };
    let longest = (2..=LONGEST).take_while(is_affordable).last().unwrap_or(1);
    let all = Series {
        inputs: vec![String::new(); inputs],
        lags: (1..=longest).collect(),
        input_lags: (0..=longest).collect(),
        ..Series::default()
    };
    let products = Products::new(records, &all.taps(outputs), &records.stretches(longest));
    let variance = |own: usize, first: usize, last: usize| {
        products.fit(|tap| if tap.is_output { tap.lag <= own } else { (first..=last).contains(&tap.lag) }).1
    };
    let first = usize::from(
        variance(longest, 0, longest) - variance(longest, 1, longest) > outputs as f64 * AT_ONCE.ln(),
    );
    let criterion = |own, last| {
        products.count * variance(own, first, last)
            + (outputs * (own * outputs + last * inputs)) as f64 * products.count.ln()
    };
    let best = |of: &dyn Fn(usize) -> f64| {
        (1..=longest).map(|lag| (of(lag), lag)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1, |best| best.1)
    };
    let both = best(&|lag| criterion(lag, lag));
    let last = best(&|lag| criterion(both, lag));
    (best(&|lag| criterion(lag, last)), last, first)
}
