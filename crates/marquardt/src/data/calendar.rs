//! Dates and times, in the ways that loggers and spreadsheets write them.

use std::ops::Range;

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike};

use super::texts::{Meaning, Text};
use super::{Column, Table, folded};
use crate::error::Result;
use crate::text::quoted;
use crate::tiles::Rows;

/// Two-digit years come first, since `%Y` would read 24 as a year of antiquity. The empty format is for a time
/// with no date.
const DATES: [&str; 17] = [
    "%d/%m/%y",
    "%m/%d/%y",
    "%d.%m.%y",
    "%d-%b-%y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %B %Y",
    "%d-%b-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "",
];
const TIMES: [&str; 5] = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H.%M.%S"];
/// What may stand between a date and its time.
const BEFORE_TIME: [char; 4] = ['T', ' ', ',', '_'];
const DAY: f64 = 86_400.0;
/// A year up to this one is a short number that `%Y` has misread.
const LAST_IMPLAUSIBLE_YEAR: i32 = 1000;

/// Seconds from a fixed moment, if `text` is a date in this format, a time, or both.
fn seconds(text: &str, format: &str) -> Option<f64> {
    if format.is_empty() {
        return duration(text).or_else(|| seconds_at(0, text.trim_start_matches(BEFORE_TIME)));
    }
    let (date, rest) = leading_date(text, format)?;
    let days = date.num_days_from_ce();
    let rest = rest.trim_start_matches(BEFORE_TIME);
    if rest.is_empty() {
        return Some(DAY * f64::from(days));
    }
    seconds_at(days, rest)
}

/// The date that `text` begins with, and what follows it. A month such as `1949-01` stands for its first day.
fn leading_date<'t>(text: &'t str, format: &str) -> Option<(NaiveDate, &'t str)> {
    let is_month = text.len() == "1949-01".len() && format == "%Y-%m-%d";
    let full_date = if is_month { &format!("{text}-01") } else { text };
    let (date, rest) = NaiveDate::parse_and_remainder(full_date, format).ok()?;
    if date.year() <= LAST_IMPLAUSIBLE_YEAR || rest.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    Some((date, &text[text.len() - rest.len()..]))
}

/// The seconds up to a time of day, with or without a zone, after so many `days`.
fn seconds_at(days: i32, clock: &str) -> Option<f64> {
    let (time, zone) = TIMES.iter().find_map(|format| NaiveTime::parse_and_remainder(clock, format).ok())?;
    let offset = match zone.trim() {
        "" | "Z" | "UTC" | "GMT" => 0,
        zone => zone.parse::<chrono::FixedOffset>().ok()?.local_minus_utc(),
    };
    Some(DAY * f64::from(days) + within_day(time) - f64::from(offset))
}

/// The seconds in a length of time such as `36:00:00`, `2 days` or `-1 days +23:59:59`.
fn duration(text: &str) -> Option<f64> {
    let (days, clock) = match text.split_once(" day") {
        Some((days, rest)) => (days.parse::<i32>().ok()?, rest.trim_start_matches(['s', ',', ' ', '+'])),
        None => (0, text),
    };
    if clock.is_empty() {
        return Some(DAY * f64::from(days));
    }
    let (sign, clock) = clock.strip_prefix('-').map_or((1.0, clock), |clock| (-1.0, clock));
    let (hours, rest) = clock.split_once(':')?;
    let rest = NaiveTime::parse_from_str(&format!("0:{rest}"), "%H:%M:%S%.f").ok()?;
    let hours: u32 = hours.parse().ok()?;
    let clock_seconds = 3600.0 * f64::from(hours) + within_day(rest);
    Some(DAY * f64::from(days) + sign * clock_seconds)
}

fn within_day(time: NaiveTime) -> f64 {
    f64::from(time.num_seconds_from_midnight()) + 1e-9 * f64::from(time.nanosecond())
}

/// A typed date and time as a text file would have it.
pub(crate) fn write_moment(moment: NaiveDateTime) -> String {
    if moment.time() == NaiveTime::MIN { moment.date().to_string() } else { moment.to_string() }
}

/// The same for a length of time, or a time of day.
pub(crate) fn write_duration(length: TimeDelta) -> String {
    let sign = if length < TimeDelta::zero() { "-" } else { "" };
    let length = length.abs();
    if !length.is_zero() && length == TimeDelta::days(length.num_days()) {
        return format!("{sign}{} days", length.num_days());
    }
    format!("{sign}{:02}:{}", length.num_hours(), (NaiveTime::MIN + length).format("%M:%S%.f"))
}

/// Whole days, such as a concrete's age, are more often categories than times.
pub(crate) fn is_date_or_time(text: &str) -> bool {
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    if numbers.count() < 2 {
        return false;
    }
    let is_whole_days = text.ends_with(['y', 's']);
    !is_whole_days && DATES.iter().any(|format| seconds(text, format).is_some())
}

/// The column's texts as seconds, in each format that fits them all. Numbers and missing values are NaN.
fn readings(column: &Column) -> impl Iterator<Item = Vec<f64>> {
    DATES.iter().filter_map(|format| {
        let read = |text: &Text| {
            if text.meaning == Meaning::Text { seconds(&text.written, format) } else { Some(f64::NAN) }
        };
        column.texts().iter().map(read).collect()
    })
}

fn at_rows(column: &Column, seconds: &[f64], rows: &Rows) -> impl Iterator<Item = f64> {
    rows.iter().filter_map(|row| column.text_index(row).map(|index| seconds[index]))
}

/// Whether a column of dates rises or falls throughout, and is not all one date.
pub(crate) fn is_ordered(column: &Column, rows: &Rows) -> bool {
    column.words().count() > 2
        && readings(column).any(|seconds| runs_one_way(at_rows(column, &seconds, rows)))
}

/// Whether a column of numbers is a log's timestamp: in order, and under a name that says so. "Time" alone is often a
/// true input, so its values must also count seconds, or thousandths of them and so on, from 1970 to this century.
pub(crate) fn is_timestamp(column: &Column, rows: &Rows) -> bool {
    const THIS_CENTURY: Range<f64> = 9.4e8..4.1e9;
    let name = folded(&column.name);
    let has_word =
        |words: &[&str]| name.split(|c: char| !c.is_alphanumeric()).any(|word| words.contains(&word));
    let values = || rows.iter().map(|row| column.number(row));
    let is_unix_time = |per_second: f64| values().all(|value| THIS_CENTURY.contains(&(value / per_second)));
    let is_time = if has_word(&["timestamp", "stamp", "datetime", "date"]) {
        true
    } else if has_word(&["time", "t", "ts", "epoch", "unix", "unixtime", "utc", "at"]) {
        [1.0, 1e3, 1e6, 1e9].into_iter().any(is_unix_time)
    } else {
        false
    };
    if !is_time || !values().all(f64::is_finite) {
        return false;
    }
    let has_several_values = column.distinct(rows, 2).is_none();
    has_several_values && runs_one_way(values())
}

pub(crate) fn runs_one_way(values: impl Iterator<Item = f64>) -> bool {
    let mut rose = false;
    let mut fell = false;
    let mut last = f64::NAN;
    for value in values.filter(|value| !value.is_nan()) {
        rose |= value > last;
        fell |= value < last;
        last = value;
        if rose && fell {
            break;
        }
    }
    rose != fell
}

impl Table<'_> {
    /// A column of numbers or dates as numbers that rise with time, for each row of the table.
    pub(crate) fn timestamps(&self, column: &Column, rows: &Rows) -> Result<Vec<f64>> {
        let has_dates = column.texts().iter().any(|text| text.meaning == Meaning::Text);
        let moments: Vec<f64> = if has_dates {
            let seconds = self.reading_of(column, rows)?;
            (0..column.rows()).map(|row| column.text_index(row).map_or(f64::NAN, |at| seconds[at])).collect()
        } else {
            (0..column.rows()).map(|row| column.number(row)).collect()
        };
        if let Some(row) = rows.iter().find(|&row| !moments[row].is_finite()) {
            let problem = "this row has no time; fill it in or remove the row";
            return Err(self.place(Some(row), Some(column)).error(problem));
        }
        Ok(moments)
    }

    /// The seconds for each of a column's texts.
    fn reading_of(&self, column: &Column, rows: &Rows) -> Result<Vec<f64>> {
        let mut found: Vec<Vec<f64>> = readings(column).collect();
        found.dedup_by(|a, b| a.iter().zip(b).all(|(a, b)| a.to_bits() == b.to_bits()));
        // Of 01/02 and 02/01, the right reading is the one that is in order, and has the shorter span.
        if found.len() > 1 {
            found.retain(|seconds| runs_one_way(at_rows(column, seconds, rows)));
        }
        let span = |seconds: &Vec<f64>| {
            let known = || seconds.iter().copied();
            known().fold(f64::MIN, f64::max) - known().fold(f64::MAX, f64::min)
        };
        if let Some(seconds) = found.into_iter().min_by(|a, b| span(a).total_cmp(&span(b))) {
            return Ok(seconds);
        }
        let is_stray = |text: &Text| text.meaning == Meaning::Text && !is_date_or_time(&text.written);
        let stray = (0..column.rows()).find(|&row| column.text_at(row).is_some_and(is_stray));
        let problem = match stray.and_then(|row| column.label(row)) {
            Some(text) => format!("{} is no date or number; correct it", quoted(&text)),
            None => "it is unclear whether days or months come first; write dates as 2024-01-31".to_owned(),
        };
        Err(self.place(stray, Some(column)).error(problem))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_and_a_day_apart() {
        for pair in [
            ["2024-02-29T23:30:00Z", "2024-03-02T01:30:00+01:00"],
            ["29/02/2024 23:30", "02/03/2024 00:30"],
            ["2/29/24 11:30 PM", "3/2/24 12:30 AM"],
            ["0 days 23:30:00", "2 days 00:30:00"],
            ["-00:30:00.5", "24:29:59.5"],
            ["29 Feb 2024 23.30.00", "2 March 2024 00.30.00"],
        ] {
            let table = Table::new(vec![Column::text("when", pair)]).unwrap();
            let found = table.timestamps(&table.columns()[0], &Rows::All(2)).unwrap();
            assert_eq!(found[1] - found[0], 25.0 * 3600.0, "{pair:?}");
        }
        assert!(is_date_or_time("18:00:00") && is_date_or_time("1949-01"));
        assert!(!["May", "10-20", "A1", "1/2"].into_iter().any(is_date_or_time));
    }
}
