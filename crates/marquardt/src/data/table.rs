//! Tables of named columns, and where their rows came from.

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::{Array2, ArrayView1, ArrayView2};

use super::Column;
use crate::error::{Place, Result};
use crate::tiles::Rows;

/// What each row of a pattern file holds.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The names of the inputs.
    pub inputs: Vec<String>,
    /// The names of the targets.
    pub targets: Vec<String>,
    /// If given, each target is a class from 1 to this.
    pub classes: Option<usize>,
}

impl Layout {
    /// Inputs named from `x1` and targets from `y1`.
    pub fn numbered(inputs: usize, targets: usize) -> Self {
        let names = |letter, count| (1..=count).map(|number| format!("{letter}{number}")).collect();
        Self { inputs: names('x', inputs), targets: names('y', targets), classes: None }
    }

    pub(crate) fn named(inputs: &[&str], targets: &[&str]) -> Self {
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        Self { inputs: owned(inputs), targets: owned(targets), classes: None }
    }
}

/// The line on which each row of a file begins.
#[derive(Debug, Default)]
pub(crate) struct Lines {
    runs: Vec<Run>,
    pub rows: usize,
}

/// The start of a run of rows that take one line each.
#[derive(Debug)]
struct Run {
    row: usize,
    line: usize,
}

impl Run {
    fn line_of(&self, row: usize) -> usize {
        self.line + (row - self.row)
    }
}

impl Lines {
    pub fn push(&mut self, line: usize) {
        let continues_run = self.runs.last().is_some_and(|run| run.line_of(self.rows) == line);
        if !continues_run {
            self.runs.push(Run { row: self.rows, line });
        }
        self.rows += 1;
    }

    pub fn append(&mut self, other: Self) {
        self.runs.extend(other.runs.into_iter().map(|run| Run { row: self.rows + run.row, ..run }));
        self.rows += other.rows;
    }

    fn of(&self, row: usize) -> usize {
        let runs_begun = self.runs.partition_point(|run| run.row <= row);
        self.runs[runs_begun - 1].line_of(row)
    }
}

/// The file that a table came from.
#[derive(Debug, Default)]
pub(crate) struct Origin {
    pub file: String,
    pub lines: Lines,
    /// All its columns, in order.
    pub names: Vec<String>,
    /// The number that a spreadsheet shows for each, from 1. Empty columns are counted, and have no name here.
    pub numbers: Vec<usize>,
    pub has_decimal_commas: bool,
    /// What a pattern file says of its columns.
    pub layout: Option<Layout>,
    /// Whatever was unusual about the way that it was read.
    pub notes: Vec<String>,
    /// Columns as they were written, if any were asked for.
    pub verbatim: Vec<(String, Vec<String>)>,
}

/// The name of a file's column that has none.
pub(crate) fn numbered_name(number: usize) -> String {
    format!("column {number}")
}

/// Columns of equal length. Clones share the cells.
#[derive(Clone, Debug)]
pub struct Table<'a> {
    columns: Vec<Column<'a>>,
    rows: usize,
    /// False for an array, or a file with no header: their columns have made-up names.
    pub(crate) named: bool,
    pub(crate) unknown_is_missing: bool,
    pub(crate) origin: Option<Arc<Origin>>,
}

impl<'a> From<ArrayView2<'a, f64>> for Table<'a> {
    fn from(array: ArrayView2<'a, f64>) -> Self {
        Self::from_array(array, Column::view)
    }
}

impl<'a> From<ArrayView2<'a, f32>> for Table<'a> {
    fn from(array: ArrayView2<'a, f32>) -> Self {
        Self::from_array(array, Column::singles)
    }
}

impl<'a> Table<'a> {
    /// A table of these columns, which must be equally long and differently named.
    pub fn new(columns: Vec<Column<'a>>) -> Result<Self> {
        Self::with_origin(columns, None)
    }

    /// A table whose columns, like an array's, go by their position.
    pub fn unnamed(mut columns: Vec<Column<'a>>) -> Result<Self> {
        for (index, column) in columns.iter_mut().enumerate() {
            column.name = format!("x{index}");
        }
        Ok(Self { named: false, ..Self::new(columns)? })
    }

    pub(crate) fn with_origin(columns: Vec<Column<'a>>, origin: Option<Origin>) -> Result<Self> {
        let rows = columns.first().map_or(0, Column::rows);
        let table =
            Self { columns, rows, named: true, unknown_is_missing: true, origin: origin.map(Arc::new) };
        let mut seen = HashMap::new();
        for (index, column) in table.columns.iter().enumerate() {
            let problem = if column.rows() != rows {
                format!(
                    "it has {} rows and the first column has {rows}; make them equally long",
                    column.rows()
                )
            } else if let Some(first) = seen.insert(&column.name, index) {
                format!("columns {} and {} both have this name; rename one", first + 1, index + 1)
            } else {
                continue;
            };
            return Err(table.place(None, Some(column)).error(problem));
        }
        Ok(table)
    }

    fn from_array<A>(
        array: ArrayView2<'a, A>,
        column: impl Fn(String, ArrayView1<'a, A>) -> Column<'a>,
    ) -> Self {
        let column = |index| column(format!("x{index}"), array.index_axis_move(ndarray::Axis(1), index));
        let columns = (0..array.ncols()).map(column).collect();
        Self { columns, rows: array.nrows(), named: false, unknown_is_missing: true, origin: None }
    }

    /// The same columns under these names.
    pub fn renamed(mut self, names: impl IntoIterator<Item = String>) -> Result<Self> {
        for (column, name) in self.columns.iter_mut().zip(names) {
            column.name = name;
        }
        let columns = Self::new(std::mem::take(&mut self.columns))?.columns;
        Ok(Self { columns, named: true, ..self })
    }

    /// Whether a category that a model has never seen is a missing value to it, as it is by default, or an error.
    pub fn unknown_as_missing(self, allowed: bool) -> Self {
        Self { unknown_is_missing: allowed, ..self }
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Its columns.
    pub fn columns(&self) -> &[Column<'a>] {
        &self.columns
    }

    /// Its columns' names.
    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|column| &column.name[..]).collect()
    }

    /// Whether an empty column of the file parts this one from the first.
    pub(crate) fn lies_past_a_gap(&self, column: &Column) -> bool {
        let Some(Origin { names, numbers, .. }) = self.origin.as_deref() else { return false };
        let is_past_a_gap =
            |index: usize| numbers.get(index).is_some_and(|&number| number > numbers[0] + index);
        is_past_a_gap(names.len() - 1)
            && names.iter().position(|name| *name == column.name).is_some_and(is_past_a_gap)
    }

    /// A copy of its cells, which must all be numbers or missing.
    pub fn to_array(&self) -> Result<Array2<f64>> {
        let columns = self.as_numbers(&Rows::All(self.rows))?.columns;
        Ok(Array2::from_shape_fn((self.rows, columns.len()), |(row, index)| columns[index].number(row)))
    }

    /// Whatever was unusual about the way that its file was read, such as lines passed over.
    pub fn notes(&self) -> &[String] {
        self.origin.as_ref().map_or(&[], |origin| &origin.notes)
    }

    /// The names and cells of the columns that [`Reader::verbatim`](crate::Reader::verbatim) asked for.
    pub fn verbatim(&self) -> &[(String, Vec<String>)] {
        self.origin.as_ref().map_or(&[], |origin| &origin.verbatim)
    }

    pub(crate) fn has_decimal_commas(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.has_decimal_commas)
    }

    /// Whether this is its file's first column, and the header has no name for it.
    pub(super) fn has_no_name_above_first(&self, name: &str) -> bool {
        let Some(origin) = &self.origin else { return false };
        let Some(first) = origin.names.first() else { return false };
        let Some(&number) = origin.numbers.first() else { return false };
        self.named && first == name && *first == numbered_name(number)
    }

    pub(crate) fn layout(&self) -> Option<&Layout> {
        self.origin.as_ref()?.layout.as_ref()
    }

    /// How many classes its file says that its only column has.
    pub(super) fn declared_classes(&self) -> Option<usize> {
        let layout = self.layout()?;
        let is_the_only_target = layout.targets.len() == 1 && layout.targets == self.names();
        if is_the_only_target { layout.classes } else { None }
    }

    /// The line of the file on which a row begins, or the row's own index if there is no file.
    pub fn line(&self, row: usize) -> usize {
        match &self.origin {
            Some(origin) if row < origin.lines.rows => origin.lines.of(row),
            _ => row,
        }
    }

    pub(crate) fn place(&self, row: Option<usize>, column: Option<&Column>) -> Place {
        Place {
            file: self.origin.as_ref().map(|origin| origin.file.clone()),
            row: row.map(|row| self.line(row)),
            column: column.map(|column| column.name.clone()),
        }
    }

    /// The columns at these indices.
    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        self.with_columns(indices.into_iter().map(|index| self.columns[index].clone()).collect())
    }

    /// Other columns for the same rows.
    pub(crate) fn with_columns(&self, columns: Vec<Column<'a>>) -> Self {
        Self {
            rows: columns.first().map_or(self.rows, Column::rows),
            columns,
            origin: self.origin.clone(),
            ..*self
        }
    }

    /// These `rows`, which may repeat. They are no longer the lines of a file.
    pub(super) fn at_rows(&self, rows: &[usize]) -> Self {
        let columns = self.columns.iter().map(|column| column.at_rows(rows)).collect();
        Self { origin: None, ..self.with_columns(columns) }
    }

    /// Each column as `change` makes it.
    pub(crate) fn map(&self, change: impl FnMut(&Column<'a>) -> Result<Column<'a>>) -> Result<Self> {
        Ok(self.with_columns(self.columns.iter().map(change).collect::<Result<_>>()?))
    }
}
