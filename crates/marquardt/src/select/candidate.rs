//! One network of a fit: a [`Learner`] with its rows, and its place among the others.

use super::context::FitContext;
use super::folds::NetworkRows;
use super::out_of_fold::OutOfFold;
use crate::error::{Error, Result};
use crate::model::Network;
use crate::network::Shape;
use crate::optimize::Limits;
use crate::parallel::{self, Cancel};
use crate::recipe::{Regularization, TrainingRecipe};
use crate::stop::{Iteration, Stop};
use crate::train::{
    Budget, HeldOut, Learner, LocalProblem, Observer, Progress, Regularizer, Span, Start, Subset,
};

/// What a candidate is to be.
pub struct CandidateSpec {
    /// Tells it from the others of its fit, in its progress and its random starting weights.
    pub number: usize,
    pub shape: Shape,
    pub regularizer: Regularizer,
    /// The work that it is sized for.
    pub flops: f64,
    /// The fold that it holds out, if folds are used.
    pub fold: Option<usize>,
}

pub struct Candidate<'a> {
    context: &'a FitContext<'a>,
    pub number: usize,
    pub learner: Learner<'a>,
    regularization: Regularization,
    /// The fold that it holds out, until it is refitted.
    pub fold: Option<usize>,
    pub rows: NetworkRows<'a>,
    /// Its share of the prediction, not yet scaled to a sum of 1.
    pub share: f64,
    /// The same for all the networks of its architecture together.
    pub architecture_share: f64,
    /// The share of `max_time` within which it must stop; `None` if it may go on however late it is.
    pub time_share: Option<f64>,
    /// The share of the prediction that its whole family has. The work of its refit is in proportion.
    pub family_share: f64,
    /// Why it last stopped; `None` until it has been trained.
    pub stop: Option<Stop>,
    is_refitted: bool,
}

impl<'a> Candidate<'a> {
    /// A network with random weights, or one that goes on from a `trained` one.
    pub fn new(context: &'a FitContext<'a>, spec: CandidateSpec, trained: Option<&Network>) -> Result<Self> {
        let CandidateSpec { number, shape, regularizer, flops, fold } = spec;
        let fold = if context.folds.are_used() { fold } else { None };
        let regularization = Regularization::of(regularizer, context.policy());
        let stops_early = regularization.fold_picks_weights && !shape.is_linear();
        let rows = fold
            .map_or_else(|| context.folds.without_fold(), |fold| context.folds.rows_of(fold, stops_early));
        let training = TrainingRecipe { regularization, ..context.recipe.training.clone() };
        let config = context.space.config(&training, shape, flops);
        let start = match trained {
            Some(network) => Start::Trained(network),
            None => Start::Random { initialization: training.initialization, stream: number },
        };
        let learner = Learner::new(
            &config,
            &mut LocalProblem::new(&config, &rows.training, &context.clock.cancel)?,
            start,
        )?;
        Ok(Self {
            context,
            number,
            learner,
            regularization,
            fold,
            rows,
            share: 1.0,
            architecture_share: 1.0,
            time_share: Some(if fold.is_some() { context.policy().time.judging } else { 1.0 }),
            family_share: 1.0,
            stop: None,
            is_refitted: false,
        })
    }

    pub fn shape(&self) -> &Shape {
        &self.learner.config.shape
    }

    /// The work so far.
    pub fn flops(&self) -> f64 {
        self.learner.state.flops()
    }

    /// Whether its budget ran out while it was still getting better.
    pub fn is_still_gaining(&self) -> bool {
        self.stop == Some(Stop::Effort) && self.learner.is_still_gaining()
    }

    /// Which of the different sets of held-out rows it has. Validation rows are the first and only one.
    pub fn fold_number(&self) -> usize {
        self.fold.map_or(0, |fold| fold % self.context.folds.count())
    }

    /// Its outputs on the rows that it is evaluated on: those held out, or if none could be spared, its own.
    pub fn out_of_fold(&self) -> OutOfFold<'a> {
        let rows = self.rows.evaluation.as_ref().unwrap_or(&self.rows.training);
        OutOfFold::of_one(rows.clone(), self.outputs(rows)).on_fold(self.fold_number())
    }

    /// Its outputs, row by row.
    pub fn outputs(&self, rows: &Subset) -> Vec<f64> {
        rows.outputs(self.shape(), &self.learner.state.weights)
    }

    /// The loss on all the fit's training rows, in double precision; NaN after cancellation.
    pub fn exact_loss(&self) -> Result<f64> {
        self.learner.exact_loss(&self.problem(&self.context.folds.training)?)
    }

    /// Whether it is too late for it to train.
    pub fn is_late(&self) -> bool {
        self.context.clock.is_over(self.limits().max_time)
    }

    /// Trains until there is a reason to stop, or so many more `flops` are spent.
    pub fn train(&mut self, flops: f64, span: Span) -> Result<()> {
        let outcome = match self.run(flops, span, self.context.clock.cancel_after(self.limits().max_time)) {
            // Even with no time, its starting weights are evaluated, so that there is a model.
            Err(Error::Cancelled) if !self.learner.state.has_begun() => {
                self.run(flops, span, self.context.clock.cancel.clone())
            }
            outcome => outcome,
        };
        // The user is told of the limit that the user gave.
        self.stop = Some(match outcome? {
            Stop::MaxIter { .. } => Stop::MaxIter { iterations: self.learner.config.limits.max_iter },
            stop => stop,
        });
        Ok(())
    }

    /// Trains on with the fold that it held out, and measures the noise; unless that is done already.
    pub fn refit(&mut self, span: Span) -> Result<()> {
        if std::mem::replace(&mut self.is_refitted, true) {
            return Ok(());
        }
        self.time_share = Some(self.context.policy().time.training);
        if self.fold.take().is_some() && !self.is_late() {
            self.rows = self.context.folds.without_fold();
            self.learner.begin_refit(self.rows.training.count());
            let stop =
                self.run(self.refit_flops(), span, self.context.clock.cancel_after(self.limits().max_time))?;
            // Why it stopped on its fold says more, but a goal is about all the rows.
            let had_reached_goal = matches!(self.stop, Some(Stop::Goal { .. }));
            if had_reached_goal || matches!(stop, Stop::Cancelled | Stop::MaxTime { .. } | Stop::Goal { .. })
            {
                self.stop = Some(stop);
            }
        }
        let rows = self.rows.training.clone();
        self.learner.measure_noise(&self.problem(&rows)?, &self.context.clock.cancel)
    }

    fn refit_flops(&self) -> f64 {
        let most = self.learner.config.flops;
        // A linear model has one minimum, and nothing to lose by going all the way to it.
        if self.shape().is_linear() {
            return most;
        }
        let multiple = self.regularization.refit_multiple.get(self.context.likelihood().is_regression());
        let wanted = multiple * self.learner.flops_at_best();
        // A refit that is meant to be short stays so, even if the network overran its budget before.
        let allowed = multiple.min(1.0) * most * self.family_share;
        wanted.min(allowed)
    }

    /// Its limits, less what is kept for refitting.
    fn limits(&self) -> Limits {
        let mut limits = self.learner.config.limits;
        limits.max_time = match (limits.max_time, self.time_share) {
            (Some(seconds), Some(share)) => Some(share * seconds),
            _ => None,
        };
        if self.fold.is_none() {
            return limits;
        }
        let kept = self.context.policy().race.refit_share;
        Limits {
            max_iter: limits.max_iter - (kept * limits.max_iter as f64) as usize,
            // On a fold, patience is counted in rounds.
            patience: usize::MAX,
            ..limits
        }
    }

    fn problem<'p>(&self, rows: &'p Subset<'p>) -> Result<LocalProblem<'p>>
    where
        'a: 'p,
    {
        LocalProblem::new(&self.learner.config, rows, &self.context.clock.cancel)
    }

    fn run(&mut self, flops: f64, span: Span, cancel: Cancel) -> Result<Stop> {
        let mut problem = LocalProblem::new(&self.learner.config, &self.rows.training, &cancel)?;
        let early_stopping = self.rows.early_stopping.as_ref().map(|rows| self.problem(rows)).transpose()?;
        let held_out = match (&early_stopping, self.fold) {
            (None, _) => HeldOut::Nothing,
            (Some(rows), None) => HeldOut::Validation(rows),
            (Some(rows), Some(_)) => {
                HeldOut::Fold { rows, picks_weights: self.regularization.fold_picks_weights }
            }
        };
        let budget = Budget { limits: self.limits(), flops, clock: &self.context.clock };
        let reporter = Reporter { context: self.context, number: self.number, span, outline: self.outline() };
        self.learner.train(&mut problem, held_out, &budget, &reporter)
    }

    /// Its network as a checkpoint would have it, but for later weights and the iteration; `None` if it is to give none.
    fn outline(&self) -> Option<Network> {
        // A network that is being refitted is evaluated on nothing, so its score cannot be compared.
        let is_refit = self.learner.state.has_begun() && self.fold.is_none();
        if is_refit || self.context.best_networks.is_none() {
            return None;
        }
        let training = self.learner.outline(Stop::Cancelled);
        Some(Network::dense(self.shape().clone(), Vec::new(), self.share, training))
    }
}

/// Runs `job` on the candidates side by side, each with its part of the `span`. Those that cancellation or the clock
/// has left untrained are dropped.
pub fn run_phase<'a, C: AsMut<Candidate<'a>> + Send>(
    candidates: &mut Vec<C>,
    span: Span,
    job: impl Fn(&mut Candidate<'a>, Span) -> Result<()> + Sync,
) -> Result<()> {
    let count = candidates.len();
    let results = parallel::each_side_by_side(candidates, |index, candidate| {
        job(candidate.as_mut(), span.part(index, count))
    });
    for result in results {
        if !matches!(result, Err(Error::Cancelled)) {
            result?;
        }
    }
    candidates.retain_mut(|candidate| candidate.as_mut().stop.is_some());
    Ok(())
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

impl<'a> AsMut<Self> for Candidate<'a> {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

/// Passes a candidate's iterations on to those who watch the fit.
struct Reporter<'a> {
    context: &'a FitContext<'a>,
    number: usize,
    span: Span,
    outline: Option<Network>,
}

impl Observer for Reporter<'_> {
    fn on_iteration(&self, state: &Iteration, done: f64) {
        let FitContext { monitor, best_networks, .. } = self.context;
        monitor.report(Progress { state: *state, network: self.number, done: self.span.at(done) });
        if let Some(best_networks) = best_networks {
            monitor.save_if_due(|| best_networks.take_unsaved());
        }
    }

    fn on_best(&self, weights: &[f64], score: f64, state: &Iteration) {
        let (Some(best_networks), Some(outline)) = (self.context.best_networks, &self.outline) else {
            return;
        };
        best_networks.offer(self.number, score, || {
            let mut network = outline.clone();
            network.weights = weights.to_vec();
            network.training.history = vec![*state];
            network
        });
    }
}
