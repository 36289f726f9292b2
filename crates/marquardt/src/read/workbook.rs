//! Excel and OpenDocument workbooks: which sheet to read, and its cells.

use std::io::{Cursor, Read};

use calamine::{
    Data, DataRef, DataType as _, Dimensions, Reader as _, SheetVisible, Sheets, Xlsx, XlsxError,
};
use quick_xml::events::{BytesStart, Event};

use super::sheet::{Sheet, Value};
use super::{Reader, guarded, read_all};
use crate::data::calendar::{write_duration, write_moment};
use crate::data::{Table, folded};
use crate::error::{Error, Place, Result};
use crate::parallel;
use crate::text::listed;

/// The multiply-adds that take as long as a search of one packed byte.
const WORK_PER_BYTE: f64 = 50.0;

type Book<'a> = Sheets<Cursor<&'a [u8]>>;

pub fn read(bytes: &[u8], file: &str, reader: &Reader) -> Result<Table<'static>> {
    let mut sheets = guarded(file, || filled_sheets(bytes, file, reader))?;
    if sheets.len() > 1 {
        let names: Vec<&String> = sheets.iter().map(|(name, _)| name).collect();
        return Err(Error::option(
            "sheet",
            format!("{file} has several sheets with cells: {}; name one", listed(&names)),
        ));
    }
    sheets.pop().map(|(_, sheet)| sheet).unwrap_or_default().into_table(file, reader)
}

/// The names of the sheets in a workbook's file; none if it is no workbook.
pub(crate) fn sheet_names(bytes: &[u8]) -> Vec<String> {
    let names =
        || Ok(calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map(|book| book.sheet_names()));
    guarded("", names).ok().and_then(Result::ok).unwrap_or_default()
}

/// The sheet that was asked for, or else all visible ones, if they have cells.
fn filled_sheets(bytes: &[u8], file: &str, reader: &Reader) -> Result<Vec<(String, Sheet)>> {
    let damaged = |cause| {
        Place::of(file).error(format!(
            "it cannot be opened as a workbook ({cause}); save it again as .xlsx or CSV, or unpack it if it is \
             an archive"
        ))
    };
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(damaged)?;
    let all = book.sheet_names();
    let names: Vec<String> = match &reader.sheet {
        Some(key) => {
            let numbered = || all.get(key.parse::<usize>().ok()?.checked_sub(1)?);
            let absent =
                || Error::option("sheet", format!("{file} has no sheet {key:?}, only {}", listed(&all)));
            let named = all.iter().find(|name| folded(name) == folded(key));
            let name = named.or_else(numbered).ok_or_else(absent)?;
            vec![name.clone()]
        }
        None => {
            let visible =
                book.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
            visible.map(|sheet| sheet.name.clone()).collect()
        }
    };
    let sheets = match &mut book {
        Sheets::Xlsx(book) => xlsx_sheets(book, &names, bytes).map_err(calamine::Error::Xlsx),
        book => names.iter().map(|name| other_sheet(book, name, bytes)).collect(),
    };
    let named = names.into_iter().zip(sheets.map_err(damaged)?);
    Ok(named.filter(|(_, sheet)| !sheet.is_empty()).collect())
}

fn xlsx_sheets(
    book: &mut Xlsx<Cursor<&[u8]>>,
    names: &[String],
    bytes: &[u8],
) -> Result<Vec<Sheet>, XlsxError> {
    let cells = || names.iter().map(|name| xlsx_sheet(book, name, bytes)).collect::<Result<Vec<_>, _>>();
    let has_merges = || may_have_merges(bytes).unwrap_or(true);
    let (sheets, has_merges) =
        parallel::run(WORK_PER_BYTE * bytes.len() as f64, || parallel::join(cells, has_merges));
    let mut sheets = sheets?;
    for (name, sheet) in names.iter().zip(&mut sheets) {
        if has_merges && !sheet.is_empty() {
            sheet.merged = book.merge_cells_by_sheet_name(name)?;
        }
    }
    Ok(sheets)
}

/// An .xlsx file is read cell by cell: its whole range would be vast if one stray cell lay far away.
fn xlsx_sheet(book: &mut Xlsx<Cursor<&[u8]>>, name: &str, bytes: &[u8]) -> Result<Sheet, XlsxError> {
    let mut sheet = Sheet::default();
    let mut cells = match book.worksheet_cells_reader(name) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(sheet),
        other => other?,
    };
    let mut first_formula = None;
    let mut are_all_zero = true;
    while let Some(cell) = cells.next_cell_with_formula_metadata()? {
        if cell.formula.is_some() {
            first_formula = first_formula.or(Some(cell.pos));
            are_all_zero &= cell.value.as_f64() == Some(0.0);
            if cell.value == DataRef::Empty {
                sheet.uncomputed = sheet.uncomputed.or(Some(cell.pos));
            }
        }
        let (row, column) = cell.pos;
        sheet.add(row, column, value_of(cell.value.into()));
    }
    drop(cells);
    // Some programs store zero for every result, and ask the spreadsheet to work them out.
    let asks_to_compute =
        || part_of(bytes, "xl/workbook.xml").is_some_and(|xml| xml.contains("fullCalcOnLoad=\"1\""));
    if first_formula.is_some() && are_all_zero && asks_to_compute() {
        sheet.uncomputed = first_formula;
    }
    Ok(sheet)
}

/// Whether any part of an .xlsx file may have merged ranges. calamine finds them in a second pass over a sheet's
/// XML, which takes several times as long as this search.
fn may_have_merges(bytes: &[u8]) -> std::io::Result<bool> {
    const TAG: &[u8] = b"mergeCell";
    const CHUNK_BYTES: u64 = 1 << 16;
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut window = Vec::new();
    for index in 0..archive.len() {
        let mut part = archive.by_index(index)?;
        while part.by_ref().take(CHUNK_BYTES).read_to_end(&mut window)? > 0 {
            if memchr::memmem::find(&window, TAG).is_some() {
                return Ok(true);
            }
            window.drain(..window.len().saturating_sub(TAG.len()));
        }
    }
    Ok(false)
}

fn other_sheet(book: &mut Book, name: &str, bytes: &[u8]) -> Result<Sheet, calamine::Error> {
    let mut sheet = Sheet::default();
    let range = book.worksheet_range(name)?;
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, data) in range.used_cells() {
        sheet.add(top + row as u32, left + column as u32, value_of(data.clone()));
    }
    // Here a result of empty text looks like none, so only a sheet with no results at all is known to lack them.
    let formulas = book.worksheet_formula(name)?;
    let (top, left) = formulas.start().unwrap_or_default();
    let mut places = formulas.used_cells().map(|(row, column, _)| (top + row as u32, left + column as u32));
    if places.clone().all(|place| range.get_value(place).is_none_or(Data::is_empty)) {
        sheet.uncomputed = places.next();
    }
    sheet.merged = match book {
        Sheets::Xls(book) => book.merge_cells_by_sheet_name(name)?,
        _ => part_of(bytes, "content.xml").map(|xml| ods_merges(&xml, name)).unwrap_or_default(),
    };
    Ok(sheet)
}

/// One of the XML files within a workbook.
fn part_of(bytes: &[u8], name: &str) -> Option<String> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    String::from_utf8(read_all(&mut archive.by_name(name).ok()?, name).ok()?).ok()
}

/// The merged ranges of an OpenDocument sheet, which calamine does not give.
fn ods_merges(xml: &str, sheet: &str) -> Vec<Dimensions> {
    let attribute = |element: &BytesStart, name: &str| {
        let value = element.try_get_attribute(name).ok()??.normalized_value(Default::default()).ok()?;
        Some(value.into_owned())
    };
    let count = |element: &BytesStart, name| {
        attribute(element, name).and_then(|text| text.parse().ok()).unwrap_or(1u32)
    };
    let mut events = quick_xml::Reader::from_str(xml);
    let mut merges = Vec::new();
    let mut is_wanted = false;
    let mut row = 0u32;
    let mut next_row = 0u32;
    let mut column = 0u32;
    loop {
        let element = match events.read_event() {
            Ok(Event::Start(element) | Event::Empty(element)) => element,
            Ok(Event::Eof) | Err(_) => return merges,
            Ok(_) => continue,
        };
        match element.name().as_ref() {
            "table:table" => {
                is_wanted = attribute(&element, "table:name").as_deref() == Some(sheet);
                next_row = 0;
            }
            "table:table-row" => {
                row = next_row;
                column = 0;
                next_row = row.saturating_add(count(&element, "table:number-rows-repeated"));
            }
            "table:table-cell" | "table:covered-table-cell" if is_wanted => {
                let down = count(&element, "table:number-rows-spanned").saturating_sub(1);
                let across = count(&element, "table:number-columns-spanned").saturating_sub(1);
                if down > 0 || across > 0 {
                    let end = (row.saturating_add(down), column.saturating_add(across));
                    merges.push(Dimensions::new((row, column), end));
                }
                column = column.saturating_add(count(&element, "table:number-columns-repeated"));
            }
            _ => {}
        }
    }
}

fn value_of(data: Data) -> Option<Value> {
    let time = |written: Option<String>| Value::Text(written.unwrap_or_else(|| data.to_string()));
    Some(match &data {
        Data::Empty => return None,
        Data::String(text) if text.trim().is_empty() => return None,
        Data::String(text) => Value::Text(text.trim().to_owned()),
        Data::Int(number) => Value::Number(*number as f64),
        Data::Float(number) => Value::Number(*number),
        Data::Bool(truth) => Value::Truth(*truth),
        Data::Error(_) => Value::Number(f64::NAN),
        // A time of day is a date in the first day of the calendar.
        Data::DateTime(moment) if moment.is_datetime() && moment.as_f64() >= 1.0 => {
            time(moment.as_datetime().map(write_moment))
        }
        Data::DateTime(length) => time(length.as_duration().map(write_duration)),
        Data::DateTimeIso(_) => time(data.as_datetime().map(write_moment)),
        Data::DurationIso(_) => time(data.as_duration().map(write_duration)),
    })
}
