//! The effective number of parameters γ: how many weights the data determine (MacKay 1992).
//!
//! With A = JᵀJ/n + decay at a minimum, weight i contributes γᵢ = 1 − decayᵢ·A⁻¹ᵢᵢ. These are
//! summed over each row of each layer's matrix, and every weight's decay must be above zero.

use faer::{Mat, Side};

use super::dual::Dual;
use super::kronecker::{Factors, layer_factors};
use super::objective::NetworkObjective;
use super::primal::Primal;
use crate::optimize::{GaussNewtonModel, Point};
use crate::simd::Real;

impl<T: Real> NetworkObjective<'_, T> {
    /// Each source's γ from the whole matrix, in whichever form is smaller; `None` if it cannot be factored.
    pub fn effective_parameters_exact(&self, weights: &[f64]) -> Option<Vec<f64>> {
        let at = Point { weights: weights.to_vec(), gradient: Vec::new(), value: 0.0.into() };
        // Builds and factors the matrix, and gives the damping that rounding made necessary.
        let factor = |matrix: &mut dyn GaussNewtonModel| {
            matrix.update(&at);
            let least = T::PRECISION * matrix.largest_diagonal();
            (0..6).map(|tries| least * 10f64.powi(tries)).find(|&damping| matrix.factor(damping))
        };
        if self.is_wide() {
            let mut dual = Dual::new(self);
            return factor(&mut dual).map(|_| from_residuals(&dual, self.shape.outputs()));
        }
        let mut primal = Primal::new(self);
        let damping = factor(&mut primal)?;
        let root = primal.factor.inverse_factor();
        let of_weight =
            |index: usize| 1.0 - (self.decay[index] + damping) * root.col(index).squared_norm_l2().widen();
        Some(self.shape.source_spans().map(|(_, span)| span.map(of_weight).sum::<f64>().max(0.0)).collect())
    }

    /// Each source's γ from Kronecker factors (K-FAC); `None` if a layer is too wide for those.
    ///
    /// With each source divided by the root of its decay, a layer's A is Ã ⊗ B + I, which the two
    /// factors' eigenvectors make diagonal. This misses how layers stand in for each other, so the
    /// total is shrunk to γ/(1 + γ/`residuals`), which stays below the number of residuals.
    pub fn effective_parameters_kfac(&self, weights: &[f64], residuals: f64) -> Option<Vec<f64>> {
        let mut counts = Vec::new();
        for ((layer, span), factors) in self.shape.spans().zip(layer_factors(self, weights, true)?) {
            let Factors { a, b } = factors;
            let decay = |source: usize| self.decay[span.start + source * layer.units];
            let b = if b.in_block.is_empty() {
                b.others.iter().map(|&(_, entry)| entry).collect()
            } else {
                b.block.self_adjoint_eigenvalues(Side::Lower).ok()?
            };
            let of_mode = |&a_eigenvalue: &f64| -> f64 {
                b.iter().map(|b_eigenvalue| 1.0 - 1.0 / (1.0 + (a_eigenvalue * b_eigenvalue).max(0.0))).sum()
            };
            let mut of_layer = vec![0.0; layer.fan_in()];
            for &(source, entry) in &a.others {
                of_layer[source] = of_mode(&(entry / decay(source)));
            }
            let size = a.in_block.len();
            if size > 0 {
                let scale = |place: usize| decay(a.in_block[place]).sqrt().recip();
                let block = Mat::from_fn(size, size, |i, j| a.block[(i, j)] * scale(i) * scale(j));
                let block = block.self_adjoint_eigen(Side::Lower).ok()?;
                let modes: Vec<f64> = block.S().column_vector().iter().map(of_mode).collect();
                for (&source, row) in a.in_block.iter().zip(block.U().row_iter()) {
                    of_layer[source] = row.iter().zip(&modes).map(|(u, mode)| u * u * mode).sum();
                }
            }
            counts.extend(of_layer);
        }
        let share = 1.0 / (1.0 + counts.iter().sum::<f64>() / residuals);
        Some(counts.into_iter().map(|count| count * share).collect())
    }
}

/// In the dual form a source's γ is the trace of K⁻¹ times its term of K, (a·aᵀ/Λ) ∘ (Δ·Δᵀ).
fn from_residuals<T: Real>(dual: &Dual<T>, outputs: usize) -> Vec<f64> {
    let root = dual.factor.inverse_factor();
    let inverse = root.transpose() * &root;
    let mut counts = Vec::new();
    for layer in &dual.layers {
        let overlaps = &layer.sensitivities * layer.sensitivities.transpose();
        let mut by_rows = Mat::<T>::zeros(layer.activations.nrows(), layer.activations.nrows());
        for column in 0..overlaps.ncols() {
            let entries = inverse
                .col_as_slice(column)
                .chunks(outputs)
                .zip(overlaps.col_as_slice(column).chunks(outputs));
            for (sum, (inverse, overlaps)) in
                by_rows.col_as_slice_mut(column / outputs).iter_mut().zip(entries)
            {
                for (&a, &b) in inverse.iter().zip(overlaps) {
                    *sum += a * b;
                }
            }
        }
        let mixed = by_rows * &layer.scaled_activations;
        counts.extend(
            mixed
                .col_iter()
                .zip(layer.activations.col_iter())
                .map(|(a, b)| (a.transpose() * b).widen().max(0.0)),
        );
    }
    counts
}
