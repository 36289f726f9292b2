//! A table's columns, by the part that they play.

use super::{Column, Table};
use crate::error::{Error, Result};
use crate::tiles::TileRows;

/// Rows to learn from or to test on.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    /// What the network is given: numbers and categories. Values may be missing.
    pub inputs: Table<'a>,
    /// What it should answer: columns of numbers, or one column of classes. Values may be missing.
    pub targets: Table<'a>,
    /// How much each row counts. A weight of 2 is the row listed twice; 0 leaves it out.
    pub weights: Option<Column<'a>>,
    /// Rows with the same cell here belong together, so that errors are measured on unseen groups.
    pub groups: Option<Column<'a>>,
    /// Numbers or dates that put the rows in order, so that errors are measured on later rows.
    pub time: Option<Column<'a>>,
}

/// Which columns of a table play which part. Lists are as [`Table::pick`] takes them.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// The columns to predict. A pattern file has its own.
    pub targets: Vec<String>,
    /// The inputs; by default all columns with no other part.
    pub inputs: Vec<String>,
    /// Columns that are no inputs.
    pub ignore: Vec<String>,
    /// The column for [`Dataset::weights`].
    pub weights: Option<String>,
    /// The column for [`Dataset::groups`].
    pub group: Option<String>,
    /// The column for [`Dataset::time`].
    pub time: Option<String>,
}

impl<'a> Table<'a> {
    /// These columns as targets, and all others as inputs. With none given, a pattern file has its own.
    pub fn with_targets(&self, targets: &[&str]) -> Result<Dataset<'a>> {
        self.with_roles(&Roles {
            targets: targets.iter().map(|&key| key.into()).collect(),
            ..Roles::default()
        })
    }

    /// Its columns, each in its part.
    pub fn with_roles(&self, roles: &Roles) -> Result<Dataset<'a>> {
        let target_keys = if !roles.targets.is_empty() {
            &roles.targets
        } else if let Some(layout) = self.layout() {
            &layout.targets
        } else {
            return Err(Error::option("target", "only a pattern file says what to predict; name a column"));
        };
        let targets = self.pick(target_keys)?;
        let mut parts = vec![None; self.columns().len()];
        let mut assign = |option: &'static str, index: usize| match parts[index].replace(option) {
            None => Ok(self.columns()[index].clone()),
            Some(part) => {
                let name = &self.columns()[index].name;
                Err(Error::option(
                    option,
                    format!("{name:?} is already given as {part}; name another column"),
                ))
            }
        };
        let targets = targets.into_iter().map(|index| assign("target", index)).collect::<Result<_>>()?;
        let mut single =
            |option, key: &Option<String>| key.as_ref().map(|key| assign(option, self.find(key)?));
        let weights = single("weights", &roles.weights).transpose()?;
        let groups = single("group", &roles.group).transpose()?;
        let time = single("time", &roles.time).transpose()?;

        let wanted = self.pick(&roles.inputs)?;
        let ignored = self.pick(&roles.ignore)?;
        let is_input = |index: &usize| {
            let free = parts[*index].is_none();
            // A group or a time that is asked for by name is an input as well.
            let named = wanted.contains(index) && matches!(parts[*index], None | Some("group" | "time"));
            !ignored.contains(index) && if wanted.is_empty() { free } else { named }
        };
        let inputs = self.select((0..parts.len()).filter(is_input));
        Ok(Dataset { inputs, targets: self.with_columns(targets), weights, groups, time })
    }
}

impl<'a> From<Table<'a>> for Dataset<'a> {
    /// For a model to test on, which finds both its inputs and its targets among the table's columns.
    fn from(table: Table<'a>) -> Self {
        Self::new(table.clone(), table)
    }
}

impl<'a> Dataset<'a> {
    /// Independent rows that all count equally.
    pub fn new(inputs: impl Into<Table<'a>>, targets: impl Into<Table<'a>>) -> Self {
        Self { inputs: inputs.into(), targets: targets.into(), weights: None, groups: None, time: None }
    }

    /// The names of all the columns that it was taken from, in their order.
    pub(crate) fn header(&self) -> Vec<&str> {
        if let Some(file) = &self.inputs.origin {
            return file.names.iter().map(String::as_str).collect();
        }
        let inputs = self.inputs.names();
        if !self.inputs.named {
            return inputs;
        }
        let targets = self.targets.names().into_iter().filter(|name| !inputs.contains(name));
        inputs.iter().copied().chain(targets).collect()
    }

    /// All its columns in one table, as a series model takes a record.
    pub(crate) fn joined(&self) -> Table<'a> {
        let mut columns = self.inputs.columns().to_vec();
        for column in self.targets.columns().iter().chain(&self.groups).chain(&self.time) {
            if columns.iter().all(|other| other.name != column.name) {
                columns.push(column.clone());
            }
        }
        self.inputs.with_columns(columns)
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
