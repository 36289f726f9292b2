//! Each column's weighted mean, spread and range, in one pass.

use fearless_simd::prelude::*;

use super::{Column, Dataset};
use crate::parallel;
use crate::simd::math::constant;
use crate::simd::{Strip, TILE_ROWS, steps, vectorized};
use crate::tiles::Rows;

/// The multiply-adds that take as long as reading and summing one cell.
const WORK_PER_CELL: f64 = 16.0;

/// Sums over the cells that are not missing.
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
        let pieces = parallel::piece_count(tiles, WORK_PER_CELL * (rows.count() * columns.len()) as f64);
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
            let mut weight_sum = zero;
            let mut offset_sum = zero;
            let mut square_sum = zero;
            let mut missing_flags = zero;
            let mut lowest = zero + shift;
            let mut highest = zero + shift;
            for at in steps::<f64, _>(simd, rows) {
                let is_missing = values.load(simd, at).is_nan();
                let value = is_missing.select(zero + shift, values.load(simd, at));
                let weight = is_missing.select(zero, weights.load(simd, at));
                let offset = value - shift;
                weight_sum += weight;
                offset_sum = weight.mul_add(offset, offset_sum);
                square_sum = (weight * offset).mul_add(offset, square_sum);
                lowest = lowest.min(value);
                highest = highest.max(value);
                missing_flags = is_missing.select(zero + 1.0, missing_flags);
            }
            let weight = weight_sum.reduce_sum();
            let offsets = offset_sum.reduce_sum();
            let squares = square_sum.reduce_sum();
            Self {
                weight,
                mean: shift + offsets / weight,
                scatter: squares - offsets * (offsets / weight),
                lowest: lowest.reduce_min(),
                highest: highest.reduce_max(),
                has_missing: missing_flags.reduce_max() > 0.0,
            }
        })
    }

    /// Chan, Golub and LeVeque's rule for joining two sets.
    fn merge(self, other: Self) -> Self {
        let weight = self.weight + other.weight;
        let difference = other.mean - self.mean;
        let share = if weight > 0.0 { other.weight / weight } else { 0.0 };
        Self {
            weight,
            mean: self.mean + difference * share,
            scatter: self.scatter + other.scatter + self.weight * share * difference * difference,
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
            has_missing: self.has_missing || other.has_missing,
        }
    }
}
