//! The networks that a fit keeps, by whichever selection its recipe has.

use super::candidate::{Candidate, CandidateSpec, run_phase};
use super::context::FitContext;
use super::ensemble_weights::HeldOutLoss;
use super::out_of_fold::OutOfFold;
use super::pruning::{self, Member};
use super::race::{self, Winners};
use super::search_space::Architecture;
use super::{families, family, resume};
use crate::error::{Error, Result};
use crate::model::{Model, Network};
use crate::parallel;
use crate::recipe::{Regularization, Selection};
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
            for candidate in &mut part.dense {
                candidate.family_share = share;
            }
            mixed.dense.extend(part.dense);
            mixed.others.extend(part.others);
        }
        mixed
    }

    /// Trains and chooses networks, or trains those of `start` further, and refits them on all rows. With them comes
    /// what they made of the rows that they had held out.
    pub fn train(
        context: &'a FitContext<'a>,
        start: Option<&Model>,
    ) -> Result<(Self, Option<OutOfFold<'a>>)> {
        let with_own_folds = |ensemble: Self| {
            let folds = OutOfFold::of_folds(&ensemble.dense, context);
            (ensemble, folds)
        };
        let (mut ensemble, folds) = match (start, context.recipe.selection) {
            (Some(model), _) => with_own_folds(resume::run(context, model)?),
            (None, Selection::Weighted) => families::train(context)?,
            (None, Selection::Best) => {
                let Winners { candidates, folds } = race::best(context)?;
                (Self::of_dense(candidates), folds)
            }
            (None, Selection::Uniform(count)) => with_own_folds(Self::of_dense(uniform(context, count)?)),
        };
        let span = Span { from: context.policy().race.refining_end, to: 1.0 };
        run_phase(&mut ensemble.dense, span, Candidate::refit)?;
        if ensemble.dense.is_empty() && ensemble.others.is_empty() {
            return Err(Error::Cancelled);
        }
        ensemble.scale_shares_to(1.0);
        let mut out_of_fold = OutOfFold::all(&folds);
        if start.is_none() && context.recipe.selection == Selection::Weighted && !context.is_past(1.0) {
            // Intervals widen with the networks' disagreement, and must be calibrated on as much as will remain.
            let remaining = ensemble.prune(context);
            out_of_fold = out_of_fold.map(|all| all.with_variances_times(remaining));
        }
        Ok((ensemble, out_of_fold))
    }

    fn shares(&mut self) -> impl Iterator<Item = &mut f64> {
        let of_others = self.others.iter_mut().map(|other| &mut other.network.share);
        self.dense.iter_mut().map(|candidate| &mut candidate.share).chain(of_others)
    }

    fn scale_shares_to(&mut self, sum: f64) {
        let total: f64 = self.shares().map(|share| *share).sum();
        for share in self.shares() {
            *share = *share / total * sum;
        }
    }

    /// Drops the networks that make next to no difference to its outputs. Gives the share of the variance between its
    /// networks that remains.
    fn prune(&mut self, context: &FitContext<'a>) -> f64 {
        let rows = context.folds.training.sample(context.policy().stacking.pruning_rows);
        let members = self.members(&rows);
        let loss = HeldOutLoss::new(context, &self.dense);
        let shares = pruning::pruned_shares(&members, &loss, context.policy().stacking.pruning_tolerance);
        let each = Vec::from_iter(members.iter().map(|member| &member.outputs));
        let before =
            OutOfFold::disagreement(&each, &Vec::from_iter(members.iter().map(|member| member.share)));
        let after = OutOfFold::disagreement(&each, &shares);
        for (share, pruned) in self.shares().zip(shares) {
            *share = pruned;
        }
        self.dense.retain(|candidate| candidate.share > 0.0);
        self.others.retain(|other| other.network.share > 0.0);
        (after / before).min(1.0)
    }

    /// Each network on these rows, in the order of [`Ensemble::shares`].
    fn members<'r>(&self, rows: &Subset<'r>) -> Vec<Member<'r>> {
        let member = |outputs, share, weights| Member {
            outputs: OutOfFold::of_one(rows.clone(), outputs),
            share,
            weights,
            is_needed: false,
        };
        let mut members = parallel::side_by_side(self.dense.len(), |index| {
            let candidate = &self.dense[index];
            member(candidate.outputs(rows), candidate.share, candidate.shape().weight_count())
        });
        for Solution { network, uncertainties } in &self.others {
            let is_needed = !uncertainties.is_empty() && network.share > 0.5;
            let member = member(family::outputs(network, rows), network.share, network.weight_count());
            members.push(Member { is_needed, ..member });
        }
        members
    }

    /// Its outputs on these rows.
    pub fn evaluate<'r>(&self, rows: Subset<'r>, context: &FitContext) -> OutOfFold<'r> {
        let members = self.members(&rows).into_iter();
        let (each, shares): (Vec<OutOfFold>, Vec<f64>) =
            members.map(|member| (member.outputs, member.share)).unzip();
        OutOfFold::mixed(&Vec::from_iter(&each), &shares, context.policy().calibration.least_ensemble_freedom)
    }

    /// Its errors on a sample of its training rows.
    pub fn training_errors(&self, context: &FitContext<'a>) -> Vec<Option<f64>> {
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
        for Solution { network, uncertainties } in self.others {
            if network.share > 0.5 {
                networks.insert(0, network);
                leading = uncertainties;
            } else {
                networks.push(network);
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

/// So many networks with equal shares, of each of the recipe's architectures in turn.
fn uniform<'a>(context: &'a FitContext<'a>, count: usize) -> Result<Vec<Candidate<'a>>> {
    let Regularization { regularizer, holds_out_fold, .. } = context.recipe.training.regularization;
    let architectures = context.space.architectures(context.space.flops / count as f64)?;
    // Even a lone network leaves half of the budget for its refit.
    let flops = context.space.flops / count.max(2) as f64;
    let mut candidates = Vec::new();
    for (number, Architecture { shape, .. }) in architectures.into_iter().cycle().take(count).enumerate() {
        let fold = if holds_out_fold { Some(number) } else { None };
        candidates.push(Candidate::new(
            context,
            CandidateSpec { number, shape, regularizer, flops, fold },
            None,
        )?);
    }
    train_all(context, &mut candidates)?;
    Ok(candidates)
}

/// Trains networks that are all to be kept.
pub fn train_all(context: &FitContext, candidates: &mut Vec<Candidate>) -> Result<()> {
    let span = Span { from: 0.0, to: context.policy().race.refining_end };
    run_phase(candidates, span, |candidate, span| {
        candidate.train(
            if context.recipe.is_budgeted { candidate.learner.config.flops } else { f64::INFINITY },
            span,
        )
    })
}
