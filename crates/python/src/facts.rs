//! What Python reads of a model, as typed values. Nothing here depends on the model's file.

use marquardt::data::{Encoding, Input, Targets};
use marquardt::model::{self, SeriesErrors};
use marquardt::optimize::Iteration;
use pyo3::prelude::*;

/// A model's columns.
#[pyclass(frozen, get_all, module = "marquardt._marquardt")]
pub struct Columns {
    inputs: Vec<String>,
    targets: Vec<String>,
    /// Those that were offered as inputs, in order.
    offered: Vec<String>,
    /// Those among them that are not used, each with the reason.
    left_out: Vec<(String, String)>,
    /// False if their names are made up.
    named: bool,
    /// Whether the networks take anything but one feature for each offered column.
    are_encoded: bool,
    /// The numeric ones that go through a transform.
    transformed: Vec<String>,
}

fn owned(names: Vec<&str>) -> Vec<String> {
    names.into_iter().map(str::to_owned).collect()
}

impl Columns {
    pub fn of(model: &marquardt::Model) -> Self {
        let schema = model.schema();
        let numeric = schema.inputs.iter().filter_map(Input::numeric).chain(schema.targets.quantities());
        let are_all_scaled = schema.features.iter().all(|feature| feature.encoding == Encoding::Scaled);
        Self {
            inputs: owned(schema.input_names()),
            targets: owned(schema.targets.names()),
            offered: owned(schema.offered()),
            left_out: schema
                .left_out
                .iter()
                .map(|(name, reason)| (name.clone(), reason.to_string()))
                .collect(),
            named: schema.named,
            are_encoded: !are_all_scaled || !schema.left_out.is_empty(),
            transformed: numeric
                .filter(|column| column.transform.is_some())
                .map(|column| column.name.clone())
                .collect(),
        }
    }
}

/// A classifier's classes.
#[pyclass(frozen, get_all, module = "marquardt._marquardt")]
pub struct Classes {
    labels: Vec<String>,
    /// The number that each label stands for, or NaN.
    values: Vec<f64>,
    /// Whether they were given as numbers, or as true and false.
    numeric: bool,
    coding: &'static str,
}

impl Classes {
    pub fn of(model: &marquardt::Model) -> Option<Self> {
        let Targets::Classes(classes) = &model.schema().targets else { return None };
        Some(Self {
            labels: classes.labels.clone(),
            values: classes.values(),
            numeric: classes.numeric,
            coding: classes.coding.name(),
        })
    }
}

/// How a model was trained: its rows and loss, and the layers and record of its best network.
#[pyclass(frozen, get_all, module = "marquardt._marquardt")]
pub struct Training {
    rows: usize,
    loss: f64,
    /// The units in each layer after the inputs.
    layers: Vec<usize>,
    output_activation: Option<&'static str>,
    solver: String,
    alpha: f64,
    iterations: usize,
    stop_reason: &'static str,
    /// Why it stopped, in words.
    stop: String,
    /// Whether a larger budget would have helped.
    is_out_of_budget: bool,
    gradient_error: Option<f64>,
    /// Each figure of an iteration by its name, from the start on.
    history: Vec<(&'static str, Vec<f64>)>,
}

impl Training {
    pub fn of(model: &marquardt::Model) -> Self {
        let training = model.training();
        let first = &model.networks()[0];
        let layers = &first.shape.layers;
        let figures = |of: fn(&Iteration) -> f64| training.history.iter().map(of).collect();
        Self {
            rows: model.summary().rows,
            loss: model.summary().loss,
            layers: [first.hidden_sizes(), vec![first.shape.outputs()]].concat(),
            output_activation: layers
                .last()
                .and_then(|layer| layer.activation)
                .map(|activation| activation.name()),
            solver: training.solver.clone(),
            alpha: training.alpha,
            iterations: training.iterations(),
            stop_reason: training.stop.name(),
            stop: training.stop.to_string(),
            is_out_of_budget: training.stop.is_out_of_budget(),
            gradient_error: training.gradient_error,
            history: vec![
                ("iteration", figures(|state| state.iteration as f64)),
                ("loss", figures(|state| state.loss)),
                ("validation_loss", figures(|state| state.validation_loss.unwrap_or(f64::NAN))),
                ("evaluations", figures(|state| state.evaluations as f64)),
                ("seconds", figures(|state| state.seconds)),
            ],
        }
    }
}

/// The error to expect on new data.
#[pyclass(frozen, get_all, module = "marquardt._marquardt")]
pub struct Estimate {
    errors: Vec<Option<f64>>,
    linear_errors: Vec<Option<f64>>,
    rows: usize,
    /// How it was made, in words.
    method: String,
}

impl From<&model::Estimate> for Estimate {
    fn from(estimate: &model::Estimate) -> Self {
        Self {
            errors: estimate.errors.clone(),
            linear_errors: estimate.linear.clone(),
            rows: estimate.rows,
            method: estimate.to_string(),
        }
    }
}

/// One target's errors, in the order of the fields of `marquardt._narx.SeriesErrors`.
pub type ErrorFigures = [Option<f64>; 4];

pub fn error_figures(errors: &[SeriesErrors]) -> Vec<ErrorFigures> {
    errors
        .iter()
        .map(|errors| [errors.one_step, errors.free_run, errors.naive_one_step, errors.naive_free_run])
        .collect()
}

/// A series model's columns, lags and errors.
#[pyclass(frozen, get_all, module = "marquardt._marquardt")]
pub struct Series {
    inputs: Vec<String>,
    lags: Vec<usize>,
    input_lags: Vec<usize>,
    depth: usize,
    sequence: Option<String>,
    errors: Vec<ErrorFigures>,
}

impl From<&model::Series> for Series {
    fn from(series: &model::Series) -> Self {
        Self {
            inputs: owned(series.input_names()),
            lags: series.lags.outputs.clone(),
            input_lags: series.lags.inputs.clone(),
            depth: series.lags.depth(),
            sequence: series.sequence.clone(),
            errors: error_figures(&series.errors),
        }
    }
}
