//! The recipe from a dataset and options to a model.

mod checkpoint;
mod class_weight;
mod classic;
mod compare;
pub(crate) mod comparison;
mod ensemble;
mod estimate;
mod evidence;
mod folding;
mod held_out;
mod job;
mod ladder;
mod member;
mod plan;
mod prepare;
mod rung;
mod setting;
mod sizing;
mod structure;
mod tuning;
mod weighing;

use std::sync::OnceLock;
use std::time::Instant;

pub use self::checkpoint::Checkpoints;
use self::checkpoint::Keeper;
pub use self::compare::{Comparer, Study, compare};
use self::estimate::{ASIDE, Trial, aside};
use self::member::Member;
use self::plan::{Plan, check_resumable};
use self::prepare::Prepared;
use self::setting::Setting;
use self::sizing::Sizer;
use self::structure::Structure;
use crate::data::{Dataset, Overview};
use crate::error::{Error, Result};
use crate::model::{Estimate, Model, Network, Summary};
use crate::optimize::Iteration;
use crate::options::Options;
use crate::parallel::{self, Cancel};
use crate::simd::vectors::add_scaled;
use crate::tiles::Tiles;

/// A report on a running fit.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The iteration just done.
    pub state: Iteration,
    /// The number of the network that did it, from 0.
    pub network: usize,
    /// Roughly what share of the whole fit is done. It may end sooner.
    pub done: f64,
}

/// Fits a model with nothing but options; see [`Trainer`] for more.
pub fn fit(data: &Dataset, options: &Options) -> Result<Model> {
    Trainer::default().fit(data, options)
}

/// What a fit may be given besides its data and options.
#[derive(Clone, Default)]
pub struct Trainer<'a> {
    /// Rows to stop on, in place of a share of the training rows.
    pub validation: Option<&'a Dataset<'a>>,
    /// A model whose scaling, networks and weights to go on from.
    pub start: Option<&'a Model>,
    /// Rows that the model is to be tested on. A fault in them is found before any time is spent.
    pub checked: Option<&'a Dataset<'a>>,
    /// Called once the columns are understood, before training starts.
    pub announce: Option<&'a (dyn Fn(&Overview) + Sync)>,
    /// Where a long fit sends its best model so far.
    pub checkpoints: Option<Checkpoints<'a>>,
    /// Called after every iteration, on any thread.
    pub observer: Option<&'a (dyn Fn(&Progress) + Sync)>,
    /// Stops the fit, which then gives its best model so far.
    pub cancel: Cancel,
}

impl Trainer<'_> {
    /// Fits a model.
    pub fn fit(&self, data: &Dataset, options: &Options) -> Result<Model> {
        self.with_setting(data, options, options.holds_rows_out(), |sizer, setting| {
            self.judged_model(sizer, setting)
        })
    }

    /// The error to expect on new data, for options under which a fit holds no rows out: it is done
    /// once more, without a fifth of them.
    pub fn estimate(&self, data: &Dataset, options: &Options) -> Result<Estimate> {
        self.with_setting(data, options, true, |sizer, setting| {
            Ok(Trial::of_refits(1, 5, sizer, setting)?.estimate(sizer, &[]))
        })
    }

    /// Fits a model and no more, for timing its solver.
    fn fit_unjudged(&self, data: &Dataset, options: &Options) -> Result<Model> {
        self.with_setting(data, options, false, |sizer, setting| {
            assemble(ensemble::train(sizer, setting, self.start)?.0, sizer, setting)
        })
    }

    /// Checks and prepares everything, and runs `job` with threads at hand.
    fn with_setting<R: Send>(
        &self,
        data: &Dataset,
        options: &Options,
        holds_rows_out: bool,
        job: impl FnOnce(&Sizer, &Setting) -> Result<R> + Send,
    ) -> Result<R> {
        let started = Instant::now();
        options.check()?;
        self.start.map_or(Ok(()), |model| check_resumable(model, options))?;
        let cells = (data.inputs.rows() * data.inputs.columns().len()) as f64;
        let prepared = parallel::run(16.0 * cells, || Prepared::new(data, options, self.start))?;
        let Prepared { schema, rows, .. } = &prepared;
        let structure =
            if holds_rows_out { Structure::of(data, schema, rows, options.independent)? } else { None };
        let (training, validation) = prepared.parts(self.validation, structure.as_ref(), options)?;
        self.checked.iter().try_for_each(|other| schema.align(other).map(drop))?;
        if let Some(announce) = self.announce {
            announce(&Overview { schema, data: &prepared.data, rows, usable_rows: prepared.usable_rows });
        }

        let rows = training.rows.count();
        let effort = sizing::effort(schema, rows, structure.is_some(), options);
        let sizer = Sizer { linear: Plan::linear(schema, rows, effort, options)?, schema, rows, options };
        let mut setting = Setting {
            trainer: self,
            training,
            validation,
            structure: structure.as_ref(),
            keeper: None,
            copies: prepared.usable_rows - prepared.rows.count(),
            seed: options.seed,
            started,
            foldings: OnceLock::new(),
        };
        let networks = || self.start.map_or_else(Vec::new, |model| model.networks.clone());
        let keeper =
            self.checkpoints.map(|own| Keeper::new(own, model_of(networks(), 0.0, &sizer, &setting)));
        let lone = options.is_plain() && options.n_networks.is_none() && !holds_rows_out;
        let operations = if lone { 30.0 * rows as f64 * sizer.plain(effort).row_cost() } else { effort };
        parallel::run(operations, || {
            let may_be_a_record =
                holds_rows_out && !options.independent && structure.is_none() && self.start.is_none();
            let in_time = may_be_a_record.then(|| order_in_errors(&sizer, &setting)).flatten();
            setting.keeper = keeper.as_ref();
            job(&sizer, &Setting { structure: setting.structure.or(in_time.as_ref()), ..setting })
        })
    }

    fn judged_model(&self, sizer: &Sizer, setting: &Setting) -> Result<Model> {
        let (mut members, held) = ensemble::train(sizer, setting, self.start)?;
        let refitted = match sizer.options.folds.map(|count| Trial::of_refits(count, count, sizer, setting)) {
            // The model itself is whole.
            Some(Err(Error::Cancelled)) => None,
            other => other.transpose()?,
        };
        let trial = refitted.or_else(|| Some(Trial::of_folds(held?, sizer, setting)));
        // Whoever sets the decay or a goal has asked for that objective's own minimum.
        if sizer.linear.alpha.is_none()
            && setting.validation.is_none()
            && let Some(factor) = trial.as_ref().and_then(|trial| trial.held.sharpening(sizer.schema))
        {
            members.iter_mut().for_each(|member| member.network.scale_outputs(factor));
        }
        let floor = trial.as_ref().map(|_| estimate::training_errors(&members, sizer, setting));
        let mut model = assemble(members, sizer, setting)?;
        if let Some(trial) = trial {
            model.uncertainty = Some(trial.uncertainty(&model, setting));
            model.summary.estimate = Some(trial.estimate(sizer, &floor.unwrap_or_default()));
        } else if let Some(start) = self.start {
            model.uncertainty = start.uncertainty.clone().map(|uncertainty| {
                uncertainty.renewed(&model, &setting.training.plain.data().inputs, &setting.training.rows)
            });
            model.summary.estimate =
                start.summary.estimate.clone().map(|own| Estimate { inherited: true, ..own });
        }
        Ok(model)
    }
}

/// The file's order, if the errors of a quick fit show it to be one in time.
fn order_in_errors(sizer: &Sizer, setting: &Setting) -> Option<Structure> {
    (setting.has_folds() && sizer.linear.criterion.is_for_quantities()).then_some(())?;
    let all = &setting.training;
    let effort = ASIDE * sizer.linear.effort;
    Structure::of_errors(all, || {
        let fitted = aside(&sizer.plain(effort), effort, sizer, setting, &(all.clone(), all.clone()))?;
        Some(fitted.cases().map(|(outputs, targets, _)| outputs[0] - targets[0]).collect())
    })
}

fn assemble(members: Vec<Member>, sizer: &Sizer, setting: &Setting) -> Result<Model> {
    let loss = training_loss(&members, setting).ok_or(Error::Cancelled)?;
    let mut networks: Vec<Network> = members.into_iter().map(|member| member.network).collect();
    networks[1..].iter_mut().for_each(|network| network.training.keep_last_iteration());
    let mut model = model_of(networks, loss, sizer, setting);
    model
        .schema
        .features
        .truncate(model.networks.iter().map(|network| network.shape.inputs()).max().unwrap_or(0));
    Ok(model)
}

fn model_of(networks: Vec<Network>, loss: f64, sizer: &Sizer, setting: &Setting) -> Model {
    let summary = Summary {
        rows: sizer.rows,
        copies: setting.copies,
        validation_rows: setting.validation.as_ref().map_or(0, |part| part.rows.count()),
        loss,
        estimate: None,
        fingerprints: setting.training.fingerprints.clone(),
    };
    let options = Options { task: Some(sizer.schema.targets.task()), ..sizer.options.clone() };
    Model { schema: sizer.schema.clone(), networks, options, summary, uncertainty: None, series: None }
}

/// The whole model's loss; `None` if there are no members.
fn training_loss(members: &[Member], setting: &Setting) -> Option<f64> {
    let best = members.first()?;
    let exact = if members.len() == 1 {
        best.exact_loss()
    } else {
        let tiles = Tiles::streamed(&setting.training.plain, setting.training.rows.clone());
        let mut mean = vec![0.0; tiles.rows().count() * best.plan.shape.outputs()];
        members.iter().for_each(|member| {
            add_scaled(&mut mean, member.network.share, &member.outputs(&setting.training))
        });
        best.plan.criterion.loss_shown(&best.plan.criterion.totals(&tiles, &mean))
    };
    // After cancellation no pass runs, and the last stage's figure has to do.
    Some(if exact.is_finite() { exact } else { best.loss })
}
