//! Time series and dynamic systems: networks that predict a step from earlier ones (NARX).

mod contest;
mod finish;
mod forecast;
mod identify;
mod orders;
mod records;
mod simulation;
mod trial;

pub use forecast::{Forecast, SeriesScore};

use crate::data::Dataset;
use crate::error::Result;
use crate::model::Model;
use crate::options::Options;
use crate::parallel::Cancel;

/// Fits models of time series. A dataset's `groups` tell its records apart, and it may have no inputs.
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
    /// Stops the fit, which then gives its best model so far.
    pub cancel: Cancel,
}

impl NARX {
    /// Fits a model.
    pub fn fit(&self, data: &Dataset) -> Result<Model> {
        identify::identify(self, data)
    }
}
