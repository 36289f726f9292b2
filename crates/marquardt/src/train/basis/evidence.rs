//! The exact evidence of a Gaussian process, as a function of its kernel's lengths, amplitudes and noise.
//!
//! With K the kernel between the n rows and W their weights, the targets y have the covariance σ²·C, where
//! C = K + g·W⁻¹ and g is the *nugget*. The mean is integrated out and σ² is at its best, which is restricted maximum
//! likelihood. With P = C⁻¹ − C⁻¹11ᵀC⁻¹/(1ᵀC⁻¹1), minus the logarithm of the evidence is
//!
//! ```text
//! ( (n − 1)·ln(yᵀPy/(n − 1)) + ln|C| + ln(1ᵀC⁻¹1) ) / 2
//! ```
//!
//! and its derivative by C is (P − (n − 1)·PyyᵀP/yᵀPy)/2. Neither changes if u1ᵀ + 1uᵀ is added to K, for any u. So K is
//! made of the units' values, which lack the kernel's 1, and is centred to be positive definite again.
//!
//! Several targets sum their yᵀPy, so that the kernel serves those most that it predicts worst.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Mat, Par};

use super::Samples;
use super::components::product;
use crate::network::{Basis, Bump};
use crate::optimize::{Objective, Value};
use crate::policy::{BasisPolicy, NormalPrior};
use crate::simd::vectorized;
use crate::simd::vectors::{add_scaled, dot};
use crate::stats::mean;

/// The objective. Its variables are the logarithms of the lengths, the logits of the amplitudes, and the logarithm of
/// the nugget.
pub(super) struct KernelEvidence<'a> {
    samples: &'a Samples,
    /// For each feature, its squared difference in each pair of rows: those below the diagonal, column by column.
    differences: Vec<Vec<f64>>,
    pub bump: Bump,
    target_variance: f64,
    policy: &'a BasisPolicy,
}

#[derive(Clone)]
pub(super) struct Covariance {
    pub basis: Basis,
    /// A unit's value, for each pair of rows.
    pairs: Vec<f64>,
    pub scale: f64,
    pub nugget: f64,
}

/// What follows from factoring C.
struct Solved {
    /// Minus the logarithm of the evidence.
    objective: f64,
    /// σ², summed over the targets.
    variance: f64,
    /// The inverse of C's Cholesky factor.
    inverse_factor: Mat<f64>,
    /// Py for each target, and then the v for which P = C⁻¹ − vvᵀ.
    columns: Mat<f64>,
}

/// The rows of each pair.
fn pairs(rows: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..rows).flat_map(move |column| (column + 1..rows).map(move |row| (row, column)))
}

impl<'a> KernelEvidence<'a> {
    pub fn new(samples: &'a Samples, target_variance: f64, policy: &'a BasisPolicy) -> Self {
        let of_feature = |feature: usize| {
            let values = samples.features.col_as_slice(feature);
            pairs(samples.count()).map(|(row, other)| (values[row] - values[other]).powi(2)).collect()
        };
        Self {
            samples,
            differences: (0..samples.features.ncols()).map(of_feature).collect(),
            bump: Bump::Cauchy,
            target_variance,
            policy,
        }
    }

    /// Distances grow as the root of the features' count, so the lengths do too.
    pub fn start(&self, log_length: f64) -> Vec<f64> {
        let features = self.differences.len();
        let log_lengths = vec![log_length + 0.5 * (features as f64).ln(); features];
        [log_lengths, vec![0.0; features], vec![self.policy.first_log_nugget]].concat()
    }

    pub fn covariance(&self, variables: &[f64]) -> Covariance {
        let features = self.differences.len();
        let lengths: Vec<f64> = variables[..features].iter().map(|log| log.exp()).collect();
        let amplitudes: Vec<f64> =
            variables[features..2 * features].iter().map(|logit| 1.0 / (1.0 + (-logit).exp())).collect();
        let mut pairs = vec![0.0; self.differences[0].len()];
        vectorized!(_ => for ((differences, length), &amplitude) in self.differences.iter().zip(&lengths).zip(&amplitudes) {
            let per_squared_length = (length * length).recip();
            for (value, difference) in pairs.iter_mut().zip(differences) {
                *value = self.bump.applied_to(*value, difference * per_squared_length, amplitude);
            }
        });
        let scale = -mean(pairs.iter().copied());
        let nugget = variables[2 * features].exp() + self.policy.least_nugget * scale;
        let basis = Basis { bump: self.bump, lengths, amplitudes, centers: Vec::new() };
        Covariance { basis, pairs, scale, nugget }
    }

    /// Noiseless rows cannot tell one tiny nugget from another, and its prior would leave them looking noisy. So it is
    /// made far smaller if that is no less likely.
    pub fn with_least_noise(&self, covariance: Covariance) -> Covariance {
        let nugget = (self.policy.noiseless_factor * covariance.nugget)
            .max(self.policy.least_nugget * covariance.scale);
        let quiet = Covariance { nugget, ..covariance.clone() };
        let objective = |covariance| self.solve(covariance).map_or(f64::INFINITY, |solved| solved.objective);
        if objective(&quiet) <= objective(&covariance) { quiet } else { covariance }
    }

    /// C's lower triangle.
    fn matrix(&self, covariance: &Covariance) -> Mat<f64> {
        let count = self.samples.count();
        let mut matrix = Mat::zeros(count, count);
        let mut means = vec![0.0; count];
        let mut rest = &covariance.pairs[..];
        for column in 0..count {
            let (values, later) = rest.split_at(count - 1 - column);
            matrix.col_as_slice_mut(column)[column + 1..].copy_from_slice(values);
            means[column] += values.iter().sum::<f64>() / count as f64;
            for (mean, value) in means[column + 1..].iter_mut().zip(values) {
                *mean += value / count as f64;
            }
            rest = later;
        }
        for column in 0..count {
            // The means' own mean is not added back. That leaves a positive constant, which P ignores.
            for (entry, mean) in matrix.col_as_slice_mut(column)[column..].iter_mut().zip(&means[column..]) {
                *entry -= mean + means[column];
            }
            matrix[(column, column)] += covariance.nugget / self.samples.weights[column];
        }
        matrix
    }

    /// `None` if rounding has left C with no factor.
    fn solve(&self, covariance: &Covariance) -> Option<Solved> {
        let count = self.samples.count();
        let freedom = (count - 1) as f64;
        let (inverse_factor, log_determinant) = inverse_factor(self.matrix(covariance))?;
        let ones = product(inverse_factor.as_ref(), Mat::ones(count, 1).as_ref());
        let ones_norm = ones.norm_l2();
        let along_ones: Vec<f64> = ones.col_as_slice(0).iter().map(|entry| entry / ones_norm).collect();

        // Column k is whitened target k without its mean, and the last column is the whitened constant.
        let targets = self.samples.targets.ncols();
        let mut whitened = product(inverse_factor.as_ref(), self.samples.targets.as_ref());
        whitened.resize_with(count, targets + 1, |row, _| along_ones[row]);
        let mut squares = f64::MIN_POSITIVE;
        for target in 0..targets {
            let values = whitened.col_as_slice_mut(target);
            let mean = dot(values, &along_ones);
            add_scaled(values, -mean, &along_ones);
            squares += dot(values, values);
        }
        let variance = squares / freedom;
        Some(Solved {
            objective: 0.5 * (freedom * variance.ln() + log_determinant) + ones_norm.ln(),
            variance,
            columns: product(inverse_factor.transpose(), whitened.as_ref()),
            inverse_factor,
        })
    }

    /// Row i's is (Py)ᵢ/Pᵢᵢ (Dubrule 1983).
    pub fn left_out_residuals(&self, covariance: &Covariance) -> Option<Mat<f64>> {
        let Solved { inverse_factor, columns, .. } = self.solve(covariance)?;
        let (rows, targets) = self.samples.targets.shape();
        let of_row = |row: usize| inverse_factor.col(row).squared_norm_l2() - columns[(row, targets)].powi(2);
        let diagonal: Vec<f64> = (0..rows).map(of_row).collect();
        Some(Mat::from_fn(rows, targets, |row, target| columns[(row, target)] / diagonal[row]))
    }

    /// The value, and its derivative by C in the lower triangle.
    fn likelihood(&self, covariance: &Covariance) -> Option<(Value, Mat<f64>)> {
        let Solved { objective, variance, inverse_factor, columns: solved } = self.solve(covariance)?;
        let (count, targets) = self.samples.targets.shape();
        let factor_of = |column: usize| if column < targets { variance.recip() } else { 1.0 };
        let weighed =
            Mat::from_fn(count, targets + 1, |row, column| factor_of(column) * solved[(row, column)]);
        let mut derivative = Mat::zeros(count, count);
        let lower = BlockStructure::TriangularLower;
        let upper = BlockStructure::TriangularUpper;
        let full = BlockStructure::Rectangular;
        let (transposed, factor) = (inverse_factor.transpose(), inverse_factor.as_ref());
        triangular::matmul(
            &mut derivative,
            lower,
            Accum::Replace,
            transposed,
            upper,
            factor,
            lower,
            0.5,
            Par::Seq,
        );
        triangular::matmul(
            &mut derivative,
            lower,
            Accum::Add,
            &weighed,
            full,
            solved.transpose(),
            full,
            -0.5,
            Par::Seq,
        );

        let residuals = solved.col_as_slice(0).iter().zip(&self.samples.weights);
        let squares = residuals.map(|(solved, weight)| (covariance.nugget * solved).powi(2) / weight);
        Some((Value { objective, loss: self.target_variance * mean(squares) }, derivative))
    }

    /// Carries the `derivative` by C on to the variables.
    fn write_gradient(&self, covariance: &Covariance, derivative: &Mat<f64>, gradient: &mut [f64]) {
        let count = self.samples.count();
        let features = self.differences.len();
        let by_nugget: f64 = (0..count).map(|row| derivative[(row, row)] / self.samples.weights[row]).sum();
        let floor = self.policy.least_nugget;
        gradient[2 * features] = by_nugget * (covariance.nugget - floor * covariance.scale);

        // By the logarithm of each pair's kernel, which stands twice in C and also moves the nugget's floor.
        let through_floor = by_nugget * floor / covariance.pairs.len() as f64;
        let mut by_pairs = Vec::with_capacity(covariance.pairs.len());
        for column in 0..count {
            by_pairs.extend_from_slice(&derivative.col_as_slice(column)[column + 1..]);
        }
        for (by_pair, value) in by_pairs.iter_mut().zip(&covariance.pairs) {
            *by_pair = (2.0 * *by_pair - through_floor) * (1.0 + value);
        }

        let mut through_length = vec![0.0; by_pairs.len()];
        let mut through_amplitude = vec![0.0; by_pairs.len()];
        let Basis { bump, lengths, amplitudes, .. } = &covariance.basis;
        for (feature, differences) in self.differences.iter().enumerate() {
            let per_squared_length = lengths[feature].powi(-2);
            let amplitude = amplitudes[feature];
            // With q = u², the logarithm of a bump b has the derivative 2a·q·F′/b by that of the length, and
            // −a(1 − a)·F/b by the amplitude's logit.
            let outputs = through_length.iter_mut().zip(&mut through_amplitude);
            vectorized!(_ => for ((by_length, by_amplitude), difference) in outputs.zip(differences) {
                let squared = difference * per_squared_length;
                let fall = bump.fall(squared);
                let per_bump = (1.0 - amplitude * fall).recip();
                *by_length = squared * bump.steepness(fall) * per_bump;
                *by_amplitude = fall * per_bump;
            });
            gradient[feature] = 2.0 * amplitude * dot(&through_length, &by_pairs);
            gradient[features + feature] =
                -amplitude * (1.0 - amplitude) * dot(&through_amplitude, &by_pairs);
        }
    }

    /// Adds the priors' part of the gradient, and gives their part of the value.
    fn add_priors(&self, variables: &[f64], gradient: &mut [f64]) -> f64 {
        let features = self.differences.len();
        let priors = [self.policy.log_length, self.policy.logit_amplitude, self.policy.log_nugget];
        let mut penalty = 0.0;
        for (index, (variable, slope)) in variables.iter().zip(gradient).enumerate() {
            let NormalPrior { mean, deviation } = priors[index / features];
            let distance = (variable - mean) / deviation;
            penalty += 0.5 * distance * distance;
            *slope += distance / deviation;
        }
        penalty
    }
}

impl Objective for KernelEvidence<'_> {
    fn gradient(&self, variables: &[f64], gradient: &mut [f64]) -> Value {
        let covariance = self.covariance(variables);
        let Some((value, derivative)) = self.likelihood(&covariance) else { return f64::NAN.into() };
        self.write_gradient(&covariance, &derivative, gradient);
        Value { objective: value.objective + self.add_priors(variables, gradient), ..value }
    }
}

/// L⁻¹ and the logarithm of the determinant of L·Lᵀ, which is given by its lower triangle.
fn inverse_factor(mut matrix: Mat<f64>) -> Option<(Mat<f64>, f64)> {
    let size = matrix.nrows();
    let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default()));
    let stack = MemStack::new(&mut scratch);
    cholesky_in_place(matrix.as_mut(), Default::default(), Par::Seq, stack, Default::default()).ok()?;
    let mut inverse = Mat::zeros(size, size);
    invert_lower_triangular(inverse.as_mut(), matrix.as_ref(), Par::Seq);
    Some((inverse, (0..size).map(|index| 2.0 * matrix[(index, index)].ln()).sum()))
}
