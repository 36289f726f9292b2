//! Cholesky's factorisation of a large matrix, block by block, so that threads share it and it can be
//! cancelled. The blocks depend on the size alone, and so do the bits.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use crate::parallel::{self, Cancel};
use crate::simd::Real;

/// A symmetric positive definite matrix, held in its lower triangle, and then its factor L.
pub struct Cholesky<T> {
    matrix: Mat<T>,
    right_side: Mat<T>,
}

impl<T: Real> Cholesky<T> {
    /// Room for a matrix of `size` rows.
    pub fn new(size: usize) -> Self {
        Self { matrix: Mat::zeros(size, size), right_side: Mat::zeros(size, 1) }
    }

    /// Columns that are written or factored together.
    fn block_size(&self) -> usize {
        if self.matrix.nrows() < 1500 { 48 } else { 192 }
    }

    /// Has `write(first, panel)` fill the lower triangle, a few columns at a time. A panel's top left
    /// entry is the diagonal entry `first`; what it holds above the diagonal is ignored.
    pub fn fill(&mut self, write: impl Fn(usize, MatMut<T>) + Sync) {
        let size = self.matrix.nrows();
        let block = self.block_size();
        let mut panels = split_rows(self.matrix.as_mut().transpose_mut(), block);
        parallel::for_each(&mut panels, |index, panel| {
            let first = index * block;
            write(first, panel.rb_mut().transpose_mut().subrows_mut(first, size - first));
        });
    }

    /// Factors in place. False if the matrix is not positive definite, or on cancellation.
    pub fn factor(&mut self, cancel: &Cancel) -> bool {
        let size = self.matrix.nrows();
        let block = self.block_size();
        let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<T>(block, Par::Seq, Default::default()));
        for first in (0..size).step_by(block) {
            let width = block.min(size - first);
            let (done, rest) = self.matrix.as_mut().subrows_mut(first, size - first).split_at_col_mut(first);
            let done = done.rb();
            let mut panel = rest.subcols_mut(0, width);
            let height = (size - first).div_ceil(2).next_multiple_of(24).clamp(2 * block, 8 * block);
            parallel::for_each(&mut split_rows(panel.rb_mut(), height), |index, part| {
                let left = done.subrows(index * height, part.nrows());
                let top = done.subrows(0, width);
                matmul(part.rb_mut(), Accum::Add, left, top.transpose(), T::of(-1.0), Par::Seq);
            });
            let (mut corner, below) = panel.split_at_row_mut(width);
            let stack = MemStack::new(&mut scratch);
            let factored =
                cholesky_in_place(corner.rb_mut(), Default::default(), Par::Seq, stack, Default::default());
            if factored.is_err() || cancel.is_cancelled() {
                return false;
            }
            parallel::for_each(&mut split_rows(below, height), |_, part| {
                solve_lower_triangular_in_place(corner.rb(), part.rb_mut().transpose_mut(), Par::Seq);
            });
        }
        true
    }

    /// L⁻¹.
    pub fn inverse_factor(&self) -> Mat<T> {
        let mut inverse = Mat::zeros(self.matrix.nrows(), self.matrix.ncols());
        invert_lower_triangular(inverse.as_mut(), self.matrix.as_ref(), Par::Seq);
        inverse
    }

    /// Replaces `vector` by (L·Lᵀ)⁻¹·`vector`.
    pub fn solve(&mut self, vector: &mut [f64]) {
        for (entry, &value) in self.right_side.col_as_slice_mut(0).iter_mut().zip(&*vector) {
            *entry = T::of(value);
        }
        solve_lower_triangular_in_place(self.matrix.as_ref(), self.right_side.as_mut(), Par::Seq);
        solve_upper_triangular_in_place(self.matrix.transpose(), self.right_side.as_mut(), Par::Seq);
        for (value, entry) in vector.iter_mut().zip(self.right_side.col_as_slice(0)) {
            *value = entry.widen();
        }
    }
}

/// Column `index` of a matrix whose columns are contiguous, as those of [`Mat`] and its parts are.
pub fn column_mut<'a, T>(matrix: &'a mut MatMut<'_, T>, index: usize) -> &'a mut [T] {
    matrix.rb_mut().col_mut(index).try_as_col_major_mut().expect("columns are contiguous").as_slice_mut()
}

fn split_rows<T>(mut matrix: MatMut<'_, T>, height: usize) -> Vec<MatMut<'_, T>> {
    let mut parts = Vec::new();
    while matrix.nrows() > 0 {
        let rows = height.min(matrix.nrows());
        let (part, rest) = matrix.split_at_row_mut(rows);
        parts.push(part);
        matrix = rest;
    }
    parts
}

/// Adds MᵀM to the lower triangle of `sum`, some rows of M at a time so that it can be cancelled. Gives how many rows were
/// added by then.
pub fn add_gram(sum: &mut Mat<f64>, matrix: MatRef<f64>, cancel: &Cancel) -> usize {
    /// About a twentieth of a second's multiply-adds.
    const AT_ONCE: usize = 1 << 30;
    let (rows, columns) = matrix.shape();
    let height = (AT_ONCE / (columns * columns).max(1)).max(16);
    let mut done = 0;
    while done < rows && (done == 0 || !cancel.is_cancelled()) {
        let part = matrix.subrows(done, height.min(rows - done));
        let lower = BlockStructure::TriangularLower;
        let full = BlockStructure::Rectangular;
        triangular::matmul(&mut *sum, lower, Accum::Add, part.transpose(), full, part, full, 1.0, Par::Seq);
        done += part.nrows();
    }
    done
}
