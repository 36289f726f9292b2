//! The dense inverse curvature that BFGS and incremental Levenberg keep up to date.

use crate::error::{Error, Result};
use crate::simd::vectors::{add_scaled, dot, scale};

/// A symmetric matrix. Only the lower triangle is stored, row by row, so rounding cannot make it asymmetric.
pub struct Symmetric {
    size: usize,
    entries: Vec<f64>,
}

/// Where the entries of `row` lie, up to and including the diagonal.
fn span(row: usize) -> std::ops::Range<usize> {
    row * (row + 1) / 2..(row + 1) * (row + 2) / 2
}

impl Symmetric {
    /// Zeros, if there is memory for them.
    pub fn new(size: usize) -> Result<Self> {
        let what = format_args!("the inverse curvature matrix of {size} weights");
        let needed = 4.0 * size as f64 * (size as f64 + 1.0);
        Error::unless_memory_for(what, needed, "the solvers lbfgs and scg need no such matrix")?;
        Ok(Self { size, entries: vec![0.0; span(size).start] })
    }

    /// Becomes `diagonal`·I.
    pub fn reset(&mut self, diagonal: f64) {
        self.entries.fill(0.0);
        for row in 0..self.size {
            self.entries[span(row)][row] = diagonal;
        }
    }

    pub fn largest_diagonal(&self) -> f64 {
        (0..self.size).map(|row| self.entries[span(row)][row]).fold(0.0, f64::max)
    }

    pub fn scale(&mut self, factor: f64) {
        scale(&mut self.entries, factor);
    }

    /// Writes its product with `vector`.
    pub fn multiply(&self, vector: &[f64], product: &mut [f64]) {
        for row in 0..self.size {
            let entries = &self.entries[span(row)];
            product[row] = dot(entries, &vector[..=row]);
            add_scaled(&mut product[..row], vector[row], &entries[..row]);
        }
    }

    /// Adds the lower triangle of `factor`·a·bᵀ. Unless a is b, a second call must add b·aᵀ.
    pub fn add_outer(&mut self, factor: f64, a: &[f64], b: &[f64]) {
        for row in 0..self.size {
            add_scaled(&mut self.entries[span(row)], factor * a[row], &b[..=row]);
        }
    }
}
