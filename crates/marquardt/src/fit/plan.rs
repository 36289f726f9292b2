//! Settles the choices that the user left open.

use crate::data::{Classes, Coding, Schema, Targets};
use crate::model::Model;
use crate::network::{Criterion, Loss, Shape};
use crate::optimize::{Limits, Settings, Solver};
use crate::{Classic, Error, Options, Result};

/// Weight decay when nothing else is known.
const LIGHT_DECAY: f64 = 0.03;

/// Everything about the training of one network.
pub struct Plan {
    pub shape: Shape,
    pub criterion: Criterion,
    /// `None` for `auto`.
    pub solver: Option<Solver>,
    pub settings: Settings,
    pub alpha: f64,
    pub limits: Limits,
    pub seed: u64,
    pub classic: Classic,
    /// The classes, if training is to end once all rows have theirs.
    pub until_correct: Option<Classes>,
}

impl Plan {
    pub fn new(schema: &Schema, rows: usize, options: &Options, start: Option<&Model>) -> Result<Self> {
        start.map_or(Ok(()), |model| check_resumable(model, options))?;
        let shape = start
            .map_or_else(|| choose_shape(schema, rows, options), |model| model.networks[0].shape.clone());
        let criterion = criterion(&schema.targets);
        let solver = options.solver;
        let from_papers = !matches!(solver, None | Some(Solver::Lm | Solver::Lbfgs));
        let alpha =
            options.alpha.unwrap_or(if options.goal.is_some() || from_papers { 0.0 } else { LIGHT_DECAY });
        Ok(Self {
            shape,
            criterion,
            solver,
            settings: options.settings,
            alpha,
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

fn choose_shape(schema: &Schema, rows: usize, options: &Options) -> Shape {
    let (inputs, outputs) = (schema.inputs.len(), schema.targets.outputs());
    // About one weight for every five values to be fitted.
    let sized = [(rows * outputs / (5 * (inputs + outputs + 1))).clamp(3, 50)];
    let hidden = options.hidden_layer_sizes.as_deref().unwrap_or(&sized);
    options.classic.adapt_shape(Shape::new(inputs, hidden, outputs, options.activation))
}

/// Refuses options that ask for another network than the one to go on from.
fn check_resumable(model: &Model, options: &Options) -> Result<()> {
    let shape = &model.networks[0].shape;
    let hidden: Vec<usize> = shape.layers[1..].iter().map(|layer| layer.inputs).collect();
    let task = model.schema.targets.task();
    let (name, kept) = if options.hidden_layer_sizes.as_ref().is_some_and(|asked| *asked != hidden) {
        ("hidden_layer_sizes", shape.to_string())
    } else if options.activation != model.options.activation {
        ("activation", model.options.activation.to_string())
    } else if options.task.is_some_and(|asked| asked != task) {
        ("task", task.to_string())
    } else if let Some(conflict) = options.classic.conflict_with(&model.options.classic) {
        conflict
    } else {
        return Ok(());
    };
    Err(Error::option(name, format!("the model to go on from has {kept}; ask for the same, or start afresh")))
}

fn criterion(targets: &Targets) -> Criterion {
    match targets {
        Targets::Quantities(quantities) => Criterion {
            units: quantities.iter().map(|target| target.spread * target.spread).collect(),
            ..Criterion::plain(Loss::Squared, quantities.len())
        },
        Targets::Classes(classes) => match classes.coding {
            Coding::Logits if targets.outputs() == 1 => Criterion::plain(Loss::Logistic, 1),
            Coding::Logits => Criterion::plain(Loss::Softmax, 1),
            Coding::OneOutput => Criterion::plain(Loss::Squared, 1),
            Coding::Cutoff => Criterion::plain(Loss::Cutoff, targets.outputs()),
        },
    }
}

/// A goal says that the user wants to get there, so it brings more patience with slow progress.
fn limits(options: &Options, rows: usize) -> Limits {
    let (max_iter, patience) =
        if options.solver.is_some_and(Solver::is_second_order) { (300, 10) } else { (2000, 50) };
    let (effort, tolerance) = if options.goal.is_some() { (10, 1e-7) } else { (1, 1e-4) };
    Limits {
        goal: options.goal,
        max_iter: options.max_iter.unwrap_or(effort * max_iter),
        max_time: options.max_time,
        tolerance: options.tol.unwrap_or(tolerance),
        patience: options.patience.unwrap_or(patience),
        gradient_tolerance: options.classic.gradient_tol.unwrap_or(0.0) / rows as f64,
        ..Limits::default()
    }
}
