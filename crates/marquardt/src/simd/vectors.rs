//! Arithmetic on plain slices, such as weights and gradients.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::vectorized;

/// `a·b`.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    let (a, a_rest) = a.as_chunks::<16>();
    let (b, b_rest) = b.as_chunks::<16>();
    vectorized!(simd => {
        let mut sums = [f64x8::splat(simd, 0.0); 2];
        for (a, b) in a.iter().zip(b) {
            sums[0] = f64x8::from_slice(simd, &a[..8]).mul_add(f64x8::from_slice(simd, &b[..8]), sums[0]);
            sums[1] = f64x8::from_slice(simd, &a[8..]).mul_add(f64x8::from_slice(simd, &b[8..]), sums[1]);
        }
        (sums[0] + sums[1]).reduce_sum() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
    })
}

/// The Euclidean length of `a`.
pub fn norm(a: &[f64]) -> f64 {
    dot(a, a).sqrt()
}

/// `a += factor·b`.
pub fn add_scaled(a: &mut [f64], factor: f64, b: &[f64]) {
    assert_eq!(a.len(), b.len());
    vectorized!(_ => for (a, b) in a.iter_mut().zip(b) {
        *a += factor * b;
    });
}

/// `a *= factor`.
pub fn scale(a: &mut [f64], factor: f64) {
    vectorized!(_ => for a in a.iter_mut() {
        *a *= factor;
    });
}

/// `out = a + factor·b`.
pub fn assign_sum(out: &mut [f64], a: &[f64], factor: f64, b: &[f64]) {
    out.copy_from_slice(a);
    add_scaled(out, factor, b);
}

/// `out = factor·a`.
pub fn assign_scaled(out: &mut [f64], factor: f64, a: &[f64]) {
    out.copy_from_slice(a);
    scale(out, factor);
}
