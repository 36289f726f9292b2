//! Activation functions and their first two derivatives.

use fearless_simd::prelude::*;

use crate::named::named_enum;
use crate::simd::math::{constant, logistic, softplus, tanh};
use crate::simd::{Real, Strip, steps, vectorized};

named_enum! {
    /// What a unit applies to its weighted sum z.
    #[derive(Default)]
    pub enum Activation for "activation" {
        /// tanh z.
        #[default]
        Tanh = "tanh",
        /// 1/(1 + e⁻ᶻ).
        Logistic = "logistic",
        /// The logistic function of z/2: Tio's steepness of 0.5.
        HalfLogistic = "half-logistic",
        /// max(z, 0).
        Relu = "relu",
        /// ln(1 + eᶻ).
        Softplus = "softplus",
        /// z/(1 + e⁻ᶻ).
        Silu = "silu",
    }
}

impl Activation {
    /// f(z), f′(z) and f″(z). Once inlined, whatever the caller ignores is not computed.
    #[inline(always)]
    fn derivatives<S: Simd, V: SimdFloat<S, Element: Real>>(self, z: V) -> [V; 3] {
        let zero = constant(z, 0.0);
        let one = constant(z, 1.0);
        let two = constant(z, 2.0);
        match self {
            Self::Tanh => {
                let value = tanh(z);
                let slope = (-value).mul_add(value, one);
                [value, slope, -two * value * slope]
            }
            Self::Logistic => {
                let s = logistic(z);
                [s, s * (one - s), s * (one - s) * (one - two * s)]
            }
            Self::HalfLogistic => {
                let half = constant(z, 0.5);
                let s = logistic(half * z);
                let slope = half * s * (one - s);
                [s, slope, slope * (half - s)]
            }
            Self::Relu => [zero.max(z), z.simd_gt(zero).select(one, zero), zero],
            Self::Softplus => {
                let s = logistic(z);
                [softplus(z), s, s * (one - s)]
            }
            Self::Silu => {
                let s = logistic(z);
                [z * s, s + z * s * (one - s), s * (one - s) * (two + z * (one - two * s))]
            }
        }
    }

    /// Replaces each sum by its value, and writes the first `N` derivatives.
    pub(super) fn apply<T: Real, const N: usize>(
        self,
        sums: &mut [Strip<T>],
        derivatives: [&mut [Strip<T>]; N],
        rows: usize,
    ) {
        vectorized!(simd => match self {
            // The usual case gets a loop of its own, whose constants stay in registers.
            Self::Tanh => Self::Tanh.apply_with(simd, sums, derivatives, rows),
            other => other.apply_with(simd, sums, derivatives, rows),
        });
    }

    #[inline(always)]
    fn apply_with<T: Real, S: Simd, const N: usize>(
        self,
        simd: S,
        sums: &mut [Strip<T>],
        mut derivatives: [&mut [Strip<T>]; N],
        rows: usize,
    ) {
        for (unit, sum) in sums.iter_mut().enumerate() {
            for at in steps::<T, S>(simd, rows) {
                let results = self.derivatives(sum.load(simd, at));
                sum.store(at, results[0]);
                for (order, strips) in derivatives.iter_mut().enumerate() {
                    strips[unit].store(at, results[order + 1]);
                }
            }
        }
    }
}
