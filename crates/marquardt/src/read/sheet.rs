//! The cells of one sheet of a workbook, as a table.

use std::collections::{BTreeMap, HashSet};

use calamine::Dimensions;

use super::gather::{Gathered, Plan};
use super::heading::Heading;
use super::notation::{Notation, number_in};
use super::rows::Row;
use super::{MAX_COLUMNS, Reader};
use crate::data::{ColumnType, Spelling, Table};
use crate::error::{Place, Result};

/// Rows from which the header is found.
const SAMPLE_ROWS: usize = 300;
/// The rows of a sheet in Excel and LibreOffice.
const MAX_ROWS: u32 = 1 << 20;
/// The most cells that merged ranges may cover.
const MAX_MERGED: u64 = 10_000_000;
/// Text with more different decimal numbers than this is measurements that were stored as text.
const FEW_CODES: usize = 12;

#[derive(Clone)]
pub enum Value {
    /// NaN for an error, such as `#REF!`.
    Number(f64),
    Truth(bool),
    Text(String),
}

/// Positions are a row and a column, from 0.
#[derive(Default)]
pub struct Sheet {
    /// Each row that has cells, with those cells and their columns. Of two in one column, the later counts.
    rows: BTreeMap<u32, Vec<(u32, Value)>>,
    pub merged: Vec<Dimensions>,
    /// The first formula that has no stored result.
    pub uncomputed: Option<(u32, u32)>,
}

impl Sheet {
    pub fn add(&mut self, row: u32, column: u32, value: Option<Value>) {
        let Some(value) = value else { return };
        // Cells nearly always come row by row, and a row is as long as the one before it.
        match self.rows.last_entry() {
            Some(last) if *last.key() == row => last.into_mut().push((column, value)),
            last => {
                let room = last.filter(|last| *last.key() < row).map_or(0, |last| last.get().len());
                self.rows.entry(row).or_insert_with(|| Vec::with_capacity(room)).push((column, value));
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.uncomputed.is_none()
    }

    pub fn into_table(mut self, file: &str, reader: &Reader) -> Result<Table<'static>> {
        if let Some((row, column)) = self.uncomputed {
            return Err(Place::at(file, row as usize + 1).error(format!(
                "cell {} is a formula whose result was never stored; open the workbook in Excel or LibreOffice, \
                 recalculate it, and save it",
                column as usize + 1
            )));
        }
        if let Some(&row) = self.rows.keys().next_back()
            && row >= MAX_ROWS
        {
            return Err(
                Place::at(file, row as usize + 1).error("no sheet has so many rows; save the workbook again")
            );
        }
        self.fill_merged_ranges(file)?;
        let columns = || self.rows.values().take(SAMPLE_ROWS).flatten().map(|&(column, _)| column as usize);
        let left = columns().min().unwrap_or(0);
        let width = (columns().max().unwrap_or(0) + 1 - left).min(MAX_COLUMNS + 1);
        let grid = Grid { file, left, width };
        let (plan, first_row) = self.plan(&grid, reader)?;

        let mut gathered = Gathered::new(&plan);
        let span = self.rows.keys().next_back().map_or(0, |&last| last as usize + 1);
        gathered.reserve(file, span, 0..plan.columns.len())?;
        let mut next_line = usize::MAX;
        for (&row, cells) in self.rows.iter().skip(first_row) {
            let line = row as usize + 1;
            for empty_line in next_line..line {
                gathered.add_empty_row(empty_line);
            }
            add_row(&mut gathered, &plan, line, &grid.spread(line, cells)?)?;
            next_line = line + 1;
        }
        gathered.take_table(&plan)
    }

    /// A merged range shows its first cell's value in all its cells.
    fn fill_merged_ranges(&mut self, file: &str) -> Result<()> {
        let mut filled: u64 = 0;
        for Dimensions { start: (top, left), end: (bottom, right) } in std::mem::take(&mut self.merged) {
            let first =
                self.rows.get(&top).and_then(|cells| cells.iter().find(|&&(column, _)| column == left));
            let Some((_, value)) = first.cloned() else { continue };
            // A title or a note that is merged across a row of its own is no row of values.
            if self.rows[&top].len() == 1 && right > left {
                continue;
            }
            let down = u64::from(bottom.saturating_sub(top)) + 1;
            let across = u64::from(right.saturating_sub(left)) + 1;
            filled = filled.saturating_add(down.saturating_mul(across));
            if filled > MAX_MERGED || bottom >= MAX_ROWS {
                let problem =
                    format!("merged ranges cover over {MAX_MERGED} cells; unmerge those outside the table");
                return Err(Place::at(file, top as usize + 1).error(problem));
            }
            for row in top..=bottom {
                let cells = self.rows.entry(row).or_default();
                cells.extend((left..=right).map(|column| (column, value.clone())));
            }
        }
        Ok(())
    }

    /// With the plan comes the number of rows above the data.
    fn plan(&self, grid: &Grid, reader: &Reader) -> Result<(Plan, usize)> {
        let sample = |write: fn(&Value) -> String| -> Result<Vec<Row>> {
            let sampled = |(&row, cells): (&u32, &Vec<_>)| {
                let line = row as usize + 1;
                let cells =
                    grid.spread(line, cells)?.into_iter().map(|cell| cell.map(write).unwrap_or_default());
                Ok(Row::new(line, cells.collect(), String::new()))
            };
            self.rows.iter().take(SAMPLE_ROWS).map(sampled).collect()
        };
        let heading = Heading::find(&sample(Value::to_text)?, false, reader);
        let first_row = heading.first_row;
        // A true number says nothing of the decimal mark in text.
        let texts =
            sample(|value| if let Value::Text(text) = value { text.clone() } else { "0".to_owned() })?;
        let unseen = Notation::Unseen { point_is_usual: true };
        let mut plan = Plan::new(grid.file, heading, &texts[first_row..], grid.left, unseen, reader)?;

        let mut contents = vec![Contents::default(); grid.width];
        for (column, value) in self.rows.values().skip(first_row).flatten() {
            if let Some(place) = grid.place_of(*column) {
                contents[place].add(value);
            }
        }
        for column in &mut plan.columns {
            column.column_type = contents[column.place].column_type();
            if column.column_type == ColumnType::Values {
                column.spelling = Spelling::default();
            }
        }
        Ok((plan, first_row))
    }
}

impl Value {
    fn to_text(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Truth(truth) => truth.to_string().to_uppercase(),
            Self::Text(text) => text.clone(),
        }
    }
}

/// What a column's cells show of its type.
#[derive(Clone, Default)]
struct Contents<'a> {
    has_values: bool,
    has_text: bool,
    fractions: HashSet<&'a str>,
}

impl<'a> Contents<'a> {
    fn add(&mut self, value: &'a Value) {
        match value {
            Value::Number(number) if number.is_nan() => {}
            Value::Number(_) | Value::Truth(_) => self.has_values = true,
            Value::Text(_) if self.has_values || self.has_text => {}
            Value::Text(text) => match number_in(text) {
                Some(number) if number.fract() != 0.0 && self.fractions.len() <= FEW_CODES => {
                    self.fractions.insert(text);
                }
                Some(_) => {}
                None => self.has_text |= !super::notation::is_missing(text),
            },
        }
    }

    /// Text that looks like numbers is labels. Other text, among which people type `NA` for a missing value,
    /// and measurements that were stored as text, are read as in a text file.
    fn column_type(&self) -> ColumnType {
        if self.has_values {
            ColumnType::Values
        } else if self.has_text || self.fractions.len() > FEW_CODES {
            ColumnType::Untyped
        } else {
            ColumnType::Text
        }
    }
}

/// The columns that the table spans.
struct Grid<'a> {
    file: &'a str,
    left: usize,
    width: usize,
}

impl Grid<'_> {
    /// The place of a sheet's column among the table's; `None` if it lies outside.
    fn place_of(&self, column: u32) -> Option<usize> {
        (column as usize).checked_sub(self.left).filter(|&place| place < self.width)
    }

    /// A row's cells in their places.
    fn spread<'v>(&self, line: usize, cells: &'v [(u32, Value)]) -> Result<Vec<Option<&'v Value>>> {
        let mut values = vec![None; self.width];
        for (column, value) in cells {
            let Some(place) = self.place_of(*column) else {
                let problem = format!("cell {} lies outside the table; remove it", *column as usize + 1);
                return Err(Place::at(self.file, line).error(problem));
            };
            values[place] = Some(value);
        }
        Ok(values)
    }
}

fn add_row(gathered: &mut Gathered, plan: &Plan, line: usize, values: &[Option<&Value>]) -> Result<()> {
    plan.check(line, values.len(), |place| match values[place] {
        None => b"",
        Some(Value::Text(text)) => text.as_bytes(),
        Some(_) => b"0",
    })?;
    gathered.begin_row(line);
    for (index, (planned, column)) in plan.columns.iter().zip(&mut gathered.columns).enumerate() {
        match values[planned.place] {
            None => column.push_missing(),
            Some(&Value::Number(number)) => column.push_number(number),
            Some(&Value::Truth(truth)) => column.push_truth(truth),
            Some(Value::Text(text)) => {
                let at_cell = |problem| plan.place(line, Some(index)).error(problem);
                let cell = planned.notation.parse(text).map_err(at_cell)?;
                column.push_parsed(cell, text);
            }
        }
    }
    Ok(())
}
