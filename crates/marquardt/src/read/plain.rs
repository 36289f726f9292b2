//! Lines of nothing but ordinary numbers and empty cells. Most large files are all such lines, and need no
//! splitting first.

use std::num::NonZero;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use crate::data::{ColumnBuilder, Decimal, Spelling};

/// A one in each byte.
const ONES: u64 = u64::MAX / 0xff;
const POWERS: [i64; 8] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];
/// The least number of so many digits that has no leading zero.
const LEAST: [i64; 8] = [i64::MAX, 0, 10, 100, 1_000, 10_000, 100_000, 1_000_000];

/// Reads such a line into `row`, and gives what follows it. `unusual` gets the index and the text of each
/// cell whose column must be told how it was written.
#[inline(always)]
pub fn plain_row<'t, S: Simd>(
    simd: S,
    mut text: &'t [u8],
    separator: u8,
    columns: &[ColumnBuilder],
    row: &mut [f64],
    unusual: &mut Vec<(usize, &'t [u8])>,
) -> Option<&'t [u8]> {
    let (last, others) = row.split_last_mut()?;
    for (index, (cell, column)) in others.iter_mut().zip(columns).enumerate() {
        // Finding the next cell first lets the processor work on several at once.
        let end = place_of(simd, separator, text)?;
        *cell = if end == 0 { f64::NAN } else { number(text, end, index, column, unusual)? };
        text = &text[end + 1..];
    }
    let end = place_of(simd, b'\n', text)?;
    let length = end - usize::from(text[..end].ends_with(b"\r"));
    *last = number(text, length, others.len(), columns.last()?, unusual)?;
    Some(&text[end + 1..])
}

/// The number in the first `length` bytes of `text`.
#[inline(always)]
fn number<'t>(
    text: &'t [u8],
    length: usize,
    index: usize,
    column: &ColumnBuilder,
    unusual: &mut Vec<(usize, &'t [u8])>,
) -> Option<f64> {
    if let Some(number) = short_decimal(text, length, column.spelling) {
        return Some(number);
    }
    let cell = &text[..length];
    let number = column.spelling.mark.unwrap_or(Decimal::Point).plain_number(cell)?;
    if !column.can_forget(cell) {
        unusual.push((index, cell));
    }
    Some(number)
}

#[inline(always)]
fn place_of<S: Simd>(simd: S, byte: u8, text: &[u8]) -> Option<usize> {
    let near = match text.first_chunk() {
        Some(bytes) => u8x32::load_array_ref(simd, bytes).simd_eq(byte).to_bitmask(),
        None => 0,
    };
    if near != 0 { Some(near.trailing_zeros() as usize) } else { memchr::memchr(byte, text) }
}

/// The number in the first `length` bytes, if `spelling` gives its text back and it has at most seven digits on
/// each side of its mark. It takes eight bytes at once: a parser that goes digit by digit spends most of its time
/// on mispredicted branches. The digits and the power of ten are both exact, so their quotient is correctly
/// rounded.
#[inline(always)]
fn short_decimal(text: &[u8], length: usize, spelling: Spelling) -> Option<f64> {
    let bytes: &[u8; 24] = text.first_chunk()?;
    let sign = usize::from(bytes[0] == b'-');
    let first = values(*bytes[sign..].first_chunk()?);
    let before = NonZero::new(non_digits(first))?.trailing_zeros() as usize / 8;
    let start = sign + before + usize::from(bytes[sign + before] == spelling.mark_byte());
    let after = length.checked_sub(start).filter(|&after| after < 8)?;
    let second = aligned(values(*bytes[start..].first_chunk()?), after);
    let whole = joined(aligned(first, before));
    if non_digits(second) != 0 || whole < LEAST[before] || !spelling.ends_with(after, bytes[length - 1]) {
        return None;
    }
    let size = (whole * POWERS[after] + joined(second)) as f64 / POWERS[after] as f64;
    Some(f64::from_bits(size.to_bits() | (sign as u64) << 63))
}

/// Eight characters as the values of digits.
#[inline(always)]
fn values(bytes: [u8; 8]) -> u64 {
    u64::from_le_bytes(bytes) ^ (ONES * 0x30)
}

/// The top bit of each value that is no digit's. Those after the first may be wrong.
#[inline(always)]
fn non_digits(values: u64) -> u64 {
    (values.wrapping_add(ONES * 0x76) | values) & (ONES * 0x80)
}

/// The first `count` values, behind leading zeros.
#[inline(always)]
fn aligned(values: u64, count: usize) -> u64 {
    values << 8 << (56 - 8 * count)
}

/// The number that eight digits make. Neighbours are joined into twos, fours and an eight.
#[inline(always)]
fn joined(ones: u64) -> i64 {
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use crate::data::Spelling;
    use crate::random::{Stream, generator};

    #[test]
    fn short_decimals_have_the_bits_that_the_standard_library_gives() {
        let mut random = generator(0, Stream::Example, 0);
        let mut taken = 0;
        for _ in 0..300_000 {
            let length = random.random_range(0..19);
            let cell: String = (0..length)
                .map(|_| b"01234567890123456789012345678999...-e/:"[random.random_range(0..39)] as char)
                .collect();
            let padded = format!("{cell},12345678901234567890123");
            if let Some(number) = super::short_decimal(padded.as_bytes(), length, Spelling::default()) {
                assert_eq!(Ok(number.to_bits()), cell.parse().map(f64::to_bits), "{cell}");
                assert!(Spelling::default().implies(cell.as_bytes()), "{cell}");
                taken += 1;
            }
        }
        assert!(taken > 50_000);
    }
}
