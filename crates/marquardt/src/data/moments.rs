//! Each column's weighted mean, spread and range, in one pass.

use fearless_simd::prelude::*;

use super::{Column, Dataset};
use crate::parallel;
use crate::simd::math::constant;
use crate::simd::{Strip, TILE_ROWS, steps, vectorized};
use crate::tiles::Rows;

/// Sums over the cells that are not gaps.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub weight: f64,
    pub mean: f64,
    /// Σ w·(x − mean)².
    pub scatter: f64,
    pub lowest: f64,
    pub highest: f64,
    pub has_missing: bool,
}

impl Moments {
    const EMPTY: Self = Self {
        weight: 0.0,
        mean: 0.0,
        scatter: 0.0,
        lowest: f64::INFINITY,
        highest: f64::NEG_INFINITY,
        has_missing: false,
    };

    /// The moments of `columns` over some of the dataset's rows.
    pub fn of(columns: &[Column], data: &Dataset, rows: &Rows) -> Vec<Self> {
        let tiles = rows.tile_count();
        let pieces = parallel::piece_count(tiles, 16.0 * (rows.count() * columns.len()) as f64);
        let parts = parallel::map(pieces, |piece| {
            let mut moments = vec![Self::EMPTY; columns.len()];
            let mut buffer = [0.0; TILE_ROWS];
            let mut values = Strip::filled(0.0);
            let mut weights = Strip::filled(0.0);
            for index in parallel::piece(tiles, pieces, piece) {
                let count = rows.span(index).len();
                let tile = rows.tile(index);
                data.read_weights(&tile, &mut buffer[..count]);
                weights.assign(&buffer[..count]);
                for (moments, column) in moments.iter_mut().zip(columns) {
                    column.read(&tile, &mut values[..count]);
                    let padding = values[0];
                    values[count..].fill(padding);
                    *moments = moments.merge(Self::of_tile(&values, &weights, count));
                }
            }
            moments
        });
        let merged = |column: usize| parts.iter().fold(Self::EMPTY, |all, part| all.merge(part[column]));
        (0..columns.len()).map(merged).collect()
    }

    fn of_tile(values: &Strip<f64>, weights: &Strip<f64>, rows: usize) -> Self {
        // Sums about a value of the tile itself lose nothing to a large common offset.
        let Some(&shift) = values[..rows].iter().find(|value| !value.is_nan()) else {
            return Self { has_missing: true, ..Self::EMPTY };
        };
        vectorized!(simd => {
                    let zero = constant(values.load(simd, 0), 0.0);
                    let mut sums = [zero; 3];
        let mut gaps = zero;
        let mut lowest = zero + shift;
        let mut highest = zero + shift;
                    for at in steps::<f64, _>(simd, rows) {
                        let gap = values.load(simd, at).is_nan();
                        let value = gap.select(zero + shift, values.load(simd, at));
        let weight = gap.select(zero, weights.load(simd, at));
                        let offset = value - shift;
                        sums = [sums[0] + weight, weight.mul_add(offset, sums[1]), (weight * offset).mul_add(offset, sums[2])];
                        (lowest, highest, gaps) = (lowest.min(value), highest.max(value), gap.select(zero + 1.0, gaps));
                    }
                    let weight = sums[0].reduce_sum();
        let first = sums[1].reduce_sum();
        let second = sums[2].reduce_sum();
                    Self {
                        weight,
                        mean: shift + first / weight,
                        scatter: second - first * (first / weight),
                        lowest: lowest.reduce_min(),
                        highest: highest.reduce_max(),
                        has_missing: gaps.reduce_max() > 0.0,
                    }
                })
    }

    /// Chan, Golub and LeVeque's rule for joining two sets.
    fn merge(self, other: Self) -> Self {
        let weight = self.weight + other.weight;
        let gap = other.mean - self.mean;
        let share = if weight > 0.0 { other.weight / weight } else { 0.0 };
        Self {
            weight,
            mean: self.mean + gap * share,
            scatter: self.scatter + other.scatter + self.weight * share * gap * gap,
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
            has_missing: self.has_missing || other.has_missing,
        }
    }
}
