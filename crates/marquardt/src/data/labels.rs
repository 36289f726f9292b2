//! The labels of a category or of classes: which a column has, and which of them a cell stands for.
//!
//! A label is the text that was written. Labels that are all plain numbers, or true and false, are found by
//! their value as well, since each program spells those in its own way. Any others are *exact*.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::cell::{is_missing_word, truth};
use super::column::ColumnType;
use super::spelling::is_code;
use super::{Column, Decimal};
use crate::text::unescaped_formula;

/// The number that a label stands for, if any.
pub(crate) fn value_of(label: &str) -> Option<f64> {
    let number = Decimal::number_with_either(label).or(truth(label).map(f64::from));
    // Adding zero makes one value of −0 and 0.
    number.map(|value| value + 0.0)
}

/// True and false as any program writes them, digits included.
fn truth_of(label: &str) -> Option<bool> {
    match label {
        "0" => Some(false),
        "1" => Some(true),
        _ => truth(label),
    }
}

struct Label {
    /// NaN if it is no number, which sorts after every number.
    value: f64,
    text: String,
}

/// The labels in a column, numbers first and each kind in order, and whether they are exact.
/// `firsts` has one row for each distinct cell.
pub(super) fn learn(column: &Column, firsts: &[usize]) -> (Vec<String>, bool) {
    let is_text = column.column_type == ColumnType::Text;
    let mut labels = Vec::new();
    let mut truths = HashSet::new();
    let mut values = HashSet::new();
    let mut exact = is_text;
    for &row in firsts {
        let Some(label) = column.label(row) else { continue };
        let number = column.number(row);
        let has_value = !is_text && !number.is_nan();
        // "TRUE", "true" and "1" are one label.
        if has_value
            && let Some(truth) = truth_of(&label)
            && !truths.insert(truth)
        {
            continue;
        }
        let value = value_of(&label);
        let is_plain = value.is_some_and(|value| {
            let is_same = value == number || (column.spelling.is_single && value as f32 == number as f32);
            is_same && values.insert(value.to_bits())
        });
        let is_written_as_code = column.text_at(row).is_some() && is_code(&label);
        exact |= !is_plain || label.ends_with('%') || is_written_as_code;
        labels.push(Label { value: value.unwrap_or(f64::NAN), text: label.into_owned() });
    }
    labels.sort_by(|a, b| a.value.total_cmp(&b.value).then_with(|| a.text.cmp(&b.text)));
    labels.dedup_by(|a, b| a.text == b.text);
    (labels.into_iter().map(|label| label.text).collect(), exact)
}

/// What a cell is to a set of labels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Match {
    Label(usize),
    Missing,
    Unseen,
}

/// Finds the label that a cell stands for.
pub(crate) struct LabelIndex<'l> {
    by_text: HashMap<&'l str, usize>,
    /// `None` for a value that several labels have.
    by_value: HashMap<u64, Option<usize>>,
    by_truth: HashMap<bool, usize>,
    exact: bool,
}

impl<'l> LabelIndex<'l> {
    pub fn new(labels: &'l [String], exact: bool) -> Self {
        let mut index =
            Self { by_text: HashMap::new(), by_value: HashMap::new(), by_truth: HashMap::new(), exact };
        for (place, label) in labels.iter().enumerate() {
            index.by_text.insert(label, place);
            index.by_text.entry(label.trim()).or_insert(place);
            if let Some(value) = value_of(label) {
                let entry = index.by_value.entry(value.to_bits());
                entry.and_modify(|shared| *shared = None).or_insert(Some(place));
            }
            if let Some(truth) = truth_of(label) {
                index.by_truth.entry(truth).or_insert(place);
            }
        }
        index
    }

    /// The label that is written so, or that has the same value.
    pub fn find_text(&self, text: &str) -> Option<usize> {
        let composed: String = text.nfc().collect();
        let value = if self.exact { None } else { value_of(text) };
        self.find(&composed, value)
    }

    fn find(&self, text: &str, value: Option<f64>) -> Option<usize> {
        let by_text = self.by_text.get(text).or_else(|| self.by_text.get(unescaped_formula(text)));
        let by_value = || *self.by_value.get(&(value? + 0.0).to_bits())?;
        let by_truth = || self.by_truth.get(&truth_of(text)?).copied();
        by_text.copied().or_else(by_value).or_else(by_truth)
    }

    pub fn find_cell(&self, column: &Column, row: usize) -> Match {
        let Some(text) = column.label(row) else { return Match::Missing };
        // A true number has no spelling, so even an exact label can only be found by its value.
        let is_true_number = column.column_type == ColumnType::Values && column.text_at(row).is_none();
        let number = column.number(row);
        let value = if self.exact && !is_true_number {
            None
        } else if number.is_nan() || column.spelling.is_single {
            value_of(&text)
        } else {
            Some(number)
        };
        // A model of format 1 has the labels of single precision in full.
        let widened = || if value.is_some() { self.find(&text, Some(number)) } else { None };
        match self.find(&text, value).or_else(widened) {
            Some(label) => Match::Label(label),
            None if is_missing_word(&text) => Match::Missing,
            None => Match::Unseen,
        }
    }
}
