//! The two matrix products on tiles: across units ([`combine`]) and across rows ([`add_dots`]).
//!
//! Both keep a block of sums in registers and read strips where they lie. A general matrix product would
//! repack its operands for every tile, which costs as much as the arithmetic on layers this narrow.

use fearless_simd::prelude::*;

use super::{Real, Strip, TILE_ROWS, Vector, steps, vectorized};

/// Outputs that [`combine`] computes at once.
const PANEL: usize = 5;
/// Vectors of rows that [`combine`] computes at once. Twelve sums would spill from AVX2's registers.
const SPAN: usize = 2;
/// Inputs that [`combine`] takes at once, so that their rows stay in the first-level cache.
const DEPTH: usize = 128;
/// Bytes of right-hand strips that [`add_dots`] keeps in the first-level cache.
const RESIDENT_BYTES: usize = 16 << 10;

/// An inputs × outputs matrix, in the order in which [`combine`] reads it.
#[derive(Clone, Debug, Default)]
pub struct Coefficients<T> {
    inputs: usize,
    panels: Vec<[T; PANEL]>,
}

impl<T: Real> Coefficients<T> {
    /// Takes the entries `entry(input, output)`.
    pub fn assign(&mut self, inputs: usize, outputs: usize, entry: impl Fn(usize, usize) -> f64) {
        self.inputs = inputs;
        self.panels.clear();
        for first in (0..outputs).step_by(PANEL) {
            let row = |input| std::array::from_fn(|k| T::of(entry(input, (first + k).min(outputs - 1))));
            self.panels.extend((0..inputs).map(row));
        }
    }
}

/// Whether a product replaces its destination or adds to it.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Replace,
    Add,
}

/// `outputs[j] = Σᵢ coefficients[i, j]·inputs[i]`. If `inputs` are too few, they stand for the last ones.
pub fn combine<T: Real>(
    outputs: &mut [Strip<T>],
    mode: Mode,
    coefficients: &Coefficients<T>,
    inputs: &[Strip<T>],
    rows: usize,
) {
    let skipped = coefficients.inputs - inputs.len();
    vectorized!(simd => for (part, inputs) in inputs.chunks(DEPTH).enumerate() {
        let mode = if part == 0 { mode } else { Mode::Add };
        for span in 0..steps::<T, _>(simd, rows).end.div_ceil(SPAN) {
            for (panel, outputs) in outputs.chunks_mut(PANEL).enumerate() {
                let factors = &coefficients.panels[panel * coefficients.inputs + skipped + part * DEPTH..];
                match outputs.len() {
                    1 => combine_block::<T, _, 1>(simd, outputs, mode, factors, inputs, span),
                    2 => combine_block::<T, _, 2>(simd, outputs, mode, factors, inputs, span),
                    3 => combine_block::<T, _, 3>(simd, outputs, mode, factors, inputs, span),
                    4 => combine_block::<T, _, 4>(simd, outputs, mode, factors, inputs, span),
                    _ => combine_block::<T, _, PANEL>(simd, outputs, mode, factors, inputs, span),
                }
            }
        }
    });
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "fixed-length index loops unroll into registers")]
fn combine_block<T: Real, S: Simd, const N: usize>(
    simd: S,
    outputs: &mut [Strip<T>],
    mode: Mode,
    factors: &[[T; PANEL]],
    inputs: &[Strip<T>],
    span: usize,
) {
    let first = SPAN * span.min(TILE_ROWS / Vector::<T, S>::LEN / SPAN - 1);
    let mut sums = [[Vector::<T, S>::splat(simd, T::of(0.0)); SPAN]; N];
    for (input, factors) in inputs.iter().zip(factors) {
        let input = [input.load(simd, first), input.load(simd, first + 1)];
        for j in 0..N {
            for v in 0..SPAN {
                sums[j][v] = input[v].mul_add(factors[j], sums[j][v]);
            }
        }
    }
    for j in 0..N {
        for v in 0..SPAN {
            if mode == Mode::Add {
                sums[j][v] += outputs[j].load(simd, first + v);
            }
            outputs[j].store(first + v, sums[j][v]);
        }
    }
}

/// `sums[i·right.len() + j] += Σ_rows left[i]·right[j]`. A sum does not depend on its place in the
/// matrix, so any split among threads gives the same bits.
pub fn add_dots<T: Real>(sums: &mut [f64], left: &[Strip<T>], right: &[Strip<T>], rows: usize) {
    let width = right.len();
    let resident = (RESIDENT_BYTES / size_of::<Strip<T>>()).next_multiple_of(4);
    vectorized!(simd => for (part, right) in right.chunks(resident).enumerate() {
        for (group, left) in left.chunks(3).enumerate() {
            let sums = &mut sums[3 * group * width + part * resident..];
            match left.len() {
                1 => dots_across::<T, _, 1>(simd, sums, width, left, right, rows),
                2 => dots_across::<T, _, 2>(simd, sums, width, left, right, rows),
                _ => dots_across::<T, _, 3>(simd, sums, width, left, right, rows),
            }
        }
    });
}

#[inline(always)]
fn dots_across<T: Real, S: Simd, const M: usize>(
    simd: S,
    sums: &mut [f64],
    width: usize,
    left: &[Strip<T>],
    right: &[Strip<T>],
    rows: usize,
) {
    for (group, right) in right.chunks(4).enumerate() {
        let sums = &mut sums[4 * group..];
        match right.len() {
            1 => dots_block::<T, S, M, 1>(simd, sums, width, left, right, rows),
            2 => dots_block::<T, S, M, 2>(simd, sums, width, left, right, rows),
            3 => dots_block::<T, S, M, 3>(simd, sums, width, left, right, rows),
            _ => dots_block::<T, S, M, 4>(simd, sums, width, left, right, rows),
        }
    }
}

#[inline(always)]
fn dots_block<T: Real, S: Simd, const M: usize, const N: usize>(
    simd: S,
    sums: &mut [f64],
    width: usize,
    left: &[Strip<T>],
    right: &[Strip<T>],
    rows: usize,
) {
    let left = &left[..M];
    let right = &right[..N];
    let mut dots = [[Vector::<T, S>::splat(simd, T::of(0.0)); N]; M];
    for at in steps::<T, S>(simd, rows) {
        for j in 0..N {
            let factor = right[j].load(simd, at);
            for i in 0..M {
                dots[i][j] = left[i].load(simd, at).mul_add(factor, dots[i][j]);
            }
        }
    }
    for i in 0..M {
        let sums = &mut sums[i * width..][..N];
        for j in 0..N {
            sums[j] += dots[i][j].reduce_sum().widen();
        }
    }
}
