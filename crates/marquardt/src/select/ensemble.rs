//! The networks that a fit keeps, with their shares.

use super::candidate::{Candidate, run_phase};
use super::context::FitContext;
use super::out_of_fold::OutOfFold;
use crate::error::Result;
use crate::model::{Model, Network};
use crate::parallel;
use crate::stats::mean;
use crate::stop::Stop;
use crate::train::{BasisUncertainty, Solution, Span, Subset};

/// At least one network. Once it is trained, their shares sum to 1.
pub struct Ensemble<'a> {
    /// The best first.
    pub dense: Vec<Candidate<'a>>,
    /// Those with bases or rules.
    pub others: Vec<Solution>,
    /// The linear model's errors on the same folds, if that was among the candidates.
    pub linear_errors: Option<Vec<Option<f64>>>,
}

impl<'a> Ensemble<'a> {
    pub fn of_dense(dense: Vec<Candidate<'a>>) -> Self {
        Self { dense, others: Vec::new(), linear_errors: None }
    }

    pub fn of_solution(solution: Solution) -> Self {
        Self { others: vec![solution], ..Self::of_dense(Vec::new()) }
    }

    /// The networks of several, each of which has the share beside it.
    pub fn mixed(mut parts: Vec<(Self, f64)>) -> Self {
        parts.retain(|&(_, share)| share > 0.0);
        parts.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let mut mixed = Self::of_dense(Vec::new());
        for (mut part, share) in parts {
            part.scale_shares_to(share);
            part.set_family_share(share);
            mixed.dense.extend(part.dense);
            mixed.others.extend(part.others);
        }
        mixed
    }

    /// Tells its dense networks what share they have together, in a larger ensemble.
    pub fn set_family_share(&mut self, share: f64) {
        for candidate in &mut self.dense {
            candidate.family_share = share;
        }
    }

    /// Trains its dense networks on with the folds that they held out.
    pub fn refit(&mut self, context: &FitContext) -> Result<()> {
        let span = Span { from: context.policy().race.refining_end, to: 1.0 };
        run_phase(&mut self.dense, span, Candidate::refit)
    }

    /// Each network's share. Here and below, the dense ones come first.
    pub fn shares(&self) -> Vec<f64> {
        let of_others = self.others.iter().map(|other| other.network.share);
        self.dense.iter().map(|candidate| candidate.share).chain(of_others).collect()
    }

    pub fn weight_counts(&self) -> Vec<usize> {
        let of_others = self.others.iter().map(|other| other.network.weight_count());
        self.dense.iter().map(|candidate| candidate.shape().weight_count()).chain(of_others).collect()
    }

    /// Each network's outputs on these rows.
    pub fn outputs(&self, rows: &Subset) -> Vec<Vec<f64>> {
        let mut outputs = parallel::side_by_side(self.dense.len(), |index| self.dense[index].outputs(rows));
        outputs.extend(self.others.iter().map(|other| rows.outputs_of(&other.network)));
        outputs
    }

    pub fn scale_shares_to(&mut self, sum: f64) {
        let shares = self.shares();
        let total: f64 = shares.iter().sum();
        self.set_shares(&Vec::from_iter(shares.iter().map(|share| share / total * sum)));
    }

    /// Drops any network that is given no share.
    pub fn set_shares(&mut self, shares: &[f64]) {
        let (of_dense, of_others) = shares.split_at(self.dense.len());
        for (candidate, &share) in self.dense.iter_mut().zip(of_dense) {
            candidate.share = share;
        }
        for (other, &share) in self.others.iter_mut().zip(of_others) {
            other.network.share = share;
        }
        self.dense.retain(|candidate| candidate.share > 0.0);
        self.others.retain(|other| other.network.share > 0.0);
    }

    /// The place among them of a smooth basis-function network, if one leads.
    pub fn with_posterior(&self) -> Option<usize> {
        let place = self.others.iter().position(|other| leads(other) && !other.uncertainties.is_empty())?;
        Some(self.dense.len() + place)
    }

    /// The mean of its networks on these rows.
    pub fn evaluate<'r>(&self, rows: Subset<'r>, context: &FitContext) -> OutOfFold<'r> {
        let of_one = |outputs| OutOfFold::of_one(rows.clone(), outputs);
        let each = Vec::from_iter(self.outputs(&rows).into_iter().map(of_one));
        let least_freedom = context.policy().calibration.least_ensemble_freedom;
        OutOfFold::mixed(&Vec::from_iter(&each), &self.shares(), least_freedom)
    }

    /// Its errors on a sample of its training rows; none if the time is up.
    pub fn training_errors(&self, context: &FitContext<'a>) -> Vec<Option<f64>> {
        if context.is_past(1.0) {
            return Vec::new();
        }
        let sample = context.folds.training.sample(context.policy().calibration.training_rows);
        self.evaluate(sample, context).errors()
    }

    /// With the model comes the uncertainty of a smooth basis-function network, if that has the larger part of it and so is
    /// its first network.
    pub fn into_model(self, context: &FitContext) -> Result<(Model, Vec<BasisUncertainty>)> {
        let lone_loss = match (&self.dense[..], &self.others[..]) {
            ([only], []) if !context.builder.chose_log_targets() => {
                // After cancellation no pass runs, and the last stage's figure has to do.
                let loss = only.exact_loss()?;
                Some(if loss.is_finite() { loss } else { only.learner.state.loss })
            }
            _ => None,
        };
        let network = |candidate: Candidate| {
            candidate.learner.into_network(candidate.share, candidate.stop.unwrap_or(Stop::Cancelled))
        };
        let mut networks: Vec<Network> = self.dense.into_iter().map(network).collect();
        let mut leading = Vec::new();
        for other in self.others {
            if leads(&other) {
                networks.insert(0, other.network);
                leading = other.uncertainties;
            } else {
                networks.push(other.network);
            }
        }
        // A model reports the stop of its best network, and must not pass for whole if any other was cut short.
        let any_was_cancelled = networks.iter().any(|network| network.training.stop == Stop::Cancelled);
        let had_rivals = networks.len() > 1 || context.recipe.selection.races();
        if any_was_cancelled || (had_rivals && context.clock.cancel.is_cancelled()) {
            networks[0].training.stop = Stop::Cancelled;
        }
        if let Some(seconds) = context.recipe.max_time {
            let was_late =
                networks.iter().any(|network| matches!(network.training.stop, Stop::MaxTime { .. }));
            let stop = &mut networks[0].training.stop;
            if (was_late || context.space.is_short_of_time)
                && !matches!(stop, Stop::Cancelled | Stop::Goal { .. })
            {
                *stop = Stop::MaxTime { seconds };
            }
        }
        for network in &mut networks[1..] {
            network.training.keep_last_iteration();
        }
        let mut model = context.builder.model(networks, 0.0);
        model.summary.loss = lone_loss.unwrap_or_else(|| training_loss(&model, &context.folds.training));
        Ok((model, leading))
    }
}

/// Whether it has the larger part of its ensemble.
fn leads(solution: &Solution) -> bool {
    solution.network.share > 0.5
}

/// A model's loss on these rows, as users see it.
pub fn training_loss(model: &Model, rows: &Subset) -> f64 {
    let likelihood = rows.encoded.likelihood;
    let outputs: Vec<f64> = model.graph.outputs(&rows.encoded.data.inputs, &rows.rows).into_iter().collect();
    if model.chose_log_targets() {
        let errors = likelihood.errors(&rows.cases(outputs));
        return mean(errors.into_iter().flatten().map(|rmse| rmse * rmse));
    }
    let criterion = likelihood.criterion();
    criterion.reported_loss(&rows.totals(&criterion, &outputs))
}
