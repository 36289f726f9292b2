//! Python's arrays and frames as the library's tables. Numbers are borrowed, whatever their order and
//! strides.

use marquardt::{Cell, Column, Dataset, Decimal, Result, Table};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

/// One column: numbers, or the places of its cells among some texts, with −1 for a gap.
#[derive(FromPyObject)]
pub enum Cells<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Texts(PyReadonlyArray1<'py, i64>, Vec<String>),
}

impl Cells<'_> {
    pub fn column(&self, name: &str) -> Column<'_> {
        match self {
            Self::Numbers(numbers) => Column::view(name, numbers.as_array()),
            Self::Texts(places, texts) => {
                let cells: Vec<Cell> = texts.iter().map(|text| Cell::parse(text, Decimal::Point)).collect();
                Column::of_cells(
                    name,
                    places
                        .as_array()
                        .iter()
                        .map(|&place| cells.get(place as usize).copied().unwrap_or(Cell::Gap)),
                )
            }
        }
    }
}

#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Doubles(PyReadonlyArray2<'py, f64>),
    Singles(PyReadonlyArray2<'py, f32>),
    Columns(Vec<Cells<'py>>),
}

impl Matrix<'_> {
    pub fn table(&self, names: Option<&Vec<String>>) -> Result<Table<'_>> {
        let table = match self {
            Self::Doubles(array) => array.as_array().into(),
            Self::Singles(array) => array.as_array().into(),
            Self::Columns(columns) => Table::unnamed(columns.iter().map(|cells| cells.column("")).collect())?,
        };
        match names {
            Some(names) => table.renamed(names.clone()),
            None => Ok(table),
        }
    }
}

/// The fields of `marquardt._arrays.Inputs`.
#[derive(FromPyObject)]
pub struct Inputs<'py>(Matrix<'py>, Option<Vec<String>>, bool);

impl Inputs<'_> {
    pub fn table(&self) -> Result<Table<'_>> {
        let Self(matrix, names, unknown_is_missing) = self;
        Ok(matrix.table(names.as_ref())?.unknown_as_missing(*unknown_is_missing))
    }
}

/// The attributes of `marquardt._arrays.Rows`.
#[derive(FromPyObject)]
pub struct Rows<'py> {
    inputs: Inputs<'py>,
    targets: PyReadonlyArray2<'py, f64>,
    target_names: Vec<String>,
    /// If given, the one target column holds indices into these.
    labels: Option<Vec<String>>,
    weights: Option<Cells<'py>>,
    groups: Option<Cells<'py>>,
    time: Option<Cells<'py>>,
}

impl Rows<'_> {
    pub fn dataset(&self) -> Result<Dataset<'_>> {
        let targets = self.targets.as_array();
        let targets = match &self.labels {
            Some(labels) => {
                let cells = targets.iter().map(|&index| Cell::Word(&labels[index as usize]));
                Table::new(vec![Column::of_cells(&self.target_names[0], cells)])?
            }
            None => Table::from(targets).renamed(self.target_names.clone())?,
        };
        Ok(Dataset {
            inputs: self.inputs.table()?,
            targets,
            weights: self.weights.as_ref().map(|cells| cells.column("sample_weight")),
            groups: self.groups.as_ref().map(|cells| cells.column("groups")),
            time: self.time.as_ref().map(|cells| cells.column("time")),
        })
    }
}
