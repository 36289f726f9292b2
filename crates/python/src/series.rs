//! Series models. A record comes as one named table of inputs and targets, with any records' numbers.

use std::path::PathBuf;

use marquardt::{NARX, Roles};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::Inputs;
use crate::errors::{exception, settings};
use crate::facts::{ErrorFigures, error_figures};
use crate::model::{Array, Model, on_table, write_report};
use crate::training::Run;

/// The attributes of `marquardt._narx.Problem`.
#[derive(FromPyObject)]
pub struct Problem<'py> {
    table: Inputs<'py>,
    targets: Vec<String>,
    sequence: Option<String>,
    lags: Option<Vec<usize>>,
    input_lags: Option<Vec<usize>>,
}

/// Fits a model; see [`Run::fit`].
#[pyfunction]
pub fn fit_series(py: Python, problem: Problem, options: &str, run: Run) -> PyResult<(Model, Option<PyErr>)> {
    let Problem { table, targets, sequence, lags, input_lags } = problem;
    let roles = Roles { targets, group: sequence, ..Roles::default() };
    let data = table.table().and_then(|table| table.with_roles(&roles)).map_err(exception)?;
    let narx = NARX { lags, input_lags, options: settings(options)? };
    run.fit(py, |trainer| trainer.fit_series(&data, &narx))
}

/// The values, lower ends and upper ends of a free run over the rows that lack a target.
#[pyfunction]
pub fn forecast<'py>(py: Python<'py>, model: &Model, table: Inputs, level: f64) -> PyResult<[Array<'py>; 3]> {
    let found = on_table(py, &table, None, |table| model.0.forecast(table, 0, level))?;
    Ok([found.values, found.lower, found.upper].map(|array| array.into_pyarray(py)))
}

/// Each row from the measured ones before it.
#[pyfunction]
pub fn one_step<'py>(py: Python<'py>, model: &Model, table: Inputs) -> PyResult<Array<'py>> {
    Ok(on_table(py, &table, None, |table| model.0.predict(table))?.into_pyarray(py))
}

/// Each target's errors.
#[pyfunction]
pub fn series_errors(py: Python, model: &Model, table: Inputs) -> PyResult<Vec<ErrorFigures>> {
    Ok(error_figures(&on_table(py, &table, None, |table| model.0.runs(table))?.errors))
}

/// The page, which is also written if there is a path.
#[pyfunction]
pub fn series_report(py: Python, model: &Model, path: Option<PathBuf>, table: Inputs) -> PyResult<String> {
    write_report(py, model, path, &table.table().map_err(exception)?.into())
}
