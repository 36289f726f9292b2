//! What all the networks of a fit share.

use super::builder::ModelBuilder;
use super::checkpoint::BestNetworks;
use super::folds::Folds;
use super::search_space::SearchSpace;
use crate::likelihood::Likelihood;
use crate::policy::Policy;
use crate::recipe::Recipe;
use crate::train::{Budget, Clock, Monitor, Subset};

pub struct FitContext<'a> {
    pub recipe: &'a Recipe,
    pub space: &'a SearchSpace<'a>,
    pub builder: &'a ModelBuilder<'a>,
    pub folds: Folds<'a>,
    pub clock: Clock,
    pub monitor: &'a Monitor<'a>,
    /// Only if checkpoints are saved.
    pub best_networks: Option<&'a BestNetworks<'a>>,
}

impl<'a> FitContext<'a> {
    pub fn policy(&self) -> &'a Policy {
        &self.recipe.policy
    }

    pub fn likelihood(&self) -> &'a dyn Likelihood {
        self.space.likelihood
    }

    /// Whether the fit is cancelled, or has used this share of its time.
    pub fn is_past(&self, time_share: f64) -> bool {
        self.clock.is_over(self.budget(time_share).limits.max_time)
    }

    /// The user's limits, with this share of the time, and none on the flops.
    pub fn budget(&self, time_share: f64) -> Budget<'_> {
        Budget::timed(self.recipe.training.limits, time_share, &self.clock)
    }

    /// For the same fit on other rows, by this clock and with no checkpoints.
    pub fn for_refit(&self, training: Subset<'a>, clock: Clock) -> Self {
        Self { folds: self.folds.with_training(training), clock, best_networks: None, ..*self }
    }
}
