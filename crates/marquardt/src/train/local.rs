//! The [`Problem`] of one network on rows that are in this process's memory.

use super::hyperparameters::Hyperparameters;
use super::problem::{Counting, TunableProblem};
use super::rows::EncodedSource;
use super::{Precision, Problem, ProblemSize, Regularizer, StageObjective, Subset, TrainConfig};
use crate::error::{Error, Result};
use crate::likelihood::Cases;
use crate::loss::{Criterion, Evaluate, Totals};
use crate::network::{Kronecker, NetworkObjective, Shape, WIDEST_FACTOR, has_uniform_curvature, matrix_cost};
use crate::optimize::{Objective, Preconditioner, Solver, Value};
use crate::parallel::Cancel;
use crate::policy::ContinuationPolicy;
use crate::simd::Real;
use crate::tiles::{Rows, Source, Tiles, looked_up};

/// About how many copies of the weights training keeps: L-BFGS's pairs, and each thread's partial gradients.
const VECTORS: f64 = 130.0;
/// The flops of a symmetric matrix's eigenvectors, over the cube of its order.
const EIGEN_FLOPS: f64 = 12.0;

pub struct LocalProblem<'a> {
    shape: Shape,
    subset: &'a Subset<'a>,
    source: EncodedSource<'a>,
    row_flops: f64,
    has_diagonal_input_factor: bool,
    criterion: Criterion,
    /// For each weight, per unit of row weight, so that it holds for samples too.
    decay: Vec<f64>,
    /// Chooses the samples.
    seed: u64,
    /// Whether it is solved once every row is classified correctly.
    ends_when_correct: bool,
    cancel: Cancel,
}

impl<'a> LocalProblem<'a> {
    /// It has no decay until its hyperparameters are set. Once `cancel` is set, its passes end early and give NaN.
    pub fn new(config: &TrainConfig, subset: &'a Subset<'a>, cancel: &Cancel) -> Result<Self> {
        let shape = &config.shape;
        let bytes = 8.0 * VECTORS * shape.weight_count() as f64;
        Error::unless_memory_for(format_args!("a {shape} network"), bytes, "choose smaller layers")?;
        let encoded = subset.encoded;
        // Other solvers may need the full matrix, or a row's own terms.
        let (source, costed_width) = if matches!(config.solver.solver, None | Some(Solver::Lbfgs)) {
            (encoded.source_with_lookups(shape.inputs()), encoded.features.costed_width(shape.inputs()))
        } else {
            (encoded.source(shape.inputs()), shape.inputs())
        };
        Ok(Self {
            shape: shape.clone(),
            subset,
            row_flops: shape.with_inputs(costed_width).row_cost(),
            has_diagonal_input_factor: !affords_input_factor(
                config,
                shape.inputs() - looked_up(source.lookups()),
            ),
            source,
            criterion: subset.encoded.likelihood.criterion(),
            decay: vec![0.0; shape.weight_count()],
            seed: config.seed,
            ends_when_correct: config.ends_when_correct,
            cancel: cancel.clone(),
        })
    }

    fn sample(&self, rows: usize) -> Rows {
        self.subset.rows.sample(rows, self.seed)
    }

    /// For many passes over a sample.
    fn stored<T: Real>(&self, rows: usize) -> NetworkObjective<'_, T>
    where
        Criterion: Evaluate<T>,
    {
        let tiles = Tiles::new(&self.source, self.sample(rows));
        NetworkObjective::new(&self.shape, tiles, &self.criterion, &self.decay, &self.cancel)
            .with_diagonal_input_factor(self.has_diagonal_input_factor)
    }

    /// For one pass over all the rows, whose result is needed even if time runs out.
    fn streamed<'s, T: Real>(&'s self, criterion: &'s Criterion) -> NetworkObjective<'s, T>
    where
        Criterion: Evaluate<T>,
    {
        let tiles = Tiles::streamed(&self.source, self.subset.rows.clone());
        NetworkObjective::new(&self.shape, tiles, criterion, &self.decay, &self.cancel.until(None))
    }

    fn count<T: Real>(
        &self,
        objective: NetworkObjective<T>,
        weights: &[f64],
        counting: Counting,
    ) -> Option<Vec<f64>> {
        let residuals = self.subset.total_weight * self.shape.outputs() as f64;
        match counting {
            Counting::Exact => objective.effective_parameters_exact(weights),
            Counting::Kfac => objective.effective_parameters_kfac(weights, residuals),
        }
    }
}

/// Whether a network's budget pays for the whole Kronecker factor of so many inputs. It is built and inverted for each
/// stage, and under the evidence it is also decomposed after each round.
fn affords_input_factor(config: &TrainConfig, inputs: usize) -> bool {
    let width = inputs as f64;
    let inverting = width * width * (config.policy.continuation.fewest_rows as f64 + 2.0 * width);
    let flops = match config.regularizer {
        Regularizer::Evidence => {
            config.policy.evidence.exact_counts * (inverting + EIGEN_FLOPS * width.powi(3))
        }
        Regularizer::Fixed(_) => inverting,
    };
    inputs <= WIDEST_FACTOR && flops <= config.flops.max(config.policy.continuation.cheap_matrix_flops)
}

impl Problem for LocalProblem<'_> {
    fn size(&self) -> ProblemSize {
        ProblemSize {
            rows: self.subset.count(),
            weights: self.shape.weight_count(),
            outputs: self.shape.outputs(),
            row_flops: self.row_flops,
        }
    }

    fn matrix_flops(&self, rows: usize) -> f64 {
        if !self.source.lookups().is_empty() {
            return f64::INFINITY;
        }
        matrix_cost(&self.shape, rows, has_uniform_curvature(&self.shape, &self.criterion, &self.source))
    }

    fn objective(&self, rows: usize, precision: Precision) -> Result<Box<dyn StageObjective + '_>> {
        Ok(match precision {
            Precision::Single => Box::new(self.stored::<f32>(rows)),
            Precision::Double => Box::new(self.stored::<f64>(rows)),
        })
    }

    fn exact_value(&self, weights: &[f64]) -> Result<Value> {
        Ok(self.streamed::<f64>(&self.criterion).value(weights))
    }

    fn is_solved(&self, weights: &[f64]) -> Result<bool> {
        if !self.ends_when_correct {
            return Ok(false);
        }
        let cases = self.cases(weights, self.subset.count())?;
        Ok(self.subset.encoded.likelihood.errors(&cases) == [Some(0.0)])
    }
}

impl TunableProblem for LocalProblem<'_> {
    fn set_hyperparameters(&mut self, hyperparameters: &Hyperparameters) {
        self.criterion = hyperparameters.criterion.clone();
        self.decay = hyperparameters.decay(&self.shape, self.subset.total_weight);
    }

    fn totals(&self, criterion: &Criterion, weights: &[f64], precision: Precision) -> Result<Vec<Totals>> {
        Ok(match precision {
            Precision::Single => self.streamed::<f32>(criterion).totals(weights),
            Precision::Double => self.streamed::<f64>(criterion).totals(weights),
        })
    }

    fn cases(&self, weights: &[f64], rows: usize) -> Result<Cases> {
        let sample = self.subset.with_rows(self.sample(rows));
        Ok(sample.cases(sample.outputs(&self.shape, weights)))
    }

    fn effective_parameters(
        &self,
        weights: &[f64],
        counting: Counting,
        rows: usize,
        precision: Precision,
    ) -> Result<Option<Vec<f64>>> {
        let counts = match precision {
            Precision::Single => self.count(self.stored::<f32>(rows), weights, counting),
            Precision::Double => self.count(self.stored::<f64>(rows), weights, counting),
        };
        Ok(if self.cancel.is_cancelled() { None } else { counts })
    }
}

impl<T: Real> StageObjective for NetworkObjective<'_, T> {
    fn preconditioner<'p>(&'p self, policy: &'p ContinuationPolicy) -> Option<Box<dyn Preconditioner + 'p>> {
        Some(Box::new(Kronecker::new(self, policy)?))
    }

    fn balanced_loss(&self, weights: &[f64]) -> f64 {
        NetworkObjective::balanced_loss(self, weights)
    }
}
