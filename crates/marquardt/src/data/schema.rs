//! What a model knows of its columns, and the way from a table to the numbers that a network sees.

use std::collections::HashSet;

use super::{Column, Dataset, LabelIndex, Layout, Match, NumericColumn, Reason, Table, Targets, UNSEEN};
use crate::error::{Place, Result};
use crate::message::{Message, Remedy};
use crate::text::{listed, quoted};
use crate::tiles::Rows;

/// A column of categories.
#[derive(Clone, Debug, PartialEq)]
pub struct Category {
    /// The column's name.
    pub name: String,
    /// Its labels in training: numbers first, and each kind in order.
    pub levels: Vec<String>,
    /// Whether a label must be written just so. If not, it is a number that may be spelled in any way.
    pub exact: bool,
    /// Whether it had missing values in training.
    pub has_missing: bool,
}

/// A column that a model takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// Numbers.
    Number(NumericColumn),
    /// Labels.
    Category(Category),
}

impl Input {
    /// The column's name.
    pub fn name(&self) -> &str {
        match self {
            Self::Number(NumericColumn { name, .. }) | Self::Category(Category { name, .. }) => name,
        }
    }

    /// Whether it had missing values in training.
    pub fn has_missing(&self) -> bool {
        match self {
            Self::Number(NumericColumn { has_missing, .. })
            | Self::Category(Category { has_missing, .. }) => *has_missing,
        }
    }

    /// Its scaling, if it holds numbers.
    pub fn numeric(&self) -> Option<&NumericColumn> {
        if let Self::Number(numeric) = self { Some(numeric) } else { None }
    }

    /// Its labels; none if it holds numbers.
    pub fn levels(&self) -> &[String] {
        if let Self::Category(category) = self { &category.levels } else { &[] }
    }
}

/// One input of a network.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feature {
    /// The index of the model's input that it is made from.
    pub input: usize,
    /// How it is made.
    pub encoding: Encoding,
}

/// How a network's input is made from a column.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant's text names its fields")]
pub enum Encoding {
    /// The standardised number. A missing value is 0, which is the mean.
    Scaled,
    /// 1 for the category's `level`, and otherwise 0.
    Level { level: usize },
    /// 1 for a missing value, and otherwise 0.
    Missing,
    /// Climbs from −1 to 1 as the standardised number goes `from` one value `to` another, and is flat
    /// elsewhere. Ramps let a network make the sharp, local changes that trees are good at.
    Ramp { from: f64, to: f64 },
}

/// A model's columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    /// The inputs, in order.
    pub inputs: Vec<Input>,
    /// What the networks take. Ramps come last, and some networks do without them.
    pub features: Vec<Feature>,
    /// The targets.
    pub targets: Targets,
    /// Sentinels: cells that stand for missing values, besides the usual ones.
    pub missing: Vec<String>,
    /// The columns that were offered as inputs and are not used.
    pub left_out: Vec<(String, Reason)>,
    /// All the columns of the training table, by which one with no header is understood.
    pub header: Vec<String>,
    /// False if that table had no header itself, so that these names are made up.
    pub named: bool,
    /// Whether that table had decimal commas, which settles what `1.500` means in a later file.
    pub decimal_comma: bool,
}

impl Schema {
    /// The input columns' names.
    pub fn input_names(&self) -> Vec<&str> {
        self.inputs.iter().map(Input::name).collect()
    }

    /// The names of the inputs and of the columns that were left out, in the training table's order.
    pub fn offered(&self) -> Vec<&str> {
        let left_out = self.left_out.iter().map(|(name, _)| name.as_str());
        let offered: HashSet<&str> = self.input_names().into_iter().chain(left_out).collect();
        self.header.iter().map(String::as_str).filter(|name| offered.contains(name)).collect()
    }

    /// How many features come before the ramps.
    pub fn plain_width(&self) -> usize {
        self.features.partition_point(|feature| !matches!(feature.encoding, Encoding::Ramp { .. }))
    }

    /// Whether any network takes ramps.
    pub fn has_ramps(&self) -> bool {
        self.plain_width() < self.features.len()
    }

    /// Its columns, for [`Reader::layout`](crate::Reader::layout).
    pub fn layout(&self) -> Layout {
        Layout::named(&self.input_names(), &self.targets.names())
    }

    /// `table` under the model's names, if it has none or the model's are made up.
    pub(crate) fn name_columns<'a>(&self, table: &Table<'a>) -> Result<Table<'a>> {
        let inputs = self.input_names();
        if table.columns().iter().map(|column| &column.name).eq(&inputs) && table.origin.is_none() {
            return Ok(table.clone());
        }
        let mut table = table.clone();
        table.named &= self.named || table.matching(&inputs).is_ok();
        if table.origin.is_none() {
            return table.under_one_of(&[self.offered(), inputs]);
        }
        let all = Vec::from_iter(self.header.iter().map(String::as_str));
        let targets = self.targets.names();
        let input_columns = all.iter().copied().filter(|name| !targets.contains(name)).collect();
        table.under_one_of(&[all, input_columns, self.offered(), [&inputs[..], &targets].concat(), inputs])
    }

    /// The columns of `table` that the model takes, in its order. In `rows`, a category is given as the
    /// number of its level.
    pub(crate) fn inputs_of<'a>(&self, table: &Table<'a>, rows: &Rows) -> Result<Table<'a>> {
        let table =
            self.name_columns(table)?.matching(&self.input_names())?.without_sentinels(&self.missing)?;
        let mut inputs = self.inputs.iter();
        table.map(|column| match inputs.next() {
            Some(Input::Category(category)) => category.level_numbers(&table, column, rows),
            _ => self.numbers_of(&table, column, rows),
        })
    }

    /// A column as plain numbers, unless they could have been meant with the training table's decimal mark.
    pub(crate) fn numbers_of<'a>(
        &self,
        table: &Table<'a>,
        column: &Column<'a>,
        rows: &Rows,
    ) -> Result<Column<'a>> {
        let has_point = |&row: &usize| column.label(row).is_some_and(|label| label.contains('.'));
        if self.decimal_comma
            && column.spelling.mark.is_none()
            && let Some(row) = rows.iter().find(has_point)
        {
            let found = format!(
                "the point in {} could stand before decimals or, as in the training table, between thousands; \
                 to say which mark comes before decimals, ",
                quoted(&column.label(row).unwrap_or_default())
            );
            return Err(table
                .place(Some(row), Some(column))
                .error(Message::from(found) + Remedy::GiveDecimalMark));
        }
        table.numbers_of(column, rows, &Message::default())
    }

    /// A sentence on the first cell of `table` with a category that training never saw, if there is one.
    pub fn first_unseen(&self, table: &Table) -> Option<String> {
        let (place, label) = self.unseen(table, &Rows::All(table.rows()))?;
        Some(format!("{place}training saw no category {}, so it is taken for a gap", quoted(&label)))
    }

    /// The place and the label of the first such cell in `rows`.
    pub(crate) fn unseen(&self, table: &Table, rows: &Rows) -> Option<(Place, String)> {
        let table = self.name_columns(table).ok()?.matching(&self.input_names()).ok()?;
        for (place, input) in self.inputs.iter().enumerate() {
            let Input::Category(category) = input else { continue };
            let one = table.select([place]).without_sentinels(&self.missing).ok()?.unknown_as_missing(true);
            let column = &one.columns()[0];
            let levels = category.level_numbers(&one, column, rows).ok()?;
            if let Some(row) = rows.iter().find(|&row| levels.number(row) == UNSEEN) {
                return Some((table.place(Some(row), Some(column)), column.label(row)?.into_owned()));
            }
        }
        None
    }

    /// The dataset with its columns as the model takes them, and its usable rows, all checked.
    pub(crate) fn align<'a>(&self, data: &Dataset<'a>) -> Result<(Dataset<'a>, Rows)> {
        let names = self.targets.names();
        let has_only_targets = data.targets.columns().len() == names.len();
        let targets = if has_only_targets {
            data.targets.under_one_of(std::slice::from_ref(&names))?
        } else {
            self.name_columns(&data.targets)?
        };
        let targets = targets.matching(&names)?.without_sentinels(&self.missing)?;
        let targets = targets.map(|column| match &self.targets {
            Targets::Quantities(_) => self.numbers_of(&targets, column, &Rows::All(targets.rows())),
            Targets::Classes(classes) => Ok(classes.marking_missing_in(column)),
        })?;
        let mut data = Dataset { targets, ..data.clone() };
        data.inputs = self.inputs_of(&data.inputs, &data.labelled_rows()?)?;
        let rows = data.usable_rows()?;
        if let Some(error) = data.inputs.first_infinity(&rows).or_else(|| data.targets.first_infinity(&rows))
        {
            return Err(error);
        }
        Ok((data, rows))
    }
}

impl Category {
    pub(crate) fn index(&self) -> LabelIndex<'_> {
        LabelIndex::new(&self.levels, self.exact)
    }

    /// The column with each level's number in place of its label, and [`UNSEEN`] for a label that is new.
    pub(super) fn level_numbers(
        &self,
        table: &Table,
        column: &Column,
        rows: &Rows,
    ) -> Result<Column<'static>> {
        let index = self.index();
        column.numbered(rows, |row| match index.find_cell(column, row) {
            Match::Label(level) => Ok(level as f64),
            Match::Missing => Ok(f64::NAN),
            Match::Unseen if table.unknown_is_missing => Ok(UNSEEN),
            Match::Unseen => {
                let known: Vec<String> = self.levels.iter().map(|level| quoted(level)).collect();
                let found = format!(
                    "training saw no category {}, only {}; correct it, or to treat it as a gap, ",
                    quoted(&column.label(row).unwrap_or_default()),
                    listed(&known)
                );
                Err(table
                    .place(Some(row), Some(column))
                    .error(Message::from(found) + Remedy::UnknownAsMissing))
            }
        })
    }
}
