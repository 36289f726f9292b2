//! One quantity across a tile of rows, and row-by-row arithmetic on it.
//!
//! Kernels take the number of rows in use and round it up to whole vectors. Rows never mix, except in
//! sums over rows, where the padding carries weight zero.

use std::ops::{Deref, DerefMut, Range};

use fearless_simd::prelude::*;

use super::{Real, Vector, vectorized};

/// Rows in a full tile: a multiple of two of the widest vectors, long enough to pay for summing
/// across lanes, and no power of two, at which strips would evict each other from the cache.
pub const TILE_ROWS: usize = 288;

/// Tiles whose rows are a multiple of this waste no lanes with AVX2 or NEON.
pub const ROW_GRAIN: usize = 16;

/// One value for each row of a tile.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Strip<T>([T; TILE_ROWS]);

impl<T: Real> Strip<T> {
    /// The same value in every row.
    pub fn filled(value: f64) -> Self {
        Self([T::of(value); TILE_ROWS])
    }

    /// `count` strips of zeros.
    pub fn zeros(count: usize) -> Vec<Self> {
        vec![Self::filled(0.0); count]
    }

    /// Takes `values` as its first rows, with zeros up to the end of the widest vector.
    #[inline(always)]
    pub fn assign(&mut self, values: &[f64]) {
        for (row, &value) in self.0.iter_mut().zip(values) {
            *row = T::of(value);
        }
        self.0[values.len()..values.len().next_multiple_of(16)].fill(T::of(0.0));
    }

    /// The vector at `step`.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, step: usize) -> Vector<T, S> {
        let lanes = Vector::<T, S>::LEN;
        Vector::<T, S>::from_slice(simd, &self.0[step * lanes..][..lanes])
    }

    /// Replaces the vector at `step`.
    #[inline(always)]
    pub fn store<S: Simd, V: SimdBase<S, Element = T>>(&mut self, step: usize, vector: V) {
        vector.store_slice(&mut self.0[step * V::LEN..][..V::LEN]);
    }
}

impl<T> Deref for Strip<T> {
    type Target = [T; TILE_ROWS];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for Strip<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// The vectors that cover `rows` rows. The visible upper bound lets the compiler drop bounds checks.
#[inline(always)]
pub fn steps<T: Real, S: Simd>(_: S, rows: usize) -> Range<usize> {
    let lanes = Vector::<T, S>::LEN;
    0..rows.div_ceil(lanes).min(TILE_ROWS / lanes)
}

/// Copies strips to `out`, in which the strips' values for one row lie next to each other.
pub fn interleave<T: Real>(strips: &[Strip<T>], rows: usize, out: &mut [f64]) {
    for (index, strip) in strips.iter().enumerate() {
        let places = out.iter_mut().skip(index).step_by(strips.len());
        for (out, value) in places.zip(&strip[..rows]) {
            *out = value.widen();
        }
    }
}

/// The inverse of [`interleave`], with zeros in the padding.
pub fn deinterleave<T: Real>(values: &[f64], strips: &mut [Strip<T>]) {
    let width = strips.len();
    for (index, strip) in strips.iter_mut().enumerate() {
        strip.assign(&values.iter().skip(index).step_by(width).copied().collect::<Vec<_>>());
    }
}

/// Multiplies each strip by its own factor, row by row.
pub fn multiply_strips<T: Real>(strips: &mut [Strip<T>], factors: &[Strip<T>], rows: usize) {
    vectorized!(simd => for (strip, factor) in strips.iter_mut().zip(factors) {
        for at in steps::<T, _>(simd, rows) {
            strip.store(at, strip.load(simd, at) * factor.load(simd, at));
        }
    });
}

/// `out = Σₖ left[k]·right[k]`, row by row, over at least one term.
#[inline(always)]
pub fn sum_of_products<T: Real, S: Simd>(
    simd: S,
    out: &mut Strip<T>,
    (left, right): (&[Strip<T>], &[Strip<T>]),
    rows: usize,
) {
    let first = &left[0];
    let second = &right[0];
    for at in steps::<T, _>(simd, rows) {
        out.store(at, first.load(simd, at) * second.load(simd, at));
    }
    for (first, second) in left.iter().zip(right).skip(1) {
        for at in steps::<T, _>(simd, rows) {
            out.store(at, first.load(simd, at).mul_add(second.load(simd, at), out.load(simd, at)));
        }
    }
}
