//! A basis-function network with Laplace bumps, for targets that are rough or noisy, and for classes.
//!
//! Classes are fitted by least squares on their indicators, which [`RoughFit::solve`] turns into uncalibrated logits.
//! The nugget is never tiny, so the normal equations are precise enough for the output weights.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::solvers::Solve;
use faer::{Accum, Mat, Par, Side};

use super::components::product;
use super::rough_evidence::RoughEvidence;
use super::samples::{row_of, write_unit};
use super::{Samples, centers};
use crate::model::{Network, Training};
use crate::network::{Activation, Basis, Shape};
use crate::optimize::{Driver, Limits, Solver};
use crate::policy::Policy;
use crate::stop::Stop;
use crate::train::{Budget, Subset};

/// Rows whose units' values are held at once.
const ROWS_AT_ONCE: usize = 512;
/// Added to the kernel between the centers, some of which may all but coincide.
const JITTER: f64 = 1e-6;

/// All that the evidence decides. Output weights can then be solved for on any rows.
pub struct RoughFit {
    /// It has no centers yet.
    basis: Basis,
    nugget: f64,
    training: Training,
}

impl RoughFit {
    /// Chooses among these `features`. `None` if nothing varies in the rows, or if the budget ran out.
    pub fn learn(rows: &Subset, features: &[usize], budget: &Budget, policy: &Policy) -> Option<Self> {
        let policy = &policy.rough;
        let samples = samples_of(&rows.sample(policy.evidence_rows), features);
        if samples.count() < Samples::FEWEST {
            return None;
        }
        let evidence = RoughEvidence::new(&samples, groups(rows, features), policy)?;
        let limits = Limits {
            max_iter: policy.iterations.min(budget.limits.max_iter),
            max_time: budget.limits.max_time,
            ..Limits::default()
        };
        let driver =
            Driver::new(limits).started_at(budget.clock.started).cancel_on(budget.clock.cancel.clone());
        let outcome = driver.minimize(&evidence, Solver::Lbfgs, &evidence.start()).ok()?;
        if matches!(outcome.stop, Stop::Cancelled | Stop::MaxTime { .. }) {
            return None;
        }
        let (all, nugget) = evidence.kernel(&outcome.weights);
        let kept = relevant(&all.lengths, &evidence.spreads, policy.ignored_distance);
        let basis = Basis {
            features: kept.iter().map(|&index| features[index]).collect(),
            lengths: kept.iter().map(|&index| all.lengths[index]).collect(),
            amplitudes: vec![1.0; kept.len()],
            ..all
        };
        let training = Training::new(Solver::Lbfgs.name(), nugget, Stop::Effort, outcome.history);
        Some(Self { basis, nugget, training })
    }

    /// With Φ the constant 1 and the units' values, and K the kernel between the centers, the weights solve
    /// (ΦᵀWΦ + g·K)·w = ΦᵀWy. `None` if no row has all its targets, or if the budget ran out.
    pub fn solve(&self, rows: &Subset, seed: u64, budget: &Budget, policy: &Policy) -> Option<Network> {
        let samples = samples_of(&rows.sample(policy.rough.solved_rows), &self.basis.features);
        if samples.count() == 0 {
            return None;
        }
        let outputs = samples.targets.ncols();
        let most = policy.rough.most_centers.min(policy.sizes.most_weights / (self.basis.inputs() + outputs));
        let neighbourhood = samples.thinned(2 * policy.rough.most_centers);
        let centers = centers::pool(&neighbourhood, &self.basis, most.max(1), seed, &policy.basis);
        let size = 1 + centers.nrows();

        let mut matrix = Mat::zeros(size, size);
        let between_centers = self.terms(&centers, &centers);
        for column in 1..size {
            for row in column..size {
                matrix[(row, column)] = self.nugget * (1.0 + between_centers[(row - 1, column)]);
            }
            matrix[(column, column)] += JITTER;
        }
        let mut right_side = Mat::zeros(size, outputs);
        for first in (0..samples.count()).step_by(ROWS_AT_ONCE) {
            if budget.is_over() {
                return None;
            }
            let count = ROWS_AT_ONCE.min(samples.count() - first);
            let terms = self.terms(&centers, &samples.features.subrows(first, count).to_owned());
            let weighted =
                Mat::from_fn(count, size, |row, term| samples.weights[first + row] * terms[(row, term)]);
            let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
            triangular::matmul(
                &mut matrix,
                lower,
                Accum::Add,
                weighted.transpose(),
                full,
                &terms,
                full,
                1.0,
                Par::Seq,
            );
            right_side += product(weighted.transpose(), samples.targets.subrows(first, count));
        }
        let weights = matrix.llt(Side::Lower).ok()?.solve(&right_side);
        let by_rows = |matrix: &Mat<f64>| matrix.row_iter().flat_map(|row| row.iter().copied()).collect();
        Some(Network {
            bases: vec![Basis { centers: by_rows(&centers), ..self.basis.clone() }],
            rules: Vec::new(),
            shape: Shape::new(centers.nrows(), &[], outputs, Activation::default()),
            weights: by_rows(&weights),
            share: 1.0,
            training: self.training.clone(),
        })
    }

    /// Points × terms, which are the constant 1 and each unit's value.
    fn terms(&self, centers: &Mat<f64>, points: &Mat<f64>) -> Mat<f64> {
        let mut terms = Mat::ones(points.nrows(), 1 + centers.nrows());
        for unit in 0..centers.nrows() {
            write_unit(&self.basis, &row_of(centers, unit), points, terms.col_as_slice_mut(1 + unit));
        }
        terms
    }
}

/// The rows that have all their targets. Classes become indicators, of the second alone if there are two, less the value
/// at which all classes are equally likely.
fn samples_of(rows: &Subset, features: &[usize]) -> Samples {
    let samples = Samples::with_features(rows, features);
    let likelihood = rows.encoded.likelihood;
    let Some(classes) = likelihood.classes() else {
        let targets = Vec::from_iter(0..samples.targets.ncols());
        return samples.select(&samples.complete_in(&targets), &targets);
    };
    let count = classes.labels.len();
    let first = count - likelihood.outputs();
    let indicator =
        |row: usize, output: usize| f64::from(samples.targets[(row, 0)] == (first + output) as f64);
    let targets = Mat::from_fn(samples.count(), likelihood.outputs(), |row, output| {
        indicator(row, output) - 1.0 / count as f64
    });
    Samples { targets, ..samples }
}

/// Each feature's group for the evidence, numbered from 0.
fn groups(rows: &Subset, features: &[usize]) -> Vec<usize> {
    let of_all = rows.encoded.features.ard_groups();
    let runs = features.chunk_by(|&a, &b| of_all[a] == of_all[b]);
    runs.enumerate().flat_map(|(group, run)| vec![group; run.len()]).collect()
}

/// The places of the features, but for the weakest, which together make up the `ignored` share of the usual distance.
fn relevant(lengths: &[f64], spreads: &[f64], ignored: f64) -> Vec<usize> {
    let distance = |index: usize| spreads[index] / lengths[index];
    let mut places = Vec::from_iter(0..lengths.len());
    places.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
    let mut allowance = ignored * places.iter().copied().map(distance).sum::<f64>();
    places.retain(|&index| {
        allowance -= distance(index);
        allowance < 0.0
    });
    places.sort_unstable();
    places
}
