//! Everything about the training of one network, with the choices that the user left open settled.

use crate::data::{Classes, Coding, Input, Schema, Targets};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::network::{Criterion, Loss, Shape};
use crate::optimize::{Limits, Settings, Solver};
use crate::options::{Classic, ErrorLoss, Options};

#[derive(Clone)]
pub struct Plan {
    pub shape: Shape,
    /// Tells apart the networks of one fit, and their starting weights.
    pub index: usize,
    /// Multiply-adds that the network is sized for.
    pub effort: f64,
    pub criterion: Criterion,
    /// `None` for `auto`.
    pub solver: Option<Solver>,
    pub settings: Settings,
    /// `None` if the evidence sets it.
    pub alpha: Option<f64>,
    pub limits: Limits,
    pub seed: u64,
    pub classic: Classic,
    /// The classes, if training is to end once all rows have theirs.
    pub until_correct: Option<Classes>,
}

impl Plan {
    /// The plan for a linear model, from which those of all other networks differ only in shape.
    pub fn linear(schema: &Schema, rows: usize, effort: f64, options: &Options) -> Result<Self> {
        let shape = Shape::new(schema.plain_width(), &[], schema.targets.outputs(), options.activation);
        Ok(Self {
            shape: options.classic.adapt_shape(shape),
            index: 0,
            effort,
            criterion: criterion(&schema.targets, options)?,
            solver: options.solver,
            settings: options.settings,
            alpha: options.fixed_alpha(),
            limits: limits(options, rows),
            seed: options.seed,
            classic: options.classic,
            until_correct: match &schema.targets {
                Targets::Classes(classes) if options.classic.until_correct => Some(classes.clone()),
                _ => None,
            },
        })
    }
}

/// Refuses options that ask for another model than the one to go on from.
pub fn check_resumable(model: &Model, options: &Options) -> Result<()> {
    if model.series.is_some() {
        return Err(Error::option("resume", "a series model cannot be trained further; train it afresh"));
    }
    let shape = &model.networks[0].shape;
    let hidden: Vec<usize> = shape.layers[1..].iter().map(|layer| layer.inputs).collect();
    let task = model.schema.targets.task();
    let count = model.networks.len();
    let (name, kept) = if options.hidden_layer_sizes.as_ref().is_some_and(|asked| *asked != hidden) {
        ("hidden_layer_sizes", shape.to_string())
    } else if options.activation != model.options.activation {
        ("activation", model.options.activation.to_string())
    } else if options.task.is_some_and(|asked| asked != task) {
        ("task", task.to_string())
    } else if options.n_networks.is_some_and(|asked| asked != count) {
        ("n_networks", count.to_string())
    } else if options.max_weights.is_some_and(|most| count > 1 || most < shape.weight_count()) {
        ("max_weights", model.options.max_weights.map_or("no limit".to_owned(), |most| most.to_string()))
    } else if options.smooth && model.schema.has_ramps() {
        ("smooth", "ramps, which have corners".to_owned())
    } else if options.raw_inputs
        && model.schema.inputs.iter().filter_map(Input::numeric).any(|input| input.transform.is_some())
    {
        ("raw_inputs", "warped inputs".to_owned())
    } else if options.log_target != model.options.log_target {
        ("log_target", model.options.log_target.to_string())
    } else if let Some(conflict) = options.classic.conflict_with(&model.options.classic) {
        conflict
    } else {
        return Ok(());
    };
    Err(Error::option(name, format!("the model to go on from has {kept}; ask for the same, or start afresh")))
}

fn criterion(targets: &Targets, options: &Options) -> Result<Criterion> {
    Ok(match (targets, options.loss) {
        (Targets::Quantities(quantities), loss) => Criterion {
            units: quantities.iter().map(|target| target.scale * target.scale).collect(),
            ..Criterion::plain(
                if loss == ErrorLoss::Huber { Loss::Huber } else { Loss::Squared },
                quantities.len(),
            )
        },
        (Targets::Classes(_), ErrorLoss::Huber) => {
            return Err(Error::option(
                "loss",
                "huber is for quantities, and the target has classes; leave it out",
            ));
        }
        (Targets::Classes(classes), _) => match classes.coding {
            Coding::Logits if targets.outputs() == 1 => Criterion::plain(Loss::Logistic, 1),
            Coding::Logits => Criterion::plain(Loss::Softmax, 1),
            Coding::OneOutput => Criterion::plain(Loss::Squared, 1),
            Coding::Cutoff => Criterion::plain(Loss::Cutoff, targets.outputs()),
        },
    })
}

/// A goal says that the user wants to get there, so it brings more patience with slow progress.
fn limits(options: &Options, rows: usize) -> Limits {
    let (max_iter, patience) = match options.solver {
        Some(solver) if solver.is_second_order() => (300, 10),
        Some(_) => (2000, 50),
        None => (5000, 50),
    };
    let (effort, tolerance) = if options.goal.is_some() { (10, 1e-7) } else { (1, 1e-4) };
    Limits {
        goal: options.goal,
        max_iter: options.max_iter.unwrap_or(effort * max_iter),
        max_time: options.max_time,
        tolerance: options.tol.unwrap_or(tolerance),
        patience: options.patience.unwrap_or(patience),
        gradient_tolerance: options.classic.gradient_tol.unwrap_or(0.0) / rows as f64,
        window: if options.solver.is_some_and(Solver::may_rise) { 100 } else { Limits::default().window },
    }
}
