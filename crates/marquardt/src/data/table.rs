//! Tables of named columns. Numbers in arrays are borrowed, never copied.

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::{ArcArray1, Array2, ArrayView1, ArrayView2, s};

use super::Layout;
use crate::tiles::TileRows;
use crate::{Error, Place, Result};

/// Text cells, each as its place among the distinct texts.
#[derive(Debug, Default)]
pub(crate) struct Text {
    pub levels: Vec<String>,
    /// `None` for a gap.
    pub codes: Vec<Option<u32>>,
}

/// `ArrayView1`, spelled out: under that alias a longer borrow cannot stand in for a shorter one.
type View<'a, A> = ndarray::ArrayBase<ndarray::ViewRepr<&'a A>, ndarray::Ix1, A>;

#[derive(Clone, Debug)]
enum Cells<'a> {
    Owned(ArcArray1<f64>),
    Doubles(View<'a, f64>),
    Singles(View<'a, f32>),
    Text(Arc<Text>),
}

/// A named column of numbers, with NaN for a gap, or of text. Clones share the cells.
#[derive(Clone, Debug)]
pub struct Column<'a> {
    /// Its name.
    pub name: String,
    cells: Cells<'a>,
}

impl<'a> Column<'a> {
    /// A column that owns its numbers.
    pub fn numbers(name: impl Into<String>, numbers: Vec<f64>) -> Self {
        Self { name: name.into(), cells: Cells::Owned(numbers.into()) }
    }

    /// A column that borrows its numbers.
    pub fn view(name: impl Into<String>, numbers: ArrayView1<'a, f64>) -> Self {
        Self { name: name.into(), cells: Cells::Doubles(numbers) }
    }

    /// A column of text, in which an empty cell is a gap.
    pub fn text<S: AsRef<str>>(name: impl Into<String>, cells: impl IntoIterator<Item = S>) -> Self {
        let (mut text, mut known) = (Text::default(), HashMap::new());
        for cell in cells {
            let cell = cell.as_ref();
            if !cell.is_empty() && !known.contains_key(cell) {
                known.insert(cell.to_owned(), text.levels.len() as u32);
                text.levels.push(cell.to_owned());
            }
            text.codes.push(known.get(cell).copied());
        }
        Self { name: name.into(), cells: Cells::Text(Arc::new(text)) }
    }

    /// How many cells it has.
    pub fn rows(&self) -> usize {
        match &self.cells {
            Cells::Owned(numbers) => numbers.len(),
            Cells::Doubles(numbers) => numbers.len(),
            Cells::Singles(numbers) => numbers.len(),
            Cells::Text(text) => text.codes.len(),
        }
    }

    pub(crate) fn as_text(&self) -> Option<&Text> {
        if let Cells::Text(text) = &self.cells { Some(text) } else { None }
    }

    /// The number in a cell, or for text the place of its level; NaN for a gap.
    pub(crate) fn number(&self, row: usize) -> f64 {
        let mut number = [0.0];
        self.read(&TileRows::Run(row..row + 1), &mut number);
        number[0]
    }

    /// [`Column::number`] for many rows.
    pub(crate) fn read(&self, rows: &TileRows, out: &mut [f64]) {
        match &self.cells {
            Cells::Owned(numbers) => gather(numbers.view(), rows, out, |number| number),
            Cells::Doubles(numbers) => gather(numbers.view(), rows, out, |number| number),
            Cells::Singles(numbers) => gather(numbers.view(), rows, out, f64::from),
            Cells::Text(text) => {
                gather((&text.codes).into(), rows, out, |code| code.map_or(f64::NAN, f64::from))
            }
        }
    }

    /// How the cell that reads as `number` is written.
    pub(crate) fn label(&self, number: f64) -> String {
        self.as_text().map_or_else(|| number.to_string(), |text| text.levels[number as usize].clone())
    }
}

fn gather<A: Copy>(cells: ArrayView1<A>, rows: &TileRows, out: &mut [f64], convert: impl Fn(A) -> f64) {
    match rows {
        TileRows::Run(run) => {
            ndarray::Zip::from(out)
                .and(cells.slice(s![run.clone()]))
                .for_each(|out, &cell| *out = convert(cell));
        }
        TileRows::Listed(rows) => {
            out.iter_mut().zip(*rows).for_each(|(out, &row)| *out = convert(cells[row]))
        }
    }
}

/// The file that a table came from.
#[derive(Debug)]
pub(super) struct Origin {
    pub file: String,
    /// The line on which each row begins.
    pub lines: Vec<usize>,
    /// What a pattern file says of its columns.
    pub layout: Option<Layout>,
}

/// Columns of equal length. Clones share the cells.
#[derive(Clone, Debug)]
pub struct Table<'a> {
    columns: Vec<Column<'a>>,
    rows: usize,
    /// False for an array, whose columns have made-up names and are matched by position.
    named: bool,
    origin: Option<Arc<Origin>>,
}

impl<'a> From<ArrayView2<'a, f64>> for Table<'a> {
    fn from(array: ArrayView2<'a, f64>) -> Self {
        Self::from_array(array, Cells::Doubles)
    }
}

impl<'a> From<ArrayView2<'a, f32>> for Table<'a> {
    fn from(array: ArrayView2<'a, f32>) -> Self {
        Self::from_array(array, Cells::Singles)
    }
}

impl<'a> Table<'a> {
    /// A table of these columns, which must be equally long and differently named.
    pub fn new(columns: Vec<Column<'a>>) -> Result<Self> {
        Self::with_origin(columns, None)
    }

    pub(super) fn with_origin(columns: Vec<Column<'a>>, origin: Option<Origin>) -> Result<Self> {
        let rows = columns.first().map_or(0, Column::rows);
        let table = Self { columns, rows, named: true, origin: origin.map(Arc::new) };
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

    fn from_array<A>(array: ArrayView2<'a, A>, cells: impl Fn(ArrayView1<'a, A>) -> Cells<'a>) -> Self {
        let column = |index| Column {
            name: format!("x{index}"),
            cells: cells(array.index_axis_move(ndarray::Axis(1), index)),
        };
        Self {
            columns: (0..array.ncols()).map(column).collect(),
            rows: array.nrows(),
            named: false,
            origin: None,
        }
    }

    /// The same columns under these names.
    pub fn renamed(mut self, names: impl IntoIterator<Item = String>) -> Result<Self> {
        self.columns.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
        Self::new(self.columns)
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Its columns.
    pub fn columns(&self) -> &[Column<'a>] {
        &self.columns
    }

    /// A copy of its cells, which must all be numbers.
    pub fn to_array(&self) -> Result<Array2<f64>> {
        self.require_numbers()?;
        Ok(Array2::from_shape_fn((self.rows, self.columns.len()), |(row, index)| {
            self.columns[index].number(row)
        }))
    }

    pub(super) fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|column| &column.name[..]).collect()
    }

    pub(super) fn layout(&self) -> Option<&Layout> {
        self.origin.as_ref()?.layout.as_ref()
    }

    /// How many classes its file says that its only column has.
    pub(super) fn declared_classes(&self) -> Option<usize> {
        self.layout().filter(|layout| layout.targets == self.names() && layout.targets.len() == 1)?.classes
    }

    pub(crate) fn is_named(&self) -> bool {
        self.named
    }

    /// The line of the file on which a row begins, or the row's own index if there is no file.
    pub fn line(&self, row: usize) -> usize {
        self.origin.as_ref().map_or(row, |origin| origin.lines[row])
    }

    pub(crate) fn place(&self, row: Option<usize>, column: Option<&Column>) -> Place {
        Place {
            file: self.origin.as_ref().map(|origin| origin.file.clone()),
            row: row.map(|row| self.line(row)),
            column: column.map(|column| column.name.clone()),
        }
    }

    /// The index of the column with this name, or else with this number, counted from 1.
    pub fn find(&self, key: &str) -> Result<usize> {
        let numbered = key.parse().ok().filter(|number| (1..=self.columns.len()).contains(number));
        self.named(key).or_else(|error| numbered.map(|number: usize| number - 1).ok_or(error))
    }

    fn named(&self, name: &str) -> Result<usize> {
        let names = || self.columns.iter().map(|column| column.name.as_str());
        names().position(|own| own == name).ok_or_else(|| {
            let likeness = |own: &str| strsim::jaro_winkler(&own.to_lowercase(), &name.to_lowercase());
            let nearest = names().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            let remedy = match nearest.filter(|nearest| likeness(nearest) > 0.85) {
                Some(nearest) => format!("did you mean {nearest:?}?"),
                None => {
                    let shown: Vec<_> = names().take(12).map(|own| format!("{own:?}")).collect();
                    format!(
                        "the columns are {}{}",
                        shown.join(", "),
                        if names().count() > 12 { ", …" } else { "" }
                    )
                }
            };
            self.place(None, None).error(format!("there is no column {name:?}; {remedy}"))
        })
    }

    /// The columns at these indices.
    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let columns = indices.into_iter().map(|index| self.columns[index].clone()).collect();
        Self { columns, origin: self.origin.clone(), ..*self }
    }

    /// The columns with these names, in this order. An array's columns are taken as they stand.
    pub(crate) fn matching(&self, names: &[&str]) -> Result<Self> {
        if self.named {
            return Ok(self.select(names.iter().map(|name| self.named(name)).collect::<Result<Vec<_>>>()?));
        }
        if self.columns.len() != names.len() {
            let (found, needed) = (self.columns.len(), names.len());
            let problem = format!(
                "the array has {found} columns and the model needs {needed}; give those it was trained on"
            );
            return Err(Place::default().error(problem));
        }
        Ok(self.clone())
    }

    /// The inputs and targets that a pattern file declares.
    pub fn with_own_targets(&self) -> Result<Dataset<'a>> {
        let unsaid = || Error::option("target", "only a pattern file says what to predict; name a column");
        let targets: Vec<&str> =
            self.layout().ok_or_else(unsaid)?.targets.iter().map(String::as_str).collect();
        let inputs =
            (0..self.columns.len()).filter(|&index| !targets.contains(&&self.columns[index].name[..]));
        Ok(Dataset::new(self.select(inputs), self.matching(&targets)?))
    }

    /// The columns named or numbered by `targets` as targets, and all others as inputs. With none
    /// given, a pattern file has those that it declares.
    pub fn with_targets(&self, targets: &[impl AsRef<str>]) -> Result<Dataset<'a>> {
        if targets.is_empty() {
            return self.with_own_targets();
        }
        let targets = targets.iter().map(|key| self.find(key.as_ref())).collect::<Result<Vec<_>>>()?;
        if let Some(position) =
            (1..targets.len()).find(|&position| targets[..position].contains(&targets[position]))
        {
            let place = self.place(None, Some(&self.columns[targets[position]]));
            return Err(place.error("it is given as a target twice; give it once"));
        }
        let inputs = self.select((0..self.columns.len()).filter(|index| !targets.contains(index)));
        Ok(Dataset::new(inputs, self.select(targets)))
    }
}

/// Rows to learn from or to test on.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    /// What the network is given.
    pub inputs: Table<'a>,
    /// What it should answer: columns of numbers, or one column of classes. Gaps are allowed.
    pub targets: Table<'a>,
    /// How much each row counts. A weight of 2 is the row listed twice; 0 leaves it out.
    pub weights: Option<Column<'a>>,
}

impl<'a> Dataset<'a> {
    /// Rows that all count equally.
    pub fn new(inputs: impl Into<Table<'a>>, targets: impl Into<Table<'a>>) -> Self {
        Self { inputs: inputs.into(), targets: targets.into(), weights: None }
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights.number(row))
    }

    pub(crate) fn read_weights(&self, rows: &TileRows, out: &mut [f64]) {
        match &self.weights {
            Some(weights) => weights.read(rows, out),
            None => out.fill(1.0),
        }
    }
}
