//! NumPy arrays as the library's tables. Numbers are borrowed, whatever their order and strides.

use marquardt::{Column, Dataset, Result, Table};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Doubles(PyReadonlyArray2<'py, f64>),
    Singles(PyReadonlyArray2<'py, f32>),
}

impl Matrix<'_> {
    pub fn table(&self) -> Table<'_> {
        match self {
            Self::Doubles(array) => array.as_array().into(),
            Self::Singles(array) => array.as_array().into(),
        }
    }
}

/// The attributes of `marquardt._arrays.Rows`.
#[derive(FromPyObject)]
pub struct Rows<'py> {
    inputs: Matrix<'py>,
    input_names: Option<Vec<String>>,
    targets: PyReadonlyArray2<'py, f64>,
    target_names: Vec<String>,
    /// If given, the one target column holds indices into these.
    labels: Option<Vec<String>>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

impl Rows<'_> {
    pub fn dataset(&self) -> Result<Dataset<'_>> {
        let inputs = match &self.input_names {
            Some(names) => self.inputs.table().renamed(names.clone())?,
            None => self.inputs.table(),
        };
        let targets = self.targets.as_array();
        let targets = match &self.labels {
            Some(labels) => {
                let cells = targets.iter().map(|&index| &labels[index as usize]);
                Table::new(vec![Column::text(&self.target_names[0], cells)])?
            }
            None => Table::from(targets).renamed(self.target_names.clone())?,
        };
        let weights = self.weights.as_ref().map(|weights| Column::view("sample_weight", weights.as_array()));
        Ok(Dataset { inputs, targets, weights })
    }
}
