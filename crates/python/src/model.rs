//! A fitted model. It never changes, so any number of threads may share it.

use std::path::PathBuf;

use marquardt::{Score, with_threads};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arrays::{Matrix, Rows};
use crate::errors::{detached, exception};

type Layer<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray1<f64>>);

#[pyclass(frozen, module = "marquardt._marquardt")]
pub struct Model(pub marquardt::Model);

#[pymethods]
impl Model {
    /// The model whose file has these contents.
    #[new]
    fn new(py: Python, contents: &[u8]) -> PyResult<Self> {
        detached(py, || marquardt::Model::from_bytes(contents, "the pickled model").map(Self))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyBytes>,) {
        (PyBytes::new(py, &self.0.to_bytes()),)
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        detached(py, || marquardt::Model::load(path).map(Self))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        detached(py, || self.0.save(path))
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        inputs: Matrix,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let table = inputs.table();
        Ok(detached(py, || with_threads(threads, || self.0.predict(&table)))?.into_pyarray(py))
    }

    /// A classifier's share of correct rows, by the rule of its coding.
    fn accuracy(&self, py: Python, rows: Rows) -> PyResult<f64> {
        let data = rows.dataset().map_err(exception)?;
        Ok(match detached(py, || self.0.score(&data))? {
            Score::Classes(score) => score.accuracy,
            Score::Quantities(_) => f64::NAN,
        })
    }

    /// Everything but the weights, as JSON.
    fn describe(&self) -> String {
        serde_json::to_string(&self.0).expect("a model is plain data")
    }

    /// The seconds at which the best network's iterations ended.
    fn seconds(&self) -> Vec<f64> {
        self.0.training().history.iter().map(|state| state.seconds).collect()
    }

    /// Why training ended, in words, and whether a larger budget would have helped.
    fn stop(&self) -> (String, bool) {
        let stop = self.0.training().stop;
        (stop.to_string(), stop.is_out_of_budget())
    }

    /// Each target's noise, and the effective number of weights.
    fn evidence(&self) -> (Vec<f64>, Option<f64>) {
        (self.0.noise(), self.0.effective_weights())
    }

    /// For each network, a formula for each input of its `layers`.
    fn inputs(&self) -> Vec<Vec<String>> {
        self.0.networks().iter().map(|network| self.0.folded_inputs(network)).collect()
    }

    /// For each network, each layer's weights and biases in the user's units.
    fn layers<'py>(&self, py: Python<'py>) -> Vec<Vec<Layer<'py>>> {
        let arrays =
            |layer: marquardt::FoldedLayer| (layer.weights.into_pyarray(py), layer.biases.into_pyarray(py));
        self.0
            .networks()
            .iter()
            .map(|network| self.0.folded_layers(network).into_iter().map(arrays).collect())
            .collect()
    }
}
