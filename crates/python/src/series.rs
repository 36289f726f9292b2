//! Series models. A record comes as one named table of inputs and targets, with any records' numbers.

use marquardt::{NARX, Roles};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::Inputs;
use crate::errors::{exception, settings};
use crate::model::{Array, Model, on_table};
use crate::training::Interruption;

type Lags = Option<Vec<usize>>;

/// Fits a model, as [`crate::training::fit`] does.
#[pyfunction]
pub fn fit_series(
    py: Python,
    table: Inputs,
    roles: (Vec<String>, Option<String>),
    lags: (Lags, Lags),
    options: &str,
    threads: Option<usize>,
) -> PyResult<(Model, Option<PyErr>)> {
    let roles = Roles { targets: roles.0, group: roles.1, ..Roles::default() };
    let data = table.table().and_then(|table| table.with_roles(&roles)).map_err(exception)?;
    let interruption = Interruption::default();
    let narx = NARX {
        lags: lags.0,
        input_lags: lags.1,
        options: settings(options)?,
        cancel: interruption.cancel.clone(),
    };
    let model = interruption.watch(py, threads, || narx.fit(&data))?;
    Ok((Model(model), interruption.raised.into_inner()))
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
    Ok(on_table(py, &table, None, |table| model.0.predict(&model.0.lagged(table)?))?.into_pyarray(py))
}

/// Each target's errors, as JSON.
#[pyfunction]
pub fn series_errors(py: Python, model: &Model, table: Inputs) -> PyResult<String> {
    let runs = on_table(py, &table, None, |table| model.0.runs(table))?;
    Ok(serde_json::to_string(&runs.errors).expect("errors are plain data"))
}
