//! Where fits begin: the options are resolved into a recipe, which is handed to `select` or `dynamics`.

use crate::data::{Dataset, Overview};
use crate::dynamics;
use crate::error::{Error, Result};
use crate::model::{Estimate, Model};
use crate::options::{NARX, Options};
use crate::parallel::Cancel;
use crate::policy::Policy;
use crate::recipe::{Recipe, SeriesRecipe, check_resumable};
use crate::select::{self, Given};
use crate::train::{Checkpoints, Clock, Monitor, Progress};

/// Fits a model with nothing but options; see [`Trainer`] for more.
pub fn fit(data: &Dataset, options: &Options) -> Result<Model> {
    Trainer::default().fit(data, options)
}

impl NARX {
    /// Fits a model with nothing but these settings; see [`Trainer::fit_series`] for more.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        Trainer::default().fit_series(data, self)
    }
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
    /// Other tuned numbers than the usual ones, for benchmarks.
    #[doc(hidden)]
    pub policy: Option<&'a Policy>,
}

impl Trainer<'_> {
    /// Fits a model of a table.
    pub fn fit(&self, data: &Dataset, options: &Options) -> Result<Model> {
        self.run(select::fit, data, &self.recipe(options)?)
    }

    /// Fits a model of a time series, which cannot take `validation` rows or a model to `start` from.
    pub fn fit_series(&self, data: &Dataset, narx: &NARX) -> Result<Model> {
        if self.validation.is_some() {
            return Err(Error::option(
                "validation",
                "a series model holds out blocks of its own time; leave it out",
            ));
        }
        if self.start.is_some() {
            return Err(Error::option("resume", "a series model cannot go on from another; train it afresh"));
        }
        let recipe = SeriesRecipe::new(narx, self.policy.cloned().unwrap_or_default())?;
        dynamics::fit(data, &recipe, &self.monitor())
    }

    /// The error to expect on new data, for options under which a fit gives none, such as a goal. The fit is
    /// done once more, without a fifth of the rows.
    pub fn estimate(&self, data: &Dataset, options: &Options) -> Result<Estimate> {
        self.run(select::estimate, data, &self.recipe(options)?.holding_rows_out(true))
    }

    /// Fits a model and no more, for timing its solver.
    pub(crate) fn fit_without_estimate(&self, data: &Dataset, options: &Options) -> Result<Model> {
        self.run(select::fit_without_estimate, data, &self.recipe(options)?.holding_rows_out(false))
    }

    fn recipe(&self, options: &Options) -> Result<Recipe> {
        let recipe = Recipe::with_policy(options, self.policy.cloned().unwrap_or_default())?;
        if let Some(model) = self.start {
            check_resumable(model, options)?;
        }
        Ok(recipe)
    }

    fn run<R>(
        &self,
        procedure: fn(&Given, &Recipe) -> Result<R>,
        data: &Dataset,
        recipe: &Recipe,
    ) -> Result<R> {
        let Self { validation, checked, start, announce, .. } = *self;
        procedure(&Given { data, validation, checked, start, announce, monitor: &self.monitor() }, recipe)
    }

    fn monitor(&self) -> Monitor<'_> {
        Monitor::new(Clock::start(self.cancel.clone()), self.observer, self.checkpoints)
    }
}
