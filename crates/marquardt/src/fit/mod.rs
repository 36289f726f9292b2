//! The recipe from a dataset and options to a model.

mod class_weight;
mod classic;
mod compare;
mod comparison;
mod ensemble;
mod evidence;
mod job;
mod ladder;
mod member;
mod plan;
mod prepare;
mod rung;
mod setting;
mod sizing;
mod split;
mod tuning;
mod weighing;

use std::time::Instant;

pub use self::compare::{Comparer, Study, compare};
pub use self::comparison::{Comparison, Run, Trial};

use self::member::Member;
use self::plan::{Plan, check_resumable};
use self::prepare::Part;
use self::setting::Setting;
use self::sizing::Sizer;
use crate::data::Dataset;
use crate::model::{Model, Network, Summary};
use crate::optimize::Iteration;
use crate::parallel::{self, Cancel};
use crate::simd::vectors::add_scaled;
use crate::tiles::Tiles;
use crate::{Error, Options, Result};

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
    /// Called after every iteration, on any thread.
    pub observer: Option<&'a (dyn Fn(&Progress) + Sync)>,
    /// Stops the fit, which then gives its best model so far.
    pub cancel: Cancel,
}

impl Trainer<'_> {
    /// Fits a model.
    pub fn fit(&self, data: &Dataset, options: &Options) -> Result<Model> {
        let started = Instant::now();
        options.check()?;
        self.start.map_or(Ok(()), |model| check_resumable(model, options))?;
        let cells = (data.inputs.rows() * data.inputs.columns().len()) as f64;
        let (schema, prepared, rows) =
            parallel::run(16.0 * cells, || prepare::columns(data, options, self.start))?;
        let (training, validation) = Part::split(&schema, &prepared, rows, self.validation, options)?;
        let setting = Setting {
            trainer: self,
            training: &training,
            validation: validation.as_ref(),
            seed: options.seed,
            started,
        };

        let rows = training.rows.count();
        let effort = sizing::effort(&schema, rows, options);
        let sizer =
            Sizer { linear: Plan::linear(&schema, rows, effort, options)?, schema: &schema, rows, options };
        let lone = options.is_plain() && options.n_networks.is_none();
        let operations = if lone { 30.0 * rows as f64 * sizer.plain(effort).row_cost() } else { effort };
        let (members, loss) = parallel::run(operations, || {
            let members = ensemble::train(&sizer, &setting, self.start)?;
            let loss = training_loss(&members, &setting).ok_or(Error::Cancelled)?;
            Ok::<_, Error>((members, loss))
        })?;

        let mut networks: Vec<Network> = members.into_iter().map(|member| member.network).collect();
        networks[1..].iter_mut().for_each(|network| network.training.keep_last_iteration());
        let mut schema = schema.clone();
        if networks.iter().all(|network| network.shape.inputs() == schema.inputs.len()) {
            schema.ramps.clear();
        }
        let validation_rows = validation.as_ref().map_or(0, |part| part.rows.count());
        let options = Options { task: Some(schema.targets.task()), ..options.clone() };
        Ok(Model { schema, networks, options, summary: Summary { rows, validation_rows, loss } })
    }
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
            add_scaled(&mut mean, member.network.share, &member.outputs(setting.training))
        });
        best.plan.criterion.loss_shown(&best.plan.criterion.totals(&tiles, &mean))
    };
    // After cancellation no pass runs, and the last stage's figure has to do.
    Some(if exact.is_finite() { exact } else { best.loss })
}
