//! The evidence of the Laplace kernel exp(−Σ w·|Δ|), as a function of its *rates* w and its nugget.
//!
//! It is summed over blocks of rows as if those were independent, so its cost grows only in proportion to the rows.

use faer::Mat;

use super::Samples;
use super::process::Process;
use crate::network::{Basis, Bump};
use crate::optimize::{Objective, Value};
use crate::parallel;
use crate::policy::RoughPolicy;
use crate::simd::vectorized;
use crate::simd::vectors::dot;
use crate::stats::mean;

/// The objective. Its variables are the logarithms of each group's rate, and then of the nugget.
pub(super) struct RoughEvidence<'a> {
    blocks: Vec<Samples>,
    /// For each feature, its group. A category's levels share one.
    groups: Vec<usize>,
    /// Each feature's mean distance between two rows.
    pub spreads: Vec<f64>,
    policy: &'a RoughPolicy,
}

impl<'a> RoughEvidence<'a> {
    /// `groups` are numbered from 0, in order. `None` if the features or the targets never vary.
    pub fn new(samples: &Samples, groups: Vec<usize>, policy: &'a RoughPolicy) -> Option<Self> {
        let count = samples.count().div_ceil(policy.block_rows);
        let targets = Vec::from_iter(0..samples.targets.ncols());
        let block =
            |first| samples.select(&Vec::from_iter((first..samples.count()).step_by(count)), &targets);
        let varies = |block: &Samples| block.targets.row_iter().any(|row| row != block.targets.row(0));
        let blocks: Vec<Samples> = (0..count).map(block).filter(varies).collect();
        let spread = |feature| mean_distance(samples.features.col_as_slice(feature));
        let spreads: Vec<f64> = (0..groups.len()).map(spread).collect();
        if blocks.is_empty() || spreads.iter().all(|&spread| spread == 0.0) {
            return None;
        }
        Some(Self { blocks, groups, spreads, policy })
    }

    /// The logarithm of the rate at which two rows are usually a distance of 1 apart.
    fn usual_log_rate(&self) -> f64 {
        -self.spreads.iter().sum::<f64>().ln()
    }

    pub fn start(&self) -> Vec<f64> {
        let groups = self.groups.last().map_or(0, |last| last + 1);
        [vec![self.usual_log_rate(); groups], vec![self.policy.first_log_nugget]].concat()
    }

    /// The kernel, with no centers, and its nugget.
    pub fn kernel(&self, variables: &[f64]) -> (Basis, f64) {
        let basis = Basis {
            bump: Bump::Laplace,
            features: (0..self.groups.len()).collect(),
            lengths: self.groups.iter().map(|&group| (-variables[group]).exp()).collect(),
            amplitudes: vec![1.0; self.groups.len()],
            centers: Vec::new(),
        };
        (basis, variables[variables.len() - 1].exp() + self.policy.least_nugget)
    }

    /// One block's objective, with its derivative by each feature's rate and then by the nugget.
    fn of_block(block: &Samples, basis: &Basis, nugget: f64) -> Option<(f64, Vec<f64>)> {
        let count = block.count();
        let from_row = |feature: usize, row: usize| &block.features.col_as_slice(feature)[row..];
        let mut kernel = Mat::zeros(count, count);
        for row in 0..count {
            let center = Vec::from_iter(block.features.row(row).iter().copied());
            let values = &mut kernel.col_as_slice_mut(row)[row..];
            basis.write_unit(&center, |feature| from_row(feature, row), values);
            for value in values {
                *value += 1.0;
            }
        }
        let mut covariance = kernel.clone();
        for (row, weight) in block.weights.iter().enumerate() {
            covariance[(row, row)] += nugget / weight;
        }
        let process = Process::new(covariance, &block.targets)?;
        let derivative = process.derivative();

        let mut slopes = Vec::new();
        let mut by_distances = kernel;
        for row in 0..count {
            // Each pair of rows stands twice in the matrix.
            for (entry, by_entry) in
                by_distances.col_as_slice_mut(row).iter_mut().zip(derivative.col_as_slice(row))
            {
                *entry *= -2.0 * by_entry;
            }
        }
        let mut sums = vec![0.0; count];
        for feature in 0..basis.inputs() {
            sums.fill(0.0);
            vectorized!(_ => for row in 0..count {
                let values = from_row(feature, row);
                let pairs = values.iter().zip(&by_distances.col_as_slice(row)[row..]);
                for (sum, (value, by_distance)) in sums[row..].iter_mut().zip(pairs) {
                    *sum += (value - values[0]).abs() * by_distance;
                }
            });
            slopes.push(sums.iter().sum());
        }
        let inverse_weights = Vec::from_iter(block.weights.iter().map(|weight| weight.recip()));
        let diagonal = Vec::from_iter((0..count).map(|row| derivative[(row, row)]));
        slopes.push(dot(&diagonal, &inverse_weights));
        Some((process.objective, slopes))
    }
}

impl Objective for RoughEvidence<'_> {
    fn gradient(&self, variables: &[f64], gradient: &mut [f64]) -> Value {
        let (basis, nugget) = self.kernel(variables);
        let last = variables.len() - 1;
        let mut objective = 0.0;
        gradient.fill(0.0);
        for part in
            parallel::map(self.blocks.len(), |index| Self::of_block(&self.blocks[index], &basis, nugget))
        {
            let Some((value, slopes)) = part else { return f64::NAN.into() };
            objective += value;
            for ((&group, slope), length) in self.groups.iter().zip(&slopes).zip(&basis.lengths) {
                gradient[group] += slope / length;
            }
            gradient[last] += slopes[self.groups.len()] * variables[last].exp();
        }
        let deviation = self.policy.log_rate_deviation;
        let usual = self.usual_log_rate();
        for (slope, variable) in gradient.iter_mut().zip(&variables[..last]) {
            let distance = (variable - usual) / deviation;
            objective += 0.5 * distance * distance;
            *slope += distance / deviation;
        }
        objective.into()
    }
}

/// The mean distance between two of these values. In order, value i of n lies above i others and below the rest.
fn mean_distance(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let last = (sorted.len() - 1) as f64;
    2.0 * mean(
        sorted.iter().enumerate().map(|(rank, value)| (value - sorted[0]) * (2.0 * rank as f64 - last)),
    ) / last
}
