//! The part of a network's objective that may be learned while it trains: the decay, each target's weight, and a
//! robust loss's thresholds.

use super::evidence::MeanSquare;
use super::problem::{Counting, TunableProblem};
use super::{Precision, TrainConfig};
use crate::error::Result;
use crate::loss::Criterion;
use crate::model::Evidence;
use crate::network::Shape;
use crate::stats::median;

/// What sets a network's weight decay.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Regularizer {
    /// This α on every weight, and none on the biases.
    Fixed(f64),
    /// The evidence, between rounds of training.
    Evidence,
}

#[derive(Clone)]
pub enum Prior {
    Fixed(f64),
    Evidence(Evidence),
}

#[derive(Clone)]
pub struct Hyperparameters {
    pub criterion: Criterion,
    pub prior: Prior,
}

/// What an update of the hyperparameters looks at.
pub struct FittedRound<'a> {
    /// Set to the hyperparameters that `weights` were found under.
    pub problem: &'a dyn TunableProblem,
    pub held_out: Option<&'a dyn TunableProblem>,
    pub weights: &'a [f64],
    pub precision: Precision,
    pub counting: Counting,
    /// The rows that the effective parameters are counted on.
    pub counted_rows: usize,
}

impl Hyperparameters {
    /// Goes on from `earlier` evidence, if there is any and the evidence is to set the decay.
    pub fn new(config: &TrainConfig, earlier: Option<&Evidence>) -> Self {
        let criterion = config.likelihood.criterion();
        let noisy_targets = if config.likelihood.has_noise() { criterion.target_weights.len() } else { 0 };
        let prior = match (config.regularizer, earlier) {
            (Regularizer::Fixed(alpha), _) => Prior::Fixed(alpha),
            (Regularizer::Evidence, Some(earlier)) => Prior::Evidence(earlier.clone()),
            (Regularizer::Evidence, None) => Prior::Evidence(Evidence::first(
                &config.shape,
                config.ard_groups,
                noisy_targets,
                &config.policy.evidence,
            )),
        };
        let mut hyperparameters = Self { criterion, prior };
        hyperparameters.weigh_targets();
        hyperparameters
    }

    pub fn evidence(&self) -> Option<&Evidence> {
        match &self.prior {
            Prior::Fixed(_) => None,
            Prior::Evidence(evidence) => Some(evidence),
        }
    }

    /// The fixed α, or a typical one.
    pub fn alpha(&self) -> f64 {
        match &self.prior {
            Prior::Fixed(alpha) => *alpha,
            Prior::Evidence(evidence) => evidence.typical_noise() * median(evidence.precisions.clone()),
        }
    }

    /// Each weight's decay, for rows of `total_weight` in all.
    pub fn decay(&self, shape: &Shape, total_weight: f64) -> Vec<f64> {
        match &self.prior {
            Prior::Fixed(alpha) => shape.on_weights(alpha / total_weight),
            Prior::Evidence(evidence) => evidence.decay(shape, total_weight),
        }
    }

    /// Learns from a fit. Returns how much changed, in logarithms.
    pub fn update(&mut self, config: &TrainConfig, fit: &FittedRound) -> Result<f64> {
        let FittedRound { problem, held_out, weights, precision, counting, counted_rows } = *fit;
        let policy = &config.policy.evidence;
        let fitted_under = self.criterion.clone();
        let in_thresholds = self.update_thresholds(config, problem, weights)?;
        let Prior::Evidence(evidence) = &mut self.prior else { return Ok(in_thresholds) };
        let Some(counts) = problem.effective_parameters(weights, counting, counted_rows, precision)? else {
            return Ok(in_thresholds);
        };
        let in_precisions =
            evidence.update_precisions(&config.shape, weights, &counts, config.ard_groups, policy);
        let mut in_noise = 0.0;
        if !evidence.noise.is_empty() {
            let errors_on = |problem: &dyn TunableProblem| -> Result<_> {
                Ok(MeanSquare::of(&problem.totals(&fitted_under, weights, precision)?))
            };
            let held_out = held_out.map(errors_on).transpose()?;
            in_noise = evidence.update_noise(&errors_on(problem)?, held_out.as_deref(), policy);
        }
        self.weigh_targets();
        Ok(in_thresholds.max(in_precisions).max(in_noise))
    }

    /// Weighs each target by one over its noise variance, so that a quiet one counts for more than a noisy one.
    fn weigh_targets(&mut self) {
        let Prior::Evidence(evidence) = &self.prior else { return };
        let typical = evidence.typical_noise();
        for (weight, variance) in self.criterion.target_weights.iter_mut().zip(&evidence.noise) {
            *weight = typical / variance;
        }
    }

    /// Sets a robust loss's thresholds from the residuals, and returns how much they changed.
    pub fn update_thresholds(
        &mut self,
        config: &TrainConfig,
        problem: &dyn TunableProblem,
        weights: &[f64],
    ) -> Result<f64> {
        let Some(robust) = config.likelihood.robust() else { return Ok(0.0) };
        let cases = problem.cases(weights, config.policy.evidence.sample_rows)?;
        let mut change = 0.0f64;
        for (target, threshold) in self.criterion.thresholds.iter_mut().enumerate() {
            if let Some(found) = robust.threshold(&cases, target) {
                change = change.max((found / *threshold).ln().abs());
                *threshold = found;
            }
        }
        Ok(change)
    }

    /// Each target's noise variance in a finished network's errors; `None` unless the evidence has learned a noise.
    ///
    /// The noise that it was trained with is from the round before its best one. If that came early, it holds misfit
    /// that has since been learned, and a quiet target's noise is mostly such misfit. It did allow for the held-out
    /// rows, though, so it gives a floor. With a robust loss, the noise is that of the ordinary errors.
    pub fn final_noise(
        &self,
        config: &TrainConfig,
        problem: &dyn TunableProblem,
        weights: &[f64],
    ) -> Result<Option<Vec<f64>>> {
        let policy = &config.policy.evidence;
        let Some(evidence) = self.evidence().filter(|evidence| !evidence.noise.is_empty()) else {
            return Ok(None);
        };
        let mut errors = MeanSquare::of(&problem.totals(&self.criterion, weights, Precision::Double)?);
        let Some(robust) = config.likelihood.robust() else {
            let variances = evidence.unbiased_variances(&errors, policy).into_iter().zip(&evidence.noise);
            return Ok(Some(
                variances.map(|(found, trained)| found.max(policy.held_out_floor * trained)).collect(),
            ));
        };
        let cases = problem.cases(weights, policy.sample_rows)?;
        for (target, error) in errors.iter_mut().enumerate() {
            error.value = robust.ordinary_variance(&cases, target).unwrap_or(error.value);
        }
        Ok(Some(evidence.unbiased_variances(&errors, policy)))
    }
}
