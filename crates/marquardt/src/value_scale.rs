//! How two values of an objective are compared.
//!
//! A sum of squares or a deviance is zero at a perfect fit, so a ratio says how much better one value is than
//! another. A log-likelihood has no such zero and may be negative, so only a difference does. Whatever judges
//! progress goes through this, and so assumes nothing of an objective's sign.

/// What is meaningful between two values of an objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueScale {
    /// Their ratio. Values are never negative.
    Ratio,
    /// Their difference, of which 1 is a large one. Values may have any sign.
    Difference,
}

impl ValueScale {
    /// A value on the scale on which gains add up: its logarithm, or itself.
    pub(crate) fn level(self, value: f64) -> f64 {
        match self {
            Self::Ratio => value.ln(),
            Self::Difference => value,
        }
    }

    /// The fall in [`ValueScale::level`] from one value to another.
    pub(crate) fn gain(self, before: f64, after: f64) -> f64 {
        match self {
            Self::Ratio => (before / after).ln(),
            Self::Difference => before - after,
        }
    }

    /// The fall from one value to another, as a share of what is a large change there.
    pub(crate) fn decrease(self, before: f64, after: f64) -> f64 {
        match self {
            Self::Ratio => 1.0 - after / before,
            Self::Difference => before - after,
        }
    }

    /// What is a large change at this value.
    pub(crate) fn magnitude(self, value: f64) -> f64 {
        match self {
            Self::Ratio => value,
            Self::Difference => 1.0,
        }
    }

    /// exp(−`exponent`·gain) from `value` to the `best` one: 1 for the best, and falling to 0 for worse ones.
    pub(crate) fn relative_weight(self, value: f64, best: f64, exponent: f64) -> f64 {
        match self {
            Self::Ratio => (best / value).powf(exponent),
            Self::Difference => (exponent * (best - value)).exp(),
        }
    }

    /// The value whose level is the sum of these values' levels over `count`: a geometric or an arithmetic mean.
    pub(crate) fn mean(self, values: impl Iterator<Item = f64>, count: usize) -> f64 {
        match self {
            Self::Ratio => {
                let logarithms = values.map(|value| (value + f64::MIN_POSITIVE).ln());
                (logarithms.sum::<f64>() / count as f64).exp()
            }
            Self::Difference => values.sum::<f64>() / count as f64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measures(scale: ValueScale, before: f64, after: f64) -> [f64; 4] {
        let by_levels = scale.level(before) - scale.level(after);
        let weight = scale.relative_weight(before, after, 2.0);
        [scale.gain(before, after), by_levels, scale.decrease(before, after), weight]
    }

    #[test]
    fn ratios_ignore_units_and_differences_ignore_offsets() {
        let pairs = [
            (measures(ValueScale::Ratio, 4.0, 2.0), measures(ValueScale::Ratio, 4e-9, 2e-9)),
            (measures(ValueScale::Difference, 4.0, 2.0), measures(ValueScale::Difference, 1.0, -1.0)),
            (measures(ValueScale::Difference, 4.0, 2.0), measures(ValueScale::Difference, -7.0, -9.0)),
        ];
        for (usual, moved) in pairs {
            assert!(
                usual.iter().zip(moved).all(|(usual, moved)| *usual > 0.0 && (usual - moved).abs() < 1e-12)
            );
            assert!(usual[3] < 1.0);
        }
    }
}
