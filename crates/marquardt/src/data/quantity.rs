//! A column of numbers, and its scaling.

use serde::{Deserialize, Serialize};

use super::moments::Moments;
use super::{Column, Dataset, Table, Warp};
use crate::Result;
use crate::simd::vectorized;
use crate::tiles::Rows;

/// Spreads whose squares are still ordinary numbers.
const USABLE_SPREADS: std::ops::RangeInclusive<f64> = 1e-150..=1e150;

/// A column of numbers, which the network sees as (value − center)/spread.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quantity {
    /// The column's name.
    pub name: String,
    /// A curve that its values go through first, if any.
    pub warp: Option<Warp>,
    /// Its mean, without any wild values, unless [`Classic`](crate::Classic) options set another scaling.
    pub center: f64,
    /// Its standard deviation. Zero for a constant column, which the network sees as zero.
    pub spread: f64,
    /// Its lowest value in training.
    pub lowest: f64,
    /// Its highest value in training.
    pub highest: f64,
    /// Whether it had gaps in training.
    pub gaps: bool,
}

impl Quantity {
    /// 1/spread, or zero for a constant column.
    pub fn gain(&self) -> f64 {
        if self.spread > 0.0 { 1.0 / self.spread } else { 0.0 }
    }

    /// Turns the user's values into those that the network sees.
    pub(crate) fn standardize(&self, values: &mut [f64]) {
        if let Some(warp) = self.warp {
            values.iter_mut().for_each(|value| *value = warp.apply(*value));
        }
        let (center, gain) = (self.center, self.gain());
        vectorized!(_ => for value in values.iter_mut() {
            *value = (*value - center) * gain;
        });
    }

    /// Turns a network's output into the user's units.
    pub(crate) fn restore(&self, value: f64) -> f64 {
        let value = value * self.spread + self.center;
        self.warp.map_or(value, |warp| warp.undo(value))
    }

    /// The slope of [`Quantity::standardize`] at one of the user's values.
    pub(crate) fn slope_at(&self, value: f64) -> f64 {
        self.gain() * self.warp.map_or(1.0, |warp| warp.slope(value))
    }

    /// One for each column of `table`, which holds only numbers and gaps.
    pub(crate) fn learn(table: &Table, data: &Dataset, rows: &Rows) -> Result<Vec<Self>> {
        let learn_one = |(column, moments): (&Column, Moments)| {
            let Moments { mean, lowest, highest, has_gaps: gaps, .. } = moments;
            let (constant, spread) = (lowest == highest, (moments.scatter / moments.weight).sqrt());
            let usable = if constant { lowest.is_finite() } else { USABLE_SPREADS.contains(&spread) };
            if !usable {
                let problem = match moments.weight {
                    0.0 => "it has no values; fill it in or leave it out".to_owned(),
                    _ => format!(
                        "values from {lowest:e} to {highest:e} are too extreme to square; change their units"
                    ),
                };
                let whole_column = || table.place(None, Some(column)).error(problem);
                return Err(table.first_infinity(rows).unwrap_or_else(whole_column));
            }
            let (center, spread) = if constant { (lowest, 0.0) } else { (mean, spread) };
            Ok(Self { name: column.name.clone(), warp: None, center, spread, lowest, highest, gaps })
        };
        table.columns().iter().zip(Moments::of(table.columns(), data, rows)).map(learn_one).collect()
    }
}
