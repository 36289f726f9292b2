//! How the numbers of a column were written.
//!
//! A label is the text that was written, so `007` and `250.10` must be told from `7` and `250.1`. Any column
//! may turn out to hold labels, yet keeping the text of every number would double a table's size. So a column
//! has one rule that gives most of its texts back, and keeps only those that break the rule.

use super::Decimal;

/// Whole numbers of up to this many digits are exact in a double.
const EXACT_DIGITS: usize = 15;

/// A number is written in its shortest form, with zeros added to make up `min_decimals`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spelling {
    /// `None` if the file showed no mark, and a point was assumed.
    pub mark: Option<Decimal>,
    pub min_decimals: usize,
    /// Whether the numbers were of single precision, whose shortest forms are shorter.
    pub is_single: bool,
}

impl Default for Spelling {
    fn default() -> Self {
        Self { mark: Some(Decimal::Point), min_decimals: 0, is_single: false }
    }
}

impl Spelling {
    /// The rule that some of a column's cells follow.
    pub fn of<'t>(cells: impl Iterator<Item = &'t str>, mark: Option<Decimal>) -> Self {
        let sign = char::from(mark.unwrap_or(Decimal::Point).byte());
        let decimals = cells.filter_map(|cell| Some(cell.split_once(sign)?.1));
        let padded = decimals.filter(|digits| digits.ends_with('0'));
        let plain = padded.filter(|digits| digits.bytes().all(|digit| digit.is_ascii_digit()));
        Self { mark, min_decimals: plain.map(str::len).min().unwrap_or(0), is_single: false }
    }

    pub fn mark_byte(self) -> u8 {
        self.mark.unwrap_or(Decimal::Point).byte()
    }

    pub fn write(self, number: f64) -> String {
        // Adding zero makes one value of −0 and 0.
        let number = number + 0.0;
        let shortest = if self.is_single { (number as f32).to_string() } else { number.to_string() };
        let (whole, decimals) = shortest.split_once('.').unwrap_or((&shortest, ""));
        if decimals.is_empty() && (self.min_decimals == 0 || number.is_infinite()) {
            return shortest;
        }
        format!("{whole}{}{decimals:0<width$}", char::from(self.mark_byte()), width = self.min_decimals)
    }

    /// Whether the rule writes so many decimals, in a number with this last character.
    #[inline(always)]
    pub fn ends_with(self, decimals: usize, last: u8) -> bool {
        let extra = decimals.wrapping_sub(self.min_decimals);
        // A branch on the last digit would often be mispredicted.
        let most_extra = std::hint::select_unpredictable(last == b'0', 0, usize::MAX / 2);
        last >= b'0' && extra <= most_extra
    }

    /// Whether the text of a number need not be kept: the rule gives it back, or it is in scientific
    /// notation, in which programs write measurements and nobody writes labels. `1E5` may be a name.
    #[inline(always)]
    pub fn implies(self, text: &[u8]) -> bool {
        if let [.., b'e' | b'E', b'+' | b'-', _, _] = text {
            return true;
        }
        let text = text.strip_prefix(b"-").unwrap_or(text);
        let Some(&last @ b'0'..=b'9') = text.last() else { return false };
        let first = text[0];
        let whole = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let has_mark = text.get(whole) == Some(&self.mark_byte());
        let decimals = text.len() - whole - usize::from(has_mark);
        let is_exact = has_mark || (whole == text.len() && whole <= EXACT_DIGITS);
        let starts_plainly = whole == 1 || (whole > 1 && first != b'0');
        if is_exact && starts_plainly && self.ends_with(decimals, last) {
            return true;
        }
        let has_exponent = text.iter().any(|byte| b"eEdD".contains(byte));
        has_exponent && text[1..].iter().any(|byte| b".,+-".contains(byte))
    }
}

/// Whether the text of a number is that of a code: it has leading zeros, more digits than a double holds, or
/// a bare letter, as in `1E5`.
pub(crate) fn is_code(text: &str) -> bool {
    let whole = text.bytes().take_while(u8::is_ascii_digit).count();
    let has_bare_letter = whole > 0 && text[whole..].starts_with(['e', 'E']) && !text.contains(['+', '-']);
    let has_leading_zero = whole > 1 && text.starts_with('0');
    let has_too_many_digits = whole == text.len() && whole > EXACT_DIGITS;
    has_bare_letter || has_leading_zero || has_too_many_digits
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::{Stream, generator};

    #[test]
    fn a_text_that_is_not_kept_is_written_again() {
        let mut random = generator(0, Stream::Example, 0);
        let mut implied = 0;
        for _ in 0..50_000 {
            let length = random.random_range(1..8);
            let text: String =
                (0..length).map(|_| b"0001279..+"[random.random_range(0..10)] as char).collect();
            let spelling = Spelling { min_decimals: random.random_range(0..3), ..Spelling::default() };
            if let Ok(number) = text.parse() {
                assert_eq!(spelling.implies(text.as_bytes()), spelling.write(number) == text, "{text}");
                implied += usize::from(spelling.implies(text.as_bytes()));
            }
        }
        assert!(implied > 5000);
    }
}
