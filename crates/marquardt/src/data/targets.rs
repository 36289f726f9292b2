//! What a model predicts: quantities or classes.

use serde::{Deserialize, Serialize};

use super::cell::is_dressed_number;
use super::understand::is_numeric;
use super::{Cell, Coding, Column, Quantity, Table};
use crate::named::named_enum;
use crate::text::quoted;
use crate::tiles::Rows;
use crate::{Error, Result};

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

/// A column of classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Classes {
    /// The column's name.
    pub name: String,
    /// Two or more labels, sorted as numbers if they are numbers, or else as text.
    pub labels: Vec<String>,
    /// Whether the labels were given as numbers.
    pub numeric: bool,
    /// How the network's outputs stand for them.
    #[serde(default)]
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
        let declared = |count| (1..=count).map(|class| Cell::Number(class as f64)).collect();
        let Some(cells) =
            table.declared_classes().map(declared).or_else(|| column.distinct(rows, MAX_CLASSES))
        else {
            return Err(place
                .error(format!("it has over {MAX_CLASSES} classes; if these are quantities, regress them")));
        };
        if cells.iter().any(|cell| matches!(cell, Cell::Number(number) if number.is_infinite())) {
            table.first_infinity(rows).map_or(Ok(()), Err)?;
        }
        let numeric = cells.iter().all(|cell| matches!(cell, Cell::Number(_)));
        let labels: Vec<String> = cells.into_iter().filter_map(Cell::label).collect();
        if let [only] = &labels[..] {
            return Err(place.error(format!("it has only one class, {}; add rows of another", quoted(only))));
        }
        Ok(Self { name: column.name.clone(), labels, numeric, coding: Coding::default() })
    }

    /// The number of the class that a cell stands for.
    pub(crate) fn find(&self, cell: Cell) -> Option<usize> {
        let label = cell.label()?;
        // A label from an array of text may be spelled as no number of a file is, such as "01".
        let respelled = |own: &String| Cell::parse(own, super::Decimal::Point) == cell;
        self.labels.iter().position(|own| *own == label).or_else(|| self.labels.iter().position(respelled))
    }

    /// The table's one column, with each class's number in place of its label.
    pub(super) fn numbers(&self, table: &Table, rows: &Rows) -> Result<Column<'static>> {
        let column = &table.columns()[0];
        column.numbered(rows, |cell, row| {
            self.find(cell).map(|class| class as f64).ok_or_else(|| {
                let label = quoted(&cell.label().unwrap_or_default());
                let problem = format!("the model has no class {label}; train afresh on rows that include it");
                table.place(Some(row), Some(column)).error(problem)
            })
        })
    }
}

/// What a model predicts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Targets {
    /// A number for each of these columns.
    Quantities(Vec<Quantity>),
    /// A probability for each class.
    Classes(Classes),
}

impl Targets {
    /// The kind of answer that they are.
    pub fn task(&self) -> Task {
        if let Self::Classes(_) = self { Task::Classify } else { Task::Regress }
    }

    /// The quantities; none for classes.
    pub fn quantities(&self) -> &[Quantity] {
        if let Self::Quantities(quantities) = self { quantities } else { &[] }
    }

    /// The classes' labels; none for quantities.
    pub fn labels(&self) -> &[String] {
        if let Self::Classes(classes) = self { &classes.labels } else { &[] }
    }

    /// The target columns' names.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Quantities(quantities) => {
                quantities.iter().map(|quantity| quantity.name.as_str()).collect()
            }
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

    /// Outputs of the network.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Quantities(quantities) => quantities.len(),
            Self::Classes(classes) => classes.coding.outputs(classes.labels.len()),
        }
    }
}

/// The task that a target suggests.
pub(super) fn infer_task(targets: &Table, rows: &Rows) -> Result<Task> {
    let [column] = targets.columns() else { return Ok(Task::Regress) };
    let numbers = column.without_words();
    let values = numbers.distinct(rows, AMBIGUOUS_LEVELS);
    let count = values.as_ref().map_or(usize::MAX, Vec::len);
    let dressed = || {
        column.words().len() > AMBIGUOUS_LEVELS && column.words().iter().all(|word| is_dressed_number(word))
    };
    if targets.declared_classes().is_some() {
        return Ok(Task::Classify);
    }
    if !column.words().is_empty() {
        // Numbers with a few stray words, or with units, are quantities with faults, which regression will
        // name.
        return Ok(if count > 2 && is_numeric(column, rows) || dressed() {
            Task::Regress
        } else {
            Task::Classify
        });
    }
    let is_whole = |cell: &Cell| matches!(cell, Cell::Number(number) if number.fract() == 0.0);
    match count {
        2 => Ok(Task::Classify),
        3..=AMBIGUOUS_LEVELS if rows.count() >= 2 * count && values.iter().flatten().all(is_whole) => {
            let found = format!("column {:?} holds {count} whole numbers", column.name);
            Err(Error::option(
                "task",
                found + ", which could be classes or quantities; choose classify or regress",
            ))
        }
        _ => Ok(Task::Regress),
    }
}
