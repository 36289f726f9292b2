//! Functions of one number, from which a model's features and its link are built.
//!
//! Training, prediction and derivatives run them here. `model/folded.rs` and `export/program.rs` write the same
//! operations out as formulas, and do not compile until they know a new one.

use crate::simd::{vectorized, vectors};

/// In place of a level's number, for a label that training never saw. A network sees it as a missing value.
pub const UNSEEN: f64 = -1.0;

/// A function of x. A missing value is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// ln x.
    Log,
    /// eˣ.
    Exp,
    /// asinh((x − center)/width).
    Asinh { center: f64, width: f64 },
    /// center + width·sinh x.
    Sinh { center: f64, width: f64 },
    /// (x − center)/scale, or 0 if the scale is 0.
    Standardize { center: f64, scale: f64 },
    /// x·scale + center.
    Rescale { center: f64, scale: f64 },
    /// 0 for a missing value, and otherwise x.
    FillMissing,
    /// Piecewise linear: −1 up to `from`, 1 past `to`, and straight in between.
    Ramp { from: f64, to: f64 },
    /// 1 for a missing value, and otherwise 0.
    IsMissing,
    /// 1 for this level of a category, and otherwise 0.
    IsLevel(usize),
    /// 1 for a category that is missing or [`UNSEEN`], and otherwise 0.
    IsNoLevel,
}

/// 1/`scale`, or 0 for the scale of a constant column.
pub fn inverse_scale(scale: f64) -> f64 {
    if scale > 0.0 { 1.0 / scale } else { 0.0 }
}

/// A loop for each operation, which the compiler can vectorise.
fn map_in_place(values: &mut [f64], function: impl Fn(f64) -> f64) {
    vectorized!(_ => for value in values.iter_mut() {
        *value = function(*value);
    });
}

impl Operation {
    pub fn apply(self, values: &mut [f64]) {
        match self {
            Self::Log => map_in_place(values, f64::ln),
            Self::Exp => map_in_place(values, f64::exp),
            Self::Asinh { center, width } => {
                map_in_place(values, |x| (x - center) / width);
                vectors::asinh(values);
            }
            Self::Sinh { center, width } => map_in_place(values, |x| center + width * x.sinh()),
            Self::Standardize { center, scale } => {
                let inv_scale = inverse_scale(scale);
                map_in_place(values, |x| (x - center) * inv_scale);
            }
            Self::Rescale { center, scale } => map_in_place(values, |x| x * scale + center),
            Self::FillMissing => map_in_place(values, |x| if x.is_nan() { 0.0 } else { x }),
            Self::Ramp { from, to } => {
                let middle = 0.5 * (from + to);
                let slope = 2.0 / (to - from);
                map_in_place(values, |x| ((x - middle) * slope).clamp(-1.0, 1.0));
            }
            Self::IsMissing => map_in_place(values, |x| f64::from(x.is_nan())),
            Self::IsLevel(level) => map_in_place(values, |x| f64::from(x == level as f64)),
            Self::IsNoLevel => map_in_place(values, |x| f64::from(x.is_nan() || x == UNSEEN)),
        }
    }

    pub fn value(self, x: f64) -> f64 {
        let mut values = [x];
        self.apply(&mut values);
        values[0]
    }

    /// The derivative at `x`; at a corner, that to the right.
    pub fn slope(self, x: f64) -> f64 {
        match self {
            Self::Log => x.recip(),
            Self::Exp => x.exp(),
            Self::Asinh { center, width } => (x - center).hypot(width).recip(),
            Self::Sinh { width, .. } => width * x.cosh(),
            Self::Standardize { scale, .. } => inverse_scale(scale),
            Self::Rescale { scale, .. } => scale,
            Self::FillMissing => f64::from(!x.is_nan()),
            Self::Ramp { from, to } if (from..to).contains(&x) => 2.0 / (to - from),
            Self::Ramp { .. } | Self::IsMissing | Self::IsLevel(_) | Self::IsNoLevel => 0.0,
        }
    }

    /// One step of the chain rule: multiplies `slopes` by the derivative at `values`, and then applies itself.
    pub fn apply_with_slopes(self, values: &mut [f64], slopes: &mut [f64]) {
        for (slope, &x) in slopes.iter_mut().zip(values.iter()) {
            let factor = self.slope(x);
            // A missing value's slope is NaN until it is filled in, and zero from then on.
            *slope = if factor == 0.0 { 0.0 } else { *slope * factor };
        }
        self.apply(values);
    }
}

/// Operations that are applied in turn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chain(pub Vec<Operation>);

impl Chain {
    pub fn apply(&self, values: &mut [f64]) {
        for operation in &self.0 {
            operation.apply(values);
        }
    }

    /// Applies itself to `values`, and writes its derivative at each to `slopes`.
    pub fn apply_with_slopes(&self, values: &mut [f64], slopes: &mut [f64]) {
        slopes.fill(1.0);
        for operation in &self.0 {
            operation.apply_with_slopes(values, slopes);
        }
    }

    pub fn slope(&self, x: f64) -> f64 {
        let mut slopes = [0.0];
        self.apply_with_slopes(&mut [x], &mut slopes);
        slopes[0]
    }
}

#[cfg(test)]
mod tests {
    use super::Operation::*;
    use super::*;

    #[test]
    fn slopes_match_finite_differences() {
        let operations = [
            Log,
            Exp,
            Asinh { center: 0.3, width: 2.0 },
            Sinh { center: 0.3, width: 2.0 },
            Standardize { center: 1.0, scale: 4.0 },
            Rescale { center: 1.0, scale: 4.0 },
            FillMissing,
            Ramp { from: 0.5, to: 1.5 },
            IsMissing,
        ];
        for operation in operations {
            for x in [0.2, 0.9, 2.7] {
                let difference = (operation.value(x + 1e-6) - operation.value(x - 1e-6)) / 2e-6;
                assert!((operation.slope(x) - difference).abs() < 1e-7, "{operation:?} at {x}");
            }
        }
    }

    #[test]
    fn a_chain_multiplies_slopes_and_a_filled_value_has_none() {
        let chain = Chain(vec![Log, Standardize { center: 1.0, scale: 2.0 }, FillMissing]);
        assert_eq!(chain.slope(4.0), 0.125);
        assert_eq!(chain.slope(f64::NAN), 0.0);
    }
}
