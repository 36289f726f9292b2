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

    /// Whether the fit is cancelled or out of time.
    pub fn is_over(&self) -> bool {
        self.clock.is_over(self.recipe.training.limits.max_time)
    }

    /// The user's limits, with none on the flops.
    pub fn budget(&self) -> Budget<'_> {
        Budget { limits: self.recipe.training.limits, flops: f64::INFINITY, clock: &self.clock }
    }

    /// That of most families; see [`Family::penalty`](super::family::Family::penalty).
    pub fn usual_penalty(&self) -> f64 {
        self.policy().stacking.penalty.get(self.likelihood().is_regression())
    }

    /// For the same fit on other rows, with a clock of its own and no checkpoints.
    pub fn for_refit(&self, training: Subset<'a>) -> Self {
        Self {
            folds: self.folds.with_training(training),
            clock: Clock::start(self.clock.cancel.clone()),
            best_networks: None,
            ..*self
        }
    }
}
