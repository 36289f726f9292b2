//! Comparing solvers.

use marquardt::{Comparer, Options, Study, Trainer};
use pyo3::prelude::*;

use crate::arrays::Rows;
use crate::errors::{exception, settings};
use crate::training::Interruption;

/// Runs a study, and gives its trials as dicts.
#[pyfunction]
pub fn compare<'py>(
    py: Python<'py>,
    rows: Rows,
    validation: Option<Rows>,
    test: Option<Rows>,
    study: &str,
    options: &str,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyAny>> {
    let study: Study = settings(study)?;
    let options: Options = settings(options)?;
    let data = rows.dataset().map_err(exception)?;
    let validation = validation.as_ref().map(Rows::dataset).transpose().map_err(exception)?;
    let test = test.as_ref().map(Rows::dataset).transpose().map_err(exception)?;
    let interruption = Interruption::default();
    let trainer = Trainer {
        validation: validation.as_ref(),
        cancel: interruption.cancel.clone(),
        ..Trainer::default()
    };
    let comparer = Comparer { trainer, test: test.as_ref(), announce: None };
    let comparison = interruption.watch(py, threads, || comparer.compare(&data, &study, &options))?;
    match interruption.raised.into_inner() {
        Some(raised) => Err(raised),
        None => Ok(pythonize::pythonize(py, &comparison.trials)?),
    }
}
