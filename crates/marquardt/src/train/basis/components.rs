//! Groups of targets that share a kernel.
//!
//! A few targets have one each. Many targets, such as the points of a curve, are turned into their principal components,
//! of which there are often far fewer. The larger ones are smoother and less noisy, so they are grouped by size.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};

use super::Samples;
use crate::policy::BasisPolicy;

/// Some directions among the targets.
pub struct Components {
    /// The targets that they are made of.
    targets: Vec<usize>,
    /// Those targets × the directions, which are orthonormal.
    directions: Mat<f64>,
    /// All targets' count.
    width: usize,
}

/// On one thread, so that the result has the same bits on any number.
pub(super) fn product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut product = Mat::zeros(left.nrows(), right.ncols());
    matmul(product.as_mut(), Accum::Replace, left, right, 1.0, Par::Seq);
    product
}

impl Components {
    /// None if no target varies, or if too few rows have them all.
    pub fn of(samples: &Samples, policy: &BasisPolicy) -> Vec<Self> {
        let width = samples.targets.ncols();
        // A constant target is all zeros, and the network's zero weights give it exactly.
        let varies =
            |&target: &usize| samples.targets.col_as_slice(target).iter().any(|value| value.abs() > 0.0);
        let targets: Vec<usize> = (0..width).filter(varies).collect();
        if targets.len() <= policy.most_kernels {
            let alone = |target| Self { targets: vec![target], directions: Mat::identity(1, 1), width };
            return targets.into_iter().map(alone).collect();
        }
        let complete = samples.select(&samples.complete_in(&targets), &targets);
        if complete.count() < Samples::FEWEST {
            return Vec::new();
        }
        let Ok(decomposed) = complete.targets.thin_svd() else { return Vec::new() };
        let sizes = decomposed.S().column_vector();
        let rank = sizes.iter().filter(|&&size| size > policy.least_component * sizes[0]).count();
        let mut groups = Vec::new();
        let mut first = 0;
        for &size in policy.component_groups.iter().chain([&rank]) {
            let count = size.min(rank - first);
            if count > 0 {
                let directions = decomposed.V().subcols(first, count).to_owned();
                groups.push(Self { targets: targets.clone(), directions, width });
            }
            first += count;
        }
        groups
    }

    /// The places of the rows that have all its targets.
    pub fn complete_rows(&self, samples: &Samples) -> Vec<usize> {
        samples.complete_in(&self.targets)
    }

    /// Those rows, with its components in place of those.
    pub fn project(&self, samples: &Samples) -> Samples {
        let complete = samples.select(&self.complete_rows(samples), &self.targets);
        Samples { targets: product(complete.targets.as_ref(), self.directions.as_ref()), ..complete }
    }

    /// Turns a matrix with a column for each component into one with a column for each target.
    pub fn restore(&self, matrix: MatRef<f64>) -> Mat<f64> {
        let narrow = product(matrix, self.directions.transpose());
        let mut wide = Mat::zeros(matrix.nrows(), self.width);
        for (&target, column) in self.targets.iter().zip(narrow.col_iter()) {
            wide.col_mut(target).copy_from(column);
        }
        wide
    }

    /// The variance in each target, if the components have these and are independent.
    pub fn spread(&self, variances: &[f64]) -> Vec<f64> {
        let mut spread = vec![0.0; self.width];
        for (&target, loadings) in self.targets.iter().zip(self.directions.row_iter()) {
            spread[target] =
                loadings.iter().zip(variances).map(|(loading, variance)| loading * loading * variance).sum();
        }
        spread
    }

    /// The variance in the user's units that one of the first component stands for.
    pub fn variance_in(&self, target_variances: &[f64]) -> f64 {
        self.spread(&[1.0]).iter().zip(target_variances).map(|(share, variance)| share * variance).sum()
    }
}
