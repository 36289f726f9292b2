//! Trains a basis-function network, which stands in for a Gaussian process with the kernel of [`Basis`].
//!
//! 1. `components.rs` sorts the targets into a few groups that each share a kernel.
//! 2. `kernel.rs` finds each kernel's lengths, amplitudes and noise, by the exact evidence of `evidence.rs`.
//! 3. `centers.rs` places units between the rows, so that the model holds none of them.
//! 4. `posterior.rs` solves for the output weights, and for their uncertainty.
//!
//! That is for smooth targets. `rough.rs` has a cheaper network for rough or noisy ones, and for classes.

mod centers;
mod components;
mod evidence;
mod kernel;
mod posterior;
mod process;
mod rough;
mod rough_evidence;
mod samples;
#[cfg(test)]
mod tests;

use faer::Mat;

use self::components::Components;
use self::kernel::Kernel;
use self::posterior::Posterior;
pub use self::rough::RoughFit;
pub use self::samples::Samples;
use super::{Budget, Solution};
use crate::model::{Evidence, Network, Training};
use crate::network::{Activation, Basis, Shape};
use crate::parallel;
use crate::policy::BasisPolicy;
use crate::stats::mean;

/// All that the evidence decides. Output weights can then be solved for on any rows.
pub struct BasisFit {
    groups: Vec<(Components, Kernel)>,
}

/// What is known of the output weights of one basis.
pub struct BasisUncertainty {
    /// An upper triangular matrix, row by row. Times it, the constant 1 and the units' values have as their squared
    /// length the *leverage*: the variance of the prediction over that of the noise.
    pub factor: Vec<f64>,
    /// The noise variance that it accounts for in each standardised target.
    pub noise: Vec<f64>,
    /// Each row that it was solved on, with the leverage that it would have if it were left out.
    pub left_out: Vec<(usize, f64)>,
}

impl BasisFit {
    /// `None` if the rows are too few, or if the budget ran out. `target_variances` are for the record of the loss.
    pub fn learn(
        samples: &Samples,
        target_variances: &[f64],
        budget: &Budget,
        policy: &BasisPolicy,
    ) -> Option<Self> {
        let groups = Components::of(samples, policy);
        let kernels = parallel::side_by_side(groups.len(), |index| {
            let group = &groups[index];
            Kernel::learn(&group.project(samples), group.variance_in(target_variances), budget, policy)
        });
        let kernels: Vec<Kernel> = kernels.into_iter().collect::<Option<_>>()?;
        if kernels.is_empty() {
            None
        } else {
            Some(Self { groups: groups.into_iter().zip(kernels).collect() })
        }
    }

    /// The logarithm of the evidence, but for a constant, as a mean over the targets.
    pub fn log_evidence(&self) -> f64 {
        mean(self.groups.iter().map(|(_, kernel)| kernel.log_evidence))
    }

    /// Whether any of the targets shows no noise.
    pub fn is_noiseless(&self) -> bool {
        self.groups.iter().any(|(_, kernel)| kernel.is_noiseless)
    }

    /// Rows × targets: what each of the `samples` that it was learned on is predicted as, if it is left out.
    pub fn left_out_outputs(&self, samples: &Samples) -> Mat<f64> {
        let mut outputs = samples.targets.clone();
        for (components, kernel) in &self.groups {
            let residuals = components.restore(kernel.left_out.as_ref());
            for (row, residuals) in components.complete_rows(samples).into_iter().zip(residuals.row_iter()) {
                let mut of_row = outputs.row_mut(row);
                of_row -= residuals;
            }
        }
        outputs
    }

    /// Only a solution that `is_final` gets leverages. `None` if some group has too few of these rows, or if the budget ran out.
    pub fn solve(
        &self,
        samples: &Samples,
        seed: u64,
        is_final: bool,
        budget: &Budget,
        policy: &BasisPolicy,
    ) -> Option<Solution> {
        let targets = samples.targets.ncols();
        let mut bases = Vec::new();
        let mut uncertainties = Vec::new();
        // The biases come first.
        let mut weights = vec![0.0; targets];
        let mut effective_weights = 0.0;
        for (components, kernel) in &self.groups {
            let projected = components.project(samples);
            let centers = centers::choose(&projected, kernel, seed, policy)?;
            let posterior = Posterior::new(&projected, kernel, &centers, is_final, budget)?;
            let of_targets: Mat<f64> = components.restore(posterior.weights.as_ref());
            for (target, bias) in weights[..targets].iter_mut().enumerate() {
                *bias += of_targets[(0, target)];
            }
            weights.extend(of_targets.row_iter().skip(1).flat_map(|row| row.iter().copied()));
            effective_weights += posterior.effective_weights;
            uncertainties.push(BasisUncertainty {
                factor: posterior.factor.row_iter().flat_map(|row| row.iter().copied()).collect(),
                noise: components.spread(&posterior.noise),
                left_out: projected.rows.iter().copied().zip(posterior.left_out).collect(),
            });
            bases.push(Basis { centers: centers.coordinates, ..kernel.basis.clone() });
        }
        if !weights.iter().all(|weight| weight.is_finite()) {
            return None;
        }
        let noise_of = |target: usize| uncertainties.iter().map(|basis| basis.noise[target]).sum();
        let noise = (0..targets).map(noise_of).collect();
        let evidence = Evidence { precisions: Vec::new(), noise, final_noise: Vec::new(), effective_weights };
        let training = Training { evidence: Some(evidence), ..self.groups[0].1.training.clone() };
        let shape = Shape::new(weights.len() / targets - 1, &[], targets, Activation::default());
        Some(Solution {
            network: Network { bases, rules: Vec::new(), shape, weights, share: 1.0, training },
            uncertainties,
        })
    }
}
