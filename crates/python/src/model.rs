//! A fitted model. It never changes, so any number of threads may share it.

use std::path::PathBuf;

use marquardt::ndarray::Array2;
use marquardt::{Cell, Classes, Export, Flag, Output, Prediction, Score, Table, Targets, with_threads};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arrays::{Inputs, Rows};
use crate::errors::{detached, exception};

type Layer<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray1<f64>>);

pub type Array<'py> = Bound<'py, PyArray2<f64>>;
/// Absent if no row is doubted.
type Flags<'py> = Option<(Bound<'py, PyArray1<u8>>, String)>;

fn flags<'py>(py: Python<'py>, prediction: &Prediction, model: &Model, inputs: &Inputs) -> Flags<'py> {
    let mut sentence = Flag::describe(prediction.flag_counts(), prediction.flags.len())?;
    if prediction.flags.contains(&Some(Flag::Missing))
        && let Some(unseen) = inputs.table().ok().and_then(|table| model.0.schema().first_unseen(&table))
    {
        sentence += &format!(" ({unseen})");
    }
    let places = prediction.flags.iter().map(|doubt| doubt.map_or(0, |doubt| doubt as u8 + 1));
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

#[pyclass(frozen, module = "marquardt._marquardt")]
pub struct Model(pub marquardt::Model);

impl Model {
    fn classes(&self) -> Option<&Classes> {
        if let Targets::Classes(classes) = &self.0.schema().targets { Some(classes) } else { None }
    }
}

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

    /// The values, the place from 1 of each row's doubt among `DOUBTS`, and a sentence on those.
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
        Ok((
            [found.prediction.values, found.deviations, found.lower, found.upper]
                .map(|array| array.into_pyarray(py)),
            flags,
        ))
    }

    fn jacobian<'py>(
        &self,
        py: Python<'py>,
        inputs: Inputs,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyArray3<f64>>> {
        Ok(on_table(py, &inputs, threads, |table| self.0.jacobian(table))?.into_pyarray(py))
    }

    /// As JSON.
    fn influence(&self, py: Python, inputs: Inputs, threads: Option<usize>) -> PyResult<String> {
        let influence = on_table(py, &inputs, threads, |table| self.0.influence(table))?;
        Ok(serde_json::to_string(&influence).expect("a ranking is plain data"))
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
            let (contents, cost) = self.0.export(&Export {
                name: name.unwrap_or(usual.name),
                to: usual.to,
                float,
                derivatives,
            })?;
            Output::Other.write(&path, &contents).map(|()| cost.to_string())
        })
    }

    /// The page, which is also written if there is a path. A series' one table stands for both.
    fn report(&self, py: Python, path: Option<PathBuf>, rows: Rows) -> PyResult<String> {
        let data = rows.dataset().map_err(exception)?;
        detached(py, || {
            let page = self.0.report(&data)?;
            path.map_or(Ok(()), |path| Output::Other.write(path, page.as_bytes())).map(|()| page)
        })
    }

    /// The number that each class's label stands for, or NaN.
    fn class_values(&self) -> Vec<f64> {
        self.classes().map(Classes::values).unwrap_or_default()
    }

    /// The index of the class that a text stands for.
    fn find_class(&self, label: &str) -> Option<usize> {
        self.classes()?.find(label)
    }

    /// For each row and target, whether it is neither a gap nor one of the model's codes for one.
    fn known_targets<'py>(&self, py: Python<'py>, rows: Rows) -> PyResult<Bound<'py, PyArray2<bool>>> {
        let targets =
            rows.dataset().and_then(|data| data.targets.without_sentinels(&self.0.schema().missing));
        let targets = targets.map_err(exception)?;
        let is_known = |(row, target): (usize, usize)| targets.columns()[target].cell(row) != Cell::Missing;
        Ok(Array2::from_shape_fn((targets.rows(), targets.columns().len()), is_known).into_pyarray(py))
    }

    /// The columns that were offered as inputs, in order.
    fn offered(&self) -> Vec<&str> {
        self.0.schema().offered()
    }

    /// How the error on new data was estimated, in words.
    fn method(&self) -> Option<String> {
        self.0.summary().estimate.as_ref().map(ToString::to_string)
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
        self.0.description()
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
