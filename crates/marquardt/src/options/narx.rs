//! What a user may choose about a series model.

use std::collections::HashSet;

use super::Options;
use crate::data::{MAX_LAG, Task};
use crate::error::{Error, Result, require};
use crate::likelihood::ErrorLoss;

/// The settings of a model of time series, which [`NARX::fit`] or [`Trainer::fit_series`](crate::Trainer::fit_series)
/// fits. A dataset's `groups` tell its records apart, and it may have no inputs.
///
/// ```
/// use marquardt::{Column, NARX, Table};
///
/// let wave = (0..200).map(|step| (0.3 * f64::from(step)).sin()).collect();
/// let table = Table::new(vec![Column::numbers("y", wave)])?;
/// let model = NARX::default().fit(&table.with_targets(&["y"])?)?;
/// let next = model.forecast(&table, 5, 0.95)?.values[[4, 0]];
/// assert!((next - (0.3 * 204.0f64).sin()).abs() < 1e-3);
/// # Ok::<(), marquardt::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct NARX {
    /// The targets' lags, from 1. By default they are chosen from the data.
    pub lags: Option<Vec<usize>>,
    /// The inputs' lags, from 0. By default they follow `lags`.
    pub input_lags: Option<Vec<usize>>,
    /// Layers, activation, networks, solver, alpha, the limits on iterations and time, the seed and the
    /// columns' hints apply. Any other setting is refused.
    pub options: Options,
}

impl NARX {
    pub(crate) fn check(&self) -> Result<()> {
        self.options.check()?;
        for (name, lags, least) in [("lags", &self.lags, 1), ("input_lags", &self.input_lags, 0)] {
            let are_usable = |lags: &&Vec<usize>| {
                let distinct: HashSet<&usize> = lags.iter().collect();
                !lags.is_empty()
                    && distinct.len() == lags.len()
                    && lags.iter().all(|lag| (least..=MAX_LAG).contains(lag))
            };
            require(
                name,
                lags.as_ref(),
                &format!("different whole numbers from {least} to {MAX_LAG}"),
                are_usable,
            )?;
        }
        match self.first_refused() {
            Some(name) => Err(Error::option(name, "a series model cannot take this; leave it out")),
            None => Ok(()),
        }
    }

    fn first_refused(&self) -> Option<&'static str> {
        let options = &self.options;
        let refused = [
            ("task", options.task == Some(Task::Classify)),
            ("max_weights", options.max_weights.is_some()),
            ("log_target", options.log_target),
            ("loss", options.loss != ErrorLoss::default()),
            ("class_weight", options.class_weight.is_some()),
            ("effort", options.effort.is_some()),
            ("goal", options.goal.is_some()),
            ("validation_fraction", options.validation_fraction.is_some()),
            ("folds", options.folds.is_some()),
        ];
        refused
            .into_iter()
            .chain(options.classic.given())
            .find(|&(_, is_given)| is_given)
            .map(|(name, _)| name)
    }
}
