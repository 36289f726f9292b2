//! Excel and OpenDocument workbooks.

use std::io::Cursor;

use calamine::{Data, Reader as _, SheetVisible, Sheets};

use super::Reader;
use super::gather::{Gathered, Plan, Value};
use super::heading::{Heading, Row};
use super::notation::Notation;
use crate::data::{Table, folded};
use crate::text::listed;
use crate::{Error, Place, Result};

/// Rows from which the header is found.
const SAMPLE_ROWS: usize = 200;

type Book<'a> = Sheets<Cursor<&'a [u8]>>;
/// Each row that has cells: its number from 1, and those cells with their places.
type Sheet = Vec<(usize, Vec<(usize, Value)>)>;

pub fn read(bytes: &[u8], file: &str, reader: &Reader) -> Result<Table<'static>> {
    let damaged = |cause| {
        Place::of(file)
            .error(format!("it cannot be opened as a workbook ({cause}); save it again as .xlsx or CSV"))
    };
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(damaged)?;
    let all = book.sheet_names();
    let mut names: Vec<String> = book
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect();
    if let Some(key) = &reader.sheet {
        let numbered = || all.get(key.parse::<usize>().ok()?.checked_sub(1)?);
        let absent = || Error::option("sheet", format!("{file} has no sheet {key:?}, only {}", listed(&all)));
        names = vec![
            all.iter().find(|name| folded(name) == folded(key)).or_else(numbered).ok_or_else(absent)?.clone(),
        ];
    }
    let mut sheets = Vec::new();
    for name in names {
        sheets.push((cells_of(&mut book, &name).map_err(damaged)?, name));
    }
    sheets.retain(|(cells, _)| !cells.is_empty());
    if sheets.len() > 1 {
        let names: Vec<&String> = sheets.iter().map(|(_, name)| name).collect();
        return Err(Error::option(
            "sheet",
            format!("{file} has several sheets with cells: {}; name one", listed(&names)),
        ));
    }
    table_of(sheets.pop().map(|(cells, _)| cells).unwrap_or_default(), file, reader)
}

/// An .xlsx file is read cell by cell: its whole range would be vast if one stray cell lay far away.
fn cells_of(book: &mut Book, name: &str) -> Result<Sheet, calamine::Error> {
    let mut sheet = Sheet::new();
    let mut add = |(row, column): (u32, u32), data: Data| {
        let Some(value) = value_of(data) else { return };
        match sheet.last_mut() {
            Some((line, cells)) if *line == row as usize + 1 => cells.push((column as usize, value)),
            _ => sheet.push((row as usize + 1, vec![(column as usize, value)])),
        }
    };
    if let Sheets::Xlsx(book) = book {
        let mut cells = match book.worksheet_cells_reader(name) {
            Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(Sheet::new()),
            other => other?,
        };
        while let Some(cell) = cells.next_cell()? {
            add(cell.get_position(), cell.get_value().clone().into());
        }
    } else {
        let range = book.worksheet_range(name)?;
        let (top, left) = range.start().unwrap_or_default();
        range
            .used_cells()
            .for_each(|(row, column, data)| add((top + row as u32, left + column as u32), data.clone()));
    }
    Ok(sheet)
}

fn value_of(data: Data) -> Option<Value> {
    Some(match data {
        Data::Empty => return None,
        Data::String(text) if text.trim().is_empty() => return None,
        Data::Int(number) => Value::Number(number as f64),
        Data::Float(number) => Value::Number(number),
        Data::Bool(truth) => Value::Text(truth.to_string().to_uppercase()),
        Data::DateTime(moment) if moment.is_datetime() => Value::Text(moment.as_datetime()?.to_string()),
        Data::DateTime(duration) => Value::Number(duration.as_f64()),
        other => Value::Text(other.to_string()),
    })
}

fn table_of(sheet: Sheet, file: &str, reader: &Reader) -> Result<Table<'static>> {
    let places = || sheet.iter().take(SAMPLE_ROWS).flat_map(|(_, cells)| cells).map(|cell| cell.0);
    let (left, right) = (places().min().unwrap_or(0), places().max().unwrap_or(0).min(super::MAX_COLUMNS));
    let spread = |line: usize, cells: &[(usize, Value)]| {
        let mut values = vec![Value::Text(String::new()); (right + 1).saturating_sub(left)];
        for (place, value) in cells {
            let outside = || {
                Place::at(file, line).error(format!("cell {} lies outside the table; remove it", place + 1))
            };
            *place.checked_sub(left).and_then(|place| values.get_mut(place)).ok_or_else(outside)? =
                value.clone();
        }
        Ok::<_, Error>(values)
    };
    let texts = |values: &[Value]| values.iter().map(Value::to_string).collect::<Vec<_>>();
    let sample = sheet
        .iter()
        .take(SAMPLE_ROWS)
        .map(|(line, cells)| Ok(Row { line: *line, cells: texts(&spread(*line, cells)?) }));
    let mut sample = sample.collect::<Result<Vec<_>>>()?;
    let heading = Heading::find(&sample, reader.header);
    let first_row = heading.first_row;
    // A true number says nothing of the decimal mark in text.
    for (row, (_, cells)) in sample.iter_mut().zip(&sheet) {
        cells
            .iter()
            .filter(|cell| matches!(cell.1, Value::Number(_)))
            .for_each(|cell| row.cells[cell.0 - left] = "0".to_owned());
    }
    let plan =
        Plan::new(file, heading, &sample[first_row..], Notation::Unseen { point_is_usual: true }, reader)?;
    let (mut gathered, mut next) = (Gathered::new(&plan), usize::MAX);
    for (line, cells) in &sheet[first_row..] {
        (next..*line).take(1 << 20).for_each(|line| gathered.add_empty_row(line));
        let values = spread(*line, cells)?;
        plan.check(*line, values.len(), |place| match &values[place] {
            Value::Text(text) => text.trim().as_bytes(),
            Value::Number(_) => b"0",
        })?;
        gathered.add_values(&plan, *line, &values)?;
        next = line + 1;
    }
    gathered.take_table(&plan)
}
