//! A column of numbers, and its scaling.

use super::moments::Moments;
use super::{Column, Dataset, Operation, Table, Transform, inverse_scale};
use crate::error::Result;
use crate::tiles::Rows;

/// Scales whose squares are still ordinary numbers.
const USABLE_SCALES: std::ops::RangeInclusive<f64> = 1e-150..=1e150;

/// A column of numbers, which the network sees as (value − center)/scale.
#[derive(Clone, Debug, PartialEq)]
pub struct NumericColumn {
    /// The column's name.
    pub name: String,
    /// A curve that its values go through first, if any.
    pub transform: Option<Transform>,
    /// Its mean, without any extreme outliers, unless [`Classic`](crate::Classic) options set another scaling.
    pub center: f64,
    /// Its standard deviation. Zero for a constant column, which the network sees as zero.
    pub scale: f64,
    /// Its lowest value in training.
    pub lowest: f64,
    /// Its highest value in training.
    pub highest: f64,
    /// Whether it had missing values in training.
    pub has_missing: bool,
}

impl NumericColumn {
    /// 1/scale, or zero for a constant column.
    pub fn inv_scale(&self) -> f64 {
        inverse_scale(self.scale)
    }

    /// The operations from the user's values to those that a network sees.
    pub(crate) fn scaling(&self) -> impl Iterator<Item = Operation> + use<> {
        let standardize = Operation::Standardize { center: self.center, scale: self.scale };
        self.transform.map(Transform::operation).into_iter().chain([standardize])
    }

    /// The operations back again.
    pub(crate) fn unscaling(&self) -> impl Iterator<Item = Operation> + use<> {
        let rescale = Operation::Rescale { center: self.center, scale: self.scale };
        [rescale].into_iter().chain(self.transform.map(Transform::inverse))
    }

    pub(crate) fn standardize(&self, values: &mut [f64]) {
        for operation in self.scaling() {
            operation.apply(values);
        }
    }

    /// Turns a standardised value into the user's units.
    pub(crate) fn restore(&self, value: f64) -> f64 {
        self.unscaling().fold(value, |value, operation| operation.value(value))
    }

    /// One for each column of `table`, which holds only numbers and missing values.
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
            Ok(Self {
                name: column.name.clone(),
                transform: None,
                center: if constant { lowest } else { mean },
                scale: if constant { 0.0 } else { scale },
                lowest,
                highest,
                has_missing,
            })
        };
        table.columns().iter().zip(Moments::of(table.columns(), data, rows)).map(learn_one).collect()
    }
}
