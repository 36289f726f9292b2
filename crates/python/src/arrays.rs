//! Python's arrays and frames as the library's tables. Numbers are borrowed, whatever their order and
//! strides.

use marquardt::data::Cell;
use marquardt::{Column, Dataset, Result, Table};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

/// One column: numbers, or the fields of `marquardt._columns.Texts`.
#[derive(FromPyObject)]
pub enum Cells<'py> {
    Doubles(PyReadonlyArray1<'py, f64>),
    Singles(PyReadonlyArray1<'py, f32>),
    Texts(PyReadonlyArray1<'py, i64>, Vec<String>, bool),
}

impl Cells<'_> {
    pub fn column(&self, name: &str) -> Column<'_> {
        match self {
            Self::Doubles(numbers) => Column::view(name, numbers.as_array()),
            Self::Singles(numbers) => Column::singles(name, numbers.as_array()),
            Self::Texts(places, texts, are_labels) => {
                let cells = places
                    .as_array()
                    .into_iter()
                    .map(|&place| texts.get(place as usize).map_or("", String::as_str));
                if *are_labels { Column::labels(name, cells) } else { Column::text(name, cells) }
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
    /// If given, the one target column holds indices into these, or −1 for a missing value.
    labels: Option<Vec<String>>,
    labels_are_truths: bool,
    weights: Option<Cells<'py>>,
    groups: Option<Cells<'py>>,
    time: Option<Cells<'py>>,
}

impl Rows<'_> {
    pub fn dataset(&self) -> Result<Dataset<'_>> {
        let targets = self.targets.as_array();
        let targets = match &self.labels {
            Some(labels) => {
                let name = &self.target_names[0];
                let labels =
                    targets.iter().map(|&index| labels.get(index as i64 as usize).map(String::as_str));
                let column = if self.labels_are_truths {
                    Column::text(name, labels.map(Option::unwrap_or_default))
                } else {
                    Column::of_cells(name, labels.map(|label| label.map_or(Cell::Missing, Cell::Text)))
                };
                Table::new(vec![column])?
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
