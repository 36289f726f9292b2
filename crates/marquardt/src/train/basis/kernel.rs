//! Finds the kernel with the highest evidence.

use faer::Mat;

use super::Samples;
use super::evidence::{Covariance, KernelEvidence};
use crate::model::Training;
use crate::network::{Basis, Bump};
use crate::optimize::{Driver, Limits, Outcome, Solver};
use crate::parallel;
use crate::policy::BasisPolicy;
use crate::stop::Stop;
use crate::train::Budget;

/// What the evidence found.
pub struct Kernel {
    /// It has no centers yet.
    pub basis: Basis,
    /// The noise variance over the kernel's.
    pub nugget: f64,
    /// Whether the rows show no need of that.
    pub is_noiseless: bool,
    /// The mean distance of the kernel from 1 between two rows, against which rounding is judged.
    pub scale: f64,
    /// With its priors, and but for a constant.
    pub log_evidence: f64,
    /// Rows × targets: each row's residual, had it been left out.
    pub left_out: Mat<f64>,
    pub training: Training,
}

impl Kernel {
    /// The best Cauchy kernel from the policy's starts, or the Gaussian one that lies near it if that is likelier.
    /// `target_variance` takes the loss to the user's units.
    pub fn learn(
        samples: &Samples,
        target_variance: f64,
        budget: &Budget,
        policy: &BasisPolicy,
    ) -> Option<Self> {
        if samples.count() < Samples::FEWEST {
            return None;
        }
        let mut evidence = KernelEvidence::new(samples, target_variance, policy);
        let limits = Limits {
            max_iter: policy.iterations.min(budget.limits.max_iter),
            max_time: budget.limits.max_time,
            tolerance: policy.tolerance,
            window: policy.window,
            ..Limits::default()
        };
        let maximize = |evidence: &KernelEvidence, start: &[f64]| {
            let driver =
                Driver::new(limits).started_at(budget.clock.started).cancel_on(budget.clock.cancel.clone());
            driver.minimize(evidence, Solver::Lbfgs, start).ok()
        };
        let outcomes = parallel::side_by_side(policy.starts.len(), |index| {
            maximize(&evidence, &evidence.start(policy.starts[index]))
        });
        let by_value = |a: &Outcome, b: &Outcome| a.value.objective.total_cmp(&b.value.objective);
        let mut best = outcomes.into_iter().flatten().min_by(by_value)?;
        evidence.bump = Bump::Gaussian;
        match maximize(&evidence, &best.weights) {
            Some(gaussian) if gaussian.value.objective < best.value.objective => {
                best = gaussian;
            }
            _ => evidence.bump = Bump::Cauchy,
        }
        if matches!(best.stop, Stop::Cancelled | Stop::MaxTime { .. }) || !best.value.objective.is_finite() {
            return None;
        }
        let with_noise = evidence.covariance(&best.weights);
        let without_noise = evidence.without_noise(&with_noise);
        let is_noiseless = without_noise.is_some();
        let covariance = without_noise.unwrap_or(with_noise);
        let is_our_limit =
            matches!(best.stop, Stop::MaxIter { .. }) && policy.iterations < budget.limits.max_iter;
        let stop = if is_our_limit { Stop::Effort } else { best.stop };
        let training = Training::new(Solver::Lbfgs.name(), covariance.nugget, stop, best.history);
        let left_out = evidence.solve(&covariance)?.left_out_residuals();
        let Covariance { basis, nugget, scale, .. } = covariance;
        Some(Self {
            basis,
            nugget,
            is_noiseless,
            scale,
            log_evidence: -best.value.objective,
            left_out,
            training,
        })
    }
}
