//! The private extension under the Python package: arrays in, arrays out, and signals.

mod arrays;
mod comparing;
mod errors;
mod facts;
mod model;
mod patterns;
mod series;
mod training;

#[pyo3::pymodule]
mod _marquardt {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{comparing::compare, model::Model, patterns::read_patterns, training::fit};

    #[pymodule_export]
    use crate::series::{fit_series, forecast, one_step, series_errors, series_report};

    #[pymodule_export]
    use crate::facts::{Classes, Columns, Estimate, Series, Training};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const FLAGS: [&str; 4] = {
        let [a, b, c, d] = marquardt::model::Flag::ALL;
        [a.name(), b.name(), c.name(), d.name()]
    };

    /// Runs the command line and returns its exit code.
    #[pyfunction]
    fn run_command(py: Python, arguments: Vec<OsString>) -> PyResult<u8> {
        crate::errors::detached(py, || Ok(marquardt_cli::run(arguments)))
    }

    /// The settings that the solver of this name uses; none if there is no such solver.
    #[pyfunction]
    fn solver_settings(name: &str) -> Vec<&'static str> {
        name.parse().map_or(Vec::new(), |solver: marquardt::Solver| solver.settings().to_vec())
    }

    /// How many threads a large job would use under this limit.
    #[pyfunction]
    fn thread_count(threads: Option<usize>) -> usize {
        marquardt::with_threads(threads, marquardt::front_end::thread_count)
    }
}
