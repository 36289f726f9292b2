//! The cells of a column whose text is kept: labels, words for a missing value, and numbers with a spelling of
//! their own.

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::Cell;
use super::cell::{could_be_a_name, truth};

/// What a text stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Meaning {
    Number(f64),
    Percentage(f64),
    Truth(bool),
    Text,
    /// A missing value beyond doubt, such as `#N/A`.
    Missing,
    /// A missing value or a name, such as `NA`.
    MissingOrName,
}

impl Meaning {
    /// `cell` is what `text` was parsed as.
    pub fn of(cell: Cell, text: &str) -> Self {
        match cell {
            Cell::Number(number) if text.ends_with('%') => Self::Percentage(number),
            Cell::Number(number) => Self::Number(number),
            Cell::Text(text) => truth(text).map_or(Self::Text, Self::Truth),
            Cell::Missing if could_be_a_name(text) => Self::MissingOrName,
            Cell::Missing => Self::Missing,
        }
    }

    /// NaN if it is no number.
    pub fn number(self) -> f64 {
        match self {
            Self::Number(number) | Self::Percentage(number) => number,
            Self::Truth(truth) => f64::from(truth),
            Self::Text | Self::Missing | Self::MissingOrName => f64::NAN,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub written: String,
    pub meaning: Meaning,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Texts {
    pub distinct: Vec<Text>,
    /// Each row that has a text, in order, with the index of that among the distinct ones.
    pub cells: Vec<(u32, u32)>,
}

impl Texts {
    /// The index of a row's text.
    pub fn index(&self, row: usize) -> Option<usize> {
        // Only rows without a text can move a row's entry forward, so the search is short if those are few.
        let &(last_row, _) = self.cells.last()?;
        let rows_without_text = last_row as usize + 1 - self.cells.len();
        let start = row.saturating_sub(rows_without_text);
        let end = self.cells.len().min(row + 1);
        let near = self.cells.get(start..end)?;
        let found = near.binary_search_by_key(&row, |&(row, _)| row as usize).ok()?;
        let (_, index) = near[found];
        Some(index as usize)
    }

    /// Drops the texts that fail `keep`. Their rows are left with none.
    pub fn retain(&mut self, keep: impl Fn(&Text) -> bool) {
        let mut new_indices = Vec::new();
        for text in std::mem::take(&mut self.distinct) {
            if keep(&text) {
                new_indices.push(Some(self.distinct.len() as u32));
                self.distinct.push(text);
            } else {
                new_indices.push(None);
            }
        }
        let renumbered = |&(row, index): &(u32, u32)| Some((row, new_indices[index as usize]?));
        self.cells = self.cells.iter().filter_map(renumbered).collect();
    }
}

/// Texts that are being collected.
#[derive(Default)]
pub(super) struct Interner {
    pub texts: Texts,
    indices: HashMap<String, u32>,
}

impl Interner {
    /// The index of a text, which is added if it is new.
    pub fn index(&mut self, written: &str, meaning: impl FnOnce() -> Meaning) -> u32 {
        if let Some(&index) = self.indices.get(written) {
            return index;
        }
        // An accented letter may be one character or two; both spellings are one text.
        let composed = if written.is_ascii() { written.to_owned() } else { written.nfc().collect() };
        let known = if composed == written { None } else { self.indices.get(&composed).copied() };
        let index = known.unwrap_or(self.texts.distinct.len() as u32);
        if known.is_none() {
            if composed != written {
                self.indices.insert(composed.clone(), index);
            }
            self.texts.distinct.push(Text { written: composed, meaning: meaning() });
        }
        self.indices.insert(written.to_owned(), index);
        index
    }
}
