//! The recipe from a dataset and options to a model.

mod class_weight;
mod classic;
mod job;
mod ladder;
mod plan;
mod rung;
mod split;

use std::time::Instant;

use self::job::Job;
use self::ladder::Ladder;
use self::plan::Plan;
use self::rung::Rung;
use crate::data::{Coding, Dataset, Encoded, Schema, Task};
use crate::model::{Model, Network, Summary, Training};
use crate::optimize::{Driver, Iteration, Objective};
use crate::parallel::{self, Cancel};
use crate::random::{Stream, generator};
use crate::tiles::{Rows, Tiles};
use crate::{Error, Options, Result};

/// A report on a running fit.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The iteration just done.
    pub state: Iteration,
    /// The most iterations that there may be.
    pub max_iter: usize,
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
    /// A model whose scaling, shape and weights to go on from.
    pub start: Option<&'a Model>,
    /// Called after every iteration, on any thread.
    pub observer: Option<&'a (dyn Fn(&Progress) + Sync)>,
    /// Stops the fit, which then gives its best model so far.
    pub cancel: Cancel,
}

/// Some rows of an encoded dataset.
#[derive(Clone)]
struct Part<'a> {
    source: &'a Encoded<'a>,
    rows: Rows,
}

impl Trainer<'_> {
    /// Fits a model.
    pub fn fit(&self, data: &Dataset, options: &Options) -> Result<Model> {
        let started = Instant::now();
        options.check()?;
        let cells = data.inputs.rows() * data.inputs.columns().len();
        let (schema, mut data, mut rows) =
            parallel::run(16.0 * cells as f64, || self.prepare(data, options))?;
        if let Some(rule) = &options.class_weight {
            data = class_weight::apply(rule, &schema, &data, &rows)?;
            rows = data.usable_rows()?;
        }
        let source = Encoded::new(&schema, &data, &rows)?;
        let given = self.validation.map(|data| schema.align(data)).transpose()?;
        let given_source =
            given.as_ref().map(|(data, rows)| Encoded::new(&schema, data, rows)).transpose()?;
        let (training, validation) =
            match (given_source.as_ref().zip(given.as_ref()), options.validation_fraction) {
                (Some((other, (_, held))), _) => {
                    (Part { source: &source, rows }, Some(Part { source: other, rows: held.clone() }))
                }
                (None, Some(share)) => {
                    let (kept, held) = split::hold_out(&rows, share, options.seed, |row| source.class(row))?;
                    (Part { source: &source, rows: kept }, Some(Part { source: &source, rows: held }))
                }
                (None, None) => (Part { source: &source, rows }, None),
            };
        let plan = Plan::new(&schema, training.rows.count(), options, self.start)?;
        let operations = 30.0 * training.rows.count() as f64 * plan.shape.row_cost();
        let (network, loss) =
            parallel::run(operations, || self.train(&plan, &training, validation.as_ref(), started))?;
        let validation_rows = validation.map_or(0, |part| part.rows.count());
        let summary = Summary { rows: training.rows.count(), validation_rows, loss };
        Ok(Model {
            schema: schema.clone(),
            networks: vec![network],
            options: Options { task: Some(schema.targets.task()), ..options.clone() },
            summary,
        })
    }

    /// The schema, the data in its order, and the rows to use.
    fn prepare<'d>(&self, data: &Dataset<'d>, options: &Options) -> Result<(Schema, Dataset<'d>, Rows)> {
        if let Some(model) = self.start {
            let (aligned, rows) = model.schema.align(data)?;
            return Ok((model.schema.clone(), aligned, rows));
        }
        let rows = data.usable_rows()?;
        if rows.count() < 2 {
            return Err(data
                .inputs
                .place(None, None)
                .error("there is only one sample to learn from; give at least two rows"));
        }
        let task =
            options.task.or((options.classic.class_coding != Coding::Logits).then_some(Task::Classify));
        Ok((options.classic.adapt_schema(Schema::learn(data, &rows, task)?)?, data.clone(), rows))
    }

    fn train(
        &self,
        plan: &Plan,
        training: &Part,
        validation: Option<&Part>,
        started: Instant,
    ) -> Result<(Network, f64)> {
        let shape = &plan.shape;
        let vectors = 8.0 * 130.0 * shape.weight_count() as f64;
        Error::unless_memory_for(format_args!("a {shape} network"), vectors, "choose smaller layers")?;
        let total_weight = Tiles::<f64>::streamed(training.source, training.rows.clone()).total_weight();
        let decay = shape.on_weights(plan.alpha / total_weight);
        let job = Job { plan, source: training.source, rows: &training.rows, decay, cancel: &self.cancel };
        let held_tiles = validation.map(|part| Tiles::<f64>::new(part.source, part.rows.clone()));
        let held = held_tiles.as_ref().map(|tiles| job.objective(tiles));
        let held_loss = held.map(|held| move |weights: &[f64]| held.value(weights).loss);
        let report = |state: &Iteration| {
            self.observer
                .inspect(|observer| observer(&Progress { state: *state, max_iter: plan.limits.max_iter }));
        };
        let mut driver =
            Driver::new(plan.limits).started_at(started).cancel_on(self.cancel.clone()).observe(&report);
        if let Some(loss) = &held_loss {
            driver = driver.validate_with(loss);
        }
        let fresh = || plan.starting_weights(&mut generator(plan.seed, Stream::Start, 0));
        let start = self.start.map_or_else(fresh, |model| model.networks[0].weights.clone());
        let gradient_error = job.gradient_error(&start);
        let mut ladder = Ladder::new(&job, Rung::first(&job, self.start.is_some()), start);
        let stop = ladder.climb(&mut driver)?;
        let outcome = driver.finish(stop);
        // After cancellation no pass runs, and the last stage's figure has to do.
        let loss = Some(ladder.exact_value(&outcome.weights).loss)
            .filter(|loss| loss.is_finite())
            .unwrap_or(outcome.value.loss);
        let training = Training {
            solver: ladder.methods(),
            alpha: plan.alpha,
            stop: outcome.stop,
            history: outcome.history,
            gradient_error,
        };
        Ok((Network { shape: shape.clone(), weights: outcome.weights, share: 1.0, training }, loss))
    }
}
