//! A column that grows cell by cell.

use std::sync::Arc;

use super::column::{Column, ColumnType};
use super::spelling::Spelling;
use super::targets::MAX_CLASSES;
use super::texts::{Interner, Meaning};
use super::{Cell, Decimal};

/// The largest size up to which a double holds every whole number.
const EXACT_INTEGERS: u128 = 1 << 53;

#[derive(Default)]
pub(crate) struct ColumnBuilder {
    pub column_type: ColumnType,
    pub spelling: Spelling,
    /// Keep the text of every number, because the column is to be copied out as it was written.
    pub is_verbatim: bool,
    numbers: Vec<f64>,
    interner: Interner,
    /// How many numbers have had a spelling of their own.
    spellings: usize,
}

impl ColumnBuilder {
    pub fn new(column_type: ColumnType, spelling: Spelling) -> Self {
        Self { column_type, spelling, ..Self::default() }
    }

    pub fn rows(&self) -> usize {
        self.numbers.len()
    }

    /// Adds a number with no text to keep; NaN is a missing value.
    #[inline(always)]
    pub fn push_number(&mut self, number: f64) {
        self.numbers.push(number);
    }

    pub fn push_missing(&mut self) {
        self.numbers.push(f64::NAN);
    }

    pub fn push_integer(&mut self, integer: i128) {
        if integer.unsigned_abs() <= EXACT_INTEGERS || self.has_too_many_spellings() {
            self.push_number(integer as f64);
        } else {
            self.push_text(&integer.to_string(), || Meaning::Number(integer as f64));
        }
    }

    pub fn push_truth(&mut self, truth: bool) {
        self.push_text(if truth { "True" } else { "False" }, || Meaning::Truth(truth));
    }

    /// Adds a cell of a source that knows it to be text.
    pub fn push_label(&mut self, text: &str) {
        match text.trim() {
            "" => self.push_missing(),
            text => self.push_text(text, || Meaning::of(Cell::parse(text, Decimal::Point), text)),
        }
    }

    /// Adds a cell as text, whatever it looks like.
    pub fn push_verbatim(&mut self, text: &str) {
        self.push_text(text, || Meaning::Text);
    }

    /// Adds a cell that was parsed from `text`.
    #[inline]
    pub fn push_parsed(&mut self, cell: Cell, text: &str) {
        let text = text.trim();
        match cell {
            Cell::Number(number) if self.can_forget(text.as_bytes()) => self.push_number(number),
            _ if text.is_empty() => self.push_missing(),
            _ => self.push_text(text, || Meaning::of(cell, text)),
        }
    }

    /// Keeps the text from which the last number was parsed.
    pub fn spell_last(&mut self, text: &[u8]) {
        if let Some(number) = self.numbers.pop()
            && let Ok(text) = str::from_utf8(text)
        {
            self.push_text(text, || Meaning::of(number.into(), text));
        }
    }

    /// Whether a number that is written so can be added without its text.
    #[inline(always)]
    pub fn can_forget(&self, text: &[u8]) -> bool {
        if self.is_verbatim {
            return false;
        }
        self.spelling.implies(text) || (self.has_too_many_spellings() && !text.ends_with(b"%"))
    }

    /// With more spellings than any column of labels may have, the column is one of numbers.
    fn has_too_many_spellings(&self) -> bool {
        self.spellings > MAX_CLASSES && self.column_type != ColumnType::Text && !self.is_verbatim
    }

    fn intern(&mut self, text: &str, meaning: impl FnOnce() -> Meaning) -> u32 {
        self.interner.index(text, || {
            let meaning = meaning();
            self.spellings += usize::from(matches!(meaning, Meaning::Number(_)));
            meaning
        })
    }

    fn push_text(&mut self, text: &str, meaning: impl FnOnce() -> Meaning) {
        let index = self.intern(text, meaning);
        let texts = &mut self.interner.texts;
        texts.cells.push((self.numbers.len() as u32, index));
        self.numbers.push(texts.distinct[index as usize].meaning.number());
    }

    /// Makes room for `rows` more; false if the system has none to give.
    pub fn try_reserve(&mut self, rows: usize) -> bool {
        self.numbers.try_reserve(rows).is_ok()
    }

    /// Adds the cells of another column with the same spelling.
    pub fn append(&mut self, other: &Self) {
        if other.has_too_many_spellings() {
            self.spellings = self.spellings.max(other.spellings);
        }
        let texts = &other.interner.texts;
        let indices: Vec<u32> =
            texts.distinct.iter().map(|text| self.intern(&text.written, || text.meaning)).collect();
        let offset = self.numbers.len() as u32;
        let moved = texts.cells.iter().map(|&(row, index)| (offset + row, indices[index as usize]));
        self.interner.texts.cells.extend(moved);
        self.numbers.extend_from_slice(&other.numbers);
    }

    /// Empties it, to be filled with more rows for `whole`. It keeps its room.
    pub fn clear_for(&mut self, whole: &Self) {
        self.numbers.clear();
        self.interner = Interner::default();
        self.spellings = if whole.has_too_many_spellings() { whole.spellings } else { 0 };
    }

    pub fn finish(self, name: impl Into<String>) -> Column<'static> {
        let has_lost_spellings = self.has_too_many_spellings();
        let mut texts = self.interner.texts;
        if has_lost_spellings {
            // Equal numbers must be equal cells, whether they came before the limit or after it.
            texts.retain(|text| !matches!(text.meaning, Meaning::Number(_)));
        }
        let mut column = Column::numbers(name, self.numbers);
        column.texts = if texts.cells.is_empty() { None } else { Some(Arc::new(texts)) };
        column.column_type = self.column_type;
        column.spelling = self.spelling;
        column
    }
}
