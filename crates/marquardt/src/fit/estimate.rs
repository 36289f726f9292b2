//! Turns held-out rows into an estimate of the error on new data, and into what intervals need.

use super::held_out::HeldOut;
use super::member::Member;
use super::plan::Plan;
use super::prepare::Part;
use super::setting::Setting;
use super::sizing::Sizer;
use super::{Trainer, ensemble};
use crate::error::{Error, Result};
use crate::model::{Calibration, Estimate, Leverage, Model, SplitKind, Uncertainty};
use crate::network::Shape;
use crate::options::{Classic, Options};
use crate::parallel;
use crate::tiles::Rows;

/// The share of a fit's effort that the linear model beside it, or the look at its errors' order, may take.
pub const ASIDE: f64 = 0.03;
/// The rows that are enough for that, or for a training error; and the iterations, without and with a
/// hidden layer.
const SAMPLE_ROWS: usize = 5000;
const ITERATIONS: [usize; 2] = [60, 300];
/// The least noise variance that leverage is measured against, in a standardised target.
const LEAST_RIDGE: f64 = 1e-8;
/// The same for classes, whose logits are at best about as certain as a target with this noise.
const CLASS_RIDGE: f64 = 0.1;

/// Held-out rows, and a linear model's outputs on the same.
pub struct Trial<'a> {
    pub held: HeldOut<'a>,
    linear: Vec<Option<f64>>,
    refits: usize,
    split: SplitKind,
}

impl<'a> Trial<'a> {
    /// From the folds that the fit's own networks held out.
    pub fn of_folds(held: HeldOut<'a>, sizer: &Sizer, setting: &Setting<'a>) -> Self {
        let splits = held.folds.iter().map(|&fold| setting.parts(Some(fold)));
        let splits: Vec<_> = splits.filter_map(|parts| Some((parts.training, parts.judged?))).collect();
        let split = match setting.structure.filter(|_| setting.structured_folds().is_some()) {
            _ if setting.validation.is_some() => SplitKind::Validation,
            structure => structure.map_or(SplitKind::Rows, |own| own.split.clone()),
        };
        Self { linear: linear_errors(&splits, sizer, setting), held, refits: 0, split }
    }

    /// From the whole fit, done afresh without each of the first `done` of `count` folds.
    pub fn of_refits(done: usize, count: usize, sizer: &Sizer, setting: &Setting<'a>) -> Result<Self> {
        let all = &setting.training;
        let folding = setting.training.folding(setting.structure, setting.seed);
        if count > folding.most_folds() {
            let most = folding.most_folds();
            return Err(Error::option(
                "folds",
                format!("these rows make at most {most} folds; ask for fewer"),
            ));
        }
        let splits = (0..done).map(|fold| folding.split(fold, count));
        let splits: Vec<_> = splits.map(|(kept, held)| (all.with_rows(kept), all.with_rows(held))).collect();
        let mut folds = Vec::new();
        for (fold, (kept, held)) in splits.iter().enumerate() {
            let setting = Setting { started: std::time::Instant::now(), ..setting.on(kept.clone()) };
            let (members, _) = ensemble::train(sizer, &setting, None)?;
            if setting.trainer.cancel.is_cancelled() {
                return Err(Error::Cancelled);
            }
            folds.push(HeldOut::of_whole(&members, held.clone(), fold));
        }
        let held = folds.into_iter().reduce(HeldOut::joined).ok_or(Error::Cancelled)?;
        let split = setting.structure.map_or(SplitKind::Rows, |own| own.split.clone());
        Ok(Self { linear: linear_errors(&splits, sizer, setting), held, refits: done, split })
    }

    /// A few held-out rows can be easy ones by chance, but new rows are never easier than those trained on.
    /// So the `training` errors, if they are known, are a floor.
    pub fn estimate(&self, sizer: &Sizer, training: &[Option<f64>]) -> Estimate {
        let mut errors = self.held.errors(sizer.schema);
        errors
            .iter_mut()
            .zip(training)
            .for_each(|(own, floor)| *own = own.map(|own| own.max(floor.unwrap_or(0.0))));
        Estimate {
            errors,
            linear: self.linear.clone(),
            rows: self.held.part.rows.count(),
            split: self.split.clone(),
            refits: self.refits,
            inherited: false,
        }
    }

    pub fn uncertainty(&self, model: &Model, setting: &Setting) -> Uncertainty {
        let held = &self.held;
        let targets = model.schema.targets.quantities().len();
        let mut errors = vec![Vec::new(); targets];
        for (at, (outputs, actual, _)) in held.cases().enumerate() {
            for (target, errors) in
                errors.iter_mut().enumerate().filter(|(target, _)| !actual[*target].is_nan())
            {
                errors.push((at, outputs[target] - actual[target], held.spreads[at * targets + target]));
            }
        }
        let variance = |errors: &Vec<(usize, f64, f64)>| {
            errors.iter().map(|case| case.1 * case.1).sum::<f64>() / errors.len() as f64
        };
        let ridge = errors
            .iter()
            .map(variance)
            .reduce(f64::min)
            .map_or(CLASS_RIDGE, |least| least.clamp(LEAST_RIDGE, 1.0));
        // Validation rows may be of another table, and were never trained on.
        let own_rows =
            if self.split == SplitKind::Validation { Rows::All(0) } else { held.part.rows.clone() };
        let inputs = &setting.training.plain.data().inputs;
        let rows = &setting.training.rows;
        let (leverage, leverages) = Leverage::learn(model, inputs, rows, ridge, &own_rows);
        let case = |&(at, error, spread): &(usize, f64, f64)| {
            [error, leverages.get(at).copied().unwrap_or(0.0), spread]
        };
        let calibrations = errors
            .iter()
            .map(|errors| Calibration::new(&errors.iter().map(case).collect::<Vec<_>>()))
            .collect();
        Uncertainty { leverage, calibrations }
    }
}

/// A finished model's errors on a sample of its training rows.
pub fn training_errors(members: &[Member], sizer: &Sizer, setting: &Setting) -> Vec<Option<f64>> {
    let sample = setting.training.with_rows(setting.training.rows.sample(SAMPLE_ROWS, 0));
    if members.is_empty() { Vec::new() } else { HeldOut::of_whole(members, sample, 0).errors(sizer.schema) }
}

/// Trains a network by the defaults, unseen by the user, and gives its outputs on `judged`.
pub fn aside<'a>(
    shape: &Shape,
    effort: f64,
    sizer: &Sizer,
    setting: &Setting<'a>,
    (training, judged): &(Part<'a>, Part<'a>),
) -> Option<HeldOut<'a>> {
    let quiet = Trainer { cancel: setting.trainer.cancel.clone(), ..Trainer::default() };
    let training = training.with_rows(training.rows.sample(SAMPLE_ROWS.max(20 * shape.inputs()), 0));
    let setting = Setting { trainer: &quiet, validation: None, ..setting.on(training.clone()) };
    let classic =
        Classic { until_correct: false, check_gradient: false, gradient_tol: None, ..sizer.options.classic };
    let options = Options {
        loss: sizer.options.loss,
        classic,
        max_iter: Some(ITERATIONS[usize::from(shape.layers.len() > 1)]),
        ..Options::default()
    };
    let plan = Plan {
        shape: shape.clone(),
        ..Plan::linear(sizer.schema, training.rows.count(), effort, &options).ok()?
    };
    let mut member = Member::new(plan, &setting, None, None).ok()?;
    member.train(effort, (0.0, 1.0)).ok()?;
    (!quiet.cancel.is_cancelled()).then(|| HeldOut::of_whole(&[member], judged.clone(), 0))
}

fn linear_errors<'a>(
    splits: &[(Part<'a>, Part<'a>)],
    sizer: &Sizer,
    setting: &Setting<'a>,
) -> Vec<Option<f64>> {
    let effort = ASIDE * sizer.linear.effort / splits.len() as f64;
    let folds = parallel::side_by_side(splits.len(), |index| {
        aside(&sizer.linear.shape, effort, sizer, setting, &splits[index])
    });
    let held = folds
        .into_iter()
        .collect::<Option<Vec<_>>>()
        .and_then(|folds| folds.into_iter().reduce(HeldOut::joined));
    held.map_or(vec![None; sizer.schema.targets.names().len()], |held| held.errors(sizer.schema))
}
