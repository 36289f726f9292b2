//! Drops the networks that an ensemble can do without.
//!
//! If its outputs f move by Δ, the loss L changes by a term in Δ that is as likely to help as to harm, and by
//! (L(f + Δ) + L(f − Δ))/2 − L(f), which is the cost to expect. That depends on how far the networks disagree, and hardly
//! on the targets, so it can be measured on training rows.
//!
//! Networks that agree on those rows may still disagree in the holes between them, and that is what widens the intervals
//! there. So their disagreement is also measured at *midpoints* between two rows, and most of it must remain.

use super::context::FitContext;
use super::ensemble::Ensemble;
use super::ensemble_weights::HeldOutLoss;
use super::out_of_fold::{mean_and_variance, weighted_mean};
use crate::data::{Column, Table};
use crate::model::Network;
use crate::parallel;
use crate::simd::vectors::{add_scaled, scale};
use crate::stats::mean;
use crate::tiles::Rows;
use crate::train::Subset;

/// Pruning may at most halve the predicted variance at the midpoints, and double the error on the training rows.
const MOST_CHANGE: f64 = 2.0;

/// Sets the shares of such networks to zero. Gives the share of the variance between the networks that remains on the
/// training rows.
pub fn prune<'a>(ensemble: &mut Ensemble<'a>, context: &FitContext<'a>) -> f64 {
    let networks = ensemble.networks();
    if networks.len() == 1 {
        return 1.0;
    }
    let judge = Judge::new(&networks, ensemble, context);
    let shares = pruned_shares(&networks, |shares| judge.accepts(shares));
    let remaining = disagreement(&judge.on_rows, &shares) / disagreement(&judge.on_rows, &judge.shares);
    ensemble.set_shares(&shares);
    remaining.min(1.0)
}

/// The smallest network alone if that is accepted. Or else networks are dropped one by one, from the largest on.
fn pruned_shares(networks: &[Network], accepts: impl Fn(&[f64]) -> bool) -> Vec<f64> {
    let sizes = Vec::from_iter(networks.iter().map(Network::weight_count));
    let mut order = Vec::from_iter(0..networks.len());
    order.sort_by_key(|&index| sizes[index]);
    let alone = |only: &usize| Vec::from_iter((0..networks.len()).map(|index| f64::from(index == *only)));
    if let Some(shares) = order.iter().map(alone).find(|shares| accepts(shares)) {
        return shares;
    }
    let mut shares = Vec::from_iter(networks.iter().map(|network| network.share));
    for &dropped in order.iter().rev() {
        if let Some(fewer) = without(dropped, &shares, &sizes)
            && accepts(&fewer)
        {
            shares = fewer;
        }
    }
    shares
}

/// The shares if one goes to the networks of the same size, or else to all the others; `None` if there are none.
fn without(dropped: usize, shares: &[f64], sizes: &[usize]) -> Option<Vec<f64>> {
    let others = Vec::from_iter((0..shares.len()).filter(|&index| index != dropped && shares[index] > 0.0));
    let mut heirs = others.clone();
    heirs.retain(|&index| sizes[index] == sizes[dropped]);
    let heirs = [heirs, others].into_iter().find(|heirs| !heirs.is_empty())?;
    let total: f64 = heirs.iter().map(|&index| shares[index]).sum();
    let mut fewer = shares.to_vec();
    for index in heirs {
        fewer[index] *= 1.0 + shares[dropped] / total;
    }
    fewer[dropped] = 0.0;
    Some(fewer)
}

/// Compares other shares with those of the whole ensemble.
struct Judge<'a> {
    rows: Subset<'a>,
    loss: HeldOutLoss<'a>,
    tolerance: f64,
    /// Each network's share, and its outputs.
    shares: Vec<f64>,
    on_rows: Vec<Vec<f64>>,
    on_midpoints: Vec<Vec<f64>>,
    /// The network whose posterior gives the intervals, if any does.
    with_posterior: Option<usize>,
}

impl<'a> Judge<'a> {
    fn new(networks: &[Network], ensemble: &Ensemble<'a>, context: &FitContext<'a>) -> Self {
        let policy = &context.policy().stacking;
        let rows = context.folds.training.sample(policy.pruning_rows);
        let outputs = |inputs: &Table, at: &Rows| {
            parallel::side_by_side(networks.len(), |index| {
                rows.encoded.outputs_of(&networks[index], inputs, at)
            })
        };
        let with_posterior = ensemble.with_posterior();
        let intervals_need_disagreement = with_posterior.is_none() && context.likelihood().is_regression();
        let on_midpoints = if intervals_need_disagreement {
            outputs(&midpoints(&rows, context), &Rows::All(rows.count()))
        } else {
            Vec::new()
        };
        Self {
            loss: HeldOutLoss::new(context, &ensemble.dense),
            tolerance: policy.pruning_tolerance,
            shares: networks.iter().map(|network| network.share).collect(),
            on_rows: outputs(&rows.encoded.data.inputs, &rows.rows),
            on_midpoints,
            with_posterior,
            rows,
        }
    }

    fn accepts(&self, shares: &[f64]) -> bool {
        let whole = weighted_mean(&self.on_rows, &self.shares);
        let pruned = weighted_mean(&self.on_rows, shares);
        self.keeps_loss(&whole, &pruned)
            && self.keeps_errors(&whole, &pruned)
            && self.keeps_intervals(&whole, shares)
    }

    fn keeps_loss(&self, whole: &[f64], pruned: &[f64]) -> bool {
        let mut mirrored = whole.to_vec();
        scale(&mut mirrored, 2.0);
        add_scaled(&mut mirrored, -1.0, pruned);
        let loss = |outputs: &[f64]| self.loss.of_outputs(&self.rows, outputs.to_vec());
        let expected = 0.5 * (loss(pruned) + loss(&mirrored));
        self.loss.gain(expected, loss(whole)) <= self.tolerance
    }

    /// Near even odds the loss hardly changes, but the least output decides the class.
    fn keeps_errors(&self, whole: &[f64], pruned: &[f64]) -> bool {
        let errors =
            |outputs: &[f64]| self.rows.encoded.likelihood.errors(&self.rows.cases(outputs.to_vec()));
        let limits = errors(whole).into_iter().map(|error| error.map(|error| MOST_CHANGE * error));
        errors(pruned).into_iter().zip(limits).all(|(error, limit)| error <= limit)
    }

    fn keeps_intervals(&self, whole: &[f64], shares: &[f64]) -> bool {
        if let Some(network) = self.with_posterior {
            return shares[network] > 0.0;
        }
        if self.on_midpoints.is_empty() {
            return true;
        }
        let noise = self.loss.of_outputs(&self.rows, whole.to_vec());
        let variance = |shares: &[f64]| noise + disagreement(&self.on_midpoints, shares);
        MOST_CHANGE * variance(shares) >= variance(&self.shares)
    }
}

/// The mean variance between networks with these outputs.
fn disagreement(outputs: &[Vec<f64>], shares: &[f64]) -> f64 {
    let (_, variances) = mean_and_variance(outputs, shares, 1.0);
    mean(variances)
}

/// The inputs halfway between each of these rows and another. Categories are those of the first.
fn midpoints(rows: &Subset, context: &FitContext) -> Table<'static> {
    let shuffled = rows.rows.shuffled_sample(rows.count());
    let pairs = || shuffled.iter().zip(shuffled.iter().cycle().skip(1));
    let columns = rows.encoded.data.inputs.columns().iter().zip(&context.builder.schema.inputs);
    let halfway = columns.map(|(column, input)| {
        let value = |(&row, &other): (&usize, &usize)| match input.numeric() {
            Some(_) => column.number(row).midpoint(column.number(other)),
            None => column.number(row),
        };
        Column::numbers(&column.name, pairs().map(value).collect())
    });
    Table::new(halfway.collect()).expect("the columns are those of a table")
}
