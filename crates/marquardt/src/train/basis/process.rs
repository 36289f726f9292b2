//! The evidence of a Gaussian process, as a function of its covariance matrix.
//!
//! The targets y of n rows have the covariance σ²·C. The mean is integrated out and σ² is at its best, which is
//! restricted maximum likelihood. With P = C⁻¹ − C⁻¹11ᵀC⁻¹/(1ᵀC⁻¹1), minus the logarithm of the evidence is
//!
//! ```text
//! ( (n − 1)·ln(yᵀPy/(n − 1)) + ln|C| + ln(1ᵀC⁻¹1) ) / 2
//! ```
//!
//! and its derivative by C is (P − (n − 1)·PyyᵀP/yᵀPy)/2. Neither changes if u1ᵀ + 1uᵀ is added to C, for any u.
//!
//! Several targets sum their yᵀPy, so that the kernel serves those most that it predicts worst.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Mat, Par};

use super::components::product;
use crate::simd::vectors::{add_scaled, dot};

/// What follows from factoring C.
pub(super) struct Process {
    /// Minus the logarithm of the evidence.
    pub objective: f64,
    /// σ², summed over the targets.
    variance: f64,
    /// The inverse of C's Cholesky factor.
    inverse_factor: Mat<f64>,
    /// Py for each target, and then the v for which P = C⁻¹ − vvᵀ.
    pub columns: Mat<f64>,
}

impl Process {
    /// C is given by its lower triangle. `None` if rounding has left it with no factor.
    pub fn new(covariance: Mat<f64>, targets: &Mat<f64>) -> Option<Self> {
        let (count, width) = targets.shape();
        let freedom = (count - 1) as f64;
        let (inverse_factor, log_determinant) = inverse_factor(covariance)?;
        let ones = product(inverse_factor.as_ref(), Mat::ones(count, 1).as_ref());
        let ones_norm = ones.norm_l2();
        let along_ones: Vec<f64> = ones.col_as_slice(0).iter().map(|entry| entry / ones_norm).collect();

        // Column k is whitened target k without its mean, and the last column is the whitened constant.
        let mut whitened = product(inverse_factor.as_ref(), targets.as_ref());
        whitened.resize_with(count, width + 1, |row, _| along_ones[row]);
        let mut squares = f64::MIN_POSITIVE;
        for target in 0..width {
            let values = whitened.col_as_slice_mut(target);
            let mean = dot(values, &along_ones);
            add_scaled(values, -mean, &along_ones);
            squares += dot(values, values);
        }
        let variance = squares / freedom;
        Some(Self {
            objective: 0.5 * (freedom * variance.ln() + log_determinant) + ones_norm.ln(),
            variance,
            columns: product(inverse_factor.transpose(), whitened.as_ref()),
            inverse_factor,
        })
    }

    /// Rows × targets. Row i's is (Py)ᵢ/Pᵢᵢ (Dubrule 1983).
    pub fn left_out_residuals(&self) -> Mat<f64> {
        let Self { inverse_factor, columns, .. } = self;
        let rows = columns.nrows();
        let targets = columns.ncols() - 1;
        let of_row = |row: usize| inverse_factor.col(row).squared_norm_l2() - columns[(row, targets)].powi(2);
        let diagonal: Vec<f64> = (0..rows).map(of_row).collect();
        Mat::from_fn(rows, targets, |row, target| columns[(row, target)] / diagonal[row])
    }

    /// The objective's derivative by C, in the lower triangle.
    pub fn derivative(&self) -> Mat<f64> {
        let Self { variance, inverse_factor: factor, columns, .. } = self;
        let (rows, width) = columns.shape();
        let factor_of = |column: usize| if column + 1 < width { variance.recip() } else { 1.0 };
        let weighed = Mat::from_fn(rows, width, |row, column| factor_of(column) * columns[(row, column)]);
        let mut sum = Mat::zeros(rows, rows);
        let lower = BlockStructure::TriangularLower;
        let upper = BlockStructure::TriangularUpper;
        let full = BlockStructure::Rectangular;
        triangular::matmul(
            &mut sum,
            lower,
            Accum::Replace,
            factor.transpose(),
            upper,
            factor,
            lower,
            0.5,
            Par::Seq,
        );
        triangular::matmul(
            &mut sum,
            lower,
            Accum::Add,
            &weighed,
            full,
            columns.transpose(),
            full,
            -0.5,
            Par::Seq,
        );
        sum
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
