//! Reads comma-separated text with a header.

use super::table::Origin;
use super::{Column, Table};
use crate::{Error, Place, Result};

impl Table<'static> {
    /// Reads CSV from memory; `file` is its name in messages. Empty cells are gaps.
    pub fn from_csv(bytes: &[u8], file: &str) -> Result<Self> {
        let open = || csv::ReaderBuilder::new().trim(csv::Trim::Headers).from_reader(bytes);
        let explain = |error| explain(error, file, bytes);
        let mut reader = open();
        let names = reader.headers().map_err(explain)?.clone();
        if names.is_empty() {
            let place = Place { file: Some(file.to_owned()), ..Place::default() };
            return Err(place.error("the file is empty; give a header line and rows below it"));
        }
        // A column is numbers until a cell shows otherwise; the few that do are read a second time.
        let mut numbers = vec![Some(Vec::new()); names.len()];
        let (mut record, mut starts) = (csv::StringRecord::new(), Vec::new());
        while reader.read_record(&mut record).map_err(explain)? {
            starts.push(record.position().map_or(0, csv::Position::byte) as usize);
            for (column, cell) in numbers.iter_mut().zip(record.iter().map(str::trim)) {
                match (column.as_mut(), if cell.is_empty() { Ok(f64::NAN) } else { cell.parse() }) {
                    (Some(numbers), Ok(number)) => numbers.push(number),
                    _ => *column = None,
                }
            }
        }
        let mut texts = vec![Vec::new(); names.len()];
        if numbers.contains(&None) {
            for record in open().records() {
                let record = record.map_err(explain)?;
                for index in (0..names.len()).filter(|&index| numbers[index].is_none()) {
                    texts[index].push(record[index].trim().to_owned());
                }
            }
        }
        let columns = names.iter().zip(numbers).zip(texts).map(|((name, numbers), text)| match numbers {
            Some(numbers) => Column::numbers(name, numbers),
            None => Column::text(name, text),
        });
        Self::with_origin(
            columns.collect(),
            Some(Origin { file: file.to_owned(), lines: lines_at(bytes, starts), layout: None }),
        )
    }
}

/// The line of each record, from where the reader began to look for it. The reader's own count stops
/// short of any blank lines, and of the second half of a Windows line end.
fn lines_at(bytes: &[u8], mut starts: Vec<usize>) -> Vec<usize> {
    let (mut line, mut counted) = (1, 0);
    for start in &mut starts {
        let begins = *start + bytes[*start..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        line += bytes[counted..begins].iter().filter(|&&byte| byte == b'\n').count();
        (counted, *start) = (begins, line);
    }
    starts
}

fn explain(error: csv::Error, file: &str, bytes: &[u8]) -> Error {
    let row = error.position().map(|position| lines_at(bytes, vec![position.byte() as usize])[0]);
    Place { file: Some(file.to_owned()), row, column: None }.error(match error.kind() {
        csv::ErrorKind::UnequalLengths { expected_len, len, .. } => {
            format!("this row has {len} cells and the header has {expected_len}; check its commas and quotes")
        }
        _ => "this is not UTF-8 text; save the table as CSV in UTF-8".to_owned(),
    })
}
