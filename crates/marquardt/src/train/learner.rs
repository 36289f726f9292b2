//! Trains one network in rounds, between which its [`Hyperparameters`] are set anew.
//!
//! The evidence alone can talk a flexible network into fitting noise: the better it fits, the less noise it believes
//! in. So a network may hold rows out while it is tuned, and keep the weights that do best there. It can then be
//! *refitted* on all the rows, with its hyperparameters fixed.

use super::fidelity::Schedule;
use super::gradient_check::gradient_error;
use super::hyperparameters::{Hyperparameters, Prior};
use super::problem::TunableProblem;
use super::rounds::{Call, Rounds};
use super::{Budget, Fidelity, Observer, Precision, Problem, Regularizer, SolverConfig, TrainState};
use crate::error::Result;
use crate::likelihood::Likelihood;
use crate::model::{Network, Training};
use crate::network::{Initialization, Shape};
use crate::optimize::Limits;
use crate::parallel::Cancel;
use crate::policy::Policy;
use crate::random::{Stream, generator};
use crate::simd::vectors::scale;
use crate::stop::Stop;

/// Everything about one network's training that does not change.
#[derive(Clone)]
pub struct TrainConfig<'a> {
    pub shape: Shape,
    pub likelihood: &'a dyn Likelihood,
    /// For each feature, its group in the evidence.
    pub ard_groups: &'a [usize],
    pub regularizer: Regularizer,
    pub solver: SolverConfig,
    pub limits: Limits,
    /// The work that the network is sized for.
    pub flops: f64,
    /// Whether random weights may begin on a sample of the rows.
    pub starts_on_sample: bool,
    /// Whether training ends once every row is classified correctly.
    pub ends_when_correct: bool,
    /// Whether the first gradient is compared with finite differences.
    pub checks_gradient: bool,
    /// Chooses the starting weights, and the samples of rows.
    pub seed: u64,
    pub policy: &'a Policy,
}

/// The weights that training begins with.
pub enum Start<'a> {
    /// Drawn from this stream of the seed.
    Random { initialization: Initialization, stream: usize },
    /// A trained network, with any evidence that it found.
    Trained(&'a Network),
}

/// Rows that a network is not trained on, and what they decide.
#[derive(Clone, Copy)]
pub enum HeldOut<'a> {
    Nothing,
    /// The user's validation rows. Training stops when their loss has not improved for the limits' patience.
    Validation(&'a dyn TunableProblem),
    /// A fold of its own. Training stops when some rounds have not improved on the best weights, which are those that
    /// do best on the fold if it `picks_weights`.
    Fold {
        rows: &'a dyn TunableProblem,
        picks_weights: bool,
    },
}

pub struct Learner<'a> {
    pub config: TrainConfig<'a>,
    pub state: TrainState,
    /// Those under which its best weights were found.
    pub hyperparameters: Hyperparameters,
    rounds: Rounds,
    /// Its loss on its fold, at the start and after each iteration for as long as that picked its weights.
    fold_losses: Vec<f64>,
    gradient_error: Option<f64>,
}

impl<'a> Learner<'a> {
    pub fn new(config: &TrainConfig<'a>, problem: &mut dyn TunableProblem, start: Start) -> Result<Self> {
        let (weights, trained) = match start {
            Start::Random { initialization, stream } => {
                (initialization.draw(&config.shape, &mut generator(config.seed, Stream::Start, stream)), None)
            }
            Start::Trained(network) => (network.weights.clone(), Some(network)),
        };
        let earlier = trained.and_then(|network| network.training.evidence.as_ref());
        let mut hyperparameters = Hyperparameters::new(config, earlier);
        problem.set_hyperparameters(&hyperparameters);
        let gradient_error =
            if config.checks_gradient { Some(gradient_error(problem, &weights)?) } else { None };

        let mut fidelity = config.schedule(problem).first(config.starts_on_sample);
        if trained.is_some() {
            hyperparameters.update_thresholds(config, problem, &weights)?;
            // On the true objective, the loss cannot rise.
            fidelity = Fidelity::exact(problem);
        }
        let has_evidence = config.regularizer == Regularizer::Evidence;
        let has_anything_to_learn = has_evidence || config.likelihood.robust().is_some();
        let is_tuned_already = has_evidence && earlier.is_some();
        let rounds = Rounds::new(has_anything_to_learn && !is_tuned_already);
        let state = TrainState::new(weights, fidelity);
        Ok(Self {
            config: config.clone(),
            state,
            hyperparameters,
            rounds,
            fold_losses: Vec::new(),
            gradient_error,
        })
    }

    /// Trains until there is a reason to stop.
    pub fn train(
        &mut self,
        problem: &mut dyn TunableProblem,
        held_out: HeldOut,
        budget: &Budget,
        observer: &dyn Observer,
    ) -> Result<Stop> {
        let is_fold = matches!(held_out, HeldOut::Fold { .. });
        let judge = match held_out {
            HeldOut::Validation(rows) | HeldOut::Fold { rows, picks_weights: true } => {
                Some(rows.objective(rows.size().rows, Precision::Double)?)
            }
            HeldOut::Nothing | HeldOut::Fold { .. } => None,
        };
        let validation = judge.as_ref().map(|judge| {
            move |weights: &[f64]| {
                if is_fold { judge.balanced_loss(weights) } else { judge.value(weights).loss }
            }
        });
        let validation = validation.as_ref().map(|loss| loss as &dyn Fn(&[f64]) -> f64);

        let recorded = self.state.history.len();
        let iteration_flops = self.config.schedule(problem).iteration_flops(self.state.continuation.fidelity);
        let call = Call {
            config: &self.config,
            held_out,
            flop_limit: self.state.flops() + budget.flops,
            earlier_iterations: self.state.iterations(),
        };
        let stop =
            self.state.drive(budget, iteration_flops, validation, observer, |continuation, driver| {
                self.rounds.run(&call, problem, &mut self.hyperparameters, continuation, driver)
            })?;
        if let Some(judge) = &judge {
            judge.check()?;
        }
        if is_fold {
            // A fold's loss is kept apart from that of the user's validation rows.
            let losses =
                self.state.history[recorded..].iter_mut().filter_map(|state| state.validation_loss.take());
            self.fold_losses.extend(losses.map(|loss| self.hyperparameters.criterion.report_balanced(loss)));
        }
        Ok(stop)
    }

    /// Goes back to its best weights and fixes its hyperparameters, to be trained further on so many rows.
    pub fn begin_refit(&mut self, rows: usize) {
        self.state.continuation.weights.clone_from(&self.state.weights);
        self.state.continuation.fidelity.rows = rows;
        self.rounds.fix_hyperparameters();
    }

    /// The work that it had taken when it found its best weights.
    pub fn flops_at_best(&self) -> f64 {
        self.rounds.flops_at_best
    }

    /// Whether its last round was its best.
    pub fn is_still_gaining(&self) -> bool {
        self.rounds.rounds_since_best == 0
    }

    /// Measures the noise in its residuals. It is left unmeasured if the passes are cancelled.
    pub fn measure_noise(&mut self, problem: &dyn TunableProblem, cancel: &Cancel) -> Result<()> {
        let noise = self.hyperparameters.final_noise(&self.config, problem, &self.state.weights)?;
        if let (Some(noise), Prior::Evidence(evidence)) = (noise, &mut self.hyperparameters.prior)
            && !cancel.is_cancelled()
            && noise.iter().all(|variance| variance.is_finite())
        {
            evidence.final_noise = noise;
        }
        Ok(())
    }

    /// Its loss on all of a problem's rows, in double precision; NaN after cancellation.
    pub fn exact_loss(&self, problem: &dyn Problem) -> Result<f64> {
        Ok(self.state.continuation.exact_value(problem, &self.state.weights)?.loss)
    }

    /// Multiplies its outputs, which must have no activation, by `factor`.
    pub fn scale_outputs(&mut self, factor: f64) {
        scale(&mut self.state.weights[self.config.shape.output_span()], factor);
    }

    /// How it has been trained, but for the iterations.
    pub fn outline(&self, stop: Stop) -> Training {
        // Until it has been trained, its evidence is only a guess, from which nothing should go on.
        let is_guess = !self.state.has_begun() && self.hyperparameters.evidence().is_some();
        Training {
            solver: self.state.methods(),
            alpha: if is_guess { 0.0 } else { self.hyperparameters.alpha() },
            evidence: if is_guess { None } else { self.hyperparameters.evidence().cloned() },
            stop,
            history: Vec::new(),
            fold_losses: Vec::new(),
            gradient_error: self.gradient_error,
        }
    }

    pub fn into_network(self, share: f64, stop: Stop) -> Network {
        let outline = self.outline(stop);
        let training = Training { history: self.state.history, fold_losses: self.fold_losses, ..outline };
        Network::dense(self.config.shape, self.state.weights, share, training)
    }
}

impl TrainConfig<'_> {
    pub(super) fn schedule<'s>(&'s self, problem: &'s dyn Problem) -> Schedule<'s> {
        Schedule::new(problem, &self.solver, &self.policy.continuation)
    }
}

#[cfg(test)]
mod tests;
