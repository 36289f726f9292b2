//! Lines of nothing but ordinary numbers and empty cells. Most large files are all such lines, and need no
//! splitting first.

use crate::data::{ColumnBuilder, Digits};

/// A one in each byte.
const ONES: u64 = u64::MAX / 0xff;
const POWERS: [i64; 8] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];

/// Reads such a line into `row`, and gives what follows it. `unusual` gets the index and the text of each
/// cell whose column must be told how it was written.
pub fn plain_row<'t>(
    mut text: &'t [u8],
    separator: u8,
    columns: &[ColumnBuilder],
    row: &mut [f64],
    unusual: &mut Vec<(usize, &'t [u8])>,
) -> Option<&'t [u8]> {
    let mut read = |index: usize, text: &'t [u8]| {
        let column = &columns[index];
        let (number, length) = match short_decimal(text) {
            Some((number, length, digits)) if column.spelling.allows(digits) => {
                return Some((number, length));
            }
            Some((number, length, _)) => (number, length),
            None => fast_float2::parse_partial(text).ok()?,
        };
        if !column.can_forget(&text[..length]) {
            unusual.push((index, &text[..length]));
        }
        Some((number, length))
    };
    let (last, others) = row.split_last_mut()?;
    let mut is_plain = true;
    for (index, cell) in others.iter_mut().enumerate() {
        // Finding the next cell first lets the processor work on several at once.
        let end = place_of(separator, text)?;
        let length;
        (*cell, length) = read(index, text).unwrap_or((f64::NAN, 0));
        is_plain &= length == end;
        text = &text[end + 1..];
    }
    if !is_plain {
        return None;
    }
    let length;
    (*last, length) = read(others.len(), text)?;
    text[length..].strip_prefix(b"\n").or_else(|| text[length..].strip_prefix(b"\r\n"))
}

#[inline(always)]
fn place_of(byte: u8, text: &[u8]) -> Option<usize> {
    let near = text.first_chunk().map_or(0, |&bytes| {
        let ones = u128::MAX / 0xff;
        let differences = u128::from_le_bytes(bytes) ^ (ones * u128::from(byte));
        differences.wrapping_sub(ones) & !differences & (ones * 0x80)
    });
    if near != 0 { Some(near.trailing_zeros() as usize / 8) } else { memchr::memchr(byte, text) }
}

/// A number with no exponent and at most seven digits on each side of its point, its length and its form.
/// It takes eight bytes at once: a parser that goes digit by digit spends most of its time on mispredicted
/// branches. The digits and the power of ten are both exact, so their quotient is correctly rounded.
#[inline(always)]
fn short_decimal(text: &[u8]) -> Option<(f64, usize, Digits)> {
    let bytes: &[u8; 24] = text.first_chunk()?;
    let sign = usize::from(bytes[0] == b'-');
    let (whole, before) = digits(*bytes[sign..].first_chunk()?)?;
    let has_mark = bytes[sign + before] == b'.';
    let start = sign + before + usize::from(has_mark);
    let (decimals, after) = digits(*bytes[start..].first_chunk()?)?;
    let length = start + after;
    if before + after == 0 || bytes[length] | 0x20 == b'e' {
        return None;
    }
    let size = (whole * POWERS[after] + decimals) as f64 / POWERS[after] as f64;
    let form =
        Digits { whole: before, decimals: after, has_mark, first: bytes[sign], last: bytes[length - 1] };
    Some((f64::from_bits(size.to_bits() | (sign as u64) << 63), length, form))
}

/// The value of the digits that `bytes` begin with, and how many they are; `None` if all eight are digits.
#[inline(always)]
fn digits(bytes: [u8; 8]) -> Option<(i64, usize)> {
    let values = u64::from_le_bytes(bytes) ^ (ONES * 0x30);
    let others = (values.wrapping_add(ONES * 0x76) | values) & (ONES * 0x80);
    let count = std::num::NonZero::new(others)?.trailing_zeros() as usize / 8;
    // Behind leading zeros, neighbours are joined into twos, fours and an eight.
    let ones = values << 8 << (56 - 8 * count);
    let twos = (ones.wrapping_mul(10) + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    Some((((fours & 0xffff) * 10_000 + (fours >> 32)) as i64, count))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use crate::random::{Stream, generator};

    #[test]
    fn short_decimals_have_the_bits_that_the_standard_library_gives() {
        let (mut random, mut taken) = (generator(0, Stream::Example, 0), 0);
        for _ in 0..200_000 {
            let length = random.random_range(0..19);
            let cell: String = (0..length)
                .map(|_| b"01234567890123456789012345678999...-e/:"[random.random_range(0..39)] as char)
                .collect();
            if let Some((number, length, _)) =
                super::short_decimal(format!("{cell},12345678901234567890123").as_bytes())
            {
                assert_eq!(Ok(number.to_bits()), cell[..length].parse().map(f64::to_bits), "{cell}");
                assert!(!cell[length..].starts_with(|c: char| c == 'e' || c.is_ascii_digit()), "{cell}");
                taken += 1;
            }
        }
        assert!(taken > 50_000);
    }
}
