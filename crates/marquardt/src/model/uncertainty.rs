//! Prediction intervals, calibrated on rows that were held out.
//!
//! A standardised target's variance in a row is s²·(1 + leverage), plus the variance between the networks. As in
//! conformal prediction, an interval reaches as many deviations as the matching quantile of the held-out errors did,
//! so those need not be normal. If a basis-function network leads, the leverage is that of its own posterior, which on
//! noiseless data is next to nothing at the rows beside what it is between them.

use ndarray::Array2;

use super::graph::Evaluator;
use super::{Intervals, Leverage, Model, ModelKind, Prediction};
use crate::error::{Error, Result, require};
use crate::likelihood::{Interval, Likelihood, NoiseModel};
use crate::message::{Message, Remedy};
use crate::policy::CalibrationPolicy;
use crate::simd::Strip;
use crate::stats::{mean, normal_quantile, student_quantile};

/// The least deviation that an error is divided by, when all errors are zero.
const LEAST_DEVIATION: f64 = 1e-150;

/// What flags for far rows, and intervals, are made from.
#[derive(Clone, Debug)]
pub struct Uncertainty {
    pub leverage: Leverage,
    /// If there are any, they take the place of that leverage in intervals.
    pub posteriors: Vec<BasisPosterior>,
    /// For each target of the likelihood's noise model.
    pub calibrations: Vec<Calibration>,
}

/// The leverage under one basis of a basis-function network.
#[derive(Clone, Debug)]
pub struct BasisPosterior {
    pub leverage: Leverage,
    /// Its share of each target's noise, and so of that target's leverage.
    pub shares: Vec<f64>,
}

/// A target's leverage, from that under each of the `posteriors`.
pub fn mixed_leverage(
    posteriors: &[BasisPosterior],
    target: usize,
    leverage_under: impl Fn(usize) -> f64,
) -> f64 {
    let part =
        |(index, posterior): (usize, &BasisPosterior)| posterior.shares[target] * leverage_under(index);
    posteriors.iter().enumerate().map(part).sum()
}

impl Uncertainty {
    /// Fills `variances` row by row, for the tile that `evaluator` has taken. `leverages` are those for its flags.
    pub(super) fn write_variances(
        &self,
        likelihood: &dyn Likelihood,
        evaluator: &mut Evaluator,
        leverages: &Strip<f64>,
        variances: &mut [f64],
    ) {
        if variances.is_empty() {
            return;
        }
        evaluator.leverages.clear();
        for posterior in &self.posteriors {
            let measured = posterior.leverage.measure(evaluator);
            evaluator.leverages.push(measured);
        }
        for (row, variances) in variances.chunks_mut(self.calibrations.len()).enumerate() {
            for (target, (variance, calibration)) in variances.iter_mut().zip(&self.calibrations).enumerate()
            {
                let leverage = if self.posteriors.is_empty() {
                    leverages[row]
                } else {
                    mixed_leverage(&self.posteriors, target, |index| evaluator.leverages[index][row])
                };
                let between_networks = evaluator.pass.variance(likelihood.location(target), row);
                *variance = calibration.variance_at(leverage, between_networks);
            }
        }
    }
}

/// One target's error in one held-out row, all standardised.
#[derive(Clone, Copy)]
pub struct HeldOutError {
    pub error: f64,
    pub leverage: f64,
    /// The variance between the networks.
    pub between_networks: f64,
}

/// One target's noise and conformal quantiles.
#[derive(Clone, Debug)]
pub struct Calibration {
    /// s².
    pub variance: f64,
    /// Sizes of held-out errors, in deviations and in order. A new error is below the kth of n with probability
    /// k/(n + 1).
    pub conformal_quantiles: Vec<f64>,
}

impl Calibration {
    pub fn new(rows: &[HeldOutError], policy: &CalibrationPolicy) -> Self {
        if rows.is_empty() {
            return Self { variance: 0.0, conformal_quantiles: Vec::new() };
        }
        let mean_square = mean(rows.iter().map(|row| row.error * row.error));
        let between_networks = mean(rows.iter().map(|row| row.between_networks));
        let noise = (mean_square - between_networks).max(policy.least_noise_share * mean_square);
        // A geometric mean, so that a few rows of huge leverage do not make all the others look certain.
        let inflation = mean(rows.iter().map(|row| (1.0 + row.leverage).ln())).exp();
        let mut calibration = Self { variance: noise / inflation, conformal_quantiles: Vec::new() };

        let in_deviations = |row: &HeldOutError| {
            let deviation = calibration.variance_at(row.leverage, row.between_networks).sqrt();
            row.error.abs() / deviation.max(LEAST_DEVIATION)
        };
        let mut sizes: Vec<f64> = rows.iter().map(in_deviations).collect();
        sizes.sort_by(f64::total_cmp);
        calibration.conformal_quantiles = if sizes.len() < policy.fewest_quantiles {
            let level = |rank: usize| rank as f64 / (policy.fewest_quantiles + 1) as f64;
            let mut highest = 0.0f64;
            let rising = |rank| {
                highest = highest.max(quantile_of_few(&sizes, level(rank), policy));
                highest
            };
            (1..=policy.fewest_quantiles).map(rising).collect()
        } else {
            let count = sizes.len().min(policy.quantiles);
            let at_rank = |rank: usize| sizes[(rank * (sizes.len() + 1)).div_ceil(count + 1) - 1];
            (1..=count).map(at_rank).collect()
        };
        calibration
    }

    fn variance_at(&self, leverage: f64, between_networks: f64) -> f64 {
        self.variance * (1.0 + leverage) + between_networks
    }
}

/// The size within which a share `level` of new errors fall, given these `sizes` in order. Past the largest, it grows as
/// the quantiles of the `tail` do.
fn quantile(sizes: &[f64], level: f64, tail: impl Fn(f64) -> f64) -> f64 {
    let count = sizes.len();
    if count == 0 {
        return f64::NAN;
    }
    let at = |rank: usize| if rank == 0 { 0.0 } else { sizes[rank - 1] };
    let place = level * (count + 1) as f64;
    let rank = place as usize;
    if rank < count {
        return at(rank) + place.fract() * (at(rank + 1) - at(rank));
    }
    at(count) * tail(level) / tail(count as f64 / (count + 1) as f64)
}

/// The last few errors of a few rows say little of the tail. So where there are too few beyond the level, the quantile is
/// at least Student's for errors of that size.
fn quantile_of_few(sizes: &[f64], level: f64, policy: &CalibrationPolicy) -> f64 {
    let count = sizes.len() as f64;
    let student = |level: f64| student_quantile(level, (policy.freedom_per_error * count).ceil() as usize);
    let conformal = quantile(sizes, level, student);
    if (1.0 - level) * count >= policy.tail_errors {
        return conformal;
    }
    conformal.max(student(level) * mean(sizes.iter().map(|size| size * size)).sqrt())
}

/// Makes a model's intervals of one level.
pub struct IntervalRule<'a> {
    likelihood: &'a dyn Likelihood,
    noise: &'a dyn NoiseModel,
    calibrations: &'a [Calibration],
    level: f64,
}

impl IntervalRule<'_> {
    pub fn targets(&self) -> usize {
        self.calibrations.len()
    }

    pub fn quantile(&self, target: usize) -> f64 {
        quantile(&self.calibrations[target].conformal_quantiles, self.level, normal_quantile)
    }

    /// `values` are one row's prediction.
    pub fn interval(&self, target: usize, values: &[f64], variance: f64, quantile: f64) -> Interval {
        self.noise.interval(target, values[self.likelihood.location(target)], variance, quantile)
    }

    /// The intervals about a prediction that has its variances.
    pub fn intervals(&self, prediction: Prediction) -> Intervals {
        let quantiles: Vec<f64> = (0..self.targets()).map(|target| self.quantile(target)).collect();
        let intervals = Array2::from_shape_fn(prediction.variances.dim(), |(row, target)| {
            let values = prediction.values.row(row).to_slice().expect("a prediction lies row by row");
            self.interval(target, values, prediction.variances[[row, target]], quantiles[target])
        });
        Intervals {
            prediction,
            deviations: intervals.map(|interval| interval.deviation),
            lower: intervals.map(|interval| interval.lower),
            upper: intervals.map(|interval| interval.upper),
        }
    }
}

impl Model {
    /// The error says why the model has no intervals.
    pub(crate) fn interval_rule(&self, level: f64) -> Result<IntervalRule<'_>> {
        check_level(level)?;
        let problem = match (self.likelihood.noise_model(), &self.kind) {
            (Some(noise), ModelKind::Table(Some(uncertainty))) => {
                let calibrations = &uncertainty.calibrations;
                return Ok(IntervalRule { likelihood: &*self.likelihood, noise, calibrations, level });
            }
            (None, _) => Message::from("classes have probabilities instead; ask for those"),
            (_, ModelKind::Series(_)) => {
                Message::from("a series model has intervals in its forecasts; use those")
            }
            (_, ModelKind::Table(None)) => {
                Message::from("this model held no rows out, so its errors are unknown; train it again, and ")
                    + Remedy::CrossValidate
            }
        };
        Err(Error::option("interval", problem))
    }
}

pub fn check_level(level: f64) -> Result<()> {
    require("interval", Some(level), "above 0 and below 1, such as 0.95", |level| {
        0.0 < *level && *level < 1.0
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::CalibrationPolicy;

    #[test]
    fn an_interval_holds_its_share_of_errors_that_are_far_from_normal() {
        let row =
            |rank: u32| HeldOutError { error: f64::from(rank).powi(3), leverage: 0.0, between_networks: 0.0 };
        let calibration =
            Calibration::new(&(1..1000).map(row).collect::<Vec<_>>(), &CalibrationPolicy::default());
        for level in [0.5, 0.9, 0.99] {
            let reach = quantile(&calibration.conformal_quantiles, level, normal_quantile)
                * calibration.variance.sqrt();
            assert!((reach.cbrt() - 1000.0 * level).abs() < 1.0, "{reach} at {level}");
        }
    }
}
