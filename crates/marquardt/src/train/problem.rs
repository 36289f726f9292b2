//! What training asks of its data, wherever that lies. Anything here may fail, as a remote worker may.

use super::hyperparameters::Hyperparameters;
use crate::error::Result;
use crate::likelihood::Cases;
use crate::loss::{Criterion, Totals};
use crate::optimize::{Objective, Preconditioner, Value};
use crate::policy::ContinuationPolicy;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    Single,
    Double,
}

/// What the cost of a step depends on.
#[derive(Clone, Copy, Debug)]
pub struct ProblemSize {
    pub rows: usize,
    pub weights: usize,
    /// Residuals in each row.
    pub outputs: usize,
    /// The flops of one row's forward pass.
    pub row_flops: f64,
}

/// One function of a network's weights, which can be had on a sample of its rows and in either precision.
pub trait Problem {
    fn size(&self) -> ProblemSize;

    /// The flops of building and factoring the curvature matrix of so many rows.
    fn matrix_flops(&self, rows: usize) -> f64;

    /// The objective on a sample of so many rows, which is the same each time.
    fn objective(&self, rows: usize, precision: Precision) -> Result<Box<dyn StageObjective + '_>>;

    /// The value on all rows, in double precision.
    fn exact_value(&self, weights: &[f64]) -> Result<Value> {
        let objective = self.objective(self.size().rows, Precision::Double)?;
        let value = objective.value(weights);
        objective.check()?;
        Ok(value)
    }

    /// Whether these weights are all that was asked for, whatever the objective's value.
    fn is_solved(&self, _weights: &[f64]) -> Result<bool> {
        Ok(false)
    }
}

/// An objective that a [`Problem`] gives.
pub trait StageObjective: Objective {
    /// A cheap stand-in for the inverse of its curvature, if it has one.
    fn preconditioner<'p>(&'p self, _policy: &'p ContinuationPolicy) -> Option<Box<dyn Preconditioner + 'p>> {
        None
    }

    /// A loss in which each target counts equally, whatever its noise.
    fn balanced_loss(&self, weights: &[f64]) -> f64 {
        self.value(weights).loss
    }
}

/// How the effective number of parameters is counted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Counting {
    /// From the whole curvature matrix.
    Exact,
    /// From its Kronecker factors.
    Kfac,
}

/// A problem on rows of data, whose hyperparameters can be learned from its residuals.
pub trait TunableProblem: Problem {
    /// Changes the objective. The borrow ensures that no method is running on it.
    fn set_hyperparameters(&mut self, hyperparameters: &Hyperparameters);

    /// Each target's sums over all rows, under this criterion.
    fn totals(&self, criterion: &Criterion, weights: &[f64], precision: Precision) -> Result<Vec<Totals>>;

    /// The outputs and targets of a sample of so many rows.
    fn cases(&self, weights: &[f64], rows: usize) -> Result<Cases>;

    /// For each row of each layer's matrix, how many of its weights a sample of so many rows determines. `None` if
    /// they cannot be counted at these weights.
    fn effective_parameters(
        &self,
        weights: &[f64],
        counting: Counting,
        rows: usize,
        precision: Precision,
    ) -> Result<Option<Vec<f64>>>;
}
