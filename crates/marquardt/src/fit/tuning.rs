//! The part of a network's objective that is learned while it trains: the evidence, and Huber's thresholds.

use super::evidence::HELD_OUT_FLOOR;
use super::job::Job;
use super::plan::Plan;
use super::prepare::Part;
use super::rung::Rung;
use crate::model::Evidence;
use crate::network::{Criterion, Loss, counting_cost};
use crate::parallel::Cancel;
use crate::simd::Real;
use crate::simd::vectors::median;
use crate::tiles::Tiles;

/// Rows that are enough for Kronecker factors, or for a median residual.
const SAMPLE_ROWS: usize = 2500;
/// The exact count of determined weights is used if a network's effort would pay for this many.
const EXACT_COUNTS: f64 = 30.0;
/// A normal distribution's standard deviation, in median absolute residuals.
const DEVIATION: f64 = 1.4826;
/// Huber's threshold in the same: 1.345 deviations, for 95% efficiency on normal noise.
const HUBER_THRESHOLD: f64 = 1.345 * DEVIATION;

#[derive(Clone)]
pub struct Tuning {
    pub criterion: Criterion,
    /// `None` if the decay is fixed.
    pub evidence: Option<Evidence>,
}

impl Tuning {
    /// Goes on from `earlier` evidence, if there is any.
    pub fn new(plan: &Plan, earlier: Option<Evidence>) -> Self {
        let noisy_targets = if plan.criterion.is_for_quantities() { plan.shape.outputs() } else { 0 };
        let first = || Evidence::first(&plan.shape, noisy_targets);
        let mut tuning = Self {
            criterion: plan.criterion.clone(),
            evidence: plan.alpha.is_none().then(|| earlier.unwrap_or_else(first)),
        };
        tuning.weigh_targets();
        tuning
    }

    /// Whether there is anything to learn.
    pub fn adapts(&self) -> bool {
        self.evidence.is_some() || self.criterion.loss == Loss::Huber
    }

    pub fn job<'a>(&'a self, plan: &'a Plan, part: &'a Part, cancel: &'a Cancel) -> Job<'a> {
        let Part { rows, total_weight, .. } = part;
        let fixed = || plan.shape.on_weights(plan.alpha.unwrap_or(0.0) / total_weight);
        let decay =
            self.evidence.as_ref().map_or_else(fixed, |evidence| evidence.decay(&plan.shape, *total_weight));
        Job {
            plan,
            criterion: &self.criterion,
            source: part.source(&plan.shape),
            rows,
            total_weight: *total_weight,
            decay,
            cancel,
        }
    }

    /// The multiply-adds of an update with the exact count; `None` if the rough one is used.
    pub fn exact_cost(job: &Job) -> Option<f64> {
        let shape = &job.plan.shape;
        let rows = Rung::matrix_rows(job).min(job.rows.count());
        let cost = counting_cost(shape, rows, job.criterion.is_uniform(shape, job.source));
        (job.plan.alpha.is_none() && cost * EXACT_COUNTS <= job.plan.effort).then_some(cost)
    }

    /// Learns from the fit of `weights` to `job`, and to any `held`-out rows. Returns how much changed,
    /// in logarithms.
    pub fn update<T: Real>(
        &mut self,
        job: &Job,
        held: Option<&Job>,
        weights: &[f64],
        input_groups: &[usize],
    ) -> f64 {
        let change = self.update_thresholds(job, weights);
        let Some(evidence) = &mut self.evidence else { return change };
        let shape = &job.plan.shape;
        let exact = Self::exact_cost(job).is_some();
        let tiles = job.tiles::<T>(if exact { Rung::matrix_rows(job) } else { SAMPLE_ROWS });
        let determined = if exact {
            job.objective(&tiles).effective_parameters_exact(weights)
        } else {
            job.objective(&tiles)
                .effective_parameters_kfac(weights, job.total_weight * shape.outputs() as f64)
        };
        let Some(determined) = determined.filter(|_| !job.cancel.is_cancelled()) else { return change };
        let in_decay =
            evidence.update_precisions(shape, weights, &determined, &input_groups[..shape.inputs()]);
        let held_errors = held.map(|held| mean_losses::<T>(held, weights));
        let in_noise = evidence.update_noise(&mean_losses::<T>(job, weights), held_errors.as_deref());
        self.weigh_targets();
        change.max(in_decay).max(in_noise)
    }

    /// A quiet target counts for more than a noisy one.
    fn weigh_targets(&mut self) {
        if let Some(evidence) = self.evidence.as_ref().filter(|evidence| !evidence.noise.is_empty()) {
            self.criterion.target_weights =
                evidence.noise.iter().map(|variance| evidence.typical_noise() / variance).collect();
        }
    }

    /// Sets Huber's thresholds from the residuals, and returns how much they changed.
    pub fn update_thresholds(&mut self, job: &Job, weights: &[f64]) -> f64 {
        if self.criterion.loss != Loss::Huber {
            return 0.0;
        }
        let residuals = job.objective(&job.tiles::<f64>(SAMPLE_ROWS)).residual_sizes(weights);
        let mut change = 0.0f64;
        for (threshold, sizes) in
            self.criterion.thresholds.iter_mut().zip(residuals).filter(|(_, sizes)| !sizes.is_empty())
        {
            let found = (HUBER_THRESHOLD * median(sizes)).max(1e-12);
            change = change.max((found / *threshold).ln().abs());
            *threshold = found;
        }
        change
    }
}

/// For each target, twice its mean loss, which is the mean square of its errors, and its rows' weight. Outliers
/// raise that of Huber's loss, and the decay with it, which keeps a flexible network from chasing them.
fn mean_losses<T: Real>(job: &Job, weights: &[f64]) -> Vec<(f64, f64)> {
    job.objective(&Tiles::<T>::streamed(job.source, job.rows.clone())).mean_losses(weights)
}

/// Each target's noise variance in a finished network's errors.
///
/// The noise that it was trained with is from the round before its best one. If that came early, it holds misfit
/// that has since been learned, and a quiet target's noise is mostly such misfit. It did allow for the held-out
/// rows, though, so it gives a floor. With Huber's loss, the noise is that of the ordinary errors.
pub fn final_noise(evidence: &Evidence, job: &Job, weights: &[f64]) -> Vec<f64> {
    let mut errors = mean_losses::<f64>(job, weights);
    if job.criterion.loss != Loss::Huber {
        let pairs = evidence.unbiased_variances(&errors).into_iter().zip(&evidence.noise);
        return pairs.map(|(found, trained)| found.max(HELD_OUT_FLOOR * trained)).collect();
    }
    let residuals = job.objective(&job.tiles::<f64>(SAMPLE_ROWS)).residual_sizes(weights);
    for ((mean_square, _), sizes) in errors.iter_mut().zip(residuals).filter(|(_, sizes)| !sizes.is_empty()) {
        *mean_square = (DEVIATION * median(sizes)).powi(2);
    }
    evidence.unbiased_variances(&errors)
}
