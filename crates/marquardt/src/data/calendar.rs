//! Dates and times, in the ways that loggers and spreadsheets write them.

use chrono::{NaiveDate, NaiveTime, Timelike};

use super::{Column, Table};
use crate::Result;
use crate::text::quoted;
use crate::tiles::Rows;

/// Two-digit years come first, since `%Y` would read 24 as a year of antiquity.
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
const DAY: f64 = 86_400.0;

/// Seconds from a fixed moment, if `text` is a date in this format, a time, or both.
fn seconds(text: &str, format: &str) -> Option<f64> {
    let (days, rest) = if format.is_empty() {
        (0, text)
    } else {
        let month = (text.len() == 7 && format == "%Y-%m-%d").then(|| format!("{text}-01"));
        let (date, rest) = NaiveDate::parse_and_remainder(month.as_deref().unwrap_or(text), format).ok()?;
        let year = chrono::Datelike::year(&date);
        (year > 1000 && !rest.starts_with(|c: char| c.is_ascii_digit())).then_some(())?;
        (chrono::Datelike::num_days_from_ce(&date), &text[text.len() - rest.len()..])
    };
    let rest = rest.trim_start_matches(['T', ' ', ',', '_']);
    if rest.is_empty() {
        return (!format.is_empty()).then_some(DAY * f64::from(days));
    }
    let (time, zone) = TIMES.iter().find_map(|format| NaiveTime::parse_and_remainder(rest, format).ok())?;
    let offset = match zone.trim() {
        "" | "Z" | "UTC" | "GMT" => 0,
        zone => zone.parse::<chrono::FixedOffset>().ok()?.local_minus_utc(),
    };
    let within_day = f64::from(time.num_seconds_from_midnight()) + 1e-9 * f64::from(time.nanosecond());
    Some(DAY * f64::from(days) + within_day - f64::from(offset))
}

pub(crate) fn is_date_or_time(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit())
        && DATES.iter().any(|format| seconds(word, format).is_some())
}

/// The column's words as seconds, in each format that fits them all.
fn readings(column: &Column) -> impl Iterator<Item = Vec<f64>> {
    DATES.iter().filter_map(|format| column.words().iter().map(|word| seconds(word, format)).collect())
}

fn at_rows(column: &Column, seconds: &[f64], rows: &Rows) -> impl Iterator<Item = f64> {
    rows.iter().filter_map(|row| column.code(row).map(|code| seconds[code]))
}

/// Whether a column of dates rises or falls throughout, and is not all one date.
pub(crate) fn is_ordered(column: &Column, rows: &Rows) -> bool {
    column.words().len() > 2 && readings(column).any(|seconds| runs_one_way(at_rows(column, &seconds, rows)))
}

pub(crate) fn runs_one_way(values: impl Iterator<Item = f64>) -> bool {
    let (mut rose, mut fell, mut last) = (false, false, f64::NAN);
    for value in values.filter(|value| !value.is_nan()) {
        (rose, fell, last) = (rose || value > last, fell || value < last, value);
        if rose && fell {
            break;
        }
    }
    rose != fell
}

impl Table<'_> {
    /// A column of numbers or dates as numbers that rise with time, for each row of the table.
    pub(crate) fn moments_of(&self, column: &Column, rows: &Rows) -> Result<Vec<f64>> {
        let refuse = |row, problem: String| Err(self.place(row, Some(column)).error(problem));
        let mut found: Vec<Vec<f64>> = readings(column).collect();
        found.dedup();
        // Of 01/02 and 02/01, the right reading is the one that is in order, and has the shorter span.
        if found.len() > 1 {
            found.retain(|seconds| runs_one_way(at_rows(column, seconds, rows)));
            found.sort_by(|a, b| (a[a.len() - 1] - a[0]).abs().total_cmp(&(b[b.len() - 1] - b[0]).abs()));
        }
        let Some(seconds) = found.first() else {
            let is_stray =
                |&row: &usize| column.code(row).is_some_and(|code| !is_date_or_time(&column.words()[code]));
            return match (0..column.rows()).find(is_stray) {
                Some(row) => {
                    let word = quoted(&column.cell(row).label().unwrap_or_default());
                    refuse(Some(row), format!("{word} is no date or number; correct it"))
                }
                None => refuse(
                    None,
                    "it is unclear whether days or months come first; write dates as 2024-01-31".into(),
                ),
            };
        };
        let moment = |row| {
            if seconds.is_empty() {
                column.number(row)
            } else {
                column.code(row).map_or(f64::NAN, |code| seconds[code])
            }
        };
        match rows.iter().find(|&row| !moment(row).is_finite()) {
            Some(row) => refuse(Some(row), "this row has no time; fill it in or remove the row".into()),
            None => Ok((0..column.rows()).map(moment).collect()),
        }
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
            ["29 Feb 2024 23.30.00", "2 March 2024 00.30.00"],
        ] {
            let table = Table::new(vec![Column::text("when", pair)]).unwrap();
            let found = table.moments_of(&table.columns()[0], &Rows::All(2)).unwrap();
            assert_eq!(found[1] - found[0], 25.0 * 3600.0, "{pair:?}");
        }
        assert!(is_date_or_time("18:00:00") && is_date_or_time("1949-01"));
        assert!(!["May", "10-20", "A1", "1/2"].into_iter().any(is_date_or_time));
    }
}
