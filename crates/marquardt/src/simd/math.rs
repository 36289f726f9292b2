//! Elementary functions on vectors, accurate to a few units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;

use super::Real;

/// ln 2 in two parts (Cody and Waite): the first is so short that its whole multiples are exact.
const LN_2_HEAD: f64 = 355.0 / 512.0;
const LN_2_TAIL: f64 = -2.121_944_400_546_905_8e-4;

const INVERSE_FACTORIALS: [f64; 13] = {
    let mut table = [1.0; 13];
    let mut n = 1;
    while n < table.len() {
        table[n] = table[n - 1] / n as f64;
        n += 1;
    }
    table
};

/// `value` in every lane of a vector such as `like`.
#[inline(always)]
pub fn constant<S: Simd, V: SimdFloat<S, Element: Real>>(like: V, value: f64) -> V {
    V::splat(like.token(), V::Element::of(value))
}

/// `(p, f)` such that eˣ = p·(1 + f), with p a power of two. `x` must be within the exponent's range.
#[inline(always)]
fn exp_parts<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V) -> (V, V) {
    // Adding this rounds to a whole number and leaves it, biased, in the mantissa's low bits.
    let shift = constant(x, 1.5 * (1u64 << T::MANTISSA_BITS) as f64 + T::EXPONENT_BIAS);
    let shifted = x.mul_add(constant(x, LOG2_E), shift);
    let n = shifted - shift;
    let r = n.mul_add(constant(x, -LN_2_TAIL), n.mul_add(constant(x, -LN_2_HEAD), x));
    let mut series = constant(x, INVERSE_FACTORIALS[T::EXP_DEGREE]);
    for degree in (1..T::EXP_DEGREE).rev() {
        series = series.mul_add(r, constant(x, INVERSE_FACTORIALS[degree]));
    }
    (V::from_bits(shifted.to_bits() << T::MANTISSA_BITS), series * r)
}

#[inline(always)]
fn clamp<S: Simd, V: SimdFloat<S, Element: Real>>(x: V, limit: f64) -> V {
    // With `x` second, a NaN passes through.
    constant(x, limit).min(constant(x, -limit).max(x))
}

/// eˣ, saturating near the smallest and largest normal numbers.
#[inline(always)]
pub fn exp<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V) -> V {
    let (power, fraction) = exp_parts(clamp(x, (T::EXPONENT_BIAS - 2.0) * LN_2));
    power.mul_add(fraction, power)
}

/// tanh x = m/(m + 2) with m = e²ˣ − 1, which keeps its precision near zero.
#[inline(always)]
pub fn tanh<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V) -> V {
    let (power, fraction) = exp_parts(clamp(x + x, 40.0));
    let m = power.mul_add(fraction, power - constant(x, 1.0));
    m / (m + constant(x, 2.0))
}

/// 1/(1 + e⁻ˣ).
#[inline(always)]
pub fn logistic<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V) -> V {
    (exp(-x) + constant(x, 1.0)).recip()
}

/// ln x for positive normal x, as e·ln 2 + 2·atanh((m − 1)/(m + 1)) with x = m·2ᵉ and m near 1.
#[inline(always)]
pub fn ln<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V) -> V {
    let one = constant(x, 1.0);
    let biased = (x.to_bits() + one.to_bits() - constant(x, FRAC_1_SQRT_2).to_bits()) >> T::MANTISSA_BITS;
    let m = V::from_bits(x.to_bits() + one.to_bits() - (biased << T::MANTISSA_BITS));
    let whole = constant(x, (1u64 << T::MANTISSA_BITS) as f64);
    let exponent = V::from_bits(biased | whole.to_bits()) - (whole + constant(x, T::EXPONENT_BIAS));
    let s = (m - one) / (m + one);
    let mut series = constant(x, 0.0);
    for term in (0..T::LOG_TERMS).rev() {
        series = series.mul_add(s * s, constant(x, 2.0 / (2 * term + 1) as f64));
    }
    exponent.mul_add(constant(x, LN_2), series * s)
}

/// ln(1 + x) for x ≥ 0, precise near zero.
#[inline(always)]
fn ln_1p<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V) -> V {
    let one = constant(x, 1.0);
    let sum = one + x;
    let lost_in_rounding = x - (sum - one);
    ln(sum) + lost_in_rounding / sum
}

/// ln(1 + eˣ), precise in both tails.
#[inline(always)]
pub fn softplus<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V) -> V {
    constant(x, 0.0).max(x) + ln_1p(exp(-x.abs()))
}

/// asinh x = ±ln(1 + t) with t = |x| + x²/(1 + √(1 + x²)), which keeps its precision near zero.
#[inline(always)]
pub fn asinh<S: Simd, V: SimdFloat<S, Element = f64>>(x: V) -> V {
    let one = constant(x, 1.0);
    let size = clamp(x, 0.25 * f64::MAX).abs();
    // Its square must not overflow, and long before that the fraction is 1.
    let bounded = clamp(size, 1e100);
    let t = size + size * (bounded / (one + bounded.mul_add(bounded, one).sqrt()));
    ln_1p(t).copysign(x)
}

/// 1 − e⁻ˣ, which keeps its precision near zero.
#[inline(always)]
pub fn one_minus_exp<S: Simd, T: Real, V: SimdFloat<S, Element = T>>(x: V) -> V {
    let (power, fraction) = exp_parts(clamp(-x, 40.0));
    (-power).mul_add(fraction, constant(x, 1.0) - power)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::testing::on_every_level;
    use crate::simd::{Strip, TILE_ROWS, steps, vectorized};

    /// The largest relative error of `$function` against `$truth`, in units of the precision.
    macro_rules! assert_close_to_std {
        ($function:ident, $truth:expr, $argument:expr) => {{
            fn worst<T: Real>() -> f64 {
                let mut worst = 0.0f64;
                for tile in 0..40 {
                    let mut strip = Strip::<T>::filled(0.0);
                    let share = |row| (tile * TILE_ROWS + row) as f64 / (20 * TILE_ROWS) as f64 - 0.99999;
                    strip.assign(&(0..TILE_ROWS).map(share).map($argument).collect::<Vec<_>>());
                    let arguments = strip;
                    vectorized!(simd => for at in steps::<T, _>(simd, TILE_ROWS) {
                        strip.store(at, $function(strip.load(simd, at)));
                    });
                    for (x, found) in arguments.iter().zip(strip.iter()) {
                        let error = (found.widen() / $truth(x.widen()) - 1.0).abs();
                        assert!(error.is_finite());
                        worst = worst.max(error);
                    }
                }
                worst / T::PRECISION
            }
            for (single, double) in on_every_level(|| (worst::<f32>(), worst::<f64>())) {
                assert!(single < 6.0 && double < 6.0, "{}: {single}, {double}", stringify!($function));
            }
        }};
    }

    #[test]
    fn functions_agree_with_the_standard_library() {
        assert_close_to_std!(exp, f64::exp, |u| 80.0 * u);
        assert_close_to_std!(one_minus_exp, |x: f64| -(-x).exp_m1(), |u: f64| (20.0 * u - 10.0).exp());
        assert_close_to_std!(tanh, f64::tanh, |u: f64| 500.0 * u.powi(5));
        assert_close_to_std!(ln, f64::ln, |u: f64| 1e-3 + (80.0 * u.powi(3)).exp());
        assert_close_to_std!(logistic, |x: f64| 1.0 / (1.0 + (-x).exp()), |u| 60.0 * u);
        assert_close_to_std!(softplus, |x: f64| x.exp().ln_1p(), |u| 60.0 * u);
    }
}
