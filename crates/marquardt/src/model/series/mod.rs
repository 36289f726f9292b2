//! Models of time series, whose graph takes earlier values of the targets and inputs and gives the next step (NARX).

mod errors;
mod forecast;
mod record;
mod simulation;

pub use self::errors::{ErrorSums, SeriesErrors, SeriesScore};
pub use self::forecast::Forecast;
pub use self::simulation::Simulation;
use crate::data::{Lags, NumericColumn, Tap};

/// The power of time by which a random walk's error grows.
const RANDOM_WALK: f64 = 0.5;

/// The columns and lags of a series model, and its errors on time that was held out.
#[derive(Clone, Debug)]
pub struct Series {
    /// The outside inputs.
    pub inputs: Vec<NumericColumn>,
    /// How far back it looks.
    pub lags: Lags,
    /// The column that told records apart.
    pub sequence: Option<String>,
    /// The column of times.
    pub time: Option<String>,
    /// The time from one row to the next: in the column's units, or in seconds for dates and times.
    pub step: Option<f64>,
    /// The steps of a free run in its errors. With outside inputs there is no limit.
    pub horizon: Option<usize>,
    /// For each target.
    pub errors: Vec<SeriesErrors>,
    /// For each standardised target, its RMSE one step into a free run, two steps, and so on.
    pub(crate) rmse_by_horizon: Vec<Vec<f64>>,
}

impl Series {
    /// The outside inputs' names.
    pub fn input_names(&self) -> Vec<&str> {
        self.inputs.iter().map(|input| input.name.as_str()).collect()
    }

    /// The inputs of the model's graph, in order.
    pub fn taps(&self) -> Vec<Tap> {
        self.lags.taps(self.errors.len(), self.inputs.len())
    }

    /// Those as columns, each named like `y[t-1]` and scaled as the column that it is of.
    pub(crate) fn tap_columns(&self, targets: &[NumericColumn]) -> Vec<NumericColumn> {
        let of_tap = |Tap { is_output, column, lag }| {
            let column = if is_output { &targets[column] } else { &self.inputs[column] };
            let step = if lag == 0 { "t".to_owned() } else { format!("t-{lag}") };
            NumericColumn { name: format!("{}[{step}]", column.name), has_missing: false, ..column.clone() }
        };
        self.taps().into_iter().map(of_tap).collect()
    }

    /// A standardised target's RMSE `steps` into a free run. Past those that were measured, it grows by the
    /// power that it did over the later half of those, and at most as a random walk's.
    fn deviation(&self, target: usize, steps: usize) -> f64 {
        let measured = &self.rmse_by_horizon[target];
        if let Some(&rmse) = measured.get(steps - 1) {
            return rmse;
        }
        let last = measured[measured.len() - 1];
        let halfway = measured[(measured.len() - 1) / 2];
        let power = (last / halfway.max(1e-300)).log2().clamp(0.0, RANDOM_WALK);
        last * (steps as f64 / measured.len() as f64).powf(power)
    }
}
