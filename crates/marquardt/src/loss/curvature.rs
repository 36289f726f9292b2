//! A loss's curvature in each row of a tile.
//!
//! It has the form S·Sᵀ with S = (I − p·1ᵀ)·diag(√h). For softmax, p holds the probabilities and h = w·p, which
//! gives w·(diag(p) − p·pᵀ). For other losses p is zero.

use fearless_simd::prelude::*;

use super::CurvatureForm;
use crate::simd::{Real, Strip, TILE_ROWS, multiply_strips, steps, sum_of_products, vectorized};

/// The parts of S.
pub struct Curvature<T> {
    /// h, until [`Curvature::take_roots`] makes it √h.
    pub diagonal: Vec<Strip<T>>,
    /// p; empty unless the loss is softmax.
    pub probabilities: Vec<Strip<T>>,
}

impl<T: Real> Curvature<T> {
    pub fn new(form: CurvatureForm, outputs: usize) -> Self {
        let probabilities = Strip::zeros(if form == CurvatureForm::Softmax { outputs } else { 0 });
        Self { diagonal: Strip::zeros(outputs), probabilities }
    }

    /// Each row's second derivative by one output, which is h·(1 − p). The roots must not have been taken.
    pub fn of_output(&self, output: usize) -> [T; TILE_ROWS] {
        let mut second = *self.diagonal[output];
        if let Some(probabilities) = self.probabilities.get(output) {
            for (entry, &p) in second.iter_mut().zip(probabilities.iter()) {
                *entry *= T::of(1.0) - p;
            }
        }
        second
    }

    /// Must follow the loss's evaluation before S is applied.
    pub fn take_roots(&mut self, rows: usize) {
        vectorized!(simd => for strip in &mut self.diagonal {
            for at in steps::<T, _>(simd, rows) {
                strip.store(at, strip.load(simd, at).sqrt());
            }
        });
    }

    /// Multiplies each row by S.
    pub fn apply_root(&self, strips: &mut [Strip<T>], rows: usize) {
        multiply_strips(strips, &self.diagonal, rows);
        if self.probabilities.is_empty() {
            return;
        }
        vectorized!(simd => for at in steps::<T, _>(simd, rows) {
            let mut total = strips[0].load(simd, at);
            for strip in &strips[1..] {
                total += strip.load(simd, at);
            }
            for (strip, p) in strips.iter_mut().zip(&self.probabilities) {
                strip.store(at, strip.load(simd, at) - total * p.load(simd, at));
            }
        });
    }

    /// Multiplies each row by Sᵀ.
    pub fn apply_root_transposed(&self, strips: &mut [Strip<T>], rows: usize) {
        if !self.probabilities.is_empty() {
            let mut mean = Strip::filled(0.0);
            vectorized!(simd => {
                sum_of_products(simd, &mut mean, (strips, &self.probabilities), rows);
                for strip in strips.iter_mut() {
                    for at in steps::<T, _>(simd, rows) {
                        strip.store(at, strip.load(simd, at) - mean.load(simd, at));
                    }
                }
            });
        }
        multiply_strips(strips, &self.diagonal, rows);
    }
}
