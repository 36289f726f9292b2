//! Sentinels, the values that stand for "no reading": those that the user names, and those that look like one.

use std::collections::HashSet;

use unicode_normalization::UnicodeNormalization;

use super::spelling::is_code;
use super::texts::{Meaning, Text};
use super::{Column, Decimal, NumericColumn, Table};
use crate::error::Result;
use crate::message::{Message, Remedy};
use crate::text::{counted, quoted};
use crate::tiles::Rows;

/// The limits of integer types, and what a one-wire thermometer gives when it is unplugged.
const LIMITS: [f64; 8] =
    [-127.0, -32768.0, -32767.0, 32767.0, 65535.0, -2147483648.0, 2147483647.0, 4294967295.0];
/// A value is an overload, such as an instrument's 9.9e37 or a failed run's 1e30, if it is at least this
/// large, and this many times the size of every ordinary value. A lone one may be a glitch, which the fit bears,
/// so it must be larger.
const LEAST_OVERLOAD: f64 = 1e6;
const LEAST_LONE_OVERLOAD: f64 = 1e9;
const OVERLOAD_FACTOR: f64 = 1e4;
/// More different values than this are a population of their own, and no sentinels.
const MOST_OVERLOADS: usize = 4;
/// With no more different values than this, a column shows too little of what is ordinary in it.
const FEW_VALUES: usize = 5;
/// A sentinel lies beyond the other values by this share of their range. A negative among positives stands out
/// at a shorter distance.
const LEAST_DISTANCE: f64 = 1.0;
const LEAST_DISTANCE_BELOW_ZERO: f64 = 0.25;
/// This many nines, as in 999, are unlikely to be a true value even once.
const TELLING_NINES: usize = 3;
/// From this size on, people write a number with an exponent.
const HUGE: f64 = 1e15;

/// The cells that the user says are missing.
pub(crate) struct Sentinels {
    pub texts: Vec<String>,
    pub numbers: Vec<f64>,
}

impl Sentinels {
    pub fn new(sentinels: &[String]) -> Self {
        let texts: Vec<String> = sentinels.iter().map(|text| text.trim().nfc().collect()).collect();
        let mut numbers = Vec::new();
        for number in texts.iter().filter_map(|text| Decimal::number_with_either(text)) {
            numbers.push(number);
            // Data that has been through single precision holds the sentinel rounded. A whole number of
            // ordinary size would round to one that other columns may truly have.
            let rounded = f64::from(number as f32);
            let is_ordinary_whole = number.fract() == 0.0 && number.abs() <= HUGE;
            if rounded != number && rounded.is_normal() && !is_ordinary_whole {
                numbers.push(rounded);
            }
        }
        Self { texts, numbers }
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    pub fn has_number(&self, number: f64, is_single: bool) -> bool {
        self.numbers
            .iter()
            .any(|&sentinel| sentinel == number || (is_single && sentinel as f32 == number as f32))
    }

    pub(super) fn has_text(&self, text: &Text) -> bool {
        let by_value = match text.meaning {
            Meaning::Number(number) | Meaning::Percentage(number) => {
                self.has_number(number, false) && !is_code(&text.written)
            }
            _ => false,
        };
        by_value || self.texts.contains(&text.written)
    }
}

impl Table<'_> {
    /// The same with missing values in place of the sentinels that `missing` lists.
    pub fn without_sentinels(&self, missing: &[String]) -> Result<Self> {
        let sentinels = Sentinels::new(missing);
        self.map(|column| Ok(column.without(&sentinels)))
    }

    /// Refuses a column of classes with a cell such as `NA`, which would cost its rows if it were a class.
    pub(super) fn refuse_doubtful_class(&self, column: &Column) -> Result<()> {
        let is_doubtful = |text: &Text| text.meaning == Meaning::MissingOrName && !column.is_text(text);
        let Some(index) = column.texts().iter().position(is_doubtful) else { return Ok(()) };
        let rows = Rows::All(column.rows()).filter(|row| column.text_index(row) == Some(index));
        let text = &column.texts()[index].written;
        let found = format!(
            "{} stands in {}, and could be a class or a gap",
            quoted(text),
            counted(rows.count(), "row")
        );
        Err(self.place(Some(rows.get(0)), Some(column)).error(ask_about_sentinel(found, text, "a class")))
    }
}

/// Asks whether `sentinel` marks a missing value, or is what it `otherwise` would be.
fn ask_about_sentinel(found: String, sentinel: &str, otherwise: &str) -> Message {
    let if_missing = Message::from(". If it marks a gap, ") + Remedy::DeclareMissing(sentinel.to_owned());
    let if_not = Message::from(format!("; if it is {otherwise}, ")) + Remedy::AllowCodes;
    Message::from(found) + if_missing + if_not
}

impl NumericColumn {
    /// Refuses a value that looks like a sentinel, and lies far from the rest.
    pub(super) fn refuse_sentinels(&self, table: &Table, column: &Column, rows: &Rows) -> Result<()> {
        let is_suspect = |&value: &f64| looks_like_a_sentinel(value) && lies_apart(value, column, rows);
        let suspect_extreme = || [self.lowest, self.highest].into_iter().find(is_suspect);
        let Some(sentinel) = self.overload(column, rows).or_else(suspect_extreme) else { return Ok(()) };
        let marked = rows.filter(|row| column.number(row) == sentinel);
        let [low, high] = range_without(sentinel, column, rows).map(shortest);
        let sentinel = shortest(sentinel);
        let count = counted(marked.count(), "row");
        let found = format!("{sentinel} stands in {count}, far from the other values ({low} to {high})");
        let problem = ask_about_sentinel(found, &sentinel, "a true value");
        Err(table.place(Some(marked.get(0)), Some(column)).error(problem))
    }

    /// The largest value, if it is one of a few that dwarf all the others.
    fn overload(&self, column: &Column, rows: &Rows) -> Option<f64> {
        let largest = if -self.lowest > self.highest { self.lowest } else { self.highest };
        let mut ceiling = largest.abs();
        let mut overloads = HashSet::new();
        // Each pass takes in the sizes near the smallest overload so far, until none is left near it.
        while ceiling >= LEAST_OVERLOAD {
            let mut smallest = ceiling;
            for size in rows.iter().map(|row| column.number(row).abs()) {
                if size * OVERLOAD_FACTOR > ceiling {
                    overloads.insert(size.to_bits());
                    smallest = smallest.min(size);
                }
                if overloads.len() > MOST_OVERLOADS {
                    return None;
                }
            }
            if smallest == ceiling {
                let ordinary = rows.filter(|row| column.number(row).abs() < ceiling);
                let repeats = || rows.iter().filter(|&row| column.number(row) == largest).count() > 1;
                let is_telling = largest.abs() >= LEAST_LONE_OVERLOAD || repeats();
                let others_vary = || column.distinct(&ordinary, 1).is_none();
                return if is_telling && others_vary() { Some(largest) } else { None };
            }
            ceiling = smallest;
        }
        None
    }
}

/// The lowest and highest of the other values.
fn range_without(sentinel: f64, column: &Column, rows: &Rows) -> [f64; 2] {
    let others = rows.iter().map(|row| column.number(row)).filter(|&number| number != sentinel);
    let mut low = f64::INFINITY;
    let mut high = f64::NEG_INFINITY;
    for number in others {
        low = low.min(number);
        high = high.max(number);
    }
    [low, high]
}

fn lies_apart(sentinel: f64, column: &Column, rows: &Rows) -> bool {
    let [low, high] = range_without(sentinel, column, rows);
    let is_only_negative = sentinel < 0.0 && low >= 0.0;
    let least_distance = if is_only_negative { LEAST_DISTANCE_BELOW_ZERO } else { LEAST_DISTANCE };
    let distance = (low - sentinel).max(sentinel - high);
    if distance <= least_distance * (high - low) {
        return false;
    }
    let others = rows.filter(|row| column.number(row) != sentinel);
    // A lone −1, −127 or −200 may well be a true value.
    let repeats = rows.count() - others.count() > 1;
    let is_wide_limit = LIMITS[1..].contains(&sentinel);
    let is_telling = repeats || nines(sentinel) >= TELLING_NINES || is_wide_limit;
    is_telling && column.distinct(&others, FEW_VALUES).is_none()
}

fn looks_like_a_sentinel(value: f64) -> bool {
    let is_round = (-1e6..0.0).contains(&value) && value % 100.0 == 0.0;
    nines(value) > 0 || LIMITS.contains(&value) || value == -1.0 || is_round
}

/// How many digits a number such as −9, 99.9 or 9999 has; 0 for any other.
fn nines(value: f64) -> usize {
    if value.abs() < 9.0 || value == 9.0 {
        return 0;
    }
    let digits = shortest(value.abs()).replace('.', "");
    if digits.bytes().all(|digit| digit == b'9') { digits.len() } else { 0 }
}

/// A value as the user would type it, also after it has been through single precision.
fn shortest(value: f64) -> String {
    let is_huge = value.abs() >= HUGE;
    let is_single = f64::from(value as f32) == value && (is_huge || value.fract() != 0.0);
    if is_single {
        let single = value as f32;
        return if is_huge { format!("{single:e}") } else { single.to_string() };
    }
    if is_huge { format!("{value:e}") } else { value.to_string() }
}
