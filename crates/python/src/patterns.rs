//! Pattern files as arrays.

use std::path::PathBuf;

use marquardt::Reader;
use marquardt::data::Layout;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::errors::detached;
use crate::model::Array;

/// The inputs and targets of a file; `widths` counts them, if the file does not.
#[pyfunction]
pub fn read_patterns(py: Python, path: PathBuf, widths: Option<(u16, u16)>) -> PyResult<(Array, Array)> {
    let layout = widths.map(|(inputs, targets)| Layout::numbered(inputs.into(), targets.into()));
    let (inputs, targets) = detached(py, || {
        let data = Reader { layout, ..Reader::default() }.read(path)?.with_targets(&[])?;
        Ok((data.inputs.to_array()?, data.targets.to_array()?))
    })?;
    Ok((inputs.into_pyarray(py), targets.into_pyarray(py)))
}
