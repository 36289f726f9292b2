//! A layer of local basis functions.
//!
//! With u = (x − center)/length, a unit's *bump* in one input is 1 − a·F(u²), for that input's amplitude a and a *fall* F
//! that rises from 0 to 1. The unit's value is the product of its bumps, less 1. As a kernel, that product holds every
//! order of interaction, and small amplitudes make it nearly additive (Duvenaud, Nickisch and Rasmussen 2011).
//!
//! Smooth data have long lengths, and products that differ from 1 only in their last digits. So the 1 is never there: a
//! value v starts at 0, and each input takes it to v − a·F(u²)·(1 + v).

use crate::named::named_enum;
use crate::simd::vectors::{one_minus_exp, scale};
use crate::simd::{Strip, TILE_ROWS, vectorized};

named_enum! {
    /// The shape of a basis function along one input, which is u lengths from its center.
    pub enum Bump for "bump" {
        /// It falls by u²/(1 + u²). Its long tails suit most functions.
        Cauchy = "cauchy",
        /// It falls by 1 − exp(−u²), which suits the very smoothest.
        Gaussian = "gaussian",
        /// It falls by 1 − exp(−|u|), with an amplitude of 1. Its corner suits rough functions.
        Laplace = "laplace",
    }
}

impl Bump {
    /// F, at u² = `squared`.
    #[inline(always)]
    pub(crate) fn fall(self, squared: f64) -> f64 {
        match self {
            Self::Cauchy => squared / (1.0 + squared),
            Self::Gaussian => -(-squared).exp_m1(),
            Self::Laplace => -(-squared.sqrt()).exp_m1(),
        }
    }

    /// F for each of the `inputs`, whose u² is given by `squared`. The result is the start of `buffer`.
    #[inline(always)]
    pub(crate) fn falls<'b>(
        self,
        inputs: &[f64],
        squared: impl Fn(f64) -> f64,
        buffer: &'b mut [f64],
    ) -> &'b [f64] {
        let falls = &mut buffer[..inputs.len()];
        if self == Self::Gaussian {
            // The compiler cannot vectorize a loop that calls the standard exponential.
            for (exponent, &input) in falls.iter_mut().zip(inputs) {
                *exponent = squared(input);
            }
            one_minus_exp(falls);
        } else {
            for (fall, &input) in falls.iter_mut().zip(inputs) {
                *fall = self.fall(squared(input));
            }
        }
        falls
    }

    /// The derivative of F by u², where u² is `squared` and F is `fall`. At a corner it is 0.
    #[inline(always)]
    pub(crate) fn steepness(self, squared: f64, fall: f64) -> f64 {
        match self {
            Self::Cauchy => (1.0 - fall) * (1.0 - fall),
            Self::Gaussian => 1.0 - fall,
            Self::Laplace if squared > 0.0 => 0.5 * (1.0 - fall) / squared.sqrt(),
            Self::Laplace => 0.0,
        }
    }

    /// Takes units' `values` through one more input, whose u² is `squared` of each of the `inputs`.
    #[inline(always)]
    pub(crate) fn apply(
        self,
        values: &mut [f64],
        inputs: &[f64],
        squared: impl Fn(f64) -> f64,
        amplitude: f64,
    ) {
        let mut falls = [0.0; TILE_ROWS];
        for (values, inputs) in values.chunks_mut(TILE_ROWS).zip(inputs.chunks(TILE_ROWS)) {
            let falls = self.falls(inputs, &squared, &mut falls);
            for (value, fall) in values.iter_mut().zip(falls) {
                *value -= amplitude * fall * (1.0 + *value);
            }
        }
    }
}

/// Basis functions that share a length and an amplitude for each input.
#[derive(Clone, Debug, PartialEq)]
pub struct Basis {
    /// Their shape.
    pub bump: Bump,
    /// The model's features that are its inputs.
    pub features: Vec<usize>,
    /// For each input, the distance over which its bump falls.
    pub lengths: Vec<f64>,
    /// For each input, how far its bump falls, from 0 to 1.
    pub amplitudes: Vec<f64>,
    /// For each unit in turn, a coordinate for each input.
    pub centers: Vec<f64>,
}

impl Basis {
    /// The values that it receives.
    pub fn inputs(&self) -> usize {
        self.lengths.len()
    }

    /// Each unit's center.
    pub fn units(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.centers.chunks_exact(self.inputs())
    }

    /// Multiply-adds that one row is worth.
    pub(crate) fn row_cost(&self) -> f64 {
        let per_bump = if self.bump == Bump::Laplace { 3.0 } else { 8.0 };
        per_bump * self.centers.len() as f64
    }

    /// Writes the values of a unit with this `center` in some rows. `input` gives each input's values there.
    pub(crate) fn write_unit<'a>(
        &self,
        center: &[f64],
        input: impl Fn(usize) -> &'a [f64],
        values: &mut [f64],
    ) {
        values.fill(0.0);
        if self.bump == Bump::Laplace {
            return self.write_laplace_unit(center, input, values);
        }
        vectorized!(_ => for (index, &coordinate) in center.iter().enumerate() {
            let inv_length = self.lengths[index].recip();
            let squared = |x: f64| ((x - coordinate) * inv_length).powi(2);
            self.bump.apply(values, input(index), squared, self.amplitudes[index]);
        });
    }

    /// A product of exponentials takes only one, of the sum of the distances. `values` must begin as zeros.
    fn write_laplace_unit<'a>(&self, center: &[f64], input: impl Fn(usize) -> &'a [f64], values: &mut [f64]) {
        vectorized!(_ => for (index, &coordinate) in center.iter().enumerate() {
            let inv_length = self.lengths[index].recip();
            for (distance, &x) in values.iter_mut().zip(input(index)) {
                *distance += (x - coordinate).abs() * inv_length;
            }
        });
        one_minus_exp(values);
        scale(values, -1.0);
    }

    /// Writes every unit's values in a tile, which has these `features`.
    pub(super) fn forward(&self, features: &[Strip<f64>], values: &mut [Strip<f64>], rows: usize) {
        for (center, values) in self.units().zip(values) {
            self.write_unit(center, |index| &features[self.features[index]][..rows], &mut values[..rows]);
        }
    }

    /// Adds a function's derivatives by the features to `slopes`, given the units' `values` and its derivatives `by_units`.
    pub(super) fn add_input_slopes(
        &self,
        features: &[Strip<f64>],
        values: &[Strip<f64>],
        by_units: &[Strip<f64>],
        slopes: &mut [Strip<f64>],
        rows: usize,
    ) {
        let products = &mut [0.0; TILE_ROWS][..rows];
        let mut falls = [0.0; TILE_ROWS];
        vectorized!(_ => for ((center, values), by_unit) in self.units().zip(values).zip(by_units) {
            for ((product, value), by_unit) in products.iter_mut().zip(values.iter()).zip(by_unit.iter()) {
                *product = (1.0 + value) * by_unit;
            }
            for (index, (&coordinate, &feature)) in center.iter().zip(&self.features).enumerate() {
                let inv_length = self.lengths[index].recip();
                let amplitude = self.amplitudes[index];
                let inputs = &features[feature][..rows];
                let rows = slopes[feature].iter_mut().zip(inputs).zip(products.iter());
                if self.bump == Bump::Laplace {
                    for ((slope, &x), product) in rows {
                        let side = f64::from(x > coordinate) - f64::from(x < coordinate);
                        *slope -= side * inv_length * product;
                    }
                    continue;
                }
                let distance = |x: f64| (x - coordinate) * inv_length;
                let falls = self.bump.falls(inputs, |x| distance(x).powi(2), &mut falls);
                for (((slope, &x), product), &fall) in rows.zip(falls) {
                    let steepness = self.bump.steepness(distance(x).powi(2), fall);
                    let of_bump = -2.0 * amplitude * inv_length * distance(x) * steepness;
                    // The product of the other bumps. One that has fallen to nothing has no slope either.
                    let others = product / (1.0 - amplitude * fall).max(f64::EPSILON);
                    *slope += others * of_bump;
                }
            }
        });
    }
}

/// The units of all these bases.
pub fn unit_count(bases: &[Basis]) -> usize {
    bases.iter().map(|basis| basis.units().len()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn basis(bump: Bump) -> Basis {
        Basis {
            bump,
            features: vec![0, 1],
            lengths: vec![0.5, 2.0],
            amplitudes: if bump == Bump::Laplace { vec![1.0; 2] } else { vec![0.9, 0.3] },
            centers: vec![0.1, -0.4, 1.0, 0.7],
        }
    }

    fn values_at(basis: &Basis, x: [f64; 2]) -> Vec<Strip<f64>> {
        let mut values = Strip::zeros(2);
        basis.forward(&x.map(Strip::filled), &mut values, 1);
        values
    }

    #[test]
    fn a_unit_is_the_product_of_its_bumps_less_one_even_where_that_would_round_to_zero() {
        let cauchy = (0.1 + 0.9 / 2.0) * (0.7 + 0.3 / 1.25);
        let gaussian = (0.1 + 0.9 * (-1f64).exp()) * (0.7 + 0.3 * (-0.25f64).exp());
        for (bump, product) in [(Bump::Cauchy, cauchy), (Bump::Gaussian, gaussian)] {
            assert!((values_at(&basis(bump), [0.6, 0.6])[0][0] - (product - 1.0)).abs() < 1e-15);
            let flat = Basis { lengths: vec![1e10; 2], ..basis(bump) };
            assert!((values_at(&flat, [1.1, 0.6])[0][0] / -1.2e-20 - 1.0).abs() < 1e-14);
        }
    }

    #[test]
    fn a_laplace_unit_is_the_product_of_its_bumps_too() {
        let bumps = [1.0, 0.25].map(|squared| 1.0 - Bump::Laplace.fall(squared));
        assert!((bumps[0] * bumps[1] - (-1.5f64).exp()).abs() < 1e-14);
        assert!((values_at(&basis(Bump::Laplace), [0.6, 0.6])[0][0] - (-1.5f64).exp_m1()).abs() < 1e-14);
    }

    #[test]
    fn slopes_match_finite_differences() {
        for &bump in Bump::ALL {
            check_slopes(basis(bump));
        }
    }

    fn check_slopes(basis: Basis) {
        let x = [0.3, -1.2];
        let weights = [2.0, -3.0];
        let mut slopes = Strip::zeros(2);
        let by_units = weights.map(Strip::filled);
        basis.add_input_slopes(&x.map(Strip::filled), &values_at(&basis, x), &by_units, &mut slopes, 1);
        for input in 0..2 {
            let output = |step: f64| {
                let mut moved = x;
                moved[input] += step;
                let values = values_at(&basis, moved);
                weights[0] * values[0][0] + weights[1] * values[1][0]
            };
            assert!((slopes[input][0] - (output(1e-6) - output(-1e-6)) / 2e-6).abs() < 1e-8);
        }
    }
}
