//! What a model predicts: quantities or classes.

use super::cell::{is_missing_word, is_number_with_units};
use super::infer::{hardly_repeats, is_numeric};
use super::spelling::is_code;
use super::{Column, ColumnType, LabelIndex, Match, NumericColumn, Sentinels, Table, labels};
use crate::error::{Error, Result};
use crate::message::{Message, Remedy};
use crate::named::named_enum;
use crate::text::quoted;
use crate::tiles::Rows;

/// Up to this many repeating whole numbers could be classes as well as quantities.
const AMBIGUOUS_LEVELS: usize = 20;
/// More classes than this are taken for a mistake, such as identifiers given as the target.
pub(crate) const MAX_CLASSES: usize = 10_000;

named_enum! {
    /// The kind of answer that a model gives.
    pub enum Task for "task" {
        /// Numbers.
        Regress = "regress",
        /// One of several classes.
        Classify = "classify",
    }
}

named_enum! {
    /// How a network's outputs stand for classes.
    #[derive(Default)]
    pub enum Coding for "class_coding" {
        /// Softmax logits, or for two classes the log-odds of the second.
        #[default]
        Logits = "logits",
        /// Tio's: one output, with the classes at even levels from 0.2 to 0.8.
        OneOutput = "one-output",
        /// Barnard and Cole's: an output for each class, to be above 0.7 for its own and else below 0.3.
        Cutoff = "cutoff",
    }
}

/// A column of classes.
#[derive(Clone, Debug, PartialEq)]
pub struct Classes {
    /// The column's name.
    pub name: String,
    /// Two or more labels, sorted as numbers if they are numbers, or else as text.
    pub labels: Vec<String>,
    /// Whether the labels were given as numbers, or as true and false.
    pub numeric: bool,
    /// Whether a label must be written just so. If not, a number may be spelled in any way.
    pub exact: bool,
    /// How the network's outputs stand for them.
    pub coding: Coding,
}

impl Classes {
    pub(super) fn learn(table: &Table, rows: &Rows) -> Result<Self> {
        let [column] = table.columns() else {
            return Err(table
                .place(None, None)
                .error("classes need a single target column; train a model for each"));
        };
        let place = table.place(None, Some(column));
        let (mut labels, exact) = match table.declared_classes() {
            Some(count) => ((1..=count).map(|class| class.to_string()).collect(), false),
            None => {
                let too_many =
                    format!("it has over {MAX_CLASSES} classes; if these are quantities, regress them");
                let firsts =
                    column.distinct(rows, MAX_CLASSES).ok_or_else(|| place.clone().error(too_many))?;
                labels::learn(column, &firsts)
            }
        };
        if exact {
            // As scikit-learn orders classes, so that exports list them as `classes_` does.
            labels.sort();
        }
        if !column.has_words()
            && let Some(error) = table.first_infinity(rows)
        {
            return Err(error);
        }
        if let [only] = &labels[..] {
            return Err(place.error(format!("it has only one class, {}; add rows of another", quoted(only))));
        }
        Ok(Self { name: column.name.clone(), labels, numeric: !exact, exact, coding: Coding::default() })
    }

    /// The index of the class that a text stands for.
    pub fn find(&self, label: &str) -> Option<usize> {
        self.index().find_text(label)
    }

    /// The same for many texts at once.
    pub fn find_all(&self, labels: &[String]) -> Vec<Option<usize>> {
        let index = self.index();
        labels.iter().map(|label| index.find_text(label)).collect()
    }

    /// The number that each label stands for, with 1 and 0 for true and false, and NaN for a word.
    pub fn values(&self) -> Vec<f64> {
        self.labels.iter().map(|label| labels::value_of(label).unwrap_or(f64::NAN)).collect()
    }

    pub(crate) fn index(&self) -> LabelIndex<'_> {
        LabelIndex::new(&self.labels, self.exact)
    }

    /// The column with its words for a missing value marked as missing, except those that name a class.
    pub(super) fn marking_missing_in<'a>(&self, column: &Column<'a>) -> Column<'a> {
        let index = self.index();
        let texts = column.texts().iter().map(|text| text.written.clone());
        let (classes, missing): (Vec<_>, Vec<_>) =
            texts.filter(|text| is_missing_word(text)).partition(|text| index.find_text(text).is_some());
        let column = column.without(&Sentinels::new(&missing));
        if classes.is_empty() { column } else { column.keeping_all_words() }
    }

    /// The table's one column, with each class's number in place of its label.
    pub(crate) fn numbers<'a>(&self, table: &Table<'a>, rows: &Rows) -> Result<Table<'a>> {
        let column = &table.columns()[0];
        let index = self.index();
        let numbers = column.numbered(rows, |row| match index.find_cell(column, row) {
            Match::Label(class) => Ok(class as f64),
            Match::Missing | Match::Unseen => Err(table.place(Some(row), Some(column)).error(format!(
                "the model has no class {}; train afresh on rows that include it",
                quoted(&column.label(row).unwrap_or_default())
            ))),
        })?;
        Ok(table.with_columns(vec![numbers]))
    }
}

/// What a model predicts.
#[derive(Clone, Debug, PartialEq)]
pub enum Targets {
    /// A number for each of these columns.
    Quantities(Vec<NumericColumn>),
    /// A probability for each class.
    Classes(Classes),
}

impl Targets {
    /// The kind of answer that they are.
    pub fn task(&self) -> Task {
        if let Self::Classes(_) = self { Task::Classify } else { Task::Regress }
    }

    /// The quantities; none for classes.
    pub fn quantities(&self) -> &[NumericColumn] {
        if let Self::Quantities(quantities) = self { quantities } else { &[] }
    }

    /// The classes' labels; none for quantities.
    pub fn labels(&self) -> &[String] {
        if let Self::Classes(classes) = self { &classes.labels } else { &[] }
    }

    /// The target columns' names.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Quantities(quantities) => quantities.iter().map(|numeric| numeric.name.as_str()).collect(),
            Self::Classes(classes) => vec![&classes.name],
        }
    }

    /// Columns of a prediction: one for each quantity or class.
    pub fn width(&self) -> usize {
        match self {
            Self::Quantities(quantities) => quantities.len(),
            Self::Classes(classes) => classes.labels.len(),
        }
    }
}

/// The task that a target suggests.
pub(super) fn infer_task(targets: &Table, rows: &Rows) -> Result<Task> {
    let [column] = targets.columns() else { return Ok(Task::Regress) };
    if targets.declared_classes().is_some() {
        return Ok(Task::Classify);
    }
    let values = column.without_texts().distinct(rows, AMBIGUOUS_LEVELS);
    let count = values.as_ref().map_or(usize::MAX, Vec::len);
    if column.has_words() || column.column_type == ColumnType::Text {
        // Numbers with a few stray words, or with units, are quantities with faults, which regression names.
        let has_units = column.words().count() > AMBIGUOUS_LEVELS && column.words().all(is_number_with_units);
        if has_units || (count > 2 && is_numeric(column, rows)) {
            return Ok(Task::Regress);
        }
        refuse_unrepeated(targets, column, rows)?;
        return Ok(Task::Classify);
    }
    let is_whole = |&row: &usize| column.number(row).fract() == 0.0;
    let spellings = column.distinct(rows, AMBIGUOUS_LEVELS).map(|firsts| labels::learn(column, &firsts).0);
    let has_codes = spellings
        .as_ref()
        .is_some_and(|labels| labels.len() > count || labels.iter().any(|label| is_code(label)));
    let could_be_classes =
        has_codes || (count > 2 && values.is_some_and(|firsts| firsts.iter().all(is_whole)));
    match spellings {
        Some(labels) if labels.len() == 2 && count == 2 => Ok(Task::Classify),
        Some(labels) if could_be_classes && rows.count() >= 2 * labels.len() => {
            let kind = if has_codes { "codes" } else { "whole numbers" };
            let found = format!("column {:?} holds {} {kind}", column.name, labels.len());
            Err(Error::option(
                "task",
                found + ", which could be classes or quantities; choose classify or regress",
            ))
        }
        _ => Ok(Task::Regress),
    }
}

/// Text that hardly repeats is no classes, but vectors, complex numbers, dates or names.
fn refuse_unrepeated(table: &Table, column: &Column, rows: &Rows) -> Result<()> {
    let distinct = column.distinct(rows, usize::MAX).map_or(0, |firsts| firsts.len());
    if !hardly_repeats(distinct, rows.count()) {
        return Ok(());
    }
    let found = format!(
        "{} is not a number, and {distinct} different cells in {} rows are too many for classes; write one \
         plain number in each cell, or if these are classes, ",
        quoted(&column.label(rows.get(0)).unwrap_or_default()),
        rows.count()
    );
    Err(table.place(Some(rows.get(0)), Some(column)).error(Message::from(found) + Remedy::Classify))
}
