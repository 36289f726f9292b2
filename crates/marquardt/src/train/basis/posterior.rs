//! A basis's output weights, as a Bayesian linear model on its units: the *subset of regressors* approximation of a
//! Gaussian process (Rasmussen and Williams 2006, section 8.3.1).
//!
//! A row's *terms* are the constant 1 and the units' values. A triangular matrix T *whitens* them, so that their weights
//! have the prior N(0, σ²I), but for the constant's, which is free. That leaves ridge regression, with the nugget as its
//! penalty. It is solved by QR, since the normal equations would square a condition number of up to 10⁷.

use faer::linalg::triangular_inverse::{invert_lower_triangular, invert_upper_triangular};
use faer::{Mat, Par};

use super::Samples;
use super::centers::Centers;
use super::components::product;
use super::kernel::Kernel;
use super::samples::write_unit;
use crate::train::Budget;

/// The least 1 − h that a leverage h is divided by to leave its row out.
const LEAST_FREEDOM: f64 = 1e-14;

pub struct Posterior {
    /// Terms × targets.
    pub weights: Mat<f64>,
    /// Terms × terms, and upper triangular. Times it, a row's terms have its leverage as their squared length.
    pub factor: Mat<f64>,
    /// Each target's noise variance.
    pub noise: Vec<f64>,
    /// Each row's leverage, had it been left out.
    pub left_out: Vec<f64>,
    /// Over all the targets.
    pub effective_weights: f64,
}

impl Posterior {
    /// Leverages, which cost as much as all the rest, are found only `with_leverages`. `None` if the budget ran out.
    pub fn new(
        samples: &Samples,
        kernel: &Kernel,
        centers: &Centers,
        with_leverages: bool,
        budget: &Budget,
    ) -> Option<Self> {
        let rows = samples.count();
        let targets = samples.targets.ncols();
        let whitening = whitening(centers);
        let size = whitening.ncols();
        let whitened = product(terms(samples, kernel, centers).as_ref(), whitening.as_ref());

        // Factored beside the design, the targets become Qᵀy, with the length of their residuals below that.
        let mut system = Mat::zeros(rows + size + targets, size + targets);
        for (column, values) in whitened.col_iter().chain(samples.targets.col_iter()).enumerate() {
            for (row, (value, weight)) in values.iter().zip(&samples.weights).enumerate() {
                system[(row, column)] = weight.sqrt() * value;
            }
        }
        for term in 1..size {
            system[(rows + term, term)] = kernel.nugget.sqrt();
        }
        if budget.is_over() {
            return None;
        }
        let factored = system.qr();
        let upper = factored.thin_R();
        let mut inverse = Mat::zeros(size, size);
        invert_upper_triangular(inverse.as_mut(), upper.submatrix(0, 0, size, size), Par::Seq);
        let mut solution = upper.submatrix(0, size, size, targets).to_owned();
        upper.submatrix(0, 0, size, size).solve_upper_triangular_in_place(solution.as_mut());

        let mut leverages = Vec::new();
        if with_leverages {
            if budget.is_over() {
                return None;
            }
            let orthonormal = factored.compute_thin_Q();
            leverages.extend((0..rows).map(|row| orthonormal.row(row).subcols(0, size).squared_norm_l2()));
        }
        let left_out = |(h, weight): (&f64, &f64)| h / (1.0 - h).max(LEAST_FREEDOM) / weight;
        let noise = |target: usize| {
            upper.col(size + target).subrows(size, targets).squared_norm_l2() / (rows - 1) as f64
        };
        // The anchor has no whitened term of its own, so its column stays zero.
        let narrow = product(whitening.as_ref(), inverse.as_ref());
        let entry = |row: usize, column: usize| match column {
            0 => narrow[(row, 0)],
            1 => 0.0,
            _ => narrow[(row, column - 1)],
        };
        Some(Self {
            weights: product(whitening.as_ref(), solution.as_ref()),
            factor: Mat::from_fn(size + 1, size + 1, entry),
            noise: (0..targets).map(noise).collect(),
            left_out: leverages.iter().zip(&samples.weights).map(left_out).collect(),
            effective_weights: targets as f64 * leverages.iter().sum::<f64>(),
        })
    }
}

/// Rows × terms.
fn terms(samples: &Samples, kernel: &Kernel, centers: &Centers) -> Mat<f64> {
    let units = centers.coordinates.chunks_exact(kernel.basis.inputs());
    let mut terms = Mat::ones(samples.count(), 1 + units.len());
    for (unit, center) in units.enumerate() {
        write_unit(&kernel.basis, center, &samples.features, terms.col_as_slice_mut(1 + unit));
    }
    terms
}

/// T, as terms × whitened terms. It keeps the constant, and takes the anchored kernel's values through L⁻ᵀ.
fn whitening(centers: &Centers) -> Mat<f64> {
    let others = centers.factor.nrows();
    let mut inverse = Mat::zeros(others, others);
    invert_lower_triangular(inverse.as_mut(), centers.factor.as_ref(), Par::Seq);
    let mut whitening = Mat::zeros(others + 2, others + 1);
    whitening[(0, 0)] = 1.0;
    for (index, row) in inverse.row_iter().enumerate() {
        for (other, entry) in row.iter().enumerate().take(index + 1) {
            whitening[(0, 1 + index)] -= entry * centers.anchor_values[other];
            whitening[(1, 1 + index)] -= entry;
            whitening[(2 + other, 1 + index)] = *entry;
        }
    }
    whitening
}
