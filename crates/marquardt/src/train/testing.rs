//! Small problems for the unit tests of training and selection.

use std::cell::Cell;
use std::sync::Arc;

use ndarray::Array2;
use rand::RngExt;

use super::{
    Encoded, Precision, Problem, ProblemSize, Regularizer, SolverConfig, StageObjective, TrainConfig,
};
use crate::data::{Column, ColumnOptions, Dataset, FeatureMap, Scaling, SchemaBuilder, Table};
use crate::error::{Error, Result};
use crate::likelihood::{self, ErrorLoss, Likelihood};
use crate::network::{Activation, Shape};
use crate::optimize::{GaussNewtonModel, LeastSquares, Limits, Objective, Residuals, Value};
use crate::policy::Policy;
use crate::random::{Stream, generator};
use crate::tiles::Rows;

/// Rosenbrock's valley, posing as a problem on rows. A sample has its minimum a little to one side of (1, 1).
pub struct Valley {
    pub rows: usize,
    /// Added to the objective, but not to the loss.
    pub offset: f64,
    /// After these, every evaluation fails.
    pub evaluations_left: Cell<i64>,
}

impl Default for Valley {
    fn default() -> Self {
        Self { rows: 100, offset: 0.0, evaluations_left: Cell::new(i64::MAX) }
    }
}

struct Rosenbrock {
    minimum: f64,
}

impl Residuals for Rosenbrock {
    fn count(&self) -> usize {
        2
    }

    fn dimension(&self) -> usize {
        2
    }

    fn residuals(&self, x: &[f64], residuals: &mut [f64]) {
        residuals.copy_from_slice(&[10.0 * (x[1] - x[0] * x[0]), self.minimum - x[0]]);
    }

    fn jacobian(&self, x: &[f64], jacobian: &mut [f64]) {
        jacobian.copy_from_slice(&[-20.0 * x[0], 10.0, -1.0, 0.0]);
    }
}

struct ValleySample<'a> {
    valley: &'a Valley,
    squares: LeastSquares<Rosenbrock>,
}

impl Objective for ValleySample<'_> {
    fn gradient(&self, weights: &[f64], gradient: &mut [f64]) -> Value {
        self.valley.evaluations_left.update(|left| left - 1);
        if self.check().is_err() {
            return f64::NAN.into();
        }
        let value = self.squares.gradient(weights, gradient);
        Value { objective: value.objective + self.valley.offset, ..value }
    }

    fn check(&self) -> Result<()> {
        if self.valley.evaluations_left.get() < 0 {
            Err(Error::Evaluation("the worker is lost".into()))
        } else {
            Ok(())
        }
    }

    fn gauss_newton_model(&self) -> Result<Box<dyn GaussNewtonModel + '_>> {
        self.squares.gauss_newton_model()
    }
}

impl StageObjective for ValleySample<'_> {}

impl Problem for Valley {
    fn size(&self) -> ProblemSize {
        ProblemSize { rows: self.rows, weights: 2, outputs: 1, row_flops: 2.0 }
    }

    fn matrix_flops(&self, rows: usize) -> f64 {
        100.0 * rows as f64
    }

    fn objective(&self, rows: usize, _: Precision) -> Result<Box<dyn StageObjective + '_>> {
        let minimum = if rows < self.rows { 1.1 } else { 1.0 };
        Ok(Box::new(ValleySample { valley: self, squares: LeastSquares(Rosenbrock { minimum }) }))
    }
}

/// Rows with three inputs that are uniform within ±1, and one target.
pub struct Fixture {
    pub features: FeatureMap,
    pub likelihood: Arc<dyn Likelihood>,
    pub policy: Policy,
    data: Dataset<'static>,
}

impl Fixture {
    /// `target` is given a row's inputs, and uniform noise with a variance of 1.
    pub fn new(rows: usize, target: impl Fn(&[f64], f64) -> f64) -> Self {
        let mut random = generator(0, Stream::Example, 0);
        let x = Array2::from_shape_simple_fn((rows, 3), || random.random_range(-1.0..1.0));
        let mut noise = || 3f64.sqrt() * random.random_range(-1.0..1.0);
        let y = x.rows().into_iter().map(|row| target(&row.to_vec(), noise())).collect();
        let inputs = Table::unnamed(
            x.columns().into_iter().map(|values| Column::numbers("", values.to_vec())).collect(),
        );
        let data = Dataset::new(inputs.unwrap(), Table::new(vec![Column::numbers("y", y)]).unwrap());

        let columns = ColumnOptions::default();
        let policy = Policy::default();
        let scaling =
            Scaling { transform_inputs: false, ramps: false, log_targets: false, robust_targets: false };
        let (builder, data, rows) = SchemaBuilder::new(&data, &columns, None).unwrap();
        let schema = builder.finish(&data, &rows, &columns, scaling, &policy.preprocessing).unwrap();
        let likelihood = likelihood::of(&schema.targets, ErrorLoss::Squared).unwrap();
        Self { features: FeatureMap::new(&schema), likelihood, policy, data }
    }

    pub fn encoded(&self) -> Encoded<'_> {
        Encoded::new(&self.features, &*self.likelihood, &self.data, &Rows::All(self.data.inputs.rows()), None)
            .unwrap()
    }

    /// For a network with these hidden layers, whose decay the evidence sets.
    pub fn config(&self, hidden: &[usize]) -> TrainConfig<'_> {
        TrainConfig {
            shape: Shape::new(3, hidden, self.likelihood.outputs(), Activation::Tanh),
            likelihood: &*self.likelihood,
            ard_groups: &[0, 1, 2],
            regularizer: Regularizer::Evidence,
            solver: SolverConfig::default(),
            limits: Limits { tolerance: 1e-4, max_iter: 5000, patience: usize::MAX, ..Limits::default() },
            flops: 1e10,
            starts_on_sample: false,
            ends_when_correct: false,
            checks_gradient: false,
            seed: 0,
            policy: &self.policy,
        }
    }
}
