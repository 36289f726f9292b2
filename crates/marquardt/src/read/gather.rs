//! Collects rows of cells into columns, whatever format they came from.

use super::heading::Heading;
use super::notation::Notation;
use super::rows::Row;
use super::{MAX_COLUMNS, Reader};
use crate::data::{
    Column, ColumnBuilder, ColumnType, Decimal, Lines, Names, Origin, Spelling, Table, numbered_name,
};
use crate::error::{Error, Place, Result};
use crate::memory;
use crate::parallel;

/// The most cells from which a column's spelling is found.
const SPELLING_SAMPLE: usize = 200;
/// A growing table asks for memory each time that it has taken this many more bytes.
const MEMORY_STEP: usize = 256 << 20;
/// Bytes that a table leaves for reading its next rows.
const HEADROOM: usize = 40 << 20;

/// What is to be made of the cells of each row.
pub struct Plan {
    pub file: String,
    /// Cells in other places must be empty.
    pub columns: Vec<Planned>,
    /// The cells that a row must have.
    pub width: usize,
    /// How many of a spreadsheet's columns lie before a row's first cell.
    pub offset: usize,
    /// The indices of the columns that are also kept as they are written.
    pub verbatim: Vec<usize>,
    pub is_named: bool,
    pub notes: Vec<String>,
}

pub struct Planned {
    /// Its place among a row's cells.
    pub place: usize,
    pub name: String,
    pub notation: Notation,
    pub spelling: Spelling,
    pub column_type: ColumnType,
}

impl Plan {
    /// For rows under a header. `rows` are the first of the data, and `unseen` is the notation if they show none.
    pub fn new(
        file: &str,
        heading: Heading,
        rows: &[Row],
        offset: usize,
        unseen: Notation,
        reader: &Reader,
    ) -> Result<Self> {
        check_width(file, heading.names.len())?;
        let cells = |place: usize| rows.iter().map(move |row| row.cell(place));
        let all_cells = rows.iter().flat_map(|row| &row.cells).map(String::as_str);
        let usual = Notation::shown_by(all_cells).unwrap_or(unseen);
        let mut columns = Vec::new();
        for (place, name) in heading.names.into_iter().enumerate() {
            if name.is_empty() && cells(place).all(str::is_empty) {
                continue;
            }
            let name = if name.is_empty() { numbered_name(offset + place + 1) } else { name };
            let shown = reader.decimal.map(Notation::Known).or_else(|| Notation::shown_by(cells(place)));
            let notation = shown.unwrap_or(usual);
            let spelling = Spelling::of(cells(place).take(SPELLING_SAMPLE), notation.mark());
            columns.push(Planned { place, name, notation, spelling, column_type: ColumnType::Untyped });
        }
        let mut plan = Self::of_columns(file, columns, offset, reader)?;
        plan.width = plan.width.min(heading.width);
        plan.is_named = heading.is_named;
        plan.notes = heading.notes;
        if plan.has_decimal_commas() {
            plan.notes.push("Numbers have decimal commas.".to_owned());
        }
        Ok(plan)
    }

    /// For a format that knows its columns' names and types.
    pub fn typed(file: &str, columns: Vec<(String, ColumnType)>, reader: &Reader) -> Result<Self> {
        check_width(file, columns.len())?;
        let planned = |(place, (name, column_type))| {
            let notation = Notation::Known(Decimal::Point);
            Planned { place, name, notation, spelling: Spelling::default(), column_type }
        };
        Self::of_columns(file, columns.into_iter().enumerate().map(planned).collect(), 0, reader)
    }

    fn of_columns(file: &str, columns: Vec<Planned>, offset: usize, reader: &Reader) -> Result<Self> {
        let empty = || Place::of(file).error("the file is empty; give a header line and rows below it");
        let width = columns.last().ok_or_else(empty)?.place + 1;
        let verbatim = Vec::new();
        let notes = Vec::new();
        let mut plan =
            Self { file: file.to_owned(), columns, width, offset, verbatim, is_named: true, notes };
        if !reader.verbatim.is_empty() {
            plan.verbatim = plan.names(&plan.numbers()).pick(&reader.verbatim)?;
        }
        Ok(plan)
    }

    /// An index of its columns, which have these [`Plan::numbers`].
    pub fn names<'p>(&'p self, numbers: &'p [usize]) -> Names<'p> {
        let names = self.columns.iter().map(|column| column.name.as_str()).collect();
        Names::new(names, Place::of(&self.file)).numbered(numbers)
    }

    /// The number that a spreadsheet shows for each column.
    pub fn numbers(&self) -> Vec<usize> {
        self.columns.iter().map(|column| self.offset + column.place + 1).collect()
    }

    fn has_decimal_commas(&self) -> bool {
        self.columns.iter().any(|column| column.notation == Notation::Known(Decimal::Comma))
    }

    pub fn place(&self, line: usize, column: Option<usize>) -> Place {
        Place { column: column.map(|index| self.columns[index].name.clone()), ..Place::at(&self.file, line) }
    }

    /// Refuses a row that repeats the header, or has a value where there is no column.
    pub fn check<'c>(&self, line: usize, width: usize, cell: impl Fn(usize) -> &'c [u8]) -> Result<()> {
        let is_its_name = |column: &Planned| cell(column.place).eq_ignore_ascii_case(column.name.as_bytes());
        let is_text_name = |column: &Planned| column.name.parse::<f64>().is_err();
        let repeats_names = self.columns.len() > 1 && self.columns.iter().all(is_its_name);
        if repeats_names && self.columns.iter().any(is_text_name) {
            let problem = "the header stands here a second time, so the file holds several tables; save each on \
                           its own, or join them under one header, with a column that says which is which";
            return Err(self.place(line, None).error(problem));
        }
        let has_column =
            |place: usize| self.columns.binary_search_by_key(&place, |column| column.place).is_ok();
        if width > self.columns.len().min(self.width)
            && let Some(place) = (0..width).find(|&place| !cell(place).is_empty() && !has_column(place))
        {
            return Err(self.place(line, None).error(format!(
                "cell {} has no column; name it in the header, or check this row's separators and quotes; if the \
                 line is only a note, begin it with #",
                self.offset + place + 1
            )));
        }
        Ok(())
    }
}

pub fn check_width(file: &str, columns: usize) -> Result<()> {
    if columns <= MAX_COLUMNS {
        return Ok(());
    }
    Err(Place::of(file).error(format!(
        "it has {columns} columns and the limit is {MAX_COLUMNS}; check that rows and columns are not swapped"
    )))
}

/// The rows read so far. A column that is given no cells at all has only missing values.
pub struct Gathered {
    pub columns: Vec<ColumnBuilder>,
    lines: Lines,
    /// The lines of empty rows, which count only if another row follows them.
    waiting: Vec<usize>,
}

impl Gathered {
    pub fn new(plan: &Plan) -> Self {
        let builder = |column: &Planned| ColumnBuilder::new(column.column_type, column.spelling);
        let mut columns: Vec<ColumnBuilder> = plan.columns.iter().map(builder).collect();
        for &index in &plan.verbatim {
            columns[index].is_verbatim = true;
        }
        Self { columns, lines: Lines::default(), waiting: Vec::new() }
    }

    pub fn add_empty_row(&mut self, line: usize) {
        self.waiting.push(line);
    }

    /// Each column must then be given a cell.
    #[inline]
    pub fn begin_row(&mut self, line: usize) {
        if !self.waiting.is_empty() {
            self.admit_waiting();
        }
        self.lines.push(line);
    }

    fn admit_waiting(&mut self) {
        for line in self.waiting.drain(..) {
            self.lines.push(line);
            for column in &mut self.columns {
                column.push_missing();
            }
        }
    }

    /// Makes room for more rows in the columns with these indices, or refuses a table that memory cannot hold.
    pub fn reserve(
        &mut self,
        file: &str,
        rows: usize,
        indices: impl Iterator<Item = usize> + Clone,
    ) -> Result<()> {
        let row_bytes = size_of::<f64>() * indices.clone().count();
        let held = row_bytes * self.lines.rows;
        let added = row_bytes.saturating_mul(rows);
        let what = format!("reading {file} past row {}", self.lines.rows);
        let remedy = "give fewer rows or columns, or allow more memory";
        let passes_a_step = held / MEMORY_STEP < held.saturating_add(added) / MEMORY_STEP;
        if passes_a_step {
            Error::unless_memory_for(&what, added.max(2 * MEMORY_STEP) as f64, remedy)?;
        }
        let has_room = indices.into_iter().all(|index| self.columns[index].try_reserve(rows));
        if has_room && (held == 0 || memory::is_granted(HEADROOM as f64)) {
            return Ok(());
        }
        Err(Error::Memory { what, needed: (held + added + HEADROOM) as f64, available: held as f64, remedy })
    }

    /// Moves the rows of `others` to its end. They keep their room, to be filled again.
    pub fn append(&mut self, file: &str, others: &mut [Self]) -> Result<()> {
        let rows = others.iter().map(|other| other.lines.rows).sum();
        self.reserve(file, rows, 0..self.columns.len())?;
        // Rows that still wait lie between two parts, so the columns go in runs that end at those.
        for run in others.split_inclusive_mut(|other| !other.waiting.is_empty()) {
            if run.iter().any(|other| other.lines.rows > 0) {
                self.admit_waiting();
            }
            let parts = &*run;
            parallel::for_each(&mut self.columns, |index, column| {
                for part in parts {
                    column.append(&part.columns[index]);
                }
            });
            for other in run {
                for (part, whole) in other.columns.iter_mut().zip(&self.columns) {
                    part.clear_for(whole);
                }
                self.lines.append(std::mem::take(&mut other.lines));
                self.waiting.append(&mut other.waiting);
            }
        }
        Ok(())
    }

    /// The rows so far, after which it begins anew.
    pub fn take_table(&mut self, plan: &Plan) -> Result<Table<'static>> {
        let fresh = Self { waiting: std::mem::take(&mut self.waiting), ..Self::new(plan) };
        let Self { columns, lines, .. } = std::mem::replace(self, fresh);
        let finish = |(builder, planned): (ColumnBuilder, &Planned)| {
            if builder.rows() == lines.rows {
                return builder.finish(&planned.name);
            }
            let mut blank = Column::blank(&planned.name, lines.rows);
            blank.column_type = planned.column_type;
            blank
        };
        let columns: Vec<Column> = columns.into_iter().zip(&plan.columns).map(finish).collect();
        let as_written = |column: &Column| {
            let cells = (0..column.rows()).map(|row| column.label(row).unwrap_or_default().into_owned());
            (column.name.clone(), cells.collect())
        };
        let origin = Origin {
            file: plan.file.clone(),
            names: plan.columns.iter().map(|column| column.name.clone()).collect(),
            numbers: plan.numbers(),
            has_decimal_commas: plan.has_decimal_commas(),
            layout: None,
            notes: plan.notes.clone(),
            verbatim: plan.verbatim.iter().map(|&index| as_written(&columns[index])).collect(),
            lines,
        };
        let mut table = Table::with_origin(columns, Some(origin))?;
        table.named = plan.is_named;
        Ok(table)
    }
}
