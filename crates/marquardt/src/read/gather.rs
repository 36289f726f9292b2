//! Collects rows of cells into columns, whatever format they came from.

use super::heading::{Heading, Row};
use super::notation::Notation;
use super::{MAX_COLUMNS, Reader};
use crate::data::{Cell, ColumnBuilder, Decimal, Lines, Names, Origin, Table};
use crate::{Place, Result, parallel};

/// What is to be made of the cells of each row.
pub struct Plan {
    pub file: String,
    /// Each column's place among a row's cells, its name and its notation. Cells in other places must be
    /// empty.
    pub columns: Vec<(usize, String, Notation)>,
    /// The indices of the columns that are also kept as they are written.
    pub verbatim: Vec<usize>,
    pub header_line: Option<usize>,
    pub notes: Vec<String>,
}

impl Plan {
    /// `rows` are the first of the data. `unseen` is the notation if they show none.
    pub fn new(
        file: &str,
        heading: Heading,
        rows: &[Row],
        unseen: Notation,
        reader: &Reader,
    ) -> Result<Self> {
        if heading.names.len() > MAX_COLUMNS {
            let problem = format!(
                "it has {} columns and the limit is {MAX_COLUMNS}; check that rows and columns are not swapped",
                heading.names.len()
            );
            return Err(Place::of(file).error(problem));
        }
        let cells =
            |place: usize| rows.iter().filter_map(move |row| row.cells.get(place)).map(String::as_str);
        let usual =
            Notation::shown_by(rows.iter().flat_map(|row| &row.cells).map(String::as_str)).unwrap_or(unseen);
        let mut columns = Vec::new();
        for (place, name) in heading.names.into_iter().enumerate() {
            if !name.is_empty() || cells(place).any(|cell| !cell.is_empty()) {
                let name = if name.is_empty() { format!("column {}", columns.len() + 1) } else { name };
                let notation =
                    reader.decimal.map(Notation::Known).or_else(|| Notation::shown_by(cells(place)));
                columns.push((place, name, notation.unwrap_or(usual)));
            }
        }
        if columns.is_empty() {
            return Err(Place::of(file).error("the file is empty; give a header line and rows below it"));
        }
        let mut notes = heading.notes;
        if columns.iter().any(|column| column.2 == Notation::Known(Decimal::Comma)) {
            notes.push("Numbers have decimal commas.".to_owned());
        }
        let names = Names::new(columns.iter().map(|column| &column.1[..]).collect(), Place::of(file));
        let verbatim = names.pick(&reader.verbatim)?;
        Ok(Self { file: file.to_owned(), columns, verbatim, header_line: heading.line, notes })
    }

    pub fn place(&self, line: usize, column: Option<usize>) -> Place {
        Place { column: column.map(|index| self.columns[index].1.clone()), ..Place::at(&self.file, line) }
    }

    /// Refuses a row that repeats the header, or has a value where there is no column.
    pub fn check<'c>(&self, line: usize, width: usize, cell: impl Fn(usize) -> &'c [u8]) -> Result<()> {
        let is_header =
            self.columns.iter().all(|(place, name, _)| cell(*place).eq_ignore_ascii_case(name.as_bytes()));
        if is_header
            && self.columns.len() > 1
            && self.columns.iter().any(|column| column.1.parse::<f64>().is_err())
        {
            let problem = "the header stands here a second time, so the file holds several tables; save \
             each on its own, or remove the lines between them";
            return Err(self.place(line, None).error(problem));
        }
        let is_stray = |&place: &usize| {
            self.columns.binary_search_by_key(&place, |column| column.0).is_err() && !cell(place).is_empty()
        };
        match (width > self.columns.len()).then(|| (0..width).find(is_stray)).flatten() {
            Some(place) => Err(self.place(line, None).error(format!(
                "cell {} has no column; name it in the header, or check this row's separators and quotes",
                place + 1
            ))),
            None => Ok(()),
        }
    }
}

/// The rows read so far.
pub struct Gathered {
    pub columns: Vec<ColumnBuilder>,
    pub verbatim: Vec<Vec<String>>,
    lines: Lines,
    /// The lines of empty rows, which count only if another row follows them.
    waiting: Vec<usize>,
}

impl Gathered {
    pub fn new(plan: &Plan) -> Self {
        Self {
            columns: plan.columns.iter().map(|_| ColumnBuilder::default()).collect(),
            verbatim: vec![Vec::new(); plan.verbatim.len()],
            lines: Lines::default(),
            waiting: Vec::new(),
        }
    }

    pub fn add_empty_row(&mut self, line: usize) {
        self.waiting.push(line);
    }

    /// Each column must then be given a cell.
    pub fn begin_row(&mut self, line: usize) {
        self.admit_waiting();
        self.lines.push(line);
    }

    fn admit_waiting(&mut self) {
        for line in self.waiting.drain(..) {
            self.lines.push(line);
            self.columns.iter_mut().for_each(|column| column.push(Cell::Gap));
            self.verbatim.iter_mut().for_each(|cells| cells.push(String::new()));
        }
    }

    /// Adds a row whose cells are numbers already, or else text.
    pub fn add_values(&mut self, plan: &Plan, line: usize, values: &[Value]) -> Result<()> {
        self.begin_row(line);
        for (index, (&(place, _, notation), column)) in plan.columns.iter().zip(&mut self.columns).enumerate()
        {
            column.push(match &values[place] {
                Value::Number(number) => Cell::from(*number),
                Value::Text(text) => {
                    notation.parse(text).map_err(|problem| plan.place(line, Some(index)).error(problem))?
                }
            });
        }
        for (&index, cells) in plan.verbatim.iter().zip(&mut self.verbatim) {
            cells.push(values[plan.columns[index].0].to_string());
        }
        Ok(())
    }

    /// Moves the rows of `others` to its end. They keep their room, to be filled again.
    pub fn append(&mut self, others: &mut [Self]) {
        // Rows that still wait lie between two parts, so the columns go in runs that end at those.
        for run in others.split_inclusive_mut(|other| !other.waiting.is_empty()) {
            if run.iter().any(|other| other.lines.rows > 0) {
                self.admit_waiting();
            }
            let parts = &*run;
            parallel::for_each(&mut self.columns, |index, own| {
                parts.iter().for_each(|part| own.append(&part.columns[index]))
            });
            for other in run {
                other.columns.iter_mut().for_each(ColumnBuilder::clear);
                self.verbatim.iter_mut().zip(&mut other.verbatim).for_each(|(own, other)| own.append(other));
                self.lines.append(std::mem::take(&mut other.lines));
                self.waiting.append(&mut other.waiting);
            }
        }
    }

    /// The rows so far, after which it begins anew.
    pub fn take_table(&mut self, plan: &Plan) -> Result<Table<'static>> {
        let fresh = Self { waiting: std::mem::take(&mut self.waiting), ..Self::new(plan) };
        let Self { columns, verbatim, lines, .. } = std::mem::replace(self, fresh);
        let names: Vec<String> = plan.columns.iter().map(|column| column.1.clone()).collect();
        let columns =
            columns.into_iter().zip(&names).map(|(column, name)| column.finish(name.clone())).collect();
        let verbatim = plan.verbatim.iter().map(|&index| names[index].clone()).zip(verbatim).collect();
        let origin = Origin {
            file: plan.file.clone(),
            lines,
            names,
            layout: None,
            notes: plan.notes.clone(),
            verbatim,
        };
        let mut table = Table::with_origin(columns, Some(origin))?;
        table.named = plan.header_line.is_some();
        Ok(table)
    }
}

/// A cell of a format that knows its numbers.
#[derive(Clone)]
pub enum Value {
    Number(f64),
    Text(String),
}

impl std::fmt::Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => text.trim().fmt(out),
        }
    }
}
