//! What the text of one cell stands for: a number, a missing value or text.

use crate::named::named_enum;

/// What programs write for a missing value. Letter case does not matter.
pub(crate) const MISSING_SYMBOLS: [&str; 14] = [
    "", "NaN", "nan", "NaT", "?", "<NA>", "#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!",
    "#SPILL!",
];
/// Those that are names as well: North America, not applicable, a null allele.
pub(crate) const MISSING_WORDS: [&str; 3] = ["NA", "N/A", "null"];
/// Missing values among numbers, and labels like any other among text.
pub(crate) const MISSING_AMONG_NUMBERS: [&str; 11] =
    ["-", "--", "---", "–", "—", ".", "none", "nil", "missing", "n.a.", "\\n"];
/// What may stand between thousands, whichever the decimal mark.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// One cell of a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    /// No value.
    Missing,
    /// Never NaN.
    Number(f64),
    /// Any other text.
    Text(&'a str),
}

named_enum! {
    /// The mark before a number's decimals. The other one may stand between thousands.
    pub enum Decimal for "decimal" {
        /// 1,234.5
        Point = "point",
        /// 1.234,5
        Comma = "comma",
    }
}

impl<'a> Cell<'a> {
    /// Reads text, without the blanks around it.
    pub fn parse(text: &'a str, decimal: Decimal) -> Self {
        let text = text.trim();
        match decimal.number(text) {
            Some(number) => Self::from(number),
            None if is_missing_word(text) => Self::Missing,
            None => Self::Text(text),
        }
    }

    /// The same, in a column of numbers.
    pub(crate) fn among_numbers(self) -> Self {
        match self {
            Self::Text(text) if is_missing_word(text) || is_one_of(&MISSING_AMONG_NUMBERS, text) => {
                Self::Missing
            }
            other => other,
        }
    }
}

#[inline(always)]
fn is_one_of(words: &[&str], text: &str) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

pub(crate) fn is_missing_word(text: &str) -> bool {
    is_one_of(&MISSING_SYMBOLS, text) || is_one_of(&MISSING_WORDS, text)
}

/// Whether a word for a missing value might be meant as a name, as `NA`, `Na` and `Nan` might.
pub(super) fn could_be_a_name(missing_word: &str) -> bool {
    missing_word.starts_with(char::is_alphabetic) && !MISSING_SYMBOLS.contains(&missing_word)
}

/// Each program writes true and false in its own letter case.
pub(crate) fn truth(text: &str) -> Option<bool> {
    if text.eq_ignore_ascii_case("false") {
        Some(false)
    } else if text.eq_ignore_ascii_case("true") {
        Some(true)
    } else {
        None
    }
}

impl From<f64> for Cell<'_> {
    fn from(number: f64) -> Self {
        if number.is_nan() { Self::Missing } else { Self::Number(number) }
    }
}

impl Decimal {
    pub(crate) fn byte(self) -> u8 {
        if self == Self::Point { b'.' } else { b',' }
    }

    /// The number that text is with a decimal point, or else with a decimal comma; never NaN.
    pub(crate) fn number_with_either(text: &str) -> Option<f64> {
        Self::Point.number(text).or_else(|| Self::Comma.number(text)).filter(|number| !number.is_nan())
    }

    /// The usual numbers, at the speed that a large file needs.
    #[inline]
    pub(crate) fn plain_number(self, text: &[u8]) -> Option<f64> {
        if self == Self::Point {
            return fast_float2::parse(text).ok();
        }
        let mut room = [0; 32];
        let swapped = room.get_mut(..text.len())?;
        for (swapped, &byte) in swapped.iter_mut().zip(text) {
            *swapped = match byte {
                b',' => b'.',
                b'.' => return None,
                other => other,
            };
        }
        fast_float2::parse(swapped).ok()
    }

    /// Any number, with thousands, a percent sign, a typographic minus or Fortran's exponent.
    pub(crate) fn number(self, text: &str) -> Option<f64> {
        if let Some(number) = self.plain_number(text.as_bytes()) {
            return Some(number);
        }
        if !text.bytes().any(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let mark = char::from(self.byte());
        let thousands_mark = if self == Self::Point { ',' } else { '.' };
        let (text, percent_exponent) = match text.strip_suffix('%') {
            Some(rest) => (rest.trim_end(), -2),
            None => (text, 0),
        };
        let (sign, text) = match text.strip_prefix(['-', '−', '–']) {
            Some(rest) => ("-", rest),
            None => ("", text.strip_prefix('+').unwrap_or(text)),
        };
        let (digits, exponent) = text.split_once(['e', 'E', 'd', 'D']).unwrap_or((text, "0"));
        let (whole, decimals) = digits.split_once(mark).unwrap_or((digits, ""));
        // Fortran always writes a point or a sign, which tells its numbers from names such as "3D1".
        let is_name = text.contains(['d', 'D']) && digits == whole && !exponent.starts_with(['+', '-']);
        let groups: Vec<&str> = whole.split(|c| c == thousands_mark || SPACERS.contains(&c)).collect();
        let has_exponent = digits != text;
        let is_grouped = groups.len() == 1 || (!has_exponent && are_thousands(&groups));
        let all_digits =
            groups.iter().chain([&decimals]).all(|part| part.bytes().all(|c| c.is_ascii_digit()));
        if is_name || !is_grouped || !all_digits {
            return None;
        }
        let exponent: i32 = exponent.replace('−', "-").parse().ok()?;
        let exponent = i64::from(exponent) + percent_exponent;
        format!("{sign}{}.{decimals}e{exponent}", groups.concat()).parse().ok()
    }
}

/// Whether groups of digits have the lengths that marks of thousands give.
fn are_thousands(groups: &[&str]) -> bool {
    let [first, middle @ .., last] = groups else { return false };
    let starts_well = (1..=3).contains(&first.len()) && !first.starts_with('0');
    // India groups by twos above the thousands.
    starts_well && last.len() == 3 && middle.iter().all(|group| matches!(group.len(), 2 | 3))
}

/// Whether text is a number with units or symbols, such as "12 kg", "$5" or "<0.1".
pub(crate) fn is_number_with_units(text: &str) -> bool {
    let bare = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let number_length = bare.find(|c: char| !c.is_numeric() && !".,".contains(c)).unwrap_or(bare.len());
    if number_length == 0 {
        return false;
    }
    let digits_in_unit = bare[number_length..].chars().filter(char::is_ascii_digit).count();
    // A unit that is set apart may have a power, as in "12 m2".
    let allowed_digits = if bare.contains(' ') { 1 } else { 0 };
    digits_in_unit <= allowed_digits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_as_people_write_them() {
        for (text, point, comma) in [
            ("1,234.5", Some(1234.5), None),
            ("1.234,5", None, Some(1234.5)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("0,123", None, Some(0.123)),
            ("12,34,567", Some(1_234_567.0), None),
            ("−1\u{a0}234,5", None, Some(-1234.5)),
            ("1'000", Some(1000.0), Some(1000.0)),
            ("1.0D-3", Some(0.001), None),
            ("1,5E3", None, Some(1500.0)),
            ("6,100E+00", None, Some(6.1)),
            ("7.1 %", Some(0.071), None),
            ("3504.", Some(3504.0), None),
        ] {
            assert_eq!(
                [Decimal::Point, Decimal::Comma].map(|mark| mark.number(text)),
                [point, comma],
                "{text}"
            );
        }
        for word in ["3D1", "1 2", "1,2,3", "10.03.2004", "-", "%", "e5", "--1", "1e"] {
            assert_eq!([Decimal::Point, Decimal::Comma].map(|mark| mark.number(word)), [None; 2], "{word}");
        }
    }
}
