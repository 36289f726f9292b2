//! The two floating-point types that kernels are generic over.

use fearless_simd::SimdFloatElement;

/// As many `T` as one register of instruction set `S` holds.
pub type Vector<T, S> = <T as SimdFloatElement>::Native<S>;

/// `f32` or `f64`.
pub trait Real: SimdFloatElement + faer::traits::RealField + Send + Sync + 'static {
    /// The gap between 1 and the next number.
    const PRECISION: f64;
    /// Stored bits of the mantissa.
    const MANTISSA_BITS: u32;
    /// What the exponent field holds for 1.
    const EXPONENT_BIAS: f64;
    /// Degree at which the series of eʳ reaches full precision for |r| ≤ ½·ln 2.
    const EXP_DEGREE: usize;
    /// Terms at which the series of atanh s reaches full precision for |s| ≤ 0.172.
    const LOG_TERMS: usize;

    /// The nearest value of this type.
    fn of(value: f64) -> Self;
    /// The same value in double precision.
    fn widen(self) -> f64;
}

impl Real for f32 {
    const PRECISION: f64 = f32::EPSILON as f64;
    const MANTISSA_BITS: u32 = 23;
    const EXPONENT_BIAS: f64 = 127.0;
    const EXP_DEGREE: usize = 6;
    const LOG_TERMS: usize = 5;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn widen(self) -> f64 {
        f64::from(self)
    }
}

impl Real for f64 {
    const PRECISION: f64 = f64::EPSILON;
    const MANTISSA_BITS: u32 = 52;
    const EXPONENT_BIAS: f64 = 1023.0;
    const EXP_DEGREE: usize = 12;
    const LOG_TERMS: usize = 10;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn widen(self) -> f64 {
        self
    }
}
