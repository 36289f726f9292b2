//! A column of numbers, and its scaling.

use super::moments::Moments;
use super::{Column, Dataset, Table, Transform};
use crate::error::Result;
use crate::simd::vectorized;
use crate::tiles::Rows;

/// Spreads whose squares are still ordinary numbers.
const USABLE_SCALES: std::ops::RangeInclusive<f64> = 1e-150..=1e150;

/// A column of numbers, which the network sees as (value − center)/spread.
#[derive(Clone, Debug, PartialEq)]
pub struct NumericColumn {
    /// The column's name.
    pub name: String,
    /// A curve that its values go through first, if any.
    pub transform: Option<Transform>,
    /// Its mean, without any wild values, unless [`Classic`](crate::Classic) options set another scaling.
    pub center: f64,
    /// Its standard deviation. Zero for a constant column, which the network sees as zero.
    pub scale: f64,
    /// Its lowest value in training.
    pub lowest: f64,
    /// Its highest value in training.
    pub highest: f64,
    /// Whether it had gaps in training.
    pub has_missing: bool,
}

impl NumericColumn {
    /// 1/spread, or zero for a constant column.
    pub fn inv_scale(&self) -> f64 {
        if self.scale > 0.0 { 1.0 / self.scale } else { 0.0 }
    }

    /// Turns the user's values into those that the network sees.
    pub(crate) fn standardize(&self, values: &mut [f64]) {
        if let Some(transform) = self.transform {
            values.iter_mut().for_each(|value| *value = transform.apply(*value));
        }
        let center = self.center;
        let inv_scale = self.inv_scale();
        vectorized!(_ => for value in values.iter_mut() {
            *value = (*value - center) * inv_scale;
        });
    }

    /// Turns a network's output into the user's units.
    pub(crate) fn restore(&self, value: f64) -> f64 {
        let value = value * self.scale + self.center;
        self.transform.map_or(value, |transform| transform.undo(value))
    }

    /// The slope of [`NumericColumn::standardize`] at one of the user's values.
    pub(crate) fn slope_at(&self, value: f64) -> f64 {
        self.inv_scale() * self.transform.map_or(1.0, |transform| transform.slope(value))
    }

    /// One for each column of `table`, which holds only numbers and gaps.
    pub(crate) fn learn(table: &Table, data: &Dataset, rows: &Rows) -> Result<Vec<Self>> {
        let learn_one = |(column, moments): (&Column, Moments)| {
            let Moments { mean, lowest, highest, has_missing, .. } = moments;
            let constant = lowest == highest;
            let scale = (moments.scatter / moments.weight).sqrt();
            let usable = if constant { lowest.is_finite() } else { USABLE_SCALES.contains(&scale) };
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
            let (center, scale) = if constant { (lowest, 0.0) } else { (mean, scale) };
            Ok(Self {
                name: column.name.clone(),
                transform: None,
                center,
                scale,
                lowest,
                highest,
                has_missing,
            })
        };
        table.columns().iter().zip(Moments::of(table.columns(), data, rows)).map(learn_one).collect()
    }
}
