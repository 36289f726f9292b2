//! How much a stage of training pays for, and what its steps cost in multiply-adds.

use super::job::Job;
use crate::network::matrix_cost;
use crate::optimize::Solver;

/// Residuals' worth of rows for each weight in the first sample: enough that its fit means something.
const FIRST_ROWS_PER_WEIGHT: f64 = 8.0;
/// Rows for each weight from which the full matrix is built.
const MATRIX_ROWS_PER_WEIGHT: usize = 8;
/// Rows from which the Kronecker factors are built, and the fewest in any sample.
const FEW_ROWS: usize = 960;
/// The order of the largest full matrix that `auto` builds: half a gigabyte in double precision. The limit is
/// fixed, since a model must not depend on how much memory happens to be free.
const LARGEST_MATRIX: f64 = 8192.0;
/// The factor by which a sample grows.
const GROWTH: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Rung {
    /// Rows in the objective.
    pub rows: usize,
    /// Whether `auto` has moved on from Kronecker factors.
    pub full_matrix: bool,
    pub double: bool,
}

impl Rung {
    /// Weights that are already `trained` begin on the true objective, so that it cannot rise.
    /// The evidence judges a fit to all the rows, so it too begins with them.
    pub fn first(job: &Job, trained: bool) -> Self {
        let shape = &job.plan.shape;
        let solver = job.plan.solver;
        let enough = FIRST_ROWS_PER_WEIGHT * shape.weight_count() as f64 / (shape.outputs() as f64).sqrt();
        let sampled = solver.is_none() && !trained && job.plan.alpha.is_some();
        Self {
            rows: if sampled { sample_or_all(FEW_ROWS.max(enough as usize), job) } else { job.rows.count() },
            full_matrix: false,
            double: trained || !matches!(solver, None | Some(Solver::Lm | Solver::Lbfgs)),
        }
    }

    /// Where to go once progress has ended here, after `spent` multiply-adds; `None` at the top.
    pub fn above(self, job: &Job, spent: f64) -> Option<Self> {
        if self.rows < job.rows.count() {
            Some(self.with_more_rows(job))
        } else if !self.full_matrix && self.matrix_cost(job).is_some_and(|cost| cost < spent.max(1e8)) {
            Some(Self { full_matrix: true, ..self })
        } else {
            (!self.double).then_some(Self { double: true, ..self })
        }
    }

    pub fn with_more_rows(self, job: &Job) -> Self {
        Self { rows: sample_or_all(GROWTH * self.rows, job), ..self }
    }

    /// The size of the sample that shows whether gains carry over; `None` if all rows are in use.
    pub fn wider_rows(self, job: &Job) -> Option<usize> {
        (self.rows < job.rows.count()).then_some(job.rows.count().min(GROWTH * self.rows))
    }

    /// Rows that are enough for the full matrix.
    pub fn matrix_rows(job: &Job) -> usize {
        FEW_ROWS.max(MATRIX_ROWS_PER_WEIGHT * job.plan.shape.weight_count())
    }

    /// Rows from which the curvature is built. The gradient is always that of all this rung's rows.
    pub fn curvature_rows(self, job: &Job) -> usize {
        let enough = if self.full_matrix { Self::matrix_rows(job) } else { FEW_ROWS };
        if job.plan.solver.is_some() { self.rows } else { self.rows.min(enough) }
    }

    /// The cost of a step with a new full matrix; `None` if `auto` is not to build one.
    pub fn matrix_cost(self, job: &Job) -> Option<f64> {
        let shape = &job.plan.shape;
        let rung = Self { full_matrix: true, ..self };
        let size = shape.weight_count().min(rung.curvature_rows(job) * shape.outputs()) as f64;
        (job.plan.solver.is_none() && size <= LARGEST_MATRIX).then(|| rung.step_with_matrix_cost(job))
    }

    pub fn step_with_matrix_cost(self, job: &Job) -> f64 {
        let shape = &job.plan.shape;
        let matrix =
            matrix_cost(shape, self.curvature_rows(job), job.criterion.is_uniform(shape, job.source));
        self.slowness() * matrix + 3.0 * self.step_cost(job)
    }

    /// The cost of an iteration of a named solver, or of `auto`'s usual one.
    pub fn iteration_cost(self, job: &Job) -> f64 {
        let second_order = job.plan.solver.is_some_and(Solver::is_second_order);
        if second_order { self.step_with_matrix_cost(job) } else { self.step_cost(job) }
    }

    /// Costs are counted in single precision, of which a vector holds twice as many.
    fn slowness(self) -> f64 {
        if self.double { 2.0 } else { 1.0 }
    }

    /// The cost of any other step: a gradient, and the recursion and solve, which wait on memory.
    pub fn step_cost(self, job: &Job) -> f64 {
        let weights = job.plan.shape.weight_count() as f64;
        let solve = if self.full_matrix {
            4.0 * weights.min((self.rows * job.plan.shape.outputs()) as f64).powi(2)
        } else {
            0.0
        };
        self.slowness() * (3.0 * self.rows as f64 * job.plan.shape.row_cost() + solve) + 500.0 * weights
    }
}

/// A sample is worth having only if it is well short of all the rows.
fn sample_or_all(rows: usize, job: &Job) -> usize {
    if 3 * rows <= job.rows.count() { rows } else { job.rows.count() }
}
