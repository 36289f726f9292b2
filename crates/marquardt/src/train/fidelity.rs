//! How exact a stage of training is, what its steps cost, and which stage comes next.

use super::{Precision, Problem, ProblemSize};
use crate::optimize::{Settings, Solver};
use crate::policy::ContinuationPolicy;

/// The optimizer that the user asked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct SolverConfig {
    /// `None` for `auto`.
    pub solver: Option<Solver>,
    pub settings: Settings,
}

/// The objective and the curvature that a stage works with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fidelity {
    /// Rows in the objective.
    pub rows: usize,
    /// Whether `auto` has moved on from Kronecker factors.
    pub full_matrix: bool,
    pub precision: Precision,
}

impl Fidelity {
    /// All of a problem's rows, in double precision.
    pub fn exact(problem: &dyn Problem) -> Self {
        Self { rows: problem.size().rows, full_matrix: false, precision: Precision::Double }
    }

    pub fn with_full_matrix(self) -> Self {
        Self { full_matrix: true, ..self }
    }

    pub fn in_double_precision(self) -> Self {
        Self { precision: Precision::Double, ..self }
    }

    /// Flops are counted in single precision, of which a vector holds twice as many.
    fn slowness(self) -> f64 {
        match self.precision {
            Precision::Single => 1.0,
            Precision::Double => 2.0,
        }
    }
}

/// The fidelities that one solver goes through on one problem, and their costs in flops.
#[derive(Clone, Copy)]
pub struct Schedule<'a> {
    pub problem: &'a dyn Problem,
    pub solver: &'a SolverConfig,
    pub policy: &'a ContinuationPolicy,
    size: ProblemSize,
}

impl<'a> Schedule<'a> {
    pub fn new(problem: &'a dyn Problem, solver: &'a SolverConfig, policy: &'a ContinuationPolicy) -> Self {
        Self { problem, solver, policy, size: problem.size() }
    }

    fn is_auto(&self) -> bool {
        self.solver.solver.is_none()
    }

    /// Where random weights begin. Only `auto` begins on a sample, and only if it `may_sample`.
    pub fn first(&self, may_sample: bool) -> Fidelity {
        let ProblemSize { weights, outputs, .. } = self.size;
        let enough = self.policy.first_rows_per_weight * weights as f64 / (outputs as f64).sqrt();
        let sample = self.sample_or_all(self.policy.fewest_rows.max(enough as usize));
        let is_ours = matches!(self.solver.solver, None | Some(Solver::Lm | Solver::Lbfgs));
        Fidelity {
            rows: if may_sample && self.is_auto() { sample } else { self.size.rows },
            full_matrix: false,
            precision: if is_ours { Precision::Single } else { Precision::Double },
        }
    }

    /// Where to go once progress has ended `at` a fidelity, after so many `flops`; `None` from the highest.
    pub fn escalate(&self, at: Fidelity, flops: f64) -> Option<Fidelity> {
        let affordable = flops.max(self.policy.cheap_matrix_flops);
        if !self.has_all_rows(at) {
            Some(self.with_more_rows(at))
        } else if !at.full_matrix && self.full_matrix_flops(at).is_some_and(|cost| cost < affordable) {
            Some(at.with_full_matrix())
        } else if at.precision == Precision::Single {
            Some(at.in_double_precision())
        } else {
            None
        }
    }

    pub fn has_all_rows(&self, at: Fidelity) -> bool {
        at.rows >= self.size.rows
    }

    pub fn with_more_rows(&self, at: Fidelity) -> Fidelity {
        Fidelity { rows: self.sample_or_all(self.policy.growth * at.rows), ..at }
    }

    fn sample_or_all(&self, rows: usize) -> usize {
        if self.policy.least_saving * rows <= self.size.rows { rows } else { self.size.rows }
    }

    /// The size of the sample that shows whether gains carry over; `None` if all rows are in use.
    pub fn larger_sample(&self, at: Fidelity) -> Option<usize> {
        if self.has_all_rows(at) { None } else { Some(self.size.rows.min(self.policy.growth * at.rows)) }
    }

    /// Rows that are enough for the full matrix.
    pub fn matrix_rows(&self) -> usize {
        self.policy.fewest_rows.max(self.policy.matrix_rows_per_weight * self.size.weights)
    }

    /// Rows from which the curvature is built. The gradient is always that of all the fidelity's rows.
    pub fn curvature_rows(&self, at: Fidelity) -> usize {
        let enough = if at.full_matrix { self.matrix_rows() } else { self.policy.fewest_rows };
        if self.is_auto() { at.rows.min(enough) } else { at.rows }
    }

    /// The order of the curvature matrix of so many rows: that of the primal or the dual form, whichever is smaller.
    pub fn matrix_order(&self, rows: usize) -> usize {
        self.size.weights.min(rows * self.size.outputs)
    }

    /// Whether weights outnumber the curvature's residuals, so that it takes the dual form.
    pub fn is_dual(&self, at: Fidelity) -> bool {
        self.matrix_order(self.curvature_rows(at)) < self.size.weights
    }

    /// The cost of a step with a new full matrix; `None` if `auto` is not to build one.
    pub fn full_matrix_flops(&self, at: Fidelity) -> Option<f64> {
        let at = at.with_full_matrix();
        if !self.is_auto() || self.matrix_order(self.curvature_rows(at)) > self.policy.largest_matrix {
            return None;
        }
        Some(self.matrix_step_flops(at))
    }

    /// The cost of a step that builds a matrix, and takes about three other steps' work besides.
    pub fn matrix_step_flops(&self, at: Fidelity) -> f64 {
        at.slowness() * self.problem.matrix_flops(self.curvature_rows(at)) + 3.0 * self.step_flops(at)
    }

    /// The cost of any other step: a gradient, which is three forward passes, and L-BFGS's recursion with any solve.
    pub fn step_flops(&self, at: Fidelity) -> f64 {
        let gradient = 3.0 * at.rows as f64 * self.size.row_flops;
        let matrix_entries = if at.full_matrix { (self.matrix_order(at.rows) as f64).powi(2) } else { 0.0 };
        let solve = self.policy.flops_per_matrix_entry * matrix_entries;
        at.slowness() * (gradient + solve) + self.policy.flops_per_weight * self.size.weights as f64
    }

    /// The cost of an iteration of a named solver, or of `auto`'s usual one.
    pub fn iteration_flops(&self, at: Fidelity) -> f64 {
        let is_second_order = self.solver.solver.is_some_and(Solver::is_second_order);
        if is_second_order { self.matrix_step_flops(at) } else { self.step_flops(at) }
    }
}

#[cfg(test)]
mod tests {
    use super::{Precision, *};
    use crate::optimize::Solver;
    use crate::policy::ContinuationPolicy;
    use crate::train::testing::Valley;

    /// Each fidelity as its rows, whether it has the full matrix, and whether it is in double precision.
    fn fidelities(rows: usize, solver: Option<Solver>) -> Vec<(usize, bool, bool)> {
        let problem = Valley { rows, ..Valley::default() };
        let solver = SolverConfig { solver, ..SolverConfig::default() };
        let policy = ContinuationPolicy::default();
        let schedule = Schedule::new(&problem, &solver, &policy);
        let all = std::iter::successors(Some(schedule.first(true)), |&at| schedule.escalate(at, 0.0));
        all.map(|at| (at.rows, at.full_matrix, at.precision == Precision::Double)).collect()
    }

    #[test]
    fn auto_adds_rows_then_curvature_then_precision() {
        let expected = [
            (960, false, false),
            (3840, false, false),
            (20_000, false, false),
            (20_000, true, false),
            (20_000, true, true),
        ];
        assert_eq!(fidelities(20_000, None), expected);
        assert_eq!(fidelities(2000, None)[0], (2000, false, false));
    }

    #[test]
    fn a_named_solver_has_all_rows_and_a_papers_solver_double_precision() {
        assert_eq!(fidelities(20_000, Some(Solver::Lm)), [(20_000, false, false), (20_000, false, true)]);
        assert_eq!(fidelities(20_000, Some(Solver::CgPowell)), [(20_000, false, true)]);
    }
}
