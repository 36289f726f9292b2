//! Arithmetic on plain slices, such as weights and gradients.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::{math, vectorized};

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

/// Replaces each of a slice's values by a function of `math`.
macro_rules! apply {
    ($function:path, $values:expr) => {{
        let (whole, rest) = $values.as_chunks_mut::<8>();
        let mut padded = [0.0; 8];
        padded[..rest.len()].copy_from_slice(rest);
        vectorized!(simd => for lanes in whole.iter_mut().chain([&mut padded]) {
            $function(f64x8::from_slice(simd, lanes)).store_slice(lanes);
        });
        rest.copy_from_slice(&padded[..rest.len()]);
    }};
}

/// Replaces each of `a` by its inverse hyperbolic sine.
pub fn asinh(a: &mut [f64]) {
    apply!(math::asinh, a);
}

/// Replaces each x of `a` by eˣ.
pub fn exp(a: &mut [f64]) {
    apply!(math::exp, a);
}

/// Replaces each x of `a` by 1 − e⁻ˣ.
pub fn one_minus_exp(a: &mut [f64]) {
    apply!(math::one_minus_exp, a);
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

#[cfg(test)]
mod tests {
    use crate::simd::testing::on_every_level;

    #[test]
    fn asinh_agrees_with_the_c_library_at_every_size_and_passes_a_missing_value_on() {
        let sizes = (-7000..7000).map(|step| (f64::from(step) / 10.0).exp());
        let arguments: Vec<f64> = sizes.flat_map(|size| [size, -size]).chain([0.0, f64::NAN]).collect();
        let results = on_every_level(|| {
            let mut values = arguments.clone();
            super::asinh(&mut values);
            values
        });
        for mut found in results {
            assert!(found.pop().is_some_and(f64::is_nan));
            for (found, &x) in found.into_iter().zip(&arguments) {
                let expected = libm::asinh(x);
                assert!((found - expected).abs() <= 6.0 * f64::EPSILON * expected.abs(), "{x}");
            }
        }
    }
}
