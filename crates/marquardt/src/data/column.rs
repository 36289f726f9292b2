//! A named column of cells. Numbers in arrays are borrowed, never copied.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroU32;
use std::sync::Arc;

use ndarray::{ArcArray1, ArrayView1, s};
use unicode_normalization::UnicodeNormalization;

use super::{Cell, Decimal};
use crate::Result;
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

/// The cells that hold text.
#[derive(Debug, Default)]
struct Words {
    distinct: Vec<String>,
    /// For each row up to the last with a word, that word's place among the distinct ones, from 1.
    codes: Vec<Option<NonZeroU32>>,
}

/// A named column of numbers, words and gaps. Clones share the cells.
#[derive(Clone, Debug)]
pub struct Column<'a> {
    /// Its name.
    pub name: String,
    /// NaN for a gap or a word.
    numbers: Numbers<'a>,
    words: Option<Arc<Words>>,
}

impl<'a> Column<'a> {
    /// A column that owns its numbers. NaN is a gap.
    pub fn numbers(name: impl Into<String>, numbers: Vec<f64>) -> Self {
        Self { name: name.into(), numbers: Numbers::Owned(numbers.into()), words: None }
    }

    /// A column that borrows its numbers.
    pub fn view(name: impl Into<String>, numbers: ArrayView1<'a, f64>) -> Self {
        Self { name: name.into(), numbers: Numbers::Doubles(numbers), words: None }
    }

    pub(super) fn singles(name: String, numbers: ArrayView1<'a, f32>) -> Self {
        Self { name, numbers: Numbers::Singles(numbers), words: None }
    }

    /// A column of text that is read as a file's would be: as numbers, words and gaps.
    pub fn text<S: AsRef<str>>(name: impl Into<String>, cells: impl IntoIterator<Item = S>) -> Self {
        let mut builder = ColumnBuilder::default();
        cells.into_iter().for_each(|cell| builder.push(Cell::parse(cell.as_ref(), Decimal::Point)));
        builder.finish(name.into())
    }

    /// A column of these cells, just as they are.
    pub fn of_cells<'c>(name: impl Into<String>, cells: impl IntoIterator<Item = Cell<'c>>) -> Self {
        let mut builder = ColumnBuilder::default();
        cells.into_iter().for_each(|cell| builder.push(cell));
        builder.finish(name.into())
    }

    /// How many cells it has.
    pub fn rows(&self) -> usize {
        match &self.numbers {
            Numbers::Owned(numbers) => numbers.len(),
            Numbers::Doubles(numbers) => numbers.len(),
            Numbers::Singles(numbers) => numbers.len(),
        }
    }

    /// The cell in a row.
    pub fn cell(&self, row: usize) -> Cell<'_> {
        self.code(row).map_or_else(|| self.number(row).into(), |code| Cell::Word(&self.words()[code]))
    }

    /// The distinct words among its cells.
    pub(crate) fn words(&self) -> &[String] {
        self.words.as_ref().map_or(&[], |words| &words.distinct)
    }

    /// The place of a row's word among [`Column::words`].
    pub(crate) fn code(&self, row: usize) -> Option<usize> {
        Some((*self.words.as_ref()?.codes.get(row)?)?.get() as usize - 1)
    }

    /// The number in a cell; NaN for a gap or a word.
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

    /// Bits that are the same for equal cells; `None` for a gap.
    pub(crate) fn key(&self, row: usize) -> Option<u64> {
        // A word takes the bits of a NaN, which no number has.
        let of_word = self.code(row).map(|code| f64::NAN.to_bits() + code as u64);
        of_word.or_else(|| Some(self.number(row) + 0.0).filter(|number| !number.is_nan()).map(f64::to_bits))
    }

    /// Whether every cell holds a number.
    pub(crate) fn is_complete(&self) -> bool {
        let (rows, mut buffer) = (Rows::All(self.rows()), [0.0; TILE_ROWS]);
        (0..rows.tile_count()).all(|index| {
            let numbers = &mut buffer[..rows.span(index).len()];
            self.read(&rows.tile(index), numbers);
            !numbers.iter().fold(false, |gap, number| gap | number.is_nan())
        })
    }

    /// The distinct cells of `rows`, numbers first and each kind in order; `None` if there are over `limit`.
    pub(crate) fn distinct(&self, rows: &Rows, limit: usize) -> Option<Vec<Cell<'_>>> {
        let mut seen = HashSet::new();
        let firsts = rows.iter().filter(|&row| self.key(row).is_some_and(|key| seen.insert(key)));
        let mut cells: Vec<Cell> = firsts.take(limit.saturating_add(1)).map(|row| self.cell(row)).collect();
        cells.sort_by(|a, b| match (a, b) {
            (Cell::Number(a), Cell::Number(b)) => a.total_cmp(b),
            (Cell::Word(a), Cell::Word(b)) => a.cmp(b),
            _ => matches!(a, Cell::Word(_)).cmp(&matches!(b, Cell::Word(_))),
        });
        (cells.len() <= limit).then_some(cells)
    }

    /// A column with the number that `find` gives for each cell of `rows`, and gaps elsewhere. `find` is
    /// asked once for each distinct cell, with the first row that has it.
    pub(crate) fn numbered(
        &self,
        rows: &Rows,
        mut find: impl FnMut(Cell, usize) -> Result<f64>,
    ) -> Result<Column<'static>> {
        let (mut numbers, mut known) = (vec![f64::NAN; self.rows()], HashMap::new());
        for (row, key) in rows.iter().filter_map(|row| Some((row, self.key(row)?))) {
            numbers[row] = match known.get(&key) {
                Some(&number) => number,
                None => *known.entry(key).or_insert(find(self.cell(row), row)?),
            };
        }
        Ok(Column::numbers(&self.name, numbers))
    }

    /// The same with gaps in place of these cells.
    pub(crate) fn without(&self, codes: &[Cell]) -> Self {
        let cells = || (0..self.rows()).map(|row| self.cell(row));
        if codes.is_empty() || !cells().any(|cell| codes.contains(&cell)) {
            return self.clone();
        }
        Self::of_cells(&self.name, cells().map(|cell| if codes.contains(&cell) { Cell::Gap } else { cell }))
    }

    /// The same with gaps in place of its words.
    pub(crate) fn without_words(&self) -> Self {
        Self { words: None, ..self.clone() }
    }
}

fn gather<A: Copy + Into<f64>>(cells: ArrayView1<A>, rows: &TileRows, out: &mut [f64]) {
    match rows {
        TileRows::Run(run) => {
            ndarray::Zip::from(out)
                .and(cells.slice(s![run.clone()]))
                .for_each(|out, &cell| *out = cell.into());
        }
        TileRows::Listed(rows) => out.iter_mut().zip(*rows).for_each(|(out, &row)| *out = cells[row].into()),
    }
}

/// A column that grows cell by cell.
#[derive(Default)]
pub(crate) struct ColumnBuilder {
    numbers: Vec<f64>,
    words: Words,
    known: HashMap<String, NonZeroU32>,
}

impl ColumnBuilder {
    #[inline]
    pub fn push(&mut self, cell: Cell) {
        if let Cell::Word(word) = cell {
            let code = self.code_of(word);
            self.words.codes.resize(self.numbers.len(), None);
            self.words.codes.push(Some(code));
        }
        self.numbers.push(if let Cell::Number(number) = cell { number } else { f64::NAN });
    }

    /// An accented letter may be one character or two; both spellings are one word.
    fn code_of(&mut self, word: &str) -> NonZeroU32 {
        if let Some(&code) = self.known.get(word) {
            return code;
        }
        let composed = if word.is_ascii() { word.to_owned() } else { word.nfc().collect() };
        let code = if composed == word {
            self.words.distinct.push(composed);
            NonZeroU32::MIN.saturating_add(self.words.distinct.len() as u32 - 1)
        } else {
            self.code_of(&composed)
        };
        *self.known.entry(word.to_owned()).or_insert(code)
    }

    pub fn clear(&mut self) {
        self.numbers.clear();
        (self.words, self.known) = Default::default();
    }

    pub fn append(&mut self, other: &Self) {
        if !other.words.codes.is_empty() {
            let own: Vec<_> = other.words.distinct.iter().map(|word| self.code_of(word)).collect();
            let recode = |code: &Option<NonZeroU32>| code.map(|code| own[code.get() as usize - 1]);
            self.words.codes.resize(self.numbers.len(), None);
            self.words.codes.extend(other.words.codes.iter().map(recode));
        }
        self.numbers.extend_from_slice(&other.numbers);
    }

    pub fn finish(self, name: String) -> Column<'static> {
        let words = (!self.words.codes.is_empty()).then(|| Arc::new(self.words));
        Column { words, ..Column::numbers(name, self.numbers) }
    }
}
