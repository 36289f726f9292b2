//! Resolves a user's options, once, into everything that a fit is to do. Nothing that trains sees the options.
//!
//! One option can decide several things: a fixed `alpha` also means that no rows are merged or held out. Each such
//! consequence is a field of its own here, and a line in the table that a [`Recipe`] prints.

mod classic;
mod display;
mod resume;
mod series;
mod training;

pub use self::classic::ClassicLayout;
pub use self::resume::check_resumable;
pub use self::series::{SeriesRecipe, SeriesStage};
pub use self::training::{Regularization, TrainingRecipe, regularizer_of};
use crate::data::{ColumnOptions, Scaling, Task};
use crate::error::Result;
use crate::likelihood::ErrorLoss;
use crate::network::Activation;
pub use crate::options::ClassWeight;
use crate::options::Options;
use crate::policy::Policy;
use crate::train::Regularizer;

/// What a fit of a table is to do. It prints as a table.
///
/// ```
/// use marquardt::{Options, Recipe};
///
/// let recipe = Recipe::new(&Options { alpha: Some(0.1), ..Options::default() })?;
/// assert!(recipe.to_string().contains("fixed at 0.1"));
/// # Ok::<(), marquardt::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Recipe {
    pub(crate) preprocessing: Preprocessing,
    pub(crate) loss: ErrorLoss,
    pub(crate) activation: Activation,
    pub(crate) classic: ClassicLayout,
    pub(crate) candidates: Candidates,
    pub(crate) selection: Selection,
    /// Whether a basis-function network joins the candidates, if the targets suit one.
    pub(crate) tries_basis: bool,
    /// Whether networks with corners do: one of rules, and one of Laplace bumps.
    pub(crate) tries_corners: bool,
    /// Whether networks that do not race are held to a budget of flops. A fixed objective has a minimum to converge to,
    /// but the evidence's moves, so that needs a budget unless the user has set another.
    pub(crate) is_budgeted: bool,
    /// The factor on that budget, and on that of a race.
    pub(crate) effort: f64,
    /// The seconds of the whole fit. Those of `training` are for one of its refits, or for the fit itself.
    pub(crate) max_time: Option<f64>,
    pub(crate) holdout: Holdout,
    /// Whether held-out rows may rescale a classifier's logits.
    pub(crate) scales_temperature: bool,
    pub(crate) training: TrainingRecipe,
    /// For the linear model beside an estimate, and other quick fits that the user does not see.
    pub(crate) baseline: TrainingRecipe,
    pub(crate) policy: Policy,
    /// Kept only to be recorded in the model.
    options: Options,
}

/// The way from the user's dataset to the rows and features that are trained on.
#[derive(Clone, Debug)]
pub struct Preprocessing {
    /// `None` if the target is to show it.
    pub task: Option<Task>,
    pub columns: ColumnOptions,
    pub scaling: Scaling,
    /// Whether copies of a row become one weighted row, and weights are scaled to what the rows can tell.
    pub merges_copies: bool,
    pub class_weight: Option<ClassWeight>,
    /// Whether positive columns are taken in logarithms if a basis-function network's evidence is then higher.
    pub tries_logarithms: bool,
}

/// Which networks are trained.
#[derive(Clone, Debug, PartialEq)]
pub enum Candidates {
    /// One architecture: with these hidden layers, or else with one that is sized from the data.
    Plain(Option<Vec<usize>>),
    /// The policy's diverse architectures, sized from the data.
    Diverse,
    /// Architectures of at most so many weights; or just the one with these hidden layers, if it is that small.
    Limited { max_weights: usize, hidden: Option<Vec<usize>> },
}

impl Candidates {
    /// The hidden layers, if the user has named them.
    pub fn named_layers(&self) -> Option<&[usize]> {
        match self {
            Self::Plain(hidden) | Self::Limited { hidden, .. } => hidden.as_deref(),
            Self::Diverse => None,
        }
    }
}

/// What becomes of the candidates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selection {
    /// They race, and the good ones are averaged by their losses on held-out rows.
    Weighted,
    /// They race, and the best single network is kept.
    Best,
    /// So many are trained, and all are averaged equally.
    Uniform(usize),
}

impl Selection {
    /// Whether rows that are held out decide between the candidates.
    pub fn races(self) -> bool {
        matches!(self, Self::Weighted | Self::Best)
    }
}

/// Which rows are held out.
#[derive(Clone, Copy, Debug)]
pub struct Holdout {
    /// Whether any are. If not, groups and times go unused.
    pub is_used: bool,
    /// Whether dates and residuals are searched for an order in time.
    pub detects_time: bool,
    /// The share that decides when to stop, in place of folds.
    pub validation_fraction: Option<f64>,
    pub refits: Refits,
}

/// Whether the whole fit is done again without some rows, for its estimate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refits {
    Never,
    /// If the rows are few, or if the fit held none out.
    IfNeeded,
    /// Once for each of so many folds.
    Asked(usize),
}

impl Recipe {
    /// Checks the options, and resolves them.
    pub fn new(options: &Options) -> Result<Self> {
        Self::with_policy(options, Policy::default())
    }

    pub(crate) fn with_policy(options: &Options, policy: Policy) -> Result<Self> {
        options.check()?;
        let has_fixed_decay = regularizer_of(options) != Regularizer::Evidence;
        // Whoever names this much has asked for one kind of network, with no added inputs.
        let is_plain = options.hidden_layer_sizes.is_some()
            || options.solver.is_some()
            || training::wants_the_loss_alone(options);
        let hidden = options.hidden_layer_sizes.clone();
        let (candidates, selection) = match (options.max_weights, options.n_networks) {
            (Some(max_weights), _) => (Candidates::Limited { max_weights, hidden }, Selection::Best),
            (None, count) if is_plain => (Candidates::Plain(hidden), Selection::Uniform(count.unwrap_or(1))),
            (None, None) => (Candidates::Diverse, Selection::Weighted),
            (None, Some(1)) => (Candidates::Diverse, Selection::Best),
            (None, Some(count)) => (Candidates::Diverse, Selection::Uniform(count)),
        };
        let mut training = TrainingRecipe::of(options, &policy);
        training.limits.max_time =
            options.max_time.map(|seconds| seconds / (1 + options.folds.unwrap_or(0)) as f64);
        // Whoever limits the way to a fixed objective has asked for just that work.
        let is_limited = has_fixed_decay && (options.goal.is_some() || options.max_iter.is_some());
        let refits = match options.folds {
            Some(0) => Refits::Never,
            Some(count) => Refits::Asked(count),
            None if selection.races() || is_limited => Refits::Never,
            None => Refits::IfNeeded,
        };
        let is_asked_for = refits != Refits::Never || options.validation_fraction.is_some();
        let holdout = Holdout {
            is_used: selection.races() || training.regularization.holds_out_fold || is_asked_for,
            detects_time: !options.independent,
            validation_fraction: options.validation_fraction,
            refits,
        };
        // Whoever names a decay or an activation has asked for dense networks. A Gaussian process is not robust.
        let tries_basis = selection == Selection::Weighted
            && !has_fixed_decay
            && options.activation == Activation::default()
            && !options.loss.resists_outliers();
        let classic = ClassicLayout::of(&options.classic);
        let preprocessing = Preprocessing {
            task: options.task.or(classic.task()),
            columns: options.columns.clone(),
            scaling: Scaling {
                transform_inputs: !is_plain && !options.raw_inputs,
                ramps: candidates == Candidates::Diverse && !options.smooth,
                log_targets: options.log_target,
                robust_targets: options.loss.resists_outliers(),
            },
            merges_copies: !has_fixed_decay,
            class_weight: options.class_weight.clone(),
            tries_logarithms: tries_basis && !options.raw_inputs,
        };
        Ok(Self {
            preprocessing,
            loss: options.loss,
            activation: options.activation,
            classic,
            candidates,
            selection,
            tries_basis,
            tries_corners: tries_basis && !options.smooth,
            is_budgeted: options.max_iter.is_none() && !(has_fixed_decay && is_plain),
            effort: options.effort.unwrap_or(1.0),
            max_time: options.max_time,
            holdout,
            // Whoever sets the decay or a goal has asked for that objective's own minimum.
            scales_temperature: !has_fixed_decay,
            training,
            baseline: TrainingRecipe::of_baseline(options, &policy),
            policy,
            options: options.clone(),
        })
    }

    /// The same, but with groups and times used to hold rows out, or not.
    pub(crate) fn holding_rows_out(self, is_used: bool) -> Self {
        Self { holdout: Holdout { is_used, ..self.holdout }, ..self }
    }

    /// Whether a budget of flops decides how much work is done.
    pub(crate) fn is_budgeted_or_races(&self) -> bool {
        self.is_budgeted || self.selection.races()
    }

    /// The flops that one fit has the time for.
    pub(crate) fn flops_in_time(&self) -> f64 {
        self.training.limits.max_time.unwrap_or(f64::INFINITY) * self.policy.time.flops_per_second
    }

    /// The options as a model records them.
    pub(crate) fn recorded_options(&self, task: Task) -> Options {
        Options { task: Some(task), ..self.options.clone() }
    }
}
