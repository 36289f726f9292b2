//! What a model of a time series knows besides its networks, whose inputs are earlier values.

use serde::Serialize;

use crate::data::Schema;

/// The longest lag.
pub(crate) const MAX_LAG: usize = 1000;

/// One input of a series model's networks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Tap {
    /// Whether it is of a target, and not of an outside input.
    pub is_output: bool,
    /// Which of those.
    pub column: usize,
    /// How many steps back.
    pub lag: usize,
}

/// One target's RMSE in its own units. A run that diverged has none.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct SeriesErrors {
    /// Predicting each step from the measured ones before it.
    pub one_step: Option<f64>,
    /// Running on its own outputs.
    pub free_run: Option<f64>,
    /// The same two for the naive forecast, which repeats the last measured value.
    pub naive_one_step: Option<f64>,
    /// See `naive_one_step`.
    pub naive_free_run: Option<f64>,
}

impl SeriesErrors {
    /// Whether its errors are clearly below the naive forecast's: one step ahead, and running free.
    pub fn skill(&self) -> [bool; 2] {
        [(self.one_step, self.naive_one_step), (self.free_run, self.naive_free_run)]
            .map(|(own, naive)| own.zip(naive).is_some_and(|(own, naive)| own < 0.97 * naive))
    }
}

/// The lags of a series model, and its errors on time that was held out.
#[derive(Clone, Debug, Default)]
pub struct Series {
    /// The outside inputs' names.
    pub inputs: Vec<String>,
    /// The targets' lags, from 1.
    pub lags: Vec<usize>,
    /// The outside inputs' lags, from 0.
    pub input_lags: Vec<usize>,
    /// The columns that told records apart, and their time.
    pub sequence: Option<String>,
    /// See `sequence`.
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
    /// How many earlier steps a prediction needs.
    pub fn depth(&self) -> usize {
        self.lags.iter().chain(&self.input_lags).copied().max().unwrap_or(1)
    }

    /// The networks' inputs, in order.
    pub fn taps(&self, outputs: usize) -> Vec<Tap> {
        let of = |is_output, count, lags: &[usize]| -> Vec<Tap> {
            (0..count)
                .flat_map(|column| lags.iter().map(move |&lag| Tap { is_output, column, lag }))
                .collect()
        };
        [of(true, outputs, &self.lags), of(false, self.inputs.len(), &self.input_lags)].concat()
    }

    /// A standardised target's RMSE `steps` into a free run. Past those that were measured, it grows by the
    /// power that it did last, and at most as a random walk's.
    pub(crate) fn deviation(&self, target: usize, steps: usize) -> f64 {
        let known = &self.rmse_by_horizon[target];
        known.get(steps - 1).copied().unwrap_or_else(|| {
            let last = known[known.len() - 1];
            let halfway = known[(known.len() - 1) / 2];
            last * (steps as f64 / known.len() as f64)
                .powf((last / halfway.max(1e-300)).log2().clamp(0.0, 0.5))
        })
    }

    pub(crate) fn fits(&self, schema: &Schema) -> bool {
        let outputs = schema.targets.quantities().len();
        let taps = outputs * self.lags.len() + self.inputs.len() * self.input_lags.len();
        outputs > 0
            && [self.errors.len(), self.rmse_by_horizon.len()] == [outputs; 2]
            && self.rmse_by_horizon.iter().all(|rmse_by_horizon| !rmse_by_horizon.is_empty())
            && self.lags.iter().min() > Some(&0)
            && self.inputs.is_empty() == self.input_lags.is_empty()
            && self.depth() <= MAX_LAG
            && self.horizon != Some(0)
            && [schema.inputs.len(), schema.features.len()] == [taps; 2]
            && schema.inputs.iter().all(|input| input.numeric().is_some())
    }
}
