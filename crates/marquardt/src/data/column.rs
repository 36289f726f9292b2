//! A named column of cells. Numbers in arrays are borrowed, never copied.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ndarray::{ArcArray1, ArrayView1, ShapeBuilder, s};

use super::missing::Sentinels;
use super::spelling::Spelling;
use super::texts::{Meaning, Text, Texts};
use super::{Cell, ColumnBuilder, Decimal};
use crate::error::Result;
use crate::simd::TILE_ROWS;
use crate::tiles::{Rows, TileRows};

/// `ArrayView1`, spelled out: under that alias a longer borrow cannot stand in for a shorter one.
type View<'a, A> = ndarray::ArrayBase<ndarray::ViewRepr<&'a A>, ndarray::Ix1, A>;

#[derive(Clone, Debug)]
enum Numbers<'a> {
    Owned(ArcArray1<f64>),
    Doubles(View<'a, f64>),
    Singles(View<'a, f32>),
}

/// What a column's source says of its cells.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum ColumnType {
    /// Nothing: it is from a text file, where only their looks tell numbers from labels.
    Untyped,
    /// Its numbers are numbers.
    #[default]
    Values,
    /// They are text, even those that look like numbers or missing values.
    Text,
    /// They are of a type that no model takes, such as lists, and were not read.
    Unreadable,
}

/// Which of the words for a missing value are names in a column.
#[derive(Clone, Copy, Debug, PartialEq)]
enum MissingWordsAsNames {
    None,
    /// `NA` and its like.
    Likely,
    All,
}

/// A named column of numbers, text and missing values. Clones share the cells.
#[derive(Clone, Debug)]
pub struct Column<'a> {
    /// Its name.
    pub name: String,
    /// NaN for a missing value or text.
    numbers: Numbers<'a>,
    pub(super) texts: Option<Arc<Texts>>,
    pub(crate) column_type: ColumnType,
    /// How the numbers that have no text were written.
    pub(crate) spelling: Spelling,
    names: MissingWordsAsNames,
}

impl<'a> Column<'a> {
    fn new(name: impl Into<String>, numbers: Numbers<'a>) -> Self {
        let spelling = Spelling { is_single: matches!(numbers, Numbers::Singles(_)), ..Spelling::default() };
        let column_type = ColumnType::Values;
        Self {
            name: name.into(),
            numbers,
            texts: None,
            column_type,
            spelling,
            names: MissingWordsAsNames::None,
        }
    }

    /// A column that owns its numbers. NaN is a missing value.
    pub fn numbers(name: impl Into<String>, numbers: Vec<f64>) -> Self {
        Self::new(name, Numbers::Owned(numbers.into()))
    }

    /// A column that borrows its numbers.
    pub fn view(name: impl Into<String>, numbers: ArrayView1<'a, f64>) -> Self {
        Self::new(name, Numbers::Doubles(numbers))
    }

    /// A column that borrows numbers of single precision.
    pub fn singles(name: impl Into<String>, numbers: ArrayView1<'a, f32>) -> Self {
        Self::new(name, Numbers::Singles(numbers))
    }

    /// A column of missing values, which takes no memory.
    pub(crate) fn blank(name: impl Into<String>, rows: usize) -> Self {
        let missing = ArrayView1::from_shape((rows,).strides((0,)), &[f64::NAN]);
        Self::view(name, missing.expect("every row is the one element"))
    }

    /// A column of text that is read as a file's would be: as numbers, text and missing values.
    pub fn text<S: AsRef<str>>(name: impl Into<String>, cells: impl IntoIterator<Item = S>) -> Self {
        let mut builder = ColumnBuilder::new(ColumnType::Untyped, Spelling::default());
        for cell in cells {
            builder.push_parsed(Cell::parse(cell.as_ref(), Decimal::Point), cell.as_ref());
        }
        builder.finish(name)
    }

    /// A column of labels, which stay text even if they look like numbers. An empty one is missing.
    pub fn labels<S: AsRef<str>>(name: impl Into<String>, cells: impl IntoIterator<Item = S>) -> Self {
        let mut builder = ColumnBuilder::new(ColumnType::Text, Spelling::default());
        for cell in cells {
            builder.push_label(cell.as_ref());
        }
        builder.finish(name)
    }

    /// A column of these cells, just as they are.
    pub fn of_cells<'c>(name: impl Into<String>, cells: impl IntoIterator<Item = Cell<'c>>) -> Self {
        let mut builder = ColumnBuilder::default();
        for cell in cells {
            match cell {
                Cell::Missing => builder.push_missing(),
                Cell::Number(number) => builder.push_number(number),
                Cell::Text(text) => builder.push_verbatim(text),
            }
        }
        builder.finish(name)
    }

    /// How many cells it has.
    pub fn rows(&self) -> usize {
        match &self.numbers {
            Numbers::Owned(numbers) => numbers.len(),
            Numbers::Doubles(numbers) => numbers.len(),
            Numbers::Singles(numbers) => numbers.len(),
        }
    }

    /// The cell in a row. True and false are 1 and 0.
    pub fn cell(&self, row: usize) -> Cell<'_> {
        match Cell::from(self.number(row)) {
            Cell::Missing => match self.text_at(row) {
                Some(text) if self.is_text(text) => Cell::Text(&text.written),
                _ => Cell::Missing,
            },
            number => number,
        }
    }

    /// The cell in a row as it was written, which is its name as a class or a category; `None` if it is empty.
    pub fn label(&self, row: usize) -> Option<Cow<'_, str>> {
        match self.text_at(row) {
            Some(text) => Some(Cow::Borrowed(&text.written)),
            None if self.number(row).is_nan() => None,
            None => Some(Cow::Owned(self.spelling.write(self.number(row)))),
        }
    }

    /// The distinct texts among its cells.
    pub(super) fn texts(&self) -> &[Text] {
        self.texts.as_ref().map_or(&[], |texts| &texts.distinct)
    }

    /// The place of a row's text among [`Column::texts`].
    pub(super) fn text_index(&self, row: usize) -> Option<usize> {
        self.texts.as_ref()?.index(row)
    }

    pub(super) fn text_at(&self, row: usize) -> Option<&Text> {
        self.text_index(row).map(|index| &self.texts()[index])
    }

    /// Whether one of its texts is neither a number nor a missing value.
    pub(super) fn is_text(&self, text: &Text) -> bool {
        match text.meaning {
            Meaning::Text => true,
            Meaning::Missing => {
                self.column_type == ColumnType::Text || self.names == MissingWordsAsNames::All
            }
            Meaning::MissingOrName => {
                self.column_type == ColumnType::Text || self.names != MissingWordsAsNames::None
            }
            Meaning::Number(_) | Meaning::Percentage(_) | Meaning::Truth(_) => false,
        }
    }

    /// Its distinct texts that are neither numbers nor missing values.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        self.texts().iter().filter(|text| self.is_text(text)).map(|text| text.written.as_str())
    }

    pub(crate) fn has_words(&self) -> bool {
        self.words().next().is_some()
    }

    /// The number in a cell; NaN for a missing value or text.
    pub(crate) fn number(&self, row: usize) -> f64 {
        match &self.numbers {
            Numbers::Owned(numbers) => numbers[row],
            Numbers::Doubles(numbers) => numbers[row],
            Numbers::Singles(numbers) => numbers[row].into(),
        }
    }

    /// [`Column::number`] for many rows.
    pub(crate) fn read(&self, rows: &TileRows, out: &mut [f64]) {
        match &self.numbers {
            Numbers::Owned(numbers) => gather(numbers.view(), rows, out),
            Numbers::Doubles(numbers) => gather(numbers.view(), rows, out),
            Numbers::Singles(numbers) => gather(numbers.view(), rows, out),
        }
    }

    /// Bits that are the same for cells that were written alike; `None` for an empty cell.
    fn written_key(&self, row: usize) -> Option<u64> {
        match self.text_index(row) {
            // A text takes the bits of a NaN, which no number has.
            Some(index) => Some(f64::NAN.to_bits() + index as u64),
            None if self.number(row).is_nan() => None,
            // Adding zero makes one value of −0 and 0.
            None => Some((self.number(row) + 0.0).to_bits()),
        }
    }

    /// The same, but `None` for any missing value.
    pub(crate) fn key(&self, row: usize) -> Option<u64> {
        if self.cell(row) == Cell::Missing { None } else { self.written_key(row) }
    }

    /// Whether every cell holds a number.
    pub(crate) fn is_complete(&self) -> bool {
        !self.any_number(f64::is_nan)
    }

    fn any_number(&self, test: impl Fn(f64) -> bool) -> bool {
        let rows = Rows::All(self.rows());
        let mut buffer = [0.0; TILE_ROWS];
        (0..rows.tile_count()).any(|index| {
            let numbers = &mut buffer[..rows.span(index).len()];
            self.read(&rows.tile(index), numbers);
            // With no early exit, the loop can be vectorized.
            numbers.iter().fold(false, |found, &number| found | test(number))
        })
    }

    /// The first of `rows` with each distinct cell; `None` if there are over `limit`.
    pub(crate) fn distinct(&self, rows: &Rows, limit: usize) -> Option<Vec<usize>> {
        let mut seen = HashSet::new();
        let mut firsts = Vec::new();
        for row in rows.iter() {
            let Some(key) = self.key(row) else { continue };
            if seen.insert(key) {
                firsts.push(row);
            }
            if firsts.len() > limit {
                return None;
            }
        }
        Some(firsts)
    }

    /// A column with the number that `find` gives for each cell of `rows` that is not empty, and missing values
    /// elsewhere. `find` is given only the first row that has each label.
    pub(crate) fn numbered(
        &self,
        rows: &Rows,
        mut find: impl FnMut(usize) -> Result<f64>,
    ) -> Result<Column<'static>> {
        let mut numbers = vec![f64::NAN; self.rows()];
        let mut known = HashMap::new();
        for row in rows.iter() {
            let Some(key) = self.written_key(row) else { continue };
            numbers[row] = match known.get(&key) {
                Some(&number) => number,
                None => *known.entry(key).or_insert(find(row)?),
            };
        }
        Ok(Column::numbers(&self.name, numbers))
    }

    /// The same with empty cells in place of the sentinels.
    pub(super) fn without(&self, sentinels: &Sentinels) -> Self {
        if sentinels.is_empty() {
            return self.clone();
        }
        let is_sentinel_number = |number| sentinels.has_number(number, self.spelling.is_single);
        let is_sentinel_text = |text: &Text| sentinels.has_text(text);
        let has_sentinels = self.texts().iter().any(is_sentinel_text) || self.any_number(is_sentinel_number);
        if !has_sentinels {
            return self.clone();
        }
        let text_is_sentinel: Vec<bool> = self.texts().iter().map(is_sentinel_text).collect();
        let number = |row| {
            let is_missing = match self.text_index(row) {
                Some(index) => text_is_sentinel[index],
                None => is_sentinel_number(self.number(row)),
            };
            if is_missing { f64::NAN } else { self.number(row) }
        };
        let numbers = Numbers::Owned((0..self.rows()).map(number).collect());
        let mut column = Self { numbers, ..self.clone() };
        if let Some(texts) = &mut column.texts {
            Arc::make_mut(texts).retain(|text| !is_sentinel_text(text));
        }
        column
    }

    /// Its cells in these `rows`, which may repeat.
    pub(super) fn at_rows(&self, rows: &[usize]) -> Self {
        let numbers = Numbers::Owned(rows.iter().map(|&row| self.number(row)).collect());
        let mut column = Self { numbers, ..self.clone() };
        if let Some(texts) = &mut column.texts {
            let cell = |(place, &row): (usize, &usize)| Some((place as u32, self.text_index(row)? as u32));
            Arc::make_mut(texts).cells = rows.iter().enumerate().filter_map(cell).collect();
        }
        column
    }

    /// The same with `NA` and its like as names.
    pub(super) fn keeping_names(&self) -> Self {
        Self { names: MissingWordsAsNames::Likely, ..self.clone() }
    }

    /// The same with no missing values but its empty cells.
    pub(super) fn keeping_all_words(&self) -> Self {
        Self { names: MissingWordsAsNames::All, ..self.clone() }
    }

    /// Its numbers alone, with missing values in place of its text.
    pub(crate) fn without_texts(&self) -> Self {
        Self { texts: None, column_type: ColumnType::Values, ..self.clone() }
    }
}

fn gather<A: Copy + Into<f64>>(cells: ArrayView1<A>, rows: &TileRows, out: &mut [f64]) {
    match rows {
        TileRows::Run(run) => {
            // `Zip` picks a contiguous loop where the strides allow one, which an iterator would not.
            ndarray::Zip::from(out)
                .and(cells.slice(s![run.clone()]))
                .for_each(|out, &cell| *out = cell.into());
        }
        TileRows::Listed(rows) => {
            for (out, &row) in out.iter_mut().zip(*rows) {
                *out = cells[row].into();
            }
        }
    }
}
