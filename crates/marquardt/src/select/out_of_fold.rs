//! The outputs of networks on rows that they were not trained on.

use std::collections::BTreeMap;

use super::candidate::Candidate;
use super::context::FitContext;
use crate::likelihood::Cases;
use crate::parallel;
use crate::simd::vectors::{add_scaled, scale};
use crate::train::Subset;

#[derive(Clone)]
pub struct OutOfFold<'a> {
    /// In the order of the outputs, which is not that of the table.
    pub rows: Subset<'a>,
    /// The folds that the rows are from, if the fit's own networks held them out.
    pub folds: Vec<usize>,
    /// The networks' mean outputs, row by row.
    outputs: Vec<f64>,
    /// The variance between the networks in each of those.
    variances: Vec<f64>,
}

/// A network with its weight in a mean.
type Weighted<'m, 'a> = (f64, &'m Candidate<'a>);

impl<'a> OutOfFold<'a> {
    /// The outputs of one network, row by row.
    pub fn of_one(rows: Subset<'a>, outputs: Vec<f64>) -> Self {
        Self { rows, folds: Vec::new(), variances: vec![0.0; outputs.len()], outputs }
    }

    /// The mean of at least one rival on the same rows, by these `weights`. A few networks vary less about their own mean
    /// than the whole ensemble will, so their variance is divided by 1 − Σ share², or by `least_freedom` if that is more.
    pub fn mixed(rivals: &[&Self], weights: &[f64], least_freedom: f64) -> Self {
        let total: f64 = weights.iter().sum();
        let weighed = || rivals.iter().zip(weights).filter(|&(_, &weight)| weight > 0.0);
        let shares: Vec<f64> = weighed().map(|(_, weight)| weight / total).collect();
        let each: Vec<&[f64]> = weighed().map(|(rival, _)| rival.outputs()).collect();
        let (outputs, mut variances) = mean_and_variance(&each, &shares, least_freedom);
        for ((rival, _), &share) in weighed().zip(&shares) {
            add_scaled(&mut variances, share, &rival.variances);
        }
        Self { rows: rivals[0].rows.clone(), folds: rivals[0].folds.clone(), outputs, variances }
    }

    /// The outputs alone of such a mean, whose `shares` sum to 1.
    pub fn mean_outputs(rivals: &[Self], shares: &[f64]) -> Vec<f64> {
        weighted_mean(&Vec::from_iter(rivals.iter().map(Self::outputs)), shares)
    }

    /// Each fold as the networks that held it out see it; none if no network held any rows out.
    pub fn of_folds<'c>(
        candidates: impl IntoIterator<Item = &'c Candidate<'a>>,
        context: &FitContext,
    ) -> Vec<Self>
    where
        'a: 'c,
    {
        let policy = &context.policy().calibration;
        let mut by_fold: BTreeMap<usize, Vec<Weighted>> = BTreeMap::new();
        for candidate in candidates.into_iter().filter(|candidate| candidate.rows.evaluation.is_some()) {
            by_fold
                .entry(candidate.fold_number())
                .or_default()
                .push((candidate.architecture_share, candidate));
        }
        let coverage = |networks: &[Weighted]| networks.iter().map(|(share, _)| share).sum::<f64>();
        // Outer folds are few, and each counts, however many networks came back to it.
        if context.folds.outer_count().is_none() {
            let best = by_fold.values().map(|networks| coverage(networks)).fold(0.0, f64::max);
            by_fold.retain(|_, networks| coverage(networks) >= policy.fold_coverage * best);
        }
        let of_fold = |networks: Vec<Weighted<'_, 'a>>| {
            let each = parallel::side_by_side(networks.len(), |index| networks[index].1.out_of_fold());
            let weights: Vec<f64> = networks.iter().map(|(weight, _)| *weight).collect();
            Self::mixed(&Vec::from_iter(&each), &weights, policy.least_ensemble_freedom)
        };
        by_fold.into_values().map(of_fold).collect()
    }

    /// The same, as the outputs on this fold.
    pub fn on_fold(self, fold: usize) -> Self {
        Self { folds: vec![fold], ..self }
    }

    /// The same with its outputs multiplied by `factor`.
    pub fn scaled(mut self, factor: f64) -> Self {
        scale(&mut self.outputs, factor);
        scale(&mut self.variances, factor * factor);
        self
    }

    /// The same with the variance between its networks multiplied by `factor`.
    pub fn with_variances_times(mut self, factor: f64) -> Self {
        scale(&mut self.variances, factor);
        self
    }

    /// Row by row.
    pub fn outputs(&self) -> &[f64] {
        &self.outputs
    }

    /// All these folds as one; `None` if there are none.
    pub fn all(folds: &[Self]) -> Option<Self> {
        folds.iter().cloned().reduce(Self::joined)
    }

    pub fn joined(mut self, other: Self) -> Self {
        self.rows = self.rows.with_rows(self.rows.rows.iter().chain(other.rows.rows.iter()).collect());
        self.folds.extend(other.folds);
        self.outputs.extend(other.outputs);
        self.variances.extend(other.variances);
        self
    }

    pub fn cases(&self) -> Cases {
        self.rows.cases(self.outputs.clone())
    }

    /// The variance between the networks in one output of one of its cases.
    pub fn variance(&self, case: usize, output: usize) -> f64 {
        self.variances[case * self.rows.encoded.likelihood.outputs() + output]
    }

    /// Each target column's error, as an estimate states it.
    pub fn errors(&self) -> Vec<Option<f64>> {
        self.rows.encoded.likelihood.errors(&self.cases())
    }
}

/// A network with no share is left out, even if its outputs are not finite.
pub fn weighted_mean(outputs: &[impl AsRef<[f64]>], shares: &[f64]) -> Vec<f64> {
    let mut means = vec![0.0; outputs[0].as_ref().len()];
    for (outputs, &share) in outputs.iter().zip(shares).filter(|&(_, &share)| share > 0.0) {
        add_scaled(&mut means, share, outputs.as_ref());
    }
    means
}

/// Over networks with these shares, as [`OutOfFold::mixed`] has them.
pub fn mean_and_variance(
    outputs: &[impl AsRef<[f64]>],
    shares: &[f64],
    least_freedom: f64,
) -> (Vec<f64>, Vec<f64>) {
    let means = weighted_mean(outputs, shares);
    let freedom = (1.0 - shares.iter().map(|share| share * share).sum::<f64>()).max(least_freedom);
    let mut variances = vec![0.0; means.len()];
    for (outputs, share) in outputs.iter().zip(shares) {
        for ((variance, output), mean) in variances.iter_mut().zip(outputs.as_ref()).zip(&means) {
            *variance += share * ((output - mean).powi(2) / freedom);
        }
    }
    (means, variances)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_shares_give_the_sample_variance() {
        let outputs = [&[1.0][..], &[3.0], &[5.0], &[7.0]];
        let (means, variances) = mean_and_variance(&outputs, &[0.25; 4], 0.0);
        assert_eq!(means, [4.0]);
        assert!((variances[0] - 20.0 / 3.0).abs() < 1e-14);
    }
}
