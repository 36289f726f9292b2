//! Trains one network, in rounds between which its [`Tuning`] is set anew.
//!
//! The evidence alone can talk a flexible network into fitting noise: the better it fits, the less
//! noise it believes in. So a network holds out a fold while it is tuned, and keeps the weights that do
//! best there. It is then *finished* on all the rows, with its tuning fixed.

use super::Progress;
use super::job::Job;
use super::ladder::Ladder;
use super::plan::Plan;
use super::prepare::Part;
use super::rung::Rung;
use super::setting::{Parts, Setting};
use super::tuning::{Tuning, final_noise};
use crate::error::{Error, Result};
use crate::model::{Evidence, Network, Training};
use crate::optimize::{Driver, Iteration, Limits, Objective, Stop};
use crate::parallel::Cancel;
use crate::random::{Stream, generator};
use crate::simd::vectors::median;
use crate::tiles::Tiles;

/// Steps in the first round. Judged sooner, a network that has learned nothing yet is shrunk to a constant.
const FIRST_ROUND_STEPS: f64 = 25.0;
/// Each round is this much longer than the last, so that updates are frequent only while they matter.
const ROUND_GROWTH: f64 = 1.2;
/// On a handful of rows a round costs next to nothing, and the tuning may never settle.
const MOST_ROUNDS: i32 = 100;
/// The change in the tuning, in logarithms, below which it has settled.
const SETTLED: f64 = 0.05;
/// Rounds without a better fit to its fold after which a network stops.
const PATIENCE: usize = 4;
/// The share of a user's budget of iterations or time that is kept for finishing.
const FINISH: f64 = 0.2;
/// The multiple of its useful effort that a network gets for finishing. Averaging forgives some overfitting,
/// but a classifier's decay from the evidence can be too light for a long run with no fold to stop it.
const QUANTITY_FINISH: f64 = 2.0;
const EVIDENT_CLASS_FINISH: f64 = 0.2;

/// A network in training, which can be given more effort at any time.
pub struct Member<'a> {
    pub plan: Plan,
    pub network: Network,
    /// The tuning under which its weights were found.
    pub tuning: Tuning,
    /// The fold that it holds out, until it is finished.
    pub fold: Option<usize>,
    /// Its training loss, as of its last stage.
    pub loss: f64,
    /// The share of all the networks of its kind.
    pub kind_share: f64,
    pub setting: &'a Setting<'a>,
    /// The rows on which its error is measured, if any are held out.
    pub judged: Option<Part<'a>>,
    training: Part<'a>,
    /// The rows that decide when it stops.
    held: Option<Part<'a>>,
    ladder: Ladder,
    rounds: i32,
    /// Whether its tuning is fixed.
    frozen: bool,
    /// Multiply-adds spent by the time that its weights were found.
    useful: f64,
    /// Rounds since then.
    fruitless: usize,
}

impl<'a> Member<'a> {
    /// A network with random weights, or one that goes on from `start` with the tuning found then.
    pub fn new(
        plan: Plan,
        setting: &'a Setting,
        fold: Option<usize>,
        start: Option<&Network>,
    ) -> Result<Self> {
        let shape = plan.shape.clone();
        let cancel = &setting.trainer.cancel;
        let vectors = 8.0 * 130.0 * shape.weight_count() as f64;
        Error::unless_memory_for(format_args!("a {shape} network"), vectors, "choose smaller layers")?;
        let fresh = || plan.starting_weights(&mut generator(plan.seed, Stream::Start, plan.index));
        let weights = start.map_or_else(fresh, |start| start.weights.clone());
        let earlier = start.and_then(|start| start.training.evidence.clone());
        let frozen = earlier.is_some() && plan.alpha.is_none();
        let first = Tuning::new(&plan, earlier);
        let Parts { training, watched: held, judged } = setting.parts(fold);
        let job = first.job(&plan, &training, cancel);
        let mut tuning = first.clone();
        if start.is_some() {
            tuning.update_thresholds(&job, &weights);
        }
        let record = Training {
            solver: String::new(),
            alpha: 0.0,
            evidence: None,
            stop: Stop::Cancelled,
            history: Vec::new(),
            fold_losses: Vec::new(),
            gradient_error: job.gradient_error(&weights),
        };
        let ladder = Ladder::new(Rung::first(&job, start.is_some()), weights.clone());
        let network = Network { shape, weights, share: 1.0, training: record };
        let fold = fold.filter(|_| setting.has_folds());
        Ok(Self {
            plan,
            network,
            tuning,
            fold,
            loss: f64::NAN,
            kind_share: 1.0,
            setting,
            judged,
            training,
            held,
            ladder,
            rounds: 0,
            frozen,
            useful: 0.0,
            fruitless: 0,
        })
    }

    fn job<'j>(&'j self, part: &'j Part) -> Job<'j> {
        self.tuning.job(&self.plan, part, &self.setting.trainer.cancel)
    }

    /// Multiply-adds spent so far.
    pub fn spent(&self) -> f64 {
        self.ladder.spent
    }

    /// Whether its effort ran out while it was still getting better.
    pub fn is_still_gaining(&self) -> bool {
        self.network.training.stop == Stop::Effort && self.fruitless == 0
    }

    /// The rows that it is judged on: those held out, or if none could be spared, its own.
    pub fn judged_on(&self) -> &Part<'a> {
        self.judged.as_ref().unwrap_or(&self.training)
    }

    /// Its outputs, row by row.
    pub fn outputs(&self, part: &Part) -> Vec<f64> {
        // A cancelled fit still has to weigh its networks, so this pass always runs.
        let never = Cancel::default();
        let job = self.tuning.job(&self.plan, part, &never);
        job.objective(&Tiles::<f64>::streamed(job.source, job.rows.clone())).outputs(&self.network.weights)
    }

    /// The loss on all training rows, in double precision; NaN after cancellation.
    pub fn exact_loss(&self) -> f64 {
        self.ladder.exact_value(&self.job(&self.setting.training), &self.network.weights).loss
    }

    /// Its limits, less what is kept for finishing.
    fn limits(&self) -> Limits {
        let limits = self.plan.limits;
        self.fold.map_or(limits, |_| Limits {
            max_iter: limits.max_iter - (FINISH * limits.max_iter as f64) as usize,
            max_time: limits.max_time.map(|seconds| (1.0 - FINISH) * seconds),
            patience: usize::MAX,
            ..limits
        })
    }

    /// Whether it is too late for it to train.
    pub fn is_late(&self) -> bool {
        self.setting.is_over(&self.limits())
    }

    /// Trains until there is a reason to stop, or `effort` more multiply-adds are spent. Progress is
    /// reported as covering `span`.
    pub fn train(&mut self, effort: f64, span: (f64, f64)) -> Result<()> {
        self.network.training.stop = match self.run(self.limits(), effort, span)? {
            Stop::MaxIter { .. } => Stop::MaxIter { iterations: self.plan.limits.max_iter },
            Stop::MaxTime { seconds } => {
                Stop::MaxTime { seconds: self.plan.limits.max_time.unwrap_or(seconds) }
            }
            stop => stop,
        };
        Ok(())
    }

    /// Takes in the fold that it held out, and measures the noise.
    pub fn finish(&mut self, span: (f64, f64)) -> Result<()> {
        self.take_in_fold(span)?;
        let Some(evidence) = self.tuning.evidence.as_ref().filter(|evidence| !evidence.noise.is_empty())
        else {
            return Ok(());
        };
        let final_noise = final_noise(evidence, &self.job(&self.training), &self.network.weights);
        // After cancellation no pass runs.
        if !self.setting.trainer.cancel.is_cancelled()
            && final_noise.iter().all(|variance| variance.is_finite())
        {
            self.network.training.evidence = Some(Evidence { final_noise, ..evidence.clone() });
        }
        Ok(())
    }

    fn take_in_fold(&mut self, span: (f64, f64)) -> Result<()> {
        if self.fold.take().is_none() || self.setting.is_over(&self.plan.limits) {
            return Ok(());
        }
        (self.training, self.held) = (self.setting.training.clone(), None);
        (self.ladder.weights, self.ladder.rung.rows) =
            (self.network.weights.clone(), self.training.rows.count());
        (self.frozen, self.rounds) = (true, 0);
        // A linear model has one minimum, and nothing to lose by going all the way to it.
        let effort = match (self.plan.criterion.is_for_quantities(), self.plan.alpha) {
            _ if self.plan.shape.layers.len() == 1 => self.plan.effort,
            (true, _) => (QUANTITY_FINISH * self.useful).min(self.plan.effort),
            (false, Some(_)) => self.useful.min(self.plan.effort),
            (false, None) => EVIDENT_CLASS_FINISH * self.useful.min(self.plan.effort),
        };
        let stop = self.run(self.plan.limits, effort, span)?;
        let earlier = &mut self.network.training.stop;
        // A goal is about all the rows.
        if matches!((stop, *earlier), (Stop::Cancelled | Stop::Goal { .. }, _) | (_, Stop::Goal { .. })) {
            *earlier = stop;
        }
        Ok(())
    }

    /// Its network as a checkpoint has it, but for the weights and the history.
    fn snapshot(&self) -> Network {
        let Network { shape, share, training, .. } = &self.network;
        let alpha = self.plan.alpha.unwrap_or(training.alpha);
        let training = Training {
            alpha,
            stop: Stop::Cancelled,
            history: Vec::new(),
            fold_losses: Vec::new(),
            ..training.clone()
        };
        Network { shape: shape.clone(), weights: Vec::new(), share: *share, training }
    }

    fn run(&mut self, limits: Limits, effort: f64, (from, to): (f64, f64)) -> Result<Stop> {
        let setting = self.setting;
        let plan = self.plan.clone();
        let held = self.held.clone();
        let earlier = self.network.training.history.last().map(|last| (last.iteration, last.evaluations));
        let (iterations, evaluations) = earlier.unwrap_or_default();
        let onward = |state: &Iteration| Iteration {
            iteration: state.iteration + iterations,
            evaluations: state.evaluations + evaluations,
            ..*state
        };
        let limits = Limits { max_iter: limits.max_iter.saturating_sub(iterations), ..limits };
        let expected = (effort / self.ladder.rung.iteration_cost(&self.job(&self.training)))
            .min(limits.max_iter as f64)
            .max(1.0);
        let report = |state: &Iteration| {
            let done = from + (to - from) * (state.iteration as f64 / expected).min(1.0);
            if let Some(observer) =
                setting.trainer.observer.filter(|_| state.iteration > 0 || earlier.is_none())
            {
                observer(&Progress { state: onward(state), network: plan.index, done });
            }
            setting.keeper.iter().for_each(|keeper| keeper.save_if_due());
        };
        // A network that is being finished is judged on nothing, so its score cannot be compared.
        let keeper = setting.keeper.filter(|_| earlier.is_none() || self.fold.is_some());
        let blank = keeper.map(|_| self.snapshot());
        let keep = |weights: &[f64], score: f64, state: &Iteration| {
            let Some((keeper, blank)) = keeper.zip(blank.as_ref()) else { return };
            let training = || Training { history: vec![onward(state)], ..blank.training.clone() };
            keeper.offer(plan.index, score, || Network {
                weights: weights.to_vec(),
                training: training(),
                ..blank.clone()
            });
        };
        let untuned = Tuning { criterion: plan.criterion.clone(), evidence: None };
        // A fixed decay is left to do its work: the fold only judges the result.
        let watched = held.as_ref().filter(|_| self.fold.is_none() || plan.alpha.is_none());
        let held_job = watched.map(|part| untuned.job(&plan, part, &setting.trainer.cancel));
        let held_tiles = held_job.as_ref().map(|job| job.tiles::<f64>(job.rows.count()));
        let judge = held_job.as_ref().zip(held_tiles.as_ref()).map(|(job, tiles)| job.objective(tiles));
        let own_fold = self.fold.is_some();
        let held_loss = judge.map(|judge| {
            move |weights: &[f64]| {
                if own_fold { judge.balanced_loss(weights) } else { judge.value(weights).loss }
            }
        });
        let mut driver = Driver::new(limits)
            .started_at(setting.started)
            .cancel_on(setting.trainer.cancel.clone())
            .observe(&report)
            .on_best(&keep);
        if let Some(loss) = &held_loss {
            driver = driver.validate_with(loss);
        }
        let stop = self.run_rounds(&mut driver, self.spent() + effort, iterations)?;
        let outcome = driver.finish(stop);
        let shown = |state: &Iteration| Iteration {
            validation_loss: state.validation_loss.filter(|_| !own_fold),
            ..onward(state)
        };
        let record = &mut self.network.training;
        record.history.extend(outcome.history.iter().skip(usize::from(earlier.is_some())).map(shown));
        let on_fold = outcome
            .history
            .iter()
            .skip(usize::from(earlier.is_some()))
            .filter_map(|state| state.validation_loss);
        record
            .fold_losses
            .extend(on_fold.filter(|_| own_fold).map(|loss| plan.criterion.shown_of_balanced(loss)));
        record.solver = self.ladder.methods();
        record.evidence = self.tuning.evidence.clone();
        let typical = |evidence: &Evidence| evidence.typical_noise() * median(evidence.precisions.clone());
        record.alpha = record.evidence.as_ref().map(typical).or(plan.alpha).unwrap_or(0.0);
        (self.network.weights, self.loss) = (outcome.weights, outcome.value.loss);
        Ok(stop)
    }

    fn run_rounds(&mut self, driver: &mut Driver, allowed: f64, earlier: usize) -> Result<Stop> {
        let adapts = self.tuning.adapts() && !self.frozen;
        let cancel = &self.setting.trainer.cancel;
        let mut tuning = self.tuning.clone();
        let mut change = if adapts { f64::INFINITY } else { 0.0 };
        self.fruitless = 0;
        loop {
            let current = tuning.clone();
            let best_before = driver.best_iteration();
            let job = current.job(&self.plan, &self.training, cancel);
            let length = if adapts || self.fold.is_some() { self.round_length(&job) } else { f64::INFINITY };
            let began = self.spent();
            let first = driver.iterations();
            let round = self.ladder.climb(&job, driver, allowed.min(began + length), adapts)?;
            self.fruitless += 1;
            if let Some(best) = driver.best_iteration().filter(|&best| Some(best) != best_before) {
                let share = (best - first) as f64 / (driver.iterations() - first).max(1) as f64;
                self.useful = began + share * (self.spent() - began);
                (self.tuning, self.fruitless) = (current.clone(), 0);
            }
            let tolerance = 10.0 * self.plan.limits.tolerance;
            match round.stop {
                Some(stop) if !stop.is_convergence() || change < SETTLED => return Ok(stop),
                None if adapts && change < SETTLED && round.decrease < tolerance => {
                    return Ok(Stop::SmallDecrease {
                        decrease: round.decrease,
                        tolerance,
                        iterations: round.iterations,
                    });
                }
                _ if self.fold.is_some() && tolerance > 0.0 && self.fruitless >= PATIENCE => {
                    let best = driver.best_iteration().unwrap_or(0);
                    return Ok(Stop::Validation {
                        best_iteration: earlier + best,
                        patience: driver.iterations() - best,
                    });
                }
                _ if self.spent() >= allowed || self.rounds >= MOST_ROUNDS => return Ok(Stop::Effort),
                _ => self.rounds += 1,
            }
            if adapts {
                let held = self.held.as_ref().map(|part| current.job(&self.plan, part, cancel));
                let update =
                    if self.ladder.rung.double { Tuning::update::<f64> } else { Tuning::update::<f32> };
                change = update(
                    &mut tuning,
                    &job,
                    held.as_ref(),
                    &self.ladder.weights,
                    &self.training.input_groups,
                );
                self.ladder.spent +=
                    Tuning::exact_cost(&job).unwrap_or(0.0) + self.ladder.rung.step_cost(&job);
                // The first round's tuning is only a guess, and is never the one to keep.
                if self.rounds == 1 {
                    self.tuning = tuning.clone();
                }
            }
        }
    }

    /// Long enough that an update adds a small part to its cost.
    fn round_length(&self, job: &Job) -> f64 {
        let rung = self.ladder.rung;
        let update = Tuning::exact_cost(job).unwrap_or(0.0);
        let steps = FIRST_ROUND_STEPS * Rung { full_matrix: false, ..rung }.step_cost(job);
        let matrices = if rung.full_matrix {
            2.0 * rung.step_with_matrix_cost(job)
        } else {
            4.0 * rung.iteration_cost(job)
        };
        let length = steps.max(matrices).max(2.0 * update) * ROUND_GROWTH.powi(self.rounds.min(20));
        // A user's small budget of iterations still has room for several rounds.
        length.min((self.plan.limits.max_iter as f64 / 8.0).max(10.0) * rung.iteration_cost(job))
    }
}
