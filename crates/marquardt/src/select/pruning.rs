//! Drops the networks that an ensemble can do without.
//!
//! If its outputs f move by Δ, the loss L changes by a term in Δ that is as likely to help as to harm, and by
//! (L(f + Δ) + L(f − Δ))/2 − L(f), which is the cost to expect. That depends on how far the networks disagree, and hardly
//! on the targets, so it can be measured on training rows.
//!
//! Networks that agree on those rows may still disagree in the holes between them, and that is what widens the intervals
//! there. So their disagreement is also measured at *midpoints* between two rows, and enough of it must remain.

use super::context::FitContext;
use super::ensemble::Ensemble;
use super::ensemble_weights::HeldOutLoss;
use super::out_of_fold::{mean_and_variance, weighted_mean};
use crate::data::{Column, Table};
use crate::simd::vectors::{add_scaled, scale};
use crate::stats::mean;
use crate::tiles::Rows;
use crate::train::{Encoded, Subset};

/// The share of the predicted variance at the midpoints that must remain.
const LEAST_VARIANCE_SHARE: f64 = 0.5;
/// The factor by which the error on the training rows may grow.
const MOST_ERROR_GROWTH: f64 = 2.0;

/// Sets the shares of such networks to zero. Gives the share of the variance between the networks that remains on the
/// training rows.
pub fn prune<'a>(ensemble: &mut Ensemble<'a>, context: &FitContext<'a>) -> f64 {
    let sizes = ensemble.weight_counts();
    if sizes.len() == 1 {
        return 1.0;
    }
    let judge = Judge::new(ensemble, context);
    let shares = pruned_shares(ensemble.shares(), &sizes, |shares| judge.accepts(shares));
    let remaining = disagreement(&judge.on_rows, &shares) / disagreement(&judge.on_rows, &ensemble.shares());
    ensemble.set_shares(&shares);
    remaining.min(1.0)
}

/// The smallest network alone if that is accepted. Or else networks are dropped one by one, from the largest on.
fn pruned_shares(mut shares: Vec<f64>, sizes: &[usize], accepts: impl Fn(&[f64]) -> bool) -> Vec<f64> {
    let mut order = Vec::from_iter(0..sizes.len());
    order.sort_by_key(|&index| sizes[index]);
    let alone = |only: &usize| Vec::from_iter((0..sizes.len()).map(|index| f64::from(index == *only)));
    if let Some(shares) = order.iter().map(alone).find(|shares| accepts(shares)) {
        return shares;
    }
    for &dropped in order.iter().rev() {
        if let Some(fewer) = without(dropped, &shares, sizes)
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
    /// Each network's outputs.
    on_rows: Vec<Vec<f64>>,
    whole_outputs: Vec<f64>,
    whole_loss: f64,
    whole_errors: Vec<Option<f64>>,
    intervals: Intervals,
}

/// Where the width of the model's intervals comes from.
enum Intervals {
    /// A classifier has none.
    Absent,
    /// The posterior of the network with this place.
    Posterior(usize),
    /// The noise and the networks' disagreement.
    Disagreement { on_midpoints: Vec<Vec<f64>>, whole: f64 },
}

impl<'a> Judge<'a> {
    fn new(ensemble: &Ensemble<'a>, context: &FitContext<'a>) -> Self {
        let policy = &context.policy().stacking;
        let rows = context.folds.training.sample(policy.pruning_rows);
        let loss = HeldOutLoss::new(context, &ensemble.dense);
        let on_rows = ensemble.outputs(&rows);
        let whole_outputs = weighted_mean(&on_rows, &ensemble.shares());
        let intervals = match ensemble.with_posterior() {
            Some(network) => Intervals::Posterior(network),
            None if context.likelihood().is_regression() => {
                let midpoints = midpoints(&rows, context);
                let on_midpoints = ensemble.outputs(&Subset::new(&midpoints, Rows::All(rows.count())));
                Intervals::Disagreement {
                    whole: disagreement(&on_midpoints, &ensemble.shares()),
                    on_midpoints,
                }
            }
            None => Intervals::Absent,
        };
        Self {
            whole_loss: loss.of_outputs(&rows, whole_outputs.clone()),
            whole_errors: errors(&rows, &whole_outputs),
            tolerance: policy.pruning_tolerance,
            rows,
            loss,
            on_rows,
            whole_outputs,
            intervals,
        }
    }

    fn accepts(&self, shares: &[f64]) -> bool {
        let pruned = weighted_mean(&self.on_rows, shares);
        self.keeps_loss(&pruned) && self.keeps_errors(&pruned) && self.keeps_intervals(shares)
    }

    fn keeps_loss(&self, pruned: &[f64]) -> bool {
        let mut mirrored = self.whole_outputs.clone();
        scale(&mut mirrored, 2.0);
        add_scaled(&mut mirrored, -1.0, pruned);
        let loss = |outputs| self.loss.of_outputs(&self.rows, outputs);
        let expected = 0.5 * (loss(pruned.to_vec()) + loss(mirrored));
        self.loss.gain(expected, self.whole_loss) <= self.tolerance
    }

    /// Near even odds the loss hardly changes, but the least output decides the class.
    fn keeps_errors(&self, pruned: &[f64]) -> bool {
        let limits = self.whole_errors.iter().map(|error| error.map(|error| MOST_ERROR_GROWTH * error));
        errors(&self.rows, pruned).into_iter().zip(limits).all(|(error, limit)| error <= limit)
    }

    fn keeps_intervals(&self, shares: &[f64]) -> bool {
        match &self.intervals {
            Intervals::Absent => true,
            Intervals::Posterior(network) => shares[*network] > 0.0,
            Intervals::Disagreement { on_midpoints, whole } => {
                let noise = self.whole_loss;
                noise + disagreement(on_midpoints, shares) >= LEAST_VARIANCE_SHARE * (noise + whole)
            }
        }
    }
}

fn errors(rows: &Subset, outputs: &[f64]) -> Vec<Option<f64>> {
    rows.encoded.likelihood.errors(&rows.cases(outputs.to_vec()))
}

/// The mean variance between networks with these outputs.
fn disagreement(outputs: &[Vec<f64>], shares: &[f64]) -> f64 {
    let (_, variances) = mean_and_variance(outputs, shares, 1.0);
    mean(variances)
}

/// The points halfway between each of these rows and another. Categories and targets are those of the first.
fn midpoints<'a>(rows: &Subset<'a>, context: &FitContext) -> Encoded<'a> {
    let shuffled = rows.rows.shuffled_sample(rows.count());
    let of_first = |column: &Column| {
        Column::numbers(&column.name, shuffled.iter().map(|&row| column.number(row)).collect())
    };
    let halfway = |column: &Column| {
        let pairs = shuffled.iter().zip(shuffled.iter().cycle().skip(1));
        let values = pairs.map(|(&row, &other)| column.number(row).midpoint(column.number(other)));
        Column::numbers(&column.name, values.collect())
    };
    let data = &rows.encoded.data;
    let inputs = data.inputs.columns().iter().zip(&context.builder.schema.inputs);
    let inputs = inputs
        .map(|(column, input)| if input.numeric().is_some() { halfway(column) } else { of_first(column) });
    let targets = data.targets.columns().iter().map(of_first);
    let table = |columns| Table::new(columns).expect("the columns are those of a table");
    rows.encoded.with_data(table(inputs.collect()), table(targets.collect()))
}
