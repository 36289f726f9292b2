//! Curvature as a weights × weights matrix: H = JᵀJ + decay, for when rows are plentiful.

use super::objective::NetworkObjective;
use super::pairs::{PairProducts, pair_count};
use super::{Order, Packed};
use crate::cholesky::{Cholesky, column_mut};
use crate::optimize::{DampingScale, GaussNewtonModel, Point};
use crate::simd::Real;
use crate::simd::vectors::scale;

pub(super) struct Primal<'o, 'a, T> {
    objective: &'o NetworkObjective<'a, T>,
    weights: Packed<T>,
    products: PairProducts<'o, 'a, T>,
    pub factor: Cholesky<T>,
    damping_scale: DampingScale,
}

impl<'o, 'a, T: Real> Primal<'o, 'a, T> {
    /// The memory that it takes.
    pub fn bytes(objective: &NetworkObjective<T>) -> f64 {
        let entries = (objective.shape.weight_count() as f64).powi(2);
        entries * size_of::<T>() as f64 + 8.0 * pair_count(objective.shape, objective.has_uniform_curvature())
    }

    pub fn new(objective: &'o NetworkObjective<'a, T>) -> Self {
        let factor = Cholesky::new(objective.shape.weight_count());
        Self {
            objective,
            weights: Packed::default(),
            products: PairProducts::new(objective),
            factor,
            damping_scale: DampingScale::Identity,
        }
    }

    /// Uses this damping scale instead of the identity.
    pub fn with_damping_scale(self, damping_scale: DampingScale) -> Self {
        Self { damping_scale, ..self }
    }
}

impl<T: Real> GaussNewtonModel for Primal<'_, '_, T> {
    fn update(&mut self, at: &Point) {
        self.weights = Packed::new(self.objective.shape, &at.weights);
        self.products.update(&at.weights, &self.weights);
    }

    fn largest_diagonal(&self) -> f64 {
        self.products.diagonal().fold(0.0, f64::max)
    }

    fn factor(&mut self, damping: f64) -> bool {
        let NetworkObjective { decay, cancel, .. } = self.objective;
        if cancel.is_cancelled() {
            return false;
        }
        // A saturated unit has next to no curvature, so the diagonal alone would leave it undamped. Tio's listing
        // adds 1 to that of the summed loss, and a network's weights have no units for that to depend on.
        let least = 1.0 / self.objective.tiles.total_weight();
        self.factor.fill(|first, mut panel| {
            for index in 0..panel.ncols() {
                let column = &mut column_mut(&mut panel, index)[index..];
                self.products.write_column(first + index, column);
                let decay = decay[first + index];
                column[0] +=
                    T::of(decay + damping * self.damping_scale.entry(column[0].widen() + decay + least));
            }
        });
        self.factor.factor(cancel)
    }

    fn solve(&mut self, vector: &mut [f64]) {
        self.factor.solve(vector);
    }

    fn acceleration(&mut self, _: &Point, velocity: &[f64], acceleration: &mut [f64]) {
        let objective = self.objective;
        let weights = &self.weights;
        let velocity = Packed::new(objective.shape, velocity);
        objective.average(acceleration, |workspace, tile, sums| {
            workspace.evaluate(weights, tile, Order::Second);
            workspace.derivative_along(weights, &velocity, tile, Order::Second);
            workspace.backward_from_root(weights, tile.rows);
            workspace.pass.add_gradient(tile, sums);
        });
        scale(acceleration, -1.0);
        self.solve(acceleration);
    }
}
