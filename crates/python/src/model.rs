//! A fitted model. It never changes, so any number of threads may share it.

use std::path::PathBuf;

use marquardt::data::{Cell, Targets};
use marquardt::front_end::{Output, describe};
use marquardt::model::{Flag, Prediction};
use marquardt::ndarray::Array2;
use marquardt::{Dataset, Export, Score, Table, with_threads};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arrays::{Inputs, Rows};
use crate::errors::{detached, exception};
use crate::facts;

type Layer<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray1<f64>>);

type Ranking = Vec<(String, f64)>;

pub type Array<'py> = Bound<'py, PyArray2<f64>>;
/// Absent if no row is flagged.
type Flags<'py> = Option<(Bound<'py, PyArray1<u8>>, String)>;

fn flags<'py>(py: Python<'py>, prediction: &Prediction, model: &Model, inputs: &Inputs) -> Flags<'py> {
    let mut sentence = describe::flags(prediction.flag_counts(), prediction.flags.len())?;
    if prediction.flags.contains(&Some(Flag::Missing))
        && let Some(unseen) = inputs.table().ok().and_then(|table| model.0.schema().first_unseen(&table))
    {
        sentence += &format!(" ({unseen})");
    }
    let places = prediction.flags.iter().map(|flag| flag.map_or(0, |flag| flag as u8 + 1));
    Some((PyArray1::from_iter(py, places), sentence))
}

pub fn on_table<R: Send>(
    py: Python,
    inputs: &Inputs,
    threads: Option<usize>,
    job: impl FnOnce(&Table) -> marquardt::Result<R> + Send,
) -> PyResult<R> {
    let table = inputs.table().map_err(exception)?;
    detached(py, || with_threads(threads, || job(&table)))
}

pub fn write_report(py: Python, model: &Model, path: Option<PathBuf>, data: &Dataset) -> PyResult<String> {
    detached(py, || {
        let page = model.0.report(data)?;
        if let Some(path) = path {
            Output::Other.write(path, page.as_bytes())?;
        }
        Ok(page)
    })
}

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

    /// The values, the place from 1 of each row's flag among `FLAGS`, and a sentence on those.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        inputs: Inputs,
        threads: Option<usize>,
    ) -> PyResult<(Array<'py>, Flags<'py>)> {
        let prediction = on_table(py, &inputs, threads, |table| self.0.assess(table))?;
        let flags = flags(py, &prediction, self, &inputs);
        Ok((prediction.values.into_pyarray(py), flags))
    }

    /// The values, deviations, lower ends and upper ends.
    fn intervals<'py>(
        &self,
        py: Python<'py>,
        inputs: Inputs,
        level: f64,
        threads: Option<usize>,
    ) -> PyResult<([Array<'py>; 4], Flags<'py>)> {
        let found = on_table(py, &inputs, threads, |table| self.0.intervals(table, level))?;
        let flags = flags(py, &found.prediction, self, &inputs);
        let arrays = [found.prediction.values, found.deviations, found.lower, found.upper];
        Ok((arrays.map(|array| array.into_pyarray(py)), flags))
    }

    fn jacobian<'py>(
        &self,
        py: Python<'py>,
        inputs: Inputs,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyArray3<f64>>> {
        Ok(on_table(py, &inputs, threads, |table| self.0.jacobian(table))?.into_pyarray(py))
    }

    /// Each input with its influence, and the sets of inputs that depend on each other.
    fn influence(
        &self,
        py: Python,
        inputs: Inputs,
        threads: Option<usize>,
    ) -> PyResult<(Ranking, Vec<Vec<String>>)> {
        let found = on_table(py, &inputs, threads, |table| self.0.influence(table))?;
        Ok((found.ranking, found.dependent))
    }

    /// Writes the file, and says what a call costs.
    fn export(
        &self,
        py: Python,
        path: PathBuf,
        to: &str,
        name: Option<String>,
        float: bool,
        derivatives: bool,
    ) -> PyResult<String> {
        detached(py, || {
            let usual = Export::for_file(to.parse()?, Some(&path))?;
            let export = Export { name: name.unwrap_or(usual.name), to: usual.to, float, derivatives };
            let (contents, cost) = self.0.export(&export)?;
            Output::Other.write(&path, &contents)?;
            Ok(cost.to_string())
        })
    }

    /// The page, which is also written if there is a path.
    fn report(&self, py: Python, path: Option<PathBuf>, rows: Rows) -> PyResult<String> {
        write_report(py, self, path, &rows.dataset().map_err(exception)?)
    }

    /// The index of the class that each text stands for.
    fn find_classes(&self, labels: Vec<String>) -> Vec<Option<usize>> {
        match &self.0.schema().targets {
            Targets::Classes(classes) => classes.find_all(&labels),
            Targets::Quantities(_) => vec![None; labels.len()],
        }
    }

    /// For each row and target, whether it is neither missing nor one of the model's sentinels.
    fn known_targets<'py>(&self, py: Python<'py>, rows: Rows) -> PyResult<Bound<'py, PyArray2<bool>>> {
        let data = rows.dataset().map_err(exception)?;
        let targets = data.targets.without_sentinels(&self.0.schema().missing).map_err(exception)?;
        let is_known = |(row, target): (usize, usize)| targets.columns()[target].cell(row) != Cell::Missing;
        Ok(Array2::from_shape_fn((targets.rows(), targets.columns().len()), is_known).into_pyarray(py))
    }

    /// A classifier's share of correct rows, by the rule of its coding.
    fn accuracy(&self, py: Python, rows: Rows) -> PyResult<f64> {
        let data = rows.dataset().map_err(exception)?;
        Ok(match detached(py, || self.0.score(&data))? {
            Score::Classes(score) => score.accuracy,
            Score::Quantities(_) => f64::NAN,
        })
    }

    fn columns(&self) -> facts::Columns {
        facts::Columns::of(&self.0)
    }

    fn classes(&self) -> Option<facts::Classes> {
        facts::Classes::of(&self.0)
    }

    fn training(&self) -> facts::Training {
        facts::Training::of(&self.0)
    }

    fn estimate(&self) -> Option<facts::Estimate> {
        self.0.summary().estimate.as_ref().map(Into::into)
    }

    fn series(&self) -> Option<facts::Series> {
        self.0.series().map(Into::into)
    }

    /// The options that it was fitted with, in the form that `fit` takes.
    fn options<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize::pythonize(py, self.0.options())?)
    }

    /// Whether all its networks are dense, with neither bases nor rules.
    fn is_dense(&self) -> bool {
        self.0.networks().iter().all(|network| network.is_dense())
    }

    /// Each network's share.
    fn shares(&self) -> Vec<f64> {
        self.0.networks().iter().map(|network| network.share).collect()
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
        let arrays = |layer: marquardt::model::FoldedLayer| {
            (layer.weights.into_pyarray(py), layer.biases.into_pyarray(py))
        };
        self.0
            .networks()
            .iter()
            .map(|network| self.0.folded_layers(network).into_iter().map(arrays).collect())
            .collect()
    }
}
