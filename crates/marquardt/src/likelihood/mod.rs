//! What a target is. A likelihood is one file, which holds its loss, link, noise, score and interval.
//!
//! Nothing above this layer asks which likelihood it has, so a new one is a new file and a line in [`of`].

mod bernoulli;
mod cases;
mod categorical;
mod classic;
mod gaussian;
mod huber;
mod link;
mod score;

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use self::bernoulli::Bernoulli;
pub use self::cases::{Case, Cases};
use self::categorical::Categorical;
pub use self::categorical::SoftmaxLoss;
pub use self::classic::REACHABLE;
use self::classic::{Cutoff, OneOutput};
use self::gaussian::Gaussian;
pub use self::gaussian::SquaredLoss;
use self::huber::Huber;
pub use self::link::Link;
pub use self::score::{ClassScore, QuantityScore, Score, Scored, WorstRow};
#[cfg(test)]
pub use self::{bernoulli::LogisticLoss, classic::CutoffLoss, huber::HuberLoss};
use crate::data::{Classes, Coding, Table, Targets};
use crate::error::{Error, Result};
use crate::loss::Criterion;
use crate::named::named_enum;
use crate::policy::CalibrationPolicy;
use crate::tiles::{Rows, TileRows};

named_enum! {
    /// How errors in quantities are counted.
    #[derive(Default)]
    pub enum ErrorLoss for "loss" {
        /// By their squares.
        #[default]
        Squared = "squared_error",
        /// By their squares if they are ordinary, and only in proportion if they are outliers.
        Huber = "huber",
    }
}

impl ErrorLoss {
    /// Whether the targets' scaling should leave outliers out too.
    pub(crate) fn resists_outliers(self) -> bool {
        match self {
            Self::Squared => false,
            Self::Huber => true,
        }
    }
}

/// The likelihood of these targets under this loss.
pub fn of(targets: &Targets, loss: ErrorLoss) -> Result<Arc<dyn Likelihood>> {
    Ok(match (targets.clone(), loss) {
        (Targets::Quantities(targets), ErrorLoss::Squared) => Arc::new(Gaussian { targets }),
        (Targets::Quantities(targets), ErrorLoss::Huber) => Arc::new(Huber(Gaussian { targets })),
        (Targets::Classes(classes), ErrorLoss::Squared) => match classes.coding {
            Coding::Logits if classes.labels.len() == 2 => Arc::new(Bernoulli(classes)),
            Coding::Logits => Arc::new(Categorical(classes)),
            Coding::OneOutput => Arc::new(OneOutput(classes)),
            Coding::Cutoff => Arc::new(Cutoff(classes)),
        },
        (Targets::Classes(_), ErrorLoss::Huber) => {
            let problem = format!("{loss} is for quantities, and the target has classes; leave it out");
            return Err(Error::option("loss", problem));
        }
    })
}

/// How a network's outputs stand for a model's targets.
///
/// Three counts may differ: a network's *outputs*, the *targets* that the loss reads in a row, and the columns of a
/// prediction, which the link makes of the outputs.
pub trait Likelihood: Debug + Send + Sync + RefUnwindSafe {
    /// A network's outputs.
    fn outputs(&self) -> usize;

    /// The loss, with an entry for each target that it reads.
    fn criterion(&self) -> Criterion;

    /// The target columns as numbers. A value in `rows` that it cannot fit is refused with its line.
    fn target_numbers<'a>(&self, columns: &Table<'a>, rows: &Rows) -> Result<Table<'a>>;

    /// Writes one of the loss's targets for some rows, from those `numbers`.
    fn read_target(&self, numbers: &Table, target: usize, rows: &TileRows, out: &mut [f64]);

    /// The way from the outputs to a prediction.
    fn link(&self) -> Link;

    /// For each target column, the error that an estimate states; `None` if it is not known.
    fn errors(&self, cases: &Cases) -> Vec<Option<f64>>;

    /// The errors that `test` shows.
    fn score(&self, scored: &Scored) -> Score;

    /// Whether each target has a noise variance for the evidence to learn, as it has under squared error.
    fn has_noise(&self) -> bool;

    /// Whether its outputs are fitted to numbers, as opposed to being a classifier's logits. The policy sizes and
    /// regularises those two differently.
    fn is_regression(&self) -> bool {
        self.classes().is_none() || self.has_noise()
    }

    /// The signed error of a regression in one target, in the terms that the loss has the target in.
    fn residual(&self, case: Case, target: usize) -> f64 {
        case.outputs[self.location(target)] - case.targets[target]
    }

    /// The output that predicts a target's value, as opposed to, say, its spread.
    fn location(&self, target: usize) -> usize {
        target
    }

    /// Its noise and intervals in the user's units, if it has any.
    fn noise_model(&self) -> Option<&dyn NoiseModel> {
        None
    }

    /// What it learns of outliers, if its loss has thresholds.
    fn robust(&self) -> Option<&dyn Robust> {
        None
    }

    /// Its classes, if the one target column has those. Folds then share them out evenly.
    fn classes(&self) -> Option<&Classes> {
        None
    }

    /// The factor on the outputs that calibrates its probabilities on held-out `cases`, if it has one.
    fn temperature_scaling(&self, _cases: &Cases, _policy: &CalibrationPolicy) -> Option<f64> {
        None
    }
}

/// Noise in a target that is a number. Variances are those of the standardised target.
pub trait NoiseModel {
    /// How many targets it covers.
    fn targets(&self) -> usize;

    /// The standard deviation that a model reports for this noise.
    fn reported_noise(&self, target: usize, variance: f64) -> f64;

    /// The interval about a predicted `value` that reaches `quantile` standard deviations to each side.
    fn interval(&self, target: usize, value: f64, variance: f64, quantile: f64) -> Interval;
}

/// The uncertainty of one prediction, in the user's units.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    /// The standard deviation of a new observation, noise included.
    pub deviation: f64,
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
}

/// A loss that tells outliers from ordinary errors by a threshold for each target.
pub trait Robust {
    /// The threshold that suits these cases; `None` if none has this target.
    fn threshold(&self, cases: &Cases, target: usize) -> Option<f64>;

    /// The variance of the ordinary errors; `None` likewise.
    fn ordinary_variance(&self, cases: &Cases, target: usize) -> Option<f64>;

    /// Moves each output to within its target's `limit` of that target.
    fn limit_errors(&self, cases: &mut Cases, limits: &[f64]);
}
